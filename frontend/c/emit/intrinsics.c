/* The built-ins of GCC and clang that SPIR-V has no instruction for. */
#include "frontend/c/emit/emitter.h"

/* Swaps the halves of the value, then the halves of each half, down to fields of `code` bits. */
uint32_t lw_c_lower_reverse_fields(const lw_c_builtin_call *call)
{
    lw_c_emitter *emitter = call->emitter;
    lw_c_scalar scalar = call->expression->type->scalar;
    uint32_t value = call->arguments[0], type = call->result_type;
    for (unsigned width = lw_c_get_scalar_bits(scalar) / 2; width >= call->code; width /= 2) {
        uint32_t mask = lw_c_get_constant(emitter, scalar, 1, UINT64_MAX / ((1ULL << width) + 1));
        uint32_t count = lw_c_get_constant(emitter, scalar, 1, width);
        uint32_t low = lw_c_emit(emitter, SpvOpBitwiseAnd, type, value, mask);
        low = lw_c_emit(emitter, SpvOpShiftLeftLogical, type, low, count);
        uint32_t high = lw_c_emit(emitter, SpvOpShiftRightLogical, type, value, count);
        high = lw_c_emit(emitter, SpvOpBitwiseAnd, type, high, mask);
        value = lw_c_emit(emitter, SpvOpBitwiseOr, type, low, high);
    }
    return value;
}

/* A two's-complement integer of two words. */
typedef struct {
    uint32_t low, high;
} double_word;

static double_word extend_to_double_word(lw_c_emitter *emitter, uint32_t value, lw_c_type *type,
                                         lw_c_type *word)
{
    double_word result = {lw_c_emit_conversion(emitter, value, type, word),
                          lw_c_get_constant(emitter, word->scalar, 1, 0)};
    if (lw_c_is_signed(type->scalar))
        result.high =
            lw_c_emit(emitter, SpvOpShiftRightArithmetic, lw_c_get_value_type(emitter, word),
                      result.low, lw_c_get_constant(emitter, word->scalar, 1, 8 * word->size - 1));
    return result;
}

static double_word compute_double_word(lw_c_emitter *emitter, SpvOp opcode, lw_c_type *word,
                                       double_word left, double_word right)
{
    uint32_t type = lw_c_get_value_type(emitter, word);
    uint32_t low = lw_c_emit(emitter, opcode, type, left.low, right.low), high, carry;
    if (opcode == SpvOpIMul) {
        high = lw_c_emit(emitter, opcode, type, left.high, right.low);
        carry = lw_c_emit(emitter, opcode, type, left.low, right.high);
        high = lw_c_emit(emitter, SpvOpIAdd, type, high, carry);
        carry =
            lw_c_emit_extended(emitter, word, OpenCLstd_UMul_hi, LW_C_WORDS(left.low, right.low));
        opcode = SpvOpIAdd;
    } else {
        high = lw_c_emit(emitter, opcode, type, left.high, right.high);
        carry = lw_c_emit(emitter, SpvOpULessThan, lw_c_get_scalar_type(emitter, LW_C_BOOL, 1),
                          opcode == SpvOpIAdd ? low : left.low, right.low);
        carry = lw_c_emit_truth_value(emitter, carry, word);
    }
    return (double_word){low, lw_c_emit(emitter, opcode, type, high, carry)};
}

/* Two words hold the exact result. It overflows if truncating and extending it changes it. */
uint32_t lw_c_lower_checked_arithmetic(const lw_c_builtin_call *call)
{
    lw_c_emitter *emitter = call->emitter;
    lw_c_type *left_type = lw_c_get_argument_type(call, 0),
              *right_type = lw_c_get_argument_type(call, 1);
    lw_c_type *type = call->expression->generic_type;
    bool is_wide = left_type->size == 8 || right_type->size == 8 || type->size == 8;
    lw_c_type *word = lw_c_get_scalar(emitter->types, is_wide ? LW_C_ULONG : LW_C_UINT);
    double_word left = extend_to_double_word(emitter, call->arguments[0], left_type, word);
    double_word right = extend_to_double_word(emitter, call->arguments[1], right_type, word);
    double_word exact = compute_double_word(emitter, call->code, word, left, right);
    uint32_t result = lw_c_emit_conversion(emitter, exact.low, word, type);
    lw_c_emit_store(emitter,
                    lw_c_get_pointee_address(call->arguments[2], lw_c_get_argument_type(call, 2)),
                    result);
    double_word stored = extend_to_double_word(emitter, result, type, word);
    uint32_t low_differs =
        lw_c_emit(emitter, SpvOpINotEqual, call->result_type, stored.low, exact.low);
    uint32_t high_differs =
        lw_c_emit(emitter, SpvOpINotEqual, call->result_type, stored.high, exact.high);
    return lw_c_emit(emitter, SpvOpLogicalOr, call->result_type, low_differs, high_differs);
}

uint32_t lw_c_lower_copy_memory(const lw_c_builtin_call *call)
{
    const lw_c_expression *size = call->expression->arguments[2];
    if (size->kind != LW_C_CONSTANT || size->number.bits)
        lw_c_emit_instruction(call->emitter, SpvOpCopyMemorySized, 0, call->arguments, 3);
    return call->arguments[0];
}

/* for (i = 0; i < size; i++) target[i] = value */
uint32_t lw_c_lower_fill_memory(const lw_c_builtin_call *call)
{
    lw_c_emitter *emitter = call->emitter;
    lw_c_type *size = emitter->types->size, *byte = lw_c_get_scalar(emitter->types, LW_C_UCHAR);
    lw_c_address target =
        lw_c_get_pointee_address(call->arguments[0], lw_c_get_argument_type(call, 0));
    lw_c_address counter = lw_c_allocate_temporary(emitter, size, 0);
    uint32_t value =
        lw_c_emit_conversion(emitter, call->arguments[1], lw_c_get_argument_type(call, 1), byte);
    lw_c_emit_store(emitter, counter, lw_c_get_size_constant(emitter, 0));
    lw_c_block *test = lw_c_create_block(emitter, "fill.test"),
               *body = lw_c_create_block(emitter, "fill.body");
    lw_c_block *end = lw_c_create_block(emitter, "fill.end");

    lw_c_start_block(emitter, test);
    uint32_t index = lw_c_emit_load(emitter, counter);
    lw_c_emit_two_way_branch(emitter,
                             lw_c_emit(emitter, SpvOpULessThan,
                                       lw_c_get_scalar_type(emitter, LW_C_BOOL, 1), index,
                                       call->arguments[2]),
                             body, end);
    lw_c_start_block(emitter, body);
    lw_c_emit_store(emitter, lw_c_index_address(emitter, target, index, byte), value);
    lw_c_emit_store(emitter, counter,
                    lw_c_emit(emitter, SpvOpIAdd, lw_c_get_value_type(emitter, size), index,
                              lw_c_get_size_constant(emitter, 1)));
    lw_c_emit_jump(emitter, test);
    lw_c_start_block(emitter, end);
    return call->arguments[0];
}
