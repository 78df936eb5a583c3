/* Finds the operations that must complete before a thread ends, by forward data-flow analysis. */
#pragma once

#include "backend/gen/isa/instruction.h"

typedef enum {
    /* Gen9: the flag register was written and has not been read since. */
    LW_GEN_UNREAD_F0 = 1 << 0,
    LW_GEN_UNREAD_F1 = 1 << 1,
    /* Gen12LP: memory was written and no committing fence has followed. Scratch is global. */
    LW_GEN_UNFENCED_GLOBAL = 1 << 2,
    LW_GEN_UNFENCED_LOCAL = 1 << 3,
} lw_gen_pending_state;

/* Returns, for each instruction, the lw_gen_pending_state bits that are set on any path to it. The
 * caller frees the array. `jip` and `uip` must be instruction indices of at most `count`. */
uint8_t *lw_gen_compute_pending_states(lw_gen_platform platform,
                                       const lw_gen_instruction *instructions, size_t count);
