#include "gen/package/survey.h"

#include "gen/compile/dispatch.h"
#include "runtime/cpu.h"

#include <inttypes.h>
#include <string.h>

/* The number of the rival that serves the CPU lies between the features of the architectures. */
enum { RIVAL_SHIFT = 36, RIVAL_MASK = 0xfff };

static const target **targets_of(arena *a, const tuned_kernel *k) {
    const target **targets = ARENA_NEW(a, const target *, k->variant_count);
    for (int i = 0; i < k->variant_count; i++) {
        targets[i] = k->variants[i].target;
    }
    return targets;
}

/* From 1, in the order of the kernel's targets; 0 for one with no rival. */
static int rival_number(arena *a, const tuned_kernel *k, const target *t) {
    const target **targets = targets_of(a, k);
    int number = 1;
    for (int i = 0; strcmp(targets[i]->name, t->name) != 0; i++) {
        number += strcmp(targets[i]->name, targets[i + 1]->name) != 0;
    }
    return dispatch_has_rival(t, targets, k->variant_count) ? number : 0;
}

const char *survey_condition(arena *a, const tuned_kernel *k, const target *t) {
    int number = rival_number(a, k, t);
    if (number > 0) {
        return arena_format(a, "(features >> %d & %#x) == %d", RIVAL_SHIFT, RIVAL_MASK, number);
    }
    return t->features ? arena_format(a, "(~features & %#" PRIx64 "ULL) == 0", t->features) : NULL;
}

bool survey_is_needed(arena *a, const tuned_kernel *k) {
    for (int i = 0; i < k->variant_count; i++) {
        if (survey_condition(a, k, k->variants[i].target)) {
            return true;
        }
    }
    return false;
}

void survey_write(const tuned_kernel *k, text *out) {
    arena *a = out->arena;
    text_format(out,
                "\nHIDDEN uint64_t copt_cpu_features(void) __asm__(\"%s\");\n"
                "HIDDEN uint32_t copt_cpu_identity(void) __asm__(\"%s\");\n"
                "static uint64_t copt_survey(void) {\n"
                "    const uint64_t features = copt_cpu_features();\n",
                COPT_INNER_NAME(copt_cpu_features), COPT_INNER_NAME(copt_cpu_identity));
    const dispatch_rule *rules = NULL;
    int count = dispatch_rules(a, targets_of(a, k), k->variant_count, &rules);
    for (int i = 0; i < count; i++) {
        const dispatch_rule *rule = &rules[i];
        int number = rival_number(a, k, rule->target);
        if (number > 0) {
            text_format(out,
                        "    if ((~features & %#" PRIx64 "ULL) == 0 && copt_cpu_identity() - %#xU "
                        "<= %#xU)\n        return features | %dULL << %d; /* %s */\n",
                        rule->target->features, rule->low, rule->high - rule->low, number,
                        RIVAL_SHIFT, rule->target->name);
        }
    }
    text_add(out, "    return features;\n}\n");
}
