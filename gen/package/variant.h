/* The part of a driver that runs one variant: checks, threads, scratch memory and groups. */
#pragma once

#include "gen/package/package.h"

/* Writes the body of a function that takes the kernel's parameters and returns its status. The
 * call's sizes already match the variant's rule, and none that it leaves free is negative. The
 * function of an OpenCL variant also has a copt_device_order, `order`. */
void variant_write_body(const tuned_kernel *k, const variant *v, text *out);

/* The status of a call that is refused. */
int variant_refusal_status(refusal why);

/* The `use` of a copt_operand, for an input or output that is not packed. */
int variant_operand_use(const kernel *k, int number);
