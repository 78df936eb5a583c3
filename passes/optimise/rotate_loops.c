/* Loop rotation: moves a loop's exit condition from its header to its latch, with a copy before the
 * loop as a guard. An iteration then costs one branch, and the body is guaranteed to execute, which
 * lets LICM hoist its loads.
 *
 *     jump test                           %any = compare less_signed i32 0, %n
 *   test:                                 branch %any, body, done
 *     %i = phi i32 [entry: 0], [body: %next]
 *     %more = compare less_signed i32 %i, %n
 *     branch %more, body, done      =>  body:
 *   body:                                 %i = phi i32 [entry: 0], [body: %next]
 *     %next = add i32 %i, 1               %next = add i32 %i, 1
 *     jump test                           %more = compare less_signed i32 %next, %n
 *                                         branch %more, body, done
 */
#include "ir/clone.h"
#include "ir/ssa.h"
#include "passes/passes.h"

enum {
    MAX_HEADER_SIZE = 24
};

static bool is_exiting_block(const lw_loop *loop, const lw_block *block)
{
    for (unsigned i = 0; i < block->successors.count; i++)
        if (!lw_loop_contains(loop, block->successors.items[i]))
            return true;
    return false;
}

/* Looks through an empty latch to the exiting block before it. */
static bool is_rotated(const lw_loop *loop)
{
    const lw_block *latch = loop->latch;
    if (latch->first->opcode == LW_OP_JUMP && latch->predecessors.count == 1)
        latch = latch->predecessors.items[0];
    return is_exiting_block(loop, latch);
}

static lw_block *get_loop_body(const lw_loop *loop)
{
    lw_block *const *successors = loop->header->successors.items;
    return successors[lw_loop_contains(loop, successors[0]) ? 0 : 1];
}

/* A barrier or call is convergent: it must not be duplicated, as all work-items of a group must
 * reach the same one. */
static bool can_rotate(const lw_loop *loop)
{
    const lw_block *header = loop->header;
    if (header->last->opcode != LW_OP_BRANCH || !is_exiting_block(loop, header) ||
        is_rotated(loop) || get_loop_body(loop)->predecessors.count != 1)
        return false;
    unsigned size = 0;
    for (const lw_instruction *instruction = lw_first_after_phis(header); instruction;
         instruction = instruction->next)
        if (++size > MAX_HEADER_SIZE || instruction->opcode == LW_OP_BARRIER ||
            instruction->opcode == LW_OP_CALL)
            return false;
    return true;
}

static void rotate_loop(const lw_loop *loop, lw_builder *builder, lw_cloner *cloner,
                        lw_ssa_repair *repair)
{
    lw_block *guard = loop->preheader, *header = loop->header;
    get_loop_body(loop)->unroll = header->unroll;
    header->unroll = LW_UNROLL_DEFAULT;

    lw_for_each_phi (phi, header)
        lw_map_value(cloner, phi, lw_phi_operand(phi, guard));
    lw_remove(guard->last);
    lw_move_to_end(builder, guard);
    lw_for_each_instruction (original, header) {
        if (original->opcode != LW_OP_PHI)
            lw_clone_folded(cloner, builder, original);
        if (original->type != LW_VOID)
            lw_ssa_add_copy(repair, original, guard, lw_get_mapped_value(cloner, original));
    }
    for (unsigned i = 0; i < 2; i++) {
        lw_block *target = header->successors.items[i];
        lw_add_edge(guard, target);
        lw_for_each_phi (phi, target)
            lw_set_operand(phi, phi->operand_count - 1, lw_phi_operand(phi, header));
    }
    /* The next loop may use these values, and must not map them to the guard's copies. */
    lw_for_each_instruction (original, header)
        lw_map_value(cloner, original, nullptr);
}

static bool rotate_loops(lw_function *function, lw_pass_context *context)
{
    lw_require_loops(function);
    LW_LIST(const lw_loop *) candidates = {};
    for (unsigned i = 0; i < function->loops.count; i++)
        if (can_rotate(function->loops.items[i]))
            lw_list_push(context->scratch, &candidates, function->loops.items[i]);
    if (!candidates.count)
        return false;

    g_auto(lw_builder) builder = lw_builder_for(function);
    lw_cloner cloner = lw_create_cloner(function, function, context->scratch);
    lw_ssa_repair repair = {.ssa = {.function = function, .arena = context->scratch}};
    for (unsigned i = 0; i < candidates.count; i++)
        rotate_loop(candidates.items[i], &builder, &cloner, &repair);

    /* SSA repair recomputes dominators but not loops, so those in `candidates` are still valid. */
    lw_ssa_repair_uses(&repair);
    for (unsigned i = candidates.count; i-- > 0;) {
        const lw_block *header = candidates.items[i]->header;
        if (header->predecessors.items[0]->last->opcode == LW_OP_JUMP)
            lw_merge_with_successor(header->predecessors.items[0]);
    }
    return true;
}

const lw_pass lw_rotate_loops_pass = {
    .name = "rotate_loops",
    .summary = "loop rotation: move the exit condition to the latch, behind a guard",
    .run = rotate_loops,
    .needs = LW_FORM_SIMPLE_LOOPS,
    .breaks = LW_LOOP_FORMS | LW_FORM_SCALAR,
};
