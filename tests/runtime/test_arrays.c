#include "runtime/runtime.h"

#include <criterion/criterion.h>
#include <pthread.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static const size_t MEGABYTE = 1 << 20;

Test(arrays, blocks_of_any_size_are_aligned_and_apart) {
    enum { COUNT = 36 };
    unsigned char *blocks[COUNT];
    size_t sizes[COUNT];
    for (int i = 0; i < COUNT; i++) {
        sizes[i] = i == 0 ? 0 : (sizes[i - 1] * 3 / 2) + 2;
        blocks[i] = copt_alloc_array(sizes[i]);
        cr_assert_not_null(blocks[i]);
        cr_expect_eq((uintptr_t)blocks[i] % (sizes[i] >= 2 * MEGABYTE ? 2 * MEGABYTE : 64), 0);
        memset(blocks[i], i, sizes[i]);
    }
    for (int i = 0; i < COUNT; i++) {
        cr_expect(i == 0 || (blocks[i][0] == i && blocks[i][sizes[i] - 1] == i));
        copt_free_array(blocks[i]);
    }
    copt_free_array(NULL);
    cr_expect_eq(copt_trim_memory(), 0);
}

static bool is_mapped(void *page) {
    unsigned char is_resident = 0;
    return mincore(page, 1, &is_resident) == 0;
}

Test(arrays, a_freed_block_serves_the_next_request_of_about_its_size_until_it_is_trimmed) {
    void *first = copt_alloc_array(MEGABYTE);
    copt_free_array(first);
    cr_expect_eq(copt_alloc_array(MEGABYTE - 1000), first);
    cr_expect_eq(copt_trim_memory(), MEGABYTE);
    copt_free_array(first);
    cr_expect(is_mapped(first));
    cr_expect_eq(copt_trim_memory(), 0);
    cr_expect_not(is_mapped(first));
}

Test(arrays, the_cap_refuses_what_would_pass_it_and_waiting_blocks_make_room) {
    copt_set_memory_cap(4 * MEGABYTE);
    void *first = copt_alloc_array(3 * MEGABYTE);
    cr_assert_not_null(first);
    cr_expect_null(copt_alloc_array(2 * MEGABYTE));
    copt_free_array(first);
    void *whole = copt_alloc_array(4 * MEGABYTE);
    cr_assert_not_null(whole);
    cr_expect_null(copt_alloc_array(1));
    copt_set_memory_cap(MEGABYTE);
    copt_free_array(whole);
    cr_expect_not(is_mapped(whole));
    copt_set_memory_cap(0);
    cr_expect_not_null(copt_alloc_array(8 * MEGABYTE));
}

Test(arrays, an_impossible_size_gives_null) {
    cr_expect_null(copt_alloc_array(SIZE_MAX));
    cr_expect_null(copt_alloc_array((size_t)1 << 60));
    cr_expect_eq(copt_trim_memory(), 0);
}

static void run_in_turn(void *threads, int count, copt_work work, void *job) {
    *(int *)threads = count;
    for (int i = 0; i < count; i++) {
        work(job, i);
    }
}

Test(arrays, the_threads_of_a_call_touch_every_page_of_a_new_block) {
    int threads = 0;
    copt_set_threads(3);
    copt_set_executor(run_in_turn, &threads);
    unsigned char resident[7 << 8] = {0};
    size_t bytes = 7 * MEGABYTE;
    cr_assert_eq(mincore(copt_alloc_array(bytes), bytes, resident), 0);
    cr_expect_null(memchr(resident, 0, bytes / (size_t)getpagesize()));
    cr_expect_eq(threads, 3);
}

static void *churn(void *mark) {
    bool kept = true;
    for (size_t i = 0; i < 3000; i++) {
        void **block = (void **)copt_alloc_array(8 + (i * 7919 % 200000));
        *block = mark;
        copt_free_array(copt_alloc_array(i));
        kept &= *block == mark;
        copt_free_array((void *)block);
    }
    return kept ? mark : NULL;
}

Test(arrays, threads_and_a_forked_child_allocate_at_once) {
    pthread_t threads[4];
    char marks[4];
    for (int i = 0; i < 4; i++) {
        cr_assert_eq(pthread_create(&threads[i], NULL, churn, &marks[i]), 0);
    }
    pid_t child = fork();
    if (child == 0) {
        _exit(!churn(&child));
    }
    for (int i = 0; i < 4; i++) {
        void *result = NULL;
        pthread_join(threads[i], &result);
        cr_expect_not_null(result);
    }
    int status = -1;
    waitpid(child, &status, 0);
    cr_expect_eq(status, 0);
    cr_expect_eq(copt_trim_memory(), 0);
}
