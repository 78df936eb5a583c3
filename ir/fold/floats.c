/* Algebraic simplification of floating-point operations. Each rule is bit-exact, except for NaN
 * payloads, unless the instruction's flags allow otherwise. */
#include "ir/fold/fold.h"

#include "ir/analysis/elements.h"

#include <math.h>

static bool is_constant_number(lw_value *value, double number)
{
    const lw_value *constant = lw_get_splat_constant(value);
    return constant && lw_float_constant_value(constant) == number;
}

/* x + 0.0 is not x when x is -0.0. */
static bool is_additive_identity(lw_value *value, bool is_subtraction, unsigned flags)
{
    return is_constant_number(value, 0) &&
           (flags & LW_RELAXED ||
            (lw_get_splat_constant(value)->immediate.bits == 0) == is_subtraction);
}

static lw_value *fold_sum(lw_builder *builder, const lw_operation *operation)
{
    lw_value *left = operation->operands[0], *right = operation->operands[1];
    bool is_subtraction = operation->opcode == LW_OP_FLOAT_SUBTRACT;
    if (is_additive_identity(right, is_subtraction, operation->flags))
        return left;
    if (is_subtraction && is_additive_identity(left, false, operation->flags))
        return lw_build_float_negate(builder, right);
    if (right->opcode == LW_OP_FLOAT_NEGATE)
        return lw_build_flagged(builder, is_subtraction ? LW_OP_FLOAT_ADD : LW_OP_FLOAT_SUBTRACT,
                                operation->flags, left, lw_operand(right, 0));
    return nullptr;
}

static lw_value *fold_product(lw_builder *builder, const lw_operation *operation)
{
    lw_value *left = operation->operands[0], *right = operation->operands[1];
    if (is_constant_number(right, 1))
        return left;
    if (is_constant_number(right, -1))
        return lw_build_float_negate(builder, left);
    return operation->flags & LW_RELAXED && is_constant_number(right, 0) ? right : nullptr;
}

static lw_value *fold_quotient(lw_builder *builder, const lw_operation *operation)
{
    const lw_value *constant = lw_get_splat_constant(operation->operands[1]);
    if (!constant)
        return nullptr;
    double divisor = lw_float_constant_value(constant);
    int exponent = 0;
    bool is_exact = fabs(frexp(divisor, &exponent)) == 0.5;
    if (!isnormal(divisor) || abs(exponent) > 120 || !(is_exact || operation->flags & LW_RELAXED))
        return nullptr;
    lw_value *reciprocal = lw_float_constant(builder->function, constant->type, 1 / divisor);
    reciprocal = lw_build_splat(builder, reciprocal, lw_element_count(operation->type));
    return lw_build_flagged(builder, LW_OP_FLOAT_MULTIPLY, operation->flags, operation->operands[0],
                            reciprocal);
}

static lw_value *fold_multiply_add(lw_builder *builder, const lw_operation *operation)
{
    lw_value *const *operands = operation->operands;
    unsigned flags = operation->flags;
    if (is_constant_number(operands[1], 1))
        return lw_build_flagged(builder, LW_OP_FLOAT_ADD, flags, operands[0], operands[2]);
    if (is_additive_identity(operands[2], false, flags))
        return lw_build_flagged(builder, LW_OP_FLOAT_MULTIPLY, flags, operands[0], operands[1]);
    return nullptr;
}

lw_value *lw_fold_float(lw_builder *builder, const lw_operation *operation)
{
    lw_value *first = operation->operands[0];
    switch (operation->opcode) {
    case LW_OP_FLOAT_ADD:
    case LW_OP_FLOAT_SUBTRACT:
        return fold_sum(builder, operation);
    case LW_OP_FLOAT_MULTIPLY:
        return fold_product(builder, operation);
    case LW_OP_FLOAT_DIVIDE:
        return fold_quotient(builder, operation);
    case LW_OP_FLOAT_MULTIPLY_ADD:
        return fold_multiply_add(builder, operation);
    case LW_OP_FLOAT_NEGATE:
        return first->opcode == LW_OP_FLOAT_NEGATE ? lw_operand(first, 0) : nullptr;
    case LW_OP_FLOAT_ABSOLUTE:
        if (first->opcode == LW_OP_FLOAT_NEGATE || first->opcode == LW_OP_FLOAT_ABSOLUTE)
            return lw_build_float_absolute(builder, lw_operand(first, 0));
        return nullptr;
    default:
        return nullptr;
    }
}
