/* The simple floating-point functions: the common and relational functions, rounding, and those
 * that access the exponent or the fraction. */
#include "frontend/builtins/control_flow.h"
#include "frontend/builtins/tables.h"
#include "ir/exp_log.h"

static expr copy_sign(expr magnitude, expr sign)
{
    return multiply_by_sign(absolute(magnitude), sign);
}

static expr is_finite(expr x)
{
    return compare(absolute(x), LW_LESS, HUGE_VAL);
}

static lw_value *expand_mad(const lw_builtin_call *call)
{
    return lw_expr_multiply_add(LW_CONTRACT | call->flags, LW_OPERAND(get_argument(call, 0)),
                                LW_OPERAND(get_argument(call, 1)),
                                LW_OPERAND(get_argument(call, 2)))
        .value;
}

static lw_value *expand_fma(const lw_builtin_call *call)
{
    return fused_multiply_add(get_argument(call, 0), get_argument(call, 1), get_argument(call, 2))
        .value;
}

static lw_value *expand_reciprocal(const lw_builtin_call *call)
{
    return divide_inexact(1.0, get_argument(call, 0)).value;
}

static lw_value *expand_inexact_rsqrt(const lw_builtin_call *call)
{
    return apply_inexact(LW_OP_RECIPROCAL_ROOT, get_argument(call, 0)).value;
}

static lw_value *expand_copysign(const lw_builtin_call *call)
{
    return copy_sign(get_argument(call, 0), get_argument(call, 1)).value;
}

/* Adding the largest float below 1/2 reaches the next integer only from a tie or above. */
static lw_value *expand_round(const lw_builtin_call *call)
{
    expr x = get_argument(call, 0);
    expr below_half = make_constant(x, is_double(x) ? 0.5 - 0x1p-54 : 0.5 - 0x1p-25);
    return apply_unary(LW_OP_ROUND_TO_ZERO, add(x, multiply_by_sign(below_half, x))).value;
}

static lw_value *expand_fdim(const lw_builtin_call *call)
{
    expr x = get_argument(call, 0), y = get_argument(call, 1);
    return select_value(compare(x, LW_LESS_EQUAL, y), 0.0, subtract(x, y)).value;
}

static lw_value *expand_min_max_magnitude(const lw_builtin_call *call)
{
    expr x = get_argument(call, 0), y = get_argument(call, 1);
    lw_condition preference = call->builtin->variant == LW_OP_FLOAT_MAXIMUM ? LW_GREATER : LW_LESS;
    expr result = apply_binary(call->builtin->variant, x, y);
    result = select_value(compare(absolute(y), preference, absolute(x)), y, result);
    return select_value(compare(absolute(x), preference, absolute(y)), x, result).value;
}

static lw_value *expand_nan(const lw_builtin_call *call)
{
    expr code = resize(lw_integer_type(lw_element_bits(call->type)), get_argument(call, 0), false);
    int64_t quiet = is_double(code) ? 0x7ff8000000000000 : 0x7fc00000;
    return as_float(bit_or(code, quiet)).value;
}

static lw_value *expand_nextafter(const lw_builtin_call *call)
{
    expr x = get_argument(call, 0), y = get_argument(call, 1), bits = as_integer(x);
    expr increases_magnitude = bit_xor(compare(x, LW_LESS, y), has_sign_bit(x));
    expr next = as_float(add(bits, select_value(increases_magnitude, make_constant(bits, 1), -1)));
    expr min_denormal = multiply_by_sign(as_float(make_constant(bits, 1)), y);
    next = select_value(compare(x, LW_EQUAL, 0.0), min_denormal, next);
    next = select_value(compare(x, LW_EQUAL, y), y, next);
    return select_value(compare(x, LW_UNORDERED, y), add(x, y), next).value;
}

static lw_value *expand_fract(const lw_builtin_call *call)
{
    expr x = get_argument(call, 0), integral = apply_unary(LW_OP_ROUND_DOWN, x);
    store_second_result(call, integral);
    expr fraction = minimum(subtract(x, integral), is_double(x) ? 1 - 0x1p-53 : 1 - 0x1p-24);
    fraction = select_value(is_finite(x), fraction, multiply_by_sign(make_constant(x, 0.0), x));
    return select_value(compare(x, LW_EQUAL | LW_UNORDERED, 0.0), x, fraction).value;
}

static lw_value *expand_modf(const lw_builtin_call *call)
{
    expr x = get_argument(call, 0), integral = apply_unary(LW_OP_ROUND_TO_ZERO, x);
    store_second_result(call, integral);
    return copy_sign(select_value(compare(x, LW_EQUAL, integral), 0.0, subtract(x, integral)), x)
        .value;
}

/* floor(log2(|x|)) as an i32, for a finite, non-zero x. `fraction` receives the fraction field of
 * the normalised x. */
static expr extract_exponent(expr x, expr *fraction)
{
    expr bits = lw_get_normalised_bits(absolute(x));
    *fraction = bit_and(bits, get_fraction_mask(x));
    expr high = resize(LW_I32, shift_right(bits, get_bit_width(x) - 32), false);
    return subtract(shift_right_signed(high, get_fraction_bits(x) % 32), get_exponent_bias(x));
}

static lw_value *expand_frexp(const lw_builtin_call *call)
{
    expr x = get_argument(call, 0), fraction;
    expr has_exponent = bit_and(is_finite(x), compare(x, LW_NOT_EQUAL, 0.0));
    store_second_result(call,
                        select_value(has_exponent, add(extract_exponent(x, &fraction), 1), 0));
    expr significand = as_float(bit_or(fraction, as_integer(make_constant(x, 0.5))));
    return select_value(has_exponent, multiply_by_sign(significand, x), x).value;
}

static lw_value *expand_ilogb(const lw_builtin_call *call)
{
    expr x = get_argument(call, 0), fraction;
    expr exponent = select_value(is_finite(x), extract_exponent(x, &fraction), INT32_MAX);
    return select_value(compare(x, LW_EQUAL, 0.0), INT32_MIN, exponent).value;
}

static lw_value *expand_logb(const lw_builtin_call *call)
{
    expr magnitude = absolute(get_argument(call, 0));
    expr fast = lw_convert_exponent(as_integer(magnitude), 1);
    lw_slow_path path = lw_begin_slow_path(lw_is_not_positive_normal(magnitude));
    expr slow = lw_convert_exponent(lw_get_normalised_bits(magnitude), 1);
    slow = lw_apply_log_special_cases(magnitude, slow);
    lw_end_slow_path(&path);
    return lw_merge_paths(&path, fast, slow).value;
}

static expr multiply_by_power_of_two(expr x, expr exponent)
{
    expr field =
        resize(lw_integer_type(get_bit_width(x)), add(exponent, get_exponent_bias(x)), false);
    return multiply(x, as_float(shift_left(field, get_fraction_bits(x))));
}

/* One multiplication if 2^exponent is normal. Otherwise three factors span any exponent. The
 * largest is applied last, so that a non-zero result is rounded only once. */
static lw_value *expand_ldexp(const lw_builtin_call *call)
{
    expr x = get_argument(call, 0), exponent = get_argument(call, 1), steps[3];
    int bias = get_exponent_bias(x);
    expr fast = multiply_by_power_of_two(x, exponent);
    lw_slow_path path = lw_begin_slow_path(
        compare(add(exponent, bias - 1), LW_UNSIGNED | LW_GREATER, 2 * bias - 1));
    for (unsigned i = 0; i < 3; i++) {
        steps[i] = minimum(maximum(exponent, 1 - bias), bias);
        exponent = subtract(exponent, steps[i]);
    }
    for (unsigned i = 3; i-- > 0;)
        x = multiply_by_power_of_two(x, steps[i]);
    lw_end_slow_path(&path);
    return lw_merge_paths(&path, fast, x).value;
}

static lw_value *expand_clamp(const lw_builtin_call *call)
{
    return minimum(maximum(get_argument(call, 0), get_argument(call, 1)), get_argument(call, 2))
        .value;
}

static lw_value *expand_degrees(const lw_builtin_call *call)
{
    return multiply(get_argument(call, 0), 180 / G_PI).value;
}

static lw_value *expand_radians(const lw_builtin_call *call)
{
    return multiply(get_argument(call, 0), G_PI / 180).value;
}

static lw_value *expand_mix(const lw_builtin_call *call)
{
    expr x = get_argument(call, 0);
    return multiply_add(subtract(get_argument(call, 1), x), get_argument(call, 2), x).value;
}

static lw_value *expand_step(const lw_builtin_call *call)
{
    expr x = get_argument(call, 1);
    return select_value(compare(x, LW_LESS, get_argument(call, 0)), 0.0, make_constant(x, 1.0))
        .value;
}

static lw_value *expand_smoothstep(const lw_builtin_call *call)
{
    expr low = get_argument(call, 0);
    expr t = divide(subtract(get_argument(call, 2), low), subtract(get_argument(call, 1), low));
    t = minimum(maximum(t, 0.0), 1.0);
    return multiply(multiply(t, t), multiply_add(t, -2.0, 3.0)).value;
}

static lw_value *expand_sign(const lw_builtin_call *call)
{
    expr x = get_argument(call, 0);
    expr one = multiply_by_sign(make_constant(x, 1.0), x);
    return select_value(compare(x, LW_NOT_EQUAL, 0.0), one, select_value(is_nan(x), 0.0, x)).value;
}

static lw_value *expand_isnan(const lw_builtin_call *call)
{
    return is_nan(get_argument(call, 0)).value;
}

static lw_value *expand_isinf(const lw_builtin_call *call)
{
    return compare(absolute(get_argument(call, 0)), LW_EQUAL, HUGE_VAL).value;
}

static lw_value *expand_isfinite(const lw_builtin_call *call)
{
    return is_finite(get_argument(call, 0)).value;
}

static lw_value *expand_isnormal(const lw_builtin_call *call)
{
    expr x = get_argument(call, 0);
    return bit_and(is_finite(x), compare(absolute(x), LW_GREATER_EQUAL, get_min_normal(x))).value;
}

static lw_value *expand_signbit(const lw_builtin_call *call)
{
    return has_sign_bit(get_argument(call, 0)).value;
}

const lw_builtin lw_float_builtins[] = {
    EXPANSION(Mad, "mad", "f:fff", expand_mad, 0),
    EXPANSION(Fma, "fma", "f:fff", expand_fma, 0),
    OPCODE(Fabs, "fabs", "f:f", FLOAT_ABSOLUTE),
    OPCODE(Fmin, "fmin", "f:ff", FLOAT_MINIMUM),
    OPCODE(Fmax, "fmax", "f:ff", FLOAT_MAXIMUM),
    OPCODE(FMin_common, "min", "f:ff", FLOAT_MINIMUM),
    OPCODE(FMax_common, "max", "f:ff", FLOAT_MAXIMUM),
    OPCODE(Sqrt, "sqrt", "f:f", SQUARE_ROOT),
    OPCODE(Half_sqrt, "half_sqrt", "f:f", SQUARE_ROOT),
    OPCODE(Native_sqrt, "native_sqrt", "f:f", SQUARE_ROOT),
    OPCODE(Rsqrt, "rsqrt", "f:f", RECIPROCAL_ROOT),
    EXPANSION(Half_rsqrt, "half_rsqrt", "f:f", expand_inexact_rsqrt, 0),
    EXPANSION(Native_rsqrt, "native_rsqrt", "f:f", expand_inexact_rsqrt, 0),
    OPCODE(Half_divide, "half_divide", "f:ff", FLOAT_DIVIDE),
    OPCODE(Native_divide, "native_divide", "f:ff", FLOAT_DIVIDE),
    EXPANSION(Half_recip, "half_recip", "f:f", expand_reciprocal, 0),
    EXPANSION(Native_recip, "native_recip", "f:f", expand_reciprocal, 0),
    OPCODE(Floor, "floor", "f:f", ROUND_DOWN),
    OPCODE(Ceil, "ceil", "f:f", ROUND_UP),
    OPCODE(Trunc, "trunc", "f:f", ROUND_TO_ZERO),
    OPCODE(Rint, "rint", "f:f", ROUND_TO_EVEN),
    EXPANSION(Round, "round", "f:f", expand_round, 0),
    EXPANSION(Copysign, "copysign", "f:ff", expand_copysign, 0),
    EXPANSION(Fdim, "fdim", "f:ff", expand_fdim, 0),
    ROW(OpenCLstd_Maxmag, "maxmag", "f:ff", expand_min_max_magnitude, LW_OP_FLOAT_MAXIMUM, 0),
    ROW(OpenCLstd_Minmag, "minmag", "f:ff", expand_min_max_magnitude, LW_OP_FLOAT_MINIMUM, 0),
    EXPANSION(Nan, "nan", "f:m", expand_nan, 0),
    EXPANSION(Nextafter, "nextafter", "f:ff", expand_nextafter, LW_BUILTIN_SCALARISED),
    EXPANSION(Fract, "fract", "f:fp", expand_fract, 0),
    EXPANSION(Modf, "modf", "f:fp", expand_modf, 0),
    EXPANSION(Frexp, "frexp", "f:fp", expand_frexp, LW_BUILTIN_SCALARISED),
    EXPANSION(Ilogb, "ilogb", "n:f", expand_ilogb, LW_BUILTIN_SCALARISED),
    EXPANSION(Logb, "logb", "f:f", expand_logb, LW_BUILTIN_HAS_BRANCHES),
    EXPANSION(Ldexp, "ldexp", "f:fn", expand_ldexp, LW_BUILTIN_HAS_BRANCHES),
    EXPANSION(FClamp, "clamp", "f:fff", expand_clamp, 0),
    EXPANSION(Degrees, "degrees", "f:f", expand_degrees, 0),
    EXPANSION(Radians, "radians", "f:f", expand_radians, 0),
    EXPANSION(Mix, "mix", "f:fff", expand_mix, 0),
    EXPANSION(Step, "step", "f:ff", expand_step, 0),
    EXPANSION(Smoothstep, "smoothstep", "f:fff", expand_smoothstep, 0),
    EXPANSION(Sign, "sign", "f:f", expand_sign, 0),
    CORE(IsNan, "isnan", "b:f", expand_isnan),
    CORE(IsInf, "isinf", "b:f", expand_isinf),
    CORE(IsFinite, "isfinite", "b:f", expand_isfinite),
    CORE(IsNormal, "isnormal", "b:f", expand_isnormal),
    CORE(SignBitSet, "signbit", "b:f", expand_signbit),
    {0},
};
