/* An expression syntax for building IR: `add(multiply(x, x), 1.0)`.
 *
 * An `expr` is a value together with its builder. Each operator selects the integer or float opcode
 * by type and accepts vectors. Any operand may be a C number, as long as one is an `expr`. The
 * names are short and unprefixed, so only files of expansions include this header. */
#pragma once

#include <lanewise/builder.h>

typedef struct {
    lw_builder *builder;
    lw_value *value;
} expr;

/* An `expr`, or a number that takes the type of the other operand. */
typedef struct {
    expr value;
    double number;
    int64_t integer;
} lw_expr_operand;

static inline lw_expr_operand lw_make_expr_operand(expr value)
{
    return (lw_expr_operand){.value = value};
}

static inline lw_expr_operand lw_make_float_operand(double number)
{
    return (lw_expr_operand){.number = number};
}

static inline lw_expr_operand lw_make_integer_operand(int64_t integer)
{
    return (lw_expr_operand){.number = (double)integer, .integer = integer};
}

/* clang-format off */
#define LW_OPERAND(x) \
    _Generic((x), expr: lw_make_expr_operand, double: lw_make_float_operand, default: lw_make_integer_operand)(x)
/* clang-format on */

expr lw_expr_materialise(expr model, lw_expr_operand operand);
expr lw_expr_binary(lw_opcode for_integers, lw_opcode for_floats, lw_expr_operand left,
                    lw_expr_operand right);
expr lw_expr_divide_inexact(lw_expr_operand left, lw_expr_operand right);
expr lw_expr_multiply_add(unsigned flags, lw_expr_operand left, lw_expr_operand right,
                          lw_expr_operand addend);
expr lw_expr_compare(lw_condition condition, lw_expr_operand left, lw_expr_operand right);
expr lw_expr_select(expr condition, lw_expr_operand if_true, lw_expr_operand if_false);

#define make_constant(model, x) lw_expr_materialise(model, LW_OPERAND(x))

#define LW_BINARY(for_integers, for_floats, left, right)                                           \
    lw_expr_binary(LW_OP_##for_integers, LW_OP_##for_floats, LW_OPERAND(left), LW_OPERAND(right))
#define add(left, right) LW_BINARY(ADD, FLOAT_ADD, left, right)
#define subtract(left, right) LW_BINARY(SUBTRACT, FLOAT_SUBTRACT, left, right)
#define multiply(left, right) LW_BINARY(MULTIPLY, FLOAT_MULTIPLY, left, right)
#define divide(left, right) LW_BINARY(DIVIDE_SIGNED, FLOAT_DIVIDE, left, right)
#define minimum(left, right) LW_BINARY(MINIMUM_SIGNED, FLOAT_MINIMUM, left, right)
#define maximum(left, right) LW_BINARY(MAXIMUM_SIGNED, FLOAT_MAXIMUM, left, right)
#define bit_and(left, right) LW_BINARY(AND, AND, left, right)
#define bit_or(left, right) LW_BINARY(OR, OR, left, right)
#define bit_xor(left, right) LW_BINARY(XOR, XOR, left, right)
#define shift_left(left, right) LW_BINARY(SHIFT_LEFT, SHIFT_LEFT, left, right)
#define shift_right(left, right) LW_BINARY(SHIFT_RIGHT, SHIFT_RIGHT, left, right)
#define shift_right_signed(left, right)                                                            \
    LW_BINARY(SHIFT_RIGHT_SIGNED, SHIFT_RIGHT_SIGNED, left, right)
/* An f32 quotient may be off by 2.5 ulp, which is several times faster on Gen. */
#define divide_inexact(left, right) lw_expr_divide_inexact(LW_OPERAND(left), LW_OPERAND(right))
#define apply_binary(opcode, left, right)                                                          \
    lw_expr_binary(opcode, opcode, LW_OPERAND(left), LW_OPERAND(right))

/* left * right + addend. `fused_multiply_add` rounds once; `multiply_add` may round twice. */
#define fused_multiply_add(left, right, addend)                                                    \
    lw_expr_multiply_add(0, LW_OPERAND(left), LW_OPERAND(right), LW_OPERAND(addend))
#define multiply_add(left, right, addend)                                                          \
    lw_expr_multiply_add(LW_CONTRACT, LW_OPERAND(left), LW_OPERAND(right), LW_OPERAND(addend))

#define compare(left, condition, right)                                                            \
    lw_expr_compare(condition, LW_OPERAND(left), LW_OPERAND(right))
#define select_value(condition, if_true, if_false)                                                 \
    lw_expr_select(condition, LW_OPERAND(if_true), LW_OPERAND(if_false))

static inline expr make_expr(expr model, lw_value *value)
{
    return (expr){model.builder, value};
}

static inline unsigned get_bit_width(expr x)
{
    return lw_element_bits(x.value->type);
}

/* The type of `element` with as many elements as `x`. */
static inline lw_type get_matching_type(expr x, lw_type element)
{
    return lw_vector_type(lw_element_type(element), lw_element_count(x.value->type));
}

static inline expr apply_unary(lw_opcode opcode, expr x)
{
    return make_expr(x, lw_build_unary(x.builder, opcode, x.value));
}

/* A unary operation with the flag LW_INEXACT. */
static inline expr apply_inexact(lw_opcode opcode, expr x)
{
    return make_expr(x, lw_build(x.builder, (lw_operation){.opcode = opcode,
                                                           .type = x.value->type,
                                                           .flags = LW_INEXACT,
                                                           .operand_count = 1,
                                                           .operands = &x.value}));
}

static inline expr convert(lw_opcode opcode, lw_type element, expr x)
{
    return make_expr(
        x, lw_build_conversion(x.builder, opcode, get_matching_type(x, element), x.value));
}

static inline expr resize(lw_type element, expr x, bool is_signed)
{
    return make_expr(x,
                     lw_build_resize(x.builder, get_matching_type(x, element), x.value, is_signed));
}

static inline expr extract_element(expr x, unsigned index)
{
    return make_expr(x, lw_build_element(x.builder, x.value, index));
}

static inline expr negate(expr x)
{
    return apply_unary(lw_is_float(x.value->type) ? LW_OP_FLOAT_NEGATE : LW_OP_NEGATE, x);
}

static inline expr absolute(expr x)
{
    return apply_unary(lw_is_float(x.value->type) ? LW_OP_FLOAT_ABSOLUTE : LW_OP_ABSOLUTE, x);
}

static inline expr bit_not(expr x)
{
    return apply_unary(LW_OP_NOT, x);
}

/* The following depend on the bit layout of f32 and f64. */

/* LW_INEXACT if OpenCL does not require `opcode` on `type` to be correctly rounded. */
static inline unsigned lw_get_opencl_flags(lw_opcode opcode, lw_type type)
{
    bool is_inexact = opcode == LW_OP_FLOAT_DIVIDE || opcode == LW_OP_SQUARE_ROOT;
    return is_inexact && lw_element_type(type) == LW_F32 ? LW_INEXACT : 0;
}

static inline bool is_double(expr x)
{
    return get_bit_width(x) == 64;
}

static inline int get_fraction_bits(expr x)
{
    return is_double(x) ? 52 : 23;
}

static inline int get_exponent_bias(expr x)
{
    return is_double(x) ? 1023 : 127;
}

static inline double get_min_normal(expr x)
{
    return is_double(x) ? 0x1p-1022 : 0x1p-126;
}

static inline int64_t get_fraction_mask(expr x)
{
    return (INT64_C(1) << get_fraction_bits(x)) - 1;
}

static inline int64_t get_sign_mask(expr x)
{
    return (int64_t)(UINT64_MAX << (get_bit_width(x) - 1));
}

static inline expr as_integer(expr x)
{
    return convert(LW_OP_BITCAST, lw_integer_type(get_bit_width(x)), x);
}

static inline expr as_float(expr bits)
{
    return convert(LW_OP_BITCAST, is_double(bits) ? LW_F64 : LW_F32, bits);
}

static inline expr is_nan(expr x)
{
    return compare(x, LW_UNORDERED, x);
}

static inline expr has_sign_bit(expr x)
{
    return compare(as_integer(x), LW_LESS, 0);
}

/* Flips the sign bit of `magnitude` if that of `sign` is set. For a non-negative `magnitude` this
 * is copysign. */
static inline expr multiply_by_sign(expr magnitude, expr sign)
{
    expr bit = bit_and(as_integer(sign), get_sign_mask(sign));
    return as_float(bit_xor(as_integer(magnitude), bit));
}

/* 2^exponent. The integer `exponent` is as wide as the result, and within its normal range. */
static inline expr make_power_of_two(expr exponent)
{
    return as_float(
        shift_left(add(exponent, get_exponent_bias(exponent)), get_fraction_bits(exponent)));
}

/* Like minimum and maximum, except that a NaN in `x` propagates. Each is one x86 instruction. */
#define clamp_above(x, limit) lw_expr_clamp(LW_GREATER, x, LW_OPERAND(limit))
#define clamp_below(x, limit) lw_expr_clamp(LW_LESS, x, LW_OPERAND(limit))
expr lw_expr_clamp(lw_condition condition, expr x, lw_expr_operand limit);

/* The coefficients of a polynomial or the parts of a constant, for each format. */
typedef struct {
    struct lw_number_list {
        unsigned count;
        const double *numbers;
    } f32, f64;
} lw_number_table;

/* clang-format off */
#define LW_NUMBERS(...) \
    {sizeof((double[]){__VA_ARGS__}) / sizeof(double), (const double[]){__VA_ARGS__}}
/* clang-format on */

/* The numbers for the format of `x`. */
static inline const double *get_numbers(expr x, const lw_number_table *table)
{
    return is_double(x) ? table->f64.numbers : table->f32.numbers;
}

/* Horner's method, with separate chains for the even and odd powers of a long polynomial. The
 * constant term is first in `coefficients`. */
expr lw_evaluate_polynomial(expr x, const lw_number_table *coefficients);
