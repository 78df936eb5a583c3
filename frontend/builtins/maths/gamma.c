/* tgamma and lgamma. With x = n + z and |z| <= 1/2, a minimax polynomial in z gives one value, and
 * the recurrence gamma(x + 1) = x gamma(x) gives the others. lgamma uses Stirling's series for
 * large x, and Euler's reflection formula for negative x. */
#include "frontend/builtins/maths/maths.h"

enum {
    MIN_STIRLING_INTEGER = 8
};

/* The recurrence's product is a double word, scaled down so that it cannot overflow. n is clamped
 * to where the result overflows or underflows, and keeps its parity, which gives the sign. */
static lw_value *expand_tgamma(const lw_builtin_call *call)
{
    expr x = get_argument(call, 0), nearest = apply_unary(LW_OP_ROUND_TO_EVEN, x),
         z = subtract(x, nearest);
    double limit = is_double(x) ? 190 : 48, small_scale = is_double(x) ? 0x1p-200 : 0x1p-100;
    expr parity = minimum(absolute(reduce_modulo(nearest, 2)), 1.0);
    expr n = minimum(maximum(nearest, subtract(-limit, parity)), limit);
    expr is_positive = compare(n, LW_GREATER, 0.0);
    expr scale =
        select_value(compare(absolute(n), LW_GREATER, 20.0), make_constant(x, small_scale), 1.0);
    expr end = select_value(is_positive, n, 1.0);

    lw_while_loop loop = lw_begin_while((expr[]){minimum(n, 1.0), scale, make_constant(x, 0.0)}, 3);
    expr index = loop.phis[0], high = loop.phis[1], low = loop.phis[2];
    lw_test_while(&loop, compare(index, LW_LESS, end));
    expr factor = add(z, index), next_index = add(index, 1.0);
    lw_double_word next = multiply_exactly(high, factor);
    lw_end_while(&loop, (expr[]){next_index, next.high, multiply_add(low, factor, next.low)});

    expr product = add(high, low);
    expr reciprocal =
        multiply_add(lw_evaluate_polynomial(z, &lw_reciprocal_gamma_polynomial), z, 1.0);
    expr positive = divide(divide(product, reciprocal), scale);
    expr result = select_value(is_positive, positive, divide(scale, multiply(product, reciprocal)));
    expr is_pole = compare(z, LW_EQUAL, 0.0);
    result = select_value(bit_and(is_pole, bit_not(is_positive)), (double)NAN, result);
    expr infinity = multiply_by_sign(make_constant(x, HUGE_VAL), x);
    result = select_value(compare(x, LW_EQUAL, 0.0), infinity, result);
    return select_value(compare(x, LW_EQUAL, HUGE_VAL), x, result).value;
}

/* lgamma(x) for x > -1/2. Both methods share one logarithm. */
static expr evaluate_lgamma(expr x)
{
    /* gamma(x) is gamma(2 + z) times `product` if n >= 2, and otherwise divided by it. */
    expr n = apply_unary(LW_OP_ROUND_TO_EVEN, x), z = subtract(x, n);
    expr is_below_two = compare(n, LW_LESS, 2.0);
    expr product = select_value(is_below_two, absolute(x), 1.0);
    product = select_value(compare(n, LW_LESS, 1.0), multiply_add(product, x, product), product);
    for (int i = 2; i < MIN_STIRLING_INTEGER - 1; i++) {
        expr extended = multiply(product, add(z, i));
        product = select_value(compare(n, LW_GREATER, i), extended, product);
    }
    expr is_large = compare(n, LW_GREATER_EQUAL, MIN_STIRLING_INTEGER);
    expr logarithm = apply_unary(LW_OP_LOG, select_value(is_large, x, product));
    expr polynomial = lw_evaluate_polynomial(z, &lw_lgamma_polynomial);
    expr small =
        multiply_add(polynomial, z, select_value(is_below_two, negate(logarithm), logarithm));

    expr reciprocal = divide_inexact(1.0, x);
    expr series = lw_evaluate_polynomial(multiply(reciprocal, reciprocal), &lw_stirling_polynomial);
    series = multiply_add(series, reciprocal, get_numbers(x, &lw_stirling_constant_parts)[0]);
    expr shifted = subtract(x, 0.5);
    return select_value(is_large, multiply_add(shifted, subtract(logarithm, 1.0), series), small);
}

/* lgamma, and lgamma_r if there is a second argument. For x <= -1/2,
 * lgamma(x) = -log(|x sin(pi x)| / pi) - lgamma(-x). Near its roots below -2 the two terms cancel,
 * so only the absolute error is small there. */
static lw_value *expand_lgamma(const lw_builtin_call *call)
{
    expr x = get_argument(call, 0), reflects = compare(x, LW_LESS_EQUAL, -0.5);
    expr direct = evaluate_lgamma(select_value(reflects, negate(x), x));
    expr positive_sign = {call->builder, lw_constant(call->builder->function, LW_I32, 1)};

    lw_slow_path path = lw_begin_slow_path(compare(x, LW_LESS_EQUAL, 0.0));
    expr sine = lw_expand_sinpi(x), is_pole = compare(sine, LW_EQUAL | LW_UNORDERED, 0.0);
    expr logarithm = apply_unary(LW_OP_LOG, absolute(multiply(multiply(x, 1 / G_PI), sine)));
    expr reflected = select_value(reflects, subtract(negate(logarithm), direct), direct);
    reflected = select_value(is_pole, HUGE_VAL, reflected);
    expr sign =
        select_value(is_pole, 0, select_value(compare(sine, LW_LESS, 0.0), -1, positive_sign));
    lw_end_slow_path(&path);
    expr result = lw_merge_paths(&path, direct, reflected);
    if (call->count == 2)
        store_second_result(call, lw_merge_paths(&path, positive_sign, sign));
    return result.value;
}

const lw_builtin lw_gamma_builtins[] = {
    EXPANSION(Tgamma, "tgamma", "f:f", expand_tgamma, LW_BUILTIN_HAS_BRANCHES),
    EXPANSION(Lgamma, "lgamma", "f:f", expand_lgamma, LW_BUILTIN_HAS_BRANCHES),
    EXPANSION(Lgamma_r, "lgamma_r", "f:fp", expand_lgamma, LW_BUILTIN_HAS_BRANCHES),
    {0},
};
