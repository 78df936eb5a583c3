/* Spin loop analysis: finds the loops that can wait on memory, which is to say whose exit depends
 * on a value that another work-item may write while the loop runs. */
#pragma once

#include <lanewise/analysis.h>

#include "ir/bits.h"

typedef struct {
    /* By block id: the blocks inside a spin loop, at any depth. null if there is no spin loop. */
    lw_bitset *blocks;
    uint32_t block_count; /* the size of `blocks` */
    /* A spin loop polls an address that code after the loop may write, as when a lock is
     * released there. In lock step the lane that holds the lock would wait at the loop's exit for
     * the lanes that are spinning: a SIMT-induced deadlock (ElTantawy and Aamodt, MICRO 2016). */
    bool can_deadlock_in_lock_step;
} lw_spin_loops;

/* The result is a snapshot. May call lw_require_loops. */
lw_spin_loops lw_find_spin_loops(lw_function *function, lw_arena *arena);

/* A transformation must not move such a block out of its loop: it may release a lock that the lanes
 * which stay in the loop are waiting for. */
static inline bool lw_is_in_spin_loop(const lw_spin_loops *spin_loops, const lw_block *block)
{
    return block->id < spin_loops->block_count && lw_bitset_has(spin_loops->blocks, block->id);
}
