typedef double real;
#define NAMED(before, after) before##d##after
#define LETTER "d"
#define CAPITAL "D"

#include "runtime/blas/routines.h"
