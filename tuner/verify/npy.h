/* NumPy's .npy files of floats, complex numbers, integers and bool, in either byte order and either
 * axis order. */
#pragma once

#include "tuner/reference/layout.h"

typedef struct {
    bytes mapping;
    layout layout; /* of the elements in the file */
    const unsigned char *elements;
    bool is_big_endian;
    bool is_complex; /* the layout is then of reals, with a last extent of 2 */
} npy_file;

/* Maps a regular file that is not empty, and gives NULL, or else what is wrong. */
const char *data_file_map(const char *path, bytes *mapping);

/* A fault in the file is reported at `at`. */
bool npy_open(const char *path, position at, npy_file *file, diag *d);

/* Does nothing to a zeroed file. */
void npy_close(npy_file *file);

/* A value of the type `file->layout.type`. */
interval npy_element(const npy_file *file, int64_t offset);
