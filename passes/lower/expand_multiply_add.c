/* Software fused multiply-add, for a target without one. With the `contract` flag it is a multiply
 * and an add; otherwise it is rounded once. */
#include "passes/lower/expansions.h"

/* In f64 the product is exact. Rounding the sum to odd makes the double rounding innocuous
 * (Boldo and Melquiond, 2008); its error comes from Knuth's two-sum. */
static expr build_fma_f32(expr x, expr y, expr z)
{
    expr wide_x = convert(LW_OP_FLOAT_CONVERT, LW_F64, x);
    expr product = multiply(wide_x, convert(LW_OP_FLOAT_CONVERT, LW_F64, y));
    expr addend = convert(LW_OP_FLOAT_CONVERT, LW_F64, z);
    expr sum = add(product, addend);
    expr virtual_addend = subtract(sum, product);
    expr product_error = subtract(product, subtract(sum, virtual_addend));
    expr error = add(product_error, subtract(addend, virtual_addend));

    expr bits = as_integer(sum);
    expr was_rounded_away = shift_right(bit_xor(bits, as_integer(error)), 63);
    expr odd = as_float(bit_or(subtract(bits, was_rounded_away), 1));
    return convert(LW_OP_FLOAT_CONVERT, LW_F32,
                   select_value(compare(error, LW_NOT_EQUAL, 0.0), odd, sum));
}

/* 128 bits, in two's complement. */
typedef struct {
    expr high, low;
} expr128;

static expr build_nonzero_flag(expr x)
{
    return resize(LW_I64, compare(x, LW_NOT_EQUAL, 0), false);
}

static expr128 select_128(expr condition, expr128 if_true, expr128 if_false)
{
    expr high = select_value(condition, if_true.high, if_false.high);
    return (expr128){high, select_value(condition, if_true.low, if_false.low)};
}

static expr128 add_128(expr128 x, expr128 y)
{
    expr low = add(x.low, y.low);
    expr carry = resize(LW_I64, compare(low, LW_LESS | LW_UNSIGNED, x.low), false);
    return (expr128){add(add(x.high, y.high), carry), low};
}

static expr128 negate_if(expr condition, expr128 x)
{
    expr high = negate(x.high);
    high = subtract(high, build_nonzero_flag(x.low));
    return select_128(condition, (expr128){high, negate(x.low)}, x);
}

/* `count` must be below 128. Bit 0 of the result is sticky: set if any set bit was shifted out. */
static expr128 shift_right_sticky(expr128 x, expr count)
{
    expr is_large_shift = compare(count, LW_GREATER, 63);
    expr sticky = select_value(is_large_shift, x.low, 0);
    x = select_128(is_large_shift, (expr128){make_constant(x.high, 0), x.high}, x);
    expr complement_count = bit_not(count); /* 63 - count, modulo 64 */
    sticky = bit_or(sticky, shift_left(shift_left(x.low, 1), complement_count));
    expr low = shift_left(shift_left(x.high, 1), complement_count);
    low = bit_or(low, shift_right(x.low, count));
    low = bit_or(low, build_nonzero_flag(sticky));
    return (expr128){shift_right(x.high, count), low};
}

/* Normalises `x`: returns the 55 bits for lw_pack_float, and sets `leading_zeros`. */
static expr extract_leading_bits(expr128 x, expr *leading_zeros)
{
    expr is_high_zero = compare(x.high, LW_EQUAL, 0);
    x = select_128(is_high_zero, (expr128){x.low, make_constant(x.low, 0)}, x);
    expr count = apply_unary(LW_OP_COUNT_LEADING_ZEROS, x.high);
    *leading_zeros =
        build_low_dword(add(count, select_value(is_high_zero, make_constant(count, 64), 0)));
    expr leading_bits = shift_right(shift_right(x.low, 1), bit_not(count));
    leading_bits = bit_or(leading_bits, shift_left(x.high, count));
    expr sticky = bit_and(leading_bits, 511);
    sticky = build_nonzero_flag(bit_or(sticky, shift_left(x.low, count)));
    return bit_or(shift_right(leading_bits, 9), sticky);
}

/* Returns the significand as an integer whose leading bit is bit 62. */
static expr build_integer_significand(lw_unpacked_float parts)
{
    return bit_or(shift_right(shift_left(as_integer(parts.significand), 12), 2), INT64_C(1) << 62);
}

/* For finite non-zero operands. The product and the addend are aligned so that bit 124 has
 * weight 1. */
static expr build_finite_fma(expr x, expr y, expr z)
{
    lw_unpacked_float x_parts = lw_unpack_float(absolute(x)),
                      y_parts = lw_unpack_float(absolute(y));
    lw_unpacked_float addend_parts = lw_unpack_float(absolute(z));
    expr x_significand = build_integer_significand(x_parts),
         y_significand = build_integer_significand(y_parts);
    expr product_high = apply_binary(LW_OP_MULTIPLY_HIGH_UNSIGNED, x_significand, y_significand);
    expr128 product = {product_high, multiply(x_significand, y_significand)};
    expr128 addend = {shift_right(build_integer_significand(addend_parts), 2),
                      make_constant(x_significand, 0)};

    expr product_exponent = add(x_parts.exponent, y_parts.exponent);
    expr exponent_difference = subtract(product_exponent, addend_parts.exponent);
    expr is_addend_larger = compare(exponent_difference, LW_LESS, 0);
    expr128 larger = select_128(is_addend_larger, addend, product);
    expr128 smaller = select_128(is_addend_larger, product, addend);
    smaller = shift_right_sticky(
        smaller, resize(LW_I64, minimum(absolute(exponent_difference), 127), false));

    expr product_sign = as_integer(x), addend_sign = as_integer(z);
    product_sign = bit_xor(product_sign, as_integer(y));
    expr signs_differ = compare(bit_xor(product_sign, addend_sign), LW_LESS, 0);
    expr128 sum = add_128(larger, negate_if(signs_differ, smaller));
    expr sign = bit_xor(select_value(is_addend_larger, addend_sign, product_sign), sum.high);
    sum = negate_if(compare(sum.high, LW_LESS, 0), sum);

    expr leading_zeros, bits = extract_leading_bits(sum, &leading_zeros);
    expr exponent =
        subtract(add(maximum(product_exponent, addend_parts.exponent), 3), leading_zeros);
    expr result = multiply_by_sign(lw_pack_float(x, bits, exponent), as_float(sign));
    return select_value(compare(bits, LW_EQUAL, 0), 0.0, result);
}

static expr build_fma_f64(expr x, expr y, expr z)
{
    expr has_finite_factors = lw_is_positive_and_finite(absolute(x));
    has_finite_factors = bit_and(has_finite_factors, lw_is_positive_and_finite(absolute(y)));
    expr product = multiply(x, y), finite_result = build_finite_fma(x, y, z);
    expr special_result = select_value(compare(z, LW_EQUAL, 0.0), product, z);
    expr result =
        select_value(lw_is_positive_and_finite(absolute(z)), finite_result, special_result);
    return select_value(has_finite_factors, result, add(product, z));
}

expr lw_expand_float_multiply_add(const lw_expansion *operation)
{
    expr x = operation->x, y = operation->y,
         z = make_expr(x, lw_operand(operation->instruction, 2));
    if (operation->instruction->flags & LW_CONTRACT)
        return add(multiply(x, y), z);
    if (!lw_is_operation_legal(operation->target, LW_OP_FLOAT_MULTIPLY, LW_F64))
        return (expr){};
    return is_double(x) ? build_fma_f64(x, y, z) : build_fma_f32(x, y, z);
}
