/* Finding and removing control-flow edges, which both value.c and block.c need. */
#include "ir/edges.h"

unsigned lw_predecessor_index(const lw_block *block, const lw_block *predecessor)
{
    /* Searches from both ends, since passes visit the edges of a block with many predecessors in
     * forward or reverse order. */
    lw_block *const *items = block->predecessors.items;
    unsigned count = block->predecessors.count;
    for (unsigned low = 0, high = count; low < high; low++) {
        if (items[low] == predecessor)
            return low;
        if (items[--high] == predecessor)
            return high;
    }
    return count;
}

void lw_remove_predecessor(lw_block *block, const lw_block *predecessor)
{
    unsigned index = lw_predecessor_index(block, predecessor);
    lw_block *moved = lw_list_pop(&block->predecessors);
    block->predecessors.items[index] = moved;
    lw_for_each_phi (phi, block)
        phi->operands[index] = phi->operands[--phi->operand_count];
    lw_invalidate_analyses(predecessor->function);
}

void lw_remove_outgoing_edges(lw_block *block)
{
    while (block->successors.count)
        lw_remove_predecessor(lw_list_pop(&block->successors), block);
}

void lw_keep_only_successor(lw_block *block, unsigned index)
{
    for (unsigned i = block->successors.count; i-- > 0;)
        if (i != index)
            lw_remove_predecessor(block->successors.items[i], block);
    block->successors.items[0] = block->successors.items[index];
    block->successors.count = 1;
    block->last->opcode = LW_OP_JUMP;
    block->last->operand_count = 0;
}
