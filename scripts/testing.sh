# shellcheck shell=bash
# Running Meson's tests and counting their cases. For sourcing, from the top of the repository.

# The tests choose their own settings.
unset "${!STREAMOCL_@}"

# Those that need nothing but the packages of the build.
# shellcheck disable=SC2034
core_suites=('--suite='{util,driver,compiler,backend,analysis,scheduler,api,limits})

# run_tests BUILD ARGUMENT...: ends with the line "N passed, N failed".
run_tests() {
    local build=$1 status=0
    shift
    rm -f "$build"/meson-logs/testlog*.json
    meson test -C "$build" --print-errorlogs "$@" || status=$?
    python3 scripts/count_tests.py "$build"/meson-logs/testlog*.json || status=1
    return "$status"
}
