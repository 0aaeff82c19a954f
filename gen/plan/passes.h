/* The planner's passes, in the order in which they run. */
#pragma once

#include "gen/plan/draft.h"
#include "gen/plan/plan.h"

/* What one plan prefers. */
typedef struct {
    const char *name;
    enum {
        INLINE_LITTLE, /* as INLINE_CHEAP, but a contraction's operands are computed just once */
        INLINE_CHEAP,  /* what is cheap, or would not be computed more often */
        INLINE_MUCH,   /* also what is affordable to compute again */
    } inlining;
    enum {
        FUSE_SIBLINGS,  /* statements over the same loops */
        FUSE_ROWS,      /* also row-wise chains and stencil pipelines */
        FUSE_ATTENTION, /* also a large contraction with the rows that consume it */
        FUSE_CHAINS,    /* also any contraction that is consumed row by row */
    } fusing;
} policy;

/* Numbers indices by level, drops dead temporaries, lowers `var` and `mean`, and hoists. */
draft draft_lower(arena *a, const kernel *k, const shape *typical);

/* Gives a statement of its own to each outermost reduction, and to each nested one that is a
 * contraction, a cumsum, a transform, a scatter or independent of a loop around it. Equal ones
 * share a statement. */
void draft_hoist(draft *d);

/* Moves the divisors of a sum's term onto its factors, where that makes a contraction. */
void draft_find_products(draft *d);

/* Gives DATA_RISING to each temporary of integers that follows smoothly from its index. */
void draft_mark_ramps(draft *d);

/* Makes a temporary of a costly term that a reduction and a later statement both compute. */
void draft_share_terms(draft *d);

/* Writes out the short reductions of stencils that feed one another. */
void draft_unroll_windows(draft *d);

/* Finds the matrices that a product with a vector shares with another reduction of the same rows,
 * as a cosine does with a norm. Those products then count as no contractions. */
void draft_find_streams(draft *d);

/* Puts producers in the place of their temporaries. */
void draft_inline(draft *d, const policy *p);

/* Moves a scalar reduction behind the other readers of its temporaries, so that those can join the
 * producers: a loss goes behind its gradient. */
void draft_sink_totals(draft *d);

enum { MAX_MEMBERS = 32 };

/* The stages of one group. */
typedef struct {
    enum { CLUSTER_MAP, CLUSTER_ROWS, CLUSTER_PIPELINE, CLUSTER_TALLY } kind;
    int count;
    int members[MAX_MEMBERS];         /* in rising order */
    int outer_count;                  /* loops that all share, outside a map */
    int outer[MAX_RANK][MAX_MEMBERS]; /* the level of each in each member */
} cluster;

/* Finds the loops that can enclose all the members: each array that they write is read only at the
 * very index of such a loop. */
void cluster_align(const draft *d, cluster *c);

/* Whether the members are element-wise statements over one box, and then scalars whose reductions
 * can take their terms in the same sweep. */
bool cluster_is_tally(const draft *d, const cluster *c);

/* The members that come before the first scalar. */
int cluster_swept_count(const draft *d, const cluster *c);

/* Cuts the stages into clusters, in an order in which they can run. */
int draft_cluster(const draft *d, const policy *p, cluster **clusters);

/* Whether a stage outside the cluster reads `array`. */
bool cluster_exports(const draft *d, const cluster *c, int array);

/* The cluster as a kernel. `*arguments` gets the draft's number for each input and output. */
kernel *cluster_extract(const draft *d, const cluster *c, int **arguments);

/* Cuts in two each kept index that is divided by a constant which its extent is a multiple of. */
kernel *group_divide(arena *a, kernel *k);

/* The same for one index and divisor; NULL if it cannot be done. The index keeps the remainder. */
kernel *group_divide_index(arena *a, const kernel *k, int index, int64_t divisor);

enum { MAX_PARTS = 9 };

/* Gives at most `most` groups over the same arrays that take the place of `k`: its phases, if it
 * has a sum that keeps every nth tap, else `k` itself. */
int group_split_phases(arena *a, kernel *k, int most, kernel **parts);

/* Merges the pixels and channels of a stencil on interleaved images. Gives the groups that take the
 * place of `k`, over the same arrays: `k` itself, or the merged one and up to two for its ends. */
int group_merge_channels(arena *a, kernel *k, kernel *parts[MAX_PARTS]);

/* Merges neighbouring dimensions that are dense and that every access uses alike. */
kernel *group_flatten(arena *a, kernel *k);

/* Numbers the indices by first use, and drops those that no loop binds. */
void group_number_indices(arena *a, kernel *k);
