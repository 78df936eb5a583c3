/* The exponentials and the hyperbolic functions: Cody-Waite reduction by ln(2), then minimax
 * polynomials. None branches. exp and exp2 are opcodes, so that Gen can use its instruction. */
#include "frontend/builtins/maths/maths.h"

/* No target has an f64 exp2 instruction, so f64 has a reduction and a polynomial of its own. */
static lw_value *expand_exp10(const lw_builtin_call *call)
{
    expr x = get_argument(call, 0);
    if (is_double(x))
        return lw_expand_exp(x, LW_BASE_10).value;
    const double *log2_10 = get_numbers(x, &lw_log2_10_parts);
    lw_double_word t = multiply_exactly(x, make_constant(x, log2_10[0]));
    return lw_expand_corrected_exp2(t.high, multiply(multiply_add(x, log2_10[1], t.low), G_LN2))
        .value;
}

static lw_value *expand_inexact_exp(const lw_builtin_call *call)
{
    return apply_unary(LW_OP_EXP2, multiply(get_argument(call, 0), 1 / G_LN2)).value;
}

static lw_value *expand_inexact_exp10(const lw_builtin_call *call)
{
    return apply_unary(LW_OP_EXP2, multiply(get_argument(call, 0), G_LN10 / G_LN2)).value;
}

/* 2^shift * expm1(x) = s * expm1(remainder) + (s - 2^shift), where s = 2^(k + shift) is normal. */
static expr evaluate_scaled_expm1(expr x, int shift)
{
    lw_exp_reduction reduced =
        lw_reduce_exp_argument(x, nullptr, LW_BASE_E, get_exponent_bias(x) + shift);
    expr r = reduced.remainder, square = multiply(r, r);
    expr excess = multiply_add(lw_evaluate_polynomial(r, &lw_exp_polynomial), square, r);
    expr scale = as_float(shift_left(reduced.exponent, get_fraction_bits(x)));
    return multiply_add(scale, excess, subtract(scale, ldexp(1, shift)));
}

/* Computes half of the result, since 2^k overflows before the result does. */
static lw_value *expand_expm1(const lw_builtin_call *call)
{
    expr x = get_argument(call, 0);
    expr bounded = clamp_below(clamp_above(x, (get_exponent_bias(x) + 1.25) * G_LN2), -40.0);
    expr half = evaluate_scaled_expm1(bounded, -1);
    expr is_tiny = compare(absolute(x), LW_LESS, 0x1p-54);
    return select_value(is_tiny, x, add(half, half)).value;
}

/* tanh(x) = expm1(2x) / (expm1(2x) + 2), which rounds to 1 from x = 20 on. */
static lw_value *expand_tanh(const lw_builtin_call *call)
{
    expr x = get_argument(call, 0), magnitude = clamp_above(absolute(x), 20.0);
    expr numerator = evaluate_scaled_expm1(add(magnitude, magnitude), 0);
    return multiply_by_sign(divide_saturating(numerator, 2), x).value;
}

enum {
    HYPERBOLIC_SINE,
    HYPERBOLIC_COSINE,
};

/* The addition theorems for |x| = k ln(2) + r, which need no division. The factors are
 * cosh(k ln(2)) / 2 and sinh(k ln(2)) / 2, halved so that they are finite up to the overflow
 * threshold, and the polynomials are doubled. */
static lw_value *expand_sinh_or_cosh(const lw_builtin_call *call)
{
    expr x = get_argument(call, 0);
    int bias = get_exponent_bias(x);
    expr magnitude = clamp_above(absolute(x), (bias + 2.25) * G_LN2);
    lw_exp_reduction reduced = lw_reduce_exp_argument(magnitude, nullptr, LW_BASE_E, bias - 2);
    expr large_bits = shift_left(reduced.exponent, get_fraction_bits(x)),
         large = as_float(large_bits);
    /* 2^(-k - 2). If the exponent field underflows, it borrows from the sign bit. */
    expr small = as_float(subtract((int64_t)(2 * bias - 4) << get_fraction_bits(x), large_bits));
    small = clamp_below(small, 0.0);
    expr sum = add(large, small), difference = subtract(large, small);

    expr r = reduced.remainder, square = multiply(r, r);
    expr even = multiply(lw_evaluate_polynomial(square, &lw_cosh_polynomial), square);
    expr odd =
        multiply(multiply_add(lw_evaluate_polynomial(square, &lw_sinh_polynomial), square, 2.0), r);
    bool is_sine = call->builtin->variant == HYPERBOLIC_SINE;
    expr even_factor = is_sine ? difference : sum, odd_factor = is_sine ? sum : difference;
    expr tail = multiply_add(odd_factor, odd, multiply(even_factor, even));
    expr result = fused_multiply_add(even_factor, 2.0, tail);
    return (is_sine ? multiply_by_sign(result, x) : result).value;
}

const lw_builtin lw_exponential_builtins[] = {
    OPCODE(Exp, "exp", "f:f", EXP),
    OPCODE(Exp2, "exp2", "f:f", EXP2),
    EXPANSION(Exp10, "exp10", "f:f", expand_exp10, 0),
    EXPANSION(Expm1, "expm1", "f:f", expand_expm1, 0),
    VARIANT(Sinh, "sinh", "f:f", expand_sinh_or_cosh, HYPERBOLIC_SINE, 0),
    VARIANT(Cosh, "cosh", "f:f", expand_sinh_or_cosh, HYPERBOLIC_COSINE, 0),
    EXPANSION(Tanh, "tanh", "f:f", expand_tanh, 0),
    EXPANSION(Native_exp, "native_exp", "f:f", expand_inexact_exp, 0),
    EXPANSION(Half_exp, "half_exp", "f:f", expand_inexact_exp, 0),
    OPCODE(Native_exp2, "native_exp2", "f:f", EXP2),
    OPCODE(Half_exp2, "half_exp2", "f:f", EXP2),
    EXPANSION(Native_exp10, "native_exp10", "f:f", expand_inexact_exp10, 0),
    EXPANSION(Half_exp10, "half_exp10", "f:f", expand_inexact_exp10, 0),
    {0},
};
