/* Joins the fragments of many groups into one C source, so that clang starts once for them all and
 * what they share is compiled once.
 *
 * A fragment is what a template of templates/quick emits: pieces with a form feed between them.
 * A piece's first letter tells what the rest of it is:
 *
 *   h  C for the host.
 *   d  OpenCL.
 *   k  The group's OpenCL kernels. Vertical tabs enclose the statements that are its own. Groups
 *      that are equal but for those are a family with one set of kernels, in which a switch on the
 *      variable `place` picks a group's statements.
 *   s  A line with the name of a symbol that the group links with, and then the fragment that
 *      defines it, with vertical tabs for its form feeds.
 *
 * `@` stands for a suffix of the group's own, or in kernels of the family's. Equal pieces without
 * it are written once. The host's pieces find the whole OpenCL text in `copt_opencl` and its hash
 * in COPT_KEY; a group with kernels has its place in PLACE@ and its family's suffix in the string
 * FAMILY@. A group's entry is `copt_run@`, and groups for a device share one `copt_scratch`. */
#pragma once

#include "gen/compile/compile.h"

const char *batch_source(arena *a, const char *const *fragments, int count);

/* Code that a batch links with, so that later batches need not compile it again. */
typedef struct {
    const char *symbol, *fragment;
} batch_import;

/* Gives each import of the fragments once, and their count. */
int batch_imports(arena *a, const char *const *fragments, int count, batch_import **imports);

/* The object of the fragment at this place, given that of the whole batch. */
object batch_member(arena *a, object whole, int place);
