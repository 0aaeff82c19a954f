#include "tuner/perf/specimen.h"

#include "base/file.h"
#include "gen/package/link.h"

#include <dirent.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

/* An eighth of a page, and a quarter of a cache line more. */
enum { LAYOUT_STEP = 512 + 16 };

static const char ARCHIVE_MAGIC[] = "!<arch>\n";
static const char ELF_MAGIC[] = "\177ELF";

static bool is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool specimen_is_at(const char *path) {
    char start[sizeof ARCHIVE_MAGIC] = "";
    struct stat status;
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
    if (file) {
        start[fread(start, 1, sizeof start - 1, file)] = '\0';
        fclose(file);
    }
    return is_folder(path) || starts_with(start, ARCHIVE_MAGIC) || starts_with(start, ELF_MAGIC);
}

static const char *library_in(arena *a, const char *folder, diag *d) {
    const char *found = NULL;
    DIR *listing = opendir(folder);
    for (const struct dirent *e; listing && !d->fault && (e = readdir(listing));) {
        const char *suffix = strrchr(e->d_name, '.');
        if (!suffix || strcmp(suffix, DESCRIPTION_SUFFIX) != 0) {
            continue;
        }
        const char *stem =
            arena_format(a, "%s/lib%.*s", folder, (int)(suffix - e->d_name), e->d_name);
        const char *path = arena_format(a, "%s.a", stem);
        path = file_exists(path) ? path : arena_format(a, "%s.so", stem);
        if (found && file_exists(path)) {
            diag_fail(d, FAULT_USAGE, "%s holds several libraries; name one, such as %s", folder,
                      path);
        }
        found = file_exists(path) ? path : found;
    }
    if (listing) {
        closedir(listing);
    }
    if (!found) {
        diag_fail(d, FAULT_INPUT,
                  "%s holds no library with the NAME" DESCRIPTION_SUFFIX
                  " that copt-gen writes beside it",
                  folder);
    }
    return d->fault ? NULL : found;
}

static const char *description_beside(arena *a, const char *path) {
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    name += starts_with(name, "lib") ? strlen("lib") : 0;
    return arena_format(a, "%s/%.*s" DESCRIPTION_SUFFIX, path_directory(a, path),
                        (int)strcspn(name, "."), name);
}

static bool describe_specimen(specimen *s, const specimen *twin, diag *d) {
    const char *path = description_beside(s->arena, s->path);
    if (file_exists(path)) {
        return description_read(s->arena, path, &s->description, d);
    }
    if (!twin) {
        return diag_fail(d, FAULT_INPUT,
                         "%s is missing; copt-gen writes it beside the library, and it says how "
                         "to call the kernels",
                         path);
    }
    diag_warn_at(d, (position){0}, "there is no %s, so %s is taken to have the kernels of %s", path,
                 s->path, twin->path);
    s->description = twin->description;
    return true;
}

specimen *specimen_open(arena *a, const char *path, const char *clang, const specimen *twin,
                        diag *d) {
    specimen *s = ARENA_NEW(a, specimen, 1);
    *s = (specimen){
        .arena = a, .path = is_folder(path) ? library_in(a, path, d) : path, .clang = clang};
    const target *native = target_resolve(a, "native", d);
    if (!s->path || !native || !file_read(a, s->path, &s->file, FAULT_INPUT, d)) {
        return NULL;
    }
    s->host = target_portable(a, native->architecture);
    s->is_archive = starts_with(s->file.data, ARCHIVE_MAGIC);
    if (!s->is_archive && !starts_with(s->file.data, ELF_MAGIC)) {
        diag_fail(d, FAULT_INPUT,
                  "%s is no library; give an output folder, libNAME.a or libNAME.so", s->path);
        return NULL;
    }
    if (!describe_specimen(s, twin, d)) {
        return NULL;
    }
    if (strcmp(s->description.triple, s->host->triple) != 0) {
        diag_fail(d, FAULT_ENVIRONMENT, "%s is for %s, and cannot run on this machine", s->path,
                  s->description.triple);
        return NULL;
    }
    return s;
}

bool specimen_image(specimen *s, int round, bytes *image, diag *d) {
    if (!s->is_archive) {
        *image = s->file;
        return true;
    }
    int layout = round % LAYOUT_COUNT;
    link_job link = {s->clang, s->host->triple, "specimen", s->file, layout * LAYOUT_STEP};
    diag own = diag_new(s->arena);
    if (!s->layouts[layout].data && !link_shared(s->arena, &link, &s->layouts[layout], &own)) {
        return diag_fail(d, own.fault, "cannot load %s: %s", s->path, diag_cause(&own));
    }
    *image = s->layouts[layout];
    return true;
}
