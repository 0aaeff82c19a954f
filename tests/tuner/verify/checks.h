/* What the verifier's tests share. */
#pragma once

#include "tuner/verify/verify.h"

/* The verifier's complaint about a subject, or NULL. The test fails if it cannot be set up. */
const char *complaint_about(const char *yaml, shape s, check_depth depth, subject run,
                            void *context);

/* A thorough check passes, or fails with these words in its complaint. */
void expect_right(const char *yaml, shape s, subject run, void *context);
void expect_wrong(const char *yaml, shape s, subject run, void *context, const char *words);

/* The message with which verifier_create fails as FAULT_INPUT. */
const char *refusal_of(const char *yaml, shape s);

/* A test has one scratch file. These replace its content and give its path. */
const char *write_npy(const char *dictionary, const void *data, size_t size);
const char *write_scratch_file(bytes content);
void remove_scratch_file(void);

/* An arena that lasts as long as the test. */
arena *test_arena(void);
