#!/bin/bash
# An installed libcopt, moved to another folder, serves CMake and pkg-config, exports only its API,
# and shares one executor and one set of counters with a generated library.
# usage: libcopt.sh CMAKE CC SOURCE_FOLDER BUILD_FOLDER
set -euo pipefail
cmake=$1 cc=$2 source=$3 build=$4
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export COPT_CACHE_DIR=$scratch/cache

"$cmake" --install "$build" --prefix first > /dev/null
mv first prefix
for name in $(nm -D --defined-only --format=just-symbols prefix/lib/libcopt.so); do
    [[ $name =~ ^copt_(shared|profiler|arrays)$ ]] || grep -q "[ *]$name(" prefix/include/copt.h ||
        { echo "libcopt.so exports $name" >&2 && exit 1; }
done

"$cmake" -S "$source/examples/regression" -B example -DCMAKE_PREFIX_PATH="$scratch/prefix" \
    -DCMAKE_C_COMPILER="$cc" > /dev/null
"$cmake" --build example > /dev/null
example/regression 20 1000 native 0

cat > twice.yaml << 'END'
name: twice
sizes: {N: any}
inputs:
  x: f32[N]
outputs:
  y: f32[N]
compute: y[i] = 2 * x[i]
END
cat > both.c << 'END'
#include <copt.h>
#include "twice.h"

static void run_in_turn(void *uses, int count, copt_work work, void *job) {
    ++*(int *)uses;
    for (int i = 0; i < count; i++) work(job, i);
}

int main(int argc, char **argv) {
    enum { N = 1 << 20 };
    static float x[N] = {1}, y[N], z[N];
    int uses = 0;
    copt_kernel *kernel = copt_compile(argv[argc - 1], 0);
    copt_set_threads(2);
    copt_set_counting(1);
    copt_set_executor(run_in_turn, &uses);
    int failed = twice(N, x, y) || uses != 1;
    failed |= ((__typeof__(twice) *)copt_function(kernel, ""))(N, y, z) || uses != 2 || z[0] != 4;
    copt_free(kernel);
    copt_counter counter;
    return failed || copt_read_counters(&counter, 1) != 1 || counter.calls != 2;
}
END
prefix/bin/copt-gen twice.yaml --no-tune --threads 2 > /dev/null
read -ra flags <<< "$(PKG_CONFIG_PATH=prefix/lib/pkgconfig pkg-config --cflags --libs copt)"
"$cc" -Wall -Werror both.c -Icopt-out copt-out/libtwice.a "${flags[@]}" -lm -lpthread -o first
"$cc" both.c -Icopt-out -Wl,--no-as-needed "${flags[@]}" copt-out/libtwice.a -lm -lpthread -o last
for program in first last; do
    LD_LIBRARY_PATH=prefix/lib "./$program" "$(cat twice.yaml)"
done
