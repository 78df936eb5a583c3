/* Helpers shared by value.c and block.c. */
#pragma once

#include <lanewise/ir.h>

/* The capacity of a phi's operand array is a power of two, so adding an edge takes amortised
 * constant time. */
static inline unsigned lw_get_phi_capacity(unsigned count)
{
    return count <= 2 ? 2 : 2U << (31 - __builtin_clz(count - 1));
}

static inline void lw_invalidate_analyses(lw_function *function)
{
    function->has_dominators = function->has_loops = false;
}

/* Removes one incoming edge and its phi operands, but not the entry in the successor list. */
void lw_remove_predecessor(lw_block *block, const lw_block *predecessor);
void lw_remove_outgoing_edges(lw_block *block);
