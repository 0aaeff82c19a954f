#include "tuner/verify/bulk.h"

#include "runtime/runtime.h"

enum { PIECES = 64, LARGE_BYTES = 8 << 20 };

typedef struct {
    const recipe *recipe;
    const layout *layout;
    char *out;
} making;

typedef struct {
    const char *data;
    size_t size;
    digest *pieces;
} hashing;

static size_t start_of(size_t length, int64_t piece) {
    return piece == PIECES ? length : length / PIECES * (size_t)piece;
}

static void make_piece(const void *context, int64_t piece, int worker) {
    (void)worker;
    const making *m = context;
    const size_t first = start_of((size_t)m->layout->span, piece);
    const size_t count = start_of((size_t)m->layout->span, piece + 1) - first;
    recipe_make(m->recipe, m->layout, (int64_t)first, (int64_t)count,
                m->out + (first * (size_t)type_table[m->layout->type].bytes));
}

void bulk_make(const recipe *r, const layout *l, void *out) {
    if (layout_bytes(l) < LARGE_BYTES) {
        recipe_make(r, l, 0, l->span, out);
    } else {
        copt_parallel_for(copt_core_count(), PIECES, make_piece, &(making){r, l, out});
    }
}

static void hash_piece(const void *context, int64_t piece, int worker) {
    (void)worker;
    const hashing *h = context;
    const size_t first = start_of(h->size, piece);
    h->pieces[piece] = digest_of(h->data + first, start_of(h->size, piece + 1) - first);
}

digest bulk_digest(const void *data, size_t size) {
    if (size < LARGE_BYTES) {
        return digest_of(data, size);
    }
    digest pieces[PIECES];
    copt_parallel_for(copt_core_count(), PIECES, hash_piece, &(hashing){data, size, pieces});
    return digest_of(pieces, sizeof pieces);
}
