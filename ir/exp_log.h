/* Argument reduction and polynomial kernels of the exponential and the logarithm, shared by the
 * pass lower_maths and the built-in functions. All are branch-free and accept vectors. */
#pragma once

#include "ir/expression.h"

typedef enum {
    LW_BASE_2,
    LW_BASE_E,
    LW_BASE_10, /* f64 only */
} lw_exp_base;

/* base^x = 2^k * base^remainder, where k is an integer and base^remainder is within a factor of
 * sqrt(2) of 1. */
typedef struct {
    expr remainder;
    expr exponent; /* an integer with k + `offset` in its low bits; shift out the others */
} lw_exp_reduction;

/* Cody-Waite reduction of x + *low. `low` may be null. |x| is at most lw_get_exp_limit. */
lw_exp_reduction lw_reduce_exp_argument(expr x, const expr *low, lw_exp_base base, int offset);

/* A magnitude of x beyond which base^x overflows, or underflows to zero. */
double lw_get_exp_limit(expr x, lw_exp_base base);

/* base^remainder. */
expr lw_evaluate_reduced_exp(expr remainder, lw_exp_base base);

/* x * 2^k, where `exponent` has k plus twice the bias in its low bits. Two normal factors reach
 * the denormals and infinity. */
expr lw_scale_in_two_steps(expr x, expr exponent);

/* base^(x + *low), where |x| is at most lw_get_exp_limit. `low` may be null. */
expr lw_expand_bounded_exp(expr x, const expr *low, lw_exp_base base);

/* base^x for any x. */
expr lw_expand_exp(expr x, lw_exp_base base);

/* exp2(t) * exp(error) with the exp2 opcode, where `error` is the rounding error of t times ln(2).
 * `error` may be any value if the result overflows or underflows. */
expr lw_expand_corrected_exp2(expr t, expr error);

/* True if x is zero, denormal, negative, infinite or NaN. */
expr lw_is_not_positive_normal(expr x);

/* The bits of a positive x. A denormal is normalised, which makes its exponent field zero or
 * negative. */
expr lw_get_normalised_bits(expr x);

/* floor(log2(x / origin)) as a float, where `bits` are the normalised bits of x. */
expr lw_convert_exponent(expr bits, double origin);

/* x = (1 + fraction) * 2^exponent, with 1 + fraction in [sqrt(1/2), sqrt(2)). */
typedef struct {
    expr significand, fraction, exponent; /* significand = 1 + fraction */
    expr exponent_field; /* the exponent as an integer, shifted left to a float's exponent field */
} lw_log_reduction;

/* `bits` are the normalised bits of a finite, positive x. */
lw_log_reduction lw_reduce_log_argument(expr bits);

/* addend + (log(1 + fraction) - fraction). */
expr lw_add_log_tail(expr fraction, expr addend);

/* `result` if x is finite and positive, and otherwise log(x). */
expr lw_apply_log_special_cases(expr x, expr result);
