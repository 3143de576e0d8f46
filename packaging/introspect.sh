# shellcheck shell=bash
# Questions to Meson about a build folder, which is each function's first argument. For sourcing.

# introspect FOLDER --TOPIC PYTHON-EXPRESSION: the expression reads Meson's answer as `data`.
introspect() {
    meson introspect "$1" "$2" | python3 -c "import json, sys; data = json.load(sys.stdin); print($3)"
}

project_version() {
    introspect "$1" --projectinfo "data['version']"
}

# build_option FOLDER NAME
build_option() {
    introspect "$1" --buildoptions "next(o['value'] for o in data if o['name'] == '$2')"
}

# As Ninja names them, one on each line.
installed_targets() {
    introspect "$1" --targets "'\n'.join(t['filename'][0] for t in data if t['installed'])" |
        xargs --delimiter='\n' realpath --canonicalize-missing --relative-to="$1"
}
