/* How the runtime's symbols are declared, so that copies of any versions link into one program. */
#pragma once

/* Ends the declaration of an inner symbol: hidden, and named for this version. */
#define COPT_INNER_NAME(name) #name "_v" COPT_VERSION
#define COPT_INNER(name) __asm__(COPT_INNER_NAME(name)) __attribute__((visibility("hidden")))

/* Starts every definition that is not static. It must not go on a declaration: a weak reference
 * pulls no member out of an archive. */
#define COPT_WEAK __attribute__((weak))
