/* The state of loop_over_items, and the cloning of a parallel region for one iteration. */
#pragma once

#include "passes/vectorise/regions.h"

typedef struct {
    uint32_t copy; /* which copy of a region these belong to */
    lw_value *parts[LW_MAX_INTERLEAVE];
} lw_iteration_value;

typedef struct {
    lw_region_plan plan;
    lw_pass_context *context;
    lw_builder *builder;
    lw_block **old_blocks; /* by position */
    lw_value *sizes[LW_DIMENSIONS];
    lw_value *contexts, *group_context, *votes;

    /* By the old ids. */
    lw_value **group_values; /* uniform values, outside the work-item loops */
    lw_iteration_value *iteration_values;
    lw_block **block_copies;
    uint32_t copy_count;
} lw_item_loops;

typedef struct {
    const lw_parallel_region *region;
    unsigned interleave_factor, dimension;
    lw_value *first[LW_DIMENSIONS]; /* the local ids of the first work-item */
    const lw_item_schedule *guards; /* those that are assumed, or null */
    bool needs_tail_mask;           /* some lanes may be past the end of the work-group */
} lw_item_iteration;

static inline lw_value *lw_get_group_value(const lw_item_loops *self, lw_value *old)
{
    return old->block ? self->group_values[old->id] : old;
}

lw_value *lw_build_reload(lw_builder *builder, lw_type type, lw_value *address);

/* The iteration's guards are satisfied if the result, which is uniform, is true, and `failure` is
 * false in every lane. */
lw_value *lw_build_guards(lw_item_loops *loops, const lw_item_iteration *iteration,
                          lw_value **failure);

/* Builds at the cursor, and leaves it at the unterminated end of the copy. A region that is not per
 * item also sets `group_values`. */
void lw_copy_region(lw_item_loops *loops, const lw_item_iteration *iteration);
