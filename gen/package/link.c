#include "gen/package/link.h"

#include "base/file.h"
#include "base/process.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool run_linker(arena *a, const link_job *job, const char *input, const char *output,
                       diag *d) {
    const char *padding =
        arena_format(a, ".text\n.zero %d\n.section .note.GNU-stack\n", job->padding);
    /* clang passes over empty arguments. */
    const char *const command[] = {job->clang,
                                   arena_format(a, "--target=%s", job->triple),
                                   "--no-default-config",
                                   "-shared",
                                   "-Xlinker",
                                   arena_format(a, "-soname=lib%s.so", job->name),
                                   job->padding ? "-xassembler" : "",
                                   job->padding ? "-" : "",
                                   job->padding ? "-xnone" : "",
                                   "-Wl,-z,defs,-z,noexecstack,--as-needed,--whole-archive",
                                   input,
                                   "-Wl,--no-whole-archive",
                                   "-lpthread",
                                   "-o",
                                   output,
                                   NULL};
    process_result run;
    if (!process_run(a, command, (bytes){padding, job->padding ? strlen(padding) : 0}, &run, d)) {
        return false;
    }
    return run.status == 0 || diag_fail(d, FAULT_ENVIRONMENT, "cannot link lib%s.so:\n%s",
                                        job->name, (const char *)run.errors.data);
}

bool link_shared(arena *a, const link_job *job, bytes *shared, diag *d) {
    const char *parent = getenv("TMPDIR");
    parent = parent && *parent == '/' ? parent : "/tmp";
    char *folder = arena_format(a, "%s/copt-link-XXXXXX", parent);
    if (!mkdtemp(folder)) {
        return diag_fail(d, FAULT_ENVIRONMENT, "cannot make a folder in %s: %s", parent,
                         strerror(errno));
    }
    file_update input = {arena_format(a, "%s/input.a", folder), job->archive};
    const char *output = arena_format(a, "%s/output.so", folder);
    bool linked = files_replace(&input, 1, d) && run_linker(a, job, input.path, output, d) &&
                  file_read(a, output, shared, FAULT_ENVIRONMENT, d);
    unlink(input.path);
    unlink(output);
    rmdir(folder);
    return linked;
}
