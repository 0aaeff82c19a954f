/* What a compiled object's instructions are, by LLVM's disassembler. */
#pragma once

#include "gen/compile/target.h"

/* Counts of instructions as they stand in the code, however often each runs. */
typedef struct {
    int instructions;
    int vector_arithmetic, scalar_arithmetic; /* the latter on one float in a vector register */
    int multiply_adds;                        /* fused, or dot products; of either kind */
    int shuffles, gathers;
    int vector_bytes; /* the widest that any instruction works on; 0 if none takes a vector */
    int registers;    /* distinct vector registers */
    /* Vector registers that go to, and come from, fixed places on the stack. */
    int spills, reloads;
    bool uses_tiles; /* AMX */
} instruction_counts;

typedef struct {
    instruction_counts whole;
    bool has_loop;
    instruction_counts main_loop; /* of the innermost loops, that with most vector arithmetic */
} anatomy;

/* False if `code` is no object, or LLVM has no disassembler for the target. */
bool anatomy_of(bytes code, const target *t, anatomy *result);
