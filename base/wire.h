/* A little-endian encoding for messages between processes and for hashing. */
#pragma once

#include "base/text.h"

void wire_put_integer(text *out, int64_t value);
void wire_put_real(text *out, double value);
void wire_put_bytes(text *out, bytes value);
void wire_put_string(text *out, const char *value);

/* Reading past the end sets `failed` and gives zeros and empty strings from then on. */
typedef struct {
    bytes rest;
    bool failed;
} wire_reader;

int64_t wire_integer(wire_reader *in);
double wire_real(wire_reader *in);
bytes wire_bytes(wire_reader *in); /* points into the message */
const char *wire_string(wire_reader *in, arena *a);
