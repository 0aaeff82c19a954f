#include "tuner/verify/marks.h"

#include <stdlib.h>

bool marks_of_nothing(const layout *l, marks *m) {
    *m = (marks){.layout = l, .bits = calloc((size_t)(l->span / 64) + 1, sizeof(uint64_t))};
    return m->bits != NULL;
}

void marks_add_run(void *context, const coordinates *start, int dimension, int64_t length) {
    marks *m = context;
    const layout *l = m->layout;
    for (int d = 0; d < l->rank; d++) {
        const int64_t last = start->at[d] + (d == dimension ? length - 1 : 0);
        m->low.at[d] = m->count && m->low.at[d] < start->at[d] ? m->low.at[d] : start->at[d];
        m->high.at[d] = m->count && m->high.at[d] > last ? m->high.at[d] : last;
    }
    m->count += length;
    const int64_t stride = l->strides[dimension];
    for (int64_t offset = layout_offset(l, start); length > 0;) {
        const int64_t taken = stride == 1 && offset % 64 == 0 && length >= 64 ? 64 : 1;
        m->bits[offset / 64] |= taken == 64 ? UINT64_MAX : (uint64_t)1 << (offset % 64);
        offset += taken * stride;
        length -= taken;
    }
}

static void add_rows(marks *m, coordinates *p, int dimension) {
    const layout *l = m->layout;
    if (dimension == l->rank - 1) {
        marks_add_run(m, p, dimension, l->extents[dimension]);
        return;
    }
    for (p->at[dimension] = 0; p->at[dimension] < l->extents[dimension]; p->at[dimension]++) {
        add_rows(m, p, dimension + 1);
    }
}

bool marks_of_elements(const layout *l, marks *m) {
    if (l->count >= l->span) {
        *m = (marks){.layout = l, .count = l->count};
        for (int d = 0; d < l->rank; d++) {
            m->high.at[d] = l->extents[d] - 1;
        }
        return true;
    }
    if (!marks_of_nothing(l, m)) {
        return false;
    }
    add_rows(m, &(coordinates){0}, 0);
    return true;
}

void marks_release(marks *m) {
    free(m->bits);
    m->bits = NULL;
}
