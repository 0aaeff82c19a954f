/* A generated library on disk, made ready to be loaded. */
#pragma once

#include "tuner/perf/description.h"

enum { LAYOUT_COUNT = 8 };

typedef struct {
    arena *arena;
    const char *path, *clang;
    const target *host; /* the portable target of this machine */
    description description;
    bytes file;
    bool is_archive;
    bytes layouts[LAYOUT_COUNT]; /* each is linked when it is first needed */
} specimen;

/* Whether the path is a folder, an archive or an ELF file. */
bool specimen_is_at(const char *path);

/* `path` is an output folder of one library, libNAME.a or libNAME.so. A library that was copied
 * away from its description takes that of `twin`, if that is not NULL. */
specimen *specimen_open(arena *a, const char *path, const char *clang, const specimen *twin,
                        diag *d);

/* A shared library's bytes. Those of an archive have their code at another place within its pages
 * for each of LAYOUT_COUNT rounds in turn. */
bool specimen_image(specimen *s, int round, bytes *image, diag *d);
