/* The pipeline on every rank of an MPI job. Each team of like ranks tunes and verifies its targets,
 * and rank 0 builds the library from their locks. docs/cluster.md describes it for users. */
#pragma once

#include "libcopt/generate.h"

/* Rank 0 alone has a result, or any rank's fault. The others give true and an empty result. */
bool generate_on_cluster(arena *a, const generate_request *request, generate_result *result,
                         diag *d);
