/* The logarithms, and the inverse hyperbolic functions in terms of log1p. None branches. log and
 * log2 are opcodes, so that Gen can use its instruction where it is accurate enough. */
#include "frontend/builtins/maths/maths.h"

static lw_value *expand_log10(const lw_builtin_call *call)
{
    return multiply(apply_unary(LW_OP_LOG2, get_argument(call, 0)), G_LOG_2_BASE_10).value;
}

/* The row's variant is the lw_exp_base. */
static lw_value *expand_inexact_log(const lw_builtin_call *call)
{
    static const double factors[] = {
        [LW_BASE_2] = 1, [LW_BASE_E] = G_LN2, [LW_BASE_10] = G_LOG_2_BASE_10};
    return multiply(apply_inexact(LW_OP_LOG2, get_argument(call, 0)),
                    factors[call->builtin->variant])
        .value;
}

/* log(1 + x) for a finite x > -1. The rounded sum only gives the exponent e. The reduced argument
 * is x * 2^-e + (2^-e - 1), which keeps the low bits of x. That sum is inexact only if its second
 * term is the larger. */
static expr evaluate_log1p(expr x)
{
    expr sum = add(x, 1.0);
    lw_log_reduction reduced = lw_reduce_log_argument(as_integer(sum));
    /* If the exponent field of 2^-e underflows, it borrows from the sign bit. */
    expr scale = as_float(subtract(as_integer(make_constant(x, 1.0)), reduced.exponent_field));
    expr offset = subtract(clamp_below(scale, 0.0), 1.0);
    expr scaled = as_float(subtract(as_integer(x), reduced.exponent_field));
    lw_double_word fraction = add_ordered_exactly(offset, scaled);
    const double *ln_2 = get_numbers(x, &lw_short_ln_2_parts);
    expr tail =
        lw_add_log_tail(fraction.high, multiply_add(reduced.exponent, ln_2[1], fraction.low));
    return add(multiply_add(reduced.exponent, ln_2[0], fraction.high), tail);
}

static lw_value *expand_log1p(const lw_builtin_call *call)
{
    expr x = get_argument(call, 0);
    expr result = select_value(compare(x, LW_EQUAL, 0.0), x, evaluate_log1p(x));
    return lw_apply_log_special_cases(add(x, 1.0), result).value;
}

/* log(1 + excess), where 1 + excess = x + sqrt(x^2 +- 1) and x >= 0. Above 2^60, where x^2 may
 * overflow, it is log(x) + ln(2). */
static expr evaluate_inverse_hyperbolic(expr x, expr excess)
{
    expr is_large = compare(x, LW_GREATER, 0x1p60);
    expr logarithm = evaluate_log1p(select_value(is_large, x, excess));
    expr result = add(logarithm, select_value(is_large, make_constant(x, G_LN2), 0.0));
    return select_value(compare(x, LW_LESS, HUGE_VAL), result, x);
}

static lw_value *expand_asinh(const lw_builtin_call *call)
{
    expr x = get_argument(call, 0), magnitude = absolute(x), square = multiply(x, x);
    expr root = apply_unary(LW_OP_SQUARE_ROOT, multiply_add(x, x, 1.0));
    expr excess = add(magnitude, divide(square, add(root, 1.0)));
    return multiply_by_sign(evaluate_inverse_hyperbolic(magnitude, excess), x).value;
}

static lw_value *expand_acosh(const lw_builtin_call *call)
{
    expr x = get_argument(call, 0), t = subtract(x, 1.0);
    expr excess = add(t, apply_unary(LW_OP_SQUARE_ROOT, multiply_add(t, t, add(t, t))));
    expr result = evaluate_inverse_hyperbolic(x, excess);
    return select_value(compare(x, LW_LESS, 1.0), (double)NAN, result).value;
}

/* atanh(x) = log1p(2x / (1 - x)) / 2. */
static lw_value *expand_atanh(const lw_builtin_call *call)
{
    expr x = get_argument(call, 0), magnitude = absolute(x), distance = subtract(1.0, magnitude);
    expr result = multiply(evaluate_log1p(divide(add(magnitude, magnitude), distance)), 0.5);
    expr special =
        select_value(compare(distance, LW_EQUAL, 0.0), make_constant(x, HUGE_VAL), (double)NAN);
    return multiply_by_sign(select_value(compare(distance, LW_GREATER, 0.0), result, special), x)
        .value;
}

const lw_builtin lw_logarithm_builtins[] = {
    OPCODE(Log, "log", "f:f", LOG),
    OPCODE(Log2, "log2", "f:f", LOG2),
    EXPANSION(Log10, "log10", "f:f", expand_log10, 0),
    EXPANSION(Log1p, "log1p", "f:f", expand_log1p, 0),
    EXPANSION(Asinh, "asinh", "f:f", expand_asinh, 0),
    EXPANSION(Acosh, "acosh", "f:f", expand_acosh, 0),
    EXPANSION(Atanh, "atanh", "f:f", expand_atanh, 0),
    VARIANT(Native_log, "native_log", "f:f", expand_inexact_log, LW_BASE_E, 0),
    VARIANT(Half_log, "half_log", "f:f", expand_inexact_log, LW_BASE_E, 0),
    VARIANT(Native_log2, "native_log2", "f:f", expand_inexact_log, LW_BASE_2, 0),
    VARIANT(Half_log2, "half_log2", "f:f", expand_inexact_log, LW_BASE_2, 0),
    VARIANT(Native_log10, "native_log10", "f:f", expand_inexact_log, LW_BASE_10, 0),
    VARIANT(Half_log10, "half_log10", "f:f", expand_inexact_log, LW_BASE_10, 0),
    {0},
};
