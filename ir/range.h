/* A validated NDRange with all sizes resolved, from which every kernel launch starts. */
#pragma once

#include <lanewise/launch.h>

typedef struct {
    const uint32_t *required_local_size; /* the kernel's three sizes; null or zeroes for none */
    uint64_t max_group_size;             /* in work-items */
    uint64_t id_limit;                   /* offset + size may not exceed this; 0 for 64 bits */
} lw_range_limits;

/* Unused dimensions have size 1 and offset 0. A global size of 0 makes a grid without groups. */
typedef struct {
    unsigned dimensions;
    uint64_t global_size[LW_DIMENSIONS];
    uint64_t local_size[LW_DIMENSIONS];
    uint64_t global_offset[LW_DIMENSIONS];
    uint64_t group_count[LW_DIMENSIONS];
    uint64_t group_size; /* work-items in a group */
    uint64_t groups;     /* in all dimensions together */
} lw_grid;

bool lw_resolve_range(const lw_range *range, const lw_range_limits *limits, lw_grid *grid,
                      GError **error);

/* Updates the progress counters that other threads may read. `statistics` may be null. */
static inline void lw_count_groups(lw_statistics *statistics, uint64_t launched_count,
                                   uint64_t finished_count)
{
    if (!statistics)
        return;
    __atomic_fetch_add(&statistics->groups, launched_count, __ATOMIC_RELAXED);
    __atomic_fetch_add(&statistics->finished_groups, finished_count, __ATOMIC_RELAXED);
}

/* Delinearises `index` in a space of `sizes`, with dimension 0 varying fastest. */
static inline void lw_delinearise_index(uint64_t index, const uint64_t sizes[LW_DIMENSIONS],
                                        uint64_t coordinates[LW_DIMENSIONS])
{
    coordinates[0] = index % sizes[0];
    coordinates[1] = index / sizes[0] % sizes[1];
    coordinates[2] = index / sizes[0] / sizes[1];
}
