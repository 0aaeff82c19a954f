#include "wordpiece.h"

#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

enum { LONGEST_WORD = 100, LONGEST_CHARACTER = 4, MISSING = -1 };

typedef struct {
    const char *text;
    size_t length;
    bool continues; /* it is written with ## */
    int32_t token;
} piece;

struct wordpiece {
    mapping file;
    piece *pieces; /* sorted */
    size_t count;
    int32_t unknown, first, last;
};

/* A sentence in the making, and the word that has not been cut yet. */
typedef struct {
    const wordpiece *vocabulary;
    int32_t *tokens;
    int count, most;
    char word[LONGEST_WORD * LONGEST_CHARACTER];
    size_t bytes, characters;
} sentence;

static int compare_pieces(const void *left, const void *right) {
    const piece *x = left;
    const piece *y = right;
    if (x->continues != y->continues) {
        return x->continues - y->continues;
    }
    if (x->length != y->length) {
        return x->length < y->length ? -1 : 1;
    }
    return memcmp(x->text, y->text, x->length);
}

static int32_t find(const wordpiece *w, const char *text, size_t length, bool continues) {
    piece key = {text, length, continues, MISSING};
    const piece *found = bsearch(&key, w->pieces, w->count, sizeof key, compare_pieces);
    return found ? found->token : MISSING;
}

/* Gives the number of lines. `pieces` may be null. */
static size_t read_pieces(const mapping *file, piece *pieces) {
    const char *stop = file->data + file->size;
    size_t count = 0;
    for (const char *line = file->data; line < stop; count++) {
        const char *end = memchr(line, '\n', stop - line);
        end = end ? end : stop;
        size_t length = end - line - (end > line && end[-1] == '\r');
        size_t mark = length > 2 && memcmp(line, "##", 2) == 0 ? 2 : 0;
        if (pieces) {
            pieces[count] = (piece){line + mark, length - mark, mark > 0, (int32_t)count};
        }
        line = end + (end < stop);
    }
    return count;
}

static bool index_pieces(wordpiece *w, fault *f) {
    w->count = read_pieces(&w->file, NULL);
    w->pieces = calloc(w->count + 1, sizeof(piece));
    if (!w->pieces) {
        return fault_set(f, "out of memory");
    }
    read_pieces(&w->file, w->pieces);
    qsort(w->pieces, w->count, sizeof(piece), compare_pieces);
    w->unknown = find(w, "[UNK]", strlen("[UNK]"), false);
    w->first = find(w, "[CLS]", strlen("[CLS]"), false);
    w->last = find(w, "[SEP]", strlen("[SEP]"), false);
    return (w->unknown != MISSING && w->first != MISSING && w->last != MISSING) ||
           fault_set(f, "vocab.txt: it lacks [UNK], [CLS] or [SEP]");
}

wordpiece *wordpiece_load(const char *folder, fault *f) {
    wordpiece *w = calloc(1, sizeof *w);
    if (!w) {
        fault_set(f, "out of memory");
    } else if (!mapping_open(&w->file, folder, "vocab.txt", f) || !index_pieces(w, f)) {
        wordpiece_free(w);
        return NULL;
    }
    return w;
}

void wordpiece_free(wordpiece *w) {
    if (w) {
        mapping_close(&w->file);
        free(w->pieces);
        free(w);
    }
}

/* Gives the count of the word's pieces, or 0 if some part of it has none. */
static int cut_word(const sentence *s, int32_t *tokens) {
    int count = 0;
    for (size_t start = 0; start < s->bytes; count++) {
        size_t length = s->bytes - start;
        while ((tokens[count] = find(s->vocabulary, s->word + start, length, start > 0)) ==
               MISSING) {
            if (--length == 0) {
                return 0;
            }
        }
        start += length;
    }
    return count;
}

static void end_word(sentence *s) {
    int32_t tokens[sizeof s->word];
    int count = s->characters <= LONGEST_WORD ? cut_word(s, tokens) : 0;
    if (count == 0 && s->characters > 0) {
        tokens[count++] = s->vocabulary->unknown;
    }
    for (int i = 0; i < count && s->count < s->most; i++) {
        s->tokens[s->count++] = tokens[i];
    }
    s->bytes = s->characters = 0;
}

static bool within(int32_t value, int32_t low, int32_t high) {
    return value >= low && value <= high;
}

static bool is_space(int32_t c) {
    return c == '\t' || c == '\n' || c == '\r' ||
           within(utf8proc_category(c), UTF8PROC_CATEGORY_ZS, UTF8PROC_CATEGORY_ZP);
}

/* Accents, control characters, and the sign for a damaged character. */
static bool is_dropped(int32_t c) {
    utf8proc_category_t category = utf8proc_category(c);
    return category == UTF8PROC_CATEGORY_MN || c == 0xFFFD ||
           within(category, UTF8PROC_CATEGORY_CC, UTF8PROC_CATEGORY_CO);
}

/* Punctuation, which for BERT takes in all of ASCII's signs, and the CJK ideographs. */
static bool stands_alone(int32_t c) {
    return within(c, '!', '/') || within(c, ':', '@') || within(c, '[', '`') ||
           within(c, '{', '~') ||
           within(utf8proc_category(c), UTF8PROC_CATEGORY_PC, UTF8PROC_CATEGORY_PO) ||
           within(c, 0x3400, 0x4DBF) || within(c, 0x4E00, 0x9FFF) || within(c, 0xF900, 0xFAFF) ||
           within(c, 0x20000, 0x2A6DF) || within(c, 0x2A700, 0x2CEAF) ||
           within(c, 0x2F800, 0x2FA1F);
}

static void add_character(sentence *s, int32_t c) {
    bool alone = stands_alone(c);
    if (alone || is_space(c)) {
        end_word(s);
    }
    if (!is_space(c) && !is_dropped(c) && ++s->characters <= LONGEST_WORD) {
        s->bytes += utf8proc_encode_char(utf8proc_tolower(c), (uint8_t *)s->word + s->bytes);
    }
    if (alone) {
        end_word(s);
    }
}

int wordpiece_split(const wordpiece *w, const char *text, size_t length, int32_t *tokens, int most,
                    fault *f) {
    uint8_t *decomposed = NULL;
    utf8proc_ssize_t size = utf8proc_map((const uint8_t *)text, (utf8proc_ssize_t)length,
                                         &decomposed, UTF8PROC_DECOMPOSE);
    if (size < 0) {
        return fault_set(f, "%s", utf8proc_errmsg(size));
    }
    tokens[0] = w->first;
    sentence s = {.vocabulary = w, .tokens = tokens, .count = 1, .most = most - 1};
    for (utf8proc_ssize_t at = 0; at < size && s.count < s.most;) {
        int32_t c = 0;
        at += utf8proc_iterate(decomposed + at, size - at, &c);
        add_character(&s, c);
    }
    free(decomposed);
    end_word(&s);
    tokens[s.count] = w->last;
    return s.count + 1;
}
