/* Merges the straight-line blocks that masking and cloning leave, and folds constant branches.
 * Unlike simplify_branches it moves no instruction, so cold blocks stay cold.
 *
 *     branch true, next, other     =>     %x = load i32 %p
 *   next:
 *     %x = load i32 %p
 */
#include "passes/vectorise/lanes.h"

static bool merge_blocks(lw_function *function, lw_pass_context *)
{
    lw_for_each_block (block, function)
        if (block->last->opcode == LW_OP_BRANCH && lw_is_constant(lw_operand(block->last, 0)))
            lw_keep_only_successor(block, !lw_operand(block->last, 0)->immediate.bits);
    lw_remove_unreachable_blocks(function);

    for (lw_block *block = function->first_block; block; block = block->next) {
        while (block->successors.count == 1 && block->successors.items[0] != block &&
               block->successors.items[0]->predecessors.count == 1)
            lw_merge_with_successor(block);
    }
    return true;
}

const lw_pass lw_merge_blocks_pass = {
    .name = "merge_blocks",
    .summary = "block merging: join straight-line basic blocks",
    .run = merge_blocks,
    .breaks = LW_LOOP_FORMS | LW_FORM_SINGLE_RETURN,
    .takes_masks = true,
};
