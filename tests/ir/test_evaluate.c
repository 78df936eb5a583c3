/* lw_evaluate is the reference for all other tests. This suite compares it with C's types and
 * operators, on all pairs of boundary values. Results that opcodes.def leaves unspecified are not
 * compared. */
#include "ir/evaluate.h"
#include "tests/support/runner.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdckdint.h>

/* Each is truncated to the width under test. */
static const uint64_t integer_boundary_values[] = {
    0, 1, 2, 3, 7, 8, 15, 16, 31, 32, 33, 63, 64, 65, 0x7f, 0x80, 0xff, 0x7fff, 0x8000, 0xffff,
    0x1000001, 0x7fffffff, 0x80000000, 0x80000001, 0xffffffff, 0x100000000, 0x20000000000001,
    /* If rounded to f64 first, these would be ties between two f32 values. */
    0x4000004000000001, 0x8000008000000001, 0x123456789abcdef1, INT64_MAX, UINT64_C(1) << 63,
    (uint64_t)-7, (uint64_t)-2, UINT64_MAX};

static const double float_boundary_values[] = {0,
                                               -0.0,
                                               1,
                                               -1,
                                               0.1,
                                               0.5,
                                               -0.5,
                                               1.5,
                                               2.5,
                                               -2.5,
                                               3,
                                               -0.99,
                                               127.5,
                                               -128.5,
                                               255.9,
                                               65535.5,
                                               1 + FLT_EPSILON,
                                               1 - FLT_EPSILON,
                                               1 + DBL_EPSILON,
                                               1 + 0x1p-12,
                                               0x1p-24,
                                               0x1p-80,
                                               8388607.5,
                                               0x1p31,
                                               -0x1p31,
                                               0x1.fffffep31,
                                               0x1p63,
                                               -0x1p63,
                                               0x1.fffffep63,
                                               FLT_TRUE_MIN,
                                               FLT_MIN,
                                               FLT_MAX,
                                               DBL_TRUE_MIN,
                                               DBL_MIN,
                                               -DBL_MAX,
                                               INFINITY,
                                               -INFINITY,
                                               NAN};

#define EACH(item, array)                                                                          \
    for (typeof(&(array)[0]) item = (array); item < (array) + G_N_ELEMENTS(array); item++)

/* The bytes of a value as `type`, zero-extended. */
#define BITS(type, value) load_bits(&(type){(type)(value)}, sizeof(type))

static uint64_t load_bits(const void *value, size_t size)
{
    uint64_t bits = 0;
    memcpy(&bits, value, size);
    return bits;
}

static bool is_nan(lw_type type, uint64_t bits)
{
    return type == LW_F32 ? (bits & INT32_MAX) > 0x7f800000
                          : type == LW_F64 && (bits & INT64_MAX) > 0x7ff0000000000000;
}

typedef struct {
    lw_type type;
    uint64_t a, b, c;
} operands;

static void check_operation(operands in, lw_opcode opcode, lw_condition condition, lw_type type,
                            uint64_t expected)
{
    uint64_t actual = lw_evaluate(
        (lw_scalar_operation){opcode, condition, type, .operand_type = in.type}, in.a, in.b, in.c);
    LW_CHECK(actual == expected || (is_nan(type, actual) && is_nan(type, expected)),
             "%s (%u) %s %" PRIx64 ", %" PRIx64 ", %" PRIx64 " gave %s %" PRIx64
             ", expected %" PRIx64,
             lw_opcodes[opcode].name, condition, lw_type_name(in.type).text, in.a, in.b, in.c,
             lw_type_name(type).text, actual, expected);
}

/* These use the variable `in` and the type `number` of the enclosing scope. */
#define CHECK_RESULT(opcode, value)                                                                \
    check_operation(in, LW_OP_##opcode, 0, in.type, BITS(number, value))
#define CHECK_CONVERSION(opcode, to, c_type, value)                                                \
    check_operation(in, LW_OP_##opcode, 0, to, BITS(c_type, value))
#define CHECK_COMPARISON(opcode, condition, expected_truth)                                        \
    check_operation(in, LW_OP_##opcode, condition, LW_I1, expected_truth)

/* The upper half of a product, by shifts and additions of one bit at a time. */
static uint64_t compute_high_product(uint64_t a, uint64_t b, unsigned width)
{
    unsigned __int128 high = 0;
    for (unsigned bit = 0; bit < width; bit++)
        high = (high + (b >> bit & 1 ? a : 0)) / 2;
    return (uint64_t)high;
}

#define DEFINE_INTEGER_CHECK(width)                                                                \
    static void check_i##width(uint##width##_t a, uint##width##_t b)                               \
    {                                                                                              \
        typedef uint##width##_t number;                                                            \
        int##width##_t x = (int##width##_t)a, y = (int##width##_t)b;                               \
        operands in = {LW_I##width, a, b, 0};                                                      \
        number unused, rotated = a;                                                                \
        unsigned count = b % width;                                                                \
        for (unsigned i = 0; i < count; i++)                                                       \
            rotated = (number)(rotated * 2U + (rotated >> (width - 1)));                           \
        CHECK_RESULT(ADD, (uint64_t)a + b);                                                        \
        CHECK_RESULT(SUBTRACT, (uint64_t)a - b);                                                   \
        CHECK_RESULT(MULTIPLY, (uint64_t)a * b);                                                   \
        CHECK_RESULT(MULTIPLY_HIGH_UNSIGNED, compute_high_product(a, b, width));                   \
        CHECK_RESULT(MULTIPLY_HIGH_SIGNED,                                                         \
                     compute_high_product(a, b, width) - (x < 0 ? b : 0) - (y < 0 ? a : 0));       \
        if (b) {                                                                                   \
            CHECK_RESULT(DIVIDE_UNSIGNED, a / b);                                                  \
            CHECK_RESULT(REMAINDER_UNSIGNED, a % b);                                               \
        }                                                                                          \
        if (y && (x != INT##width##_MIN || y != -1)) {                                             \
            CHECK_RESULT(DIVIDE_SIGNED, x / y);                                                    \
            CHECK_RESULT(REMAINDER_SIGNED, x % y);                                                 \
        }                                                                                          \
        CHECK_RESULT(MINIMUM_SIGNED, MIN(x, y));                                                   \
        CHECK_RESULT(MAXIMUM_SIGNED, MAX(x, y));                                                   \
        CHECK_RESULT(MINIMUM_UNSIGNED, MIN(a, b));                                                 \
        CHECK_RESULT(MAXIMUM_UNSIGNED, MAX(a, b));                                                 \
        CHECK_RESULT(SHIFT_LEFT, (uint64_t)a << count);                                            \
        CHECK_RESULT(SHIFT_RIGHT, a >> count);                                                     \
        CHECK_RESULT(SHIFT_RIGHT_SIGNED, x >> count);                                              \
        CHECK_RESULT(ROTATE_LEFT, rotated);                                                        \
        CHECK_RESULT(NEGATE, 0 - (uint64_t)a);                                                     \
        CHECK_RESULT(ABSOLUTE, x < 0 ? 0 - (uint64_t)a : a);                                       \
        CHECK_RESULT(COUNT_LEADING_ZEROS, a ? width - g_bit_storage(a) : width);                   \
        CHECK_RESULT(COUNT_ONES, __builtin_popcountll(a));                                         \
        CHECK_RESULT(CARRY, ckd_add(&unused, a, b));                                               \
        CHECK_RESULT(BORROW, ckd_sub(&unused, a, b));                                              \
        CHECK_RESULT(AND, a & b);                                                                  \
        CHECK_RESULT(OR, a | b);                                                                   \
        CHECK_RESULT(XOR, a ^ b);                                                                  \
        CHECK_RESULT(NOT, ~a);                                                                     \
        CHECK_COMPARISON(COMPARE, LW_EQUAL, a == b);                                               \
        CHECK_COMPARISON(COMPARE, LW_NOT_EQUAL, a != b);                                           \
        CHECK_COMPARISON(COMPARE, LW_LESS, x < y);                                                 \
        CHECK_COMPARISON(COMPARE, LW_LESS_EQUAL, x <= y);                                          \
        CHECK_COMPARISON(COMPARE, LW_GREATER, x > y);                                              \
        CHECK_COMPARISON(COMPARE, LW_GREATER_EQUAL, x >= y);                                       \
        CHECK_COMPARISON(COMPARE, LW_UNSIGNED | LW_LESS, a < b);                                   \
        CHECK_COMPARISON(COMPARE, LW_UNSIGNED | LW_LESS_EQUAL, a <= b);                            \
        CHECK_COMPARISON(COMPARE, LW_UNSIGNED | LW_GREATER, a > b);                                \
        CHECK_COMPARISON(COMPARE, LW_UNSIGNED | LW_GREATER_EQUAL, a >= b);                         \
        CHECK_CONVERSION(SIGNED_TO_FLOAT, LW_F32, float, x);                                       \
        CHECK_CONVERSION(SIGNED_TO_FLOAT, LW_F64, double, x);                                      \
        CHECK_CONVERSION(UNSIGNED_TO_FLOAT, LW_F32, float, a);                                     \
        CHECK_CONVERSION(UNSIGNED_TO_FLOAT, LW_F64, double, a);                                    \
        for (unsigned to = LW_I8; to <= LW_I64; to++) {                                            \
            size_t size = 1U << (to - LW_I8);                                                      \
            if (to != in.type)                                                                     \
                check_operation(in, to < in.type ? LW_OP_TRUNCATE : LW_OP_ZERO_EXTEND, 0, to,      \
                                load_bits(&(uint64_t){a}, size));                                  \
            if (to > in.type)                                                                      \
                check_operation(in, LW_OP_SIGN_EXTEND, 0, to, load_bits(&(int64_t){x}, size));     \
        }                                                                                          \
    }

/* NOLINTBEGIN(bugprone-signed-char-misuse): int8_t is a number here */
DEFINE_INTEGER_CHECK(8)
DEFINE_INTEGER_CHECK(16)
DEFINE_INTEGER_CHECK(32)
DEFINE_INTEGER_CHECK(64)
/* NOLINTEND(bugprone-signed-char-misuse) */

LW_TEST(integers_behave_as_in_c)
{
    EACH (a, integer_boundary_values) {
        EACH (b, integer_boundary_values) {
            check_i8(*a, *b);
            check_i16(*a, *b);
            check_i32(*a, *b);
            check_i64(*a, *b);
        }
    }
}

LW_TEST(booleans_behave_as_in_c)
{
    for (unsigned combination = 0; combination < 4; combination++) {
        typedef bool number;
        bool a = combination & 1, b = combination & 2;
        operands in = {LW_I1, a, b, 0};
        CHECK_RESULT(AND, a && b);
        CHECK_RESULT(OR, a || b);
        CHECK_RESULT(XOR, a != b);
        CHECK_RESULT(NOT, !a);
        CHECK_CONVERSION(ZERO_EXTEND, LW_I32, int32_t, a ? 1 : 0);
        CHECK_CONVERSION(SIGN_EXTEND, LW_I32, int32_t, a ? -1 : 0);
        check_operation((operands){LW_I32, a, 5, 6}, LW_OP_SELECT, 0, LW_I32, a ? 5 : 6);
    }
}

#define CHECK_CONVERSION_IN_RANGE(width)                                                           \
    do {                                                                                           \
        if (trunc((double)a) >= -ldexp(1, width - 1) && a < ldexp(1, width - 1))                   \
            CHECK_CONVERSION(FLOAT_TO_SIGNED, LW_I##width, int##width##_t, a);                     \
        if (a > -1 && a < ldexp(1, width))                                                         \
            CHECK_CONVERSION(FLOAT_TO_UNSIGNED, LW_I##width, uint##width##_t, a);                  \
    } while (0)

/* `f` is the suffix of the type's functions in math.h. */
#define DEFINE_FLOAT_CHECK(c_type, ir_type, f)                                                     \
    static void check_##c_type(c_type a, c_type b)                                                 \
    {                                                                                              \
        typedef c_type number;                                                                     \
        operands in = {ir_type, BITS(number, a), BITS(number, b), 0};                              \
        CHECK_RESULT(FLOAT_ADD, a + b);                                                            \
        CHECK_RESULT(FLOAT_SUBTRACT, a - b);                                                       \
        CHECK_RESULT(FLOAT_MULTIPLY, a * b);                                                       \
        CHECK_RESULT(FLOAT_DIVIDE, a / b);                                                         \
        if (a != 0 || b != 0) {                                                                    \
            CHECK_RESULT(FLOAT_MINIMUM, isnan(a) || b < a ? b : a);                                \
            CHECK_RESULT(FLOAT_MAXIMUM, isnan(a) || b > a ? b : a);                                \
        }                                                                                          \
        CHECK_RESULT(FLOAT_NEGATE, -a);                                                            \
        CHECK_RESULT(FLOAT_ABSOLUTE, fabs##f(a));                                                  \
        CHECK_RESULT(SQUARE_ROOT, sqrt##f(a));                                                     \
        CHECK_RESULT(ROUND_DOWN, floor##f(a));                                                     \
        CHECK_RESULT(ROUND_UP, ceil##f(a));                                                        \
        CHECK_RESULT(ROUND_TO_ZERO, trunc##f(a));                                                  \
        CHECK_RESULT(ROUND_TO_EVEN, rint##f(a));                                                   \
        CHECK_COMPARISON(FLOAT_COMPARE, LW_EQUAL, a == b);                                         \
        CHECK_COMPARISON(FLOAT_COMPARE, LW_NOT_EQUAL, islessgreater(a, b));                        \
        CHECK_COMPARISON(FLOAT_COMPARE, LW_NOT_EQUAL | LW_UNORDERED, a != b);                      \
        CHECK_COMPARISON(FLOAT_COMPARE, LW_LESS, a < b);                                           \
        CHECK_COMPARISON(FLOAT_COMPARE, LW_GREATER_EQUAL, a >= b);                                 \
        CHECK_COMPARISON(FLOAT_COMPARE, LW_LESS_EQUAL | LW_UNORDERED, !(a > b));                   \
        CHECK_COMPARISON(FLOAT_COMPARE, LW_UNORDERED, isunordered(a, b));                          \
        CHECK_COMPARISON(FLOAT_COMPARE, LW_ORDERED, !isunordered(a, b));                           \
        CHECK_CONVERSION_IN_RANGE(8);                                                              \
        CHECK_CONVERSION_IN_RANGE(16);                                                             \
        CHECK_CONVERSION_IN_RANGE(32);                                                             \
        CHECK_CONVERSION_IN_RANGE(64);                                                             \
        if (ir_type == LW_F32)                                                                     \
            CHECK_CONVERSION(FLOAT_CONVERT, LW_F64, double, a);                                    \
        else                                                                                       \
            CHECK_CONVERSION(FLOAT_CONVERT, LW_F32, float, a);                                     \
        EACH (c, float_boundary_values) {                                                          \
            in.c = BITS(number, *c);                                                               \
            CHECK_RESULT(FLOAT_MULTIPLY_ADD, fma##f(a, b, (number) * c));                          \
        }                                                                                          \
    }

DEFINE_FLOAT_CHECK(float, LW_F32, f)
DEFINE_FLOAT_CHECK(double, LW_F64, )

LW_TEST(floats_behave_as_in_c)
{
    EACH (a, float_boundary_values) {
        EACH (b, float_boundary_values) {
            check_float((float)*a, (float)*b);
            check_double(*a, *b);
        }
    }
}

LW_TEST(approximate_opcodes_are_within_one_ulp_of_long_double)
{
    EACH (boundary_value, float_boundary_values) {
        long double x = (float)*boundary_value;
        const struct {
            lw_opcode opcode;
            float expected;
        } cases[] = {{LW_OP_RECIPROCAL_ROOT, 1 / sqrtl(x)},
                     {LW_OP_EXP2, exp2l(x)},
                     {LW_OP_LOG2, log2l(x)},
                     {LW_OP_EXP, expl(x)},
                     {LW_OP_LOG, logl(x)}};
        EACH (test, cases) {
            uint64_t actual =
                lw_evaluate((lw_scalar_operation){test->opcode, 0, LW_F32, .operand_type = LW_F32},
                            BITS(float, x), 0, 0);
            LW_CHECK(isnan(test->expected) ? is_nan(LW_F32, actual)
                                           : actual + 1 - BITS(float, test->expected) <= 2,
                     "%s of %La gave %" PRIx64, lw_opcodes[test->opcode].name, x, actual);
        }
    }
}
