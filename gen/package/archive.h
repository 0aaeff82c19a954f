/* Static libraries in the GNU `ar` format, with no dates or owners in them. */
#pragma once

#include "base/diag.h"

typedef struct {
    const char *name;
    bytes code; /* a little-endian 64-bit ELF object */
} archive_member;

/* With an index of the symbols that the members define. False if a member is no such object. */
bool archive_write(arena *a, const archive_member *members, int count, bytes *archive, diag *d);
