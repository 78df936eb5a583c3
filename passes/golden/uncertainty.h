/* Finds the outputs of a run that the IR's semantics leave open. */
#pragma once

#include "passes/golden/inputs.h"

typedef struct {
    const lw_function *function;
    const lw_test_state *input, *output;
    bool allows_rounding;
    bool is_parallel; /* work-items may run in any order, so races and atomics are unspecified */
} lw_reference_run;

typedef struct {
    bool is_undefined; /* the run has a data race, or may fault */
    bool is_exact;     /* all bounds are 0 */
    /* For each argument and the result, and each of its dwords: the largest allowed distance from
     * the reference output. */
    uint32_t **bounds;
} lw_uncertainty;

lw_uncertainty lw_estimate_uncertainty(const lw_reference_run *run, lw_arena *arena);

/* The distance of the dwords with this index, as integers modulo 2^32; for floats, in ulps. */
uint32_t lw_get_dword_distance(const lw_argument *one, const lw_argument *other, size_t index);
