/* The worker's side of the protocol. */
#pragma once

#include <stdbool.h>

/* Answers requests until the channel closes. False if none ever came. */
bool serve(int channel);
