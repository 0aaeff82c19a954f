/* The code of a variant: how its plan fuses the formulas, and what each group compiled to. */
#include "gen/compile/anatomy.h"
#include "tuner/report/study.h"
#include "tuner/schedule/routes.h"

#include <string.h>

static bool has_temporary(const array *arrays, int count, const char *name) {
    for (const array *x = arrays; x < arrays + count; x++) {
        if (x->role == ROLE_TEMPORARY && strcmp(x->name, name) == 0) {
            return true;
        }
    }
    return false;
}

static const char *fate_of(const plan *p, const char *name) {
    for (const group *g = p->groups; g < p->groups + p->group_count; g++) {
        if (has_temporary(g->kernel->arrays, g->kernel->array_count, name)) {
            return "fused";
        }
    }
    return has_temporary(p->arrays, p->array_count, name) ? "stored" : "inlined";
}

static void add_plan(const job *j, fact *f) {
    const plan *p = j->chosen->plan;
    fact_add_text(f, "name", p->name);
    fact *temporaries = fact_add_list(f, "temporaries");
    for (int i = kernel_argument_count(j->whole); i < j->whole->array_count; i++) {
        fact *temporary = fact_add_record(temporaries, NULL);
        fact_add_text(temporary, "name", j->whole->arrays[i].name);
        fact_add_text(temporary, "fate", fate_of(p, j->whole->arrays[i].name));
    }
    fact *others = fact_add_list(f, "others");
    for (const route *way = j->routes; way < j->routes + j->route_count; way++) {
        if (way != j->chosen) {
            fact *other = fact_add_record(others, NULL);
            fact_add_text(other, "name", way->plan->name);
            fact_add_number(other, "groups", way->plan->group_count);
            fact_add_positive(other, "relative_time",
                              route_seconds(way) / route_seconds(j->chosen));
        }
    }
}

static void add_parameters(arena *a, const char *parameters, fact *list) {
    char *rest = *parameters ? arena_strdup(a, parameters) : NULL;
    while (rest) {
        char *value = strsep(&rest, " ");
        fact *f = fact_add_record(list, NULL);
        fact_add_text(f, "name", strsep(&value, "="));
        fact_add_text(f, "value", value);
    }
}

static void add_counts(const char *part, const instruction_counts *c, fact *f) {
    fact_add_text(f, "of", part);
    fact_add_number(f, "instructions", c->instructions);
    fact_add_number(f, "vector_bits", 8 * c->vector_bytes);
    fact_add_number(f, "vector_arithmetic", c->vector_arithmetic);
    fact_add_number(f, "scalar_arithmetic", c->scalar_arithmetic);
    fact_add_number(f, "multiply_adds", c->multiply_adds);
    fact_add_number(f, "shuffles", c->shuffles);
    fact_add_number(f, "gathers", c->gathers);
    fact_add_number(f, "registers", c->registers);
    fact_add_number(f, "spills", c->spills);
    fact_add_number(f, "reloads", c->reloads);
}

static const char *why_not_vectorised(const trial *pick, const anatomy *code) {
    if (unit_is_plain(pick->unit)) {
        return "only the plain loops accept this group; each other template's reason is listed";
    }
    if (pick->offer->info->fallback) {
        return "the plain loops were taken, though another template accepts this group";
    }
    if (code->whole.vector_bytes == 0) {
        return "with these parameters, the template's code has no vector instruction";
    }
    const instruction_counts *loop = &code->main_loop;
    return loop->scalar_arithmetic > loop->vector_arithmetic
               ? "most arithmetic in the main loop is on single elements"
               : NULL;
}

static void add_simd(const target *t, const trial *pick, fact *group) {
    anatomy code;
    if (t->device || !anatomy_of(pick->object.code, t, &code)) {
        return;
    }
    fact *simd = fact_add_record(group, "simd");
    fact_add_number(simd, "target_vector_bits", 8 * t->vector_bytes);
    fact_add_number(simd, "target_registers", t->vector_registers);
    fact_add_flag(simd, "matrix_tiles", code.whole.uses_tiles);
    fact_add_text(simd, "not_vectorised", why_not_vectorised(pick, &code));
    fact *counts = fact_add_list(simd, "counts");
    if (code.has_loop) {
        add_counts("main loop", &code.main_loop, fact_add_record(counts, NULL));
    }
    add_counts("all code", &code.whole, fact_add_record(counts, NULL));
}

static void add_templates(const trial *pick, fact *group) {
    const unit *u = pick->unit;
    fact *rivals = fact_add_list(group, "also_accepted_by");
    for (const offer *o = u->offers; o < u->offers + u->offer_count; o++) {
        fact_add_text(rivals, NULL, o == pick->offer ? NULL : o->info->name);
    }
    fact *declines = fact_add_list(group, "declined_by");
    for (const decline *d = u->declines; d < u->declines + u->decline_count; d++) {
        fact *f = fact_add_record(declines, NULL);
        fact_add_text(f, "template", d->info->name);
        fact_add_text(f, "reason", d->reason);
    }
}

static void add_group(const study *y, int which, fact *group) {
    const trial *pick = y->job->picks[which];
    const kernel *k = y->job->chosen->plan->groups[which].kernel;
    fact_add_number(group, "number", which + 1);
    fact_add_text(group, "template", pick->offer->info->name);
    fact_add_flag(group, "threaded", pick->object.threaded);
    fact_add_positive(group, "seconds", y->untimed ? 0 : pick->unit->pace[0]);
    fact *statements = fact_add_list(group, "statements");
    for (int i = 0; i < k->statement_count; i++) {
        text written = text_new(y->arena);
        statement_print(k, &k->statements[i], &written);
        fact_add_text(statements, NULL, written.data);
    }
    add_parameters(y->arena, pick->parameters, fact_add_list(group, "parameters"));
    add_simd(y->job->work.target, pick, group);
    add_templates(pick, group);
}

void add_groups(const study *y, fact *variant) {
    add_plan(y->job, fact_add_record(variant, "plan"));
    fact *groups = fact_add_list(variant, "groups");
    for (int g = 0; g < y->summary->group_count; g++) {
        add_group(y, g, fact_add_record(groups, NULL));
    }
}
