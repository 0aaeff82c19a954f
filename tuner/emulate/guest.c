#include "tuner/emulate/guest.h"

#include "base/descriptor.h"
#include "tuner/emulate/guest/order.h"
#include "tuner/reference/layout.h"
#include "tuner/worker/runnable.h"
#include "tuner/worker/team.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Files in memory leave nothing behind when a worker is killed. Gives -1 on failure. */
static int memory_file(bytes content, diag *d) {
    int file = memfd_create("copt-guest", MFD_CLOEXEC);
    if (file >= 0 && descriptor_write_all(file, content)) {
        return file;
    }
    diag_fail(d, FAULT_ENVIRONMENT, "cannot make a file in memory: %s", strerror(errno));
    if (file >= 0) {
        close(file);
    }
    return -1;
}

static const char *path_of(arena *a, int file) {
    return arena_format(a, "/proc/%d/fd/%d", getpid(), file);
}

static int link_program(arena *a, const program *code, const emulator *tools, const int *inputs,
                        diag *d) {
    const object *first = &code->objects[0];
    const char *const options[] = {
        tools->linker,
        "--static",
        "--entry=guest_start",
        "--threads=1",
        "--output=-",
        arena_format(a, "--defsym=guest_subject=\"%s\"", first->entry),
        arena_format(a, "--defsym=guest_subject_scratch=\"%s\"",
                     first->scratch ? first->scratch : "guest_no_scratch"),
        tools->guest};
    const char **command = ARENA_NEW(a, const char *, COUNT_OF(options) + code->object_count + 1);
    memcpy((void *)command, (const void *)options, sizeof options);
    for (int i = 0; i < code->object_count; i++) {
        command[COUNT_OF(options) + i] = path_of(a, inputs[i]);
    }
    process_result run;
    if (process_run(a, command, (bytes){"", 0}, &run, d) && run.status != 0) {
        diag_fail(d, FAULT_ENVIRONMENT, "cannot link a program for qemu:\n%s",
                  (const char *)run.errors.data);
    }
    return d->fault ? -1 : memory_file(run.output, d);
}

bool guest_start(const program *code, const emulator *tools, guest *g, diag *d) {
    arena *a = arena_create();
    int *inputs = ARENA_NEW(a, int, code->object_count);
    for (int i = 0; i < code->object_count; i++) {
        inputs[i] = memory_file(code->objects[i].code, d);
    }
    *g = (guest){.executable = d->fault ? -1 : link_program(a, code, tools, inputs, d),
                 .is_driver = code->is_driver,
                 .features = tools->features};
    for (int i = 0; i < code->object_count; i++) {
        close(inputs[i]);
    }
    const char *const command[] = {tools->qemu, "-cpu", "max", path_of(a, g->executable), NULL};
    if (g->executable >= 0 && !process_start(command, &g->qemu, d)) {
        close(g->executable);
    }
    arena_destroy(a);
    return !d->fault;
}

void guest_stop(guest *g) {
    process_stop(&g->qemu);
    close(g->executable);
}

typedef struct {
    char *start;
    guest_array place;
} pages;

static pages pages_of(const guest_call *call, int number, int64_t page_bytes) {
    char *pointer = call->arrays[number];
    layout l;
    if (!pointer ||
        !layout_of(&call->kernel->arrays[number], &(bindings){.sizes = call->sizes}, &l) ||
        l.span == 0) {
        return (pages){0};
    }
    char *start = pointer - ((uintptr_t)pointer % (uintptr_t)page_bytes);
    int64_t size = pointer + layout_bytes(&l) - start;
    return (pages){start, {(size + page_bytes - 1) / page_bytes * page_bytes, pointer - start}};
}

static bool send_call(const guest *g, const guest_call *call, const guest_order *order) {
    int channel = g->qemu.channel;
    bool sent =
        channel_send(channel, (bytes){order, sizeof *order}) &&
        channel_send(channel, (bytes){call->sizes, (size_t)order->size_count * sizeof(int64_t)});
    for (int i = 0; sent && i < order->array_count; i++) {
        pages p = pages_of(call, i, order->page_bytes);
        sent = channel_send(channel, (bytes){&p.place, sizeof p.place}) &&
               channel_send(channel, (bytes){p.start, (size_t)p.place.bytes});
    }
    return sent;
}

static bool receive_into(const guest *g, void *to, size_t size) {
    arena *scratch = arena_create();
    bytes message;
    bool received = channel_receive(scratch, g->qemu.channel, INFINITY, &message) == CHANNEL_OK &&
                    message.size == size;
    if (received && size > 0) {
        memcpy(to, message.data, size);
    }
    arena_destroy(scratch);
    return received;
}

static verdict cause_of_end(guest *g, arena *a) {
    int status = process_stop(&g->qemu);
    return status < 0 && !process_was_stopped(status)
               ? verdict_of_signal(a, -status)
               : (verdict){OUTCOME_ABANDONED, "qemu could not run it, or was killed"};
}

int guest_run(guest *g, arena *a, const guest_call *call, verdict *complaint) {
    if (g->qemu.pid <= 0) {
        return -1;
    }
    const guest_order order = {.size_count = call->kernel->size_count,
                               .array_count = kernel_argument_count(call->kernel),
                               .threads = call->threads,
                               .features = g->features,
                               .is_driver = g->is_driver,
                               .page_bytes = sysconf(_SC_PAGESIZE),
                               .scratch_is_low = call->scratch_is_low};
    guest_result result = {0};
    bool answered = send_call(g, call, &order) && receive_into(g, &result, sizeof result);
    for (int i = 0; answered && i < order.array_count; i++) {
        pages p = pages_of(call, i, order.page_bytes);
        answered = receive_into(g, p.start, (size_t)p.place.bytes);
    }
    if (!answered) {
        *complaint = cause_of_end(g, a);
        return -1;
    }
    if (result.strayed) {
        *complaint = (verdict){OUTCOME_WRONG, STRAY_SCRATCH_WRITE};
    }
    return (int)result.status;
}
