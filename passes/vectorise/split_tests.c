/* Gives each conjunct of a condition its own branch, so that none is materialised in a register.
 *
 *   %both = and i1 %low, %high   =>     branch %low, test, slow
 *   branch %both, fast, slow          test:
 *                                       branch %high, fast, slow
 *
 * In a scalar kernel conditions are data-dependent, and two such branches are harder to predict
 * than one. So they are split only if they guard cold code. */
#include "passes/vectorise/lanes.h"

static bool can_split(const lw_block *block, const lw_pass_context *context)
{
    if (block->last->opcode != LW_OP_BRANCH)
        return false;
    const lw_value *condition = lw_operand(block->last, 0);
    return condition->opcode == LW_OP_AND && condition->block->loop == block->loop &&
           (block->successors.items[1]->is_cold ||
            lw_get_items_per_vector(block->function, context) > 1);
}

static bool split_tests(lw_function *function, lw_pass_context *context)
{
    lw_require_loops(function);
    LW_LIST(lw_block *) worklist = {};
    for (uint32_t i = 0; i < function->order.count; i++)
        if (function->order.items[i]->loop && can_split(function->order.items[i], context))
            lw_list_push(context->scratch, &worklist, function->order.items[i]);

    /* Conjunctions are built left-associated, so only the left operand is split further. */
    g_auto(lw_builder) builder = lw_builder_for(function);
    lw_value_list conjuncts = {};
    for (unsigned i = 0; i < worklist.count; i++) {
        lw_block *block = worklist.items[i];
        const lw_loop *loop = block->loop;
        lw_value *condition = lw_operand(block->last, 0);
        for (; condition->opcode == LW_OP_AND && condition->block->loop == loop;
             condition = lw_operand(condition, 0))
            lw_list_push(context->scratch, &conjuncts, lw_operand(condition, 1));
        for (; conjuncts.count; condition = lw_list_pop(&conjuncts))
            block = lw_split_branch(&builder, block, condition,
                                    conjuncts.items[conjuncts.count - 1], 1);
    }
    return worklist.count > 0;
}

const lw_pass lw_split_tests_pass = {
    .name = "split_tests",
    .summary = "branch condition splitting: one branch for each conjunct in a loop",
    .run = split_tests,
    .breaks = LW_LOOP_FORMS | LW_FORM_SINGLE_RETURN,
    .takes_masks = true,
};
