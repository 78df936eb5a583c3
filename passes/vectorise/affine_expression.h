/* An integer as an affine expression: uniform terms, a constant, and a multiple of each bit of the
 * lane index. */
#pragma once

#include "passes/vectorise/lanes.h"

enum {
    LW_MAX_TERMS = 8,
    LW_LANE_BITS = 6, /* enough for all interleaved parts */
};

/* The expression is modulo the width of `type`. The caller initialises the first group of
 * fields. */
typedef struct {
    lw_builder *builder;
    const lw_bitset *varying;
    unsigned lanes;
    lw_type type;
    bool keeps_varying; /* varying values are ordinary terms: no stride and no checks */
    /* N + 1 assumes that a non-constant mask, shift or divisor operates on bit N of the lane index.
     * 0 assumes that it operates above all those bits. */
    unsigned small_case;

    struct lw_term {
        lw_value *value; /* at least as wide as the sum */
        uint64_t factor;
    } terms[LW_MAX_TERMS];
    unsigned term_count;
    uint64_t constant, stride;
    uint64_t bit_offsets[LW_LANE_BITS]; /* what each bit of the lane adds, beyond the stride */
    bool has_small_cases;               /* another `small_case` would give another expression */
    /* The assumptions, which lw_build_affine_check turns into a runtime check. */
    struct lw_bound {
        lw_value *value;
        bool is_signed;
        uint64_t low, high; /* with the sign bit flipped if it is signed, so that they compare */
    } bounds[LW_MAX_TERMS];
    unsigned bound_count;
    lw_value *condition;
    bool has_failed;                    /* an operand is not affine in the lane */
    const lw_value *non_affine_operand; /* that operand, for remarks */
} lw_affine_expression;

/* Adds `factor` times `value`, sign-extended if it is narrower. It may build at the cursor. */
void lw_add_to_expression(lw_affine_expression *sum, lw_value *value, uint64_t factor);

/* Builds the terms plus `constant`. Loop-invariant terms are summed first, so that they can be
 * hoisted. */
lw_value *lw_build_terms(const lw_affine_expression *sum, uint64_t constant);

/* Stores the stride, and returns whether it is regular and fits in 16 bits. */
bool lw_get_small_stride(const lw_affine_expression *sum, int32_t *stride);

/* What each lane adds to the terms and the constant. */
lw_value *lw_build_lane_offsets(const lw_affine_expression *sum);

/* Assumes that `compare` has `outcome` in every lane. Returns false, and leaves `sum` unchanged,
 * unless one operand is uniform and the other increases with the lane. */
bool lw_require_in_all_lanes(lw_affine_expression *sum, const lw_instruction *compare,
                             bool outcome);

/* Builds the uniform condition under which `sum` is valid. Returns null if it always is. */
lw_value *lw_build_affine_check(lw_affine_expression *sum);
