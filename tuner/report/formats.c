#include "tuner/report/formats.h"

#include "tuner/search/session.h"

#include <math.h>
#include <string.h>

const char *escaped(arena *a, const char *string) {
    text out = text_new(a);
    for (const char *c = string; *c; c++) {
        if (strchr("<>&\"'", *c)) {
            text_format(&out, "&#%d;", *c);
        } else if (*c != '\r') {
            bool is_control = (unsigned char)*c < ' ' && *c != '\n' && *c != '\t';
            text_add_bytes(&out, is_control ? "?" : c, 1);
        }
    }
    return out.data;
}

/* Three digits, with an exponent only for what is tiny. */
static const char *digits(arena *a, double value) {
    return arena_format(a, fabs(value) >= 999.5 && fabs(value) < 1e15 ? "%.0f" : "%.3g", value);
}

static const char *plain(arena *a, double value) {
    return value == round(value) && fabs(value) < 1e15 ? arena_format(a, "%.0f", value)
                                                       : digits(a, value);
}

static const char *size(arena *a, double bytes) {
    static const char *const UNITS[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    int scale = 0;
    for (; scale < COUNT_OF(UNITS) - 1 && bytes >= 1024; scale++) {
        bytes /= 1024;
    }
    return arena_format(a, "%s %s", digits(a, bytes), UNITS[scale]);
}

static const char *giga(arena *a, double value) {
    return digits(a, value / 1e9);
}

static const char *percent(arena *a, double share) {
    if (share > 0 && share < 1e-4) {
        return "under 0.01%";
    }
    return arena_format(a, share < 0.0995 ? "%.2g%%" : "%.0f%%", 100 * share);
}

static const char *times(arena *a, double ratio) {
    return arena_format(a, "%.*f×", ratio < 10 ? 2 : ratio < 100, ratio);
}

static const char *bar(arena *a, double share) {
    return arena_format(a, "%.1f%%", 100 * fmin(fmax(share, 0.005), 1));
}

/* On a logarithmic scale from 1 KiB to 4 GiB. */
static const char *bytes_bar(arena *a, double bytes) {
    return bar(a, (log2(bytes + 1) - 10) / 22);
}

/* The whole bar stands for three times the time. */
static const char *effect_bar(arena *a, double effect) {
    return bar(a, log1p(effect) / log(3));
}

const char *number_text(arena *a, double value, const char *format) {
    static const struct {
        const char *name;
        const char *(*write)(arena *, double);
    } FORMATS[] = {
        {"time", seconds_text},   {"bytes", size},
        {"giga", giga},           {"percent", percent},
        {"times", times},         {"bar", bar},
        {"bytes_bar", bytes_bar}, {"effect_bar", effect_bar},
    };
    for (int i = 0; i < COUNT_OF(FORMATS); i++) {
        if (strcmp(FORMATS[i].name, format) == 0) {
            return FORMATS[i].write(a, value);
        }
    }
    return plain(a, value);
}
