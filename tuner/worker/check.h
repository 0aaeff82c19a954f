/* A worker's verifying of one program at one shape. */
#pragma once

#include "tuner/worker/protocol.h"
#include "tuner/worker/runnable.h"
#include "tuner/worker/shelf.h"

/* OUTCOME_ABANDONED stands for a fault of the environment. */
reply check_program(arena *a, const request *r, const shelved *problem, const runnable *code);
