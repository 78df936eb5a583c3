#define GROUP 256

/* The minimum-cost path down `steps` rows of a grid, moving at most one column per row. Groups
 * overlap, because a group's range of valid columns shrinks by one on each side with each row. */
__kernel void pathfinder(__global const int *costs, __global const int *before,
                         __global int *after, int columns, int first_row, int steps)
{
    __local int best[GROUP];
    int lid = get_local_id(0);
    int x = get_group_id(0) * (GROUP - 2 * steps) - steps + lid;
    bool inside = x >= 0 && x < columns;

    best[lid] = inside ? before[x] : INT_MAX;
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int step = 0; step < steps; step++) {
        bool active = inside && lid > step && lid < GROUP - 1 - step;
        int total = 0;
        if (active) {
            int cheapest = min(min(best[lid - 1], best[lid + 1]), best[lid]);
            total = cheapest + costs[(first_row + step) * columns + x];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (active)
            best[lid] = total;
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    if (inside && lid >= steps && lid < GROUP - steps)
        after[x] = best[lid];
}
