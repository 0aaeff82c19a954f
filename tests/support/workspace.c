#include "tests/support/workspace.h"

#include "base/file.h"

#include <criterion/criterion.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static arena *memory;
static char *folder;

void workspace_enter(void) {
    const char *parent = getenv("TMPDIR");
    memory = arena_create();
    folder = arena_format(memory, "%s/copt test XXXXXX", parent ? parent : "/tmp");
    cr_assert(mkdtemp(folder) && chdir(folder) == 0);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

void workspace_leave(void) {
    nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    arena_destroy(memory);
}

arena *workspace_arena(void) {
    return memory;
}

void workspace_write(const char *path, const char *content) {
    diag d = diag_new(memory);
    file_update update = {path, {content, strlen(content)}};
    cr_assert(make_directories(path_directory(memory, path), &d) && files_replace(&update, 1, &d),
              "%s", d.error.data);
}

bytes workspace_read(const char *path) {
    diag d = diag_new(memory);
    bytes content;
    cr_assert(file_read(memory, path, &content, FAULT_INPUT, &d), "%s", d.error.data);
    return content;
}
