#include "tests/gen/kernel/fixture.h"

arena *a;

void set_up(void) {
    a = arena_create();
}

void tear_down(void) {
    arena_destroy(a);
}

kernel *matrix_vector(void) {
    static const char *size_names[] = {"M", "K"};
    static const char *index_names[] = {"m", "k"};
    array arrays[] = {
        {.name = "A", .rank = 2, .extents = {SIZE_M, SIZE_K}},
        {.name = "x", .rank = 1, .extents = {SIZE_K}},
        {.name = "y", .rank = 1, .extents = {SIZE_M}, .role = ROLE_OUTPUT},
    };
    for (int i = 0; i < COUNT_OF(arrays); i++) {
        arrays[i].type = TYPE_F32;
        arrays[i].alignment = 4;
        array_set_dense_strides(a, &arrays[i]);
    }
    const expr *subscripts[] = {INDEX_M, INDEX_K};
    const expr *product = OP(MUL, expr_load(a, TYPE_F32, 0, subscripts, 2, 0),
                             expr_load(a, TYPE_F32, 1, subscripts + 1, 1, 0));
    statement only = {.array = 2, .loop_count = 1, .loops = {{0, I64(0), SIZE_M}}};
    only.value = expr_reduce(a, REDUCE_SUM, &(loop){1, I64(0), SIZE_K}, 1, product);
    requirement fits = {.holds = OP(GE, OP(MUL, SIZE_M, SIZE_K), I64(0)), .message = "too large"};
    kernel k = {.name = "gemv",
                .size_count = 2,
                .size_names = size_names,
                .array_count = COUNT_OF(arrays),
                .arrays = arena_copy(a, arrays, sizeof arrays),
                .index_count = 2,
                .index_names = index_names,
                .statement_count = 1,
                .statements = arena_copy(a, &only, sizeof only),
                .requirement_count = 1,
                .requirements = arena_copy(a, &fits, sizeof fits)};
    return arena_copy(a, &k, sizeof k);
}

const char *printed(const expr *e) {
    text out = text_new(a);
    expr_print(matrix_vector(), e, &out);
    return out.data;
}

const expr *tower(op o, const expr *seed) {
    for (int i = 0; i < 200; i++) {
        seed = expr_binary(a, o, seed, seed);
    }
    return seed;
}
