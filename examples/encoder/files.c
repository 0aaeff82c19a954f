#include "files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

bool fault_set(fault *f, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(f->message, sizeof f->message, format, arguments);
    va_end(arguments);
    return false;
}

bool mapping_open(mapping *m, const char *folder, const char *name, fault *f) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    int descriptor = open(path, O_RDONLY);
    if (descriptor < 0) {
        return fault_set(f, "%s: %s", path, strerror(errno));
    }
    struct stat status;
    bool has_bytes = fstat(descriptor, &status) == 0 && status.st_size > 0;
    void *data =
        has_bytes ? mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0) : MAP_FAILED;
    close(descriptor);
    if (data == MAP_FAILED) {
        return fault_set(f, "%s: it is empty, or cannot be read", path);
    }
    *m = (mapping){data, status.st_size};
    return true;
}

void mapping_close(mapping *m) {
    if (m->data) {
        munmap((void *)m->data, m->size);
    }
}
