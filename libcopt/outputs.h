/* The files that a request leaves behind. */
#pragma once

#include "base/fact.h"
#include "libcopt/depfile.h"

/* Makes the folders and checks that they can be written, so that no tuning is done in vain. */
bool outputs_prepare(arena *a, const generate_request *request, diag *d);

/* Replaces all the files of the request of `sources` at once, and lists all but the depfile. */
bool outputs_write(session *s, const depfile *sources, const library *l, const roster *r,
                   const fact *report, string_list *files);
