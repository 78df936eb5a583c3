/* Compares the integer, relational and geometric functions and the conversions with C references.
 */
#include "tests/frontend/opencl.h"

#include "ir/bits.h"

#include <math.h>
#include <stdckdint.h>

typedef long double real;
__extension__ typedef __int128 int128;
__extension__ typedef unsigned __int128 uint128;

static int128 get_max_value(const lw_test_type *type)
{
    return lw_low_bits(type->bits - type->is_signed);
}

static int128 get_min_value(const lw_test_type *type)
{
    return type->is_signed ? -get_max_value(type) - 1 : 0;
}

static int128 saturate(const lw_test_type *type, int128 number)
{
    return CLAMP(number, get_min_value(type), get_max_value(type));
}

static uint64_t truncate_to_type(const lw_test_type *type, int128 number)
{
    return (uint64_t)number & lw_low_bits(type->bits);
}

static int128 multiply_high(const lw_test_type *type, int128 a, int128 b)
{
    return (int128)((uint128)a * (uint128)b >> type->bits);
}

static int128 multiply_add_saturating(const lw_test_type *type, int128 a, int128 b, int128 c)
{
    int128 product;
    if (ckd_mul(&product, a, b) || ckd_add(&product, product, c))
        return get_max_value(type);
    return saturate(type, product);
}

static int128 rotate_left(const lw_test_type *type, int128 a, int128 b)
{
    uint128 shifted = (uint128)truncate_to_type(type, a) << truncate_to_type(type, b) % type->bits;
    return (int128)(shifted | shifted >> type->bits);
}

/* clang-format off */
#define INTEGER_FUNCTIONS(X) \
    X(abs, "CAST(abs(a))", a < 0 ? -a : a) \
    X(abs_diff, "CAST(abs_diff(a, b))", a < b ? b - a : a - b) \
    X(add_sat, "add_sat(a, b)", saturate(type, a + b)) \
    X(sub_sat, "sub_sat(a, b)", saturate(type, a - b)) \
    X(hadd, "hadd(a, b)", (a + b) >> 1) \
    X(rhadd, "rhadd(a, b)", (a + b + 1) >> 1) \
    X(clamp, "clamp(a, min(b, c), max(b, c))", CLAMP(a, MIN(b, c), MAX(b, c))) \
    X(clz, "clz(a)", a ? type->bits - 1 - lw_log2(truncate_to_type(type, a)) : type->bits) \
    X(popcount, "popcount(a)", __builtin_popcountll(truncate_to_type(type, a))) \
    X(mul_hi, "mul_hi(a, b)", multiply_high(type, a, b)) \
    X(mad_hi, "mad_hi(a, b, c)", multiply_high(type, a, b) + c) \
    X(mad_sat, "mad_sat(a, b, c)", multiply_add_saturating(type, a, b, c)) \
    X(rotate, "rotate(a, b)", rotate_left(type, a, b)) \
    X(bitselect, "bitselect(a, b, c)", (a & ~c) | (b & c)) \
    X(select, "select(a, b, c)", (width > 1 ? truncate_to_type(type, c) >> (type->bits - 1) : c != 0) ? b : a)

#define RELATIONS(X) \
    X(isequal, "isequal(a, b)", a == b) \
    X(isnotequal, "isnotequal(a, b)", a != b) \
    X(isgreater, "isgreater(a, b)", a > b) \
    X(isgreaterequal, "isgreaterequal(a, b)", a >= b) \
    X(isless, "isless(a, b)", a < b) \
    X(islessequal, "islessequal(a, b)", a <= b) \
    X(islessgreater, "islessgreater(a, b)", a < b || a > b) \
    X(isordered, "isordered(a, b)", !isunordered(a, b)) \
    X(isunordered, "isunordered(a, b)", isunordered(a, b)) \
    X(isfinite, "isfinite(a)", isfinite(a)) \
    X(isinf, "isinf(a)", isinf(a)) \
    X(isnan, "isnan(a)", isnan(a)) \
    X(isnormal, "isnormal(a)", bits == 32 ? isnormal((float)a) : isnormal((double)a)) \
    X(signbit, "signbit(a == a ? a : 0)", !isnan(a) && signbit(a))
/* clang-format on */

#define DEFINE_INTEGER(name, text, reference)                                                      \
    static double measure_error_##name(const lw_test_expression *tested, const real inputs[3],     \
                                       real actual)                                                \
    {                                                                                              \
        const lw_test_type *type = tested->result_type;                                            \
        [[maybe_unused]] unsigned width = tested->width;                                           \
        [[maybe_unused]] int128 a = (int128)inputs[0], b = (int128)inputs[1],                      \
                                c = (int128)inputs[2];                                             \
        return truncate_to_type(type, reference) != truncate_to_type(type, (int128)actual);        \
    }
INTEGER_FUNCTIONS(DEFINE_INTEGER)
DEFINE_INTEGER(upsample, , truncate_to_type(tested->type, b) | (uint64_t)a << tested->type->bits)
DEFINE_INTEGER(mad24, , (a >> 8) * (b >> 8) + c)
DEFINE_INTEGER(mul24, , (a >> 8) * (b >> 8))

#define DEFINE_RELATION(name, text, reference)                                                     \
    static double measure_error_##name(const lw_test_expression *tested, const real inputs[3],     \
                                       real actual)                                                \
    {                                                                                              \
        [[maybe_unused]] unsigned bits = tested->type->bits;                                       \
        [[maybe_unused]] real a = inputs[0], b = inputs[1];                                        \
        return actual != (!(reference) ? 0 : tested->width > 1 ? -1 : 1);                          \
    }
RELATIONS(DEFINE_RELATION)

typedef double error_function(const lw_test_expression *tested, const real inputs[3], real actual);
typedef struct {
    const char *text;
    error_function *error;
} function_case;
#define LIST(name, text, reference) {text, measure_error_##name},

/* In the text, CAST is replaced by as_T, and UNSIGNED by as_T for the unsigned version of the type.
 */
static void add_expression(GArray *expressions, function_case function, unsigned type,
                           unsigned result, unsigned width)
{
    lw_test_expression expression = {
        .type = &lw_test_types[type],
        .result_type = &lw_test_types[result],
        .width = width,
        .sample = lw_test_sample_any,
        .error = function.error,
    };
    g_autoptr(GString) text = g_string_new(function.text);
    g_autofree char *cast = g_strdup_printf("N(as_%s)", lw_test_types[type].name);
    g_autofree char *unsigned_cast = g_strdup_printf("N(as_%s)", lw_test_types[type | 1].name);
    g_string_replace(text, "CAST", cast, 0);
    g_string_replace(text, "UNSIGNED", unsigned_cast, 0);
    g_strlcpy(expression.text, text->str, sizeof expression.text);
    g_array_append_val(expressions, expression);
}

static GArray *create_expression_array(void)
{
    return g_array_new(false, false, sizeof(lw_test_expression));
}

LW_TEST(integer_functions_match_c)
{
    static const function_case rows[] = {INTEGER_FUNCTIONS(LIST)};
    g_autoptr(GArray) expressions = create_expression_array();
    for (unsigned type = 0; type < LW_TEST_INTEGER_TYPES; type++) {
        for (unsigned i = 0; i < G_N_ELEMENTS(rows); i++)
            add_expression(expressions, rows[i], type, type, lw_test_get_vector_width(type + i));
        unsigned width = lw_test_get_vector_width(type);
        if (lw_test_types[type].bits < 64)
            add_expression(expressions,
                           (function_case){"upsample(a, UNSIGNED(b))", measure_error_upsample},
                           type, type + 2, width);
        if (lw_test_types[type].bits == 32) {
            add_expression(expressions,
                           (function_case){"mad24(a >> 8, b >> 8, c)", measure_error_mad24}, type,
                           type, width);
            add_expression(expressions,
                           (function_case){"mul24(a >> 8, b >> 8)", measure_error_mul24}, type,
                           type, width);
        }
    }
    lw_test_check_expressions(expressions, 600);
}

LW_TEST(relational_functions_return_one_for_scalars_and_all_ones_for_vectors)
{
    static const function_case rows[] = {RELATIONS(LIST)};
    g_autoptr(GArray) expressions = create_expression_array();
    for (unsigned type = LW_TEST_FLOAT; type <= LW_TEST_DOUBLE; type++) {
        for (unsigned i = 0; i < G_N_ELEMENTS(rows); i++) {
            add_expression(expressions, rows[i], type, LW_TEST_INT, 1);
            add_expression(expressions, rows[i], type, LW_TEST_INT + 2 * (type == LW_TEST_DOUBLE),
                           lw_test_get_vector_width(1 + i % 5));
        }
    }
    lw_test_check_expressions(expressions, 450);
}

static real round_to_type(real x, const lw_test_type *type, char mode)
{
    bool rounds_down = mode == 'n' || (mode == 'z' && x > 0),
         rounds_up = mode == 'p' || (mode == 'z' && x < 0);
    if (!type->is_float)
        return rounds_down ? floorl(x) : rounds_up ? ceill(x) : rintl(x);
    real nearest = type->bits == 32 ? (float)x : (double)x;
    if (!(rounds_down && nearest > x) && !(rounds_up && nearest < x))
        return nearest;
    float toward = rounds_up ? INFINITY : -INFINITY;
    return type->bits == 32 ? nextafterf((float)nearest, toward)
                            : nextafter((double)nearest, toward);
}

static double measure_error_conversion(const lw_test_expression *tested, const real inputs[3],
                                       real actual)
{
    const lw_test_type *type = tested->result_type;
    const char *suffix = strstr(tested->text, "_rt");
    real exact = round_to_type(inputs[0], type, suffix ? suffix[3] : type->is_float ? 'e' : 'z');
    if (type->is_float)
        return isnan(exact) ? !isnan(actual)
                            : actual != exact || !signbit(actual) != !signbit(exact);
    real bounded =
        isnan(exact) ? 0 : CLAMP(exact, (real)get_min_value(type), (real)get_max_value(type));
    if (strstr(tested->text, "_sat"))
        return actual != bounded;
    if (tested->type->is_float)
        return bounded == exact && actual != exact; /* the result is unspecified out of range */
    return truncate_to_type(type, (int128)actual) != truncate_to_type(type, (int128)exact);
}

/* Floats near the limits of each integer type, and halfway between integers. */
static void sample_for_conversion(const lw_test_expression *tested, unsigned index, GRand *random,
                                  real inputs[3])
{
    lw_test_sample_any(tested, index < 20 ? index : index + 400, random, inputs);
    if (tested->type->is_float && index >= 20 && index % 3 == 0) {
        real end = index % 2 ? (real)get_max_value(tested->result_type)
                             : (real)get_min_value(tested->result_type);
        inputs[0] = end / (1 + (index % 5 == 0)) + g_rand_int_range(random, -6, 7) / 4.0L;
    }
}

static void add_conversion(GArray *expressions, unsigned from, unsigned to, const char *suffix)
{
    unsigned width = lw_test_get_vector_width(expressions->len + from);
    g_autofree char *text = g_strdup_printf("convert_%s%.0u%s(a)", lw_test_types[to].name,
                                            width > 1 ? width : 0, suffix);
    add_expression(expressions, (function_case){text, measure_error_conversion}, from, to, width);
    g_array_index(expressions, lw_test_expression, expressions->len - 1).sample =
        sample_for_conversion;
}

LW_TEST(conversions_round_and_saturate)
{
    static const char *const modes[] = {"", "_rte", "_rtz", "_rtp", "_rtn"};
    g_autoptr(GArray) expressions = create_expression_array();
    for (unsigned from = 0; from < LW_TEST_TYPES; from++) {
        for (unsigned to = 0; to < LW_TEST_TYPES; to++) {
            bool rounds = lw_test_types[from].is_float || lw_test_types[to].is_float;
            for (unsigned mode = 0; mode < (rounds ? G_N_ELEMENTS(modes) : 1); mode++) {
                g_autofree char *saturated = g_strconcat("_sat", modes[mode], nullptr);
                add_conversion(expressions, from, to, modes[mode]);
                if (!lw_test_types[to].is_float)
                    add_conversion(expressions, from, to, saturated);
            }
        }
    }
    lw_test_check_expressions(expressions, 140);
}

/* In ulp of `scale`. */
static double measure_ulp_error(const lw_test_expression *tested, real actual, real exact,
                                real scale)
{
    bool is_double = tested->type->bits == 64;
    if (isnan(exact) || isinf(is_double ? (double)exact : (float)exact))
        return isnan(exact) ? !isnan(actual) * 99 : !isinf(actual) * 99;
    int exponent = MAX(ilogbl(scale), is_double ? -1022 : -126);
    return (double)ldexpl(fabsl(actual - exact), (is_double ? 52 : 23) - exponent);
}

static real compute_norm(const real v[3])
{
    return sqrtl(v[0] * v[0] + v[1] * v[1] + v[2] * v[2]);
}

static double measure_error_length(const lw_test_expression *tested, const real v[3], real actual)
{
    return measure_ulp_error(tested, actual, compute_norm(v), compute_norm(v));
}

static double measure_error_normalize(const lw_test_expression *tested, const real v[3],
                                      real actual)
{
    real unit[3];
    for (unsigned i = 0; i < 3; i++)
        unit[i] = !isinf(compute_norm(v)) ? v[i] : isinf(v[i]) ? copysignl(1, v[i]) : 0;
    real exact = compute_norm(unit) == 0 ? 0 : unit[1] / compute_norm(unit);
    return measure_ulp_error(tested, actual, exact, exact);
}

static double measure_error_dot(const lw_test_expression *tested, const real v[3], real actual)
{
    return measure_ulp_error(tested, actual, v[0] * v[1] + v[1] * v[2] + v[2] * v[0],
                             compute_norm(v) * compute_norm(v));
}

static double measure_error_cross(const lw_test_expression *tested, const real v[3], real actual)
{
    return measure_ulp_error(tested, actual, v[2] * v[1] - v[0] * v[0],
                             compute_norm(v) * compute_norm(v));
}

/* OpenCL lets fast_normalize return its argument if the sum of squares underflows. */
static double measure_error_fast_normalize(const lw_test_expression *tested, const real v[3],
                                           real actual)
{
    return compute_norm(v) < 0x1p-63L && actual == v[1]
               ? 0
               : measure_error_normalize(tested, v, actual);
}

/* Gives each element its own exponent, from the smallest denormal's up to `max_exponent`. */
static void sample_mixed_magnitudes(const lw_test_expression *tested, GRand *random,
                                    int max_exponent, real inputs[3])
{
    int min_exponent = tested->type->bits == 64 ? -1074 : -149;
    int largest = g_rand_int_range(random, min_exponent, max_exponent);
    for (unsigned i = 0; i < 3; i++) {
        int exponent = g_rand_boolean(random) ? largest - g_rand_int_range(random, 0, 4)
                                              : g_rand_int_range(random, min_exponent, largest + 1);
        inputs[i] = ldexpl(g_rand_double_range(random, -2, 2), exponent);
    }
}

static void sample_full_range(const lw_test_expression *tested, unsigned index, GRand *random,
                              real inputs[3])
{
    if (index < 400)
        lw_test_sample_any(tested, index, random, inputs);
    else
        sample_mixed_magnitudes(tested, random, tested->type->bits == 64 ? 1024 : 128, inputs);
}

/* The sum of squares does not overflow. */
static void sample_without_overflow(const lw_test_expression *tested, unsigned index, GRand *random,
                                    real inputs[3])
{
    sample_mixed_magnitudes(tested, random, tested->type->bits == 64 ? 510 : 62, inputs);
    if (index == 0)
        inputs[0] = inputs[1] = inputs[2] = 0;
}

/* The sum of squares is a normal float, which fast_length and fast_distance require. */
static void sample_normal_square(const lw_test_expression *tested, unsigned index, GRand *random,
                                 real inputs[3])
{
    do
        sample_without_overflow(tested, index, random, inputs);
    while (index > 0 && compute_norm(inputs) < 0x1p-62L);
}

LW_TEST(geometric_functions_are_within_bounds_over_mixed_magnitudes)
{
    static const struct {
        function_case function;
        void (*sample)(const lw_test_expression *, unsigned, GRand *, real[3]);
    } cases[] = {
        {{"length((V3)(a, b, c))", measure_error_length}, sample_full_range},
        {{"distance((V4)(0), (V4)(a, 0, b, c))", measure_error_length}, sample_full_range},
        {{"normalize((V3)(a, b, c)).y", measure_error_normalize}, sample_full_range},
        {{"normalize((V4)(c, 0, a, b)).w", measure_error_normalize}, sample_full_range},
        {{"dot((V3)(a, b, c), (V3)(b, c, a))", measure_error_dot}, sample_without_overflow},
        {{"cross((V3)(a, b, c), (V3)(b, c, a)).y", measure_error_cross}, sample_without_overflow},
        {{"cross((V4)(b, c, a, 1), (V4)(c, a, b, 1)).x", measure_error_cross},
         sample_without_overflow},
        {{"fast_length((V3)(a, b, c))", measure_error_length}, sample_normal_square},
        {{"fast_distance((V3)(a, 0, c), (V3)(0, b, 0))", measure_error_length},
         sample_normal_square},
        {{"fast_normalize((V4)(a, b, c, 0)).y", measure_error_fast_normalize},
         sample_without_overflow},
    };
    g_autoptr(GArray) expressions = create_expression_array();
    for (unsigned type = LW_TEST_FLOAT; type <= LW_TEST_DOUBLE; type++) {
        for (unsigned i = 0; i < G_N_ELEMENTS(cases); i++) {
            if (type == LW_TEST_DOUBLE && g_str_has_prefix(cases[i].function.text, "fast_"))
                continue;
            g_autoptr(GString) text = g_string_new(cases[i].function.text);
            g_string_replace(text, "V", lw_test_types[type].name, 0);
            add_expression(expressions, (function_case){text->str, cases[i].function.error}, type,
                           type, 1);
            lw_test_expression *expression =
                &g_array_index(expressions, lw_test_expression, expressions->len - 1);
            expression->bound = 4;
            expression->sample = cases[i].sample;
        }
    }
    lw_test_check_expressions(expressions, 1600);
}
