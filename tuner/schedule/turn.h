/* The searches of one host take turns, as under `make -j`. Sharing it instead would cost each half
 * its budget, and one's compiling would spoil the other's times. */
#pragma once

#include "tuner/search/session.h"

/* Waits until no other command searches, or the caller cancels, and moves the session's deadline by
 * the time that this took. */
void turn_take(session *s);

/* Does nothing for a session that has no turn. */
void turn_leave(session *s);
