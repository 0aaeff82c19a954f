#include "gen/compile/dispatch.h"

#include "runtime/cpu.h"

#include <string.h>

enum { MOST_RANGES = 6, MAKER_SHIFT = 24, ARM = 0x41, APPLE = 0x61, AMPERE = 0xc0 };

/* The ranges hold x86's family and model, or Arm's part number. A lone number stands for itself. */
typedef struct {
    const char *names;
    uint32_t maker;
    struct {
        uint16_t low, high;
    } ranges[MOST_RANGES];
} cpu_kind;

static const cpu_kind kinds[] = {
    {"nehalem corei7", COPT_CPU_INTEL, {{0x61a, 0}, {0x61e, 0x61f}, {0x62e, 0}}},
    {"westmere", COPT_CPU_INTEL, {{0x625, 0}, {0x62c, 0}, {0x62f, 0}}},
    {"haswell core-avx2", COPT_CPU_INTEL, {{0x63c, 0}, {0x63f, 0}, {0x645, 0x646}}},
    {"broadwell", COPT_CPU_INTEL, {{0x63d, 0}, {0x647, 0}, {0x64f, 0}, {0x656, 0}}},
    {"skylake", COPT_CPU_INTEL, {{0x64e, 0}, {0x65e, 0}, {0x68e, 0}, {0x69e, 0}, {0x6a5, 0x6a6}}},
    {"skylake-avx512 skx cascadelake cooperlake", COPT_CPU_INTEL, {{0x655, 0}}},
    {"knl knm", COPT_CPU_INTEL, {{0x657, 0}, {0x685, 0}}},
    {"icelake-client", COPT_CPU_INTEL, {{0x67d, 0x67e}}},
    {"icelake-server", COPT_CPU_INTEL, {{0x66a, 0}, {0x66c, 0}}},
    {"tigerlake", COPT_CPU_INTEL, {{0x68c, 0x68d}}},
    {"rocketlake", COPT_CPU_INTEL, {{0x6a7, 0}}},
    {"alderlake", COPT_CPU_INTEL, {{0x697, 0}, {0x69a, 0}}},
    {"gracemont", COPT_CPU_INTEL, {{0x6be, 0}}},
    {"raptorlake", COPT_CPU_INTEL, {{0x6b7, 0}, {0x6ba, 0}, {0x6bf, 0}}},
    {"meteorlake", COPT_CPU_INTEL, {{0x6aa, 0}, {0x6ac, 0}}},
    {"arrowlake arrowlake-s", COPT_CPU_INTEL, {{0x6b5, 0}, {0x6c5, 0x6c6}}},
    {"lunarlake", COPT_CPU_INTEL, {{0x6bd, 0}}},
    {"sierraforest", COPT_CPU_INTEL, {{0x6af, 0}}},
    {"sapphirerapids", COPT_CPU_INTEL, {{0x68f, 0}}},
    {"emeraldrapids", COPT_CPU_INTEL, {{0x6cf, 0}}},
    {"graniterapids graniterapids-d", COPT_CPU_INTEL, {{0x6ad, 0x6ae}}},
    {"bdver4", COPT_CPU_AMD, {{0x1560, 0x157f}}},
    {"znver1", COPT_CPU_AMD, {{0x1700, 0x172f}}},
    {"znver2", COPT_CPU_AMD, {{0x1730, 0x17ff}}},
    {"znver3", COPT_CPU_AMD, {{0x1900, 0x190f}, {0x1920, 0x195f}}},
    {"znver4", COPT_CPU_AMD, {{0x1910, 0x191f}, {0x1960, 0x19ff}}},
    {"znver5", COPT_CPU_AMD, {{0x1a00, 0x1aff}}},
    {"cortex-a53", ARM, {{0xd03, 0}}},
    {"cortex-a55", ARM, {{0xd05, 0}}},
    {"cortex-a57", ARM, {{0xd07, 0}}},
    {"cortex-a72", ARM, {{0xd08, 0}}},
    {"cortex-a76", ARM, {{0xd0b, 0}}},
    {"cortex-a78", ARM, {{0xd41, 0}}},
    {"neoverse-n1", ARM, {{0xd0c, 0}}},
    {"neoverse-n2 cobalt-100", ARM, {{0xd49, 0}}},
    {"neoverse-n3", ARM, {{0xd8e, 0}}},
    {"neoverse-v1", ARM, {{0xd40, 0}}},
    {"neoverse-v2 grace", ARM, {{0xd4f, 0}}},
    {"neoverse-v3 neoverse-v3ae", ARM, {{0xd83, 0xd84}}},
    {"ampere1 ampere1a ampere1b", AMPERE, {{0xac3, 0xac5}}},
    {"apple-m1 apple-a14", APPLE, {{0x020, 0x029}}},
    {"apple-m2 apple-a15", APPLE, {{0x030, 0x039}}},
    {"apple-m3 apple-m4", APPLE, {{0, 0}}},
};

/* NULL for a level, and for a CPU that is not in the table. */
static const cpu_kind *kind_of(arena *a, const target *t) {
    const char *word = arena_format(a, " %.*s ", (int)strcspn(t->name, "+"), t->name);
    for (int i = 0; i < COUNT_OF(kinds); i++) {
        if (strstr(arena_format(a, " %s ", kinds[i].names), word)) {
            return &kinds[i];
        }
    }
    return NULL;
}

static bool is_level(const target *t) {
    return starts_with(t->name, "x86-64") || starts_with(t->name, "aarch64");
}

static bool is_portable(const target *t) {
    return is_level(t) && t->features == 0;
}

/* The portable kernel is seldom tuned, so it contests no CPU that a named target could serve. */
static bool are_alike(const target *x, const target *y) {
    return x->features == y->features && is_portable(x) == is_portable(y) && !x->device &&
           !y->device;
}

bool dispatch_has_rival(const target *t, const target *const *targets, int count) {
    for (int i = 0; i < count; i++) {
        if (are_alike(t, targets[i]) && strcmp(t->name, targets[i]->name) != 0) {
            return true;
        }
    }
    return false;
}

typedef struct {
    arena *arena;
    dispatch_rule *rules;
    int count;
} rule_list;

typedef enum { BY_MODEL, BY_MAKER, BY_LEVEL, BY_ORDER, PASS_COUNT } pass;

static void add_rules(rule_list *list, const target *t, pass which) {
    const cpu_kind *kind = kind_of(list->arena, t);
    uint32_t base = kind ? kind->maker << MAKER_SHIFT : 0;
    for (int i = 0; kind && which == BY_MODEL && i < MOST_RANGES && kind->ranges[i].low; i++) {
        uint32_t low = kind->ranges[i].low;
        uint32_t high = kind->ranges[i].high ? kind->ranges[i].high : low;
        ARENA_PUSH(list->arena, list->rules, list->count,
                   (dispatch_rule){t, base | low, base | high});
    }
    if (kind && which == BY_MAKER) {
        ARENA_PUSH(list->arena, list->rules, list->count,
                   (dispatch_rule){t, base, base | ((1U << MAKER_SHIFT) - 1)});
    }
    if (which == BY_ORDER || (which == BY_LEVEL && is_level(t))) {
        ARENA_PUSH(list->arena, list->rules, list->count, (dispatch_rule){t, 0, UINT32_MAX});
    }
}

static bool is_repeat(const target *const *targets, int which) {
    return which > 0 && strcmp(targets[which]->name, targets[which - 1]->name) == 0;
}

int dispatch_rules(arena *a, const target *const *targets, int count, const dispatch_rule **rules) {
    rule_list list = {.arena = a};
    for (int first = 0, end = 0; first < count; first = end) {
        end = first + 1;
        while (end < count && are_alike(targets[first], targets[end])) {
            end++;
        }
        for (pass which = BY_MODEL; which < PASS_COUNT && !targets[first]->device; which++) {
            for (int i = first; i < end; i++) {
                if (!is_repeat(targets, i)) {
                    add_rules(&list, targets[i], which);
                }
            }
        }
    }
    *rules = list.rules;
    return list.count;
}

static const target *apply_rules(const dispatch_rule *rules, int count, uint64_t features,
                                 uint32_t identity) {
    for (int i = 0; i < count; i++) {
        if (!(rules[i].target->features & ~features) && rules[i].low <= identity &&
            identity <= rules[i].high) {
            return rules[i].target;
        }
    }
    return NULL;
}

const target *dispatch_here(arena *a, const target *const *targets, int count) {
    const dispatch_rule *rules = NULL;
    int rule_count = dispatch_rules(a, targets, count, &rules);
    const target *t = apply_rules(rules, rule_count, copt_cpu_features(), copt_cpu_identity());
    return t && target_runs_here(t) ? t : NULL;
}

/* Wider vectors go first, then more features. Rivals keep their order, and stand together. */
static bool goes_before(const target *x, const target *y) {
    if (x->vector_bytes != y->vector_bytes) {
        return x->vector_bytes > y->vector_bytes;
    }
    int more = __builtin_popcountll(x->features) - __builtin_popcountll(y->features);
    if (x->features != y->features) {
        return more ? more > 0 : x->features > y->features;
    }
    return is_portable(y) && !is_portable(x);
}

/* The target that gets the CPUs which `t` is meant for, or NULL if `t` gets any. */
static const target *find_usurper(const dispatch_rule *rules, int count, const target *t) {
    const target *usurper = NULL;
    for (int i = 0; i < count; i++) {
        if (rules[i].target == t) {
            usurper = apply_rules(rules, count, t->features, rules[i].low);
        }
        if (usurper == t) {
            return NULL;
        }
    }
    return usurper;
}

bool dispatch_order(arena *a, const target **targets, int count, diag *d) {
    for (int i = 1; i < count; i++) {
        for (int at = i; at > 0 && goes_before(targets[at], targets[at - 1]); at--) {
            const target *moved = targets[at];
            targets[at] = targets[at - 1];
            targets[at - 1] = moved;
        }
    }
    const dispatch_rule *rules = NULL;
    int rule_count = dispatch_rules(a, targets, count, &rules);
    for (int i = 0; i < count; i++) {
        const target *usurper = find_usurper(rules, rule_count, targets[i]);
        if (usurper) {
            return diag_fail(d, FAULT_USAGE,
                             "the target %s would never be chosen, since a library cannot tell its "
                             "CPUs from those of %s; give one of the two",
                             targets[i]->name, usurper->name);
        }
    }
    return true;
}
