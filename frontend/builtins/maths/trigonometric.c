/* sin, cos, tan, sincos and the functions of multiples of pi: argument reduction, then a minimax
 * polynomial, or for the tangent a minimax rational function. */
#include "frontend/builtins/maths/maths.h"

/* The reduction identifies the function, and is the row's variant. */
enum {
    SINE = LW_REDUCE_BY_PI,
    COSINE = LW_REDUCE_BY_PI_SHIFTED,
    TANGENT = LW_REDUCE_BY_HALF_PI,
};

/* Bit `index` of `count`, moved to the sign bit. Lower bits are left below it. */
static expr move_to_sign_bit(expr count, unsigned index)
{
    return shift_left(count, get_bit_width(count) - 1 - index);
}

static expr negate_if_odd(expr x, expr count)
{
    return as_float(bit_xor(as_integer(x), move_to_sign_bit(count, 0)));
}

static expr is_odd(expr count)
{
    return compare(move_to_sign_bit(count, 0), LW_LESS, 0);
}

/* tan(x), or cot(x) if `is_reciprocal`, for |x| <= pi / 4. */
static expr evaluate_tangent(expr x, expr is_reciprocal)
{
    expr square = multiply(x, x);
    expr sine = evaluate_odd_polynomial(x, square, &lw_tan_numerator);
    expr cosine = multiply_add(lw_evaluate_polynomial(square, &lw_tan_denominator), square, 1.0);
    expr numerator = select_value(is_reciprocal, cosine, sine);
    return divide(numerator, select_value(is_reciprocal, sine, cosine));
}

/* The function's value at x, where `angle` is the reduction of |x|. */
static expr evaluate_reduced(expr x, lw_reduced_angle angle, unsigned function)
{
    expr r = angle.remainder;
    expr result = function == TANGENT
                      ? evaluate_tangent(r, is_odd(angle.count))
                      : evaluate_odd_polynomial(r, multiply(r, r), &lw_sin_polynomial);
    result = negate_if_odd(result, angle.count);
    return function == COSINE ? result : multiply_by_sign(result, x);
}

static lw_value *expand_trigonometric(const lw_builtin_call *call)
{
    expr x = get_argument(call, 0);
    unsigned function = call->builtin->variant;
    return evaluate_reduced(x, lw_reduce_angle(call->host, absolute(x), function), function).value;
}

/* The native_ functions have no branch. Above 2^22 the remainder would leave the polynomial's
 * interval, so such an argument counts as 0, or as NaN if it is infinite. */
static lw_value *expand_native_trigonometric(const lw_builtin_call *call)
{
    expr x = convert(LW_OP_FLOAT_CONVERT, LW_F32, get_argument(call, 0)), magnitude = absolute(x);
    unsigned function = call->builtin->variant;
    expr is_large = compare(magnitude, LW_GREATER, 0x1p22);
    magnitude = select_value(is_large, subtract(x, x), magnitude);
    expr result = evaluate_reduced(x, lw_reduce_small_angle(magnitude, function), function);
    return convert(LW_OP_FLOAT_CONVERT, call->type, result).value;
}

/* One reduction to an octant serves both polynomials. The quadrant swaps and negates them. */
static lw_value *expand_sincos(const lw_builtin_call *call)
{
    expr x = get_argument(call, 0);
    lw_reduced_angle angle = lw_reduce_angle(call->host, absolute(x), LW_REDUCE_BY_HALF_PI);
    expr square = multiply(angle.remainder, angle.remainder);
    expr sine = evaluate_odd_polynomial(angle.remainder, square, &lw_octant_sin_polynomial);
    expr cosine =
        multiply_add(lw_evaluate_polynomial(square, &lw_octant_cos_polynomial), square, 1.0);
    expr swaps = is_odd(angle.count);
    expr sine_sign = bit_and(move_to_sign_bit(angle.count, 1), get_sign_mask(x));
    expr cosine_sign = bit_xor(sine_sign, move_to_sign_bit(angle.count, 0));
    store_second_result(
        call, as_float(bit_xor(as_integer(select_value(swaps, sine, cosine)), cosine_sign)));
    expr result = as_float(bit_xor(as_integer(select_value(swaps, cosine, sine)), sine_sign));
    return multiply_by_sign(result, x).value;
}

/* sin(pi x) for |x| <= 1/2. Adding +0 makes a zero result positive. */
static expr evaluate_sinpi(expr x)
{
    expr polynomial = lw_evaluate_polynomial(multiply(x, x), &lw_sinpi_polynomial);
    return fused_multiply_add(x, get_numbers(x, &lw_pi_parts)[0], multiply_add(x, polynomial, 0.0));
}

expr lw_expand_sinpi(expr x)
{
    expr magnitude = absolute(x);
    expr remainder = subtract(magnitude, apply_unary(LW_OP_ROUND_TO_EVEN, magnitude));
    /* The parity is incorrect from 2^fraction_bits on, where the remainder is zero. */
    expr count = as_integer(add(magnitude, ldexp(1, get_fraction_bits(x))));
    return multiply_by_sign(evaluate_sinpi(negate_if_odd(remainder, count)), x);
}

static lw_value *expand_sinpi(const lw_builtin_call *call)
{
    return lw_expand_sinpi(get_argument(call, 0)).value;
}

static lw_value *expand_cospi(const lw_builtin_call *call)
{
    return evaluate_sinpi(subtract(0.5, absolute(reduce_modulo(get_argument(call, 0), 2)))).value;
}

/* Rounding ties to even gives each pole the sign that OpenCL requires. The zero at a positive
 * integer is negative if the integer is odd. */
static lw_value *expand_tanpi(const lw_builtin_call *call)
{
    expr x = get_argument(call, 0), angle = reduce_modulo(absolute(x), 2);
    expr remainder = subtract(angle, apply_unary(LW_OP_ROUND_TO_EVEN, angle));
    expr distance = absolute(remainder), complement = subtract(0.5, distance);
    expr is_reciprocal = compare(distance, LW_GREATER, complement);
    expr result =
        evaluate_tangent(multiply(clamp_above(distance, complement), G_PI), is_reciprocal);
    expr sign = select_value(compare(absolute(angle), LW_EQUAL, 1.0), -1.0, remainder);
    return multiply_by_sign(result, as_float(bit_xor(as_integer(sign), as_integer(x)))).value;
}

#define ACCURATE(number, name, function)                                                           \
    VARIANT(number, name, "f:f", expand_trigonometric, function, LW_BUILTIN_HAS_BRANCHES)
#define NATIVE(number, name, function)                                                             \
    VARIANT(number, name, "f:f", expand_native_trigonometric, function, 0)

const lw_builtin lw_trigonometric_builtins[] = {
    ACCURATE(Sin, "sin", SINE),
    ACCURATE(Cos, "cos", COSINE),
    ACCURATE(Tan, "tan", TANGENT),
    ACCURATE(Half_sin, "half_sin", SINE),
    ACCURATE(Half_cos, "half_cos", COSINE),
    ACCURATE(Half_tan, "half_tan", TANGENT),
    NATIVE(Native_sin, "native_sin", SINE),
    NATIVE(Native_cos, "native_cos", COSINE),
    NATIVE(Native_tan, "native_tan", TANGENT),
    EXPANSION(Sincos, "sincos", "f:fp", expand_sincos, LW_BUILTIN_HAS_BRANCHES),
    EXPANSION(Sinpi, "sinpi", "f:f", expand_sinpi, 0),
    EXPANSION(Cospi, "cospi", "f:f", expand_cospi, 0),
    EXPANSION(Tanpi, "tanpi", "f:f", expand_tanpi, 0),
    {0},
};
