/* The report as one HTML page, with no script and nothing to fetch. page.html is its skeleton and
 * page.css its style; both are compiled in.
 *
 * In the skeleton, a path is looked up in the present fact alone:
 *   {{path}}, {{path|format}}   a value, always escaped; the format "shape" is for sizes
 *   {{#path}} ... {{/path}}     for each item of a list, or once within another fact
 *   {{?path}} ... {{/path}}     if it is there, and is not false, 0 or empty
 *   {{^path}} ... {{/path}}     if not
 *   {{@name}}                   the style, or a plot of the present fact */
#pragma once

#include "base/fact.h"

const char *page_html(const fact *report);

/* The same with another skeleton, whose tags must be sound. */
const char *page_fill(const char *skeleton, const fact *facts);
