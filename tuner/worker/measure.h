/* A worker's timing of programs at one shape. */
#pragma once

#include "tuner/worker/protocol.h"
#include "tuner/worker/runnable.h"
#include "tuner/worker/shelf.h"

reply measure_programs(arena *a, const request *r, const shelved *problem, const runnable *codes,
                       int count);
