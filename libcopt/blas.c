#include "libcopt/blas.h"

#include <limits.h>
#include <string.h>

static const char *const KERNELS[] = {"gemm_nn", "gemm_nt", "gemm_tn",
                                      "gemm_tt", "gemv_n",  "gemv_t"};

enum { SPEC_COUNT = 2 * COUNT_OF(KERNELS) };

generate_request blas_complete(arena *a, const generate_request *request) {
    generate_request whole = *request;
    whole.blas = request->blas || request->blas_shapes.count > 0;
    if (!whole.blas) {
        return whole;
    }
    whole.shared = true;
    whole.name = request->name ? request->name : "copt_blas";
    string_list specs = {0};
    for (int i = 0; i < request->specs.count; i++) {
        ARENA_PUSH(a, specs.items, specs.count, request->specs.items[i]);
    }
    for (int i = 0; i < SPEC_COUNT; i++) {
        ARENA_PUSH(a, specs.items, specs.count,
                   arena_format(a, "%s/%c%s.yaml", request->tools.blas_specs, "sd"[i % 2],
                                KERNELS[i / 2]));
    }
    whole.specs = specs;
    return whole;
}

/* A column-major call. The sizes are in the order of the specs': M, N and for gemm K. */
typedef struct {
    const char *kernel;
    int size_count;
    int64_t sizes[3];
} call;

static bool skip(const char **rest, const char *word) {
    bool is_there = strncasecmp(*rest, word, strlen(word)) == 0;
    *rest += is_there ? strlen(word) : 0;
    return is_there;
}

static bool parse_sizes(arena *a, const char *rest, call *c) {
    for (int i = 0; i < c->size_count; i++) {
        size_t length = strspn(rest, "0123456789");
        if (!parse_integer(arena_strndup(a, rest, length), &c->sizes[i]) || c->sizes[i] < 1 ||
            c->sizes[i] > INT_MAX || rest[length] != (i + 1 < c->size_count ? 'x' : '\0')) {
            return false;
        }
        rest += length + 1;
    }
    return true;
}

static bool parse_call(arena *a, const char *rest, call *c) {
    const char *type = skip(&rest, "s") ? "s" : skip(&rest, "d") ? "d" : NULL;
    bool is_gemm = skip(&rest, "gemm:");
    if (!type || !(is_gemm || skip(&rest, "gemv:"))) {
        return false;
    }
    bool is_row_major = skip(&rest, "row:");
    bool transposes[2] = {false, false};
    if (strchr(rest, ':')) {
        for (int i = 0; i < 1 + is_gemm; i++) {
            transposes[i] = skip(&rest, "t");
            if (!transposes[i] && !skip(&rest, "n")) {
                return false;
            }
        }
        if (!skip(&rest, ":")) {
            return false;
        }
    }
    c->size_count = 2 + is_gemm;
    if (!parse_sizes(a, rest, c)) {
        return false;
    }
    /* As runtime/blas/routines.h turns a row-major call. */
    int64_t rows = c->sizes[is_row_major];
    c->sizes[1] = c->sizes[!is_row_major];
    c->sizes[0] = rows;
    int which = is_gemm ? (2 * transposes[is_row_major]) + transposes[!is_row_major]
                        : 4 + (transposes[0] != is_row_major);
    c->kernel = arena_format(a, "blas_%s%s", type, KERNELS[which]);
    return true;
}

static void add_first_rule(arena *a, spec *s, const call *c) {
    shape_rule *rules = ARENA_NEW(a, shape_rule, s->rule_count + 1);
    rules[0] = shape_rule_general();
    for (int i = 0; i < c->size_count; i++) {
        rules[0].low.sizes[i] = rules[0].high.sizes[i] = c->sizes[i];
    }
    for (int i = 0; i < s->rule_count; i++) {
        rules[i + 1] = s->rules[i];
    }
    s->rules = rules;
    s->rule_count++;
}

bool blas_add_shapes(arena *a, const string_list *shapes, const spec **specs, int spec_count,
                     diag *d) {
    for (int n = shapes->count - 1; n >= 0; n--) {
        call c = {0};
        if (!parse_call(a, shapes->items[n], &c)) {
            return diag_fail(d, FAULT_USAGE,
                             "--blas-shape takes a call such as dgemm:64x48x32, "
                             "sgemm:row:nt:64x48x32 or dgemv:t:500x300, not '%s'",
                             shapes->items[n]);
        }
        /* blas_complete puts these specs last. */
        for (int i = spec_count - SPEC_COUNT; i < spec_count; i++) {
            spec *changed = arena_copy(a, specs[i], sizeof *changed);
            changed->general_is_rare = true;
            if (strcmp(changed->kernel->name, c.kernel) == 0) {
                add_first_rule(a, changed, &c);
            }
            specs[i] = changed;
        }
    }
    return true;
}
