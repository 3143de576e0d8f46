# For the relocatable archive: GLib and libyaml go into one library of our own. The rest is linked
# statically, by the one file that uses it.
#
# A host may have loaded its own GLib, of any version, and neither copy may call into the other. So
# each function NAME is renamed __wrap_NAME, and the linker's --wrap sends our calls there. That
# changes no compiler argument, so ccache serves this build from an ordinary one's objects.

bundled_archives = []
foreach name : static_names
  archive = run_command(cc.cmd_array(), '-print-file-name=lib@0@.a'.format(name), check: true)
  bundled_archives += files(archive.stdout().strip())
endforeach

renamed = custom_target(
  input: bundled_archives,
  output: ['renamed.o', 'wrap.args'],
  command: [find_program('rename-symbols'), '@OUTPUT@', '@INPUT@'],
)

bundled_library = shared_library(
  'streamocl-bundled',
  renamed[0],
  link_language: 'c',
  dependencies: [threads, libm],
  # Debian compiles static libraries for executables, where no other definition can come first.
  link_args: '-Wl,-Bsymbolic',
  install: true,
  install_dir: get_option('libdir') / 'streamocl',
)

foreach name : ['glib', 'gmodule', 'libyaml']
  set_variable(
    name,
    declare_dependency(
      dependencies: get_variable(name).partial_dependency(compile_args: true, includes: true),
      link_with: bundled_library,
      link_args: '-Wl,@' + renamed[1].full_path(),
    ),
  )
endforeach
