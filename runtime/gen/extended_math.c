/* The error model of the f32 `math` instructions. docs/gen-simulator.md says which bounds Intel
 * documents and which are assumed. The error is a hash of the operand, so runs are repeatable. */
#include "runtime/gen/machine.h"

#include <math.h>

/* Returns a pseudo-random number in [-1, 1). */
static double hash_to_unit_interval(double value)
{
    uint64_t bits = lw_bits_from_f64(value);
    for (unsigned round = 0; round < 2; round++)
        bits = (bits ^ bits >> 32) * UINT64_C(0x9e3779b97f4a7c15);
    return (double)((int64_t)bits >> 11) * 0x1p-52;
}

/* Returns either of the two floats around `exact`: an error below 1 ulp. */
static double round_faithfully(double exact)
{
    float rounded = (float)exact;
    if (rounded == exact || rounded == 0 || !isfinite(rounded) || hash_to_unit_interval(exact) < 0)
        return rounded;
    float neighbour = nextafterf(rounded, exact > rounded ? INFINITY : -INFINITY);
    return isfinite(neighbour) ? neighbour : rounded;
}

static double approximate_log2(double operand)
{
    double exact = log2(operand), magnitude = fabs(exact);
    if (!isfinite(exact) || exact == trunc(exact))
        return exact;
    double bound = magnitude > 1 ? magnitude * 0x1p-21 : fmin(0x1p-21, magnitude * 0x1p-12);
    double rounding_error = magnitude * 0x1p-24;
    return exact + hash_to_unit_interval(operand) * (bound - rounding_error);
}

double lw_gen_evaluate_math(lw_gen_math_function function, double a, double b)
{
    const double sine_bound = 0.0008 - 0x1p-24; /* less the error of rounding to f32 */
    switch (function) {
    case LW_GEN_MATH_INV:
        return round_faithfully(1 / a);
    case LW_GEN_MATH_LOG:
        return approximate_log2(a);
    case LW_GEN_MATH_EXP:
        return round_faithfully(exp2(a));
    case LW_GEN_MATH_SQT:
        return round_faithfully(sqrt(a));
    case LW_GEN_MATH_RSQT:
        return round_faithfully(1 / sqrt(a));
    case LW_GEN_MATH_SIN:
        return sin(a) + hash_to_unit_interval(a) * sine_bound;
    case LW_GEN_MATH_COS:
        return cos(a) + hash_to_unit_interval(a) * sine_bound;
    case LW_GEN_MATH_FDIV:
        return round_faithfully(a / b);
    default: /* pow */
        return round_faithfully(exp2(b * approximate_log2(a)));
    }
}
