/* Gives the uniform operand of a loop's exit condition its own branch, so that it stays a scalar
 * comparison and never becomes a mask.
 *
 *   %go = and i1 %counting, %near   =>     branch %counting, test, done
 *   branch %go, loop, done               test:
 *                                          branch %near, loop, done
 */
#include <lanewise/shapes.h>

#include "passes/vectorise/lanes.h"

typedef struct {
    lw_block *block;
    lw_value *uniform, *varying;
    unsigned exit; /* the successor that leaves the loop */
} exit_split;

/* Returns the successor by which either operand of the condition alone exits the loop, or -1. */
static int find_joint_exit(const lw_block *block)
{
    if (!block->loop || block->last->opcode != LW_OP_BRANCH)
        return -1;
    lw_opcode opcode = lw_operand(block->last, 0)->opcode;
    unsigned exit = opcode == LW_OP_AND;
    return (opcode == LW_OP_AND || opcode == LW_OP_OR) &&
                   !lw_loop_contains(block->loop, block->successors.items[exit]) &&
                   lw_loop_contains(block->loop, block->successors.items[!exit])
               ? (int)exit
               : -1;
}

static bool split_exits(lw_function *function, lw_pass_context *context)
{
    lw_require_loops(function);
    const lw_shapes *shapes = nullptr;
    LW_LIST(exit_split) splits = {};
    for (uint32_t i = 0; function->is_kernel && i < function->order.count; i++) {
        lw_block *block = function->order.items[i];
        int exit = find_joint_exit(block);
        if (exit < 0)
            continue;
        shapes = shapes ? shapes : lw_analyse_shapes(function, context->scratch, nullptr);
        const lw_value *condition = lw_operand(block->last, 0);
        unsigned side = lw_is_uniform(shapes, lw_operand(condition, 1));
        if (lw_is_uniform(shapes, lw_operand(condition, !side)) !=
            lw_is_uniform(shapes, lw_operand(condition, side)))
            lw_list_push(context->scratch, &splits,
                         (exit_split){block, lw_operand(condition, side),
                                      lw_operand(condition, !side), (unsigned)exit});
    }
    g_auto(lw_builder) builder = lw_builder_for(function);
    for (unsigned i = 0; i < splits.count; i++) {
        const exit_split *each = &splits.items[i];
        lw_split_branch(&builder, each->block, each->uniform, each->varying, each->exit);
    }
    return splits.count > 0;
}

const lw_pass lw_split_exits_pass = {
    .name = "split_exits",
    .summary = "exit condition splitting: branch separately on its uniform part",
    .run = split_exits,
    .needs = LW_FORM_REDUCIBLE | LW_LOOP_FORMS,
    .breaks = LW_FORM_SINGLE_RETURN,
};
