/* convert_T with saturation and rounding modes, and conversions of the half storage format. */
#include "frontend/builtins/tables.h"

#include "ir/bits.h"

static expr round_to_integral(expr x, lw_rounding rounding)
{
    static const uint8_t opcodes[] = {
        [LW_ROUND_DEFAULT] = LW_OP_ROUND_TO_EVEN, [LW_ROUND_TO_EVEN] = LW_OP_ROUND_TO_EVEN,
        [LW_ROUND_TO_ZERO] = LW_OP_ROUND_TO_ZERO, [LW_ROUND_UP] = LW_OP_ROUND_UP,
        [LW_ROUND_DOWN] = LW_OP_ROUND_DOWN,
    };
    return apply_unary(opcodes[rounding], x);
}

static expr convert_between_integers(lw_conversion conversion, lw_type type, expr x)
{
    bool from_signed = conversion.opcode == LW_OP_SIGN_EXTEND;
    if (!conversion.saturates)
        return resize(type, x, from_signed);
    bool to_signed = from_signed != conversion.changes_sign;
    unsigned to_bits = lw_element_bits(type) - to_signed,
             from_bits = get_bit_width(x) - from_signed;
    int64_t max_value = (int64_t)lw_low_bits(to_bits);
    if (from_signed && (!to_signed || to_bits < from_bits))
        x = maximum(x, to_signed ? ~max_value : 0);
    if (to_bits < from_bits)
        x = apply_binary(from_signed ? LW_OP_MINIMUM_SIGNED : LW_OP_MINIMUM_UNSIGNED, x, max_value);
    return resize(type, x, from_signed);
}

static expr convert_to_integer(lw_conversion conversion, lw_type type, expr x)
{
    if (conversion.rounding != LW_ROUND_DEFAULT && conversion.rounding != LW_ROUND_TO_ZERO)
        x = round_to_integral(x, conversion.rounding);
    if (!conversion.saturates)
        return convert(conversion.opcode, type, x);

    bool is_signed = conversion.opcode == LW_OP_FLOAT_TO_SIGNED;
    unsigned bits = lw_element_bits(type) - is_signed;
    double upper_limit = ldexp(1, (int)bits);
    /* For NaN the maximum is its other operand, which is the required 0 for an unsigned type. */
    x = is_signed ? maximum(select_value(is_nan(x), 0.0, x), -upper_limit) : maximum(x, 0.0);
    if (bits <= (unsigned)get_fraction_bits(x))
        return convert(conversion.opcode, type, minimum(x, upper_limit - 1));
    return select_value(compare(x, LW_LESS, upper_limit), convert(conversion.opcode, type, x),
                        (int64_t)lw_low_bits(bits));
}

/* Moves the round-to-nearest result by one ulp if it is on the wrong side of the exact value. */
static expr apply_directed_rounding(expr nearest, expr is_below, expr is_above,
                                    lw_rounding rounding)
{
    expr bits = as_integer(nearest), is_negative = has_sign_bit(nearest);
    expr increment = select_value(is_negative, -1, make_constant(bits, 1));
    if (rounding == LW_ROUND_UP)
        return as_float(select_value(is_below, add(bits, increment), bits));
    if (rounding == LW_ROUND_DOWN)
        return as_float(select_value(is_above, subtract(bits, increment), bits));
    expr is_away_from_zero =
        bit_or(bit_and(is_negative, is_below), bit_and(bit_not(is_negative), is_above));
    return as_float(select_value(is_away_from_zero, subtract(bits, 1), bits));
}

static expr convert_to_float(lw_conversion conversion, lw_type type, expr x)
{
    expr nearest = convert(conversion.opcode, type, x);
    bool from_float = conversion.opcode == LW_OP_FLOAT_CONVERT;
    bool is_exact = get_bit_width(x) < get_bit_width(nearest) || x.value == nearest.value;
    if (conversion.rounding <= LW_ROUND_TO_EVEN || is_exact)
        return nearest;
    if (from_float) {
        expr round_trip = convert(LW_OP_FLOAT_CONVERT, x.value->type, nearest);
        return apply_directed_rounding(nearest, compare(round_trip, LW_LESS, x),
                                       compare(round_trip, LW_GREATER, x), conversion.rounding);
    }

    bool is_signed = conversion.opcode == LW_OP_SIGNED_TO_FLOAT;
    lw_condition order = is_signed ? 0 : LW_UNSIGNED;
    expr is_in_range = compare(nearest, LW_LESS, ldexp(1, (int)get_bit_width(x) - is_signed));
    expr round_trip = convert(is_signed ? LW_OP_FLOAT_TO_SIGNED : LW_OP_FLOAT_TO_UNSIGNED,
                              x.value->type, nearest);
    return apply_directed_rounding(
        nearest, bit_and(is_in_range, compare(round_trip, order | LW_LESS, x)),
        bit_or(bit_not(is_in_range), compare(round_trip, order | LW_GREATER, x)),
        conversion.rounding);
}

lw_value *lw_build_opencl_conversion(lw_builder *builder, lw_conversion conversion, lw_type type,
                                     lw_value *operand)
{
    expr x = {builder, operand};
    if (lw_is_float(type))
        return convert_to_float(conversion, type, x).value;
    if (lw_is_float(operand->type))
        return convert_to_integer(conversion, type, x).value;
    return convert_between_integers(conversion, type, x).value;
}

expr lw_convert_half_to_float(expr half)
{
    expr bits = resize(LW_I32, half, false);
    expr magnitude = bit_and(bits, 0x7fff);
    expr rebias = select_value(compare(magnitude, LW_LESS, 0x7c00), (127 - 15) << 23,
                               make_constant(bits, (255 - 31) << 23));
    expr normal = as_float(add(shift_left(magnitude, 13), rebias));
    expr denormal = multiply(convert(LW_OP_SIGNED_TO_FLOAT, LW_F32, magnitude), 0x1p-24);
    return multiply_by_sign(select_value(compare(magnitude, LW_LESS, 0x400), denormal, normal),
                            shift_left(bits, 16));
}

/* Scales x so that one ulp of the half is 1, and rounds that to an integer. A carry out of the
 * fraction increments the exponent, and can overflow to infinity. */
expr lw_convert_float_to_half(expr x, lw_rounding rounding)
{
    /* 65535 is above the midpoint between the largest half and 65536, so it rounds like any larger
     * value. */
    expr bounded = minimum(absolute(x), 65535.0);
    expr field = shift_right(as_integer(bounded), get_fraction_bits(x));
    expr exponent = maximum(subtract(field, get_exponent_bias(x)), -14);
    expr scaled = multiply(multiply_by_sign(bounded, x), make_power_of_two(subtract(10, exponent)));
    expr significand =
        convert(LW_OP_FLOAT_TO_SIGNED, LW_I32, absolute(round_to_integral(scaled, rounding)));
    expr bits = add(shift_left(add(resize(LW_I32, exponent, true), 14), 10), significand);
    bits = select_value(compare(absolute(x), LW_EQUAL, HUGE_VAL), 0x7c00, bits);
    bits = select_value(is_nan(x), 0x7e00, bits);
    return resize(LW_I16, select_value(has_sign_bit(x), bit_or(bits, 0x8000), bits), false);
}
