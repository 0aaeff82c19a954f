#include "gen/kernel/recurrence.h"

typedef struct {
    const statement *statement;
    unsigned coupled;
    bool reads_own_point;
} own_reads;

static bool note_read(const expr *e, void *context) {
    own_reads *found = context;
    if (e->op == OP_LOAD && e->id == found->statement->array) {
        unsigned moved = 0;
        for (int d = 0; d < e->arg_count; d++) {
            const bool stays =
                e->args[d]->op == OP_INDEX && e->args[d]->id == found->statement->subscripts[d];
            moved |= (unsigned)!stays << d;
        }
        found->coupled |= moved;
        found->reads_own_point |= !moved;
    }
    return true;
}

static own_reads find_own_reads(const statement *s) {
    own_reads found = {.statement = s};
    expr_walk(s->value, note_read, &found);
    return found;
}

bool statement_reads_own_point(const statement *s) {
    return find_own_reads(s).reads_own_point;
}

unsigned statement_coupled_dimensions(const statement *s) {
    return find_own_reads(s).coupled;
}
