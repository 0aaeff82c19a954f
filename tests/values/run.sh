#!/bin/bash
# Runs caller.c.in on this CPU's kernels and the portable ones, on an OpenCL device, or on NEON under
# an emulator. Status 77 means that a tool is missing.
# usage: run.sh COPT_GEN native|opencl|neon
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
portable=$(uname -m | tr _ -)
case $target in
native) ./a.out "" && COPT_CPU=$portable ./a.out "$portable " ;;
opencl) COPT_DEVICE=opencl ./a.out opencl ;;
*) "${emulator[@]}" -cpu "$target" ./a.out "$target" ;;
esac
