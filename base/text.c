#include "base/text.h"

#include <errno.h>
#include <float.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_CAPACITY = 32, LONGEST_NAME = 64 };

/* Numbers are read and written in the C locale, whatever the host program has chosen. */
static locale_t enter_c_locale(void) {
    locale_t c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!c_locale) {
        abort();
    }
    return uselocale(c_locale);
}

static void leave_c_locale(locale_t previous) {
    freelocale(uselocale(previous));
}

text text_new(arena *a) {
    return (text){.arena = a, .data = arena_alloc(a, FIRST_CAPACITY), .capacity = FIRST_CAPACITY};
}

static void reserve(text *t, size_t more) {
    size_t needed = t->size + more + 1;
    if (needed <= t->capacity) {
        return;
    }
    t->capacity = needed > 2 * t->capacity ? needed : 2 * t->capacity;
    char *larger = arena_alloc(t->arena, t->capacity);
    t->data = t->size > 0 ? memcpy(larger, t->data, t->size) : larger;
}

void text_add_bytes(text *t, const void *data, size_t size) {
    reserve(t, size);
    if (size > 0) {
        memcpy(t->data + t->size, data, size);
    }
    t->size += size;
    t->data[t->size] = '\0';
}

void text_add(text *t, const char *string) {
    text_add_bytes(t, string, strlen(string));
}

void text_vformat(text *t, const char *format, va_list arguments) {
    /* Formatted apart, since an argument may be the text's own data. */
    char *formatted = NULL;
    locale_t previous = enter_c_locale();
    int length = vasprintf(&formatted, format, arguments);
    leave_c_locale(previous);
    if (length < 0) {
        abort();
    }
    text_add_bytes(t, formatted, (size_t)length);
    free(formatted);
}

void text_format(text *t, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_vformat(t, format, arguments);
    va_end(arguments);
}

void text_add_real(text *t, double value) {
    if (isnan(value)) {
        text_add(t, "nan");
        return;
    }
    if (value == floor(value) && fabs(value) < 1e15) {
        text_format(t, "%.0f", value);
        return;
    }
    char decimal[32];
    locale_t previous = enter_c_locale();
    for (int digits = 1; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(decimal, sizeof decimal, "%.*g", digits, value);
        if (strtod(decimal, NULL) == value) {
            break;
        }
    }
    leave_c_locale(previous);
    text_add(t, decimal);
}

/* The strto* functions skip leading space, which no number here may have. */
static bool starts_with_a_word(const char *string) {
    return (unsigned char)string[0] > ' ';
}

const char *seconds_text(arena *a, double seconds) {
    static const char *const UNITS[] = {"s", "ms", "us", "ns"};
    int scale = 0;
    for (; scale < COUNT_OF(UNITS) - 1 && seconds < 0.9995; scale++) {
        seconds *= 1000;
    }
    return arena_format(a, "%.3g %s", seconds, UNITS[scale]);
}

bool starts_with(const char *string, const char *prefix) {
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

bool parse_integer(const char *string, int64_t *value) {
    char *end = NULL;
    errno = 0;
    long long parsed = strtoll(string, &end, 10);
    if (!starts_with_a_word(string) || *end != '\0' || errno == ERANGE) {
        return false;
    }
    *value = parsed;
    return true;
}

bool parse_real(const char *string, double *value) {
    char *end = NULL;
    locale_t previous = enter_c_locale();
    errno = 0;
    double parsed = strtod(string, &end);
    bool overflowed = errno == ERANGE && isinf(parsed);
    leave_c_locale(previous);
    if (!starts_with_a_word(string) || *end != '\0' || overflowed || isnan(parsed)) {
        return false;
    }
    *value = parsed;
    return true;
}

static int smaller(int a, int b) {
    return a < b ? a : b;
}

/* An edit costs 2 and a change of case 1, so that `x` finds `X` before `y`. */
enum { CASE_COST = 1, EDIT_COST = 2 };

static int replacement_cost(char a, char b) {
    char lower = (char)(a | 0x20);
    if (a == b) {
        return 0;
    }
    return lower >= 'a' && lower <= 'z' && lower == (b | 0x20) ? CASE_COST : EDIT_COST;
}

/* Insertions, deletions, replacements and swaps of neighbours. */
static int edit_distance(const char *a, int a_length, const char *b, int b_length) {
    int cost[LONGEST_NAME + 1][LONGEST_NAME + 1] = {{0}};
    for (int i = 0; i <= a_length; i++) {
        for (int j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = (i + j) * EDIT_COST;
                continue;
            }
            int best = smaller(smaller(cost[i - 1][j], cost[i][j - 1]) + EDIT_COST,
                               cost[i - 1][j - 1] + replacement_cost(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
                best = smaller(best, cost[i - 2][j - 2] + EDIT_COST);
            }
            cost[i][j] = best;
        }
    }
    return cost[a_length][b_length];
}

const char *nearest_name(const char *word, const char *const *names, int count) {
    int length = (int)strnlen(word, LONGEST_NAME + 1);
    if (length > LONGEST_NAME) {
        return NULL;
    }
    /* About a third of the letters may be wrong, or the case of all; never a whole word. */
    int limit = length < 2 ? length : EDIT_COST * ((length + 2) / 3);
    const char *nearest = NULL;
    for (int i = 0; i < count; i++) {
        int name_length = (int)strnlen(names[i], LONGEST_NAME + 1);
        if (name_length > LONGEST_NAME) {
            continue;
        }
        int distance = strcasecmp(word, names[i]) == 0
                           ? CASE_COST * (strcmp(word, names[i]) != 0)
                           : edit_distance(word, length, names[i], name_length);
        if (distance <= limit) {
            limit = distance - 1;
            nearest = names[i];
        }
    }
    return nearest;
}

int name_position(const char *word, const char *const *names, int count) {
    for (int i = 0; i < count; i++) {
        if (names[i] && strcmp(word, names[i]) == 0) {
            return i;
        }
    }
    return -1;
}

const char *suggestion(arena *a, const char *word, const char *const *names, int count) {
    enum { MAX_LISTED_CHOICES = 12 };
    const char *nearest = nearest_name(word, names, count);
    if (nearest) {
        return arena_format(a, "; did you mean '%s'?", nearest);
    }
    text choices = text_new(a);
    for (int i = 0; count <= MAX_LISTED_CHOICES && i < count; i++) {
        text_format(&choices, "%s%s", i == 0 ? "; the choices are " : ", ", names[i]);
    }
    return choices.data;
}
