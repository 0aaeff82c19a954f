#include "base/wire.h"

#include <endian.h>
#include <string.h>

void wire_put_integer(text *out, int64_t value) {
    uint64_t encoded = htole64((uint64_t)value);
    text_add_bytes(out, &encoded, sizeof encoded);
}

void wire_put_real(text *out, double value) {
    int64_t bits;
    memcpy(&bits, &value, sizeof bits);
    wire_put_integer(out, bits);
}

void wire_put_bytes(text *out, bytes value) {
    wire_put_integer(out, (int64_t)value.size);
    text_add_bytes(out, value.data, value.size);
}

void wire_put_string(text *out, const char *value) {
    wire_put_bytes(out, (bytes){value, strlen(value)});
}

static bytes take(wire_reader *in, uint64_t size) {
    in->failed = in->failed || size > in->rest.size;
    if (in->failed) {
        return (bytes){"", 0};
    }
    bytes taken = {in->rest.data, size};
    in->rest = (bytes){(const char *)in->rest.data + size, in->rest.size - size};
    return taken;
}

int64_t wire_integer(wire_reader *in) {
    uint64_t encoded = 0;
    bytes taken = take(in, sizeof encoded);
    memcpy(&encoded, taken.data, taken.size);
    return (int64_t)le64toh(encoded);
}

double wire_real(wire_reader *in) {
    int64_t bits = wire_integer(in);
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

bytes wire_bytes(wire_reader *in) {
    return take(in, (uint64_t)wire_integer(in));
}

const char *wire_string(wire_reader *in, arena *a) {
    bytes taken = wire_bytes(in);
    return arena_strndup(a, taken.data, taken.size);
}
