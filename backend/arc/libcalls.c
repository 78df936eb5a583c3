/* Decides which IR instructions are lowered to libgcc calls. */
#include "backend/arc/function.h"

/* Without a multiplier, shifts and additions are cheaper than a call for every constant. */
bool lw_arc_is_shift_add_multiply(const lw_arc_function *function, const lw_instruction *product)
{
    const lw_value *factor = lw_operand(product, 1);
    if (!lw_is_constant(factor) || product->type == LW_I64)
        return false;
    uint64_t bits = factor->immediate.bits;
    return !lw_arc_has_multiplier(function) || bits == 3 || bits == 5 || bits == 9;
}

const char *lw_arc_get_libcall_name(const lw_arc_function *function,
                                    const lw_instruction *instruction)
{
    bool is_i64 = instruction->type == LW_I64, has_multiplier = lw_arc_has_multiplier(function);
    switch (instruction->opcode) {
    case LW_OP_DIVIDE_SIGNED:
        return is_i64 ? "__divdi3" : nullptr;
    case LW_OP_DIVIDE_UNSIGNED:
        return is_i64 ? "__udivdi3" : nullptr;
    case LW_OP_REMAINDER_SIGNED:
        return is_i64 ? "__moddi3" : nullptr;
    case LW_OP_REMAINDER_UNSIGNED:
        return is_i64 ? "__umoddi3" : nullptr;
    case LW_OP_MULTIPLY_HIGH_SIGNED:
    case LW_OP_MULTIPLY_HIGH_UNSIGNED:
        return has_multiplier ? nullptr : "__muldi3";
    case LW_OP_MULTIPLY:
        if (has_multiplier || lw_arc_is_shift_add_multiply(function, instruction))
            return nullptr;
        return is_i64 ? "__muldi3" : "__mulsi3";
    default:
        return nullptr;
    }
}
