/* The integer functions. One expansion handles both signs, selected by LW_BUILTIN_SIGNED. */
#include "frontend/builtins/tables.h"

static bool is_signed(const lw_builtin_call *call)
{
    return has_trait(call, LW_BUILTIN_SIGNED);
}

static expr build_minimum(const lw_builtin_call *call, expr x, expr y)
{
    return apply_binary(is_signed(call) ? LW_OP_MINIMUM_SIGNED : LW_OP_MINIMUM_UNSIGNED, x, y);
}

static expr build_maximum(const lw_builtin_call *call, expr x, expr y)
{
    return apply_binary(is_signed(call) ? LW_OP_MAXIMUM_SIGNED : LW_OP_MAXIMUM_UNSIGNED, x, y);
}

static expr build_multiply_high(const lw_builtin_call *call)
{
    return apply_binary(is_signed(call) ? LW_OP_MULTIPLY_HIGH_SIGNED : LW_OP_MULTIPLY_HIGH_UNSIGNED,
                        get_argument(call, 0), get_argument(call, 1));
}

/* (x ^ y) >> 1, which gives an average without overflow. */
static expr build_half_xor(const lw_builtin_call *call)
{
    expr differing = bit_xor(get_argument(call, 0), get_argument(call, 1));
    return apply_binary(is_signed(call) ? LW_OP_SHIFT_RIGHT_SIGNED : LW_OP_SHIFT_RIGHT, differing,
                        1);
}

/* The minimum signed value if x is negative, and otherwise the maximum. */
static expr build_saturation_value(expr x)
{
    return bit_xor(shift_right_signed(x, get_bit_width(x) - 1), ~get_sign_mask(x));
}

static lw_value *expand_identity(const lw_builtin_call *call)
{
    return call->arguments[0];
}

static lw_value *expand_abs_diff(const lw_builtin_call *call)
{
    expr x = get_argument(call, 0), y = get_argument(call, 1);
    return subtract(build_maximum(call, x, y), build_minimum(call, x, y)).value;
}

static lw_value *expand_add_sat(const lw_builtin_call *call)
{
    expr x = get_argument(call, 0), y = get_argument(call, 1);
    if (!is_signed(call))
        return add(build_minimum(call, x, bit_not(y)), y).value;
    expr sum = add(x, y);
    expr overflows = compare(bit_and(bit_xor(sum, x), bit_xor(sum, y)), LW_LESS, 0);
    return select_value(overflows, build_saturation_value(x), sum).value;
}

static lw_value *expand_sub_sat(const lw_builtin_call *call)
{
    expr x = get_argument(call, 0), y = get_argument(call, 1);
    if (!is_signed(call))
        return subtract(build_maximum(call, x, y), y).value;
    expr difference = subtract(x, y);
    expr overflows = compare(bit_and(bit_xor(x, y), bit_xor(difference, x)), LW_LESS, 0);
    return select_value(overflows, build_saturation_value(x), difference).value;
}

static lw_value *expand_hadd(const lw_builtin_call *call)
{
    return add(bit_and(get_argument(call, 0), get_argument(call, 1)), build_half_xor(call)).value;
}

static lw_value *expand_rhadd(const lw_builtin_call *call)
{
    return subtract(bit_or(get_argument(call, 0), get_argument(call, 1)), build_half_xor(call))
        .value;
}

static lw_value *expand_clamp(const lw_builtin_call *call)
{
    return build_minimum(call, build_maximum(call, get_argument(call, 0), get_argument(call, 1)),
                         get_argument(call, 2))
        .value;
}

static lw_value *expand_ctz(const lw_builtin_call *call)
{
    expr x = get_argument(call, 0);
    return apply_unary(LW_OP_COUNT_ONES, bit_and(bit_not(x), subtract(x, 1))).value;
}

static lw_value *expand_mad_hi(const lw_builtin_call *call)
{
    return add(build_multiply_high(call), get_argument(call, 2)).value;
}

/* Computes the double-width result in two halves, then saturates. */
static lw_value *expand_mad_sat(const lw_builtin_call *call)
{
    expr addend = get_argument(call, 2);
    expr low = add(multiply(get_argument(call, 0), get_argument(call, 1)), addend);
    expr carry = resize(call->type, compare(low, LW_UNSIGNED | LW_LESS, addend), false);
    expr high = add(build_multiply_high(call), carry);
    if (!is_signed(call))
        return select_value(compare(high, LW_EQUAL, 0), low, -1).value;
    unsigned sign_shift = get_bit_width(low) - 1;
    high = add(high, shift_right_signed(addend, sign_shift));
    expr is_in_range = compare(high, LW_EQUAL, shift_right_signed(low, sign_shift));
    return select_value(is_in_range, low, build_saturation_value(high)).value;
}

static lw_value *expand_mad24(const lw_builtin_call *call)
{
    return add(multiply(get_argument(call, 0), get_argument(call, 1)), get_argument(call, 2)).value;
}

static lw_value *expand_upsample(const lw_builtin_call *call)
{
    expr high = resize(call->type, get_argument(call, 0), false);
    expr low = resize(call->type, get_argument(call, 1), false);
    return bit_or(shift_left(high, get_bit_width(high) / 2), low).value;
}

/* The remainder with the sign of the divisor. */
static lw_value *expand_modulo(const lw_builtin_call *call)
{
    expr divisor = get_argument(call, 1);
    expr remainder = apply_binary(LW_OP_REMAINDER_SIGNED, get_argument(call, 0), divisor);
    expr signs_differ = bit_and(compare(bit_xor(remainder, divisor), LW_LESS, 0),
                                compare(remainder, LW_NOT_EQUAL, 0));
    return select_value(signs_differ, add(remainder, divisor), remainder).value;
}

#define BOTH_SIGNS(number, name, signature, expand)                                                \
    EXPANSION(S##number, name, signature, expand, LW_BUILTIN_SIGNED),                              \
        EXPANSION(U##number, name, signature, expand, 0)

const lw_builtin lw_integer_builtins[] = {
    OPCODE(SMin, "min", "i:ii", MINIMUM_SIGNED),
    OPCODE(UMin, "min", "i:ii", MINIMUM_UNSIGNED),
    OPCODE(SMax, "max", "i:ii", MAXIMUM_SIGNED),
    OPCODE(UMax, "max", "i:ii", MAXIMUM_UNSIGNED),
    OPCODE(Rotate, "rotate", "i:ii", ROTATE_LEFT),
    OPCODE(SMul24, "mul24", "i:ii", MULTIPLY),
    OPCODE(UMul24, "mul24", "i:ii", MULTIPLY),
    OPCODE(SMul_hi, "mul_hi", "i:ii", MULTIPLY_HIGH_SIGNED),
    OPCODE(UMul_hi, "mul_hi", "i:ii", MULTIPLY_HIGH_UNSIGNED),
    OPCODE(Clz, "clz", "i:i", COUNT_LEADING_ZEROS),
    OPCODE(Popcount, "popcount", "i:i", COUNT_ONES),
    OPCODE(SAbs, "abs", "i:i", ABSOLUTE),
    EXPANSION(UAbs, "abs", "i:i", expand_identity, 0),
    EXPANSION(Ctz, "ctz", "i:i", expand_ctz, 0),
    BOTH_SIGNS(Clamp, "clamp", "i:iii", expand_clamp),
    BOTH_SIGNS(Mad24, "mad24", "i:iii", expand_mad24),
    BOTH_SIGNS(Abs_diff, "abs_diff", "i:ii", expand_abs_diff),
    BOTH_SIGNS(Add_sat, "add_sat", "i:ii", expand_add_sat),
    BOTH_SIGNS(Sub_sat, "sub_sat", "i:ii", expand_sub_sat),
    BOTH_SIGNS(Hadd, "hadd", "i:ii", expand_hadd),
    BOTH_SIGNS(Rhadd, "rhadd", "i:ii", expand_rhadd),
    BOTH_SIGNS(Mad_hi, "mad_hi", "i:iii", expand_mad_hi),
    BOTH_SIGNS(Mad_sat, "mad_sat", "i:iii", expand_mad_sat),
    BOTH_SIGNS(_Upsample, "upsample", "i:hh", expand_upsample),
    CORE(SMod, "OpSMod", "i:ii", expand_modulo),
    {0},
};
