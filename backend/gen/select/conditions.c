/* Selection of comparisons and of their users.
 *
 * A materialised boolean is 0 or -1 in a GRF. A flag register is live only up to the next
 * instruction, so flags need no allocation: a branch or select rematerialises its comparison, and
 * `and` and `or` become predicated comparisons. */
#include "backend/gen/select/selector.h"

static bool is_comparison(const lw_value *value)
{
    return value->opcode == LW_OP_COMPARE || value->opcode == LW_OP_FLOAT_COMPARE;
}

/* The conditional modifier for a comparison, or 0 if there is none. Of the hardware's conditions,
 * only `not equal` is true for NaN. */
static lw_gen_condition get_native_condition(const lw_value *compare, bool inverted)
{
    static const uint8_t conditions[2 * LW_UNORDERED] = {
        [LW_LESS] = LW_GEN_LESS,       [LW_LESS_EQUAL] = LW_GEN_LESS_EQUAL,
        [LW_GREATER] = LW_GEN_GREATER, [LW_GREATER_EQUAL] = LW_GEN_GREATER_EQUAL,
        [LW_EQUAL] = LW_GEN_EQUAL,     [LW_NOT_EQUAL | LW_UNORDERED] = LW_GEN_NOT_EQUAL,
    };
    lw_condition condition = compare->immediate.condition & ~LW_UNSIGNED;
    if (inverted)
        condition = lw_invert_condition(compare->opcode, condition);
    if (compare->opcode == LW_OP_COMPARE && condition == LW_NOT_EQUAL)
        return LW_GEN_NOT_EQUAL;
    return conditions[condition];
}

static bool has_single_local_use(const lw_selector *selector, const lw_value *value)
{
    return selector->values[value->id].use_count == 1 && value->block == selector->block->source;
}

static lw_gen_instruction *emit_comparison(lw_selector *selector, const lw_value *compare,
                                           lw_gen_condition condition,
                                           lw_region_operand destination)
{
    const lw_value *left = lw_operand(compare, 0), *right = lw_operand(compare, 1);
    bool is_unsigned = compare->immediate.condition & LW_UNSIGNED;
    lw_gen_type type =
        is_unsigned ? lw_get_unsigned_type(left->type) : lw_get_natural_type(left->type);
    unsigned allowed = lw_is_float(left->type) ? LW_ALLOW_MODIFIERS
                       : is_unsigned           ? LW_ALLOW_ZERO_EXTEND
                                               : LW_ALLOW_EXTEND;
    lw_gen_opcode opcode = LW_GEN_CMP;

    /* (x & y) compared with 0 is one `and` with a conditional modifier. */
    if (!destination.value && left->opcode == LW_OP_AND && left->type == LW_I32 &&
        lw_is_constant_bits(right, 0) && has_single_local_use(selector, left) &&
        (condition == LW_GEN_EQUAL || condition == LW_GEN_NOT_EQUAL)) {
        opcode = LW_GEN_AND;
        right = lw_operand(left, 1);
        left = lw_operand(left, 0);
    }
    allowed |= LW_ALLOW_STRIDE;
    lw_region_operand first =
        lw_get_source(selector, left, type,
                      lw_gen_get_type_size(type) == 8 ? allowed & ~LW_ALLOW_EXTEND : allowed);
    lw_region_operand second = lw_get_source(selector, right, type, allowed | LW_ALLOW_IMMEDIATE);
    destination.region.type = type;
    lw_gen_instruction *instruction = lw_emit_alu(selector, opcode, destination, first, second);
    instruction->condition = condition;
    return instruction;
}

/* Rematerialising a comparison costs no more than testing its result, unless that keeps two values
 * live instead of one. */
static bool should_rematerialise(const lw_selector *selector, const lw_value *compare)
{
    if (compare->block == selector->block->source)
        return true;
    const lw_value *left = lw_operand(compare, 0);
    return lw_get_register_size(left->type) == 4 &&
           (lw_is_uniform_value(selector, left) ||
            lw_is_uniform_value(selector, lw_operand(compare, 1)));
}

/* Emits one instruction that sets the flag to `condition`, or to its negation if `inverted`. */
static lw_gen_instruction *emit_flag_test(lw_selector *selector, const lw_value *condition,
                                          bool inverted, bool is_uniform)
{
    lw_region_operand null_destination = lw_make_null_operand(LW_GEN_D, is_uniform);
    lw_gen_instruction *instruction;
    if (is_comparison(condition) && should_rematerialise(selector, condition) &&
        get_native_condition(condition, inverted)) {
        instruction = emit_comparison(selector, condition,
                                      get_native_condition(condition, inverted), null_destination);
    } else {
        instruction = lw_emit_alu(selector, LW_GEN_CMP, null_destination,
                                  lw_get_source(selector, condition, LW_GEN_D, 0),
                                  lw_make_immediate(LW_GEN_D, 0));
        instruction->condition = inverted ? LW_GEN_EQUAL : LW_GEN_NOT_EQUAL;
    }
    instruction->flag = selector->flag.number;
    selector->flag.tests[selector->flag.test_count++] =
        selector->cursor ? selector->cursor->previous : selector->block->last;
    return instruction;
}

static bool is_foldable_logic(const lw_selector *selector, const lw_value *condition)
{
    return (condition->opcode == LW_OP_AND || condition->opcode == LW_OP_OR) &&
           has_single_local_use(selector, condition);
}

static bool emit_flag_chain(lw_selector *selector, const lw_value *condition, bool is_uniform,
                            unsigned depth)
{
    if (depth < LW_MAX_CONDITION_DEPTH && condition->opcode == LW_OP_NOT)
        return !emit_flag_chain(selector, lw_operand(condition, 0), is_uniform, depth + 1);
    if (depth >= LW_MAX_CONDITION_DEPTH || !is_foldable_logic(selector, condition)) {
        bool inverted = is_comparison(condition) && !get_native_condition(condition, false);
        emit_flag_test(selector, condition, inverted, is_uniform);
        return inverted;
    }

    /* Short-circuit evaluation: the second comparison runs only in the undecided lanes. */
    unsigned first = is_foldable_logic(selector, lw_operand(condition, 1));
    bool inverted = emit_flag_chain(selector, lw_operand(condition, first), is_uniform, depth + 1);
    lw_gen_instruction *second =
        emit_flag_test(selector, lw_operand(condition, !first), inverted, is_uniform);
    second->predicate = LW_GEN_PER_LANE;
    second->invert_predicate = inverted != (condition->opcode == LW_OP_OR);
    return inverted;
}

/* Removes the later comparisons, which would set the flag to the value that it already has. */
static void remove_redundant_tests(lw_selector *selector)
{
    for (unsigned i = 0; i < selector->flag.test_count; i++) {
        if (selector->cursor == selector->flag.tests[i])
            selector->cursor = selector->cursor->next;
        lw_machine_remove(selector->flag.tests[i]);
    }
}

/* Round-robin allocation lets the scheduler overlap comparisons. It skips the flag that a later
 * instruction may still read. */
static unsigned allocate_flag(lw_selector *selector)
{
    selector->next_flag = (selector->next_flag + 1) % LW_GEN_CONDITION_FLAGS;
    return selector->flag.condition && selector->next_flag == selector->flag.number
               ? allocate_flag(selector)
               : selector->next_flag;
}

lw_predicate lw_set_flag(lw_selector *selector, const lw_value *condition, bool is_uniform)
{
    if (selector->flag.condition == condition && selector->flag.is_uniform == is_uniform)
        remove_redundant_tests(selector);
    else
        selector->flag.number = allocate_flag(selector);
    selector->flag.condition = condition;
    selector->flag.is_uniform = is_uniform;
    selector->flag.test_count = 0;
    return (lw_predicate){selector->flag.number,
                          emit_flag_chain(selector, condition, is_uniform, 0)};
}

void lw_set_flag_in_all_lanes(lw_selector *selector)
{
    for (unsigned i = 0; i < selector->flag.test_count; i++)
        ((lw_gen_instruction *)selector->flag.tests[i]->detail)->no_mask = true;
    selector->flag.condition = nullptr;
}

static void set_predicate(lw_gen_instruction *instruction, lw_predicate predicate)
{
    instruction->predicate = LW_GEN_PER_LANE;
    instruction->flag = predicate.flag;
    instruction->invert_predicate = predicate.inverted;
}

/* Sets the flag to `ordered` or to `ordered and not equal`, which take two comparisons. */
static void emit_ordered_test(lw_selector *selector, const lw_value *compare, bool must_differ,
                              unsigned flag, bool is_uniform)
{
    lw_gen_type type = lw_get_natural_type(lw_operand(compare, 0)->type);
    lw_region_operand left =
        lw_get_source(selector, lw_operand(compare, 0), type, LW_ALLOW_MODIFIERS);
    lw_region_operand right =
        lw_get_source(selector, lw_operand(compare, 1), type, LW_ALLOW_MODIFIERS);
    lw_gen_instruction *first =
        lw_emit_alu(selector, LW_GEN_CMP, lw_make_null_operand(type, is_uniform), left, right);
    first->condition = LW_GEN_LESS;
    first->flag = flag;
    lw_gen_instruction *second =
        lw_emit_alu(selector, LW_GEN_CMP, lw_make_null_operand(type, is_uniform), left, right);
    second->condition = must_differ ? LW_GEN_GREATER : LW_GEN_GREATER_EQUAL;
    set_predicate(second, (lw_predicate){flag, true});
}

void lw_select_comparison(lw_selector *selector, const lw_instruction *compare,
                          lw_region_operand destination)
{
    bool is_uniform = destination.region.horizontal == 0;
    lw_condition condition = compare->immediate.condition & ~LW_UNSIGNED;
    lw_condition negated_condition = lw_invert_condition(compare->opcode, condition);
    if (!condition || !negated_condition) {
        lw_emit_move(selector, destination,
                     lw_make_immediate(LW_GEN_D, condition ? UINT32_MAX : 0));
        return;
    }

    unsigned flag = allocate_flag(selector);
    bool inverted = !get_native_condition(compare, false);
    lw_gen_condition native = get_native_condition(compare, inverted);
    if (native && lw_get_register_size(lw_operand(compare, 0)->type) == 4) {
        lw_region_operand result =
            inverted ? lw_new_temporary(selector, LW_GEN_D, is_uniform) : destination;
        emit_comparison(selector, compare, native, result)->flag = flag;
        if (inverted)
            lw_emit_alu(selector, LW_GEN_NOT, destination, result, LW_NO_SOURCE);
        return;
    }

    if (native) {
        emit_comparison(selector, compare, native, lw_make_null_operand(LW_GEN_D, is_uniform))
            ->flag = flag;
    } else {
        inverted = condition & LW_UNORDERED;
        emit_ordered_test(selector, compare,
                          (inverted ? negated_condition : condition) == LW_NOT_EQUAL, flag,
                          is_uniform);
    }
    lw_region_operand ones =
        lw_ensure_register(selector, lw_make_immediate(LW_GEN_D, UINT32_MAX), true);
    set_predicate(
        lw_emit_alu(selector, LW_GEN_SEL, destination, ones, lw_make_immediate(LW_GEN_D, 0)),
        (lw_predicate){flag, inverted});
}

void lw_select_conditional_move(lw_selector *selector, const lw_instruction *select,
                                lw_region_operand destination)
{
    uint64_t bits;
    bool is_swapped = lw_get_constant_bits(selector, lw_operand(select, 1), &bits);
    const lw_value *first = lw_operand(select, 1 + is_swapped),
                   *second = lw_operand(select, 2 - is_swapped);
    /* Floats are selected as integers, which preserves every bit, unless that prevents folding a
     * modifier. */
    bool is_modified = false;
    for (unsigned i = 1; i < 3; i++)
        is_modified |= lw_operand(select, i)->opcode == LW_OP_FLOAT_NEGATE ||
                       lw_operand(select, i)->opcode == LW_OP_FLOAT_ABSOLUTE;
    lw_gen_type type = is_modified ? destination.region.type : lw_get_signed_type(select->type);

    lw_region_operand if_set =
        lw_get_source(selector, first, type, LW_ALLOW_MODIFIERS | LW_ALLOW_STRIDE);
    lw_region_operand if_clear = lw_get_source(
        selector, second, type, LW_ALLOW_MODIFIERS | LW_ALLOW_STRIDE | LW_ALLOW_IMMEDIATE);
    lw_predicate predicate =
        lw_set_flag(selector, lw_operand(select, 0), destination.region.horizontal == 0);
    predicate.inverted ^= is_swapped;
    set_predicate(lw_emit_alu(selector, LW_GEN_SEL, lw_retype_operand(destination, type, 0), if_set,
                              if_clear),
                  predicate);
}
