/* Exit unification: leaves one return, in the last block, which only forward branches reach. On Gen
 * it is the end-of-thread send, and lanes that return early reconverge before it.
 *
 *   early:                early:
 *     return 0              jump exit
 *   late:           =>    late:
 *     return %sum           jump exit
 *                         exit:
 *                           %result = phi i32 [early: 0], [late: %sum]
 *                           return %result
 *
 * `unreachable` also becomes a jump to the exit, and an infinite loop gets an exit edge that is
 * never taken. So every block has a path to the exit, which is then last in any topological order.
 */
#include "ir/bits.h"
#include "passes/passes.h"

static lw_block *build_exit(lw_builder *builder)
{
    lw_function *function = builder->function;
    lw_block *exit = lw_add_block(function, "exit");
    lw_instruction *result = nullptr;
    if (function->return_type != LW_VOID) {
        result = lw_add_phi(exit, function->return_type);
        result->name = "result";
    }
    lw_move_to_end(builder, exit);
    lw_build_return(builder, result);
    return exit;
}

static void redirect_to_exit(lw_builder *builder, lw_block *block, lw_block *exit)
{
    lw_value *result = block->last->operand_count ? lw_operand(block->last, 0) : nullptr;
    builder->location = block->last->location;
    lw_remove(block->last);
    lw_move_to_end(builder, block);
    lw_build_jump(builder, exit);
    if (result)
        lw_set_operand(exit->first, exit->predecessors.count - 1, result);
}

/* Adds `block` and its transitive predecessors to `reaches_exit`. */
static void mark_reaching_blocks(lw_block *block, lw_bitset *reaches_exit, lw_arena *arena)
{
    lw_block_list worklist = {};
    lw_bitset_add(reaches_exit, block->id);
    lw_list_push(arena, &worklist, block);
    while (worklist.count) {
        const lw_block_list *predecessors = &lw_list_pop(&worklist)->predecessors;
        for (unsigned index = 0; index < predecessors->count; index++)
            if (lw_bitset_add(reaches_exit, predecessors->items[index]->id))
                lw_list_push(arena, &worklist, predecessors->items[index]);
    }
}

/* Returns, for each infinite loop, a latch that has only back edges. */
static lw_block_list find_infinite_loops(lw_function *function, const lw_block_list *exiting_blocks,
                                         lw_arena *arena)
{
    lw_bitset *reaches_exit = lw_bitset_new(arena, function->block_count);
    for (unsigned index = 0; index < exiting_blocks->count; index++)
        mark_reaching_blocks(exiting_blocks->items[index], reaches_exit, arena);

    lw_block_list latches = {};
    lw_require_dominators(function);
    for (uint32_t position = function->order.count; position-- > 0;) {
        lw_block *block = function->order.items[position];
        if (lw_bitset_has(reaches_exit, block->id))
            continue;
        lw_list_push(arena, &latches, block);
        mark_reaching_blocks(block, reaches_exit, arena);
    }
    return latches;
}

static void add_exit_edge(lw_builder *builder, lw_block *latch, lw_block *exit)
{
    lw_block *block = latch->successors.count == 1 ? latch : lw_split_edge(latch, 0);
    lw_instruction *jump = block->last;

    /* The jump is converted in place, so that its edge keeps its phi operands. */
    jump->opcode = LW_OP_BRANCH;
    jump->operand_count = 1;
    jump->operands = lw_arena_new(&builder->function->arena, lw_value *, 1);
    lw_set_operand(jump, 0, lw_constant(builder->function, LW_I1, 1));
    lw_add_edge(block, exit);
}

static bool lower_return(lw_function *function, lw_pass_context *context)
{
    bool changed = lw_remove_unreachable_blocks(function);
    lw_block_list exiting_blocks = {};
    lw_for_each_block (block, function)
        if (!block->successors.count)
            lw_list_push(context->scratch, &exiting_blocks, block);
    lw_block_list infinite_latches =
        find_infinite_loops(function, &exiting_blocks, context->scratch);

    if (exiting_blocks.count == 1 && !infinite_latches.count &&
        exiting_blocks.items[0]->last->opcode == LW_OP_RETURN) {
        if (exiting_blocks.items[0] == function->last_block)
            return changed;
        lw_move_block_after(exiting_blocks.items[0], function->last_block);
        return true;
    }

    g_auto(lw_builder) builder = lw_builder_for(function);
    lw_block *exit = build_exit(&builder);
    for (unsigned index = 0; index < exiting_blocks.count; index++)
        redirect_to_exit(&builder, exiting_blocks.items[index], exit);
    for (unsigned index = 0; index < infinite_latches.count; index++)
        add_exit_edge(&builder, infinite_latches.items[index], exit);
    if (exit != function->last_block)
        lw_move_block_after(exit, function->last_block);
    return true;
}

const lw_pass lw_lower_return_pass = {
    .name = "lower_return",
    .summary = "exit unification: leave a single return, in the last block",
    .run = lower_return,
    .makes = LW_FORM_SINGLE_RETURN,
    .breaks = LW_LOOP_FORMS,
};
