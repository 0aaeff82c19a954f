#!/bin/bash
# An installed copt-gen, moved to another folder, writes a library that gives the right answer.
# usage: relocate.sh CMAKE CC SOURCE_FOLDER BUILD_FOLDER
set -euo pipefail
cmake=$1 cc=$2 source=$3 build=$4
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export COPT_CACHE_DIR=$scratch/cache

"$cmake" --install "$build" --prefix first > /dev/null
mv first 'second place'
generate=('second place/bin/copt-gen' "$source/specs/matmul.yaml" --no-tune)
"${generate[@]}"
"$cc" -O2 "$source/examples/matmul/main.c" -Icopt-out copt-out/libmatmul.a -lm -lpthread -o example
./example

# Had it been using the checkout's templates, it would not miss its own.
find 'second place' -name '*.lua' -delete
if "${generate[@]}" 2> /dev/null; then
    echo "copt-gen does not use the templates that were installed with it" >&2
    exit 1
fi
