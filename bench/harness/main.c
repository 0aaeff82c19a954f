#include "bench/harness/harness.h"

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    job j;
    if (argc < 2 || !job_open(&j, argv + 1)) {
        fputs("cannot map the arrays; this program is run by bench/gemm and bench/formulas\n",
              stderr);
        return EXIT_FAILURE;
    }
    return contestant_run(&j) ? EXIT_SUCCESS : EXIT_FAILURE;
}
