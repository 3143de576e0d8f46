#!/usr/bin/env bash
# Stands in for the program whose name it has, on the system that test_scripts.py keeps in $SYSTEM.
name=${0##*/}
last=${*: -1}

note_call() {
    echo "$name $*" >>"$SYSTEM/calls"
}

# A minimal system has no package lists until it is updated.
known_packages() {
    cat "$SYSTEM/installed"
    [[ ! -f $SYSTEM/updated ]] || cat "$SYSTEM/offered"
}

case "$name $1" in
'id -u') echo "${USER_ID:-0}" ;;
sudo*) note_call "$@" && USER_ID=0 exec "$@" ;;
dpkg-query*) sed 's/.*/ installed:& /' "$SYSTEM/installed" ;;
'apt-cache pkgnames') known_packages ;;
apt-get*)
    note_call "$@"
    ((${USER_ID:-0} == 0)) || exit 100
    [[ $1 != update ]] || exec touch "$SYSTEM/updated"
    for package in "${@:2}"; do
        [[ $package != -* && $package != *=* ]] || continue
        known_packages | grep -qxF -- "$package" || exit 100
        echo "$package" >>"$SYSTEM/installed"
    done
    ;;
pkg-config*) grep -xF -- "$last" "$SYSTEM/modules" ;;
'llvm-config --version') echo "$ITS_LLVM" ;;
'llvm-config --libdir') echo "$SYSTEM" ;;
meson* | ninja*)
    note_call "$@"
    [[ $1 != setup || $2 == -* ]] || touch "$2/build.ninja"
    ;;
esac
