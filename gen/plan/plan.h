/* The planner: cuts a checked kernel into groups, each of which one template turns into loops. */
#pragma once

#include "gen/kernel/kernel.h"

/* A kernel of its own in canonical form: arrays and indices are numbered by first use, `mean` and
 * `var` are lowered to sums, and a `cumsum` is the whole value of its statement. It keeps the whole
 * kernel's sizes, scalar integer inputs and requirements. Its temporaries never leave it, so the
 * template decides where they live. Statements that the planner lined up share their indices.
 * An array may be a view of the plan's, with neighbouring dimensions merged or one cut in two. */
typedef struct {
    const kernel *kernel;
    const int *arrays; /* for each input and output, its number in the plan's `arrays` */
} group;

typedef struct {
    const char *name; /* stable, for locks: "fused", "stored" */
    int array_count;  /* the kernel's inputs and outputs, then temporaries that pass between groups
                       */
    const array *arrays;
    const int *slots; /* by array: temporaries with one slot are never alive together; else -1 */
    int slot_count;
    int group_count; /* they run in order */
    const group *groups;
} plan;

/* One to four plans, the likeliest first. The last has no temporary inside a group; it alone may
 * repeat an earlier one. `typical` guides only estimates: every plan is right for every shape. */
int plan_kernel(arena *a, const kernel *k, const shape *typical, const plan **plans);

void plan_print(const plan *p, text *out);
