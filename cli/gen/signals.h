/* How copt-gen takes the signals that ask it to stop. */
#pragma once

/* From now on the first Ctrl-C only makes signals_interrupted true. A second one, SIGTERM, SIGHUP
 * and SIGQUIT end the program, but not while the main thread holds them, as it does to replace
 * files. */
void signals_catch(void);

/* A `cancelled` callback. */
int signals_interrupted(void *context);
