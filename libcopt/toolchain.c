#include "libcopt/toolchain.h"

#include "base/file.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

static const char *setting(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static const char *find_clang(arena *a, const char *prefix) {
    const char *bundled = arena_format(a, "%s/libexec/copt/clang", prefix);
    if (setting("COPT_CLANG")) {
        return setting("COPT_CLANG");
    }
    if (file_exists(bundled)) {
        return bundled;
    }
    return file_exists(COPT_CLANG) ? COPT_CLANG : "clang-19";
}

/* libcopt.so, or the program that this code is linked into. Both lie in a folder of the prefix. */
static const char *own_file(void) {
    Dl_info ignored;
    struct link_map *map = NULL;
    bool found = dladdr1((const void *)own_file, &ignored, (void **)&map, RTLD_DL_LINKMAP);
    return found && *map->l_name ? map->l_name : "/proc/self/exe";
}

bool toolchain_find(arena *a, toolchain *tools, diag *d) {
    char self[PATH_MAX];
    if (!realpath(own_file(), self)) {
        return diag_fail(d, FAULT_ENVIRONMENT, "cannot tell where copt is installed: %s",
                         strerror(errno));
    }
    const char *prefix = path_directory(a, path_directory(a, self));
    *tools = (toolchain){.templates = arena_format(a, "%s/share/copt/templates", prefix),
                         .blas_specs = arena_format(a, "%s/share/copt/blas", prefix),
                         .runtime = arena_format(a, "%s/lib/copt/runtime", prefix),
                         .worker = arena_format(a, "%s/libexec/copt/copt-worker", prefix),
                         .relay = arena_format(a, "%s/libexec/copt/copt-mpi", prefix),
                         .clang = find_clang(a, prefix)};
    const char *parts[] = {tools->templates, tools->runtime, tools->worker};
    for (int i = 0; i < COUNT_OF(parts); i++) {
        if (!file_exists(parts[i])) {
            return diag_fail(d, FAULT_ENVIRONMENT, "copt's installation lacks %s", parts[i]);
        }
    }
    return true;
}

const char *default_cache_folder(arena *a) {
    const char *xdg = setting("XDG_CACHE_HOME");
    if (setting("COPT_CACHE_DIR")) {
        return setting("COPT_CACHE_DIR");
    }
    if (xdg && xdg[0] == '/') {
        return arena_format(a, "%s/copt", xdg);
    }
    return setting("HOME") ? arena_format(a, "%s/.cache/copt", setting("HOME")) : NULL;
}
