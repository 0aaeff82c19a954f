#include "tests/tuner/verify/checks.h"

#include "base/descriptor.h"
#include "tests/support/specs.h"

#include <criterion/criterion.h>
#include <string.h>
#include <sys/mman.h>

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

const char *write_scratch_file(bytes content) {
    const int descriptor = memfd_create("data", 0);
    cr_assert(descriptor >= 0 && descriptor_write_all(descriptor, content));
    return arena_format(test_arena(), "/proc/self/fd/%d", descriptor);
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
