/* Affine analysis: the coefficient, or stride, of each value in each work-item id and in the
 * iteration number of its innermost loop. It changes no instruction.
 *
 * A stride is an estimate, which may decide only profitability, unless it is exact. An estimate
 * looks through clamps, phis and narrow integers, and assumes that memory does not change. */
#pragma once

#include <lanewise/analysis.h>
#include <lanewise/launch.h>

/* The value varies, but not by a constant of at most 31 bits. */
constexpr int32_t LW_UNKNOWN_STRIDE = INT32_MIN;

/* An axis is the dimension of an id, or else LW_LOOP_AXIS. */
enum {
    LW_LOOP_AXIS = LW_DIMENSIONS,
    LW_AXIS_COUNT,
};

typedef struct {
    int32_t value; /* in bytes for a pointer */
    bool is_exact; /* the difference between adjacent points is always `value`, modulo 2^32 */
} lw_stride;

typedef struct lw_affine lw_affine;

/* The result covers the values that exist now, and is valid until an edge changes. */
const lw_affine *lw_analyse_affine(lw_function *function, lw_arena *arena);

/* Between work-items that are adjacent in `dimension`, in the same iteration of every loop. */
lw_stride lw_get_id_stride(const lw_affine *affine, const lw_value *value, unsigned dimension);

/* Between consecutive iterations of `loop`, in one work-item. It is unknown for a value that an
 * inner loop defines. */
lw_stride lw_get_loop_stride(const lw_affine *affine, const lw_value *value, const lw_loop *loop);
