#include "gen/compile/instruction.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_MNEMONIC = 32 };

typedef struct {
    const char *pattern; /* of mnemonics, for fnmatch; the first that fits decides */
    instruction_kind kind;
} kind_rule;

/* For instructions on vector registers. Whatever fits no rule is arithmetic. */
static const kind_rule X86_KINDS[] = {
    {"*@(gather|scatter)*", DOES_GATHER},
    {"?(v)@(fmadd|fmsub|fnmadd|fnmsub|pmadd|pdp|dpbf)*", DOES_MULTIPLY_ADD},
    {"*@(shuf|perm|unpck|insert|extract|pinsr|pextr|align|dup|movlh|movhl)*", DOES_SHUFFLE},
    {"*@(mov|broadcast|lddqu|blend|xor)*", DOES_OTHER},
    {0},
};

static const kind_rule AARCH64_KINDS[] = {
    {"@(?(f|bf|s|u)ml[as]*|f?(n)m@(add|sub)|*dot|*mmla)", DOES_MULTIPLY_ADD},
    {"@(zip?|uzp?|trn?|ext|tbl|tbx|rev*|ins)", DOES_SHUFFLE},
    {"@(ld*|st*|*mov*|dup|bsl|bit|bif)", DOES_OTHER},
    {0},
};

static bool fits(const char *pattern, const char *string) {
    return fnmatch(pattern, string, FNM_EXTMATCH) == 0;
}

static instruction_kind kind_of(const kind_rule *rules, const char *mnemonic) {
    for (; rules->pattern; rules++) {
        if (fits(rules->pattern, mnemonic)) {
            return rules->kind;
        }
    }
    return DOES_ARITHMETIC;
}

static void note_register(instruction *in, const char *number, int bytes) {
    in->registers |= 1U << (strtoul(number, NULL, 10) % 32);
    in->vector_bytes = bytes > in->vector_bytes ? bytes : in->vector_bytes;
}

static void read_x86_vectors(const instruction_reader *r, const char *mnemonic,
                             const char *operands, instruction *in) {
    in->kind = kind_of(X86_KINDS, mnemonic);
    if (fits("?(v)@(mov[dq]|!(p*|broadcast*)s[sdh]|cvts[sdi]2*|cvtts[sd]2*)", mnemonic)) {
        in->vector_bytes = 0;
    }
    const char *slot = strstr(operands, "(%rsp)");
    slot = !slot && r->has_frame ? strstr(operands, "(%rbp)") : slot;
    if (slot) {
        /* The destination comes last. */
        in->reloads = strchr(slot, ',') != NULL;
        in->spills = !in->reloads;
    }
}

static void read_x86(instruction_reader *r, const char *mnemonic, const char *operands,
                     int64_t size, instruction *in) {
    for (const char *at = strchr(operands, '%'); at; at = strchr(at + 1, '%')) {
        if (at[1] >= 'x' && at[1] <= 'z' && strncmp(at + 2, "mm", 2) == 0) {
            note_register(in, at + 4, 16 << (at[1] - 'x'));
        }
    }
    in->uses_tiles = strstr(operands, "%tmm") != NULL;
    if (in->registers) {
        read_x86_vectors(r, mnemonic, operands, in);
    } else if (strncmp(mnemonic, "tdp", 3) == 0) {
        in->kind = DOES_MULTIPLY_ADD;
        in->vector_bytes = 64;
    } else if (mnemonic[0] == 'j' && operands[0] != '*') {
        in->kind = DOES_BRANCH;
        in->destination = in->address + size + strtoll(operands, NULL, 0);
    } else if (strncmp(mnemonic, "ret", 3) == 0) {
        in->kind = DOES_RETURN;
    } else if (strcmp(mnemonic, "movq") == 0 && strcmp(operands, "%rsp, %rbp") == 0) {
        r->has_frame = true;
    }
}

/* Of a register such as "v3.4s", "q3" or "s3". */
static int aarch64_bytes(const char *name) {
    const char *lanes = name + 1 + strspn(name + 1, "0123456789");
    if (name[0] != 'v' || lanes[0] != '.' || !isdigit(lanes[1])) {
        return name[0] == 'q' ? 16 : 0;
    }
    return fits("@(.16b|.8h|.4s|.2d)*", lanes) ? 16 : 8;
}

static void read_aarch64(const char *mnemonic, const char *operands, instruction *in) {
    for (const char *at = operands; *at; at++) {
        if (strchr("vqdshb", *at) && isdigit(at[1]) && (at == operands || at[-1] == ' ')) {
            note_register(in, at + 1, aarch64_bytes(at));
        }
    }
    const char *offset = strrchr(operands, '#');
    if (in->registers) {
        in->kind = kind_of(AARCH64_KINDS, mnemonic);
        /* A function saves the lower halves of v8 to v15 for its caller. */
        bool is_slot =
            fits("*\\[@(sp|x29)@(\\]|, #)*", operands) && !fits("d@([89]|1[0-5]),*", operands);
        in->spills = is_slot && mnemonic[0] == 's';
        in->reloads = is_slot && mnemonic[0] == 'l';
    } else if (offset && fits("@(b|b.*|[ct]b?(n)z)", mnemonic)) {
        in->kind = DOES_BRANCH;
        in->destination = in->address + strtoll(offset + 1, NULL, 0);
    } else if (strcmp(mnemonic, "ret") == 0) {
        in->kind = DOES_RETURN;
    }
}

instruction instruction_read(instruction_reader *r, const char *line, int64_t address,
                             int64_t size) {
    line += strspn(line, " \t");
    /* An encoding may be named first, as in "{vex} vpdpbusd". */
    line += line[0] == '{' ? strcspn(line, " \t") : 0;
    line += strspn(line, " \t");
    char mnemonic[MAX_MNEMONIC] = {0};
    size_t length = strcspn(line, " \t");
    memcpy(mnemonic, line, length < MAX_MNEMONIC ? length : MAX_MNEMONIC - 1);
    const char *operands = line + length + strspn(line + length, " \t");
    instruction in = {.address = address};
    if (r->architecture == ARCH_X86_64) {
        read_x86(r, mnemonic, operands, size, &in);
    } else {
        read_aarch64(mnemonic, operands, &in);
    }
    return in;
}
