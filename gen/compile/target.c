#include "gen/compile/target.h"

#include "gen/compile/cpus.h"
#include "gen/compile/device.h"
#include "runtime/cpu.h"

#include <llvm-c/Core.h>
#include <llvm-c/TargetMachine.h>
#include <string.h>

#if defined(__aarch64__)
#define HOST_ARCHITECTURE ARCH_AARCH64
#else
#define HOST_ARCHITECTURE ARCH_X86_64
#endif

static const struct {
    const char *triple;
    const char *portable;
    const char *baseline_features[2];
    uint64_t features;
    int vector_registers;
} architectures[] = {
    [ARCH_X86_64] =
        {"x86_64-unknown-linux-gnu", "x86-64", {"sse", "sse2"}, ~COPT_CPU_ALL_AARCH64, 16},
    [ARCH_AARCH64] =
        {"aarch64-unknown-linux-gnu", "aarch64", {"fp-armv8", "neon"}, COPT_CPU_ALL_AARCH64, 32},
};

static const cpu_model *find_model(arena *a, const char *name) {
    const cpu_model *models = NULL;
    int count = cpu_models(a, &models);
    for (int i = 0; i < count; i++) {
        if (strcmp(models[i].name, name) == 0) {
            return &models[i];
        }
    }
    return NULL;
}

/* The model's name, then how the features differ from the model's: "znver4+noavx512bf16". */
static const char *canonical_name(arena *a, const cpu_model *model, uint64_t features) {
    text name = text_new(a);
    text_add(&name, model->name);
    uint64_t named = model->features;
    for (const copt_cpu_feature *f = copt_cpu_feature_table(); f->bit; f++) {
        if (features & ~named & f->bit) {
            text_format(&name, "+%s", f->name);
        }
    }
    named |= features;
    for (const copt_cpu_feature *f = copt_cpu_feature_table(); f->bit; f++) {
        if (named & ~features & f->bit) {
            text_format(&name, "+no%s", f->name);
            named = copt_cpu_usable(named & ~f->bit);
        }
    }
    return name.data;
}

static const target *make_target(arena *a, const cpu_model *model, uint64_t features) {
    target *t = ARENA_NEW(a, target, 1);
    *t = (target){
        .name = canonical_name(a, model, features),
        .architecture = model->architecture,
        .triple = architectures[model->architecture].triple,
        .cpu = model->tuning,
        .features = features,
        .vector_bytes = features & COPT_CPU_AVX ? 32 : 16,
        .vector_registers = architectures[model->architecture].vector_registers,
    };
    if (features & COPT_CPU_AVX512F) {
        t->vector_bytes = 64;
        t->vector_registers = 32;
    }
    for (int i = 0; i < COUNT_OF(architectures[0].baseline_features); i++) {
        ARENA_PUSH(a, t->feature_names, t->feature_count,
                   architectures[t->architecture].baseline_features[i]);
    }
    for (const copt_cpu_feature *f = copt_cpu_feature_table(); f->bit; f++) {
        if (features & f->bit) {
            ARENA_PUSH(a, t->feature_names, t->feature_count, &f->name[0]);
        }
    }
    return t;
}

/* What stands for a CPU that LLVM cannot name. */
static const char *level_name(uint64_t features) {
    if (features & COPT_CPU_AVX512F) {
        return "x86-64-v4";
    }
    if (features & COPT_CPU_AVX2) {
        return "x86-64-v3";
    }
    return features & COPT_CPU_SSE4_2 ? "x86-64-v2" : architectures[HOST_ARCHITECTURE].portable;
}

static const target *native_target(arena *a) {
    uint64_t features = copt_cpu_features();
    char *name = LLVMGetHostCPUName();
    const cpu_model *model = find_model(a, name);
    LLVMDisposeMessage(name);
    if (!model || model->features == 0) {
        model = find_model(a, level_name(features));
    }
    return make_target(a, model, features);
}

static bool fail_unknown(arena *a, const char *kind, const char *word, const char *const *names,
                         int count, const char *advice, diag *d) {
    const char *nearest = nearest_name(word, names, count);
    return diag_fail(d, FAULT_USAGE, "unknown %s '%s'; %s", kind, word,
                     nearest ? arena_format(a, "did you mean '%s'?", nearest) : advice);
}

static void fail_unknown_model(arena *a, const char *word, diag *d) {
    const cpu_model *models = NULL;
    int count = cpu_models(a, &models);
    const char **names = ARENA_NEW(a, const char *, count + 1);
    for (int i = 0; i < count; i++) {
        names[i] = models[i].name;
    }
    names[count] = "native";
    fail_unknown(a, "target", word, names, count + 1,
                 "give native, an x86-64 level such as x86-64-v3, or LLVM's name for a 64-bit x86 "
                 "or Arm CPU",
                 d);
}

/* Applies "avx2" or "noavx2". */
static bool apply_suffix(arena *a, architecture arch, const char *suffix, uint64_t *added,
                         uint64_t *removed, diag *d) {
    bool removes = strncmp(suffix, "no", 2) == 0;
    const char *word = removes ? suffix + 2 : suffix;
    const char **names = NULL;
    int count = 0;
    for (const copt_cpu_feature *f = copt_cpu_feature_table(); f->bit; f++) {
        if (!(f->bit & architectures[arch].features)) {
            continue;
        }
        if (strcmp(f->name, word) == 0) {
            *(removes ? removed : added) |= f->bit;
            return true;
        }
        ARENA_PUSH(a, names, count, &f->name[0]);
    }
    return fail_unknown(a, "CPU feature", word, names, count,
                        "a target may end in +FEATURE or +noFEATURE, by LLVM's names", d);
}

static const target *device_target(arena *a, const char *name, diag *d) {
    device_facts *facts = ARENA_NEW(a, device_facts, 1);
    target *t = arena_copy(a, target_portable(a, HOST_ARCHITECTURE), sizeof *t);
    t->name = device_resolve(a, name, facts, d);
    t->device = facts;
    return t->name ? t : NULL;
}

const target *target_resolve(arena *a, const char *name, diag *d) {
    if (device_is_named(name)) {
        return device_target(a, name, d);
    }
    if (strcmp(name, "native") == 0) {
        return native_target(a);
    }
    char *rest = arena_strdup(a, name);
    const char *model_name = strsep(&rest, "+");
    if (strcmp(model_name, "native") == 0) {
        return target_resolve(a, arena_format(a, "%s+%s", native_target(a)->name, rest), d);
    }
    const cpu_model *model = find_model(a, model_name);
    if (!model) {
        fail_unknown_model(a, model_name, d);
        return NULL;
    }
    uint64_t added = 0;
    uint64_t removed = 0;
    while (rest) {
        if (!apply_suffix(a, model->architecture, strsep(&rest, "+"), &added, &removed, d)) {
            return NULL;
        }
    }
    if (added & ~copt_cpu_usable(model->features | added)) {
        diag_fail(d, FAULT_USAGE, "target '%s' adds a feature without those that it builds on",
                  name);
        return NULL;
    }
    return make_target(a, model, copt_cpu_usable((model->features | added) & ~removed));
}

const target *target_portable(arena *a, architecture arch) {
    return make_target(a, find_model(a, architectures[arch].portable), 0);
}

bool target_runs_here(const target *t) {
    if (t->device) {
        arena *scratch = arena_create();
        bool is_present = device_identity(scratch, t->device) != NULL;
        arena_destroy(scratch);
        return is_present;
    }
    return t->architecture == HOST_ARCHITECTURE && !(t->features & ~copt_cpu_features());
}
