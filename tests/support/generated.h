/* Libraries as a user gets them, from the real copt-gen, in the test's workspace. */
#pragma once

/* Generates the spec, whose kernel must be named `k`, with first guesses for two threads, and gives
 * the handle of the loaded library. Stops the test on any failure. */
void *generated_open(const char *spec_text);
