# shellcheck shell=bash
# Provides what packages.txt lists, and chooses the version of LLVM. For sourcing.

scripts=$(cd "${BASH_SOURCE[0]%/*}" && pwd)

# llvm_of FILE: the version that a machine file names.
llvm_of() {
    [[ ! -f $1 ]] || sed -n "s/^suffix = '-\([0-9]*\)'$/\1/p" "$1"
}
default_llvm=$(llvm_of "$scripts/clang.ini")
# The user's choice, or else the one that build/ was configured with.
wanted_llvm=${LLVM_VERSION:-$(llvm_of "$scripts/../build/toolchain.ini")}
llvm=${wanted_llvm:-$default_llvm}
llvm_suffix=-$llvm # of its programs' names

# rows_of SET...: the lines "PACKAGE KIND NAME" of these sets.
rows_of() {
    local sets row set
    while read -r sets row; do
        for set in "$@"; do
            if [[ ,$sets, == *,$set,* ]]; then
                echo "${row//@/$llvm}"
                break
            fi
        done
    done <"$scripts/packages.txt"
}

# ---- With apt ----

# These read lists that install_with_apt fills, since each question to apt can take seconds.
is_installed() {
    [[ $installed == *" installed:$1 "* ]]
}

is_offered() {
    grep -qxF -- "$1" <<<"$known"
}

# first_that TEST NAME|NAME...: prints the first name that passes.
first_that() {
    local name
    for name in ${2//|/ }; do
        if "$1" "$name"; then
            echo "$name"
            return
        fi
    done
    return 1
}

# packages_failing TEST SET...
packages_failing() {
    local package
    rows_of "${@:2}" | while read -r package _; do
        first_that "$1" "$package" >/dev/null || echo "$package"
    done
}

# choose_llvm TEST: takes the oldest version, from the default on, whose packages all pass.
choose_llvm() {
    local before=$llvm versions
    [[ -z $wanted_llvm ]] || return 0
    versions=$(grep -oP '\bllvm-\K[0-9]+(?=-dev\b)' <<<"$installed $known" | sort -nu) || true
    for llvm in $versions; do
        if ((llvm >= default_llvm)) && [[ -z $(packages_failing "$1" build) ]]; then
            llvm_suffix=-$llvm
            return
        fi
    done
    llvm=$before
}

as_root() {
    if (($(id -u) == 0)); then "$@"; else sudo "$@"; fi
}

install_with_apt() {
    local installed known='' package missing offered=() absent=()
    installed=$(dpkg-query --show --showformat=' ${db:Status-Status}:${Package} ')
    [[ -z $(packages_failing is_installed build) ]] || choose_llvm is_installed
    missing=$(packages_failing is_installed "$@")
    [[ -n $missing ]] || return 0
    if (($(id -u) != 0)) && ! command -v sudo >/dev/null; then
        echo "There is no sudo here. As root, run: apt-get update && apt-get install" \
            "$(cut -d'|' -f1 <<<"$missing" | xargs)" >&2
        return 1
    fi

    as_root apt-get update -qq || echo "Going on with the package lists at hand." >&2
    known=$(apt-cache pkgnames)
    [[ -z $(packages_failing is_installed build) ]] || choose_llvm is_offered
    for package in $(packages_failing is_installed "$@"); do
        if missing=$(first_that is_offered "$package"); then
            offered+=("$missing")
        elif [[ $(rows_of build) == *"$package "* ]]; then
            echo "apt does not offer $package, without which StreamOCL cannot be built." >&2
            return 1
        else
            absent+=("$package")
        fi
    done
    ((${#absent[@]} == 0)) || echo "apt does not offer ${absent[*]}. What needs that will fail." >&2
    ((${#offered[@]})) || return 0

    echo "Installing with apt-get: ${offered[*]}"
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends \
        --no-remove -o DPkg::Lock::Timeout=600 "${offered[@]}" && return
    echo "Nothing was removed to make room. To see any conflict and decide yourself, run as root:" \
        "apt-get install --no-install-recommends ${offered[*]}" >&2
    return 1
}

# ---- Without apt ----

# Most systems give their newest LLVM no suffix.
find_llvm() {
    local version
    ! command -v "llvm-config$llvm_suffix" >/dev/null || return 0
    version=$(llvm-config --version 2>/dev/null) || return 0
    version=${version%%.*}
    if ((version >= default_llvm && version == ${wanted_llvm:-$version})); then
        llvm=$version llvm_suffix=
    fi
}

# is_present KIND NAME
is_present() {
    case $1 in
    optional) ;;
    file) [[ -f $2 ]] ;;
    program) command -v "$2" ;;
    module) pkg-config --exists "$2" ;;
    library) [[ $(PATH=$PATH:/sbin ldconfig -p) == *"$2 "* ]] ;;
    header) "clang$llvm_suffix" -E -include "$2" -x c /dev/null ;;
    python) "$(command -v /usr/bin/python3 || echo python3)" -c "import $2" ;;
    llvm_program) command -v "$2$llvm_suffix" ;;
    llvm_library) [[ -f $("llvm-config$llvm_suffix" --libdir)/$2 ]] ;;
    *) false ;;
    esac >/dev/null 2>&1
}

list_missing() {
    local package kind name missing
    find_llvm
    missing=$(rows_of "$@" | while read -r package kind name; do
        is_present "$kind" "$name" || printf '  %-28s (%s)\n' "$name" "${package%%|*}"
    done)
    [[ -n $missing ]] || return 0
    {
        echo "There is no apt here, so please install these yourself. Debian's names are in brackets."
        echo "$missing"
        echo "LLVM must be version ${wanted_llvm:-$default_llvm or newer}. docs/install.md has more."
    } >&2
    return 1
}

# need_packages SET...: installs what the sets lack, or fails with a list of it. Leaves the version of
# LLVM in $llvm, and the suffix of its programs in $llvm_suffix.
need_packages() {
    if [[ ! $llvm =~ ^[0-9]+$ ]] || ((llvm < default_llvm)); then
        echo "LLVM_VERSION must be a number from $default_llvm on, not $llvm." >&2
        return 1
    elif command -v apt-get >/dev/null && command -v dpkg-query >/dev/null; then
        install_with_apt "$@"
    else
        list_missing "$@"
    fi
}
