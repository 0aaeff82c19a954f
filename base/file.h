/* Whole files, read at once and replaced at once. */
#pragma once

#include "base/diag.h"

/* The content is followed by a NUL. A failure is reported as `kind`, with the path and cause. */
bool file_read(arena *a, const char *path, bytes *content, fault kind, diag *d);

bool file_exists(const char *path);
bool make_directories(const char *path, diag *d);

/* The folder that holds `path`, "." if it names none. */
const char *path_directory(arena *a, const char *path);

/* The one spelling of a file whose folder exists. A link gives the file that it leads to. */
const char *path_resolve(arena *a, const char *path);

typedef struct {
    const char *path;
    bytes content;
} file_update;

/* Writes every file beside its place first and only then renames them all, so that a failure or a
 * kill leaves no file half written. A file that already has its content is not touched.
 *
 * This thread holds signals meanwhile, so only SIGKILL or a power cut can leave some files old and
 * some new. The first file is renamed last and dated 1970 until then, so a build tool that goes by
 * it takes such a mix as out of date. Temporaries that a killed call left are removed. */
bool files_replace(const file_update *updates, int count, diag *d);
