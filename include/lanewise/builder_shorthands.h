/* Part of builder.h: one inline function for each unary, binary and converting opcode. */
#pragma once

#define LW_SHORTHAND_UNARY(opcode, function)                                                       \
    static inline lw_value *function(lw_builder *builder, lw_value *operand)                       \
    {                                                                                              \
        return lw_build_unary(builder, opcode, operand);                                           \
    }
#define LW_SHORTHAND_BINARY(opcode, function)                                                      \
    static inline lw_value *function(lw_builder *builder, lw_value *left, lw_value *right)         \
    {                                                                                              \
        return lw_build_binary(builder, opcode, left, right);                                      \
    }
#define LW_SHORTHAND_CONVERSION(opcode, function)                                                  \
    static inline lw_value *function(lw_builder *builder, lw_type type, lw_value *operand)         \
    {                                                                                              \
        return lw_build_conversion(builder, opcode, type, operand);                                \
    }
#define LW_SHORTHAND_NONE(opcode, function)

#define LW_SHORTHAND_FOR_LEAF LW_SHORTHAND_NONE
#define LW_SHORTHAND_FOR_INT_UNARY LW_SHORTHAND_UNARY
#define LW_SHORTHAND_FOR_INT_BINARY LW_SHORTHAND_BINARY
#define LW_SHORTHAND_FOR_INT_TERNARY LW_SHORTHAND_NONE
#define LW_SHORTHAND_FOR_BIT_UNARY LW_SHORTHAND_UNARY
#define LW_SHORTHAND_FOR_BIT_BINARY LW_SHORTHAND_BINARY
#define LW_SHORTHAND_FOR_FLOAT_UNARY LW_SHORTHAND_UNARY
#define LW_SHORTHAND_FOR_FLOAT_BINARY LW_SHORTHAND_BINARY
#define LW_SHORTHAND_FOR_FLOAT_TERNARY LW_SHORTHAND_NONE
#define LW_SHORTHAND_FOR_INT_NARROW LW_SHORTHAND_CONVERSION
#define LW_SHORTHAND_FOR_INT_WIDEN LW_SHORTHAND_CONVERSION
#define LW_SHORTHAND_FOR_FLOAT_TO_FLOAT LW_SHORTHAND_CONVERSION
#define LW_SHORTHAND_FOR_INT_TO_FLOAT LW_SHORTHAND_CONVERSION
#define LW_SHORTHAND_FOR_FLOAT_TO_INT LW_SHORTHAND_CONVERSION
#define LW_SHORTHAND_FOR_POINTER_TO_INT LW_SHORTHAND_CONVERSION
#define LW_SHORTHAND_FOR_INT_TO_POINTER LW_SHORTHAND_CONVERSION
#define LW_SHORTHAND_FOR_BITCAST LW_SHORTHAND_CONVERSION
#define LW_SHORTHAND_FOR_TO_FIXED LW_SHORTHAND_NONE
#define LW_SHORTHAND_FOR_FROM_FIXED LW_SHORTHAND_NONE
#define LW_SHORTHAND_FOR_CLIP LW_SHORTHAND_NONE
#define LW_SHORTHAND_FOR_COMPARE LW_SHORTHAND_NONE
#define LW_SHORTHAND_FOR_FLOAT_COMPARE LW_SHORTHAND_NONE
#define LW_SHORTHAND_FOR_SELECT LW_SHORTHAND_NONE
#define LW_SHORTHAND_FOR_OFFSET LW_SHORTHAND_NONE
#define LW_SHORTHAND_FOR_VECTOR LW_SHORTHAND_NONE
#define LW_SHORTHAND_FOR_EXTRACT LW_SHORTHAND_NONE
#define LW_SHORTHAND_FOR_INSERT LW_SHORTHAND_NONE
#define LW_SHORTHAND_FOR_SWIZZLE LW_SHORTHAND_NONE
#define LW_SHORTHAND_FOR_BLEND LW_SHORTHAND_NONE
#define LW_SHORTHAND_FOR_WORK_ITEM LW_SHORTHAND_NONE
#define LW_SHORTHAND_FOR_QUERY LW_SHORTHAND_NONE
#define LW_SHORTHAND_FOR_ANY LW_SHORTHAND_UNARY
#define LW_SHORTHAND_FOR_BALLOT LW_SHORTHAND_CONVERSION
#define LW_SHORTHAND_FOR_READ_LANE LW_SHORTHAND_NONE
#define LW_SHORTHAND_FOR_PUSHED LW_SHORTHAND_NONE
#define LW_SHORTHAND_FOR_STACK_SLOT LW_SHORTHAND_NONE
#define LW_SHORTHAND_FOR_LOAD LW_SHORTHAND_NONE
#define LW_SHORTHAND_FOR_STORE LW_SHORTHAND_NONE
#define LW_SHORTHAND_FOR_COPY LW_SHORTHAND_NONE
#define LW_SHORTHAND_FOR_ATOMIC LW_SHORTHAND_NONE
#define LW_SHORTHAND_FOR_EXCHANGE LW_SHORTHAND_NONE
#define LW_SHORTHAND_FOR_FENCE LW_SHORTHAND_NONE
#define LW_SHORTHAND_FOR_CALL LW_SHORTHAND_NONE
#define LW_SHORTHAND_FOR_PHI LW_SHORTHAND_NONE
#define LW_SHORTHAND_FOR_JUMP LW_SHORTHAND_NONE
#define LW_SHORTHAND_FOR_BRANCH LW_SHORTHAND_NONE
#define LW_SHORTHAND_FOR_SWITCH LW_SHORTHAND_NONE
#define LW_SHORTHAND_FOR_RETURN LW_SHORTHAND_NONE
#define LW_SHORTHAND_FOR_UNREACHABLE LW_SHORTHAND_NONE

#define LW_OPCODE(name, text, signature, properties)                                               \
    LW_SHORTHAND_FOR_##signature(LW_OP_##name, lw_build_##text)
#include <lanewise/opcodes.def>
#undef LW_OPCODE
