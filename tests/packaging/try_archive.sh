#!/bin/sh
# Usage: try_archive.sh ARCHIVE FOLDER
# Unpacks the archive into a new folder, and runs its examples. It needs only tar, gzip and grep.
set -eux
mkdir "$2"
tar -xzf "$1" -C "$2"
cd "$2"/streamocl-*/examples

../bin/streamocl devices | grep '^cpu '
../bin/streamocl run -- ./align 5
for mode in normal stream; do
    ../bin/streamocl run --mode $mode -- ./edges $mode.pgm
done
[ "$(cksum <normal.pgm)" = "$(cksum <stream.pgm)" ]
[ "$(../bin/streamocl run -- ./smooth smooth.cl | grep -c 'mode: 184756 degrees')" = 2 ]
../bin/streamocl run --device simdev -- ./align 2
