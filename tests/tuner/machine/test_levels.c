#include "tuner/search/roofline.h"

#include <criterion/criterion.h>

static const machine DESKTOP = {
    .name = "test", .cores = 4, .l1_bytes = 32 << 10, .l2_bytes = 512 << 10, .l3_bytes = 8 << 20};

Test(levels, each_footprint_fits_its_level_and_not_the_one_before) {
    memory_levels all = machine_levels(&DESKTOP, &(target){0}, 4);
    cr_assert_eq(all.count, 4);
    cr_expect_eq(all.levels[1].capacity, 2 << 20);
    for (int i = 0; i < all.count; i++) {
        cr_expect_lt(all.levels[i].footprint, all.levels[i].capacity);
        cr_expect(i == 0 || all.levels[i].footprint > all.levels[i - 1].capacity);
    }
}

Test(levels, a_missing_cache_is_left_out_and_a_device_has_only_memory) {
    machine m = DESKTOP;
    m.l3_bytes = m.l2_bytes;
    memory_levels all = machine_levels(&m, &(target){0}, 1);
    cr_assert_eq(all.count, 3);
    cr_expect_str_eq(all.levels[2].name, "memory");
    cr_expect_eq(machine_levels(&m, &(target){.device = &(device_facts){0}}, 1).count, 1);
}

Test(levels, bandwidths_are_measured_once_and_then_come_from_the_store) {
    arena *a = arena_create();
    diag d = diag_new(a);
    session s = {.arena = a, .store = store_open(NULL), .clang = COPT_CLANG, .machine = DESKTOP};
    const target *native = target_resolve(a, "native", &d);
    memory_levels first = roofline_levels(&s, native, 1);
    s.clang = "/no/such/clang";
    memory_levels second = roofline_levels(&s, native, 1);
    for (int i = 0; i < first.count; i++) {
        cr_expect_gt(first.levels[i].bandwidth, 0);
        cr_expect_eq(second.levels[i].bandwidth, first.levels[i].bandwidth);
    }
    store_close(s.store);
    arena_destroy(a);
}
