/* Reads model.safetensors: 8 bytes that give a header's length, the header in JSON, then the data.
 */
#pragma once

#include "files.h"

#include <stdint.h>

typedef struct {
    mapping file;
    struct json_t *header;
    size_t data_start;
} tensors;

/* Close it even after a failure. */
bool tensors_open(tensors *t, const char *folder, fault *f);
void tensors_close(tensors *t);

/* An f32 matrix, or a vector if `columns` is 0, valid until the file is closed. NULL if it is
 * missing or has another shape. */
const float *tensors_find(const tensors *t, const char *name, int64_t rows, int64_t columns,
                          fault *f);
