/* Loop strength reduction: gives each add recurrence its own induction variable, where that
 * variable's one addition replaces a multiplication or several other operations.
 *
 *   %i = phi i32 [entry: 0], [loop: %next]      %at = phi i32 [entry: %column], [loop: %at.next]
 *   %row = multiply i32 %i, %width          =>  %at.next = add i32 %at, %width
 *   %at = add i32 %row, %column
 *
 * A kernel's addresses stay a base plus an integer index, which is the form that CPU gathers take,
 * unless the target has no such addressing mode. */
#include "ir/analysis/induction.h"
#include "ir/memory.h"
#include "passes/passes.h"

enum {
    MAX_CHAIN_LENGTH = 8,
    MAX_NEW_INDUCTION_VARIABLES = 8, /* for each loop, since each is live throughout it */
};

/* An add recurrence: `source`, which is a basic induction variable or another add recurrence,
 * combined with a loop-invariant value. */
typedef struct {
    const lw_value *source; /* a basic induction variable is its own source */
    uint32_t use_count, recurrence_use_count;
    uint8_t length; /* of the chain from the basic induction variable */
    uint8_t saving; /* the cost of the instructions that replacing it removes */
    uint8_t flags;  /* the no-wrap flags that are valid for the entire chain */
} add_recurrence;

typedef struct {
    lw_function *function;
    lw_builder builder;
    add_recurrence *recurrences; /* by id */
    bool allows_pointer_induction, has_post_increment;
} reducer;

/* Returns the step of `phi` if it is a basic induction variable with an addition; or else null. */
static lw_value *get_step(const lw_instruction *phi)
{
    lw_recurrence induction;
    return lw_match_induction(phi, &induction) && induction.increment->opcode == LW_OP_ADD
               ? induction.step
               : nullptr;
}

/* Returns the index of the operand of `value` that can be an add recurrence, or -1. */
static int find_recurrence_operand(const reducer *state, const lw_loop *loop, const lw_value *value)
{
    bool allows_pointers = state->allows_pointer_induction;
    switch (value->opcode) {
    case LW_OP_ADD:
    case LW_OP_SUBTRACT:
    case LW_OP_MULTIPLY:
        return lw_is_loop_invariant(loop, lw_operand(value, 1))   ? 0
               : lw_is_loop_invariant(loop, lw_operand(value, 0)) ? 1
                                                                  : -1;
    case LW_OP_SHIFT_LEFT:
        return lw_is_loop_invariant(loop, lw_operand(value, 1)) ? 0 : -1;
    case LW_OP_SIGN_EXTEND:
        return allows_pointers ? 0 : -1;
    case LW_OP_OFFSET:
        return allows_pointers && lw_is_loop_invariant(loop, lw_operand(value, 0)) ? 1 : -1;
    default:
        return -1;
    }
}

/* An extension of an add recurrence is one itself only if the narrow value never wraps. */
static bool is_extension(const reducer *state, const lw_value *value)
{
    return value->opcode == LW_OP_SIGN_EXTEND ||
           (value->opcode == LW_OP_OFFSET &&
            lw_element_bits(lw_operand(value, 1)->type) < state->function->module->pointer_bits);
}

static void extend_chain(reducer *state, const lw_loop *loop, const lw_value *value)
{
    int index = find_recurrence_operand(state, loop, value);
    if (index < 0 || lw_is_loop_invariant(loop, lw_operand(value, index)))
        return;
    const lw_value *source = lw_operand(value, index);
    add_recurrence *source_recurrence = &state->recurrences[source->id],
                   *recurrence = &state->recurrences[value->id];
    if (!source_recurrence->source || source->block->loop != loop ||
        source_recurrence->length == MAX_CHAIN_LENGTH)
        return;
    bool widens = is_extension(state, value);
    if (widens &&
        !(source_recurrence->flags & LW_NO_SIGNED_WRAP && lw_dominates(source->block, loop->latch)))
        return;
    recurrence->source = source;
    recurrence->length = source_recurrence->length + 1;
    recurrence->flags = source_recurrence->flags & (widens ? LW_NO_SIGNED_WRAP : value->flags);
    recurrence->saving = (value->opcode == LW_OP_MULTIPLY ? 2 : 1) +
                         (source_recurrence->use_count == 1 ? source_recurrence->saving : 0);
    recurrence->saving += value->opcode == LW_OP_OFFSET && state->has_post_increment;
    source_recurrence->recurrence_use_count++;
}

typedef struct {
    lw_value *start, *step;
} start_and_step;

/* Clones `value` into the preheader, with `replacement` for its recurrence operand. */
static lw_value *clone_with_operand(reducer *state, const lw_value *value, lw_value *replacement,
                                    unsigned flags)
{
    lw_value *operands[2];
    for (unsigned i = 0; i < value->operand_count; i++) {
        lw_value *operand = lw_operand(value, i);
        operands[i] = operand == state->recurrences[value->id].source ? replacement : operand;
    }
    return lw_build(&state->builder, (lw_operation){.opcode = value->opcode,
                                                    .type = value->type,
                                                    .flags = flags,
                                                    .operand_count = value->operand_count,
                                                    .operands = operands});
}

static bool negates_step(const reducer *state, const lw_value *value)
{
    return value->opcode == LW_OP_SUBTRACT &&
           lw_operand(value, 1) == state->recurrences[value->id].source;
}

static start_and_step build_start_and_step(reducer *state, const lw_loop *loop,
                                           const lw_value *value)
{
    if (value->opcode == LW_OP_PHI)
        return (start_and_step){lw_phi_operand(value, loop->preheader), get_step(value)};
    start_and_step source_recurrence =
        build_start_and_step(state, loop, state->recurrences[value->id].source);
    if (negates_step(state, value))
        source_recurrence.step = lw_build_negate(&state->builder, source_recurrence.step);
    bool scales = value->opcode != LW_OP_ADD && value->opcode != LW_OP_SUBTRACT &&
                  value->opcode != LW_OP_OFFSET;
    return (start_and_step){clone_with_operand(state, value, source_recurrence.start, value->flags),
                            scales ? clone_with_operand(state, value, source_recurrence.step, 0)
                                   : source_recurrence.step};
}

/* The step between two values that do not wrap may itself wrap, unless it is small. */
static bool has_exact_step(const reducer *state, const lw_value *value)
{
    unsigned scaling_count = 0;
    for (; value->opcode != LW_OP_PHI; value = state->recurrences[value->id].source) {
        if (value->opcode == LW_OP_SIGN_EXTEND || value->opcode == LW_OP_OFFSET)
            scaling_count = 0;
        scaling_count += value->opcode == LW_OP_MULTIPLY || negates_step(state, value) ? 1
                         : value->opcode == LW_OP_SHIFT_LEFT                           ? 2
                                                                                       : 0;
    }
    return !scaling_count || (scaling_count == 1 && lw_is_constant_bits(get_step(value), 1));
}

static lw_value *build_induction_variable(reducer *state, const lw_loop *loop,
                                          const lw_value *value)
{
    lw_builder *builder = &state->builder;
    lw_move_before(builder, loop->preheader->last);
    start_and_step initial = build_start_and_step(state, loop, value);
    lw_instruction *phi = lw_add_phi(loop->header, value->type);
    lw_move_before(builder, loop->latch->last);
    bool is_exact = lw_dominates(value->block, loop->latch) && has_exact_step(state, value);
    unsigned flags = is_exact ? state->recurrences[value->id].flags & LW_NO_SIGNED_WRAP : 0;
    lw_value *increment = lw_is_pointer(value->type)
                              ? lw_build_offset(builder, phi, initial.step)
                              : lw_build_flagged(builder, LW_OP_ADD, flags, phi, initial.step);
    lw_set_phi_operand(phi, loop->preheader, initial.start);
    lw_set_phi_operand(phi, loop->latch, increment);
    return phi;
}

/* An induction variable that loses its no-wrap flag would hide the per-lane stride from later
 * passes. */
static bool is_profitable(const reducer *state, const lw_loop *loop, const lw_value *value)
{
    const add_recurrence *recurrence = &state->recurrences[value->id];
    if (recurrence->saving < 2 || recurrence->use_count == recurrence->recurrence_use_count ||
        !lw_dominates(value->block, loop->latch))
        return false;
    bool relies_on_flags = state->function->is_kernel && value->flags & LW_NO_SIGNED_WRAP;
    for (const lw_value *element = value; element->opcode != LW_OP_PHI;
         element = state->recurrences[element->id].source)
        relies_on_flags |= is_extension(state, element);
    return !relies_on_flags || has_exact_step(state, value);
}

static bool reduce_loop(reducer *state, const lw_loop *loop, lw_arena *scratch)
{
    lw_for_each_phi (phi, loop->header) {
        const lw_value *increment = get_step(phi) ? lw_phi_operand(phi, loop->latch) : nullptr;
        state->recurrences[phi->id].source = increment ? phi : nullptr;
        state->recurrences[phi->id].flags = increment ? increment->flags : 0;
    }
    lw_value_list candidates = {};
    for (unsigned i = loop->first; i <= loop->last; i++) {
        lw_for_each_instruction (value, state->function->order.items[i]) {
            extend_chain(state, loop, value);
            if (state->recurrences[value->id].saving >= 2)
                lw_list_push(scratch, &candidates, value);
        }
    }

    /* Visits the ends of chains first, so that their sources have not been replaced yet. */
    unsigned count = 0;
    while (candidates.count && count < MAX_NEW_INDUCTION_VARIABLES) {
        lw_value *value = lw_list_pop(&candidates);
        if (is_profitable(state, loop, value)) {
            lw_replace(value, build_induction_variable(state, loop, value));
            count++;
        }
    }
    return count;
}

static bool reduce_strength(lw_function *function, lw_pass_context *context)
{
    lw_require_loops(function);
    if (!function->loops.count)
        return false;
    reducer state = {.function = function, .builder = lw_builder_for(function)};
    LW_DEFER_BUILDER_CLEAR(&state.builder);
    state.allows_pointer_induction =
        !function->is_kernel || context->capabilities->lacks_address_modes;
    state.has_post_increment = context->capabilities->has_post_increment;
    state.recurrences = lw_arena_new(context->scratch, add_recurrence, function->value_count);
    lw_for_each_block (block, function)
        lw_for_each_instruction (user, block)
            for (unsigned i = 0; i < user->operand_count; i++)
                state.recurrences[lw_operand(user, i)->id].use_count++;

    bool changed = false;
    for (unsigned i = 0; i < function->loops.count; i++)
        if (function->loops.items[i]->is_innermost)
            changed |= reduce_loop(&state, function->loops.items[i], context->scratch);
    return changed;
}

const lw_pass lw_reduce_strength_pass = {
    .name = "reduce_strength",
    .summary = "loop strength reduction: give add recurrences induction variables",
    .run = reduce_strength,
    .needs = LW_FORM_SIMPLE_LOOPS,
    .breaks = LW_FORM_CLOSED_LOOPS,
};
