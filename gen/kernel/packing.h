/* How a `packed` input lies in its buffer, and the kernel that reads it there.
 *
 * An operand of a matrix product goes into *panels*. W[k, n], where k is reduced and n is its own,
 * becomes the dense array W[n // 16, k // G, n % 16, k % G], with G elements in four bytes (the
 * last dimension is left out if G is 1) and zeros past its ends. So a step of a panel is 64 bytes:
 * whole vectors on every CPU, and the operand of an integer dot product or a row of an AMX tile.
 * Other dimensions stand between the first two. Any other array is only made dense.
 *
 * The layout follows from the kernel alone, so it binds every shape and CPU target. */
#pragma once

#include "gen/kernel/kernel.h"

enum { PANEL_WIDTH = 16 };

typedef struct {
    int across, along; /* the dimensions of n and k; `across` is -1 if there are no panels */
    int group;         /* G */
    array stored;      /* as the kernel reads it */
} packing;

/* Of a packed input. OpenCL kernels stage their operands themselves, and get no panels. */
packing packing_of(arena *a, const kernel *k, int input, bool for_device);

/* The kernel whose packed inputs are ordinary arrays in their stored layouts; `k` if it has none.
 */
const kernel *kernel_as_packed(arena *a, const kernel *k, bool for_device);

/* Whether the size occurs in the array's extents or strides. */
bool array_uses_size(const array *x, int size);
