#include "libcopt/names.h"

#include <string.h>

/* Refused whatever the targets, so that adding a target never breaks a set of specs. */
static bool is_companion(const char *name, const kernel *k) {
    size_t length = strlen(k->name);
    if (strncmp(name, k->name, length) != 0) {
        return false;
    }
    const char *rest = name + length;
    bool packs = false;
    for (int i = 0; i < k->array_count; i++) {
        packs |= k->arrays[i].is_packed && starts_with(rest, "_pack_");
    }
    return packs || strcmp(rest, "_variant") == 0 || strcmp(rest, "_cl") == 0;
}

bool names_are_distinct(const kernel *earlier, const char *earlier_path, const kernel *later,
                        diag *d) {
    if (strcmp(earlier->name, later->name) == 0) {
        return diag_fail_at(d, later->at, "%s already has a kernel named '%s'", earlier_path,
                            later->name);
    }
    const kernel *longer = strlen(later->name) > strlen(earlier->name) ? later : earlier;
    const kernel *shorter = longer == later ? earlier : later;
    return !is_companion(longer->name, shorter) ||
           diag_fail_at(d, longer->at,
                        "the name '%s' is kept for a function that comes with the kernel '%s'",
                        longer->name, shorter->name);
}

void names_warn_of_hiding(arena *a, const char *library_name, diag *d) {
    static const char libraries[] = " c m pthread dl rt gcc ";
    static const char headers[] =
        " assert complex ctype endian errno fcntl features fenv float inttypes limits locale math"
        " pthread sched setjmp signal stdarg stdatomic stdbool stddef stdint stdio stdlib string"
        " strings threads time unistd wchar ";
    const char *spaced = arena_format(a, " %s ", library_name);
    bool is_header = strstr(headers, spaced) != NULL;
    if (is_header || strstr(libraries, spaced)) {
        diag_warn_at(d, (position){0},
                     "%s would hide the system's own from a build that searches the output "
                     "folder; --name gives the files another name",
                     arena_format(a, is_header ? "%s.h" : "lib%s.a", library_name));
    }
}
