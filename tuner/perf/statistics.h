/* Summaries of timings, and the judgement of a ratio. Nothing here assumes a distribution. */
#pragma once

#include <stdbool.h>

/* A function that takes values sorts them, and needs at least one. */
double median(double *values, int count);

typedef struct {
    double minimum, mean, deviation, p95, p99;
} spread;

spread spread_of(double *values, int count);

/* The median of independent values, and a range that misses the true one with a chance of at most
 * `risk`. It comes from the ranks alone, as in the sign test; with too few values it is infinite.
 */
typedef struct {
    double low, middle, high;
} estimate;

estimate median_estimate(double *values, int count, double risk);

/* The fewest values that give a finite range. */
int values_needed(double risk);

typedef enum { CHANGE_SAME, CHANGE_FASTER, CHANGE_SLOWER, CHANGE_UNSURE } change;

/* Of a ratio of times, new over old. It is slower if its range is above 1 and its middle is past
 * `1 + threshold`, and likewise faster. It is unsure if it may be slower by that much. */
change change_of(estimate ratio, double threshold);

/* Whether more values could hardly move the ratio across the threshold. */
bool change_is_settled(estimate ratio, double threshold);
