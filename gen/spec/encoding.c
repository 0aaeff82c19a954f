#include "gen/spec/encoding.h"

enum { BYTE_ORDER_MARK = 0xFEFF, REPLACEMENT = 0xFFFD, END_OF_FILE_MARK = 0x1A };

typedef struct {
    const uint8_t *at, *end;
    enum { UTF8, UTF16_LITTLE, UTF16_BIG } form;
} decoder;

int character_length(const char *s) {
    int length = 1;
    while ((s[length] & 0xC0) == 0x80) {
        length++;
    }
    return length;
}

/* With no mark, YAML's own rule holds: the first character is ASCII, so a zero byte tells. */
static decoder decoder_for(bytes content) {
    const uint8_t *b = content.size ? content.data : (const uint8_t *)"";
    decoder in = {b, b + content.size, UTF8};
    if (content.size >= 2 && content.size % 2 == 0) {
        if ((b[0] == 0xFF && b[1] == 0xFE) || (b[0] != 0 && b[1] == 0)) {
            in.form = UTF16_LITTLE;
        } else if ((b[0] == 0xFE && b[1] == 0xFF) || (b[0] == 0 && b[1] != 0)) {
            in.form = UTF16_BIG;
        }
    }
    return in;
}

static uint32_t peek_unit(const decoder *in) {
    int high = in->form == UTF16_LITTLE ? 1 : 0;
    return ((uint32_t)in->at[high] << 8) | in->at[1 - high];
}

static uint32_t next_utf16(decoder *in) {
    uint32_t first = peek_unit(in);
    in->at += 2;
    if ((first & 0xFC00) != 0xD800 || in->at == in->end || (peek_unit(in) & 0xFC00) != 0xDC00) {
        return first;
    }
    uint32_t second = peek_unit(in);
    in->at += 2;
    return 0x10000 + ((first & 0x3FF) << 10) + (second & 0x3FF);
}

/* A byte that starts no valid sequence is taken as Latin-1. */
static uint32_t next_utf8(decoder *in) {
    static const uint32_t smallest[] = {0, 0x80, 0x800, 0x10000};
    uint32_t first = *in->at++;
    int more = (first >= 0xC0) + (first >= 0xE0) + (first >= 0xF0);
    if (more == 0 || in->end - in->at < more) {
        return first;
    }
    uint32_t code = first & (0x3FU >> more);
    for (int i = 0; i < more; i++) {
        if ((in->at[i] & 0xC0) != 0x80) {
            return first;
        }
        code = (code << 6) | (in->at[i] & 0x3FU);
    }
    if (code < smallest[more]) {
        return first;
    }
    in->at += more;
    return code;
}

/* libyaml refuses some characters even in comments, and takes others as line breaks where an
 * editor shows none. */
static uint32_t harmless(uint32_t code) {
    bool refused = (code >= 0x7F && code < 0xA0) || (code >= 0xD800 && code < 0xE000) ||
                   code == 0xFFFE || code == 0xFFFF || code > 0x10FFFF;
    return refused || code == 0x2028 || code == 0x2029 ? REPLACEMENT : code;
}

static void add_character(text *out, uint32_t code) {
    static const uint8_t leads[] = {0x00, 0xC0, 0xE0, 0xF0};
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    uint8_t encoded[4] = {(uint8_t)(leads[more] | (code >> (6 * more)))};
    for (int i = 1; i <= more; i++) {
        encoded[i] = (uint8_t)(0x80 | ((code >> (6 * (more - i))) & 0x3F));
    }
    text_add_bytes(out, encoded, (size_t)more + 1);
}

const source *source_decode(arena *a, const char *path, bytes content, diag *d) {
    source *result = ARENA_NEW(a, source, 1);
    result->path = arena_strdup(a, path);
    text out = text_new(a);
    position at = {result, 1, 1};
    uint32_t previous = 0;
    for (decoder in = decoder_for(content); in.at < in.end;) {
        uint32_t code = in.form == UTF8 ? next_utf8(&in) : next_utf16(&in);
        if (code == '\r' || (code == '\n' && previous != '\r')) {
            text_add(&out, "\n");
            at = (position){result, at.line + 1, 1};
        } else if (code >= ' ' || code == '\t') {
            if (code != BYTE_ORDER_MARK) {
                add_character(&out, harmless(code));
                at.column++;
            }
        } else if (code != '\n' && (code != END_OF_FILE_MARK || in.at < in.end)) {
            result->text = out.data;
            diag_fail_at(
                d, at, "control character 0x%02X: the file must be text, in UTF-8 or UTF-16", code);
            return NULL;
        }
        previous = code;
    }
    result->text = out.data;
    return result;
}
