#include "libcopt/dump.h"

static void dump_offers(const unit *u, text *out) {
    text_add(out, "accepted by:");
    for (int i = 0; i < u->offer_count; i++) {
        text_format(out, " %s", u->offers[i].info->name);
    }
    text_add(out, "\n");
}

static void dump_plans(const job *j, text *out) {
    for (const route *way = j->routes; way < j->routes + j->route_count; way++) {
        text_format(out, "# %s: plan %s%s\n", j->work.name, way->plan->name,
                    way == j->chosen ? " (chosen)" : "");
        plan_print(way->plan, out);
        for (int g = 0; g < way->plan->group_count; g++) {
            text_format(out, "\n## group %d, ", g + 1);
            dump_offers(way->units[g], out);
            expansion_print(way->units[g]->expansion, out);
        }
        text_add(out, "\n");
    }
}

static bool dump_code(session *s, const trial *t, emit_stage stage, text *out) {
    const template_info *info = t->offer->info;
    const char *code = template_emit(s->arena, t->unit->expansion, info, t->parameters, s->diag);
    if (!code) {
        return false;
    }
    const char *comment = stage == EMIT_LLVM ? ";" : "//";
    text_format(out, "%s %s: %s\n", comment, t->unit->work.name, trial_text(s->arena, t));
    if (stage == EMIT_C) {
        text_format(out, "%s\n", code);
        return true;
    }
    compile_job job = {s->clang, t->unit->work.target, code, info->name,
                       stage == EMIT_LLVM ? STAGE_LLVM : STAGE_ASSEMBLY};
    object listing;
    if (!compile(s->arena, &job, &listing, s->diag)) {
        if (!info->built_in && s->diag->fault == FAULT_INTERNAL) {
            s->diag->fault = FAULT_INPUT;
        }
        return false;
    }
    text_add(out, stage == EMIT_OPENCL && listing.opencl ? listing.opencl : listing.code.data);
    text_add(out, "\n");
    return true;
}

const char *dump_stage(session *s, const roster *r, emit_stage stage) {
    text out = text_new(s->arena);
    for (const job *j = r->jobs; j < r->jobs + r->job_count; j++) {
        if (stage == EMIT_PLAN) {
            dump_plans(j, &out);
            continue;
        }
        bool is_shown = stage != EMIT_OPENCL || j->work.target->device;
        for (int g = 0; is_shown && g < j->chosen->plan->group_count; g++) {
            if (!dump_code(s, j->picks[g], stage, &out)) {
                return NULL;
            }
        }
    }
    return out.data;
}
