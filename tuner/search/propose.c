#include "tuner/search/propose.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { PARENTS = 4, BEST_REACH = 16, DOUBLE_MOVES = 320, CROSSINGS = 48, JUMPS = 48 };

/* A template's author knows something that the surrogate does not. */
static const double GUESS_BONUS = 1.25;

typedef struct {
    point at;
    double promise;    /* negative once taken or refused */
    bool is_untrodden; /* one move from the best, to a value that no observation has */
} prospect;

typedef struct {
    arena *arena;
    const landscape *landscape;
    rng *random;
    int count;
    prospect *prospects;
    int free_count; /* the parameters that have more than one value */
    int free[MAX_PARAMETERS];
} pool;

static void offer(pool *p, point at, bool is_untrodden) {
    const landscape *l = p->landscape;
    size_t size = (size_t)l->space->parameter_count;
    for (int i = 0; i < l->seen_count; i++) {
        if (memcmp(&l->seen[i].at, &at, size) == 0) {
            return;
        }
    }
    for (int i = 0; i < p->count; i++) {
        if (memcmp(&p->prospects[i].at, &at, size) == 0) {
            return;
        }
    }
    ARENA_PUSH(p->arena, p->prospects, p->count, (prospect){at, 0, is_untrodden});
}

/* Changes one parameter, more often to a neighbouring value than to any. */
static point mutate(pool *p, point at) {
    const space *s = p->landscape->space;
    int which = p->free[rng_below(p->random, p->free_count)];
    int count = s->parameters[which].value_count;
    int next = at.at[which] + (rng_below(p->random, 2) ? 1 : -1);
    if (next < 0 || next >= count || rng_unit(p->random) < 0.35) {
        next = (int)rng_below(p->random, count);
    }
    at.at[which] = (uint8_t)next;
    return at;
}

static point cross(pool *p, point at, const point *other) {
    for (int i = 0; i < p->landscape->space->parameter_count; i++) {
        if (rng_below(p->random, 2)) {
            at.at[i] = other->at[i];
        }
    }
    return at;
}

static bool is_value_seen(const landscape *l, int which, int value) {
    for (int i = 0; i < l->seen_count; i++) {
        if (l->seen[i].at.at[which] == value) {
            return true;
        }
    }
    return false;
}

static void offer_single_moves(pool *p, const point *from, bool is_best) {
    const space *s = p->landscape->space;
    for (int i = 0; i < s->parameter_count; i++) {
        for (int value = 0; value < s->parameters[i].value_count; value++) {
            if (abs(value - from->at[i]) <= (is_best ? BEST_REACH : 1)) {
                point at = *from;
                at.at[i] = (uint8_t)value;
                offer(p, at, is_best && !is_value_seen(p->landscape, i, value));
            }
        }
    }
}

/* The fastest points. Those of one time are one program, and count once. */
static int pick_parents(const landscape *l, point *parents) {
    int count = 0;
    double last = 0;
    while (count < PARENTS) {
        const observation *next = NULL;
        for (int i = 0; i < l->seen_count; i++) {
            if (l->seen[i].seconds > last &&
                l->seen[i].seconds < (next ? next->seconds : INFINITY)) {
                next = &l->seen[i];
            }
        }
        if (!next) {
            break;
        }
        parents[count++] = next->at;
        last = next->seconds;
    }
    return count;
}

static void fill(pool *p) {
    point parents[PARENTS] = {0};
    int count = pick_parents(p->landscape, parents);
    for (int i = 0; i < count; i++) {
        offer_single_moves(p, &parents[i], i == 0);
    }
    for (int i = 0; i < DOUBLE_MOVES; i++) {
        int parent = i % 2 ? 0 : (int)rng_below(p->random, count);
        offer(p, mutate(p, mutate(p, parents[parent])), false);
    }
    for (int i = 0; i < CROSSINGS; i++) {
        const observation *mate =
            &p->landscape->seen[rng_below(p->random, p->landscape->seen_count)];
        offer(p, cross(p, parents[0], i % 2 ? &mate->at : &parents[rng_below(p->random, count)]),
              false);
    }
    for (int i = 0; i < JUMPS; i++) {
        point at = parents[rng_below(p->random, count)];
        for (int move = 0; move < 3 + (i % 6); move++) {
            at = mutate(p, at);
        }
        offer(p, at, false);
    }
}

static prospect *most_promising(const pool *p, bool only_untrodden) {
    prospect *best = NULL;
    for (prospect *one = p->prospects; one < p->prospects + p->count; one++) {
        if (one->promise >= 0 && (one->is_untrodden || !only_untrodden) &&
            (!best || one->promise > best->promise)) {
            best = one;
        }
    }
    return best;
}

/* The model may write a parameter off before its one good value was tried, so every fourth pick
 * tries a new value whatever it promises. */
static prospect *pick(const pool *p, int number) {
    prospect *untrodden = number % 4 == 2 ? most_promising(p, true) : NULL;
    return untrodden ? untrodden : most_promising(p, false);
}

int propose(arena *a, const landscape *l, rng *random, int wanted, point *points) {
    pool p = {.arena = a, .landscape = l, .random = random};
    for (int i = 0; i < l->space->parameter_count; i++) {
        if (l->space->parameters[i].value_count > 1) {
            p.free[p.free_count++] = i;
        }
    }
    if (p.free_count == 0) {
        return 0;
    }
    for (int i = 0; i < l->space->guess_count; i++) {
        offer(&p, l->space->guesses[i], false);
    }
    int guess_count = p.count;
    fill(&p);
    const surrogate *model = surrogate_fit(a, l->space, l->seen, l->seen_count, l->learnt);
    for (int i = 0; i < p.count; i++) {
        double promise = fmax(surrogate_promise(model, &p.prospects[i].at), 0);
        p.prospects[i].promise = i < guess_count ? GUESS_BONUS * promise : promise;
    }
    int count = 0;
    for (prospect *next = pick(&p, 0); next && count < wanted; next = pick(&p, count)) {
        next->promise = -1;
        if (!l->allows(l->context, &next->at)) {
            continue;
        }
        points[count++] = next->at;
        /* What this point will tell need not be asked again in the same batch. */
        for (int i = 0; i < p.count; i++) {
            if (p.prospects[i].promise > 0) {
                p.prospects[i].promise *=
                    1 - surrogate_likeness(model, &p.prospects[i].at, &next->at);
            }
        }
    }
    return count;
}
