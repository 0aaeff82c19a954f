/* The threads that work the mills. A miller outlasts its errand by some seconds, and keeps its mill
 * open for the next: starting a worker, a device and the shared code costs more than a small batch.
 * They belong to the process, and a forked child starts with none. */
#pragma once

#include "libcopt/quick/mill.h"

/* Both functions get `context`. `end` is the last to touch it or the settings. */
typedef struct {
    const mill_settings *settings;
    void (*run)(mill *m, void *context);
    void (*end)(void *context);
    void *context;
} errand;

/* Hands the errand to an idle miller or a new one. If no thread starts, it runs on this one. */
void miller_send(errand e);
