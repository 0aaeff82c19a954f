#include "cli/gen/manual.h"

const help_entry GEN_MANUAL[] = {
    {"USAGE",
     "A spec is a YAML file that gives a kernel's arrays and the formula that relates them:\n"
     "    name: matvec\n"
     "    sizes: {M: any, K: 768}\n"
     "    inputs:\n"
     "      A: f32[M, K]\n"
     "      x: f32[K]\n"
     "    outputs:\n"
     "      y: f32[M]\n"
     "    compute: y[m] = sum(A[m, k] * x[k] for k)\n"
     "copt-gen generates variants of the kernel, checks each against a reference, times them on "
     "this machine, and writes the fastest as libLIB.a, with LIB.h, LIB.pc, LIB.lock and "
     "a report, LIB.report.html and LIB.report.json. The "
     "library links with -lm -lpthread. A function's arguments are the sizes that are 'any', the "
     "inputs and the outputs, and its result is 0 or a negative status.\n"
     "A lock records the choices, and is meant for version control. The same specs, options, lock "
     "and release of copt give the same library, byte for byte.\n"
     "Ctrl-C ends the search and writes the best kernels so far."},
    {"EXIT STATUS", "    0  done\n"
                    "    1  a faulty spec, data file, lock or user's template\n"
                    "    2  a faulty command line\n"
                    "    3  a fault of the environment\n"
                    "    4  a fault of copt's own"},
    {"EXAMPLES", "Tune for this machine, and link a program with the result:\n"
                 "    copt-gen matvec.yaml --lock kernels.lock\n"
                 "    cc main.c -Icopt-out copt-out/libmatvec.a -lm -lpthread\n"
                 "Make the same library again, and time nothing:\n"
                 "    copt-gen matvec.yaml --lock kernels.lock --no-tune\n"
                 "Make one library for two kinds of CPU:\n"
                 "    copt-gen matvec.yaml --target x86-64-v4,x86-64-v3"},
    {"SEE ALSO", "The manual is in share/doc/copt under copt's prefix. Start with README.md; "
                 "docs/language.md describes the spec, docs/command.md each option in full, and "
                 "docs/build.md the use of copt with CMake, Make and Meson."},
    {0},
};
