#include "tensors.h"

#include <inttypes.h>
#include <jansson.h>
#include <string.h>

#define FILE_NAME "model.safetensors"

bool tensors_open(tensors *t, const char *folder, fault *f) {
    if (!mapping_open(&t->file, folder, FILE_NAME, f)) {
        return false;
    }
    uint64_t length = 0;
    if (t->file.size >= sizeof length) {
        memcpy(&length, t->file.data, sizeof length);
    }
    if (length == 0 || length > t->file.size - sizeof length) {
        return fault_set(f, FILE_NAME ": it is cut short, or in another format");
    }
    json_error_t error;
    t->header = json_loadb(t->file.data + sizeof length, length, 0, &error);
    t->data_start = sizeof length + length;
    return t->header || fault_set(f, FILE_NAME ": its header is damaged: %s", error.text);
}

void tensors_close(tensors *t) {
    json_decref(t->header);
    mapping_close(&t->file);
}

const float *tensors_find(const tensors *t, const char *name, int64_t rows, int64_t columns,
                          fault *f) {
    const char *type = NULL;
    json_int_t shape[2] = {0};
    json_int_t start = 0;
    json_t *entry = json_object_get(t->header, name);
    if (!entry || json_unpack(entry, "{s:s, s:[I]}", "dtype", &type, "data_offsets", &start) != 0) {
        fault_set(f, FILE_NAME ": it lacks %s", name);
        return NULL;
    }
    json_unpack(entry, columns ? "{s:[II!]}" : "{s:[I!]}", "shape", &shape[0], &shape[1]);
    if (strcmp(type, "F32") != 0 || shape[0] != rows || shape[1] != columns) {
        fault_set(f, FILE_NAME ": %s is not F32 of %" PRId64 " x %" PRId64, name, rows,
                  columns ? columns : 1);
        return NULL;
    }
    uint64_t room = t->file.size - t->data_start;
    uint64_t bytes = sizeof(float) * rows * (columns ? columns : 1);
    if ((uint64_t)start > room || bytes > room - start ||
        (t->data_start + start) % sizeof(float) != 0) {
        fault_set(f, FILE_NAME ": %s is cut short or misaligned", name);
        return NULL;
    }
    return (const float *)(t->file.data + t->data_start + start);
}
