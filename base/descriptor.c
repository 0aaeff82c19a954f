#include "base/descriptor.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

static const size_t largest_content = (size_t)1 << 31;

bool descriptor_read_all(arena *a, int descriptor, bytes *content) {
    struct stat status;
    if (fstat(descriptor, &status) != 0) {
        return false;
    }
    /* The size is only a hint: pipes and /proc report none. */
    size_t expected = (size_t)status.st_size;
    if (expected >= largest_content) {
        errno = EFBIG;
        return false;
    }
    text all = {.arena = a, .data = arena_alloc(a, expected + 1), .capacity = expected + 1};
    char block[16384];
    while (all.size + sizeof block < largest_content) {
        ssize_t count = TEMP_FAILURE_RETRY(read(descriptor, block, sizeof block));
        if (count <= 0) {
            *content = (bytes){all.data, all.size};
            return count == 0;
        }
        text_add_bytes(&all, block, (size_t)count);
    }
    errno = EFBIG;
    return false;
}

bool descriptor_write_all(int descriptor, bytes content) {
    for (size_t done = 0; done < content.size;) {
        const char *rest = (const char *)content.data + done;
        ssize_t count = TEMP_FAILURE_RETRY(write(descriptor, rest, content.size - done));
        if (count < 0) {
            return false;
        }
        done += (size_t)count;
    }
    return true;
}

bool descriptor_send_all(int descriptor, bytes content) {
    const char *data = content.data;
    for (size_t done = 0; done < content.size;) {
        ssize_t count =
            TEMP_FAILURE_RETRY(send(descriptor, data + done, content.size - done, MSG_NOSIGNAL));
        if (count < 0) {
            return false;
        }
        done += (size_t)count;
    }
    return true;
}
