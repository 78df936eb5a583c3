/* The mapping from SPIR-V's element-wise instructions to IR opcodes, and their type rules. Both the
 * instruction reader and the constant evaluator use it. */
#include "frontend/spirv/opcodes.h"

#define UNARY(name) {.kind = LW_SPIRV_UNARY, .opcode = LW_OP_##name}
#define BINARY(name) {.kind = LW_SPIRV_BINARY, .opcode = LW_OP_##name}
#define SHIFT(name) {.kind = LW_SPIRV_SHIFT, .opcode = LW_OP_##name}
#define CONVERSION(name) {.kind = LW_SPIRV_CONVERSION, .opcode = LW_OP_##name}
#define INTEGER_COMPARISON(condition) {LW_SPIRV_COMPARISON, LW_OP_COMPARE, condition}
#define FLOAT_COMPARISON(condition) {LW_SPIRV_COMPARISON, LW_OP_FLOAT_COMPARE, condition}

/* clang-format off */
static const lw_spirv_operation operations[SpvOpPtrNotEqual + 1] = {
    [SpvOpConvertFToU]               = CONVERSION(FLOAT_TO_UNSIGNED),
    [SpvOpConvertFToS]               = CONVERSION(FLOAT_TO_SIGNED),
    [SpvOpConvertSToF]               = CONVERSION(SIGNED_TO_FLOAT),
    [SpvOpConvertUToF]               = CONVERSION(UNSIGNED_TO_FLOAT),
    [SpvOpFConvert]                  = CONVERSION(FLOAT_CONVERT),
    [SpvOpUConvert]                  = CONVERSION(ZERO_EXTEND),
    [SpvOpSConvert]                  = CONVERSION(SIGN_EXTEND),
    [SpvOpSatConvertUToS]            = CONVERSION(ZERO_EXTEND),
    [SpvOpSatConvertSToU]            = CONVERSION(SIGN_EXTEND),

    [SpvOpSNegate]                   = UNARY(NEGATE),
    [SpvOpFNegate]                   = UNARY(FLOAT_NEGATE),
    [SpvOpNot]                       = UNARY(NOT),
    [SpvOpLogicalNot]                = UNARY(NOT),
    [SpvOpIAdd]                      = BINARY(ADD),
    [SpvOpISub]                      = BINARY(SUBTRACT),
    [SpvOpIMul]                      = BINARY(MULTIPLY),
    [SpvOpUDiv]                      = BINARY(DIVIDE_UNSIGNED),
    [SpvOpSDiv]                      = BINARY(DIVIDE_SIGNED),
    [SpvOpUMod]                      = BINARY(REMAINDER_UNSIGNED),
    [SpvOpSRem]                      = BINARY(REMAINDER_SIGNED),
    [SpvOpBitwiseOr]                 = BINARY(OR),
    [SpvOpBitwiseXor]                = BINARY(XOR),
    [SpvOpBitwiseAnd]                = BINARY(AND),
    [SpvOpLogicalOr]                 = BINARY(OR),
    [SpvOpLogicalAnd]                = BINARY(AND),
    [SpvOpFAdd]                      = BINARY(FLOAT_ADD),
    [SpvOpFSub]                      = BINARY(FLOAT_SUBTRACT),
    [SpvOpFMul]                      = BINARY(FLOAT_MULTIPLY),
    [SpvOpFDiv]                      = BINARY(FLOAT_DIVIDE),
    [SpvOpShiftLeftLogical]          = SHIFT(SHIFT_LEFT),
    [SpvOpShiftRightLogical]         = SHIFT(SHIFT_RIGHT),
    [SpvOpShiftRightArithmetic]      = SHIFT(SHIFT_RIGHT_SIGNED),

    [SpvOpLogicalEqual]              = INTEGER_COMPARISON(LW_EQUAL),
    [SpvOpLogicalNotEqual]           = INTEGER_COMPARISON(LW_NOT_EQUAL),
    [SpvOpPtrEqual]                  = INTEGER_COMPARISON(LW_EQUAL),
    [SpvOpPtrNotEqual]               = INTEGER_COMPARISON(LW_NOT_EQUAL),
    [SpvOpIEqual]                    = INTEGER_COMPARISON(LW_EQUAL),
    [SpvOpINotEqual]                 = INTEGER_COMPARISON(LW_NOT_EQUAL),
    [SpvOpSLessThan]                 = INTEGER_COMPARISON(LW_LESS),
    [SpvOpSLessThanEqual]            = INTEGER_COMPARISON(LW_LESS_EQUAL),
    [SpvOpSGreaterThan]              = INTEGER_COMPARISON(LW_GREATER),
    [SpvOpSGreaterThanEqual]         = INTEGER_COMPARISON(LW_GREATER_EQUAL),
    [SpvOpULessThan]                 = INTEGER_COMPARISON(LW_UNSIGNED | LW_LESS),
    [SpvOpULessThanEqual]            = INTEGER_COMPARISON(LW_UNSIGNED | LW_LESS_EQUAL),
    [SpvOpUGreaterThan]              = INTEGER_COMPARISON(LW_UNSIGNED | LW_GREATER),
    [SpvOpUGreaterThanEqual]         = INTEGER_COMPARISON(LW_UNSIGNED | LW_GREATER_EQUAL),
    [SpvOpOrdered]                   = FLOAT_COMPARISON(LW_ORDERED),
    [SpvOpUnordered]                 = FLOAT_COMPARISON(LW_UNORDERED),
    [SpvOpLessOrGreater]             = FLOAT_COMPARISON(LW_NOT_EQUAL),
    [SpvOpFOrdEqual]                 = FLOAT_COMPARISON(LW_EQUAL),
    [SpvOpFOrdNotEqual]              = FLOAT_COMPARISON(LW_NOT_EQUAL),
    [SpvOpFOrdLessThan]              = FLOAT_COMPARISON(LW_LESS),
    [SpvOpFOrdLessThanEqual]         = FLOAT_COMPARISON(LW_LESS_EQUAL),
    [SpvOpFOrdGreaterThan]           = FLOAT_COMPARISON(LW_GREATER),
    [SpvOpFOrdGreaterThanEqual]      = FLOAT_COMPARISON(LW_GREATER_EQUAL),
    [SpvOpFUnordEqual]               = FLOAT_COMPARISON(LW_UNORDERED | LW_EQUAL),
    [SpvOpFUnordNotEqual]            = FLOAT_COMPARISON(LW_UNORDERED | LW_NOT_EQUAL),
    [SpvOpFUnordLessThan]            = FLOAT_COMPARISON(LW_UNORDERED | LW_LESS),
    [SpvOpFUnordLessThanEqual]       = FLOAT_COMPARISON(LW_UNORDERED | LW_LESS_EQUAL),
    [SpvOpFUnordGreaterThan]         = FLOAT_COMPARISON(LW_UNORDERED | LW_GREATER),
    [SpvOpFUnordGreaterThanEqual]    = FLOAT_COMPARISON(LW_UNORDERED | LW_GREATER_EQUAL),
};
/* clang-format on */

lw_spirv_operation lw_spirv_get_operation(uint32_t opcode)
{
    return opcode < G_N_ELEMENTS(operations) ? operations[opcode] : (lw_spirv_operation){};
}

static bool is_number(lw_type type, bool is_float)
{
    return is_float ? lw_is_float(type) : lw_is_non_bool_integer(type);
}

static bool accepts_types(lw_spirv_operation operation, lw_type result, lw_type operand)
{
    if (lw_element_count(result) != lw_element_count(operand))
        return false;
    lw_signature signature = lw_opcodes[operation.opcode].signature;
    if (operation.kind == LW_SPIRV_CONVERSION) {
        bool are_floats = signature == LW_SIGNATURE_FLOAT_TO_FLOAT;
        return is_number(operand, are_floats || signature == LW_SIGNATURE_FLOAT_TO_INT) &&
               is_number(result, are_floats || signature == LW_SIGNATURE_INT_TO_FLOAT);
    }
    switch (signature) {
    case LW_SIGNATURE_COMPARE:
    case LW_SIGNATURE_FLOAT_COMPARE:
        return lw_element_type(result) == LW_I1 &&
               lw_is_float(operand) == (signature == LW_SIGNATURE_FLOAT_COMPARE) &&
               (lw_element_type(operand) != LW_I1 || operation.condition == LW_EQUAL ||
                operation.condition == LW_NOT_EQUAL);
    case LW_SIGNATURE_FLOAT_UNARY:
    case LW_SIGNATURE_FLOAT_BINARY:
        return result == operand && lw_is_float(result);
    case LW_SIGNATURE_BIT_UNARY:
    case LW_SIGNATURE_BIT_BINARY:
        return result == operand && lw_is_integer(result);
    default:
        return result == operand && lw_is_non_bool_integer(result);
    }
}

void lw_spirv_check_types(const lw_spirv_cursor *cursor, lw_spirv_operation operation,
                          const lw_spirv_type *result, const lw_spirv_type *operand)
{
    lw_spirv_require(
        cursor, !operand->is_aggregate && accepts_types(operation, result->type, operand->type),
        "the operand type %s and the result type %s are invalid for %s",
        lw_type_name(operand->type).text, lw_type_name(result->type).text,
        lw_opcodes[operation.opcode].name);
}
