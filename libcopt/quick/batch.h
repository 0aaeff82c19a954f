/* Joins the fragments of many groups into one C source, so that clang starts once for them all and
 * what they share is compiled once.
 *
 * A fragment is what a template of templates/quick emits: pieces with a form feed between them.
 * Each starts with 'h' if it is C for the host, or 'd' if it is OpenCL. `@` in a piece stands for a
 * suffix of the group's own, and equal pieces without it are written once. The host's pieces find
 * the whole OpenCL text in `copt_opencl`, and its hash in COPT_KEY. A group's entry is `copt_run@`,
 * and groups for a device share one `copt_scratch`. */
#pragma once

#include "gen/compile/compile.h"

const char *batch_source(arena *a, const char *const *fragments, int count);

/* The object of the fragment at this place, given that of the whole batch. */
object batch_member(arena *a, object whole, int place);
