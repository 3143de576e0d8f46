# shellcheck shell=bash
# Keeps a build folder configured. For sourcing, from the top of the repository.
source scripts/packages.sh

# ccache needs the first to serve the files that use a precompiled header. The second spares it a run
# of the preprocessor, which would read all those headers again.
export CCACHE_SLOPPINESS=pch_defines,time_macros CCACHE_DEPEND=1

# What the build's optional parts depend on. Meson looks for these only when it configures.
optional_tools() {
    local program path
    for program in riscv64-unknown-elf-gcc verilator; do
        ! path=$(command -v "$program") || stat --dereference --format='%n %Y' "$path"
    done
    pkg-config --modversion ompi-c 2>/dev/null || true
}

# configure FOLDER [MESON-ARGUMENT...]: after need_packages. The arguments are for a new folder.
configure() {
    local folder=$1 tools toolchain
    shift
    tools=$(optional_tools)
    toolchain=$(printf "[constants]\nsuffix = '%s'" "$llvm_suffix")

    if [[ ! -f $folder/build.ninja ]]; then
        mkdir -p "$folder"
        echo "$toolchain" >"$folder/toolchain.ini"
        meson setup "$folder" --native-file scripts/clang.ini --native-file "$folder/toolchain.ini" \
            -Dllvm="$llvm" "$@"
    elif [[ -f $folder/toolchain.ini && $(<"$folder/toolchain.ini") != "$toolchain" ]]; then
        echo "$folder/ is configured for another LLVM than $llvm. Remove it first." >&2
        return 1
    elif [[ ! -f $folder/optional-tools || $(<"$folder/optional-tools") != "$tools" ]]; then
        meson configure "$folder" --clearcache
        meson setup --reconfigure "$folder"
    fi
    echo "$tools" >"$folder/optional-tools"
}
