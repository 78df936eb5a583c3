/* Induction variables, reductions and exit conditions. These queries change nothing, and need
 * lw_require_loops. trip_count.h finds constant trip counts. */
#pragma once

#include <lanewise/analysis.h>

static inline bool lw_is_loop_invariant(const lw_loop *loop, const lw_value *value)
{
    return !value->block || !lw_loop_contains(loop, value->block);
}

/* A scalar phi in a loop header, whose value on the only back edge is `increment`: an add, subtract
 * or offset of the phi by `step`. */
typedef struct {
    lw_instruction *phi, *increment;
    lw_value *step;
    int64_t constant_step; /* negated for a subtract; 0 unless `step` is a constant */
} lw_recurrence;

/* The first accepts any step. The second accepts a basic induction variable, whose step is loop
 * invariant. `value` may be any value. */
bool lw_match_recurrence(const lw_value *value, lw_recurrence *recurrence);
bool lw_match_induction(const lw_value *value, lw_recurrence *recurrence);

/* Whether `value` is a header phi in a cycle of one associative and commutative operation, and no
 * value of the cycle has another use in the loop. A float addition must be LW_RELAXED. */
bool lw_is_reduction(const lw_value *value);

/* A symbolic trip count: the loop continues while `condition(x, bound)`, where x is the increment
 * of `induction` or, with `compares_phi`, its phi. The step is a non-zero constant. */
typedef struct {
    lw_recurrence induction;
    lw_value *bound; /* loop invariant */
    lw_condition condition;
    bool compares_phi;
} lw_exit_condition;

/* Matches the branch that ends `block`, exactly one of whose edges must leave `loop`. */
bool lw_match_exit_condition(const lw_loop *loop, const lw_block *block, lw_exit_condition *exit);
