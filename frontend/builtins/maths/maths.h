/* What the files of the maths library share. Each function is expanded for f32 and f64 by the same
 * code, and an f32 expansion never uses f64. `fused_multiply_add` appears only where the result
 * depends on its single rounding. */
#pragma once

#include "frontend/builtins/control_flow.h"
#include "frontend/builtins/tables.h"
#include "ir/coefficients.h"
#include "ir/exp_log.h"

/* Double-word arithmetic: an unevaluated sum of two floats, from error-free transformations. */
typedef struct {
    expr high, low;
} lw_double_word;

static inline lw_double_word multiply_exactly(expr x, expr y)
{
    expr product = multiply(x, y);
    return (lw_double_word){product, fused_multiply_add(x, y, negate(product))};
}

/* Dekker's Fast2Sum. `larger` is zero, or its exponent is at least that of `smaller`. */
static inline lw_double_word add_ordered_exactly(expr larger, expr smaller)
{
    expr sum = add(larger, smaller);
    return (lw_double_word){sum, add(subtract(larger, sum), smaller)};
}

/* Knuth's 2Sum. */
static inline lw_double_word add_exactly(expr x, expr y)
{
    expr sum = add(x, y), rounded_y = subtract(sum, x);
    expr x_error = subtract(x, subtract(sum, rounded_y));
    return (lw_double_word){sum, add(x_error, subtract(y, rounded_y))};
}

/* x + x^3 P(x^2). */
static inline expr evaluate_odd_polynomial(expr x, expr square, const lw_number_table *coefficients)
{
    expr cube = multiply(x, square);
    return multiply_add(lw_evaluate_polynomial(square, coefficients), cube, x);
}

/* x minus the nearest multiple of `modulus`, which is a power of two. It is exact. */
static inline expr reduce_modulo(expr x, double modulus)
{
    return multiply_add(apply_unary(LW_OP_ROUND_TO_EVEN, multiply(x, 1 / modulus)), -modulus, x);
}

/* x / (x + offset) for a finite x >= 0. It never exceeds 1 and is exactly 1 for a large x, which an
 * inexact f32 division alone does not guarantee. */
static inline expr divide_saturating(expr x, double offset)
{
    expr sum = add(x, offset), quotient = divide_inexact(x, sum);
    if (is_double(x))
        return quotient;
    expr bounded = clamp_above(quotient, 1.0);
    return select_value(compare(sum, LW_EQUAL, x), 1.0, bounded);
}

/* angle_reduction.c */

typedef enum {
    LW_REDUCE_BY_PI,         /* x = count * pi + remainder */
    LW_REDUCE_BY_PI_SHIFTED, /* x = (count - 1/2) * pi + remainder */
    LW_REDUCE_BY_HALF_PI,    /* x = count * pi / 2 + remainder */
} lw_angle_reduction;

typedef struct {
    expr remainder; /* at most half of the divisor in magnitude, plus 1% */
    expr count; /* an integer; valid modulo 4 for LW_REDUCE_BY_HALF_PI, and otherwise modulo 2 */
} lw_reduced_angle;

/* Branch-free, and accurate while `magnitude` is at most 2^17 (f32) or 2^40 (f64). */
lw_reduced_angle lw_reduce_small_angle(expr magnitude, lw_angle_reduction reduction);
/* Accurate for any `magnitude`. It branches. */
lw_reduced_angle lw_reduce_angle(const lw_builtin_host *host, expr magnitude,
                                 lw_angle_reduction reduction);

/* trigonometric.c */
expr lw_expand_sinpi(expr x);
