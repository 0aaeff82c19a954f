/* The right value of each function, from the C library, and how far a result is from it. */
#pragma once

#include <stdbool.h>

typedef struct {
    const char *name;
    double bound;                        /* in ULP; 0 asks for the correctly rounded value */
    double (*unary)(double);             /* the reference for f32 */
    long double (*precise)(long double); /* and for f64 */
    long double (*binary)(double, double, int bytes); /* in place of those two */
    bool any_zero;                                    /* whether a zero may have either sign */
    bool periodic;                                    /* sin, cos or tan */
} reference;

/* The worst case seen so far. */
typedef struct {
    double error, first, second, got;
} finding;

const reference *reference_find(const char *name); /* null if there is none */

/* `value` rounded to the float type of so many bytes. */
double reference_narrow(long double value, int bytes);

/* Raises `worst` to this case if it is worse. A wrong NaN or sign is an infinite error, as is a
 * miss of a value that is exactly 0, of 1 or -1 as a limit, or of infinity. */
void reference_judge(const reference *r, int bytes, finding seen, finding *worst);
