/* Compares every floating-point built-in with a long double reference, within the bounds of
 * OpenCL 1.2, section 7.4. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for exp10l and M_PIl */
#include "tests/frontend/opencl.h"

#include <float.h>
#include <math.h>

typedef long double real;

enum {
    EDGE_SAMPLE_COUNT = 400 /* lw_test_sample_any starts with all pairs of edge values */
};

typedef enum {
    SINGLE_ONLY = 1 << 0, /* has no double version */
    INTEGER_B = 1 << 1,   /* b is converted to an int */
    ANY_ZERO = 1 << 2,    /* the sign of a zero is unspecified */
    IN_RANGE = 1 << 3,    /* a is always between `low` and `high` */
    APPROXIMATE = 1 << 4, /* uses an opcode that lower_maths expands */
    /* These add samples where the algorithm is most sensitive. */
    PERIODIC = 1 << 5, /* near multiples of pi / 2 */
    POWER = 1 << 6,    /* results of every magnitude from bases near 1 */
    MODULO = 1 << 7,   /* near multiples of b / 2 */
    ABSOLUTE = 1 << 8, /* the error is in ulp of the larger of the result and lgamma(|a| + 5) */
} trait;

typedef struct {
    const char *text;
    real (*reference)(real a, real b, real c, bool is_double);
    double bound;     /* in ulp */
    double low, high; /* a third of the samples of `a` come from here */
    unsigned traits;
} maths_function;

/* Exact for multiples of 1/2 of any magnitude. */
static real compute_sinpi(real x)
{
    real reduced = remainderl(x, 2);
    reduced = fabsl(reduced) > 0.5L ? copysignl(1, reduced) - reduced : reduced;
    return reduced == 0 ? copysignl(0, x) : sinl(M_PIl * reduced);
}

static real compute_cospi(real x)
{
    return sinl(M_PIl * (0.5L - fabsl(remainderl(x, 2))));
}

static real compute_powr(real x, real y)
{
    bool is_undefined =
        x < 0 || isnan(x) || isnan(y) || (y == 0 && (x == 0 || isinf(x))) || (x == 1 && isinf(y));
    return is_undefined ? NAN : powl(fabsl(x), y);
}

static real compute_rootn(real x, real n)
{
    bool is_odd = fmodl(n, 2) != 0;
    if (n == 0 || (x < 0 && !is_odd))
        return NAN;
    return copysignl(powl(fabsl(x), 1 / n), is_odd ? x : 1);
}

static real compute_fract(real x, bool is_double)
{
    if (isinf(x) || x == 0 || isnan(x))
        return isinf(x) ? copysignl(0, x) : x;
    return fminl(x - floorl(x), is_double ? 1 - 0x1p-53L : 1 - 0x1p-24L);
}

static real compute_remquo_quotient(real x, real y)
{
    if (!isfinite(x) || isnan(y) || y == 0)
        return 0;
    real reduced = fmodl(fabsl(x), 128 * fabsl(y));
    real count = isinf(y) ? 0 : rintl((reduced - remainderl(reduced, fabsl(y))) / fabsl(y));
    return fmodl(count, 128) * (signbit(x) == signbit(y) ? 1 : -1);
}

static real get_gamma_sign(real x)
{
    if (x > 0 || isnan(x))
        return 1;
    return x == floorl(x) ? 0 : copysignl(1, compute_sinpi(x));
}

/* clang-format off */
#define FUNCTIONS(X) \
    X(acos, "acos(a)", acosl(a), 4, -1, 1, 0) \
    X(acosh, "acosh(a)", acoshl(a), 4, 1, 3, 0) \
    X(acospi, "acospi(a)", acosl(a) / M_PIl, 5, -1, 1, 0) \
    X(asin, "asin(a)", asinl(a), 4, -1, 1, 0) \
    X(asinh, "asinh(a)", asinhl(a), 4, -3, 3, 0) \
    X(asinpi, "asinpi(a)", asinl(a) / M_PIl, 5, -1, 1, 0) \
    X(atan, "atan(a)", atanl(a), 5, -3, 3, 0) \
    X(atan2, "atan2(a, b)", atan2l(a, b), 6, -9, 9, 0) \
    X(atanh, "atanh(a)", atanhl(a), 5, -1, 1, 0) \
    X(atanpi, "atanpi(a)", atanl(a) / M_PIl, 5, -3, 3, 0) \
    X(atan2pi, "atan2pi(a, b)", atan2l(a, b) / M_PIl, 6, -9, 9, 0) \
    X(cbrt, "cbrt(a)", cbrtl(a), 2, -9, 9, 0) \
    X(ceil, "ceil(a)", ceill(a), 0, -9, 9, 0) \
    X(copysign, "copysign(a, b == b ? b : 1)", copysignl(a, isnan(b) ? 1 : b), 0, -9, 9, 0) \
    X(cos, "cos(a)", cosl(a), 4, -2e5, 2e5, PERIODIC) \
    X(cosh, "cosh(a)", coshl(a), 4, -90, 90, 0) \
    X(cospi, "cospi(a)", compute_cospi(a), 4, -4, 4, 0) \
    X(erf, "erf(a)", erfl(a), 16, -5, 5, 0) \
    X(erfc, "erfc(a)", erfcl(a), 16, -3, 28, 0) \
    X(exp, "exp(a)", expl(a), 3, -105, 90, APPROXIMATE) \
    X(exp2, "exp2(a)", exp2l(a), 3, -152, 129, APPROXIMATE) \
    X(exp10, "exp10(a)", exp10l(a), 3, -46, 39, APPROXIMATE) \
    X(expm1, "expm1(a)", expm1l(a), 3, -2, 2, 0) \
    X(fabs, "fabs(a)", fabsl(a), 0, -9, 9, 0) \
    X(fdim, "fdim(a, b)", is_double ? fdim((double)a, (double)b) : fdimf((float)a, (float)b), 0, -9, 9, 0) \
    X(floor, "floor(a)", floorl(a), 0, -9, 9, 0) \
    X(fma, "fma(a, b, c)", is_double ? fma((double)a, (double)b, (double)c) : fmaf((float)a, (float)b, (float)c), 0, -9, 9, 0) \
    X(fmax, "fmax(a, b)", fmaxl(a, b), 0, -9, 9, ANY_ZERO) \
    X(fmin, "fmin(a, b)", fminl(a, b), 0, -9, 9, ANY_ZERO) \
    X(fmod, "fmod(a, b)", fmodl(a, b), 0, -99, 99, MODULO) \
    X(fract, "fract(a, &t)", compute_fract(a, is_double), 0.5, -9, 9, 0) \
    X(fract_integral, "(fract(a, &t), t)", floorl(a), 0, -9, 9, 0) \
    X(frexp, "frexp(a, &n)", frexpl(a, &(int){}), 0, -9, 9, 0) \
    X(frexp_exponent, "CONVERT((frexp(a, &n), n))", isfinite(a) && a != 0 ? logbl(a) + 1 : 0, 0, -9, 9, 0) \
    X(hypot, "hypot(a, b)", hypotl(a, b), 4, -9, 9, 0) \
    X(ilogb, "CONVERT(ilogb(a))", a == 0 ? INT32_MIN : isfinite(a) ? logbl(a) : INT32_MAX, 0.5, -9, 9, 0) \
    X(ldexp, "ldexp(a, N(convert_int)(b))", ldexpl(a, (int)b), 0.5, -9, 9, INTEGER_B) \
    X(log, "log(a)", logl(a), 3, 0.3, 3, APPROXIMATE) \
    X(log2, "log2(a)", log2l(a), 3, 0.3, 3, APPROXIMATE) \
    X(log10, "log10(a)", log10l(a), 3, 0.3, 3, APPROXIMATE) \
    X(log1p, "log1p(a)", log1pl(a), 2, -1, 2, 0) \
    X(logb, "logb(a)", logbl(a), 0, -9, 9, 0) \
    X(maxmag, "maxmag(a, b)", fmaxmagl(a, b), 0, -9, 9, ANY_ZERO) \
    X(minmag, "minmag(a, b)", fminmagl(a, b), 0, -9, 9, ANY_ZERO) \
    X(modf, "modf(a, &t)", modfl(a, &(real){}), 0, -9, 9, 0) \
    X(modf_integral, "(modf(a, &t), t)", truncl(a), 0, -9, 9, 0) \
    X(nextafter, "nextafter(a, b)", is_double ? nextafter((double)a, (double)b) : nextafterf((float)a, (float)b), 0, -9, 9, 0) \
    X(pow, "pow(a, b)", powl(a, b), 16, 0.5, 2, POWER) \
    X(pown, "pown(a, N(convert_int)(b))", powl(a, b), 16, -2, 2, INTEGER_B | POWER) \
    X(powr, "powr(a, b)", compute_powr(a, b), 16, 0.5, 2, POWER) \
    X(remainder, "remainder(a, b)", remainderl(a, b), 0, -99, 99, MODULO) \
    X(remquo, "remquo(a, b, &n)", remainderl(a, b), 0, -99, 99, MODULO) \
    X(remquo_quotient, "CONVERT((remquo(a, b, &n), n % 128))", compute_remquo_quotient(a, b), 0, -99, 99, ANY_ZERO | MODULO) \
    X(rint, "rint(a)", rintl(a), 0, -9, 9, 0) \
    X(rootn, "rootn(a, N(convert_int)(b))", compute_rootn(a, b), 16, -9, 9, INTEGER_B) \
    X(round, "round(a)", roundl(a), 0, -9, 9, 0) \
    X(rsqrt, "rsqrt(a)", 1 / sqrtl(a), 2, 0, 9, APPROXIMATE) \
    X(sin, "sin(a)", sinl(a), 4, -2e5, 2e5, PERIODIC) \
    X(sincos, "sincos(a, &t)", sinl(a), 4, -9, 9, PERIODIC) \
    X(sincos_cosine, "(sincos(a, &t), t)", cosl(a), 4, -9, 9, PERIODIC) \
    X(sinh, "sinh(a)", sinhl(a), 4, -90, 90, 0) \
    X(sinpi, "sinpi(a)", compute_sinpi(a), 4, -4, 4, 0) \
    X(sqrt, "sqrt(a)", sqrtl(a), 0.501, 0, 9, 0) \
    X(tan, "tan(a)", tanl(a), 5, -2e5, 2e5, PERIODIC) \
    X(tanh, "tanh(a)", tanhl(a), 5, -2, 2, 0) \
    X(tanpi, "tanpi(a)", compute_sinpi(a) / compute_cospi(a), 6, -4, 4, 0) \
    X(tgamma, "tgamma(a)", tgammal(a), 16, -46, 36, 0) \
    X(trunc, "trunc(a)", truncl(a), 0, -9, 9, 0) \
    X(degrees, "degrees(a)", a * 180 / M_PIl, 2, -9, 9, 0) \
    X(radians, "radians(a)", a / 180 * M_PIl, 2, -9, 9, 0) \
    X(clamp, "clamp(a, fmin(b, c), fmax(b, c))", fminl(fmaxl(a, fminl(b, c)), fmaxl(b, c)), 0, -9, 9, ANY_ZERO) \
    X(step, "step(a, b)", b < a ? 0 : 1, 0, -9, 9, 0) \
    X(sign, "sign(a)", isnan(a) ? 0 : a == 0 ? a : copysignl(1, a), 0, -9, 9, 0) \
    X(mix, "mix((T)2, (T)4, a)", 2 + 2 * a, 1, 0, 1, IN_RANGE) \
    X(smoothstep, "smoothstep((T)0, (T)2, a)", a < 0 ? 0 : a > 2 ? 1 : a * a / 4 * (3 - a), 3, -1, 3, IN_RANGE | ANY_ZERO) \
    X(lgamma, "lgamma(fabs(a))", lgammal(fabsl(a)), 16, 0, 12, APPROXIMATE) \
    X(lgamma_negative, "lgamma(a)", lgammal(a), 16, -40, 0, APPROXIMATE | ABSOLUTE) \
    X(lgamma_sign, "CONVERT((lgamma_r(a, &n), n))", get_gamma_sign(a), 0, -9, 9, 0) \
    X(half_cos, "half_cos(a)", cosl(a), 8192, -65536, 65536, SINGLE_ONLY) \
    X(half_sin, "half_sin(a)", sinl(a), 8192, -65536, 65536, SINGLE_ONLY) \
    X(half_tan, "half_tan(a)", tanl(a), 8192, -65536, 65536, SINGLE_ONLY) \
    X(native_cos, "native_cos(a)", cosl(a), 8192, -65536, 65536, SINGLE_ONLY | IN_RANGE) \
    X(native_sin, "native_sin(a)", sinl(a), 8192, -65536, 65536, SINGLE_ONLY | IN_RANGE) \
    X(native_tan, "native_tan(a)", tanl(a), 8192, -65536, 65536, SINGLE_ONLY | IN_RANGE) \
    X(native_norm, "hypot(native_sin(a), native_cos(a))", isfinite(a) ? 1 : NAN, 8192, -9e6, 9e6, SINGLE_ONLY) \
    X(half_divide, "half_divide(a, b)", a / b, 8192, -9, 9, SINGLE_ONLY) \
    X(half_recip, "half_recip(a)", 1 / a, 8192, -9, 9, SINGLE_ONLY) \
    X(half_exp, "half_exp(a)", expl(a), 8192, -99, 99, SINGLE_ONLY | APPROXIMATE) \
    X(half_exp2, "half_exp2(a)", exp2l(a), 8192, -99, 99, SINGLE_ONLY) \
    X(half_exp10, "half_exp10(a)", exp10l(a), 8192, -39, 39, SINGLE_ONLY | APPROXIMATE) \
    X(half_log, "half_log(a)", logl(a), 8192, 0, 9, SINGLE_ONLY) \
    X(half_log2, "half_log2(a)", log2l(a), 8192, 0, 9, SINGLE_ONLY) \
    X(half_log10, "half_log10(a)", log10l(a), 8192, 0, 9, SINGLE_ONLY) \
    X(half_powr, "half_powr(a, b)", compute_powr(a, b), 8192, 0, 9, SINGLE_ONLY | APPROXIMATE | POWER) \
    X(half_rsqrt, "half_rsqrt(a)", 1 / sqrtl(a), 8192, 0, 9, SINGLE_ONLY) \
    X(half_sqrt, "half_sqrt(a)", sqrtl(a), 8192, 0, 9, SINGLE_ONLY)
/* clang-format on */

#define DEFINE(name, text, reference, bound, low, high, traits)                                    \
    static real compute_reference_##name(real a, [[maybe_unused]] real b, [[maybe_unused]] real c, \
                                         [[maybe_unused]] bool is_double)                          \
    {                                                                                              \
        return reference;                                                                          \
    }
FUNCTIONS(DEFINE)

#define LIST(name, text, reference, bound, low, high, traits)                                      \
    {text, compute_reference_##name, bound, low, high, traits},
static const maths_function functions[] = {FUNCTIONS(LIST)};

/* A number at a distance of 2^-1 to 2^-precision from `centre`, on either side. */
static real sample_near(real centre, int precision, GRand *random)
{
    return centre +
           ldexpl(g_rand_double_range(random, -1, 1), -g_rand_int_range(random, 1, precision));
}

static real sample_periodic(bool is_double, unsigned index, GRand *random)
{
    /* The double and the float that are nearest to a multiple of pi / 2, times 1, 2 or 4. */
    if (index % 5 == 0)
        return ldexpl(is_double ? 6381956970095103 * 0x1p797L : 16367173 * 0x1p72L,
                      g_rand_int_range(random, 0, 3));
    return M_PI_2l * rintl(exp2l(g_rand_double_range(random, 0, is_double ? 56 : 26)));
}

/* Overwrites the inputs with ones that the traits mark as hard. */
static void sample_hard_case(const maths_function *row, bool is_double, unsigned index,
                             GRand *random, real inputs[3])
{
    int precision = is_double ? DBL_MANT_DIG : FLT_MANT_DIG;
    if (row->traits & PERIODIC) {
        inputs[0] = sample_periodic(is_double, index, random);
    } else if (row->traits & POWER) {
        inputs[0] =
            index % 2 ? sample_near(1, precision, random) : g_rand_double_range(random, 0.6, 1.5);
        real exponent =
            g_rand_double_range(random, -1, 1) * (is_double ? 750 : 105) / logl(inputs[0]);
        inputs[1] = row->traits & INTEGER_B ? rintl(CLAMP(exponent, -2e9L, 2e9L)) : exponent;
    } else if (row->traits & MODULO) {
        inputs[0] = inputs[1] / 2 * rintl(exp2l(g_rand_double_range(random, 0, precision + 4)));
    } else {
        inputs[0] = sample_near(g_rand_int_range(random, -4, 5) / 2.0L, precision, random);
    }
}

static void sample_inputs(const lw_test_expression *expression, unsigned index, GRand *random,
                          real inputs[3])
{
    const maths_function *row = expression->data;
    bool is_double = expression->type->bits == 64, is_random = index >= EDGE_SAMPLE_COUNT;
    lw_test_sample_any(expression, index, random, inputs);
    /* The exponent range of double is eight times that of float. */
    bool is_wider = is_double && row->high > 30 && index % 2 && !(row->traits & IN_RANGE);
    if (row->traits & IN_RANGE || (is_random && index % 3 == 0))
        inputs[0] = g_rand_double_range(random, row->low, row->high) * (is_wider ? 8 : 1);
    if (row->traits & INTEGER_B)
        inputs[1] =
            g_rand_int_range(random, -4, 5) * (index % 4 ? 1 : g_rand_int_range(random, 1, 600));
    if (is_random && index % 3 == 1 && !(row->traits & IN_RANGE))
        sample_hard_case(row, is_double, index, random, inputs);
}

static double measure_ulp_error(const lw_test_expression *expression, const real inputs[3],
                                real result)
{
    const maths_function *row = expression->data;
    bool is_double = expression->type->bits == 64;
    real exact = row->reference(inputs[0], inputs[1], inputs[2], is_double);
    if (isnan(exact) || isnan(result))
        return isnan(exact) && isnan(result) ? 0 : INFINITY;
    if (exact == 0 && result == 0)
        return row->traits & ANY_ZERO || signbit(exact) == signbit(result) ? 0 : INFINITY;
    if (isinf(exact))
        return exact == result ? 0 : INFINITY;
    /* Section 7.5 prescribes exact results for these arguments, such as cospi(0) and erf(inf). */
    if ((inputs[0] == 0 || isinf(inputs[0])) && exact == (float)exact && exact != result)
        return INFINITY;

    /* Infinity counts as the power of two after the largest number. */
    int max_exponent = is_double ? DBL_MAX_EXP : FLT_MAX_EXP,
        precision = is_double ? DBL_MANT_DIG : FLT_MANT_DIG;
    real overflow_threshold = ldexpl(1, max_exponent);
    exact = fmaxl(fminl(exact, overflow_threshold), -overflow_threshold);
    result = fmaxl(fminl(result, overflow_threshold), -overflow_threshold);
    real scale =
        row->traits & ABSOLUTE ? fmaxl(fabsl(exact), lgammal(fabsl(inputs[0]) + 5)) : exact;
    int exponent = CLAMP(ilogbl(scale), 2 - max_exponent, max_exponent - 1);
    return (double)ldexpl(fabsl(result - exact), precision - 1 - exponent);
}

static void add_function(GArray *expressions, const maths_function *row, unsigned type,
                         unsigned width, bool as_native)
{
    lw_test_expression expression = {
        .type = &lw_test_types[type],
        .result_type = &lw_test_types[type],
        .width = width,
        .interpreter_only = width > 1 || as_native,
        .is_maths = row->traits & APPROXIMATE,
        .sample = sample_inputs,
        .error = measure_ulp_error,
        .bound = row->bound,
        /* math.sqt is not correctly rounded; OpenCL allows 3 ulp. */
        .min_gen_bound = type == LW_TEST_FLOAT && g_str_equal(row->text, "sqrt(a)") ? 1 : 0,
        .data = row,
    };
    g_autoptr(GString) text = g_string_new(row->text);
    g_string_replace(text, "CONVERT",
                     type == LW_TEST_FLOAT ? "N(convert_float)" : "N(convert_double)", 0);
    if (as_native)
        g_string_replace(text, "half_", "native_", 0);
    g_strlcpy(expression.text, text->str, sizeof expression.text);
    g_array_append_val(expressions, expression);
}

/* Checks each function as a scalar, in a 128-bit vector on x86, and in one more vector width. The
 * last case of a half_ function calls the native_ one, unless that has rows of its own. */
static void check_functions(unsigned type)
{
    if (LDBL_MANT_DIG < 64) {
        lw_test_skip("long double is too short to be the reference for double");
        return;
    }
    g_autoptr(GArray) expressions = g_array_new(false, false, sizeof(lw_test_expression));
    for (unsigned i = 0; i < G_N_ELEMENTS(functions); i++) {
        const maths_function *row = &functions[i];
        if (row->traits & SINGLE_ONLY && type != LW_TEST_FLOAT)
            continue;
        add_function(expressions, row, type, 1, false);
        add_function(expressions, row, type, type == LW_TEST_FLOAT ? 4 : 2, false);
        g_array_index(expressions, lw_test_expression, expressions->len - 1).is_x86_function = true;
        add_function(expressions, row, type, lw_test_get_vector_width(1 + (i + type) % 5),
                     row->traits & SINGLE_ONLY && row->high != 65536);
    }
    lw_test_check_expressions(expressions, 1000);
}

LW_TEST(float_functions_are_within_bounds)
{
    check_functions(LW_TEST_FLOAT);
}

LW_TEST(double_functions_are_within_bounds)
{
    check_functions(LW_TEST_DOUBLE);
}

static void sample_integer_power(const lw_test_expression *expression, unsigned index, GRand *,
                                 real inputs[3])
{
    int precision = expression->type->bits == 64 ? DBL_MANT_DIG : FLT_MANT_DIG;
    unsigned base = 2 + index / 8;
    inputs[0] = base;
    inputs[1] = MAX(floorl(precision / log2l(inputs[0])) - index % 8, 1);
    inputs[2] = rintl(powl(inputs[0], inputs[1]));
}

static double measure_power_error(const lw_test_expression *, const real inputs[3], real result)
{
    return result != inputs[2];
}

/* OpenCL does not require this, but programs convert such results to integers. */
LW_TEST(representable_powers_of_small_integers_are_exact)
{
    g_autoptr(GArray) expressions = g_array_new(false, false, sizeof(lw_test_expression));
    for (unsigned type = LW_TEST_FLOAT; type <= LW_TEST_DOUBLE; type++) {
        lw_test_expression expression = {.text = "pow(a, b)",
                                         .type = &lw_test_types[type],
                                         .result_type = &lw_test_types[type],
                                         .width = 1,
                                         .sample = sample_integer_power,
                                         .error = measure_power_error};
        g_array_append_val(expressions, expression);
    }
    lw_test_check_expressions(expressions, 800);
}

static unsigned count_instructions(const lw_function *function, unsigned properties, unsigned flags)
{
    unsigned count = 0;
    lw_for_each_block (block, function)
        lw_for_each_instruction (instruction, block)
            count += lw_has_property(instruction, properties) && instruction->flags == flags;
    return count;
}

static lw_module *read_function(const char *source, lw_read_options options, GError **error)
{
    options.entry = "f";
    return lw_read_module(source, strlen(source), "f.cl", &options, error);
}

LW_TEST(lower_maths_leaves_only_supported_opcodes)
{
    if (!lw_test_needs_opencl())
        return;
    g_autoptr(lw_module) module =
        read_function("float4 f(float4 x) { return rsqrt(exp(log(exp2(log2(x))))); }",
                      (lw_read_options){}, nullptr);
    lw_function *function = lw_find_function(module, "f");
    const lw_pass *passes[] = {lw_find_pass("lower_maths"), nullptr};
    lw_capabilities capabilities = {};
    capabilities.lacks[LW_OP_LOG2] = LW_TYPE_BIT(LW_F32);
    CU_ASSERT(lw_run_passes(function, passes, &capabilities, nullptr, nullptr));
    CU_ASSERT_EQUAL(count_instructions(function, LW_APPROXIMATE, 0), 3);
    capabilities.lacks[LW_OP_EXP2] = capabilities.lacks[LW_OP_RECIPROCAL_ROOT] =
        LW_TYPE_BIT(LW_F32);
    CU_ASSERT(lw_run_passes(function, passes, &capabilities, nullptr, nullptr));
    CU_ASSERT_EQUAL(count_instructions(function, LW_APPROXIMATE, 0), 0);
}

LW_TEST(only_one_expression_is_contracted_unless_the_options_allow_more)
{
    if (!lw_test_needs_opencl())
        return;
    const char *source = "float f(float a, float b) { float p = a * b; return (p + a) * b + a; }";
    g_autoptr(lw_module) strict = read_function(source, (lw_read_options){}, nullptr);
    CU_ASSERT_EQUAL(count_instructions(strict->functions.items[0], LW_PURE, 0), 2);
    CU_ASSERT_EQUAL(count_instructions(strict->functions.items[0], LW_PURE, LW_CONTRACT), 1);
    const char *options[] = {"-cl-fast-relaxed-math", nullptr};
    g_autoptr(lw_module) relaxed =
        read_function(source, (lw_read_options){.build_options = options}, nullptr);
    CU_ASSERT_EQUAL(
        count_instructions(relaxed->functions.items[0], LW_PURE, LW_CONTRACT | LW_RELAXED), 2);
}
