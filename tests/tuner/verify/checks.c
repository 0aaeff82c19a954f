#include "tests/tuner/verify/checks.h"

#include "base/file.h"
#include "tests/support/specs.h"

#include <criterion/criterion.h>
#include <string.h>
#include <unistd.h>

arena *test_arena(void) {
    static arena *kept;
    kept = kept ? kept : arena_create();
    return kept;
}

const char *complaint_about(const char *yaml, shape s, check_depth depth, subject run,
                            void *context) {
    diag d = diag_new(test_arena());
    verifier *v = verifier_create(kernel_from(test_arena(), yaml), &s, &d);
    cr_assert_not_null(v, "%s", d.error.data);
    const char *complaint = verifier_check(v, test_arena(), depth, run, context);
    verifier_destroy(v);
    return complaint;
}

void expect_right(const char *yaml, shape s, subject run, void *context) {
    const char *complaint = complaint_about(yaml, s, CHECK_THOROUGH, run, context);
    cr_expect_null(complaint, "%s", complaint);
}

void expect_wrong(const char *yaml, shape s, subject run, void *context, const char *words) {
    const char *complaint = complaint_about(yaml, s, CHECK_THOROUGH, run, context);
    cr_assert_not_null(complaint, "passed, but should fail with: %s", words);
    cr_expect_not_null(strstr(complaint, words), "no \"%s\" in: %s", words, complaint);
}

const char *refusal_of(const char *yaml, shape s) {
    diag d = diag_new(test_arena());
    cr_assert_null(verifier_create(kernel_from(test_arena(), yaml), &s, &d));
    cr_assert_eq(d.fault, FAULT_INPUT);
    return d.error.data;
}

/* Each test runs in a process of its own. */
static const char *scratch_path(void) {
    return arena_format(test_arena(), "%s/tests/verify-%d.npy", COPT_BUILD_DIR, (int)getpid());
}

void remove_scratch_file(void) {
    unlink(scratch_path());
}

const char *write_scratch_file(bytes content) {
    diag d = diag_new(test_arena());
    cr_assert(files_replace(&(file_update){scratch_path(), content}, 1, &d), "%s", d.error.data);
    return scratch_path();
}

const char *write_npy(const char *dictionary, const void *data, size_t size) {
    const char length[] = {(char)strlen(dictionary), 0};
    text content = text_new(test_arena());
    text_add_bytes(&content, "\x93NUMPY\x01\x00", 8);
    text_add_bytes(&content, length, sizeof length);
    text_add(&content, dictionary);
    text_add_bytes(&content, data, size);
    return write_scratch_file((bytes){content.data, content.size});
}
