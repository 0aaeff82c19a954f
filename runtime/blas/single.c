typedef float real;
#define NAMED(before, after) before##s##after
#define LETTER "s"
#define CAPITAL "S"

#include "runtime/blas/routines.h"
