/* Powers and roots. A power is exp(y log(x)), with the logarithm and the product in double-word
 * arithmetic. A slow path corrects the result if x is not positive and normal, or the result may
 * not be normal. The cube root is a polynomial estimate refined by Halley's method. */
#include "frontend/builtins/maths/maths.h"

/* The row's variant. */
enum {
    POW,
    POWR,
    POWN,
    ROOTN,
};

/* `high` + `low` has a relative error of about 2^-28 (f32) or 2^-61 (f64), and `low` is up to 1% of
 * `high`. `estimate` is accurate to working precision, and has a shorter dependence chain. */
typedef struct {
    expr high, low, estimate;
} extended_log;

/* For a finite, positive x. log(1 + f) = 2 atanh(t / 2) = t + t^3 / 12 + ..., where
 * t = f / (1 + f / 2). */
static extended_log evaluate_extended_log(expr x)
{
    lw_log_reduction reduced = lw_reduce_log_argument(lw_get_normalised_bits(x));
    expr reciprocal = divide_inexact(1.0, multiply_add(reduced.significand, 0.5, 0.5));
    expr f = reduced.fraction, half = multiply(f, 0.5), t = multiply(f, reciprocal);
    expr t_low = multiply(fused_multiply_add(negate(t), half, subtract(f, t)), reciprocal);
    expr square = multiply(t, t), cube = multiply(t, square), head = t;
    const double *ln_2 = get_numbers(x, &lw_short_ln_2_parts);
    expr offset = multiply(reduced.exponent, ln_2[1]);
    expr tail = multiply_add(t_low, multiply_add(square, 0.25, 1.0), offset);
    if (is_double(x)) {
        /* y log(x) reaches 745, which would scale the cubic term's rounding errors to 20 ulp. */
        expr cube_low = fused_multiply_add(t, square, negate(cube));
        cube_low = multiply_add(t, fused_multiply_add(t, t, negate(square)), cube_low);
        head = fused_multiply_add(cube, 1.0 / 12, t);
        tail = add(tail, multiply_add(cube_low, 1.0 / 12,
                                      fused_multiply_add(cube, 1.0 / 12, subtract(t, head))));
    }
    lw_double_word sum = add_ordered_exactly(multiply(reduced.exponent, ln_2[0]), head);
    expr polynomial = lw_evaluate_polynomial(square, &lw_extended_log_polynomial);
    expr low = multiply_add(cube, polynomial, add(sum.low, tail));
    return (extended_log){sum.high, low, multiply_add(cube, polynomial, add(sum.high, offset))};
}

/* The exponent y. Its low part is null where it is zero. */
static lw_double_word get_power_exponent(const lw_builtin_call *call)
{
    expr y = get_argument(call, 1);
    if (call->builtin->variant == POW || call->builtin->variant == POWR)
        return (lw_double_word){.high = y};
    if (call->builtin->variant == POWN && call->type == LW_F32) {
        expr high = convert(LW_OP_SIGNED_TO_FLOAT, LW_F32, bit_and(y, ~255));
        return add_ordered_exactly(high, convert(LW_OP_SIGNED_TO_FLOAT, LW_F32, bit_and(y, 255)));
    }
    expr n = convert(LW_OP_SIGNED_TO_FLOAT, call->type, y);
    if (call->builtin->variant == POWN)
        return (lw_double_word){.high = n};
    expr reciprocal = divide_inexact(1.0, n);
    return (lw_double_word){reciprocal,
                            multiply(fused_multiply_add(negate(reciprocal), n, 1.0), reciprocal)};
}

static expr is_integer(expr x)
{
    return compare(apply_unary(LW_OP_ROUND_TO_EVEN, x), LW_EQUAL, x);
}

/* Applies the sign rules and special cases of OpenCL C, section 7.5.1, to `result`, which is
 * exp(y log(|x|)). */
static expr apply_power_special_cases(const lw_builtin_call *call, expr result)
{
    expr x = get_argument(call, 0), y = get_argument(call, 1),
         is_negative = compare(x, LW_LESS, 0.0);
    if (call->builtin->variant == POWR)
        return select_value(is_negative, (double)NAN, result);

    expr is_odd, is_zero = compare(y, LW_EQUAL, 0);
    if (call->builtin->variant == POW) {
        expr is_integral = is_integer(y);
        is_odd = bit_and(is_integral, bit_not(is_integer(multiply(y, 0.5))));
        result = select_value(compare(absolute(x), LW_EQUAL, 1.0), 1.0, result);
        is_negative = bit_and(is_negative, compare(x, LW_GREATER, -HUGE_VAL));
        result = select_value(bit_and(is_negative, bit_not(is_integral)), (double)NAN, result);
    } else {
        is_odd = compare(bit_and(y, 1), LW_NOT_EQUAL, 0);
    }
    if (call->builtin->variant == ROOTN)
        result = select_value(bit_or(is_zero, bit_and(is_negative, bit_not(is_odd))), (double)NAN,
                              result);
    else
        result = select_value(is_zero, 1.0, result);
    return select_value(is_odd, multiply_by_sign(result, x), result);
}

static lw_value *expand_power(const lw_builtin_call *call)
{
    expr x = get_argument(call, 0), magnitude = absolute(x);
    lw_double_word y = get_power_exponent(call);
    extended_log logarithm = evaluate_extended_log(magnitude);

    /* y log(x) = k ln(2) + remainder. k / 2 is computed, since y / ln(2) could overflow. */
    const double shifter = ldexp(0.75, get_fraction_bits(x)),
                 *ln_2 = get_numbers(x, &lw_short_ln_2_parts);
    expr shifted = multiply_add(multiply(y.high, 0.5 / G_LN2), logarithm.estimate, shifter);
    expr half_k = subtract(shifted, shifter), low = multiply(y.high, logarithm.low);
    if (y.low.value)
        low = multiply_add(y.low, logarithm.estimate, low);
    expr high = fused_multiply_add(y.high, logarithm.high, multiply(half_k, -2 * ln_2[0]));
    expr remainder = add(high, multiply_add(half_k, -2 * ln_2[1], low));
    expr significand = lw_evaluate_reduced_exp(remainder, LW_BASE_E);
    expr exponent_field = shift_left(as_integer(shifted), get_fraction_bits(x));
    expr fast = as_float(add(as_integer(significand), exponent_field));

    expr is_special = lw_is_not_positive_normal(x);
    expr is_extreme =
        compare(absolute(half_k), LW_GREATER | LW_UNORDERED, get_exponent_bias(x) / 2 - 1);
    lw_slow_path path = lw_begin_slow_path(bit_or(is_special, is_extreme));
    expr scaled =
        lw_scale_in_two_steps(significand, add(as_integer(shifted), 2 * get_exponent_bias(x)));
    expr t = multiply(y.high, lw_apply_log_special_cases(magnitude, logarithm.estimate));
    expr out_of_range = multiply(t, HUGE_VAL);
    out_of_range = select_value(compare(t, LW_LESS, 0.0), 0.0, out_of_range);
    expr slow = select_value(compare(absolute(t), LW_LESS, lw_get_exp_limit(x, LW_BASE_E)), scaled,
                             out_of_range);
    slow = apply_power_special_cases(call, slow);
    lw_end_slow_path(&path);
    return lw_merge_paths(&path, fast, slow).value;
}

static lw_value *expand_pow(const lw_builtin_call *call)
{
    expr x = get_argument(call, 0), y = get_argument(call, 1);
    if (lw_is_constant(y.value) && lw_float_constant_value(y.value) == 2)
        return multiply(x, x).value;
    return lw_expand_in_helper(call, expand_power);
}

/* This cannot use the inexact log2: y scales its absolute error near 1 beyond 8192 ulp. */
static lw_value *expand_half_powr(const lw_builtin_call *call)
{
    expr x = get_argument(call, 0);
    lw_log_reduction reduced = lw_reduce_log_argument(lw_get_normalised_bits(x));
    expr exponent = lw_apply_log_special_cases(x, reduced.exponent);
    expr natural = lw_add_log_tail(reduced.fraction, reduced.fraction);
    expr logarithm = multiply_add(natural, 1 / G_LN2, exponent);
    return apply_unary(LW_OP_EXP2, multiply(get_argument(call, 1), logarithm)).value;
}

static lw_value *expand_native_powr(const lw_builtin_call *call)
{
    expr logarithm = apply_inexact(LW_OP_LOG2, get_argument(call, 0));
    return apply_unary(LW_OP_EXP2, multiply(get_argument(call, 1), logarithm)).value;
}

/* |x| = w * 2^(3q), with w in [1/2, 4). Each iteration triples the estimate's 9 correct bits. */
static lw_value *expand_cbrt(const lw_builtin_call *call)
{
    expr x = get_argument(call, 0), magnitude = absolute(x),
         bits = lw_get_normalised_bits(magnitude);
    expr shifted =
        multiply_add(lw_convert_exponent(bits, 1), 1.0 / 3, ldexp(1.5, get_fraction_bits(x)));
    expr q_field = shift_left(as_integer(shifted), get_fraction_bits(x));
    expr w = as_float(subtract(subtract(bits, q_field), add(q_field, q_field)));
    expr root = lw_evaluate_polynomial(w, &lw_cbrt_polynomial), three_w = multiply(w, 3.0);
    for (unsigned i = 0; i < (is_double(x) ? 2 : 1); i++) {
        expr residual = multiply_add(multiply(root, root), root, negate(w));
        expr step = divide_inexact(residual, multiply_add(residual, 2.0, three_w));
        root = multiply_add(negate(root), step, root);
    }
    expr result = multiply_by_sign(as_float(add(as_integer(root), q_field)), x);
    /* Zeros, infinities and NaN are their own cube roots. */
    return select_value(compare(x, LW_NOT_EQUAL, add(x, x)), result, x).value;
}

const lw_builtin lw_power_builtins[] = {
    VARIANT(Pow, "pow", "f:ff", expand_pow, POW, LW_BUILTIN_SCALARISED),
    VARIANT(Powr, "powr", "f:ff", expand_power, POWR, LW_BUILTIN_HAS_BRANCHES),
    VARIANT(Pown, "pown", "f:fn", expand_power, POWN, LW_BUILTIN_HAS_BRANCHES),
    VARIANT(Rootn, "rootn", "f:fn", expand_power, ROOTN, LW_BUILTIN_HAS_BRANCHES),
    EXPANSION(Half_powr, "half_powr", "f:ff", expand_half_powr, 0),
    EXPANSION(Native_powr, "native_powr", "f:ff", expand_native_powr, 0),
    EXPANSION(Cbrt, "cbrt", "f:f", expand_cbrt, 0),
    {0},
};
