/* libFuzzer's entry, for the reader that COPT_FUZZ_READER names. scripts/fuzz builds it. */
#include "tests/fuzz/readers.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

// NOLINTBEGIN(*-reserved-identifier,cert-dcl*,*-identifier-naming): the linker chooses these names

/* AddressSanitizer sees a read past a heap block, but not one into the rest of a mapped page. */
void *__wrap_mmap(void *place, size_t size, int rights, int flags, int file, off_t offset) {
    (void)place, (void)rights, (void)flags;
    void *copy = malloc(size);
    if (copy && pread(file, copy, size, offset) == (ssize_t)size) {
        return copy;
    }
    free(copy);
    return MAP_FAILED;
}

int __wrap_munmap(void *copy, size_t size) {
    (void)size;
    free(copy);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *reader = getenv("COPT_FUZZ_READER");
    arena *a = arena_create();
    diag d = diag_new(a);
    if (read_as(reader ? reader : "spec", a, (bytes){data, size}, &d) == READING_BROKEN) {
        fputs(d.error.data, stderr);
        abort();
    }
    arena_destroy(a);
    return 0;
}

// NOLINTEND(*-reserved-identifier,cert-dcl*,*-identifier-naming)
