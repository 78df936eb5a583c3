/* Constant trip counts. */
#pragma once

#include <lanewise/analysis.h>

/* `exiting` runs in every iteration, and exits the loop once the back edge has been taken `count`
 * times. Other exits may be taken sooner. `exiting` is null if there is no such block. */
typedef struct {
    const lw_block *exiting;
    unsigned continue_successor;
    uint32_t count;
} lw_trip_count;

/* `loop` must have a preheader and a latch. Counts above `limit` are not found. */
lw_trip_count lw_find_trip_count(const lw_loop *loop, uint32_t limit);
