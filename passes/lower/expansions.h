/* The expansions used by lower_operations. Each gives the exact result of one instruction from
 * simpler operations, which may themselves be expanded. */
#pragma once

#include "ir/expression.h"

#include <lanewise/pass.h>

/* An unsupported scalar instruction, with its opcode and operands. */
typedef struct {
    const lw_capabilities *target;
    const lw_instruction *instruction;
    lw_opcode opcode;
    expr x, y; /* the first two operands */
} lw_expansion;

/* Returns an expression with a null value if there is no expansion for this type and target. */
typedef expr lw_expander(const lw_expansion *operation);

lw_expander lw_promote_narrow_operation;
lw_expander lw_expand_rotate, lw_expand_absolute, lw_expand_min_max, lw_expand_carry;
lw_expander lw_expand_leading_zeros, lw_expand_count_ones;
lw_expander lw_expand_multiply, lw_expand_multiply_high, lw_expand_integer_multiply_add,
    lw_expand_integer_divide;
lw_expander lw_expand_rounding, lw_expand_float_divide, lw_expand_square_root;
lw_expander lw_expand_reciprocal_root, lw_expand_float_multiply_add;
lw_expander lw_expand_to_float, lw_expand_to_integer;

/* A fast path: a result, and the condition under which it is correct. */
typedef struct {
    expr result, is_correct;
} lw_fast_path;

typedef lw_fast_path lw_fast_path_builder(const lw_expansion *operation);

lw_fast_path_builder lw_build_float_divide_fast_path, lw_build_integer_divide_fast_path;

static inline bool lw_is_operation_legal(const lw_capabilities *target, lw_opcode opcode,
                                         lw_type type)
{
    return !(target->lacks[opcode] & LW_TYPE_BIT(type));
}

/* Builds the i64 product of two i32 values, in the canonical form that every target supports. */
expr lw_build_widening_product(expr x, expr y, bool is_signed);

/* A positive finite number as significand * 2^exponent, with the significand in [1, 2). */
typedef struct {
    expr significand;
    expr exponent; /* an i32 */
} lw_unpacked_float;

lw_unpacked_float lw_unpack_float(expr x);
/* Builds a float of the type of `prototype`. `bits` is the significand followed by a round bit and
 * a sticky bit. Rounds once, to nearest even, at the position that `exponent` requires, so
 * denormals are correct. */
expr lw_pack_float(expr prototype, expr bits, expr exponent);
expr lw_is_positive_and_finite(expr x);

static inline expr build_low_dword(expr x)
{
    return resize(LW_I32, x, false);
}

static inline expr build_high_dword(expr x)
{
    return build_low_dword(shift_right(x, 32));
}

static inline expr join_dwords(expr low, expr high)
{
    expr upper = shift_left(resize(LW_I64, high, false), 32);
    return bit_or(upper, resize(LW_I64, low, false));
}

/* `sign` is 0, or -1 to negate. */
static inline expr apply_sign(expr x, expr sign)
{
    return subtract(bit_xor(x, sign), sign);
}

static inline expr build_sign_mask(expr x)
{
    return shift_right_signed(x, get_bit_width(x) - 1);
}
