/* Clones a loop one iteration at a time through the builder, so that each copy is folded as it is
 * built, and blocks that are unreachable in an iteration are never cloned. */
#include "passes/optimise/unroller.h"

#include "passes/optimise/memory.h"

/* An edge in the current iteration, from the end of `copy`, which is the clone of `original`. */
typedef struct incoming_edge {
    struct incoming_edge *next;
    const lw_block *original;
    lw_block *copy;
} incoming_edge;

typedef struct {
    lw_block *copy; /* in the current iteration; null if no edge reaches it yet */
    incoming_edge *first_edge, *last_edge;
    bool is_copied;
} block_state;

struct lw_unroller {
    lw_function *function;
    lw_arena *arena;
    lw_builder builder;
    lw_cloner cloner;
    lw_ssa_repair repair;
    block_state *blocks; /* by position */
    lw_value_list carried_values;

    const lw_loop *loop;
    const lw_block *known_exiting; /* a block whose successor is known in this iteration, or null */
    unsigned known_successor;
    bool needs_ssa_repair; /* several copies may exit the loop */
    lw_block *last_block;  /* new blocks go after it */
};

lw_unroller *lw_unroller_new(lw_function *function, lw_arena *arena)
{
    lw_unroller *state = lw_arena_new(arena, lw_unroller, 1);
    *state = (lw_unroller){
        .function = function,
        .arena = arena,
        .builder = lw_builder_for(function),
        .cloner = lw_create_cloner(function, function, arena),
        .repair = {.ssa = {.function = function, .arena = arena}},
        .blocks = lw_arena_new(arena, block_state, function->order.count),
    };
    return state;
}

static lw_value *get_incoming_value(lw_unroller *state, const lw_instruction *phi,
                                    const lw_block *source)
{
    return lw_get_mapped_value(&state->cloner, lw_phi_operand(phi, source));
}

static void record_copy(lw_unroller *state, lw_instruction *original, lw_value *copy)
{
    lw_map_value(&state->cloner, original, copy);
    if (state->needs_ssa_repair && original->type != LW_VOID)
        lw_ssa_add_copy(&state->repair, original, state->builder.block, copy);
}

/* Clones the edge from `block` to `target`. */
static void copy_edge(lw_unroller *state, const lw_block *block, lw_block *target)
{
    lw_block *source = state->builder.block;
    if (!lw_loop_contains(state->loop, target)) {
        lw_add_edge(source, target);
        lw_for_each_phi (phi, target)
            lw_set_operand(phi, phi->operand_count - 1, get_incoming_value(state, phi, block));
        return;
    }

    block_state *next = &state->blocks[target->position];
    if (!next->copy)
        next->copy = state->last_block = lw_add_block_after(state->last_block, target->name);
    lw_add_edge(source, next->copy);
    if (next->is_copied) { /* the back edge of an inner loop */
        lw_for_each_phi (phi, target)
            lw_set_phi_operand(state->cloner.values[phi->id], source,
                               get_incoming_value(state, phi, block));
        return;
    }
    incoming_edge *added = lw_arena_new(state->arena, incoming_edge, 1);
    *added = (incoming_edge){nullptr, block, source};
    *(next->last_edge ? &next->last_edge->next : &next->first_edge) = added;
    next->last_edge = added;
}

/* A block with a single predecessor is cloned into the end of that predecessor's copy. */
static void copy_jump(lw_unroller *state, const lw_block *block, lw_block *target)
{
    if (target == state->loop->header ||
        (lw_loop_contains(state->loop, target) && target->predecessors.count == 1)) {
        state->blocks[target->position].copy = state->builder.block;
        return;
    }
    lw_build(&state->builder, (lw_operation){.opcode = LW_OP_JUMP});
    copy_edge(state, block, target);
}

static void copy_terminator(lw_unroller *state, const lw_block *block)
{
    const lw_instruction *last = block->last;
    const lw_value *condition = last->opcode == LW_OP_BRANCH
                                    ? lw_get_mapped_value(&state->cloner, lw_operand(last, 0))
                                    : nullptr;
    if (block == state->known_exiting) {
        copy_jump(state, block, block->successors.items[state->known_successor]);
    } else if (last->opcode == LW_OP_JUMP || (condition && lw_is_constant(condition))) {
        copy_jump(state, block, block->successors.items[condition && !condition->immediate.bits]);
    } else {
        lw_clone_folded(&state->cloner, &state->builder, last);
        for (unsigned i = 0; i < block->successors.count; i++)
            copy_edge(state, block, block->successors.items[i]);
    }
}

static void copy_phis(lw_unroller *state, const lw_block *block, const block_state *block_info)
{
    bool is_inner_header = lw_is_loop_header(block);
    if (is_inner_header)
        block_info->copy->unroll = block->unroll;
    lw_for_each_phi (phi, block) {
        if (!is_inner_header && block_info->first_edge == block_info->last_edge) {
            const lw_block *source = block_info->first_edge ? block_info->first_edge->original
                                                            : block->predecessors.items[0];
            record_copy(state, phi, get_incoming_value(state, phi, source));
            continue;
        }
        lw_instruction *copy = lw_add_phi(block_info->copy, phi->type);
        copy->name = phi->name;
        unsigned index = 0;
        for (const incoming_edge *edge = block_info->first_edge; edge; edge = edge->next)
            lw_set_operand(copy, index++, get_incoming_value(state, phi, edge->original));
        record_copy(state, phi, copy);
    }
}

static lw_value *copy_instruction(lw_unroller *state, const lw_instruction *original)
{
    if (original->opcode == LW_OP_LOAD && !(original->flags & LW_VOLATILE)) {
        lw_value *pointer = lw_get_mapped_value(&state->cloner, lw_operand(original, 0));
        lw_value *constant = lw_fold_constant_load(&state->builder, original->type, pointer);
        if (constant)
            return constant;
    }
    return lw_clone_folded(&state->cloner, &state->builder, original);
}

/* Clones one iteration into `start`, with the header's phis mapped to the loop-carried values.
 * Returns the unterminated block in which the next iteration starts, or null if there is none. */
static lw_block *copy_iteration(lw_unroller *state, lw_block *start)
{
    const lw_loop *loop = state->loop;
    for (unsigned i = loop->first; i <= loop->last; i++)
        state->blocks[i] = (block_state){};

    for (unsigned i = loop->first; i <= loop->last; i++) {
        const lw_block *block = state->function->order.items[i];
        lw_block *copy = i == loop->first ? start : state->blocks[i].copy;
        if (!copy)
            continue;
        if (copy != state->builder.block)
            lw_move_to_end(&state->builder, copy);
        if (i == loop->first) {
            unsigned index = 0;
            lw_for_each_phi (phi, block)
                record_copy(state, phi, state->carried_values.items[index++]);
        } else {
            copy_phis(state, block, &state->blocks[i]);
            state->blocks[i].is_copied = true;
        }
        for (lw_instruction *instruction = lw_first_after_phis(block); instruction->next;
             instruction = instruction->next)
            record_copy(state, instruction, copy_instruction(state, instruction));
        copy_terminator(state, block);
    }

    unsigned index = 0;
    lw_for_each_phi (phi, loop->header)
        state->carried_values.items[index++] = get_incoming_value(state, phi, loop->latch);
    return state->blocks[loop->first].copy;
}

static unsigned count_exits(const lw_loop *loop)
{
    unsigned count = 0;
    for (unsigned i = loop->first; i <= loop->last; i++) {
        const lw_block_list *successors = &loop->header->function->order.items[i]->successors;
        for (unsigned j = 0; j < successors->count; j++)
            count += !lw_loop_contains(loop, successors->items[j]);
    }
    return count;
}

/* Removes the preheader's terminator, so that the first iteration is cloned into it. */
static void begin_loop(lw_unroller *state, const lw_loop *loop, bool needs_ssa_repair)
{
    state->loop = loop;
    state->needs_ssa_repair = needs_ssa_repair;
    state->last_block = loop->preheader;
    state->carried_values.count = 0;
    lw_for_each_phi (phi, loop->header)
        lw_list_push(state->arena, &state->carried_values, lw_phi_operand(phi, loop->preheader));
    lw_remove(loop->preheader->last);
    lw_move_to_end(&state->builder, loop->preheader);
}

/* With a single exit edge, uses after the loop need only the last copies. The map is cleared
 * because the next loop may use the originals. */
static void end_loop(lw_unroller *state)
{
    for (unsigned i = state->loop->first; i <= state->loop->last; i++) {
        lw_for_each_instruction (original, state->function->order.items[i]) {
            if (!state->needs_ssa_repair)
                original->replacement = state->cloner.values[original->id];
            lw_map_value(&state->cloner, original, nullptr);
        }
    }
}

void lw_unroll_fully(lw_unroller *state, const lw_loop *loop, lw_trip_count trip_count)
{
    begin_loop(state, loop, count_exits(loop) > 1);
    state->known_exiting = trip_count.exiting;
    lw_block *start = loop->preheader;
    for (uint32_t iteration = 0; start; iteration++) {
        state->known_successor = iteration < trip_count.count ? trip_count.continue_successor
                                                              : !trip_count.continue_successor;
        start = copy_iteration(state, start);
    }
    end_loop(state);
}

void lw_unroll_partially(lw_unroller *state, const lw_loop *loop, lw_trip_count trip_count,
                         unsigned factor)
{
    begin_loop(state, loop, true);
    lw_block *header = state->last_block = lw_add_block_after(loop->preheader, loop->header->name);
    header->unroll = LW_UNROLL_NEVER;
    lw_build_jump(&state->builder, header);
    lw_instruction **phis =
        lw_arena_new(state->arena, lw_instruction *, state->carried_values.count);
    unsigned count = 0;
    lw_for_each_phi (original, loop->header) {
        lw_instruction *phi = phis[count] = lw_add_phi(header, original->type);
        phi->name = original->name;
        lw_set_operand(phi, 0, state->carried_values.items[count]);
        state->carried_values.items[count++] = phi;
    }

    lw_block *start = header;
    state->known_successor = trip_count.continue_successor;
    for (unsigned iteration = 0; start && iteration < factor; iteration++) {
        state->known_exiting =
            iteration == trip_count.count % factor ? nullptr : trip_count.exiting;
        start = copy_iteration(state, start);
    }
    if (start) {
        lw_move_to_end(&state->builder, start);
        lw_build_jump(&state->builder, header);
        for (unsigned i = 0; i < count; i++)
            lw_set_phi_operand(phis[i], start, state->carried_values.items[i]);
    }
    end_loop(state);
}

void lw_unroller_clear(lw_unroller *state)
{
    lw_builder_clear(&state->builder);
}

void lw_unroller_finish(lw_unroller *state)
{
    lw_ssa_repair_uses(&state->repair);
    lw_remove_unreachable_blocks(state->function);
}
