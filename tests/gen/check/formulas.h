/* Formulas over one set of arrays, so that a test is a line or two. */
#pragma once

#include "tests/support/specs.h"

/* The sizes are N, M and S. The statements, parted by ';', start on line 5, column 3. */
const char *formula_spec(arena *a, const char *statements);

/* Each fails the test unless the checker's result is as given. */
void expect_lowered(const char *statements, const char *part_of_printed_kernel);
void expect_error(const char *statements, const char *part);
void expect_warning(const char *statements, const char *part); /* NULL for none */
