#include "gen/kernel/uses.h"

bool kernel_overwrites(const kernel *k, int output) {
    bool covers = !kernel_reads_old_values(k, output);
    for (const statement *s = k->statements; s < k->statements + k->statement_count; s++) {
        covers = covers && (s->array != output || statement_fills_array(k, s));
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
        used |= statement_uses(&k->statements[i], OP_SIZE, size);
    }
    return used;
}
