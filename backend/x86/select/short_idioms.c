/* Idiom recognition for vectors of bytes and words: saturating addition and subtraction, and the
 * rounded average. The IR has no such opcodes, and add_sat, sub_sat and rhadd expand to these
 * expressions. */
#include "backend/x86/select/short_vectors.h"

/* If `value` is a commutative `opcode` of `operand` and another value, returns that value. */
static lw_value *match_other_operand(const lw_value *value, lw_opcode opcode,
                                     const lw_value *operand)
{
    if (value->opcode != opcode)
        return nullptr;
    return lw_operand(value, 0) == operand   ? lw_operand(value, 1)
           : lw_operand(value, 1) == operand ? lw_operand(value, 0)
                                             : nullptr;
}

/* If `value` is `opcode` with a splat of `number` on the right, returns its left operand. */
static lw_value *match_with_splat(const lw_value *value, lw_opcode opcode, int64_t number)
{
    return value->opcode == opcode && lw_is_splat_of(lw_operand(value, 1), number)
               ? lw_operand(value, 0)
               : nullptr;
}

static bool is_complement(lw_value *value, lw_value *other)
{
    const lw_value *constant = lw_get_splat_constant(other);
    return constant ? lw_is_splat_of(value, ~lw_signed_constant(constant))
                    : value->opcode == LW_OP_NOT && lw_operand(value, 0) == other;
}

/* min(x, ~y) + y */
static lw_x86_idiom match_unsigned_add(const lw_instruction *sum)
{
    for (unsigned order = 0; order < 4; order++) {
        lw_value *minimum = lw_operand(sum, order / 2), *y = lw_operand(sum, !(order / 2));
        if (minimum->opcode == LW_OP_MINIMUM_UNSIGNED &&
            is_complement(lw_operand(minimum, order % 2), y))
            return (lw_x86_idiom){LW_X86_VPADDUSB, lw_operand(minimum, !(order % 2)), y};
    }
    return (lw_x86_idiom){};
}

/* max(x, y) - y, or (x | y) - ((x ^ y) >> 1) */
static lw_x86_idiom match_subtraction(const lw_instruction *difference)
{
    lw_value *left = lw_operand(difference, 0), *right = lw_operand(difference, 1);
    lw_value *x = match_other_operand(left, LW_OP_MAXIMUM_UNSIGNED, right);
    if (x)
        return (lw_x86_idiom){LW_X86_VPSUBUSB, x, right};
    const lw_value *differing = match_with_splat(right, LW_OP_SHIFT_RIGHT, 1);
    if (differing && left->opcode == LW_OP_OR &&
        match_other_operand(differing, LW_OP_XOR, lw_operand(left, 0)) == lw_operand(left, 1))
        return (lw_x86_idiom){LW_X86_VPAVGB, lw_operand(left, 0), lw_operand(left, 1)};
    return (lw_x86_idiom){};
}

/* overflow < 0 ? (x >> (bits - 1)) ^ MAX : result, where `overflow` is (result ^ x) & (result ^ y)
 * for x + y, and (result ^ x) & (x ^ y) for x - y. */
static lw_x86_idiom match_signed_saturation(const lw_instruction *select)
{
    unsigned sign_bit = lw_element_bits(select->type) - 1;
    const lw_value *condition = lw_operand(select, 0), *result = lw_operand(select, 2);
    const lw_value *overflow = match_with_splat(condition, LW_OP_COMPARE, 0);
    const lw_value *signs =
        match_with_splat(lw_operand(select, 1), LW_OP_XOR, (int64_t)lw_low_bits(sign_bit));
    lw_value *x = signs ? match_with_splat(signs, LW_OP_SHIFT_RIGHT_SIGNED, sign_bit) : nullptr;
    if (!x || !overflow || overflow->opcode != LW_OP_AND ||
        condition->immediate.condition != LW_LESS)
        return (lw_x86_idiom){};
    bool subtracts = result->opcode == LW_OP_SUBTRACT && lw_operand(result, 0) == x;
    lw_value *y = subtracts ? lw_operand(result, 1) : match_other_operand(result, LW_OP_ADD, x);
    for (unsigned side = 0; y && side < 2; side++)
        if (match_other_operand(lw_operand(overflow, side), LW_OP_XOR, result) == x &&
            match_other_operand(lw_operand(overflow, !side), LW_OP_XOR, subtracts ? x : result) ==
                y)
            return (lw_x86_idiom){subtracts ? LW_X86_VPSUBSB : LW_X86_VPADDSB, x, y};
    return (lw_x86_idiom){};
}

lw_x86_idiom lw_x86_match_idiom(const lw_instruction *instruction)
{
    lw_type element = lw_element_type(instruction->type);
    lw_x86_idiom idiom = {};
    if (!lw_is_vector(instruction->type) || (element != LW_I8 && element != LW_I16))
        return idiom;
    if (instruction->opcode == LW_OP_ADD)
        idiom = match_unsigned_add(instruction);
    else if (instruction->opcode == LW_OP_SUBTRACT)
        idiom = match_subtraction(instruction);
    else if (instruction->opcode == LW_OP_SELECT)
        idiom = match_signed_saturation(instruction);
    idiom.form += idiom.form && element == LW_I16; /* the word form follows the byte form */
    return idiom;
}
