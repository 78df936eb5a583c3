/* Expands the compound opcodes, and implements the non-IEEE edge cases of `ps2` operations by bit
 * manipulation. The expansions are branch-free and do not scalarise vectors.
 *
 *   %r = square_root ps2 f32x4 %v       =>  %magnitude = float_absolute f32x4 %v
 *                                           %r = square_root f32x4 %magnitude
 *   %s = add_product f32x4 %a, %v, %w   =>  %product = float_multiply f32x4 %v, %w
 *                                           %s = float_add f32x4 %a, %product
 */
#include "ir/expression.h"
#include "passes/passes.h"

#include <float.h>
#include <math.h>

enum {
    F32_BITS_OF_2_POW_31 = 0x4f000000,
};

/* Clamps |x| to FLT_MAX. A NaN is clamped too, since float_minimum returns its non-NaN operand. */
static expr clamp_magnitude(expr x)
{
    return minimum(absolute(x), (double)FLT_MAX);
}

static expr clamp_with_sign(expr x, expr sign_bits)
{
    expr magnitude = as_integer(clamp_magnitude(x));
    return as_float(bit_or(magnitude, bit_and(sign_bits, INT32_MIN)));
}

static expr build_magnitude_root(expr x)
{
    return apply_unary(LW_OP_SQUARE_ROOT, absolute(x));
}

static expr divide_by_root(expr x, expr y)
{
    expr quotient = divide(x, build_magnitude_root(y));
    expr is_zero = compare(x, LW_EQUAL, 0.0);
    return select_value(is_zero, x, clamp_with_sign(quotient, as_integer(x)));
}

/* Sign-magnitude values order like two's complement integers, unless both are negative. */
static expr expand_min_max(expr x, expr y, bool is_maximum)
{
    expr left = as_integer(x), right = as_integer(y);
    expr integer_minimum = minimum(left, right), integer_maximum = maximum(left, right);
    expr is_reversed = compare(integer_maximum, LW_LESS, 0);
    return as_float(is_maximum ? select_value(is_reversed, integer_minimum, integer_maximum)
                               : select_value(is_reversed, integer_maximum, integer_minimum));
}

static expr scale_by_power_of_two(expr x, int exponent)
{
    return exponent ? multiply(x, ldexp(1, exponent)) : x;
}

/* The unsigned minimum clamps negative values below the limit, and leaves all others unchanged. */
static expr saturate_to_fixed(expr x, int fraction_bits)
{
    expr bits = as_integer(x);
    int64_t limit = F32_BITS_OF_2_POW_31 - (fraction_bits << 23);
    expr clamped = as_float(apply_binary(LW_OP_MINIMUM_UNSIGNED, bits, INT32_MIN + limit));
    expr fixed =
        convert(LW_OP_FLOAT_TO_SIGNED, LW_I32, scale_by_power_of_two(clamped, fraction_bits));
    return select_value(compare(bits, LW_GREATER, limit - 1), INT32_MAX, fixed);
}

/* Returns, for each axis, `flag` shifted to that axis's bit pair if `is_outside`, and zero
 * otherwise. */
static expr build_clip_flags(expr is_outside, unsigned flag)
{
    lw_value *flags[3];
    for (unsigned axis = 0; axis < 3; axis++)
        flags[axis] = lw_constant(is_outside.builder->function, LW_I32, flag << 2 * axis);
    expr flag_vector = make_expr(is_outside, lw_build_vector(is_outside.builder, flags, 3));
    return bit_and(resize(LW_I32, is_outside, true), flag_vector);
}

static expr expand_clip(lw_builder *builder, const lw_instruction *instruction)
{
    lw_value *operands[5];
    for (unsigned i = 0; i < G_N_ELEMENTS(operands); i++)
        operands[i] = lw_operand(instruction, i);
    expr point = {builder, lw_build_vector(builder, operands, 3)};
    expr limit = absolute((expr){builder, lw_build_splat(builder, operands[3], 3)});
    expr above = build_clip_flags(compare(point, LW_GREATER, limit), 1);
    expr outside = bit_or(above, build_clip_flags(compare(negate(point), LW_GREATER, limit), 2));
    expr flags = bit_and(shift_left(make_expr(point, operands[4]), 6), 0xffffff);
    for (unsigned axis = 0; axis < 3; axis++)
        flags = bit_or(flags, extract_element(outside, axis));
    return flags;
}

static expr expand_ps2(const lw_instruction *instruction, expr x, expr y)
{
    switch (instruction->opcode) {
    case LW_OP_FLOAT_DIVIDE: {
        expr quotient = divide(x, y), x_bits = as_integer(x);
        return clamp_with_sign(quotient, bit_xor(x_bits, as_integer(y)));
    }
    case LW_OP_SQUARE_ROOT:
        return build_magnitude_root(x);
    case LW_OP_RECIPROCAL_ROOT:
        return clamp_magnitude(divide(1.0, build_magnitude_root(x)));
    case LW_OP_DIVIDE_BY_ROOT:
        return divide_by_root(x, y);
    case LW_OP_FLOAT_MINIMUM:
    case LW_OP_FLOAT_MAXIMUM:
        return expand_min_max(x, y, instruction->opcode == LW_OP_FLOAT_MAXIMUM);
    default:
        return saturate_to_fixed(x, (int)instruction->immediate.fraction_bits);
    }
}

static expr expand_compound(const lw_instruction *instruction, expr x, expr y)
{
    int fraction_bits = (int)instruction->immediate.fraction_bits;
    switch (instruction->opcode) {
    case LW_OP_ADD_PRODUCT:
        return add(x, multiply(y, make_expr(y, lw_operand(instruction, 2))));
    case LW_OP_SUBTRACT_PRODUCT:
        return subtract(x, multiply(y, make_expr(y, lw_operand(instruction, 2))));
    case LW_OP_DIVIDE_BY_ROOT:
        return divide(x, apply_unary(LW_OP_SQUARE_ROOT, y));
    case LW_OP_FLOAT_TO_FIXED:
        return convert(LW_OP_FLOAT_TO_SIGNED, LW_I32, scale_by_power_of_two(x, fraction_bits));
    case LW_OP_FIXED_TO_FLOAT:
        return scale_by_power_of_two(convert(LW_OP_SIGNED_TO_FLOAT, LW_F32, x), -fraction_bits);
    default:
        return expand_clip(x.builder, instruction);
    }
}

static lw_value *expand_instruction(lw_builder *builder, lw_instruction *instruction, void *)
{
    if (!(instruction->flags & LW_PS2) && !lw_has_property(instruction, LW_COMPOUND))
        return nullptr;
    expr x = {builder, lw_operand(instruction, 0)};
    expr y = {builder, lw_operand(instruction, instruction->operand_count > 1)};
    return (instruction->flags & LW_PS2 ? expand_ps2 : expand_compound)(instruction, x, y).value;
}

static bool lower_ps2(lw_function *function, lw_pass_context *)
{
    return lw_rewrite_each(function, expand_instruction, nullptr);
}

const lw_pass lw_lower_ps2_pass = {
    .name = "lower_ps2",
    .summary = "expansion of compound opcodes and PS2 floating-point semantics",
    .run = lower_ps2,
    .breaks = LW_FORM_SCALAR | LW_FORM_CLOSED_LOOPS,
};
