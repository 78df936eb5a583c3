#include "ir/range.h"

#include <inttypes.h>
#include <stdckdint.h>

enum {
    PREFERRED_GROUP_SIZE = 256
};

/* Returns the largest divisor of `size` up to `max_divisor`, preferring multiples of `multiple`. */
static uint64_t find_best_divisor(uint64_t size, uint64_t max_divisor, uint64_t multiple)
{
    for (uint64_t divisor = max_divisor - max_divisor % multiple; divisor; divisor -= multiple)
        if (size % divisor == 0)
            return divisor;
    return find_best_divisor(size, max_divisor, 1);
}

static void select_local_size(lw_grid *grid, uint64_t max_group_size)
{
    uint64_t max_divisor = CLAMP(max_group_size, 1, PREFERRED_GROUP_SIZE);
    for (unsigned dimension = 0; dimension < LW_DIMENSIONS; dimension++) {
        uint64_t size = MAX(grid->global_size[dimension], 1);
        grid->local_size[dimension] =
            find_best_divisor(size, MIN(max_divisor, size), dimension ? 1 : LW_LANES);
        max_divisor /= grid->local_size[dimension];
    }
}

static bool resolve_local_size(lw_grid *grid, bool is_specified, const lw_range_limits *limits,
                               GError **error)
{
    const uint32_t *required = limits->required_local_size;
    if (!required || !required[0]) {
        if (!is_specified)
            select_local_size(grid, limits->max_group_size);
        return true;
    }
    for (unsigned dimension = 0; dimension < LW_DIMENSIONS; dimension++) {
        if (is_specified && grid->local_size[dimension] != required[dimension])
            return lw_fail(error, LW_ERROR_INVALID,
                           "the kernel requires a local size of %u x %u x %u", required[0],
                           required[1], required[2]);
        grid->local_size[dimension] = required[dimension];
    }
    return true;
}

static bool count_groups(lw_grid *grid, const lw_range_limits *limits, GError **error)
{
    uint64_t id_limit = limits->id_limit ? limits->id_limit : UINT64_MAX, work_item_count = 1;
    grid->group_size = grid->groups = 1;
    for (unsigned dimension = 0; dimension < LW_DIMENSIONS; dimension++) {
        uint64_t global = grid->global_size[dimension], local = grid->local_size[dimension];
        if (!local || global % local)
            return lw_fail(error, LW_ERROR_INVALID,
                           "the local size %" PRIu64 " does not divide the global size %" PRIu64
                           " in dimension %u",
                           local, global, dimension);
        if (global > id_limit || grid->global_offset[dimension] > id_limit - global)
            return lw_fail(error, LW_ERROR_LIMIT,
                           "global offset plus size exceeds %" PRIu64 " in dimension %u", id_limit,
                           dimension);
        if (ckd_mul(&grid->group_size, grid->group_size, local) ||
            grid->group_size > limits->max_group_size)
            return lw_fail(error, LW_ERROR_LIMIT, "a group may have %" PRIu64 " work-items at most",
                           limits->max_group_size);
        if (ckd_mul(&work_item_count, work_item_count, global))
            return lw_fail(error, LW_ERROR_LIMIT, "the range has 2^64 work-items or more");
        grid->group_count[dimension] = global / local;
        grid->groups *= global / local;
    }
    return true;
}

bool lw_resolve_range(const lw_range *range, const lw_range_limits *limits, lw_grid *grid,
                      GError **error)
{
    if (range->dimensions < 1 || range->dimensions > LW_DIMENSIONS)
        return lw_fail(error, LW_ERROR_INVALID, "a range has 1 to 3 dimensions, not %u",
                       range->dimensions);
    *grid = (lw_grid){
        .dimensions = range->dimensions,
        .global_size = {1, 1, 1},
        .local_size = {1, 1, 1},
    };
    bool has_local_size = false;
    for (unsigned dimension = 0; dimension < range->dimensions; dimension++) {
        grid->global_size[dimension] = range->global_size[dimension];
        grid->local_size[dimension] = range->local_size[dimension];
        grid->global_offset[dimension] = range->global_offset[dimension];
        has_local_size |= range->local_size[dimension] != 0;
    }
    return resolve_local_size(grid, has_local_size, limits, error) &&
           count_groups(grid, limits, error);
}
