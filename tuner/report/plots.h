/* The report's plots, as inline SVG with a key. Each is drawn from the facts alone. */
#pragma once

#include "base/fact.h"

/* Of a variant's "summary". A kernel with no arithmetic gets bandwidths against bytes. */
void plot_roofline(const fact *summary, text *out);

/* Of one of its "searches". */
void plot_progress(const fact *search, text *out);

/* Of its "scaling". */
void plot_scaling(const fact *scaling, text *out);
