/* The files of a model's folder, and what goes wrong in reading them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    char message[1024];
} fault;

/* Sets the message, and gives false. */
__attribute__((format(printf, 2, 3))) bool fault_set(fault *f, const char *format, ...);

typedef struct {
    const char *data;
    size_t size;
} mapping;

bool mapping_open(mapping *m, const char *folder, const char *name, fault *f);

/* It may be all zeros. */
void mapping_close(mapping *m);
