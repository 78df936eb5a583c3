/* Expansions of round-to-integral operations, conversions, and correctly rounded division and
 * square root. The last two use Newton-Raphson iteration from f32 estimates, which must be accurate
 * to 20 bits. */
#include "ir/bits.h"
#include "passes/lower/expansions.h"

#include <math.h>

/* Rounding to integral values. */

/* Adding 2^52 (f64) or 2^23 (f32) rounds the fraction off. Larger values are already integral. */
static expr round_magnitude_to_even(expr magnitude)
{
    double limit = ldexp(1, get_fraction_bits(magnitude));
    expr rounded = subtract(add(magnitude, limit), limit);
    return select_value(compare(magnitude, LW_LESS, limit), rounded, magnitude);
}

static expr decrement_if_above(expr integer, expr limit)
{
    expr is_above = compare(integer, LW_GREATER, limit);
    return select_value(is_above, subtract(integer, 1.0), integer);
}

expr lw_expand_rounding(const lw_expansion *operation)
{
    expr x = operation->opcode == LW_OP_ROUND_UP ? negate(operation->x) : operation->x;
    expr magnitude = absolute(x);
    expr nearest = round_magnitude_to_even(magnitude);
    switch (operation->opcode) {
    case LW_OP_ROUND_TO_EVEN:
        return multiply_by_sign(nearest, x);
    case LW_OP_ROUND_TO_ZERO:
        return multiply_by_sign(decrement_if_above(nearest, magnitude), x);
    case LW_OP_ROUND_DOWN:
        return decrement_if_above(multiply_by_sign(nearest, x), x);
    default:
        return negate(decrement_if_above(multiply_by_sign(nearest, x), x));
    }
}

/* Division and square root. */

static double get_ulp(expr x)
{
    return ldexp(1, -get_fraction_bits(x));
}

/* Returns the bit pattern of the power of two whose biased exponent is `biased_exponent`. */
static int64_t get_power_of_two_bits(expr x, int64_t biased_exponent)
{
    return biased_exponent << get_fraction_bits(x);
}

static bool has_estimates(const lw_capabilities *target)
{
    return target->has_inexact_division ||
           lw_is_operation_legal(target, LW_OP_FLOAT_DIVIDE, LW_F32);
}

static expr estimate_reciprocal(expr x)
{
    expr narrow = convert(LW_OP_FLOAT_CONVERT, LW_F32, x);
    lw_value *estimate = lw_build_flagged(x.builder, LW_OP_FLOAT_DIVIDE, LW_INEXACT,
                                          make_constant(narrow, 1.0).value, narrow.value);
    return convert(LW_OP_FLOAT_CONVERT, x.value->type, make_expr(x, estimate));
}

lw_unpacked_float lw_unpack_float(expr x)
{
    int denormal_shift = get_fraction_bits(x) + 2;
    expr is_denormal = compare(x, LW_LESS, get_min_normal(x));
    expr bits = as_integer(select_value(is_denormal, multiply(x, ldexp(1, denormal_shift)), x));
    expr significand = as_float(bit_or(bit_and(bits, get_power_of_two_bits(x, 1) - 1),
                                       get_power_of_two_bits(x, get_exponent_bias(x))));
    expr biased_exponent =
        shift_right(is_double(x) ? build_high_dword(bits) : bits, get_fraction_bits(x) % 32);
    expr bias = select_value(is_denormal,
                             make_constant(biased_exponent, get_exponent_bias(x) + denormal_shift),
                             get_exponent_bias(x));
    return (lw_unpacked_float){significand, subtract(biased_exponent, bias)};
}

expr lw_is_positive_and_finite(expr x)
{
    expr is_positive = compare(x, LW_GREATER, 0.0);
    return bit_and(is_positive, compare(x, LW_LESS, (double)INFINITY));
}

/* Returns the significand, round bit and sticky bit of a quotient in [1, 2). */
static expr build_quotient_bits(expr dividend, expr divisor)
{
    expr reciprocal = estimate_reciprocal(divisor);
    expr negated = negate(divisor);
    reciprocal =
        fused_multiply_add(reciprocal, fused_multiply_add(negated, reciprocal, 1.0), reciprocal);
    expr quotient = multiply(dividend, reciprocal);
    quotient =
        fused_multiply_add(fused_multiply_add(negated, quotient, dividend), reciprocal, quotient);

    /* The quotient is now faithfully rounded, so the remainder is exact. Round it down. */
    expr remainder = fused_multiply_add(negated, quotient, dividend);
    expr is_above = compare(remainder, LW_LESS, 0.0);
    remainder =
        select_value(is_above, fused_multiply_add(divisor, get_ulp(divisor), remainder), remainder);
    expr bits = subtract(as_integer(quotient),
                         get_power_of_two_bits(divisor, get_exponent_bias(divisor) - 1));
    bits = shift_left(subtract(bits, resize(bits.value->type, is_above, false)), 2);

    expr is_above_half = compare(remainder, LW_GREATER, multiply(divisor, get_ulp(divisor) / 2));
    expr is_inexact = resize(LW_I32, compare(remainder, LW_GREATER, 0.0), false);
    return bit_or(bits,
                  resize(bits.value->type, select_value(is_above_half, 3, is_inexact), false));
}

/* A carry out of the significand correctly increments the exponent. */
expr lw_pack_float(expr prototype, expr bits, expr exponent)
{
    int bias = get_exponent_bias(prototype);
    expr biased_exponent = add(exponent, bias - 1); /* minus the 1 that the implicit bit adds */
    expr shift_count =
        add(minimum(maximum(negate(biased_exponent), 0), get_fraction_bits(prototype) + 5), 2);
    shift_count = resize(bits.value->type, shift_count, false);
    expr below_half = subtract(shift_left(1, subtract(shift_count, 1)), 1);
    expr rounding_bias = add(below_half, bit_and(shift_right(bits, shift_count), 1));
    expr significand = shift_right(add(bits, rounding_bias), shift_count);
    expr scale = resize(bits.value->type, minimum(maximum(biased_exponent, 0), 2 * bias), false);
    expr sum = add(shift_left(scale, get_fraction_bits(prototype)), significand);
    return as_float(
        apply_binary(LW_OP_MINIMUM_UNSIGNED, sum, get_power_of_two_bits(prototype, 2 * bias + 1)));
}

/* The quotient when an operand is zero, infinite or NaN. A finite non-zero divisor then acts as 1.
 */
static expr build_special_quotient(expr dividend, expr divisor)
{
    expr reciprocal = select_value(is_nan(divisor), divisor, 1.0);
    reciprocal = select_value(compare(divisor, LW_EQUAL, 0.0), (double)INFINITY, reciprocal);
    reciprocal = select_value(compare(divisor, LW_EQUAL, (double)INFINITY), 0.0, reciprocal);
    return multiply(dividend, reciprocal);
}

/* The reciprocal of a very large or a denormal divisor is out of range, so both are scaled first.
 */
static expr build_inexact_quotient(expr dividend, expr divisor)
{
    expr scale = select_value(compare(absolute(divisor), LW_LESS, 0x1p-126),
                              make_constant(divisor, 0x1p32), 1.0);
    scale = select_value(compare(absolute(divisor), LW_GREATER, 0x1p126), 0x1p-2, scale);
    expr reciprocal = estimate_reciprocal(multiply(divisor, scale));
    return multiply(multiply(dividend, scale), reciprocal);
}

expr lw_expand_float_divide(const lw_expansion *operation)
{
    if (!has_estimates(operation->target))
        return (expr){};
    if (operation->instruction->flags & LW_INEXACT && !is_double(operation->x))
        return build_inexact_quotient(operation->x, operation->y);
    expr x = absolute(operation->x), y = absolute(operation->y);
    lw_unpacked_float numerator = lw_unpack_float(x), denominator = lw_unpack_float(y);
    expr is_smaller = compare(numerator.significand, LW_LESS, denominator.significand);
    expr dividend = select_value(is_smaller, add(numerator.significand, numerator.significand),
                                 numerator.significand);
    expr exponent = subtract(numerator.exponent, denominator.exponent);
    exponent = subtract(exponent, resize(LW_I32, is_smaller, false));
    expr finite_result =
        lw_pack_float(x, build_quotient_bits(dividend, denominator.significand), exponent);

    expr special_result = build_special_quotient(x, y);
    expr is_finite_case = lw_is_positive_and_finite(x);
    is_finite_case = bit_and(is_finite_case, lw_is_positive_and_finite(y));
    expr magnitude = select_value(is_finite_case, finite_result, special_result);
    return multiply_by_sign(multiply_by_sign(magnitude, operation->x), operation->y);
}

/* Ziv's rounding test: the quotient is correctly rounded if adding its slightly enlarged error term
 * leaves it unchanged. This requires an estimate that was in range, and operands far enough above
 * the denormals for the remainder to be exact. */
lw_fast_path lw_build_float_divide_fast_path(const lw_expansion *operation)
{
    expr x = operation->x, negated = negate(operation->y);
    if (!has_estimates(operation->target) ||
        (operation->instruction->flags & LW_INEXACT && !is_double(x)))
        return (lw_fast_path){};
    expr reciprocal = estimate_reciprocal(operation->y);
    expr error = fused_multiply_add(negated, reciprocal, 1.0);
    reciprocal = fused_multiply_add(reciprocal, error, reciprocal);
    expr quotient = multiply(x, reciprocal);
    quotient = fused_multiply_add(fused_multiply_add(negated, quotient, x), reciprocal, quotient);

    expr perturbed = fused_multiply_add(fused_multiply_add(negated, quotient, x),
                                        multiply(reciprocal, 1 + 0x1p-16), quotient);
    expr is_correct = compare(perturbed, LW_EQUAL, quotient);
    is_correct = bit_and(is_correct, compare(absolute(error), LW_LESS, 0x1p-18));
    expr smaller = minimum(absolute(x), absolute(quotient));
    double min_magnitude = ldexp(get_min_normal(x), get_fraction_bits(x) + 4);
    return (lw_fast_path){quotient,
                          bit_and(is_correct, compare(smaller, LW_GREATER, min_magnitude))};
}

/* Square root of `x` in [1, 4). Tuckerman's test: r is correctly rounded if r(r - ulp) < x <= r(r +
 * ulp). A fused multiply-add gives the exact sign of each difference. */
static expr build_rounded_square_root(expr x)
{
    expr estimate = apply_unary(LW_OP_RECIPROCAL_ROOT, convert(LW_OP_FLOAT_CONVERT, LW_F32, x));
    expr reciprocal = convert(LW_OP_FLOAT_CONVERT, x.value->type, estimate);
    expr root = multiply(x, reciprocal), half = multiply(reciprocal, 0.5);
    expr error = fused_multiply_add(negate(root), half, 0.5);
    root = fused_multiply_add(root, error, root);
    half = fused_multiply_add(half, error, half);
    root = fused_multiply_add(fused_multiply_add(negate(root), root, x), half, root);

    expr negated = negate(root);
    expr above = add(root, get_ulp(x)), below = subtract(root, get_ulp(x));
    root =
        select_value(compare(fused_multiply_add(negated, above, x), LW_GREATER, 0.0), above, root);
    return select_value(compare(fused_multiply_add(negated, below, x), LW_LESS_EQUAL, 0.0), below,
                        root);
}

expr lw_expand_square_root(const lw_expansion *operation)
{
    expr x = operation->x;
    if (!lw_is_operation_legal(operation->target, LW_OP_RECIPROCAL_ROOT, LW_F32))
        return (expr){};
    lw_unpacked_float parts = lw_unpack_float(x);
    expr is_odd = compare(bit_and(parts.exponent, 1), LW_NOT_EQUAL, 0);
    expr root = build_rounded_square_root(
        select_value(is_odd, add(parts.significand, parts.significand), parts.significand));
    root = multiply(root, make_power_of_two(resize(lw_integer_type(get_bit_width(x)),
                                                   shift_right_signed(parts.exponent, 1), true)));
    expr special_result = select_value(compare(x, LW_LESS, 0.0), (double)NAN, x);
    return select_value(lw_is_positive_and_finite(x), root, special_result);
}

expr lw_expand_reciprocal_root(const lw_expansion *operation)
{
    return divide(1.0, apply_unary(LW_OP_SQUARE_ROOT, operation->x));
}

/* Conversions. In each sum both addends are exact, so the result is rounded once. */

static expr convert_u32_to_float(lw_type type, expr x)
{
    if (type == LW_F64)
        return add(convert(LW_OP_SIGNED_TO_FLOAT, type, bit_xor(x, INT32_MIN)), 0x1p31);
    expr high = multiply(convert(LW_OP_SIGNED_TO_FLOAT, type, shift_right(x, 16)), 0x1p16);
    return add(high, convert(LW_OP_SIGNED_TO_FLOAT, type, bit_and(x, 0xffff)));
}

/* The leading 32 bits determine the rounding, with the lowest of them as the sticky bit. */
static expr convert_u64_to_f32(expr x)
{
    expr leading_zeros = apply_unary(LW_OP_COUNT_LEADING_ZEROS, x);
    expr normalised = shift_left(x, leading_zeros);
    expr sticky = resize(LW_I32, compare(build_low_dword(normalised), LW_NOT_EQUAL, 0), false);
    expr high =
        convert(LW_OP_UNSIGNED_TO_FLOAT, LW_F32, bit_or(build_high_dword(normalised), sticky));
    return multiply(high, make_power_of_two(subtract(32, build_low_dword(leading_zeros))));
}

expr lw_expand_to_float(const lw_expansion *operation)
{
    expr x = operation->x;
    lw_type type = operation->instruction->type;
    bool is_signed = operation->opcode == LW_OP_SIGNED_TO_FLOAT;
    if (get_bit_width(x) < 32)
        return convert(LW_OP_SIGNED_TO_FLOAT, type, resize(LW_I32, x, is_signed));
    if (get_bit_width(x) == 32)
        return is_signed ? (expr){} : convert_u32_to_float(type, x);
    if (type == LW_F64) {
        expr high = multiply(convert(operation->opcode, type, build_high_dword(x)), 0x1p32);
        return add(high, convert(LW_OP_UNSIGNED_TO_FLOAT, type, build_low_dword(x)));
    }
    if (!is_signed)
        return convert_u64_to_f32(x);
    expr magnitude = convert_u64_to_f32(apply_sign(x, build_sign_mask(x)));
    return multiply_by_sign(magnitude, as_float(build_high_dword(x)));
}

static expr convert_float_to_u32(expr x)
{
    expr is_large = compare(x, LW_GREATER_EQUAL, 0x1p31);
    expr low =
        convert(LW_OP_FLOAT_TO_SIGNED, LW_I32, select_value(is_large, subtract(x, 0x1p31), x));
    return select_value(is_large, bit_xor(low, INT32_MIN), low);
}

static expr convert_float_to_u64(expr x)
{
    expr high = convert(LW_OP_FLOAT_TO_UNSIGNED, LW_I32, multiply(x, 0x1p-32));
    expr remainder =
        subtract(x, multiply(convert(LW_OP_UNSIGNED_TO_FLOAT, x.value->type, high), 0x1p32));
    return join_dwords(convert(LW_OP_FLOAT_TO_UNSIGNED, LW_I32, remainder), high);
}

expr lw_expand_to_integer(const lw_expansion *operation)
{
    expr x = operation->x;
    lw_type type = operation->instruction->type;
    bool is_signed = operation->opcode == LW_OP_FLOAT_TO_SIGNED;
    if (lw_element_bits(type) < 32)
        return resize(type, convert(LW_OP_FLOAT_TO_SIGNED, LW_I32, x), false);
    if (type == LW_I32)
        return is_signed ? (expr){} : convert_float_to_u32(x);
    if (!is_signed)
        return convert_float_to_u64(x);
    expr magnitude = convert_float_to_u64(absolute(x));
    return apply_sign(magnitude, resize(LW_I64, compare(x, LW_LESS, 0.0), true));
}
