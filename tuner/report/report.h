/* Why each kernel is as fast as it is. The facts are gathered once; fact_json and page_html render
 * them. docs/report.md describes each. */
#pragma once

#include "base/fact.h"
#include "tuner/schedule/summary.h"

enum { REPORT_VERSION = 1 };

typedef struct {
    const char *library_name;
    int variant_count; /* shipped, each kernel's together */
    const variant_summary *variants;
    int setting_count; /* that the specs were read with */
    const size_setting *settings;
    bool may_time; /* else nothing is run at all */
    bool explores;
    const char *blas_folder; /* of the drop-in BLAS's specs, if the library has it */
} report_request;

/* The part of a budget to keep from the search, for what the report measures. */
double report_reserve(const roster *r, double budget, bool explores);

/* It cannot fail: what it could not measure by the session's deadline, it says was not. */
const fact *report_gather(session *s, const report_request *request);
