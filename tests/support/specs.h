/* Kernels for tests, from the text of a spec. */
#pragma once

#include "gen/spec/spec.h"

/* Each fails the test, with the front end's message, if the spec is faulty. */
const spec *spec_from(arena *a, const char *yaml);
const kernel *kernel_from(arena *a, const char *yaml);

/* What reading the spec as "test.yaml" reports, whether it is faulty or not. */
diag spec_diagnosis(arena *a, const char *yaml);

/* Fails the test unless the spec is refused as bad input, with `part` in the message. */
void expect_spec_error(const char *yaml, const char *part);
