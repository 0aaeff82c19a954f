/* Runs the real copt-gen in the test's workspace, with a cache of the test's own. */
#pragma once

#include "tests/support/workspace.h"

#include <criterion/criterion.h>

static const char COPT_GEN[] = COPT_BUILD_DIR "/bin/copt-gen";
static const char BUILT_IN_TEMPLATES[] = COPT_SOURCE_DIR "/templates/cpu";

typedef struct {
    int status;
    const char *output, *errors;
} ran;

/* A suite's `.init`. It writes two specs: fixed.yaml, the matmul `fixed` of 12 x 12 x 40, and
 * scale.yaml, `scale`, which doubles a vector of any length. */
void command_set_up(void);

ran run_program(const char *const *argv);

#define RUN(...) run_program((const char *const[]){__VA_ARGS__, NULL})
#define COPT(...) RUN(COPT_GEN, __VA_ARGS__)

/* Stops the test unless the program ended with `status`. */
ran expect_status(int status, ran result);

void expect_text(const char *whole, const char *part);
void expect_no_text(const char *whole, const char *part);
void expect_same_file(const char *path, const char *other);

/* Writes a template for fixed.yaml. Its `body` is C over the arrays a, b and c, in which $n is the
 * value of its one parameter, which has the given Lua list of `values`. */
void write_template(const char *path, const char *values, const char *body);

/* Fills the folder with templates that hide the built-in ones, but for the plain loops. */
void decline_built_in_templates(const char *folder);

#define RIGHT_BODY                                                                                 \
    "for (int m = 0; m < 12; m++) for (int n = 0; n < 12; n++) { f32 s = 0;"                       \
    " for (int k = 0; k < 40; k++) s += a[m * 40 + k] * b[k * 12 + n]; c[m * 12 + n] = s; }"
