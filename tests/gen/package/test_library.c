#include "base/file.h"
#include "tests/gen/package/fixture.h"

#include <string.h>

TestSuite(library, .init = set_up, .fini = tear_down);

/* y[i] = N + i + the thread count, through scratch memory and the pool. */
static library threaded_library(const char *name, const target *t) {
    const kernel *k = parsed(arena_format(
        a, "name: %s\nsizes: {N: any}\noutputs:\n  y: i32[N]\ncompute: y[i] = i\n", name));
    variant only = whole_variant(
        k, t,
        "const int copt_threaded = 1;\n"
        "long copt_scratch(const copt_call *call) { return 20000; }\n"
        "static void task(const void *context, long i, int worker) {\n"
        "  const copt_call *call = context; INTS(0)[i] = *(int *)call->scratch + i; }",
        "*(int *)call->scratch = call->sizes[0] + call->threads;\n"
        "call->parallel(call->threads, call->sizes[0], task, call);");
    variant twice[] = {only, only};
    return library_of(k, 1, twice, 2);
}

static void install_shared(const library *l) {
    bytes shared;
    cr_assert(library_shared(a, l, COPT_CLANG, &shared, &d), "%s", d.error.data);
    write_file(arena_format(a, "lib%s.so", l->name), shared);
}

#define COUNT_THREADS                                                                              \
    "#include <dirent.h>\n#include <stdio.h>\n"                                                    \
    "static int threads(void) { DIR *d = opendir(\"/proc/self/task\"); int n = -2;\n"              \
    "  while (readdir(d)) n++;\n  closedir(d); return n; }\n"

static const char two_libraries[] =
    "#include \"one.h\"\n#include \"two.h\"\n#include \"one.h\"\n" COUNT_THREADS
    "int main(void) { int32_t y[8], z[8]; copt_set_threads(3);\n"
    "  int status = one(8, y) | two(8, z);\n"
    "  printf(\"%s %d %d %d\", copt_strerror(status), y[7], z[0], threads()); return 0; }\n";

Test(library, static_and_shared_libraries_share_one_pool_however_they_are_linked) {
    static const char *const links[] = {
        "cc -std=c99 main.c libone.a libtwo.a",
        "$CLANG -x c++ main.c -x none libtwo.a libone.a",
        "cc -static main.c libone.a libtwo.a",
        "cc main.c -Wl,--whole-archive libone.a libtwo.a -Wl,--no-whole-archive",
        "cc main.c libone.so libtwo.so",
        "cc main.c libone.a libtwo.so",
        "cc main.c libone.so libtwo.a",
    };
    library libraries[] = {threaded_library("one", portable()),
                           threaded_library("two", portable())};
    for (int i = 0; i < 2; i++) {
        install(&libraries[i]);
        install_shared(&libraries[i]);
    }
    write_text("main.c", two_libraries);
    for (int i = 0; i < COUNT_OF(links); i++) {
        const char *command =
            arena_format(a,
                         "%s -Wall -Wextra -pedantic -Werror -Wl,--fatal-warnings "
                         "-lm -lpthread && LD_LIBRARY_PATH=. ./a.out",
                         links[i]);
        cr_expect_str_eq(shell(command), "success 18 11 3", "%s", links[i]);
    }
}

Test(library, copies_of_the_runtime_from_other_versions_share_the_pool) {
    library libraries[] = {threaded_library("one", portable()),
                           threaded_library("two", portable())};
    install(&libraries[0]);
    install(&libraries[1]);
    write_text("main.c", two_libraries);
    shell("nm -g libtwo.a | sed -n 's/.* \\(.*_v[0-9]*\\..*\\)/\\1 \\1.1/p' | sort -u > renames && "
          "test -s renames && objcopy --redefine-syms=renames libtwo.a");
    cr_expect_str_eq(shell("cc main.c -Wl,--whole-archive libone.a libtwo.a "
                           "-Wl,--no-whole-archive -lpthread && ./a.out"),
                     "success 18 11 3");
}

Test(library, only_a_program_that_calls_the_allocator_or_pins_threads_links_them) {
    library l = threaded_library("one", portable());
    install(&l);
    write_text("main.c",
               "#include \"one.h\"\nint main(void) { int32_t room[8], *y = room;\n"
               "#ifdef USES\n  copt_set_pinning(1); y = copt_alloc_array(1 << 22);\n#endif\n"
               "  return one(8, y); }\n");
    const char *list = "libone.a -lpthread && ./a.out && nm a.out | "
                       "awk '/ copt_(arrays|set_pinning)$/ { print $3 }'";
    cr_expect_str_eq(shell(arena_format(a, "cc main.c %s", list)), "");
    cr_expect_str_eq(shell(arena_format(a, "cc -DUSES main.c %s", list)),
                     "copt_arrays\ncopt_set_pinning\n");
}

Test(library, closing_a_shared_library_ends_its_workers) {
    library l = threaded_library("one", portable());
    install_shared(&l);
    write_text("main.c", "#include <dlfcn.h>\n#include <unistd.h>\n" COUNT_THREADS
                         "int main(void) { for (int i = 0; i < 3; i++) { int y[8];\n"
                         "  void *library = dlopen(\"./libone.so\", RTLD_NOW);\n"
                         "  ((int (*)(long, int *))dlsym(library, \"one\"))(8, y);\n"
                         "  printf(\"%d \", threads()); dlclose(library);\n"
                         "  while (threads() > 1) usleep(1000); } }\n");
    cr_expect_str_eq(shell("cc main.c -ldl && COPT_NUM_THREADS=4 timeout 20 ./a.out"), "4 4 4 ");
    cr_expect_str_eq(
        shell("nm -D --defined-only libone.so | cut -d' ' -f3 | LC_ALL=C sort"),
        "copt_alloc_array\ncopt_arrays\ncopt_free_array\ncopt_profiler\ncopt_read_counters\n"
        "copt_reset_counters\ncopt_set_counting\ncopt_set_executor\ncopt_set_memory_cap\n"
        "copt_set_pinning\ncopt_set_threads\ncopt_shared\ncopt_strerror\ncopt_trim_memory\n"
        "one\none_variant\n");
}

Test(library, the_same_objects_give_the_same_bytes_with_each_object_once) {
    library l = threaded_library("one", portable());
    install(&l);
    install_shared(&l);
    shell("mv libone.a first.a && mv libone.so first.so");
    l = threaded_library("one", portable());
    install(&l);
    install_shared(&l);
    shell("cmp first.a libone.a && cmp first.so libone.so");
    cr_expect_str_eq(shell("ar t libone.a | grep -c copt_test_"), "1\n");
}

Test(library, keywords_and_macros_serve_as_names_and_a_plain_kernel_links_no_pool) {
    const kernel *k = parsed("name: i64_t\nsizes: {I: any, class: any, class_: any}\n"
                             "inputs:\n  errno: i32[I]\n  linux: bool\n  int64_t: i32\n"
                             "  __LINE__: i32\n  sizes: f64\noutputs: {this: i32}\n"
                             "compute: this = sum(errno[i] for i)\n");
    variant only = whole_variant(k, portable(), "", "*INTS(5) = INTS(0)[1] + *INTS(3);");
    library l = library_of(k, 1, &only, 1);
    install(&l);
    write_text("main.c", "#include <errno.h>\n#define I 2\n#include \"i64_t.h\"\n"
                         "int main(void) { int32_t x[] = {1, 2}, y = 0; errno = 0;\n"
                         "  return i64_t(I, 0, 0, x, true, 0, 40, 0.5, &y) || y != 42; }\n");
    shell("cc -Wall -Werror main.c libi64_t.a && ./a.out");
    shell("$CLANG -Wall -Werror -x c++ main.c -x none libi64_t.a && ./a.out");
    shell("! nm a.out | grep -e pthread_create -e copt_shared");
}

Test(library, pkg_config_finds_the_files_wherever_they_are_moved) {
    library l = threaded_library("one", portable());
    install(&l);
    write_text("one.pc", library_pkg_config(a, &l));
    write_text("main.c", "#include <one.h>\nint main(void) { return one(0, 0); }\n");
    shell("mkdir moved && mv libone.a one.h one.pc moved && "
          "eval cc main.c $(PKG_CONFIG_PATH=$PWD/moved pkg-config --cflags --libs one) && ./a.out");
}

Test(library, an_aarch64_library_runs_under_qemu) {
    if (!file_exists(COPT_BUILD_DIR "/lib/copt/runtime/aarch64") ||
        !*shell("command -v aarch64-linux-gnu-gcc > /dev/null && command -v qemu-aarch64 || :")) {
        cr_skip_test("no AArch64 toolchain");
    }
    library l = threaded_library("one", target_portable(a, ARCH_AARCH64));
    install(&l);
    write_text("main.c", "#include \"one.h\"\nint main(void) { int32_t y[99];\n"
                         "  return copt_set_threads(3) || one(99, y) || y[98] != 200; }\n");
    shell("aarch64-linux-gnu-gcc -static main.c libone.a -lpthread && qemu-aarch64 ./a.out");
}

Test(library, a_missing_runtime_is_a_fault_of_the_environment) {
    library l = threaded_library("one", portable());
    bytes archive;
    l.runtime_folder = "/nonexistent";
    cr_expect_not(library_archive(a, &l, &archive, &d));
    cr_expect_eq(d.fault, FAULT_ENVIRONMENT);
    cr_expect_not_null(strstr(d.error.data, "/nonexistent/"));
}
