/* Amdahl's law. */
#pragma once

/* The serial share s, from 0 to 1, for which seconds[0] * (s + (1 - s) / threads) fits best, by
 * least squares. threads[0] is 1, and there is at least one other count. */
double serial_share(const int *threads, const double *seconds, int count);
