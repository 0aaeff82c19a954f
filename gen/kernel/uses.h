/* What a kernel does with its sizes and outputs. */
#pragma once

#include "gen/kernel/kernel.h"

/* Whether it gives each element of an output a value without reading the old ones. */
bool kernel_overwrites(const kernel *k, int output);

/* False for a size that is used only in strides, or not at all. */
bool kernel_size_shapes_work(const kernel *k, int size);
