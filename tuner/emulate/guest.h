/* A program that runs under qemu, and is called like one in this process. Each array's pages are
 * copied to the guest and back, so the verifier's placements and fences hold there too. */
#pragma once

#include "base/process.h"
#include "tuner/worker/worker.h"

typedef struct {
    process qemu;
    int executable; /* a descriptor */
    bool is_driver;
    uint64_t features;
} guest;

/* Fails with FAULT_ENVIRONMENT, and then needs no stopping. */
bool guest_start(const program *code, const emulator *tools, guest *g, diag *d);
void guest_stop(guest *g);

typedef struct {
    const kernel *kernel;
    const int64_t *sizes;
    void *const *arrays; /* whose whole pages must be accessible */
    int threads;
    bool scratch_is_low;
} guest_call;

/* Gives the call's status. `complaint` is set for a crash, which ends the guest, and for a write
 * beside the scratch memory. */
int guest_run(guest *g, arena *a, const guest_call *call, verdict *complaint);
