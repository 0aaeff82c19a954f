/* Reads the small files of /proc and /sys, without allocating. cores.c has the definitions. */
#pragma once

#include "runtime/linkage.h"

#include <stddef.h>
#include <stdint.h>

/* The start of a file, or "" if it cannot be read. */
char *copt_read_start(const char *folder, const char *name, char *buffer, size_t size)
    COPT_INNER(copt_read_start);

/* The number that `*cursor` starts with, after blanks, or 0. It saturates at INT_MAX. strtol would
 * tie the library to the C library's version. */
int64_t copt_take_number(const char **cursor) COPT_INNER(copt_take_number);
