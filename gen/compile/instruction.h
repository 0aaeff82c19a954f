/* Reads one line of LLVM's disassembly: AT&T's syntax for x86-64, and the usual one for AArch64. */
#pragma once

#include "gen/compile/target.h"

typedef enum {
    DOES_OTHER,
    DOES_ARITHMETIC,
    DOES_MULTIPLY_ADD,
    DOES_SHUFFLE,
    DOES_GATHER,
    DOES_BRANCH,
    DOES_RETURN,
} instruction_kind;

typedef struct {
    instruction_kind kind;
    int vector_bytes;   /* 0 unless it works on several lanes */
    uint32_t registers; /* a bit for each vector register */
    bool spills, reloads, uses_tiles;
    int64_t address, destination; /* the latter of a branch */
} instruction;

/* Goes through one function, in order. */
typedef struct {
    architecture architecture;
    bool has_frame; /* %rbp points into the stack */
} instruction_reader;

instruction instruction_read(instruction_reader *r, const char *line, int64_t address,
                             int64_t size);
