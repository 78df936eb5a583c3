/* Scalar constants: literals, conversions and operators. */
#include "frontend/c/sema/sema.h"

#include "ir/bits.h"

#include <math.h>
#include <string.h>

static lw_c_number normalise_number(lw_c_number number, lw_c_scalar scalar)
{
    unsigned bit_count = lw_c_get_scalar_bits(scalar);
    if (scalar == LW_C_HALF)
        number.real = (_Float16)number.real;
    else if (scalar == LW_C_FLOAT)
        number.real = (float)number.real;
    else if (lw_c_is_signed(scalar))
        number.bits = (uint64_t)lw_sign_extend(number.bits, bit_count);
    else
        number.bits &= lw_low_bits(bit_count);
    return number;
}

static bool is_nonzero(lw_c_number number, lw_c_scalar scalar)
{
    return scalar >= LW_C_HALF ? number.real != 0 : number.bits != 0;
}

/* C leaves the result undefined for a value out of range; it saturates here. */
static uint64_t truncate_real(double real, lw_c_scalar scalar)
{
    unsigned magnitude_bits = lw_c_get_scalar_bits(scalar) - lw_c_is_signed(scalar);
    double limit = ldexp(1, (int)magnitude_bits);
    if (real >= limit)
        return lw_low_bits(magnitude_bits);
    if (real >= 0)
        return (uint64_t)real;
    if (isnan(real) || !lw_c_is_signed(scalar))
        return 0;
    return (uint64_t)(int64_t)MAX(real, -limit);
}

lw_c_number lw_c_convert_number(lw_c_number number, lw_c_scalar from, lw_c_scalar to)
{
    if (to == LW_C_BOOL)
        return (lw_c_number){is_nonzero(number, from)};
    if (from >= LW_C_HALF && to < LW_C_HALF) {
        number.bits = truncate_real(number.real, to);
    } else if (from < LW_C_HALF && to >= LW_C_HALF) {
        /* A long double holds any 64-bit integer, so there is one rounding. */
        long double exact = lw_c_is_signed(from) ? (long double)(int64_t)number.bits : number.bits;
        number.real = to == LW_C_FLOAT ? (float)exact : (double)exact;
    }
    return normalise_number(number, to);
}

uint64_t lw_c_encode_number(lw_c_number number, lw_c_scalar scalar)
{
    if (scalar == LW_C_HALF) {
        uint16_t bits;
        memcpy(&bits, &(_Float16){(_Float16)number.real}, sizeof bits);
        return bits;
    }
    return scalar == LW_C_FLOAT ? lw_bits_from_f32((float)number.real)
                                : number.bits & lw_low_bits(lw_c_get_scalar_bits(scalar));
}

lw_c_number lw_c_decode_number(uint64_t bits, lw_c_scalar scalar)
{
    if (scalar == LW_C_HALF) {
        _Float16 half;
        memcpy(&half, &(uint16_t){(uint16_t)bits}, sizeof half);
        return (lw_c_number){.real = half};
    }
    return scalar == LW_C_FLOAT ? (lw_c_number){.real = lw_f32_from_bits(bits)}
                                : normalise_number((lw_c_number){bits}, scalar);
}

lw_c_number lw_c_fold_unary(lw_c_token_kind operator, lw_c_scalar scalar, lw_c_number operand)
{
    if (operator == LW_C_TOKEN_EXCLAMATION)
        return (lw_c_number){!is_nonzero(operand, scalar)};
    if (scalar >= LW_C_HALF)
        return (lw_c_number){.real = -operand.real};
    operand.bits = operator == LW_C_TOKEN_MINUS ? -operand.bits : ~operand.bits;
    return normalise_number(operand, scalar);
}

/* A double has over twice the digits of a float, so rounding its result again is exact. */
static double fold_real_arithmetic(lw_c_token_kind operator, double left, double right)
{
    switch (operator) {
    case LW_C_TOKEN_PLUS:
        return left + right;
    case LW_C_TOKEN_MINUS:
        return left - right;
    case LW_C_TOKEN_STAR:
        return left * right;
    default:
        return left / right;
    }
}

bool lw_c_fold_binary(lw_c_token_kind operator, lw_c_scalar scalar, lw_c_number *left,
                      lw_c_number right)
{
    if (lw_c_is_logical(operator)) {
        left->bits = is_nonzero(*left, scalar);
        return lw_c_fold_integers(operator, 64, false, &left->bits, is_nonzero(right, scalar));
    }
    if (scalar < LW_C_HALF) {
        if (!lw_c_fold_integers(operator, lw_c_get_scalar_bits(scalar), lw_c_is_signed(scalar),
                                &left->bits, right.bits))
            return false;
    } else if (lw_c_is_comparison(operator)) {
        left->bits = isunordered(left->real, right.real)
                         ? operator == LW_C_TOKEN_NOT_EQUAL
                         : lw_c_fold_comparison(operator, (left->real > right.real) -
                                                              (left->real < right.real));
        return true;
    } else {
        left->real = fold_real_arithmetic(operator, left->real, right.real);
    }
    *left = normalise_number(*left, scalar);
    return true;
}

lw_c_expression *lw_c_build_constant(lw_c_sema *sema, lw_c_type *type, lw_c_number number,
                                     lw_c_location location)
{
    lw_c_expression *constant =
        lw_c_create_expression(sema, LW_C_CONSTANT, type, nullptr, location);
    constant->number = number;
    return constant;
}

lw_c_expression *lw_c_build_integer(lw_c_sema *sema, lw_c_type *type, uint64_t value,
                                    lw_c_location location)
{
    return lw_c_build_constant(sema, type, normalise_number((lw_c_number){value}, type->scalar),
                               location);
}

/* The first type that holds the value, of those that the base and the suffix allow. */
static lw_c_scalar choose_integer_type(const lw_c_sema *sema, const lw_c_number_literal *literal)
{
    lw_c_scalar scalar = literal->long_count == 2   ? LW_C_LONG
                         : literal->long_count == 1 ? sema->types.long_type->scalar
                                                    : LW_C_INT;
    for (; scalar < LW_C_ULONG; scalar++) {
        bool is_signed = lw_c_is_signed(scalar);
        bool is_allowed =
            is_signed ? !literal->is_unsigned : literal->is_unsigned || !literal->is_decimal;
        if (is_allowed && literal->integer <= lw_low_bits(lw_c_get_scalar_bits(scalar) - is_signed))
            break;
    }
    return scalar;
}

lw_c_expression *lw_c_build_number_literal(lw_c_sema *sema, const lw_c_token *token)
{
    const lw_c_options *options = &sema->context->options;
    lw_c_number_literal literal = lw_c_parse_number(sema->context, token);
    if (!literal.is_float)
        return lw_c_build_constant(
            sema, lw_c_get_scalar(&sema->types, choose_integer_type(sema, &literal)),
            (lw_c_number){literal.integer}, token->location);
    bool is_single = literal.float_bits == 32 || options->has_single_precision_constants ||
                     !lw_c_has_doubles(options);
    lw_c_scalar scalar = literal.float_bits == 16 ? LW_C_HALF
                         : is_single              ? LW_C_FLOAT
                                                  : LW_C_DOUBLE;
    return lw_c_build_constant(sema, lw_c_get_scalar(&sema->types, scalar),
                               normalise_number((lw_c_number){.real = literal.real}, scalar),
                               token->location);
}
