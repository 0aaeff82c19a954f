/* Kernels for tests, from the text of a spec. */
#pragma once

#include "gen/spec/spec.h"

/* Each fails the test, with the front end's message, if the spec is faulty. */
const spec *spec_from(arena *a, const char *yaml);
const kernel *kernel_from(arena *a, const char *yaml);
