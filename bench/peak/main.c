/* Prints the machine's measured multiply-add operations a second. */
#include "libcopt/toolchain.h"
#include "tuner/machine/probe.h"

#include <stdio.h>
#include <string.h>

int main(int argc, char **argv) {
    int64_t threads = 0;
    if (argc != 3 || !parse_integer(argv[2], &threads) || threads < 1) {
        fputs("usage: bench-peak f32|f64 THREADS\n", stderr);
        return FAULT_USAGE;
    }
    arena *a = arena_create();
    diag d = diag_new(a);
    const target *native = target_resolve(a, "native", &d);
    toolchain tools;
    if (native && toolchain_find(a, &tools, &d)) {
        value_type type = strcmp(argv[1], "f64") == 0 ? TYPE_F64 : TYPE_F32;
        printf("%.0f\n", machine_peak(tools.clang, native, type, (int)threads));
    }
    fputs(d.error.data, stderr);
    arena_destroy(a);
    return (int)d.fault;
}
