/* Libraries made from hand-written groups, and programs built against them in a fresh folder. */
#pragma once

#include "gen/package/package.h"

#include <criterion/criterion.h>

extern arena *a;
extern diag d;

void set_up(void);
void tear_down(void);

const kernel *parsed(const char *yaml);
const target *portable(void);

/* `body` is that of copt_run, with `call` at hand; `extra` goes before it. */
object group_object(const target *t, const char *extra, const char *body);

/* A general variant whose one group takes all of the kernel's arguments. */
variant whole_variant(const kernel *k, const target *t, const char *extra, const char *body);

/* Compiles the driver of a library that holds this kernel alone. */
library library_of(const kernel *k, int threads, const variant *variants, int count);

/* Writes libNAME.a and NAME.h into the folder. */
void install(const library *l);
void write_file(const char *name, bytes content);
void write_text(const char *name, const char *content);

/* Runs a shell command in the folder, requires success, and gives its output. */
const char *shell(const char *command);
