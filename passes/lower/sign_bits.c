/* Sign-bit analysis: a depth-limited walk over a value's operands. */
#include "passes/lower/sign_bits.h"
#include "ir/bits.h"

enum {
    MAX_DEPTH = 3
};

static bool is_sign_extended(const lw_value *value, unsigned bits, unsigned depth)
{
    switch (value->opcode) {
    case LW_OP_CONSTANT:
        return lw_fits_signed(lw_signed_constant(value), bits);
    case LW_OP_SIGN_EXTEND:
        return lw_element_bits(lw_operand(value, 0)->type) <= bits;
    case LW_OP_SHIFT_RIGHT_SIGNED:
        return depth && is_sign_extended(lw_operand(value, 0), bits, depth - 1);
    case LW_OP_MINIMUM_SIGNED:
    case LW_OP_MAXIMUM_SIGNED:
    case LW_OP_AND:
    case LW_OP_OR:
    case LW_OP_XOR:
        return depth && is_sign_extended(lw_operand(value, 0), bits, depth - 1) &&
               is_sign_extended(lw_operand(value, 1), bits, depth - 1);
    default:
        return false;
    }
}

bool lw_is_sign_extended(const lw_value *value, unsigned bits)
{
    return is_sign_extended(value, bits, MAX_DEPTH);
}
