#include "base/file.h"
#include "base/process.h"

#include <criterion/criterion.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static arena *a;
static diag d;
static char folder[] = "/tmp/copt-test-XXXXXX";

static const char *output_of(const char *const *argv) {
    process_result result;
    cr_assert(process_run(a, argv, (bytes){0}, &result, &d));
    return result.output.data;
}

static void enter_folder(void) {
    a = arena_create();
    d = diag_new(a);
    cr_assert(mkdtemp(folder) && chdir(folder) == 0);
}

static void remove_folder(void) {
    output_of((const char *[]){"rm", "-r", folder, NULL});
    arena_destroy(a);
}

TestSuite(file, .init = enter_folder, .fini = remove_folder);

static void put(const char *path, const char *content) {
    cr_assert(files_replace(&(file_update){path, {content, strlen(content)}}, 1, &d));
}

static const char *get(const char *path) {
    bytes content;
    cr_assert(file_read(a, path, &content, FAULT_INPUT, &d));
    return content.data;
}

static struct stat status_of(const char *path) {
    struct stat status;
    cr_assert_eq(stat(path, &status), 0);
    return status;
}

Test(file, a_failed_read_names_the_path_and_the_cause) {
    bytes content;
    cr_assert_not(file_read(a, ".", &content, FAULT_USAGE, &d));
    cr_assert_eq(d.fault, FAULT_USAGE);
    cr_assert_str_eq(d.error.data, "error: cannot read .: Is a directory\n");
}

Test(file, one_that_reports_no_size_is_read_to_its_end) {
    cr_assert_not_null(strstr(get("/proc/self/status"), "Threads:"));
}

Test(file, a_failed_replacement_changes_none_and_leaves_nothing) {
    put("old", "kept");
    file_update updates[] = {{"old", {"lost", 4}}, {"missing/x", {"x", 1}}, {"new", {"x", 1}}};
    cr_assert_not(files_replace(updates, COUNT_OF(updates), &d));
    cr_assert_str_eq(d.error.data, "error: cannot write missing/x: No such file or directory\n");
    cr_assert_str_eq(get("old"), "kept");
    cr_assert_str_eq(output_of((const char *[]){"ls", "-A", NULL}), "old\n");
}

Test(file, one_that_has_its_content_is_not_touched) {
    put("same", "text");
    ino_t before = status_of("same").st_ino;
    put("same", "text");
    cr_assert_eq(status_of("same").st_ino, before);
    put("same", "next");
    cr_assert_str_eq(get("same"), "next");
}

Test(file, a_temporary_is_removed_once_its_writer_is_gone) {
    int writer = open(".copt-1-0.tmp", O_WRONLY | O_CREAT, 0666);
    cr_assert(writer >= 0 && flock(writer, LOCK_EX) == 0);
    put(".copt-notes.tmp", "the user's");
    cr_assert(file_exists(".copt-1-0.tmp"));
    close(writer);
    put("other", "text");
    cr_assert_not(file_exists(".copt-1-0.tmp"));
    cr_assert(file_exists(".copt-notes.tmp"));
}

Test(file, a_replacement_keeps_links_and_modes) {
    put("real", "old");
    cr_assert(chmod("real", 0640) == 0 && symlink("real", "link") == 0);
    put("link", "new");
    cr_assert_str_eq(get("real"), "new");
    cr_assert_eq(status_of("real").st_mode & 0777, 0640);
}

Test(file, folders_are_made_with_their_parents_but_not_over_a_file) {
    cr_assert(make_directories("a//b c/d/", &d) && make_directories("a/b c", &d));
    cr_assert(file_exists("a/b c/d"));
    put("a/file", "");
    cr_assert_not(make_directories("a/file", &d));
    cr_assert_eq(d.fault, FAULT_ENVIRONMENT);
}

Test(file, every_path_has_a_folder) {
    cr_assert_str_eq(path_directory(a, "x"), ".");
    cr_assert_str_eq(path_directory(a, "/x"), "/");
    cr_assert_str_eq(path_directory(a, "a/b/x"), "a/b");
}
