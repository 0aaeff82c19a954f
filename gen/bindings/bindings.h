/* A library's interfaces for other languages. Each is the same text for the same library. */
#pragma once

#include "gen/package/package.h"

/* A module that loads libNAME.so from its own folder, and needs only NumPy. */
const char *python_module(arena *a, const library *l);

/* "NAME.py", or "NAME_.py" if NAME could not be imported. */
const char *python_file_name(arena *a, const library *l);

/* Fortran 2008, in free form. */
const char *fortran_module(arena *a, const library *l);
