/* The geometric functions and hypot. Lengths are scaled by a power of two against overflow and
 * underflow. */
#include "frontend/builtins/tables.h"

static unsigned get_element_count(expr x)
{
    return lw_element_count(x.value->type);
}

static expr broadcast_like(expr element, expr model)
{
    return make_expr(model, lw_build_splat(model.builder, element.value, get_element_count(model)));
}

static expr build_dot(expr x, expr y)
{
    expr sum = multiply(extract_element(x, 0), extract_element(y, 0));
    for (unsigned i = 1; i < get_element_count(x); i++)
        sum = multiply_add(extract_element(x, i), extract_element(y, i), sum);
    return sum;
}

/* A power of two that brings the largest element of x to between 2^-52 and 8, so that its square
 * is normal. Clearing the low two bits of that element's exponent field keeps the scale and its
 * `inverse` normal too. */
static expr build_scale_factor(expr x, expr *inverse)
{
    expr largest = absolute(extract_element(x, 0));
    for (unsigned i = 1; i < get_element_count(x); i++)
        largest = clamp_below(absolute(extract_element(x, i)), largest);
    int64_t unit = get_fraction_mask(x) + 1;
    expr field = bit_and(as_integer(largest), -4 * unit);
    if (inverse)
        *inverse = as_float(add(field, unit));
    return as_float(subtract((2 * get_exponent_bias(x) - 1) * unit, field));
}

/* The error bounds of these functions allow for that of OpenCL's sqrt. */
static expr build_square_root(expr x)
{
    return is_double(x) ? apply_unary(LW_OP_SQUARE_ROOT, x) : apply_inexact(LW_OP_SQUARE_ROOT, x);
}

static expr build_length(expr x)
{
    if (get_element_count(x) == 1)
        return absolute(x);
    expr inverse;
    expr scaled = multiply(x, broadcast_like(build_scale_factor(x, &inverse), x));
    return multiply(build_square_root(build_dot(scaled, scaled)), inverse);
}

/* 1 / length(x) in every element, or 1 if the sum of squares is zero or denormal. */
static expr build_reciprocal_length(expr x)
{
    expr square = build_dot(x, x);
    expr underflows = compare(square, LW_LESS, get_min_normal(x));
    return broadcast_like(select_value(underflows, 1.0, apply_unary(LW_OP_RECIPROCAL_ROOT, square)),
                          x);
}

/* The argument, or the difference of two arguments. */
static expr get_measured_vector(const lw_builtin_call *call)
{
    return call->count == 1 ? get_argument(call, 0)
                            : subtract(get_argument(call, 0), get_argument(call, 1));
}

static lw_value *expand_dot(const lw_builtin_call *call)
{
    return build_dot(get_argument(call, 0), get_argument(call, 1)).value;
}

static lw_value *expand_vector_times_scalar(const lw_builtin_call *call)
{
    return multiply(get_argument(call, 0), get_argument(call, 1)).value;
}

static lw_value *expand_length(const lw_builtin_call *call)
{
    return build_length(get_measured_vector(call)).value;
}

static lw_value *expand_fast_length(const lw_builtin_call *call)
{
    expr x = get_measured_vector(call);
    return build_square_root(build_dot(x, x)).value;
}

static lw_value *expand_hypot(const lw_builtin_call *call)
{
    expr x = get_argument(call, 0), y = get_argument(call, 1);
    expr result = build_length(make_expr(x, lw_build_vector(call->builder, call->arguments, 2)));
    expr is_infinite = compare(absolute(x), LW_EQUAL, HUGE_VAL);
    is_infinite = bit_or(is_infinite, compare(absolute(y), LW_EQUAL, HUGE_VAL));
    return select_value(is_infinite, HUGE_VAL, result).value;
}

static lw_value *expand_fast_normalize(const lw_builtin_call *call)
{
    expr x = get_argument(call, 0);
    return multiply(x, build_reciprocal_length(x)).value;
}

/* If an element is infinite, it counts as 1 and every finite element as 0. A scale above 1 is
 * applied before the division by the length and one below 1 after it, so that a small element
 * underflows only if its result does. */
static lw_value *expand_normalize(const lw_builtin_call *call)
{
    expr x = get_argument(call, 0), scale = build_scale_factor(x, nullptr);
    expr scaled = multiply(x, broadcast_like(scale, x));
    expr ones = select_value(compare(absolute(x), LW_EQUAL, HUGE_VAL),
                             multiply_by_sign(make_constant(x, 1.0), x), multiply(x, 0.0));
    expr has_infinity = compare(build_dot(scaled, scaled), LW_EQUAL, HUGE_VAL);
    scaled = select_value(has_infinity, ones, scaled);
    expr scales_last = bit_and(compare(scale, LW_LESS, 1.0), bit_not(has_infinity));
    expr quotient = multiply(select_value(scales_last, x, scaled), build_reciprocal_length(scaled));
    return multiply(quotient, broadcast_like(select_value(scales_last, scale, 1.0), x)).value;
}

static lw_value *expand_cross(const lw_builtin_call *call)
{
    expr x = get_argument(call, 0), y = get_argument(call, 1);
    lw_value *elements[LW_MAX_ELEMENTS];
    for (unsigned i = 0; i < get_element_count(x); i++) {
        if (i >= 3 || get_element_count(x) < 3) {
            elements[i] = make_constant(extract_element(x, 0), 0.0).value;
            continue;
        }
        /* Not fused, so that the cross product of a vector with itself is exactly zero. */
        unsigned next = (i + 1) % 3, last = (i + 2) % 3;
        expr first_product = multiply(extract_element(x, next), extract_element(y, last));
        elements[i] =
            subtract(first_product, multiply(extract_element(x, last), extract_element(y, next)))
                .value;
    }
    return lw_build_vector(call->builder, elements, get_element_count(x));
}

const lw_builtin lw_geometric_builtins[] = {
    CORE(Dot, "dot", "e:ff", expand_dot),
    CORE(VectorTimesScalar, "OpVectorTimesScalar", "f:ff", expand_vector_times_scalar),
    EXPANSION(Cross, "cross", "f:ff", expand_cross, 0),
    EXPANSION(Length, "length", "e:f", expand_length, 0),
    EXPANSION(Distance, "distance", "e:ff", expand_length, 0),
    EXPANSION(Normalize, "normalize", "f:f", expand_normalize, 0),
    EXPANSION(Fast_length, "fast_length", "e:f", expand_fast_length, 0),
    EXPANSION(Fast_distance, "fast_distance", "e:ff", expand_fast_length, 0),
    EXPANSION(Fast_normalize, "fast_normalize", "f:f", expand_fast_normalize, 0),
    EXPANSION(Hypot, "hypot", "f:ff", expand_hypot, LW_BUILTIN_SCALARISED),
    {0},
};
