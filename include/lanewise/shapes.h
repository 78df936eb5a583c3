/* Uniformity (divergence) analysis. A value's "shape" says whether it is uniform, affine in the
 * lane index, or varying across the lanes of one thread.
 *
 * Results describe the lanes that are active where a value is defined. They assume that a thread
 * executes its blocks in function->order (see lw_require_loops), and that lanes reconverge as early
 * as that order allows: at the first block that both are waiting for. */
#pragma once

#include <lanewise/analysis.h>

LW_BEGIN_DECLS

/* Assumptions about the target's mapping of work-items to lanes. All zeroes is always safe. */
typedef struct {
    /* Lane N has the local id of lane 0 plus N in dimension 0, and the same in the others. */
    bool consecutive_lanes;
    bool ids_fit_31_bits;         /* every global id is below 2^31 */
    uint32_t local_id_alignment;  /* divides lane 0's local id; a power of two, 0 counts as 1 */
    uint32_t global_id_alignment; /* the same for its global id */
    uint32_t lane_count;          /* 0 counts as 16 */
} lw_shape_facts;

typedef enum {
    LW_SHAPE_UNIFORM, /* the same in all lanes */
    LW_SHAPE_STRIDED, /* affine: increases by `stride` from each lane to the next */
    LW_SHAPE_VARYING,
} lw_shape_kind;

typedef struct {
    uint8_t kind; /* lw_shape_kind */
    /* Lane 0 is a multiple of 2 to this power. Meaningless for a varying value. */
    uint8_t alignment_log2;
    /* The value does not wrap, as a signed or unsigned number, between active lanes. An inactive
     * lane 0 may have wrapped, so derive a base address from an active lane, or compute it in the
     * wide type. */
    bool no_signed_wrap, no_unsigned_wrap;
    uint64_t maximum; /* an unsigned upper bound for the active lanes */
    int64_t stride;   /* modulo the type's width, sign-extended; 0 unless strided */
} lw_shape;

typedef struct lw_shapes lw_shapes;

/* The function must be reducible and in LCSSA form. `assumptions` may be null. The result is
 * allocated from `arena`, and is valid until an edge changes. Values created later are treated as
 * varying, unless they are leaves. */
lw_shapes *lw_analyse_shapes(lw_function *function, lw_arena *arena,
                             const lw_shape_facts *assumptions);

/* A pointer to private memory is an offset in each lane's own stack, so it may be uniform. */
lw_shape lw_shape_of(const lw_shapes *shapes, const lw_value *value);

static inline bool lw_is_uniform(const lw_shapes *shapes, const lw_value *value)
{
    return lw_shape_of(shapes, value).kind == LW_SHAPE_UNIFORM;
}

/* Returns true if the block ends in a divergent branch. */
bool lw_branch_diverges(const lw_shapes *shapes, const lw_block *block);

/* Returns true if the block is in divergent control flow: some lanes that entered the function may
 * be inactive. */
bool lw_block_is_partial(const lw_shapes *shapes, const lw_block *block);

/* Returns true if lanes may exit the loop in different iterations. */
bool lw_loop_diverges(const lw_shapes *shapes, const lw_loop *loop);

LW_END_DECLS
