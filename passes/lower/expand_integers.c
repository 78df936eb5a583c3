/* Expansions of integer operations: rotate, absolute value, min/max, carry, bit counts,
 * multiplication and division. */
#include "ir/bits.h"
#include "passes/lower/expansions.h"
#include "passes/lower/sign_bits.h"

#include <lanewise/analysis.h>

#define UNSIGNED_LESS (LW_LESS | LW_UNSIGNED)
#define UNSIGNED_GREATER_EQUAL (LW_GREATER_EQUAL | LW_UNSIGNED)

/* Shift counts are taken modulo the width, so -count equals width - count. */
expr lw_expand_rotate(const lw_expansion *operation)
{
    expr high = shift_left(operation->x, operation->y);
    return bit_or(high, shift_right(operation->x, negate(operation->y)));
}

expr lw_expand_absolute(const lw_expansion *operation)
{
    expr x = operation->x;
    if (lw_is_operation_legal(operation->target, LW_OP_MAXIMUM_SIGNED, x.value->type) &&
        get_bit_width(x) < 64)
        return maximum(x, negate(x));
    return apply_sign(x, build_sign_mask(x));
}

expr lw_expand_min_max(const lw_expansion *operation)
{
    static const uint8_t conditions[LW_OP_COUNT] = {
        [LW_OP_MINIMUM_SIGNED] = LW_LESS,
        [LW_OP_MINIMUM_UNSIGNED] = LW_LESS | LW_UNSIGNED,
        [LW_OP_MAXIMUM_SIGNED] = LW_GREATER,
        [LW_OP_MAXIMUM_UNSIGNED] = LW_GREATER | LW_UNSIGNED,
    };
    return select_value(compare(operation->x, conditions[operation->opcode], operation->y),
                        operation->x, operation->y);
}

expr lw_expand_carry(const lw_expansion *operation)
{
    expr x = operation->x, y = operation->y;
    expr overflows = compare(operation->opcode == LW_OP_CARRY ? add(x, y) : x, UNSIGNED_LESS, y);
    return resize(x.value->type, overflows, false);
}

expr lw_expand_leading_zeros(const lw_expansion *operation)
{
    expr x = operation->x;
    if (get_bit_width(x) == 64) {
        expr high = build_high_dword(x);
        expr is_high_zero = compare(high, LW_EQUAL, 0);
        expr count = apply_unary(LW_OP_COUNT_LEADING_ZEROS,
                                 select_value(is_high_zero, build_low_dword(x), high));
        return resize(LW_I64, select_value(is_high_zero, add(count, 32), count), false);
    }
    for (unsigned shift_count = 1; shift_count < 32; shift_count *= 2)
        x = bit_or(x, shift_right(x, shift_count));
    return apply_unary(LW_OP_COUNT_ONES, bit_not(x));
}

/* SWAR population count: sums the bits in fields of 2, 4, 8, 16 and 32 bits. */
expr lw_expand_count_ones(const lw_expansion *operation)
{
    expr x = operation->x;
    if (get_bit_width(x) == 64) {
        expr low = apply_unary(LW_OP_COUNT_ONES, build_low_dword(x));
        return resize(LW_I64, add(low, apply_unary(LW_OP_COUNT_ONES, build_high_dword(x))), false);
    }
    x = subtract(x, bit_and(shift_right(x, 1), 0x55555555));
    expr even = bit_and(x, 0x33333333);
    x = add(even, bit_and(shift_right(x, 2), 0x33333333));
    x = bit_and(add(x, shift_right(x, 4)), 0x0f0f0f0f);
    x = add(x, shift_right(x, 8));
    return bit_and(add(x, shift_right(x, 16)), 63);
}

/* Multiplication. */

/* Extends `x` to i64, bypassing the builder if it would fold the extension into an earlier one or a
 * truncation. */
static expr build_unfolded_extension(expr x, bool is_signed)
{
    expr folded = resize(LW_I64, x, is_signed);
    if (lw_is_extended_word(folded.value, is_signed))
        return folded;
    lw_instruction *wide = lw_new_instruction(
        x.builder->function, is_signed ? LW_OP_SIGN_EXTEND : LW_OP_ZERO_EXTEND, LW_I64, 1);
    lw_set_operand(wide, 0, x.value);
    wide->location = x.builder->location;
    lw_insert(wide, x.builder->block, x.builder->before);
    return make_expr(x, wide);
}

expr lw_build_widening_product(expr x, expr y, bool is_signed)
{
    expr left = build_unfolded_extension(x, is_signed);
    return multiply(left, build_unfolded_extension(y, is_signed));
}

expr lw_expand_multiply(const lw_expansion *operation)
{
    expr x = operation->x, y = operation->y;
    if (get_bit_width(x) != 64)
        return (expr){};
    expr x_low = build_low_dword(x), y_low = build_low_dword(y);
    if (lw_is_sign_extended(x.value, 32) && lw_is_sign_extended(y.value, 32))
        return lw_build_widening_product(x_low, y_low, true);

    expr cross_terms = multiply(x_low, build_high_dword(y));
    cross_terms = add(cross_terms, multiply(build_high_dword(x), y_low));
    expr upper = shift_left(resize(LW_I64, cross_terms, false), 32);
    return add(lw_build_widening_product(x_low, y_low, false), upper);
}

static expr extend_low_half(expr x, bool is_signed)
{
    unsigned half = get_bit_width(x) / 2;
    if (half == 32)
        return resize(LW_I64, build_low_dword(x), is_signed);
    return is_signed ? shift_right_signed(shift_left(x, half), half)
                     : bit_and(x, lw_low_bits(half));
}

expr lw_expand_integer_multiply_add(const lw_expansion *operation)
{
    bool is_signed = operation->opcode == LW_OP_MULTIPLY_ADD_SIGNED;
    expr left = extend_low_half(operation->x, is_signed);
    expr product = multiply(left, extend_low_half(operation->y, is_signed));
    return add(product, make_expr(left, lw_operand(operation->instruction, 2)));
}

/* The product of one half of x and one of y, which fits in their type. */
static expr build_partial_product(expr x, bool x_high, expr y, bool y_high)
{
    if (get_bit_width(x) == 64) {
        expr left = x_high ? build_high_dword(x) : build_low_dword(x);
        return lw_build_widening_product(left, y_high ? build_high_dword(y) : build_low_dword(y),
                                         false);
    }
    expr left = x_high ? shift_right(x, 16) : bit_and(x, 0xffff);
    return multiply(left, y_high ? shift_right(y, 16) : bit_and(y, 0xffff));
}

/* Schoolbook multiplication with two half-width limbs. A limb product plus a limb cannot overflow.
 */
static expr build_high_product(expr x, expr y)
{
    unsigned half = get_bit_width(x) / 2;
    expr carry = shift_right(build_partial_product(x, false, y, false), half);
    expr first = add(build_partial_product(x, true, y, false), carry);
    expr second = build_partial_product(x, false, y, true);
    second = add(second, bit_and(first, lw_low_bits(half)));
    expr high = build_partial_product(x, true, y, true);
    high = add(high, shift_right(first, half));
    return add(high, shift_right(second, half));
}

expr lw_expand_multiply_high(const lw_expansion *operation)
{
    expr x = operation->x, y = operation->y;
    bool is_signed = operation->opcode == LW_OP_MULTIPLY_HIGH_SIGNED;
    if (get_bit_width(x) == 32 && !operation->target->lacks_int64)
        return build_high_dword(lw_build_widening_product(x, y, is_signed));
    if (!is_signed)
        return build_high_product(x, y);

    /* Read as unsigned, a negative factor is 2^width too large. */
    expr high = apply_binary(LW_OP_MULTIPLY_HIGH_UNSIGNED, x, y);
    high = subtract(high, bit_and(build_sign_mask(x), y));
    return subtract(high, bit_and(build_sign_mask(y), x));
}

/* Division. Newton-Raphson iteration approaches the reciprocal, scaled by 2^width, from below. Each
 * iteration squares the relative error, and the final absolute error is below 2. */

static expr build_multiply_high(expr x, expr y)
{
    return apply_binary(LW_OP_MULTIPLY_HIGH_UNSIGNED, x, y);
}

static expr refine_reciprocal(expr reciprocal, expr divisor, unsigned iteration_count)
{
    expr negated = negate(divisor);
    for (unsigned iteration = 0; iteration < iteration_count; iteration++)
        reciprocal =
            add(reciprocal, build_multiply_high(reciprocal, multiply(negated, reciprocal)));
    return reciprocal;
}

/* The initial estimate, a power of two, is accurate to 1 bit. */
static expr build_reciprocal_i32(expr divisor)
{
    expr estimate = shift_left(1, apply_unary(LW_OP_COUNT_LEADING_ZEROS, divisor));
    return refine_reciprocal(estimate, divisor, 5);
}

/* A 32-bit division by the leading 16 bits, rounded up, is accurate to 14 bits, and one iteration
 * in 32-bit arithmetic gives 28. Both estimate 2^63 / (leading_bits + 1). */
static expr build_reciprocal_i64(expr divisor)
{
    expr leading_zeros = apply_unary(LW_OP_COUNT_LEADING_ZEROS, divisor);
    expr leading_bits = build_high_dword(shift_left(divisor, leading_zeros));
    expr estimate = shift_left(
        apply_binary(LW_OP_DIVIDE_UNSIGNED, -1, add(shift_right(leading_bits, 16), 1)), 15);

    expr product = lw_build_widening_product(estimate, leading_bits, false);
    product = add(product, resize(LW_I64, estimate, false));
    expr residual = build_low_dword(shift_right(subtract(INT64_MIN, product), 31));
    estimate = add(estimate, build_multiply_high(estimate, residual));

    expr scaled = shift_left(resize(LW_I64, estimate, false), 32);
    return refine_reciprocal(shift_right(scaled, bit_xor(leading_zeros, 63)), divisor, 2);
}

static expr divide_by_reciprocal(expr x, expr y, bool is_remainder)
{
    expr reciprocal = get_bit_width(x) == 64 ? build_reciprocal_i64(y) : build_reciprocal_i32(y);
    expr quotient = build_multiply_high(x, reciprocal);
    expr remainder = subtract(x, multiply(quotient, y));
    for (unsigned correction = 0; correction < 2; correction++) {
        expr is_underestimate = compare(remainder, UNSIGNED_GREATER_EQUAL, y);
        quotient = add(quotient, resize(x.value->type, is_underestimate, false));
        remainder = select_value(is_underestimate, subtract(remainder, y), remainder);
    }
    return is_remainder ? remainder : quotient;
}

/* Exact: a non-integral quotient of 32-bit values is too far from an integer for f64 division to
 * round to it. */
static expr divide_as_doubles(expr x, expr y, bool is_signed)
{
    lw_opcode to_float = is_signed ? LW_OP_SIGNED_TO_FLOAT : LW_OP_UNSIGNED_TO_FLOAT;
    expr dividend = convert(to_float, LW_F64, x);
    expr quotient = divide(dividend, convert(to_float, LW_F64, y));
    return convert(is_signed ? LW_OP_FLOAT_TO_SIGNED : LW_OP_FLOAT_TO_UNSIGNED, LW_I32, quotient);
}

static bool fits_in_i32(expr x)
{
    return lw_known_zeros(x.value) >> 32 == UINT32_MAX;
}

expr lw_expand_integer_divide(const lw_expansion *operation)
{
    expr x = operation->x, y = operation->y;
    lw_opcode opcode = operation->opcode;
    bool is_signed = opcode == LW_OP_DIVIDE_SIGNED || opcode == LW_OP_REMAINDER_SIGNED;
    bool is_remainder = opcode == LW_OP_REMAINDER_SIGNED || opcode == LW_OP_REMAINDER_UNSIGNED;
    lw_opcode division = is_signed ? LW_OP_DIVIDE_SIGNED : LW_OP_DIVIDE_UNSIGNED;
    bool is_i32 = get_bit_width(x) == 32;
    bool uses_doubles = is_i32 && !operation->target->lacks_int64 &&
                        lw_is_operation_legal(operation->target, LW_OP_FLOAT_DIVIDE, LW_F64);
    bool has_division = lw_is_operation_legal(operation->target, division, x.value->type) &&
                        (is_i32 || !operation->target->lacks_int64);

    if (!is_i32 && fits_in_i32(x) && fits_in_i32(y)) {
        expr dividend = build_low_dword(x);
        opcode = is_remainder ? LW_OP_REMAINDER_UNSIGNED : LW_OP_DIVIDE_UNSIGNED;
        return resize(LW_I64, apply_binary(opcode, dividend, build_low_dword(y)), false);
    }
    if (is_remainder && (has_division || uses_doubles))
        return subtract(x, multiply(apply_binary(division, x, y), y));
    if (uses_doubles)
        return divide_as_doubles(x, y, is_signed);
    if (!is_signed)
        return divide_by_reciprocal(x, y, is_remainder);

    expr x_sign = build_sign_mask(x), y_sign = build_sign_mask(y);
    expr dividend = apply_sign(x, x_sign), divisor = apply_sign(y, y_sign);
    if (is_remainder)
        return apply_sign(apply_binary(LW_OP_REMAINDER_UNSIGNED, dividend, divisor), x_sign);
    expr quotient = apply_binary(LW_OP_DIVIDE_UNSIGNED, dividend, divisor);
    return apply_sign(quotient, bit_xor(x_sign, y_sign));
}

/* Slow division bypass: most 64-bit divisions are of sizes and indices, which fit in 32 bits. */
lw_fast_path lw_build_integer_divide_fast_path(const lw_expansion *operation)
{
    expr x = operation->x, y = operation->y;
    bool is_remainder = operation->opcode == LW_OP_REMAINDER_SIGNED ||
                        operation->opcode == LW_OP_REMAINDER_UNSIGNED;
    lw_opcode narrow_opcode = is_remainder ? LW_OP_REMAINDER_UNSIGNED : LW_OP_DIVIDE_UNSIGNED;
    if (get_bit_width(x) != 64 || !operation->instruction->block->function->is_kernel ||
        !lw_is_operation_legal(operation->target, narrow_opcode, LW_I32))
        return (lw_fast_path){};
    expr dividend = build_low_dword(x);
    expr result = resize(LW_I64, apply_binary(narrow_opcode, dividend, build_low_dword(y)), false);
    return (lw_fast_path){result, compare(build_high_dword(bit_or(x, y)), LW_EQUAL, 0)};
}
