/* fmod, remainder and remquo, all exact. While the quotient fits in a float's fraction, the rounded
 * quotient is off by at most one, and a fused multiply-add gives its exact remainder. A larger
 * quotient takes a slow path, which is long division with one such quotient as each digit. */
#include "frontend/builtins/maths/maths.h"

#include <float.h>

enum {
    QUOTIENT_MODULUS = 128 /* remquo returns 7 bits */
};

/* dividend - quotient * divisor. If the divisor is infinite, the quotient is zero or NaN. */
static expr subtract_multiple(expr dividend, expr quotient, expr divisor)
{
    expr finite_divisor = clamp_above(divisor, is_double(divisor) ? DBL_MAX : FLT_MAX);
    return fused_multiply_add(negate(quotient), finite_divisor, dividend);
}

/* fmod of non-negative operands whose quotient is at most 2^fraction_bits. */
static expr compute_short_modulo(expr dividend, expr divisor)
{
    expr quotient = apply_unary(LW_OP_ROUND_TO_ZERO, divide(dividend, divisor));
    expr remainder = subtract_multiple(dividend, quotient, divisor);
    return add(remainder, select_value(compare(remainder, LW_LESS, 0.0), divisor, 0.0));
}

/* Subtracts multiples of QUOTIENT_MODULUS * divisor from the dividend until the quotient is at most
 * 2^fraction_bits. Both are non-negative. An infinite dividend or a zero divisor gives NaN, which
 * ends the loop. */
static expr reduce_dividend(expr dividend, expr divisor)
{
    expr limit = multiply(divisor, ldexp(1, get_fraction_bits(divisor)));
    lw_slow_path path = lw_begin_slow_path(compare(dividend, LW_GREATER, limit));
    expr fraction = bit_and(lw_get_normalised_bits(divisor), get_fraction_mask(divisor));
    expr min_step = multiply(divisor, QUOTIENT_MODULUS);
    expr initial = select_value(compare(divisor, LW_EQUAL, 0.0), (double)NAN, dividend);

    lw_while_loop loop = lw_begin_while(&initial, 1);
    expr remainder = loop.phis[0];
    lw_test_while(&loop, compare(remainder, LW_GREATER, limit));
    /* The divisor times the power of two that gives it the exponent of `remainder`. */
    expr aligned =
        as_float(bit_or(bit_and(as_integer(remainder), ~get_fraction_mask(divisor)), fraction));
    expr step = clamp_below(multiply(aligned, ldexp(2, -get_fraction_bits(divisor))), min_step);
    expr next = compute_short_modulo(remainder, step);
    lw_end_while(&loop, &next);
    lw_end_slow_path(&path);
    return lw_merge_paths(&path, dividend, remainder);
}

static lw_value *expand_fmod(const lw_builtin_call *call)
{
    expr x = get_argument(call, 0), divisor = absolute(get_argument(call, 1));
    return multiply_by_sign(compute_short_modulo(reduce_dividend(absolute(x), divisor), divisor), x)
        .value;
}

/* remainder, and remquo if there is a third argument. A true tie is representable, and so rounds to
 * even. A quotient that was rounded to a tie may be off by one, and is corrected. */
static lw_value *expand_remainder(const lw_builtin_call *call)
{
    expr x = get_argument(call, 0), y = get_argument(call, 1), divisor = absolute(y);
    expr dividend = reduce_dividend(absolute(x), divisor);
    expr quotient = apply_unary(LW_OP_ROUND_TO_EVEN, divide(dividend, divisor));
    expr remainder = subtract_multiple(dividend, quotient, divisor);
    expr is_too_large = compare(multiply(absolute(remainder), 2.0), LW_GREATER, divisor);
    expr corrected =
        subtract(remainder, select_value(is_too_large, multiply_by_sign(divisor, remainder), 0.0));
    if (call->count == 3) {
        expr correction = multiply_by_sign(make_constant(x, 1.0), remainder);
        quotient = add(quotient, select_value(is_too_large, correction, 0.0));
        expr low_bits =
            convert(LW_OP_FLOAT_TO_SIGNED, LW_I32, reduce_modulo(quotient, QUOTIENT_MODULUS));
        low_bits = select_value(is_nan(remainder), 0, bit_and(low_bits, QUOTIENT_MODULUS - 1));
        expr is_negative = compare(bit_xor(as_integer(x), as_integer(y)), LW_LESS, 0);
        store_second_result(call, select_value(is_negative, negate(low_bits), low_bits));
    }
    return multiply_by_sign(corrected, x).value;
}

const lw_builtin lw_remainder_builtins[] = {
    EXPANSION(Fmod, "fmod", "f:ff", expand_fmod, LW_BUILTIN_HAS_BRANCHES),
    ROW(LW_CORE_BUILTIN + SpvOpFRem, "fmod", "f:ff", expand_fmod, 0, LW_BUILTIN_HAS_BRANCHES),
    EXPANSION(Remainder, "remainder", "f:ff", expand_remainder, LW_BUILTIN_HAS_BRANCHES),
    EXPANSION(Remquo, "remquo", "f:ffp", expand_remainder, LW_BUILTIN_HAS_BRANCHES),
    {0},
};
