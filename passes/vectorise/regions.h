/* The parallel regions of a kernel, from which loop_over_items builds the work-item loops.
 *
 * A parallel region is a single-entry, single-exit range of blocks without a barrier. It runs once
 * for each iteration of its work-item loops, on one or more interleaved vectors of work-items
 * (parts). The phis of its first block and the terminator of its last stay outside those loops, and
 * execute once for the work-group. */
#pragma once

#include "passes/vectorise/lanes.h"

enum {
    LW_MAX_USUAL_INTERLEAVE = 4, /* the usual limit */
    LW_MAX_INTERLEAVE = 8,       /* only without context arrays */
    LW_MAX_GUARDS = 16,

    LW_NO_SLOT = -1,
};

typedef struct {
    uint32_t first, last;   /* positions in the function's order */
    lw_value_list live_out; /* its values that later regions reload */
    bool is_per_item;       /* false: it is uniform, and runs once */
} lw_parallel_region;

typedef struct {
    uint8_t dimensions; /* those in which it varies, a bit each; 0 if it is uniform */
    uint8_t cost;       /* of rematerialising it; 0 if that is impossible */
    uint8_t chain;      /* its dependence depth in one loop iteration; a float counts 2 */
    bool is_polynomial; /* in the ids */
    bool is_hoisted;    /* uniform, and computed before the loops of its region */
    bool escapes;       /* it is used outside its region */
    int32_t slot;       /* in a vector's context or, if it is uniform, the group's */
} lw_item_value;

typedef struct {
    lw_function *function;
    lw_arena *arena;
    unsigned lanes, lane_dimension;
    unsigned extents[LW_DIMENSIONS];    /* of a vector */
    unsigned vector_dimensions;         /* those in which its lanes differ, a bit each */
    uint32_t local_size[LW_DIMENSIONS]; /* 0 where it is not known */
    bool has_barrier;
    LW_LIST(lw_parallel_region) regions;
    uint32_t *region_of;   /* by block id */
    lw_item_value *values; /* by id */
    const lw_affine *affine;
    uint32_t context_bytes, group_bytes;
} lw_region_plan;

void lw_find_regions(lw_region_plan *plan);

/* Whether it is one of the phis that stay outside the regions. */
bool lw_is_group_phi(const lw_region_plan *plan, const lw_value *value);

/* Whether the work-item loops of `region` compute `value`. */
bool lw_region_defines(const lw_region_plan *plan, const lw_parallel_region *region,
                       const lw_value *value);

/* Whether the region that ends in `from` must store a new value in the slot of `phi`. */
bool lw_needs_phi_copy(const lw_region_plan *plan, const lw_instruction *phi, const lw_block *from);

/* Returns the mask that the region's final branch reduces with `any`, or null if that branch is
 * uniform. */
lw_value *lw_get_group_vote(const lw_region_plan *plan, const lw_parallel_region *region);

/* Masks are saved as i32. */
static inline lw_type lw_get_saved_type(const lw_value *value)
{
    return value->type == LW_I1 ? LW_I32 : value->type;
}

/* A comparison, and its expected outcome in all lanes of most iterations. */
typedef struct {
    lw_instruction *compare;
    bool outcome;
} lw_guard;

/* How to iterate over a region. An iteration whose guards are all satisfied runs the unmasked,
 * interleaved version, which assumes them. Any other runs the masked version, one vector at a
 * time. */
typedef struct {
    unsigned interleave_factor, dimension; /* `dimension` is the interleaved one */
    lw_guard guards[LW_MAX_GUARDS];
    unsigned guard_count;
    bool has_fast_copy;
    /* Work-items from this local id on, in the vectorised dimension, are inactive; or null. */
    lw_value *inactive_from;
} lw_item_schedule;

lw_item_schedule lw_schedule_items(const lw_region_plan *plan, const lw_parallel_region *region,
                                   const lw_capabilities *capabilities);

/* Returns 1 or 0 if the guards decide `compare`, and otherwise -1. */
int lw_get_guarded_outcome(const lw_item_schedule *schedule, const lw_instruction *compare);
