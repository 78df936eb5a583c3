/* Integer promotion of i8 and i16 operations to i32. An operand is extended only if the operation
 * demands its upper bits and they are not already known to be correct, so a chain of additions is
 * truncated once, at its end. */
#include "passes/lower/expansions.h"
#include "passes/lower/sign_bits.h"

#include <lanewise/analysis.h>

typedef enum {
    ANY_EXTEND,
    ZERO_EXTEND,
    SIGN_EXTEND
} extension_kind;

static const uint8_t required_extensions[LW_OP_COUNT] = {
    [LW_OP_MULTIPLY_HIGH_UNSIGNED] = ZERO_EXTEND,
    [LW_OP_MULTIPLY_HIGH_SIGNED] = SIGN_EXTEND,
    [LW_OP_DIVIDE_UNSIGNED] = ZERO_EXTEND,
    [LW_OP_DIVIDE_SIGNED] = SIGN_EXTEND,
    [LW_OP_REMAINDER_UNSIGNED] = ZERO_EXTEND,
    [LW_OP_REMAINDER_SIGNED] = SIGN_EXTEND,
    [LW_OP_MINIMUM_UNSIGNED] = ZERO_EXTEND,
    [LW_OP_MINIMUM_SIGNED] = SIGN_EXTEND,
    [LW_OP_MAXIMUM_UNSIGNED] = ZERO_EXTEND,
    [LW_OP_MAXIMUM_SIGNED] = SIGN_EXTEND,
    [LW_OP_SHIFT_RIGHT] = ZERO_EXTEND,
    [LW_OP_SHIFT_RIGHT_SIGNED] = SIGN_EXTEND,
    [LW_OP_COUNT_LEADING_ZEROS] = ZERO_EXTEND,
    [LW_OP_ABSOLUTE] = SIGN_EXTEND,
    [LW_OP_COUNT_ONES] = ZERO_EXTEND,
};

/* Returns the i32 that `narrow` was truncated from, or null. */
static lw_value *get_truncation_source(expr narrow)
{
    bool is_truncation = narrow.value->opcode == LW_OP_TRUNCATE;
    return is_truncation && lw_operand(narrow.value, 0)->type == LW_I32
               ? lw_operand(narrow.value, 0)
               : nullptr;
}

static bool has_sign_extended_source(expr narrow)
{
    return get_truncation_source(narrow) &&
           lw_is_sign_extended(get_truncation_source(narrow), get_bit_width(narrow));
}

/* The builder folds a redundant zero extension. */
static expr promote_operand(expr narrow, extension_kind extension)
{
    if ((extension == ANY_EXTEND && get_truncation_source(narrow)) ||
        (extension == SIGN_EXTEND && has_sign_extended_source(narrow)))
        return make_expr(narrow, get_truncation_source(narrow));
    bool is_signed =
        extension == SIGN_EXTEND || (extension == ANY_EXTEND && lw_is_constant(narrow.value));
    return resize(LW_I32, narrow, is_signed);
}

static expr promote_comparison(const lw_expansion *operation)
{
    lw_condition condition = operation->instruction->immediate.condition;
    bool is_equality = lw_swap_condition(condition) == condition;
    bool is_signed =
        is_equality ? has_sign_extended_source(operation->x) : !(condition & LW_UNSIGNED);
    expr left = promote_operand(operation->x, is_signed ? SIGN_EXTEND : ZERO_EXTEND);
    return compare(left, condition,
                   promote_operand(operation->y, is_signed ? SIGN_EXTEND : ZERO_EXTEND));
}

static expr promote_arithmetic(const lw_expansion *operation)
{
    lw_opcode opcode = operation->opcode;
    unsigned width = get_bit_width(operation->x);
    expr x = promote_operand(operation->x, required_extensions[opcode]);
    if (opcode == LW_OP_COUNT_LEADING_ZEROS)
        return subtract(apply_unary(opcode, x), 32 - width);
    if (operation->instruction->operand_count == 1)
        return apply_unary(opcode, x);

    switch (opcode) {
    case LW_OP_SHIFT_LEFT:
    case LW_OP_SHIFT_RIGHT:
    case LW_OP_SHIFT_RIGHT_SIGNED:
        return apply_binary(opcode, x,
                            bit_and(promote_operand(operation->y, ANY_EXTEND), width - 1));
    case LW_OP_MULTIPLY_HIGH_SIGNED:
        return shift_right_signed(multiply(x, promote_operand(operation->y, SIGN_EXTEND)), width);
    case LW_OP_MULTIPLY_HIGH_UNSIGNED:
        return shift_right(multiply(x, promote_operand(operation->y, ZERO_EXTEND)), width);
    default:
        return apply_binary(opcode, x, promote_operand(operation->y, required_extensions[opcode]));
    }
}

expr lw_promote_narrow_operation(const lw_expansion *operation)
{
    lw_type type = operation->instruction->type;
    switch (operation->opcode) {
    case LW_OP_COMPARE:
        return promote_comparison(operation);
    case LW_OP_ROTATE_LEFT:
        return lw_expand_rotate(operation);
    case LW_OP_CARRY:
    case LW_OP_BORROW:
        return lw_expand_carry(operation);
    case LW_OP_SELECT: {
        expr if_true = promote_operand(operation->y, ANY_EXTEND);
        expr if_false =
            promote_operand(make_expr(if_true, lw_operand(operation->instruction, 2)), ANY_EXTEND);
        return resize(type, select_value(operation->x, if_true, if_false), false);
    }
    default:
        return resize(type, promote_arithmetic(operation), false);
    }
}
