/* A message is its length, as 8 little-endian bytes, and then its content. */
#include "base/clock.h"
#include "base/descriptor.h"
#include "base/process.h"

#include <endian.h>
#include <errno.h>
#include <math.h>
#include <poll.h>
#include <unistd.h>

/* A longer length, or a longer stall inside a message, means that the other side is damaged. */
static const uint64_t longest_message = (uint64_t)1 << 31;
static const double longest_stall_seconds = 10;

bool channel_send(int channel, bytes message) {
    uint64_t length = htole64(message.size);
    return descriptor_send_all(channel, (bytes){&length, sizeof length}) &&
           descriptor_send_all(channel, message);
}

static channel_status await_data(int channel, double deadline) {
    while (channel >= 0) {
        double milliseconds = ceil(1e3 * (deadline - clock_seconds()));
        struct pollfd watched = {.fd = channel, .events = POLLIN};
        int ready = poll(&watched, 1, (int)fmin(fmax(milliseconds, 0), 1e6));
        if (ready > 0) {
            return CHANNEL_OK;
        }
        if (ready < 0 && errno != EINTR) {
            break;
        }
        if (ready == 0 && !(clock_seconds() < deadline)) {
            return CHANNEL_TIMEOUT;
        }
    }
    return CHANNEL_CLOSED;
}

static bool receive_all(int channel, char *data, size_t size) {
    for (size_t done = 0; done < size;) {
        if (await_data(channel, clock_seconds() + longest_stall_seconds) != CHANNEL_OK) {
            return false;
        }
        ssize_t count = TEMP_FAILURE_RETRY(read(channel, data + done, size - done));
        if (count <= 0) {
            return false;
        }
        done += (size_t)count;
    }
    return true;
}

channel_status channel_receive(arena *a, int channel, double deadline, bytes *message) {
    *message = (bytes){"", 0};
    channel_status status = await_data(channel, deadline);
    if (status != CHANNEL_OK) {
        return status;
    }
    uint64_t length = 0;
    if (!receive_all(channel, (char *)&length, sizeof length) ||
        le64toh(length) > longest_message) {
        return CHANNEL_CLOSED;
    }
    size_t size = le64toh(length);
    char *content = arena_alloc(a, size + 1);
    if (!receive_all(channel, content, size)) {
        return CHANNEL_CLOSED;
    }
    *message = (bytes){content, size};
    return CHANNEL_OK;
}
