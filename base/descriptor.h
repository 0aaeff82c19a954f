/* Reads and writes that go on after a signal or a short count. On failure errno says why. */
#pragma once

#include "base/text.h"

/* From the current offset to the end, followed by a NUL. Fails with EFBIG past 2 GiB. */
bool descriptor_read_all(arena *a, int descriptor, bytes *content);

bool descriptor_write_all(int descriptor, bytes content);

/* The same for a socket, which raises no SIGPIPE. */
bool descriptor_send_all(int descriptor, bytes content);
