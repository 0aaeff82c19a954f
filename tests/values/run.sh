#!/bin/bash
# Runs caller.c.in on the CPU, portable and device kernels of an OpenCL library, or on NEON under an
# emulator. Status 77 means that a tool is missing.
# usage: run.sh COPT_GEN opencl|neon
set -euo pipefail
generate=$1 target=$2 here=$(cd "$(dirname "$0")" && pwd)
compiler=(cc) emulator=()
if [[ $target == neon ]]; then
    target=neoverse-n1 compiler=(aarch64-linux-gnu-gcc -static) emulator=(qemu-aarch64)
fi
if ! hash "${compiler[0]}" "${emulator[@]}"; then
    echo "skipped: a tool is not installed"
    exit 77
fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export COPT_CACHE_DIR=cache
unset COPT_CPU COPT_DEVICE
"$generate" "$here"/*.yaml --name kernels --target "$target" --no-tune --threads 2 -o . 2>&1 |
    tee log
if grep -q "BUG IN COPT" log; then
    exit 1
fi
"${compiler[@]}" -I. -x c "$here/caller.c.in" -x none libkernels.a -lm -lpthread
if [[ $target == opencl ]]; then
    portable=$(uname -m | tr _ -)
    COPT_DEVICE=cpu ./a.out ""
    COPT_DEVICE=cpu COPT_CPU=$portable ./a.out "$portable "
    COPT_DEVICE=opencl ./a.out opencl
else
    "${emulator[@]}" -cpu "$target" ./a.out "$target"
fi
