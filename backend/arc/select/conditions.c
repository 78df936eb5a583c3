/* Selects comparisons as set-on-compare, predicated instructions or branches. */
#include "backend/arc/select/selector.h"

/* A condition as a flag-setting instruction and a condition code. */
typedef struct {
    lw_arc_opcode opcode; /* CMP, TST or BTST */
    word left, right;
    lw_arc_condition condition;
} flag_test;

static lw_arc_condition get_condition_code(lw_condition condition)
{
    static const uint8_t codes[2][8] = {
        {0, LW_ARC_LT, LW_ARC_EQ, LW_ARC_LE, LW_ARC_GT, LW_ARC_NE, LW_ARC_GE},
        {0, LW_ARC_LO, LW_ARC_EQ, LW_ARC_LS, LW_ARC_HI, LW_ARC_NE, LW_ARC_HS},
    };
    return codes[!!(condition & LW_UNSIGNED)][condition & LW_ORDERED];
}

/* Compare-and-branch, set-on-compare and subtraction with borrow all support < and >=. For > and
 * <=, the operands are swapped or a constant is incremented. */
static bool needs_operand_swap(lw_condition condition)
{
    return (condition & LW_ORDERED) == LW_GREATER || (condition & LW_ORDERED) == LW_LESS_EQUAL;
}

static flag_test compare_words(word left, word right, lw_condition condition)
{
    if (!needs_operand_swap(condition))
        return (flag_test){LW_ARC_CMP, left, right, get_condition_code(condition)};
    if (right.kind == IMMEDIATE && right.number != (condition & LW_UNSIGNED ? -1 : INT32_MAX))
        return (flag_test){LW_ARC_CMP, left, make_immediate((int64_t)right.number + 1),
                           get_condition_code(condition ^ LW_EQUAL)};
    return (flag_test){LW_ARC_CMP, right, left, get_condition_code(lw_swap_condition(condition))};
}

static bool is_i64_compare(const lw_value *compare)
{
    return compare->opcode == LW_OP_COMPARE && lw_operand(compare, 0)->type == LW_I64;
}

static flag_test make_bit_test(selector *self, const lw_instruction *masking,
                               lw_arc_condition condition)
{
    const lw_value *bits = lw_operand(masking, 0), *mask = lw_operand(masking, 1);
    flag_test matched = {LW_ARC_TST, lw_arc_get_word(self, bits, 0), lw_arc_get_word(self, mask, 0),
                         condition};
    if (lw_is_constant_bits(mask, 1) && can_fold(self, bits, LW_OP_SHIFT_RIGHT))
        return (flag_test){LW_ARC_BTST, get_operand_word(self, bits, 0),
                           get_operand_word(self, bits, 1), condition};
    if (lw_is_constant(mask) && lw_is_power_of_two(mask->immediate.bits))
        return (flag_test){LW_ARC_BTST, matched.left, make_immediate(lw_log2(mask->immediate.bits)),
                           condition};
    return matched;
}

static flag_test make_comparison_test(selector *self, const lw_instruction *compare,
                                      bool is_inverted)
{
    lw_condition condition = compare->immediate.condition;
    condition = is_inverted ? lw_invert_condition(LW_OP_COMPARE, condition) : condition;
    return compare_words(get_operand_word(self, compare, 0), get_operand_word(self, compare, 1),
                         condition);
}

static word build_set_on_compare(selector *self, flag_test matched)
{
    lw_arc_opcode opcode = LW_ARC_SETEQ;
    while (lw_arc_get_compare_condition(opcode) != matched.condition)
        opcode++;
    return lw_arc_build_binary(self, opcode, matched.left, matched.right);
}

/* For booleans, a && b is !b < a, and a || b is a >= !b, so the comparison folds the logic. */
static bool fold_logic_into_test(selector *self, const lw_instruction *logic, flag_test *matched)
{
    for (unsigned index = 0; index < 2; index++) {
        const lw_value *compare = lw_operand(logic, index);
        if (!can_fold(self, compare, LW_OP_COMPARE) || is_i64_compare(compare))
            continue;
        word inverse = build_set_on_compare(self, make_comparison_test(self, compare, true));
        word other = get_operand_word(self, logic, !index);
        *matched = logic->opcode == LW_OP_AND ? (flag_test){LW_ARC_CMP, inverse, other, LW_ARC_LO}
                                              : (flag_test){LW_ARC_CMP, other, inverse, LW_ARC_HS};
        return true;
    }
    return false;
}

static flag_test find_test(selector *self, const lw_value *condition)
{
    flag_test matched = {LW_ARC_CMP, lw_arc_get_word(self, condition, 0), make_immediate(0),
                         LW_ARC_NE};
    if (can_fold(self, condition, LW_OP_AND) || can_fold(self, condition, LW_OP_OR))
        fold_logic_into_test(self, condition, &matched);
    if (condition->opcode == LW_OP_TRUNCATE)
        return (flag_test){LW_ARC_BTST, get_operand_word(self, condition, 0), make_immediate(0),
                           LW_ARC_NE};
    if (condition->opcode != LW_OP_COMPARE || is_i64_compare(condition))
        return matched;
    matched = make_comparison_test(self, condition, false);
    const lw_value *left = lw_operand(condition, 0);
    if (matched.condition <= LW_ARC_NE && lw_is_constant_bits(lw_operand(condition, 1), 0) &&
        can_fold(self, left, LW_OP_AND))
        return make_bit_test(self, left, matched.condition);
    return matched;
}

/* After sub.f and sbc.f, "less" is valid for all 64 bits, though "equal" is not. */
static lw_arc_condition compare_pairs(selector *self, const lw_instruction *compare)
{
    lw_condition condition = compare->immediate.condition;
    bool swaps_operands = needs_operand_swap(condition);
    for (unsigned half = 0; half < 2; half++)
        lw_arc_build_instruction(
            self,
            (instruction_spec){half ? LW_ARC_SBC : LW_ARC_SUB,
                               {lw_arc_get_word(self, lw_operand(compare, swaps_operands), half),
                                lw_arc_get_word(self, lw_operand(compare, !swaps_operands), half)},
                               .sets_flags = true});
    return get_condition_code(swaps_operands ? lw_swap_condition(condition) : condition);
}

static lw_arc_condition build_test(selector *self, flag_test matched)
{
    lw_arc_build_instruction(
        self, (instruction_spec){matched.opcode, .sources = {matched.left, matched.right}});
    return matched.condition;
}

/* A comparison with 0 folds into the .f suffix of the definition that directly precedes it. */
static bool fold_test_into_definition(selector *self, const lw_value *compare)
{
    static const uint8_t codes[LW_UNSIGNED * 2] = {[LW_EQUAL] = LW_ARC_EQ,
                                                   [LW_NOT_EQUAL] = LW_ARC_NE,
                                                   [LW_LESS] = LW_ARC_MI,
                                                   [LW_GREATER_EQUAL] = LW_ARC_PL};
    const lw_value *value = compare->previous;
    if (compare->opcode != LW_OP_COMPARE || compare != self->current ||
        !codes[compare->immediate.condition] || !lw_is_constant_bits(lw_operand(compare, 1), 0) ||
        value != lw_operand(compare, 0) || value->type != LW_I32 || has_one_use(self, value))
        return false;
    instruction_spec matched = lw_arc_match_instruction(self, value);
    if (matched.opcode > LW_ARC_ROR || matched.opcode == LW_ARC_MAX ||
        matched.opcode == LW_ARC_MIN || matched.opcode == LW_ARC_XBFU ||
        lw_arc_opcodes[matched.opcode].properties & LW_ARC_READS_CARRY)
        return false;
    matched.sets_flags = true;
    get_value_state(self, value)->words[0] = get_result(lw_arc_build_instruction(self, matched), 0);
    self->flags_condition = codes[compare->immediate.condition];
    return true;
}

static lw_arc_condition materialise_flags(selector *self, const lw_value *condition)
{
    if (self->flags_value != condition && !fold_test_into_definition(self, condition))
        self->flags_condition = is_i64_compare(condition) && condition->block == self->block->source
                                    ? compare_pairs(self, condition)
                                    : build_test(self, find_test(self, condition));
    self->flags_value = condition;
    return self->flags_condition;
}

static word build_select(selector *self, lw_arc_condition condition, word if_true, word if_false)
{
    instruction_spec spec = {
        LW_ARC_MOV, {if_true, if_false}, condition, .machine_opcode = LW_ARC_SELECT};
    return get_result(lw_arc_build_instruction(self, spec), 0);
}

word lw_arc_select_compare(selector *self, const lw_instruction *compare)
{
    if (!is_i64_compare(compare)) {
        /* Setting the flags here, not at the select, may shorten the operand's live interval. */
        if (lw_use_count(&self->users, compare) &&
            lw_user(&self->users, compare, 0)->opcode == LW_OP_SELECT &&
            lw_user(&self->users, compare, 0)->block == compare->block)
            materialise_flags(self, compare);
        return build_set_on_compare(self, make_comparison_test(self, compare, false));
    }
    lw_arc_condition condition = materialise_flags(self, compare);
    return condition == LW_ARC_LO
               ? lw_arc_build_unary(self, LW_ARC_RLC, make_immediate(0))
               : build_select(self, condition, make_immediate(1), make_immediate(0));
}

/* Returns true if `changed` is a single predicable instruction with `original` as first source. */
static bool match_predicable_update(selector *self, const lw_value *changed, word original,
                                    instruction_spec *matched)
{
    if (!changed->block || !can_fold(self, changed, changed->opcode) ||
        original.kind != IN_REGISTER || changed->type == LW_I64 ||
        lw_has_property(changed, LW_COSTLY))
        return false;
    *matched = lw_arc_match_instruction(self, changed);
    const lw_arc_opcode_info *info = &lw_arc_opcodes[matched->opcode];
    word *sources = matched->sources;
    if (info->family != LW_ARC_BINARY || info->properties & LW_ARC_READS_CARRY)
        return false;
    if (sources[1].kind == IN_REGISTER && sources[1].id == original.id &&
        (info->properties & LW_ARC_COMMUTATIVE || matched->opcode == LW_ARC_SUB)) {
        matched->opcode = matched->opcode == LW_ARC_SUB ? LW_ARC_RSUB : matched->opcode;
        sources[1] = sources[0];
        sources[0] = original;
    }
    return sources[0].kind == IN_REGISTER && sources[0].id == original.id;
}

/* `left < right ? if_true : if_false`, or the same with <=, on signed words. */
typedef struct {
    const lw_value *left, *right, *if_true, *if_false;
} ordered_select;

static bool match_ordering(const lw_value *selection, ordered_select *matched)
{
    if (selection->opcode != LW_OP_SELECT || selection->type != LW_I32)
        return false;
    const lw_value *compare = lw_operand(selection, 0);
    lw_condition condition = compare->immediate.condition;
    if (compare->opcode != LW_OP_COMPARE || condition & LW_UNSIGNED ||
        lw_swap_condition(condition) == condition)
        return false;
    bool swaps_operands = condition & LW_GREATER;
    *matched =
        (ordered_select){lw_operand(compare, swaps_operands), lw_operand(compare, !swaps_operands),
                         lw_operand(selection, 1), lw_operand(selection, 2)};
    return true;
}

static lw_arc_opcode match_min_max(ordered_select select)
{
    return select.if_true == select.left && select.if_false == select.right   ? LW_ARC_MIN
           : select.if_true == select.right && select.if_false == select.left ? LW_ARC_MAX
                                                                              : LW_ARC_NOP;
}

/* In `x > high ? high : max(x, low)` the comparison may use the maximum instead of x, if low <=
 * high. */
static void look_through_clamp(ordered_select *outer)
{
    bool is_upper = lw_is_constant(outer->left);
    const lw_value *limit = is_upper ? outer->left : outer->right,
                   **tested = is_upper ? &outer->right : &outer->left;
    ordered_select inner;
    if (!lw_is_constant(limit) || outer->if_true != limit ||
        !match_ordering(outer->if_false, &inner) ||
        match_min_max(inner) != (is_upper ? LW_ARC_MAX : LW_ARC_MIN) ||
        (inner.left != *tested && inner.right != *tested))
        return;
    const lw_value *other = inner.left == *tested ? inner.right : inner.left;
    if (lw_is_constant(other) &&
        (lw_signed_constant(other) < lw_signed_constant(limit)) == is_upper)
        *tested = outer->if_false;
}

static bool is_negation_of(const lw_value *negation, const lw_value *value)
{
    return negation->opcode == LW_OP_NEGATE && lw_operand(negation, 0) == value;
}

static const lw_value *match_absolute(ordered_select select)
{
    if (lw_is_constant_bits(select.right, 0) && select.if_false == select.left &&
        is_negation_of(select.if_true, select.left))
        return select.left;
    return lw_is_constant_bits(select.left, 0) && select.if_true == select.right &&
                   is_negation_of(select.if_false, select.right)
               ? select.right
               : nullptr;
}

word lw_arc_select_conditional(selector *self, const lw_instruction *selection)
{
    ordered_select order;
    if (match_ordering(selection, &order)) {
        if (match_absolute(order))
            return lw_arc_build_unary(self, LW_ARC_ABS,
                                      lw_arc_get_word(self, match_absolute(order), 0));
        look_through_clamp(&order);
        if (match_min_max(order) != LW_ARC_NOP)
            return lw_arc_build_binary(self, match_min_max(order),
                                       lw_arc_get_word(self, order.left, 0),
                                       lw_arc_get_word(self, order.right, 0));
    }
    lw_arc_condition condition = materialise_flags(self, lw_operand(selection, 0));
    for (unsigned index = 1; index <= 2; index++) {
        instruction_spec update;
        if (match_predicable_update(self, lw_operand(selection, index),
                                    get_operand_word(self, selection, 3 - index), &update)) {
            update.condition = index == 1 ? condition : lw_arc_invert_condition(condition);
            return get_result(lw_arc_build_instruction(self, update), 0);
        }
    }
    return build_select(self, condition, get_operand_word(self, selection, 1),
                        get_operand_word(self, selection, 2));
}

void lw_arc_select_branch(selector *self, const lw_instruction *branch)
{
    const lw_value *condition = lw_operand(branch, 0);
    if (self->flags_value == condition || is_i64_compare(condition)) {
        lw_arc_build_instruction(
            self, (instruction_spec){LW_ARC_B, .condition = materialise_flags(self, condition)});
        return;
    }
    flag_test matched = find_test(self, condition);
    if (matched.opcode == LW_ARC_TST) {
        lw_arc_build_instruction(
            self, (instruction_spec){LW_ARC_B, .condition = build_test(self, matched)});
        return;
    }
    lw_arc_opcode opcode = matched.opcode == LW_ARC_BTST ? LW_ARC_BBIT0 : LW_ARC_BREQ;
    while (lw_arc_get_compare_condition(opcode) != matched.condition)
        opcode++;
    /* A branch cannot encode a relocation, or an immediate as its left operand. */
    word left = make_register_word(lw_arc_materialise_word(self, matched.left));
    word right = matched.right.kind == IMMEDIATE
                     ? matched.right
                     : make_register_word(lw_arc_materialise_word(self, matched.right));
    lw_arc_build_instruction(self, (instruction_spec){opcode, .sources = {left, right}});
}
