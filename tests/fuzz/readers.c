#include "tests/fuzz/readers.h"

#include "base/descriptor.h"
#include "libcopt/profile.h"
#include "tuner/lock/lock.h"
#include "tuner/verify/market.h"
#include "tuner/verify/npy.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static const char DECLARATIONS[] =
    "name: k\nsizes: {M: any, N: any, K: 8}\n"
    "inputs:\n  A: f32[M, K]\n  B: f64[K, N] colmajor\n  x: f32[N] pad(0)\n  z: c64[K]\n"
    "  q: u8[N]\n  row: i32[M + 1]\n  col: i64[N]\n  s: f32\n"
    "outputs:\n  y: f32[M]\ncompute: |\n";

/* The content of `path`, for the readers that take either. */
typedef struct {
    arena *arena;
    const char *path;
    bytes content;
} sample;

static bool inconsistent(diag *d, const char *what) {
    return diag_fail(d, FAULT_INTERNAL, "%s", what);
}

static bool read_spec(const sample *s, diag *d) {
    return spec_parse(s->arena, s->path, s->content, NULL, 0, d) != NULL;
}

static bool read_formula(const sample *s, diag *d) {
    text yaml = text_new(s->arena);
    text_format(&yaml, "%s  ", DECLARATIONS);
    const char *formula = s->content.data;
    for (size_t i = 0; i < s->content.size; i++) {
        text_add_bytes(&yaml, &formula[i], 1);
        text_add(&yaml, formula[i] == '\n' ? "  " : "");
    }
    return read_spec(&(sample){s->arena, s->path, {yaml.data, yaml.size}}, d);
}

static bool read_lock(const sample *s, diag *d) {
    lock first, second;
    if (!lock_read(s->arena, s->path, &first, d)) {
        return false;
    }
    const source written = {"written", lock_text(s->arena, &first)};
    diag ignored = diag_new(s->arena);
    return (lock_parse(s->arena, &written, &second, &ignored) &&
            strcmp(written.text, lock_text(s->arena, &second)) == 0) ||
           inconsistent(d, "the lock does not read back as it is written");
}

static bool read_profile(const sample *s, diag *d) {
    const char *yaml = arena_format(s->arena, "%s  y[m] = s", DECLARATIONS);
    const spec *tuned = spec_parse(s->arena, "k.yaml", (bytes){yaml, strlen(yaml)}, NULL, 0, d);
    return tuned && profile_apply(s->arena, s->path, &tuned, 1, d);
}

static bool read_npy(const sample *s, diag *d) {
    npy_file file;
    if (!npy_open(s->path, (position){0}, &file, d)) {
        return false;
    }
    if (file.layout.count > 0) {
        coordinates last = {0};
        for (int i = 0; i < file.layout.rank; i++) {
            last.at[i] = file.layout.extents[i] - 1;
        }
        npy_element(&file, layout_offset(&file.layout, &last));
    }
    npy_close(&file);
    return true;
}

static bool is_whole(const market_matrix *m) {
    bool whole = m->row_starts[0] == 0 && m->row_starts[m->rows] == m->count;
    for (int64_t i = 0; whole && i < m->count; i++) {
        int64_t row = m->row_of[i];
        whole = row >= 0 && row < m->rows && m->row_starts[row] <= i &&
                i < m->row_starts[row + 1] && m->column_of[i] >= 0 && m->column_of[i] < m->columns;
    }
    return whole;
}

static bool read_market(const sample *s, diag *d) {
    market_matrix m;
    bool fine = market_read(s->path, (position){0}, &m, d) &&
                (is_whole(&m) || inconsistent(d, "an entry lies outside its row or the matrix"));
    market_release(&m);
    return fine;
}

static bool dispatch(const char *reader, const sample *s, diag *d) {
    static const struct {
        const char *name;
        bool (*read)(const sample *, diag *);
    } readers[] = {{"spec", read_spec},       {"formula", read_formula}, {"lock", read_lock},
                   {"profile", read_profile}, {"npy", read_npy},         {"market", read_market}};
    for (int i = 0; i < COUNT_OF(readers); i++) {
        if (strcmp(readers[i].name, reader) == 0) {
            return readers[i].read(s, d);
        }
    }
    return diag_fail(d, FAULT_USAGE, "there is no reader '%s'", reader);
}

reading read_as(const char *reader, arena *a, bytes input, diag *d) {
    int file = memfd_create("sample", MFD_CLOEXEC);
    const sample s = {a, arena_format(a, "/proc/self/fd/%d", file), input};
    bool accepted = descriptor_write_all(file, input) && dispatch(reader, &s, d);
    close(file);
    if (accepted) {
        return d->fault == FAULT_NONE ? READING_ACCEPTED : READING_BROKEN;
    }
    return d->fault == FAULT_INPUT && strstr(d->error.data, s.path) ? READING_REFUSED
                                                                    : READING_BROKEN;
}
