#include "gen/compile/anatomy.h"

#include "gen/compile/elf.h"
#include "gen/compile/instruction.h"
#include "gen/compile/llvm.h"

#include <llvm-c/Disassembler.h>

enum { MAX_LINE = 160 };

typedef struct {
    anatomy *result;
    uint32_t registers;
    double main_loop_weight;
} dissection;

static void count(instruction_counts *sum, uint32_t *registers, const instruction *in) {
    bool computes = in->kind == DOES_ARITHMETIC || in->kind == DOES_MULTIPLY_ADD;
    *registers |= in->registers;
    sum->registers = __builtin_popcount(*registers);
    sum->instructions++;
    sum->vector_arithmetic += computes && in->vector_bytes > 0;
    sum->scalar_arithmetic += computes && in->vector_bytes == 0;
    sum->multiply_adds += in->kind == DOES_MULTIPLY_ADD;
    sum->shuffles += in->kind == DOES_SHUFFLE;
    sum->gathers += in->kind == DOES_GATHER;
    sum->vector_bytes = in->vector_bytes > sum->vector_bytes ? in->vector_bytes : sum->vector_bytes;
    sum->spills += in->spills;
    sum->reloads += in->reloads;
    sum->uses_tiles |= in->uses_tiles;
}

static bool goes_back(const instruction *in) {
    return in->kind == DOES_BRANCH && in->destination <= in->address;
}

/* Arithmetic decides between loops; in a kernel that has none, the bytes that they move do. */
static double weight_of(const instruction *in) {
    bool computes = in->kind == DOES_ARITHMETIC || in->kind == DOES_MULTIPLY_ADD;
    double width = (in->uses_tiles ? 1024 : 4) + in->vector_bytes;
    return computes ? width : 1e-3 * width;
}

/* `last` goes back. It closes an innermost loop if nothing since its destination does so too. */
static void consider_loop(dissection *d, const instruction *code, const instruction *last) {
    instruction_counts loop = {0};
    uint32_t registers = 0;
    double weight = 0;
    for (const instruction *in = last; in->address >= last->destination; in--) {
        if (in->kind == DOES_RETURN || (in != last && goes_back(in))) {
            return;
        }
        count(&loop, &registers, in);
        weight += weight_of(in);
        if (in == code) {
            break;
        }
    }
    /* Of two loops with the same work, the longer is the one for edges. */
    weight -= loop.instructions * (loop.vector_arithmetic ? 0.1 : 1e-3);
    if (!d->result->has_loop || weight > d->main_loop_weight) {
        d->result->has_loop = true;
        d->result->main_loop = loop;
        d->main_loop_weight = weight;
    }
}

static void dissect(dissection *d, LLVMDisasmContextRef disassembler, architecture arch,
                    bytes function) {
    arena *a = arena_create();
    instruction_reader reader = {.architecture = arch};
    instruction *code = NULL;
    int length = 0;
    char line[MAX_LINE];
    for (size_t at = 0, size; at < function.size; at += size) {
        size = LLVMDisasmInstruction(disassembler, (uint8_t *)function.data + at,
                                     function.size - at, at, line, sizeof line);
        if (size == 0) {
            break;
        }
        ARENA_PUSH(a, code, length, instruction_read(&reader, line, (int64_t)at, (int64_t)size));
        count(&d->result->whole, &d->registers, &code[length - 1]);
        if (goes_back(&code[length - 1])) {
            consider_loop(d, code, &code[length - 1]);
        }
    }
    arena_destroy(a);
}

bool anatomy_of(bytes code, const target *t, anatomy *result) {
    *result = (anatomy){0};
    llvm_start();
    LLVMDisasmContextRef disassembler = LLVMCreateDisasmCPUFeatures(
        t->triple, "", t->architecture == ARCH_AARCH64 ? "+all" : "", NULL, 0, NULL, NULL);
    if (!disassembler) {
        return false;
    }
    arena *a = arena_create();
    elf_symbol *symbols = NULL;
    int symbol_count = elf_symbols(a, code, &symbols);
    dissection d = {.result = result};
    for (int i = 0; i < symbol_count; i++) {
        dissect(&d, disassembler, t->architecture, symbols[i].instructions);
    }
    arena_destroy(a);
    LLVMDisasmDispose(disassembler);
    return symbol_count >= 0;
}
