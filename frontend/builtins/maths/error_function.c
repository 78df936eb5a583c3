/* erf and erfc, each by one minimax approximation over its whole range, without branches. */
#include "frontend/builtins/maths/maths.h"

/* erf(x) = 1 - (1 + w)^-16 = e / (e + 1), where w = x P(x) / 16 and e = (1 + w)^16 - 1. This is the
 * form of Abramowitz and Stegun's 7.1.28. Each squaring, w <- 2w + w^2, has no cancellation. The
 * iteration is scaled to start from 16 w, so that a tiny x does not underflow. */
static lw_value *expand_erf(const lw_builtin_call *call)
{
    expr x = get_argument(call, 0), magnitude = clamp_above(absolute(x), is_double(x) ? 6.0 : 4.0);
    expr e = multiply(lw_evaluate_polynomial(magnitude, &lw_erf_polynomial), magnitude);
    for (int exponent = -5; exponent < -1; exponent++)
        e = multiply_add(multiply(e, ldexp(1, exponent)), e, e);
    return multiply_by_sign(divide_saturating(e, 1), x).value;
}

/* erfc(x) = exp(-x^2) R(x) for x >= 0, with x^2 in double-word arithmetic and R rational, and
 * erfc(-x) = 2 - erfc(x). The result underflows to zero at the end of R's interval. */
static lw_value *expand_erfc(const lw_builtin_call *call)
{
    expr x = get_argument(call, 0), a = clamp_above(absolute(x), is_double(x) ? 27.3 : 10.25);
    expr numerator = multiply_add(lw_evaluate_polynomial(a, &lw_erfc_numerator), a, 1.0);
    expr denominator = multiply_add(lw_evaluate_polynomial(a, &lw_erfc_denominator), a, 1.0);
    lw_double_word exponent = multiply_exactly(negate(a), a);
    expr gaussian = lw_expand_bounded_exp(exponent.high, &exponent.low, LW_BASE_E);
    expr result = multiply(gaussian, divide_inexact(numerator, denominator));
    return select_value(compare(x, LW_LESS, 0.0), subtract(2.0, result), result).value;
}

const lw_builtin lw_error_function_builtins[] = {
    EXPANSION(Erf, "erf", "f:f", expand_erf, 0),
    EXPANSION(Erfc, "erfc", "f:f", expand_erfc, 0),
    {0},
};
