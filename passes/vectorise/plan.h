/* Vectorisation plans: the forced and default ones, and the heuristics of plan_vectors. */
#pragma once

#include "passes/passes.h"

/* Returns the plan of `function`, with the target's default layout and width if it has none. */
lw_vector_plan lw_get_plan(const lw_function *function, const lw_capabilities *capabilities);

/* Stores the plan of `kernel`, with LANEWISE_VECTOR_PLAN for the fields that it does not specify.
 */
bool lw_read_forced_plan(const lw_function *kernel, lw_vector_plan *plan, GError **error);

/* Returns the dimension in the set `candidates` in which most accesses are contiguous. It must be
 * clearly cheaper to replace `preferred`. */
unsigned lw_choose_lane_dimension(lw_function *function, unsigned preferred, unsigned candidates,
                                  lw_arena *arena);

/* Whether short rows should share a vector. That turns a contiguous access into a gather if its row
 * stride is unknown or its elements are narrower than 32 bits. */
bool lw_prefers_folded_rows(lw_function *function, unsigned lane_dimension, lw_arena *arena);

/* Whether some load in a loop varies between lanes, but not between rows. */
bool lw_rows_share_data(lw_function *function, unsigned lane_dimension, lw_arena *arena);

/* Whether a kernel mostly follows loaded indices, in divergent loops. */
bool lw_is_pointer_chasing(lw_function *function, lw_arena *arena);

/* Whether vectorising the innermost loops is better than vectorising `dimension`. With
 * `must_serialise`, the alternative is scalar code. */
bool lw_has_only_long_rows(lw_function *function, unsigned dimension, bool must_serialise,
                           lw_arena *arena);
