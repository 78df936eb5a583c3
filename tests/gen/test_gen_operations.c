/* Compares the simulator's arithmetic with the host's. Each expression below is compiled as OpenCL
 * C by Intel's compiler, and as C. */
#include "runtime/gen/simulator.h"
#include "tests/support/files.h"
#include "tests/support/intel.h"
#include "tests/support/runner.h"

#include <fenv.h>
#include <math.h>

enum {
    ITEM_COUNT = 200,
    GROUP_SIZE = 50,
};

/* OpenCL's names, for the host. */
typedef uint8_t uchar;
typedef uint16_t ushort;
typedef uint32_t uint;
typedef uint64_t ulong;
__extension__ typedef __int128 int128;

static float convert_with_rounding(int mode, long number)
{
    fesetround(mode);
    volatile long input = number;
    volatile float result = (float)input;
    fesetround(FE_TONEAREST);
    return result;
}

/* Rounds to the nearest half-precision value, for numbers in its normal range. */
static float round_to_half(float number)
{
    return ldexpf(nearbyintf(ldexpf(number, 10 - ilogbf(number))), ilogbf(number) - 10);
}

/* clang-format off */
#define SAME(X, name, type, ulps, expression) X(name, type, ulps, expression, expression)

/* name, type of a, b and the result, ulps allowed, OpenCL C, C. Neither a nor b is ever zero. */
#define SINGLE_OPERATIONS(X)                                                                       \
    SAME(X, int_divide, int, 0, (a / (b | 1) ^ a % (b | 2)))                                       \
    SAME(X, uint_divide, uint, 0, a / b + a % b * 3 + a / 7)                                       \
    SAME(X, long_divide, long, 0, (a / (b | 1) ^ a % (b | 2)))                                     \
    SAME(X, ulong_divide, ulong, 0, a / b + a % b * 3)                                             \
    SAME(X, ulong_mix, ulong, 0, a * b + (a << (b & 63)) - (a >> (b & 63)) + (a < b))              \
    SAME(X, long_mix, long, 0, (a >> (b & 63)) ^ (a < b ? a : ~b))                                 \
    SAME(X, char_mix, char, 0, (a * b + a / b - (a >> (b & 7))) ^ (a < b))                         \
    SAME(X, uchar_mix, uchar, 0, (a * b + a % b - (a >> (b & 7))) ^ (a < b))                       \
    SAME(X, short_mix, short, 0, (a * b + a / b - (a >> (b & 15))) ^ (a < b))                      \
    SAME(X, ushort_mix, ushort, 0, (a + a % b - (a >> (b & 15))) ^ (a < b))                        \
    X(int_high, int, 0, mul_hi(a, b), (long)a * b >> 32)                                           \
    X(uint_high, uint, 0, mul_hi(a, b), (ulong)a * b >> 32)                                        \
    X(long_high, long, 0, mul_hi(a, b), (int128)a * b >> 64)                                       \
    X(int_saturate, int, 0, add_sat(a, b) ^ sub_sat(a, b),                                         \
      CLAMP((long)a + b, INT_MIN, INT_MAX) ^ CLAMP((long)a - b, INT_MIN, INT_MAX))                 \
    X(uchar_saturate, uchar, 0, add_sat(a, b) ^ sub_sat(a, b), MIN(a + b, 255) ^ MAX(a - b, 0))    \
    X(uint_average, uint, 0, rhadd(a, b) + abs_diff(a, b),                                         \
      (((ulong)a + b + 1) >> 1) + (a > b ? a - b : b - a))                                         \
    X(uint_bits, uint, 0, rotate(a, b) + clz(a) + popcount(b),                                     \
      (a << (b & 31) | a >> (-b & 31)) + __builtin_clz(a) + __builtin_popcount(b))                 \
    X(int_min_max, int, 0, min(a, b) ^ abs(max(a, b)), MIN(a, b) ^ labs(MAX(a, b)))                \
    X(long_to_float, long, 0, as_int(convert_float(a)) ^ as_int(convert_float_rtz(b)),             \
      (int)(lw_bits_from_f32(a) ^ lw_bits_from_f32(convert_with_rounding(FE_TOWARDZERO, b))))      \
    X(int_to_float, int, 0, as_int(convert_float_rtp(a)) ^ as_int(convert_float_rtn(b)),           \
      lw_bits_from_f32(convert_with_rounding(FE_UPWARD, a)) ^ lw_bits_from_f32(convert_with_rounding(FE_DOWNWARD, b))) \
    X(float_to_integers, float, 0, (convert_int_sat(a * 1e8f) >> 9) + (long)(b * 1e9f) % 999,      \
      (float)(((int)CLAMP((double)(a * 1e8f), INT_MIN, INT_MAX) >> 9) + (long)(b * 1e9f) % 999))   \
    X(float_round, float, 0, rint(a) + floor(b) + ceil(a) + trunc(b),                              \
      rintf(a) + floorf(b) + ceilf(a) + truncf(b))                                                 \
    X(float_fused, float, 0, fma(a, b, -a * b), fmaf(a, b, -a * b))                                \
    X(float_min_max, float, 0, fmin(a, -b) + fmax(fabs(a), b), fminf(a, -b) + fmaxf(fabsf(a), b))  \
    X(float_denormal, float, 0, a * 0x1p-140f, a * 0x1p-140f)                                      \
    X(float_half, float, 0, (float)((half)a + (half)0.125f), round_to_half(round_to_half(a) + 0.125f)) \
    SAME(X, float_divide, float, 0, a / b)                                                         \
    X(float_square_root, float, 0, sqrt(fabs(a)), sqrtf(fabsf(a)))                                 \
    X(float_sine, float, 4, sin(a), sinf(a))                                                       \
    X(float_exponential, float, 3, exp(a / 4), expf(a / 4))                                        \
    X(float_logarithm, float, 3, log(fabs(a)), logf(fabsf(a)))                                     \
    X(float_power, float, 16, pow(fabs(a), b / 16), powf(fabsf(a), b / 16))                        \
    X(float_gamma, float, 16, tgamma(a / 4), tgammaf(a / 4))                                       \
    X(float_atan2, float, 6, atan2(a, b), atan2f(a, b))

#define DOUBLE_OPERATIONS(X)                                                                       \
    SAME(X, double_divide, double, 0, a / b)                                                       \
    SAME(X, double_divide_tiny, double, 0, a * 0x1p-1020 / b)                                      \
    SAME(X, double_square_root, double, 0, sqrt(fabs(a)))                                          \
    SAME(X, double_fused, double, 0, fma(a, b, -a * b))                                            \
    SAME(X, double_convert, double, 0, (float)a + (double)(long)(b * 1e15) + floor(a))             \
    SAME(X, double_sine, double, 4, sin(a))                                                        \
    SAME(X, double_logarithm, double, 3, log(fabs(a)))

#define HOST_FUNCTION(name, type, ulps, opencl, c)                                                 \
    static void name(const void *first, const void *second, void *result)                          \
    {                                                                                              \
        [[maybe_unused]] type a = *(const type *)first, b = *(const type *)second;                 \
        *(type *)result = (type)(c);                                                               \
    }
SINGLE_OPERATIONS(HOST_FUNCTION)
DOUBLE_OPERATIONS(HOST_FUNCTION)
/* clang-format on */

typedef struct {
    const char *name, *type, *opencl;
    size_t size;
    bool is_float;
    unsigned ulps;
    void (*host_function)(const void *first, const void *second, void *result);
} operation;

#define ROW(name, type, ulps, opencl, c)                                                           \
    {#name, #type, #opencl, sizeof(type), (type)0.5 != 0, ulps, name},
static const operation single_operations[] = {SINGLE_OPERATIONS(ROW){}};
static const operation double_operations[] = {DOUBLE_OPERATIONS(ROW){}};

/* Integers have every magnitude and both signs. */
static void fill_random(GRand *random, const operation *row, uint8_t *bytes)
{
    for (unsigned i = 0; i < ITEM_COUNT; i++) {
        uint64_t bits = (uint64_t)g_rand_int(random) << 32;
        bits = lw_sign_extend(bits | g_rand_int(random),
                              g_rand_int_range(random, 4, 8 * row->size + 1));
        bits |= bits & 0xff ? 0 : 4;
        double real = g_rand_double_range(random, -100, 100);
        if (row->is_float)
            bits = row->size == 4 ? lw_bits_from_f32(real) : lw_bits_from_f64(real);
        memcpy(bytes + i * row->size, &bits, row->size);
    }
}

static void check_operation(const lw_zebin *zebin, const operation *row)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autofree uint8_t *first = g_malloc(ITEM_COUNT * row->size),
                       *second = g_malloc(ITEM_COUNT * row->size);
    g_autofree uint8_t *results = g_malloc0(ITEM_COUNT * row->size);
    fill_random(random, row, first);
    fill_random(random, row, second);
    const lw_argument arguments[] = {{LW_ARGUMENT_BUFFER, first, ITEM_COUNT * row->size},
                                     {LW_ARGUMENT_BUFFER, second, ITEM_COUNT * row->size},
                                     {LW_ARGUMENT_BUFFER, results, ITEM_COUNT * row->size}};
    lw_launch launch = {
        {1, {ITEM_COUNT}, {GROUP_SIZE}, {0}}, arguments, G_N_ELEMENTS(arguments), .step_limit = 0};
    g_autoptr(GError) error = nullptr;
    lw_gen_simulate(zebin, row->name, &launch, nullptr, &error);
    bool is_correct = LW_CHECK_NO_ERROR(error);
    for (size_t offset = 0; is_correct && offset < ITEM_COUNT * row->size; offset += row->size) {
        g_autofree void *host_result = g_malloc(row->size);
        uint64_t expected = 0, actual = 0;
        row->host_function(first + offset, second + offset, host_result);
        memcpy(&expected, host_result, row->size);
        memcpy(&actual, results + offset, row->size);
        is_correct =
            LW_CHECK(MAX(expected, actual) - MIN(expected, actual) <= row->ulps,
                     "%s[%zu] is %#lx, not %#lx", row->name, offset / row->size, actual, expected);
    }
}

static void check_operations(const operation *rows, lw_gen_platform platform, lw_intel_mode mode)
{
    g_autoptr(GString) source = g_string_new("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
                                             "#pragma OPENCL FP_CONTRACT OFF\n");
    for (const operation *row = rows; row->name; row++)
        g_string_append_printf(
            source,
            "#define T %s\n"
            "kernel void %s(global T *first, global T *second, global T *out) {\n"
            "  size_t i = get_global_id(0);\n"
            "  T a = first[i], b = second[i];\n"
            "  out[i] = %s;\n"
            "}\n#undef T\n",
            row->type, row->name, row->opencl);
    g_autofree char *path = lw_test_write_file("operations.cl", source->str);
    g_auto(lw_arena) arena = {};
    lw_zebin *zebin = lw_test_load_intel_zebin(&arena, path, platform, mode,
                                               "-cl-fp32-correctly-rounded-divide-sqrt");
    for (const operation *row = rows; zebin && row->name; row++)
        check_operation(zebin, row);
}

LW_TEST(gen9_arithmetic_matches_the_host)
{
    check_operations(single_operations, LW_GEN9, LW_INTEL_SIMD16_STATELESS);
}

LW_TEST(gen9_double_arithmetic_matches_the_host)
{
    check_operations(double_operations, LW_GEN9, LW_INTEL_SIMD16_STATELESS);
}

LW_TEST(gen12lp_arithmetic_matches_the_host)
{
    check_operations(single_operations, LW_GEN12LP, LW_INTEL_DEFAULTS);
}
