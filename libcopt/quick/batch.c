#include "libcopt/quick/batch.h"

#include "gen/package/signature.h"

#include <string.h>

typedef struct {
    text host, device;
    int shared_count;
    bytes *shared; /* the pieces so far that belong to no one group */
} joiner;

static bool is_repeated(joiner *j, bytes piece) {
    if (memchr(piece.data, '@', piece.size)) {
        return false;
    }
    for (int i = 0; i < j->shared_count; i++) {
        if (j->shared[i].size == piece.size &&
            memcmp(j->shared[i].data, piece.data, piece.size) == 0) {
            return true;
        }
    }
    ARENA_PUSH(j->host.arena, j->shared, j->shared_count, piece);
    return false;
}

static void add_piece(joiner *j, const char *piece, int place) {
    text *out = *piece++ == 'd' ? &j->device : &j->host;
    for (;; piece++) {
        size_t length = strcspn(piece, "@\f");
        text_add_bytes(out, piece, length);
        piece += length;
        if (*piece != '@') {
            break;
        }
        text_format(out, "_of_%d", place);
    }
    text_add(out, "\n");
}

const char *batch_source(arena *a, const char *const *fragments, int count) {
    joiner j = {.host = text_new(a), .device = text_new(a)};
    for (int i = 0; i < count; i++) {
        for (const char *piece = fragments[i]; *piece;) {
            size_t length = strcspn(piece, "\f");
            if (!is_repeated(&j, (bytes){piece, length})) {
                add_piece(&j, piece, i);
            }
            piece += length + (piece[length] == '\f');
        }
    }
    text out = text_new(a);
    text_add(&out, "const int copt_hasty = 1;\n");
    if (j.device.size > 0) {
        text_format(&out, "#define COPT_KEY 0x%.16sULL\nconst char copt_opencl[] = %s;\n",
                    digest_of_string(j.device.data).hex, string_literal(a, j.device.data));
    }
    text_add(&out, j.host.data);
    return out.data;
}

object batch_member(arena *a, object whole, int place) {
    whole.entry = arena_format(a, "copt_run_of_%d", place);
    whole.scratch = whole.for_device ? "copt_scratch" : NULL;
    whole.threaded = !whole.for_device;
    return whole;
}
