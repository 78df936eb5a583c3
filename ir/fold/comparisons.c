/* Algebraic simplification of integer comparisons and select. */
#include "ir/evaluate.h"
#include "ir/fold/fold.h"

static lw_value *make_bool(lw_builder *builder, bool value)
{
    return lw_constant(builder->function, LW_I1, value);
}

static bool is_equality(lw_condition condition)
{
    return lw_swap_condition(condition) == condition;
}

static bool evaluate_comparison(const lw_operation *comparison, uint64_t left)
{
    const lw_value *right = comparison->operands[1];
    lw_scalar_operation operation = {.opcode = LW_OP_COMPARE,
                                     .condition = comparison->immediate.condition,
                                     .type = LW_I1,
                                     .operand_type = right->type};
    return lw_evaluate(operation, left, right->immediate.bits, 0);
}

/* If `value` selects between two constants, returns the condition and stores the false and true
 * values in `constants`. Otherwise returns null. */
static lw_value *match_select_of_constants(lw_value *value, uint64_t constants[2])
{
    constants[0] = 0;
    constants[1] = value->opcode == LW_OP_SIGN_EXTEND && value->type != LW_I1
                       ? lw_low_bits(lw_element_bits(value->type))
                       : 1;
    if (value->type == LW_I1)
        return value;
    if (value->opcode == LW_OP_ZERO_EXTEND || value->opcode == LW_OP_SIGN_EXTEND)
        return lw_operand(value, 0)->type == LW_I1 ? lw_operand(value, 0) : nullptr;
    if (value->opcode != LW_OP_SELECT || !lw_is_constant(lw_operand(value, 1)) ||
        !lw_is_constant(lw_operand(value, 2)))
        return nullptr;
    constants[0] = lw_operand(value, 2)->immediate.bits;
    constants[1] = lw_operand(value, 1)->immediate.bits;
    return lw_operand(value, 0);
}

/* Returns the possible outcomes of comparing `left` with the constant `bits`, given its known
 * bits. */
static lw_condition get_possible_outcomes(const lw_value *left, uint64_t bits, bool is_unsigned)
{
    uint64_t all_ones = lw_low_bits(lw_element_bits(left->type));
    uint64_t max_value = ~lw_known_zeros(left) & all_ones;
    if (!is_unsigned && max_value > all_ones >> 1)
        return LW_ORDERED;
    if (!is_unsigned && bits > all_ones >> 1)
        return LW_GREATER;
    return (bits > 0 ? LW_LESS : 0) | (bits & ~max_value ? 0 : LW_EQUAL) |
           (max_value > bits ? LW_GREATER : 0);
}

static lw_value *fold_compare_with_constant(lw_builder *builder, const lw_operation *operation)
{
    lw_value *left = operation->operands[0], *right = operation->operands[1];
    lw_condition condition = operation->immediate.condition;
    uint64_t bits = right->immediate.bits, constants[2], inner_constant;

    lw_value *selector = match_select_of_constants(left, constants);
    if (selector)
        return lw_build_select(builder, selector,
                               make_bool(builder, evaluate_comparison(operation, constants[1])),
                               make_bool(builder, evaluate_comparison(operation, constants[0])));

    bool is_unsigned = condition & LW_UNSIGNED || is_equality(condition);
    lw_condition outcomes = get_possible_outcomes(left, bits, is_unsigned);
    if (!(outcomes & condition) || !(outcomes & ~condition))
        return make_bool(builder, outcomes & condition);

    if (!is_equality(condition))
        return nullptr;
    if (bits == 0 && (left->opcode == LW_OP_SUBTRACT || left->opcode == LW_OP_XOR))
        return lw_build_compare(builder, condition, lw_operand(left, 0), lw_operand(left, 1));
    if (lw_match_with_constant(left, LW_OP_XOR, &inner_constant))
        return lw_build_compare(builder, condition, lw_operand(left, 0),
                                lw_constant(builder->function, left->type, bits ^ inner_constant));
    return nullptr;
}

static lw_value *narrow_comparison(lw_builder *builder, const lw_operation *operation)
{
    lw_condition condition = operation->immediate.condition;
    for (unsigned is_signed = 0; is_signed < 2; is_signed++) {
        lw_value *left = lw_get_unextended_i32(builder, operation->operands[0], is_signed);
        lw_value *right =
            left ? lw_get_unextended_i32(builder, operation->operands[1], is_signed) : nullptr;
        /* Sign extension preserves both orders, and zero extension maps both to the unsigned
         * order. */
        if (right)
            return lw_build_compare(
                builder, is_signed || is_equality(condition) ? condition : condition | LW_UNSIGNED,
                left, right);
    }
    return nullptr;
}

lw_value *lw_fold_compare(lw_builder *builder, const lw_operation *operation)
{
    lw_value *left = operation->operands[0], *right = operation->operands[1];
    if (left == right)
        return make_bool(builder, operation->immediate.condition & LW_EQUAL);
    if (lw_is_pointer(left->type))
        return nullptr;
    lw_value *result =
        lw_is_constant(right) ? fold_compare_with_constant(builder, operation) : nullptr;
    return result || left->type != LW_I64 ? result : narrow_comparison(builder, operation);
}

static lw_value *fold_bool_select(lw_builder *builder, lw_value *condition, lw_value *if_true,
                                  lw_value *if_false)
{
    if (lw_is_constant_bits(if_true, 1) || if_true == condition)
        return lw_build_or(builder, condition, if_false);
    if (lw_is_constant_bits(if_false, 0) || if_false == condition)
        return lw_build_and(builder, condition, if_true);
    if (lw_is_constant(if_true))
        return lw_build_and(builder, lw_build_not(builder, condition), if_false);
    if (lw_is_constant(if_false))
        return lw_build_or(builder, lw_build_not(builder, condition), if_true);
    return nullptr;
}

lw_value *lw_fold_select(lw_builder *builder, const lw_operation *operation)
{
    lw_value *condition = operation->operands[0];
    lw_value *if_true = operation->operands[1], *if_false = operation->operands[2];
    if (lw_is_constant(condition))
        return condition->immediate.bits ? if_true : if_false;
    if (if_true == if_false || if_false->opcode == LW_OP_UNDEFINED)
        return if_true;
    if (if_true->opcode == LW_OP_UNDEFINED)
        return if_false;
    if (condition->opcode == LW_OP_NOT)
        return lw_build_select(builder, lw_operand(condition, 0), if_false, if_true);
    if (if_true->opcode == LW_OP_SELECT && lw_operand(if_true, 0) == condition)
        return lw_build_select(builder, condition, lw_operand(if_true, 1), if_false);
    if (if_false->opcode == LW_OP_SELECT && lw_operand(if_false, 0) == condition)
        return lw_build_select(builder, condition, if_true, lw_operand(if_false, 2));
    if (operation->type == LW_I1)
        return fold_bool_select(builder, condition, if_true, if_false);

    if (!lw_is_integer(operation->type))
        return nullptr;
    if (lw_is_constant_bits(if_true, 0) && lw_is_constant_bits(if_false, 1))
        return lw_build_zero_extend(builder, operation->type, lw_build_not(builder, condition));
    if (!lw_is_constant_bits(if_false, 0))
        return nullptr;
    if (lw_is_constant_bits(if_true, 1))
        return lw_build_zero_extend(builder, operation->type, condition);
    if (lw_is_constant(if_true) && lw_signed_constant(if_true) == -1)
        return lw_build_sign_extend(builder, operation->type, condition);
    return nullptr;
}
