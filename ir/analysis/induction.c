#include "ir/analysis/induction.h"

/* Returns the loop of a header phi, if it has one back edge; or else null. */
static const lw_loop *get_carrying_loop(const lw_value *value)
{
    bool is_carried =
        value->opcode == LW_OP_PHI && lw_is_loop_header(value->block) && value->block->loop->latch;
    return is_carried ? value->block->loop : nullptr;
}

bool lw_match_recurrence(const lw_value *value, lw_recurrence *recurrence)
{
    const lw_loop *loop = get_carrying_loop(value);
    if (!loop || lw_is_vector(value->type))
        return false;
    lw_instruction *increment = lw_phi_operand(value, loop->latch);
    lw_opcode opcode = increment->opcode;
    if (opcode != LW_OP_ADD && opcode != LW_OP_SUBTRACT && opcode != LW_OP_OFFSET)
        return false;
    unsigned phi_index = opcode == LW_OP_ADD && lw_operand(increment, 0) != value;
    lw_value *step = lw_operand(increment, !phi_index);
    if (lw_operand(increment, phi_index) != value)
        return false;
    uint64_t bits = lw_is_constant(step) ? (uint64_t)lw_signed_constant(step) : 0;
    *recurrence = (lw_recurrence){lw_operand(increment, phi_index), increment, step,
                                  (int64_t)(opcode == LW_OP_SUBTRACT ? -bits : bits)};
    return true;
}

bool lw_match_induction(const lw_value *value, lw_recurrence *recurrence)
{
    return lw_match_recurrence(value, recurrence) &&
           lw_is_loop_invariant(value->block->loop, recurrence->step);
}

static bool is_reassociable(const lw_instruction *operation)
{
    static const bool table[LW_OP_COUNT] = {
        [LW_OP_ADD] = true,
        [LW_OP_AND] = true,
        [LW_OP_OR] = true,
        [LW_OP_XOR] = true,
        [LW_OP_MINIMUM_SIGNED] = true,
        [LW_OP_MINIMUM_UNSIGNED] = true,
        [LW_OP_MAXIMUM_SIGNED] = true,
        [LW_OP_MAXIMUM_UNSIGNED] = true,
    };
    return (table[operation->opcode] && operation->type != LW_I1) ||
           (operation->opcode == LW_OP_FLOAT_ADD && operation->flags & LW_RELAXED);
}

/* Returns the user of `value` if it has exactly one use in `loop`, or else null. */
static const lw_instruction *find_single_user(const lw_loop *loop, const lw_value *value)
{
    const lw_instruction *found = nullptr;
    unsigned use_count = 0;
    for (uint32_t position = loop->first; position <= loop->last; position++) {
        lw_for_each_instruction (user, loop->header->function->order.items[position]) {
            for (unsigned i = 0; i < user->operand_count; i++) {
                use_count += lw_operand(user, i) == value;
                found = lw_operand(user, i) == value ? user : found;
            }
        }
    }
    return use_count == 1 ? found : nullptr;
}

bool lw_is_reduction(const lw_value *value)
{
    const lw_loop *loop = get_carrying_loop(value);
    if (!loop)
        return false;
    lw_opcode opcode = lw_phi_operand(value, loop->latch)->opcode;
    const lw_instruction *operation = find_single_user(loop, value);
    while (operation && operation->opcode == opcode && is_reassociable(operation))
        operation = find_single_user(loop, operation);
    return operation == value && opcode != LW_OP_PHI;
}

static bool match_compared_induction(const lw_loop *loop, const lw_value *compared,
                                     lw_exit_condition *exit)
{
    exit->compares_phi = compared->opcode == LW_OP_PHI;
    const lw_value *phi =
        exit->compares_phi || !compared->operand_count ? compared : lw_operand(compared, 0);
    return phi->block == loop->header && lw_match_induction(phi, &exit->induction) &&
           exit->induction.constant_step &&
           (exit->compares_phi || compared == exit->induction.increment);
}

bool lw_match_exit_condition(const lw_loop *loop, const lw_block *block, lw_exit_condition *exit)
{
    if (block->last->opcode != LW_OP_BRANCH)
        return false;
    const lw_value *compare = lw_operand(block->last, 0);
    bool continues_if_true = lw_loop_contains(loop, block->successors.items[0]);
    if (compare->opcode != LW_OP_COMPARE ||
        continues_if_true == lw_loop_contains(loop, block->successors.items[1]))
        return false;
    lw_condition condition = compare->immediate.condition;
    exit->condition = continues_if_true ? condition : lw_invert_condition(LW_OP_COMPARE, condition);
    for (unsigned index = 0; index < 2; index++) {
        exit->bound = lw_operand(compare, !index);
        if (lw_is_loop_invariant(loop, exit->bound) &&
            match_compared_induction(loop, lw_operand(compare, index), exit))
            return true;
        exit->condition = lw_swap_condition(exit->condition);
    }
    return false;
}
