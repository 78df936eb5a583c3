/* The loop cloning for unroll_loops. */
#pragma once

#include "ir/analysis/trip_count.h"
#include "ir/clone.h"
#include "ir/ssa.h"

/* Unrolls any loops of one function that do not contain each other. The block positions and loop
 * analysis must not be recomputed between calls. */
typedef struct lw_unroller lw_unroller;

lw_unroller *lw_unroller_new(lw_function *function, lw_arena *arena);

/* Replaces `loop` with a copy of each of its iterations. */
void lw_unroll_fully(lw_unroller *state, const lw_loop *loop, lw_trip_count trip_count);

/* Replaces `loop` with one whose body is `factor` iterations. With a trip count, only the copy in
 * which the exit can be taken keeps its condition. */
void lw_unroll_partially(lw_unroller *state, const lw_loop *loop, lw_trip_count trip_count,
                         unsigned factor);

/* Repairs SSA form for the uses after the loops, and removes the original loops. */
void lw_unroller_finish(lw_unroller *state);

/* Frees what is not in the arena. */
void lw_unroller_clear(lw_unroller *state);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lw_unroller, lw_unroller_clear)
