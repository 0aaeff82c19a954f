#include "gen/kernel/uses.h"

static bool spans_dimension(const kernel *k, const statement *s, int d) {
    const loop *l = s->loops;
    while (l->index != s->subscripts[d]) {
        l++;
    }
    return expr_is_integer(l->start, 0) && expr_equal(l->end, k->arrays[s->array].extents[d]);
}

bool kernel_overwrites(const kernel *k, int output) {
    bool covers = !kernel_reads_old_values(k, output);
    for (const statement *s = k->statements; s < k->statements + k->statement_count; s++) {
        for (int d = 0; s->array == output && d < s->loop_count; d++) {
            covers = covers && spans_dimension(k, s, d);
        }
    }
    return covers;
}

bool kernel_size_shapes_work(const kernel *k, int size) {
    bool used = false;
    for (int i = 0; i < k->array_count; i++) {
        for (int d = 0; d < k->arrays[i].rank; d++) {
            used |= expr_uses(k->arrays[i].extents[d], OP_SIZE, size);
        }
    }
    for (int i = 0; i < k->statement_count; i++) {
        const statement *s = &k->statements[i];
        used |= expr_uses(s->value, OP_SIZE, size);
        for (int d = 0; d < s->loop_count; d++) {
            used |= expr_uses(s->loops[d].start, OP_SIZE, size) ||
                    expr_uses(s->loops[d].end, OP_SIZE, size);
        }
    }
    return used;
}
