/* Argument reduction and minimax polynomials for the exponential and the logarithm. No
 * multiply-add here has to be fused. */
#include "ir/exp_log.h"

#include "ir/coefficients.h"

#include <math.h>

static const double log2_of_base[] = {
    [LW_BASE_2] = 1, [LW_BASE_E] = 1 / G_LN2, [LW_BASE_10] = G_LN10 / G_LN2};

lw_exp_reduction lw_reduce_exp_argument(expr x, const expr *low, lw_exp_base base, int offset)
{
    /* Adding this rounds to an integer, and leaves that plus `offset` in the low bits. */
    double shifter = ldexp(1.5, get_fraction_bits(x)) + offset;
    expr shifted = multiply_add(x, log2_of_base[base], shifter);
    expr k = subtract(shifted, shifter), remainder;
    if (base == LW_BASE_2) {
        remainder = low ? add(subtract(x, k), *low) : subtract(x, k);
    } else {
        const double *log_2 =
            get_numbers(x, base == LW_BASE_E ? &lw_short_ln_2_parts : &lw_short_log10_2_parts);
        expr high = multiply_add(k, -log_2[0], x);
        remainder =
            low ? add(high, multiply_add(k, -log_2[1], *low)) : multiply_add(k, -log_2[1], high);
    }
    return (lw_exp_reduction){remainder, as_integer(shifted)};
}

double lw_get_exp_limit(expr x, lw_exp_base base)
{
    return (get_exponent_bias(x) + 60) / log2_of_base[base];
}

expr lw_evaluate_reduced_exp(expr remainder, lw_exp_base base)
{
    static const lw_number_table *const polynomials[] = {[LW_BASE_2] = &lw_exp2_polynomial,
                                                         [LW_BASE_E] = &lw_exp_polynomial,
                                                         [LW_BASE_10] = &lw_exp10_polynomial};
    expr result = lw_evaluate_polynomial(remainder, polynomials[base]);
    if (base == LW_BASE_E)
        result = multiply_add(result, remainder, 1.0);
    return multiply_add(result, remainder, 1.0);
}

expr lw_scale_in_two_steps(expr x, expr exponent)
{
    expr first = shift_right(exponent, 1), second = subtract(exponent, first);
    expr scaled = multiply(x, as_float(shift_left(first, get_fraction_bits(x))));
    return multiply(scaled, as_float(shift_left(second, get_fraction_bits(x))));
}

expr lw_expand_bounded_exp(expr x, const expr *low, lw_exp_base base)
{
    lw_exp_reduction reduced = lw_reduce_exp_argument(x, low, base, 2 * get_exponent_bias(x));
    return lw_scale_in_two_steps(lw_evaluate_reduced_exp(reduced.remainder, base),
                                 reduced.exponent);
}

expr lw_expand_exp(expr x, lw_exp_base base)
{
    double limit = lw_get_exp_limit(x, base);
    return lw_expand_bounded_exp(clamp_below(clamp_above(x, limit), -limit), nullptr, base);
}

expr lw_expand_corrected_exp2(expr t, expr error)
{
    expr power = apply_unary(LW_OP_EXP2, t);
    expr corrected = multiply_add(power, error, power);
    return select_value(compare(corrected, LW_GREATER, 0.0), corrected, power);
}

expr lw_is_not_positive_normal(expr x)
{
    /* Adding 1 to the exponent field makes an infinity or a NaN negative, and wraps -inf to 0. */
    int64_t unit = get_fraction_mask(x) + 1;
    return compare(add(as_integer(x), unit), LW_LESS, 2 * unit);
}

expr lw_get_normalised_bits(expr x)
{
    expr scaled = subtract(as_integer(multiply(x, 0x1p54)), INT64_C(54) << get_fraction_bits(x));
    expr bits = as_integer(x);
    return select_value(compare(bits, LW_LESS, get_fraction_mask(x) + 1), scaled, bits);
}

/* `bits` minus those of `origin`. For f64 the sign bit is flipped, which adds 2048 to the exponent
 * field and makes it unsigned. */
static expr subtract_origin(expr bits, double origin)
{
    expr origin_bits = as_integer(make_constant(as_float(bits), origin));
    return subtract(bits, is_double(bits) ? bit_xor(origin_bits, INT64_MIN) : origin_bits);
}

expr lw_convert_exponent(expr bits, double origin)
{
    expr difference = subtract_origin(bits, origin);
    if (!is_double(bits))
        return convert(LW_OP_SIGNED_TO_FLOAT, LW_F32, shift_right_signed(difference, 23));
    /* AVX2 has neither an arithmetic shift nor a conversion of 64-bit integers. */
    expr shifter = as_integer(make_constant(as_float(bits), 0x1p52));
    return subtract(as_float(bit_or(shift_right(difference, 52), shifter)), 0x1p52 + 2048);
}

lw_log_reduction lw_reduce_log_argument(expr bits)
{
    const double origin = 1 / G_SQRT2;
    expr significand = add(bit_and(subtract_origin(bits, origin), get_fraction_mask(bits)),
                           as_integer(make_constant(as_float(bits), origin)));
    expr fraction = subtract(as_float(significand), 1.0);
    expr exponent = lw_convert_exponent(bits, origin);
    return (lw_log_reduction){as_float(significand), fraction, exponent,
                              subtract(bits, significand)};
}

expr lw_add_log_tail(expr fraction, expr addend)
{
    if (!is_double(fraction)) {
        expr polynomial = lw_evaluate_polynomial(fraction, &lw_log_polynomial);
        return multiply_add(polynomial, multiply(fraction, fraction), addend);
    }
    /* log(1 + f) = 2 atanh(s), where s = f / (2 + f), and 2s = f - sf. */
    expr s = divide(fraction, add(fraction, 2.0)), square = multiply(s, s);
    expr polynomial = lw_evaluate_polynomial(square, &lw_atanh_polynomial);
    return multiply_add(s, multiply_add(polynomial, square, negate(fraction)), addend);
}

expr lw_apply_log_special_cases(expr x, expr result)
{
    expr bits = as_integer(x);
    expr is_finite = compare(bits, LW_LESS, as_integer(make_constant(x, HUGE_VAL)));
    result = select_value(is_finite, result, x);
    result = as_float(select_value(has_sign_bit(x), -1, as_integer(result)));
    return select_value(compare(x, LW_EQUAL, 0.0), -HUGE_VAL, result);
}
