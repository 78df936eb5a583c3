/* asin, acos, atan, atan2 and their versions in multiples of pi: a branch-free reduction by an
 * identity, then one odd minimax polynomial. */
#include "frontend/builtins/maths/maths.h"

/* The row's variant is the unit of the result. */
enum {
    IN_RADIANS,
    IN_PI,
};

/* One radian in the unit of the result. */
static double get_radian(const lw_builtin_call *call)
{
    return call->builtin->variant == IN_PI ? 1 / G_PI : 1;
}

static double get_right_angle(const lw_builtin_call *call)
{
    return call->builtin->variant == IN_PI ? 0.5 : G_PI_2;
}

/* asin(a) if a = |x| is at most 1/2, and otherwise asin(sqrt((1 - a) / 2)), which is acos(a) / 2.
 * In both cases the argument is the smaller of the two. It is NaN if a > 1. */
static expr evaluate_reduced_asin(expr x, expr *is_small)
{
    expr a = absolute(x), half_distance = multiply_add(a, -0.5, 0.5);
    expr square = clamp_above(multiply(x, x), half_distance);
    *is_small = compare(a, LW_LESS, 0.5);
    expr reduced = clamp_above(apply_unary(LW_OP_SQUARE_ROOT, half_distance), a);
    return evaluate_odd_polynomial(reduced, square, &lw_asin_polynomial);
}

static lw_value *expand_asin(const lw_builtin_call *call)
{
    expr x = get_argument(call, 0), is_small;
    expr angle = evaluate_reduced_asin(x, &is_small);
    expr large = multiply_add(angle, -2 * get_radian(call), get_right_angle(call));
    return multiply_by_sign(select_value(is_small, multiply(angle, get_radian(call)), large), x)
        .value;
}

static lw_value *expand_acos(const lw_builtin_call *call)
{
    expr x = get_argument(call, 0), is_small;
    expr angle = multiply_by_sign(evaluate_reduced_asin(x, &is_small), x);
    expr small = multiply_add(angle, -get_radian(call), get_right_angle(call));
    expr base = select_value(has_sign_bit(x), make_constant(x, 2 * get_right_angle(call)), 0.0);
    return select_value(is_small, small, multiply_add(angle, 2 * get_radian(call), base)).value;
}

/* atan(y / x) for non-negative y and x, by atan(t) = pi / 2 - atan(1 / t) where y > x. */
static expr evaluate_first_quadrant(const lw_builtin_call *call, expr y, expr x)
{
    expr smaller = clamp_above(y, x), larger = clamp_below(x, y);
    expr t = divide_inexact(smaller, larger);
    expr angle = evaluate_odd_polynomial(t, multiply(t, t), &lw_atan_polynomial);
    expr complement = multiply_add(angle, -get_radian(call), get_right_angle(call));
    return select_value(compare(y, LW_GREATER, x), complement, multiply(angle, get_radian(call)));
}

static lw_value *expand_atan(const lw_builtin_call *call)
{
    expr x = get_argument(call, 0);
    return multiply_by_sign(evaluate_first_quadrant(call, absolute(x), make_constant(x, 1.0)), x)
        .value;
}

/* The quotient of two zeros or two infinities is NaN, so equal magnitudes are a special case. */
static lw_value *expand_atan2(const lw_builtin_call *call)
{
    expr y = get_argument(call, 0), x = get_argument(call, 1);
    expr y_magnitude = absolute(y), x_magnitude = absolute(x);
    expr angle = evaluate_first_quadrant(call, y_magnitude, x_magnitude);
    expr diagonal =
        select_value(compare(x, LW_EQUAL, 0.0), 0.0, make_constant(x, get_right_angle(call) / 2));
    angle = select_value(compare(y_magnitude, LW_EQUAL, x_magnitude), diagonal, angle);
    expr supplement = subtract(2 * get_right_angle(call), angle);
    return multiply_by_sign(select_value(has_sign_bit(x), supplement, angle), y).value;
}

const lw_builtin lw_inverse_trigonometric_builtins[] = {
    VARIANT(Asin, "asin", "f:f", expand_asin, IN_RADIANS, 0),
    VARIANT(Acos, "acos", "f:f", expand_acos, IN_RADIANS, 0),
    VARIANT(Atan, "atan", "f:f", expand_atan, IN_RADIANS, 0),
    VARIANT(Atan2, "atan2", "f:ff", expand_atan2, IN_RADIANS, 0),
    VARIANT(Asinpi, "asinpi", "f:f", expand_asin, IN_PI, 0),
    VARIANT(Acospi, "acospi", "f:f", expand_acos, IN_PI, 0),
    VARIANT(Atanpi, "atanpi", "f:f", expand_atan, IN_PI, 0),
    VARIANT(Atan2pi, "atan2pi", "f:ff", expand_atan2, IN_PI, 0),
    {0},
};
