/* CFG simplification (LLVM's SimplifyCFG) and jump threading: folds constant branches, removes
 * empty blocks, merges straight-line blocks and if-converts short conditionals. It duplicates no
 * instruction, and so no barrier.
 *
 *     branch %a, second, test             branch %a, second, no
 *   second:                             second:
 *     %b = load i1 %p                     %b = load i1 %p
 *     jump test                     =>    branch %b, yes, no
 *   test:
 *     %both = phi i1 [first: false], [second: %b]
 *     branch %both, yes, no
 */
#include "ir/analysis/spin_loops.h"
#include "ir/bits.h"
#include "ir/evaluate.h"
#include "ir/ssa.h"
#include "passes/optimise/branches.h"
#include "passes/passes.h"

enum {
    /* clang exits a scope through a switch on a phi, and each round threads one more of those. */
    MAX_THREADING_ROUNDS = 4,
    MAX_SHORT_BLOCK_SIZE = 12,
    NO_EDGE = -1,
};

typedef struct {
    lw_function *function;
    lw_arena *scratch;
    lw_bitset *headers; /* by block id: the targets of retreating edges */
    lw_spin_loops spin_loops;
    lw_ssa_repair repair;
    bool has_cycle, changed;
} simplifier;

static void find_headers(simplifier *state)
{
    lw_function *function = state->function;
    state->changed |= lw_remove_unreachable_blocks(function);
    state->headers = lw_bitset_new(state->scratch, function->block_count);
    lw_for_each_block (block, function)
        for (unsigned i = 0; i < block->successors.count; i++)
            if (block->successors.items[i]->position <= block->position)
                state->has_cycle |= lw_bitset_add(state->headers, block->successors.items[i]->id);
}

static bool is_header(const simplifier *state, const lw_block *block)
{
    return lw_bitset_has(state->headers, block->id);
}

static int find_constant_edge(const lw_instruction *terminator, const lw_value *selector)
{
    if (!lw_is_constant(selector))
        return NO_EDGE;
    if (terminator->opcode == LW_OP_BRANCH)
        return selector->immediate.bits ? 0 : 1;
    for (unsigned i = 1; i < terminator->operand_count; i++)
        if (lw_operand(terminator, i) == selector)
            return (int)i;
    return 0;
}

/* Returns a successor index if all other edges have the same target or are unreachable; or else
 * NO_EDGE. */
static int find_only_reachable_edge(const lw_block *block)
{
    int reachable_edge = NO_EDGE;
    for (unsigned i = 0; i < block->successors.count; i++) {
        const lw_block *target = block->successors.items[i];
        if (target->first->opcode == LW_OP_UNREACHABLE)
            continue;
        if (reachable_edge != NO_EDGE && block->successors.items[reachable_edge] != target)
            return NO_EDGE;
        reachable_edge = (int)i;
    }
    return reachable_edge;
}

/* Phi translation: returns `value` as seen on the edge from `predecessor`. Handles a phi of
 * `block`, and a comparison of such a phi with a constant. */
static lw_value *translate_to_edge(lw_block *block, lw_value *value, unsigned predecessor)
{
    if (value->block != block)
        return value;
    if (value->opcode == LW_OP_PHI)
        return lw_operand(value, predecessor);
    if (value->opcode != LW_OP_COMPARE || !lw_is_constant(lw_operand(value, 1)))
        return value;
    const lw_value *left = lw_operand(value, 0);
    if (left->block == block && left->opcode == LW_OP_PHI)
        left = lw_operand(left, predecessor);
    if (!lw_is_constant(left))
        return value;
    lw_scalar_operation comparison = {LW_OP_COMPARE, value->immediate.condition, LW_I1, left->type,
                                      false};
    uint64_t outcome =
        lw_evaluate(comparison, left->immediate.bits, lw_operand(value, 1)->immediate.bits, 0);
    return lw_constant(block->function, LW_I1, outcome);
}

static int find_constant_edge_from(lw_block *block, unsigned predecessor)
{
    return find_constant_edge(block->last,
                              translate_to_edge(block, lw_operand(block->last, 0), predecessor));
}

static bool has_only_condition(const lw_block *block)
{
    const lw_value *selector = lw_operand(block->last, 0);
    const lw_instruction *instruction = lw_first_after_phis(block);
    return selector->block == block &&
           (instruction == selector ? instruction->next : instruction) == block->last;
}

/* Redirects the edge from `predecessor` past `block`, to `target`. */
static void thread_edge(simplifier *state, lw_block *block, unsigned predecessor, lw_block *target)
{
    lw_block *source = block->predecessors.items[predecessor];
    unsigned index = 0;
    while (source->successors.items[index] != block)
        index++;
    lw_block *bypass = lw_split_edge(source, index);
    for (lw_instruction *value = block->first; value != block->last; value = value->next)
        lw_ssa_add_copy(&state->repair, value, bypass,
                        translate_to_edge(block, value, predecessor));
    lw_set_successor(bypass, 0, target);
    lw_for_each_phi (phi, target)
        lw_set_phi_operand(phi, bypass, lw_phi_operand(phi, block));
}

/* Threading through a header would give its loop a second entry edge. In a spin loop it would turn
 * `if (acquired) { release; done = true; }` into an exit path, on which a lane holds the lock while
 * the others spin. */
static void thread_edges(simplifier *state, lw_block *block)
{
    if (is_header(state, block) || lw_is_in_spin_loop(&state->spin_loops, block) ||
        !has_only_condition(block))
        return;
    for (unsigned i = block->predecessors.count; i-- > 0 && block->predecessors.count > 1;) {
        int edge = find_constant_edge_from(block, i);
        if (edge != NO_EDGE) {
            thread_edge(state, block, i, block->successors.items[edge]);
            state->changed = true;
        }
    }
}

static void fold_terminator(simplifier *state, lw_block *block)
{
    if (block->last->opcode != LW_OP_BRANCH && block->last->opcode != LW_OP_SWITCH)
        return;
    thread_edges(state, block);
    int edge = block->predecessors.count == 1
                   ? find_constant_edge_from(block, 0)
                   : find_constant_edge(block->last, lw_operand(block->last, 0));
    if (edge == NO_EDGE)
        edge = find_only_reachable_edge(block);
    if (edge != NO_EDGE) {
        lw_keep_only_successor(block, edge);
        state->function->has_dominators = false;
        state->changed = true;
    }
}

/* Returns whether it threaded an edge, which may have created new phis of constants. */
static bool fold_terminators(simplifier *state)
{
    lw_function *function = state->function;
    for (unsigned i = 0; i < function->order.count; i++) {
        lw_block *block = function->order.items[i];
        if (i > 0 && !block->predecessors.count) {
            lw_remove_block(block);
            continue;
        }
        if (block->predecessors.count == 1 && !is_header(state, block)) {
            state->changed |= block->first->opcode == LW_OP_PHI;
            lw_for_each_phi (phi, block)
                lw_replace(phi, lw_operand(phi, 0));
        }
        fold_terminator(state, block);
    }
    bool threaded = state->repair.copies.count;
    lw_ssa_repair_uses(&state->repair);
    return threaded;
}

static bool can_merge(const lw_block *block)
{
    return block->last->opcode == LW_OP_JUMP && block->successors.items[0]->predecessors.count == 1;
}

/* In reverse postorder, so that each instruction moves once. */
static void merge_blocks(simplifier *state)
{
    const lw_block_list *order = &state->function->order;
    for (unsigned i = 0; i < order->count; i++) {
        for (lw_block *block = order->items[i]; block->function && can_merge(block);) {
            lw_merge_with_successor(block);
            state->changed = true;
        }
    }
}

static bool is_short_block(const lw_block *block)
{
    const lw_instruction *instruction = block->first;
    for (unsigned i = 0; instruction && i < MAX_SHORT_BLOCK_SIZE; i++)
        instruction = instruction->next;
    return !instruction;
}

/* Two edges from one block cannot give a phi different values. */
static bool can_bypass(const lw_block *source, const lw_block *empty, const lw_block *target)
{
    if (target->first->opcode != LW_OP_PHI)
        return true;
    if (source->successors.count > 2)
        return false;
    if (source->successors.items[0] != target && lw_list_last(&source->successors) != target)
        return true;
    lw_for_each_phi (phi, target)
        if (lw_phi_operand(phi, source) != lw_phi_operand(phi, empty))
            return false;
    return true;
}

/* Preheaders and shared latches are kept, because simplify_loops would only recreate them. */
static bool is_forwarding_block(const simplifier *state, const lw_block *block)
{
    if (block->first->opcode != LW_OP_JUMP || !block->predecessors.count || is_header(state, block))
        return false;
    const lw_block *target = block->successors.items[0];
    return !is_header(state, target) ||
           (target->position < block->position && block->predecessors.count == 1);
}

static void bypass_empty_successors(simplifier *state, lw_block *block)
{
    for (unsigned i = block->successors.count; i-- > 0;) {
        lw_block *empty = block->successors.items[i];
        if (!is_forwarding_block(state, empty) ||
            !can_bypass(block, empty, empty->successors.items[0]))
            continue;
        lw_block *target = empty->successors.items[0];
        lw_set_successor(block, i, target);
        lw_for_each_phi (phi, target)
            lw_set_operand(phi, phi->operand_count - 1, lw_phi_operand(phi, empty));
        if (!empty->predecessors.count)
            lw_remove_block(empty);
        state->changed = true;
    }
    if (block->last->opcode == LW_OP_BRANCH &&
        block->successors.items[0] == block->successors.items[1])
        lw_keep_only_successor(block, 0);
}

/* In postorder, so that an inner conditional is converted before the outer one. Only short blocks
 * are merged here, since this order would move a long one repeatedly. */
static void if_convert_branches(simplifier *state, const lw_capabilities *target)
{
    const lw_block_list *order = &state->function->order;
    g_auto(lw_builder) builder = lw_builder_for(state->function);
    for (unsigned i = order->count; i-- > 0;) {
        lw_block *block = order->items[i];
        if (!block->function)
            continue;
        bypass_empty_successors(state, block);
        while (lw_if_convert(&builder, target, block))
            state->changed = true;
        if (can_merge(block) && is_short_block(block->successors.items[0])) {
            lw_merge_with_successor(block);
            state->changed = true;
        }
    }
}

static bool simplify_branches(lw_function *function, lw_pass_context *context)
{
    if (function->first_block == function->last_block)
        return false;
    simplifier state = {
        .function = function,
        .scratch = context->scratch,
        .repair = {.ssa = {.function = function, .arena = context->scratch}},
    };
    find_headers(&state);
    if (state.has_cycle)
        state.spin_loops = lw_find_spin_loops(function, context->scratch);
    state.changed |= lw_fold_implied_conditions(function, context->scratch);
    for (unsigned round = 0, needs_another_round = true;
         needs_another_round && round < MAX_THREADING_ROUNDS; round++) {
        needs_another_round = fold_terminators(&state);
        if (state.changed)
            find_headers(&state);
    }
    merge_blocks(&state);
    if_convert_branches(&state, context->capabilities);
    merge_blocks(&state);
    return state.changed;
}

const lw_pass lw_simplify_branches_pass = {
    .name = "simplify_branches",
    .summary = "CFG simplification, jump threading and if-conversion",
    .run = simplify_branches,
    .breaks = LW_LOOP_FORMS | LW_FORM_SINGLE_RETURN | LW_FORM_SCALAR,
};
