#!/bin/bash
# Runs generated code on an emulated CPU: NEON kernels, or the portable kernel of an AVX2 library on
# a CPU that has no AVX. Status 77 means that a tool is missing.
# usage: run.sh COPT_GEN neon|portable
set -euo pipefail
generate=$1 here=$(cd "$(dirname "$0")" && pwd)
specs=("$here"/{product_nn,softmax,transpose,running_sum,column_argmax}.yaml)
if [[ $2 == neon ]]; then
    target=neoverse-n1 chosen=neoverse-n1
    compiler=(aarch64-linux-gnu-gcc -DALL_LAYOUTS) emulator=(qemu-aarch64 -cpu neoverse-n1)
    specs+=("$here"/product_{nt,tn,tt}.yaml)
else
    target=x86-64-v3 chosen=x86-64
    compiler=(x86_64-linux-gnu-gcc) emulator=(qemu-x86_64 -cpu core2duo)
fi
for tool in "${compiler[0]}" "${emulator[0]}"; do
    if ! command -v "$tool" > /dev/null; then
        echo "skipped: $tool is not installed"
        exit 77
    fi
done

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
COPT_CACHE_DIR=cache "$generate" "${specs[@]}" --name kernels --target "$target" --no-tune -o .
"${compiler[@]}" -O2 -static -I. -x c "$here/caller.c.in" -x none libkernels.a -lm -lpthread
"${emulator[@]}" ./a.out "$chosen general"
