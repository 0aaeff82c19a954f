#!/bin/bash
# A bundle, moved and run with no environment, makes a right shared library from its own files.
# usage: bundle.sh CC SOURCE_FOLDER BUILD_FOLDER
set -euo pipefail
cc=$1 source=$2 build=$3
scratch=$(realpath "$(mktemp -d)")
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

"$source/scripts/bundle" --build "$build" first > /dev/null
bundle="$scratch/second place"
mv first "$bundle"
env -i "$bundle/bin/copt-gen" "$source/specs/matmul.yaml" --no-tune --shared
"$cc" -O2 "$source/examples/matmul/main.c" -Icopt-out copt-out/libmatmul.so -lm -o example
LD_LIBRARY_PATH=copt-out ./example

# This machine has a toolchain too, so working proves little: see which files are used.
tools=$bundle/libexec/copt
{
    ldd "$bundle/bin/copt-gen" "$tools/copt-worker" "$tools"/toolchain/bin/* | sed -n 's/.* => //p'
    env -i "$tools/clang" -shared -Wl,--trace "$bundle"/lib/copt/runtime/"$(uname -m)"/*.o -lpthread
    env -i "$tools/clang" -print-prog-name=ld
} > used
if grep -vF "$bundle" used | grep -Ev '/(ld-linux[^/]*|lib(c|m|stdc\+\+|gcc_s))\.so\.'; then
    echo "the bundle lacks the files above" >&2
    exit 1
fi
