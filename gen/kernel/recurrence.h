/* Questions about a recurrence's reads of its own array. */
#pragma once

#include "gen/kernel/kernel.h"

/* Whether it reads the element that it is writing, and so the caller's value. */
bool statement_reads_own_point(const statement *s);

/* Bit d is set if some read leaves the written element in dimension d. The points along the other
 * dimensions never meet. */
unsigned statement_coupled_dimensions(const statement *s);
