/* The dispatch table for the instructions in a block, and the handlers for arithmetic and casts. */
#include "frontend/spirv/reader.h"
#include "ir/expression.h"

typedef void instruction_handler(lw_spirv_reader *reader);

static unsigned get_instruction_flags(const lw_spirv_reader *reader, lw_opcode opcode, lw_type type)
{
    unsigned decorations = lw_spirv_get_result_info(reader)->decorations;
    if (lw_is_float(type))
        return (decorations & LW_DECORATED_FAST) | lw_get_opencl_flags(opcode, type);
    bool may_wrap = opcode == LW_OP_ADD || opcode == LW_OP_SUBTRACT || opcode == LW_OP_MULTIPLY ||
                    opcode == LW_OP_SHIFT_LEFT;
    return may_wrap ? decorations & (LW_NO_SIGNED_WRAP | LW_NO_UNSIGNED_WRAP) : 0;
}

static lw_value *build_binary(lw_spirv_reader *reader, lw_spirv_operation operation,
                              lw_spirv_value left)
{
    lw_type type = left.type->type;
    lw_value *right;
    if (operation.kind == LW_SPIRV_SHIFT) {
        right = lw_spirv_get_operand(reader, 4).value;
        lw_reader_require(reader,
                          lw_is_non_bool_integer(right->type) &&
                              lw_element_count(right->type) == lw_element_count(type),
                          "a shift count of type %s is invalid for %s",
                          lw_type_name(right->type).text, lw_type_name(type).text);
        right = lw_build_resize(&reader->builder, type, right, false);
    } else {
        right = lw_spirv_get_typed_operand(reader, 4, left.type);
    }
    unsigned flags = get_instruction_flags(reader, operation.opcode, type);
    return lw_build_flagged(&reader->builder, operation.opcode, flags, left.value, right);
}

static lw_value *build_comparison(lw_spirv_reader *reader, lw_condition condition,
                                  lw_spirv_value left)
{
    lw_builder *builder = &reader->builder;
    lw_value *right = lw_spirv_get_typed_operand(reader, 4, left.type);
    if (lw_element_type(right->type) != LW_I1)
        return lw_build_compare(builder, condition, left.value, right);
    lw_value *is_different = lw_build_xor(builder, left.value, right);
    return condition == LW_EQUAL ? lw_build_not(builder, is_different) : is_different;
}

static lw_value *build_conversion(lw_spirv_reader *reader, lw_opcode ir_opcode, lw_type type,
                                  lw_value *operand)
{
    lw_conversion conversion = {.opcode = ir_opcode};
    const lw_spirv_id_info *id = lw_spirv_get_result_info(reader);
    SpvOp opcode = lw_spirv_get_opcode(&reader->cursor);
    conversion.changes_sign = opcode == SpvOpSatConvertSToU || opcode == SpvOpSatConvertUToS;
    conversion.saturates = conversion.changes_sign || id->decorations & LW_DECORATED_SATURATED;
    if (id->decorations & LW_DECORATED_ROUNDING)
        conversion.rounding = lw_spirv_convert_rounding_mode(reader, id->decoration_operand);
    return lw_build_opencl_conversion(&reader->builder, conversion, type, operand);
}

static void read_elementwise(lw_spirv_reader *reader, lw_spirv_operation operation)
{
    const lw_spirv_type *type = lw_spirv_get_result_type(reader);
    lw_spirv_value operand = lw_spirv_get_operand(reader, 3);
    lw_spirv_check_types(&reader->cursor, operation, type, operand.type);
    lw_value *result;
    if (operation.kind == LW_SPIRV_UNARY)
        result = lw_build_unary(&reader->builder, operation.opcode, operand.value);
    else if (operation.kind == LW_SPIRV_COMPARISON)
        result = build_comparison(reader, operation.condition, operand);
    else if (operation.kind == LW_SPIRV_CONVERSION)
        result = build_conversion(reader, operation.opcode, type->type, operand.value);
    else
        result = build_binary(reader, operation, operand);
    lw_spirv_define_result(reader, type, result);
}

/* The result may differ in width from the operand, as in a conversion. */
static void read_bit_count(lw_spirv_reader *reader)
{
    const lw_spirv_type *type = lw_spirv_get_result_type(reader);
    lw_spirv_value operand = lw_spirv_get_operand(reader, 3);
    lw_spirv_operation operation = {.kind = LW_SPIRV_CONVERSION, .opcode = LW_OP_COUNT_ONES};
    lw_spirv_check_types(&reader->cursor, operation, type, operand.type);
    lw_value *count = lw_build_count_ones(&reader->builder, operand.value);
    lw_spirv_define_result(reader, type,
                           lw_build_resize(&reader->builder, type->type, count, false));
}

/* The result is a structure of the low half and the carry, borrow or high half. */
static void read_extended_arithmetic(lw_spirv_reader *reader)
{
    static const uint8_t opcodes[][2] = {
        {LW_OP_ADD, LW_OP_CARRY},
        {LW_OP_SUBTRACT, LW_OP_BORROW},
        {LW_OP_MULTIPLY, LW_OP_MULTIPLY_HIGH_UNSIGNED},
        {LW_OP_MULTIPLY, LW_OP_MULTIPLY_HIGH_SIGNED},
    };
    static_assert(SpvOpSMulExtended - SpvOpIAddCarry == G_N_ELEMENTS(opcodes) - 1);
    lw_builder *builder = &reader->builder;
    const lw_spirv_type *type = lw_spirv_get_result_type(reader);
    lw_spirv_value left = lw_spirv_get_operand(reader, 3);
    lw_value *right = lw_spirv_get_typed_operand(reader, 4, left.type);
    lw_reader_require(reader,
                      lw_is_non_bool_integer(right->type) && type->members && type->count == 2 &&
                          lw_spirv_types_match(type->members[0].type, left.type) &&
                          lw_spirv_types_match(type->members[1].type, left.type),
                      "expected integer operands, and a result with two members of their type");
    const uint8_t *halves = opcodes[lw_spirv_get_opcode(&reader->cursor) - SpvOpIAddCarry];
    lw_value *result = lw_spirv_build_temporary(reader, type);
    for (unsigned i = 0; i < 2; i++) {
        lw_spirv_value half = {lw_build_binary(builder, halves[i], left.value, right), left.type};
        lw_spirv_build_store(reader,
                             lw_build_constant_offset(builder, result, type->members[i].offset),
                             half, type->alignment, 0);
    }
    lw_spirv_define_result(reader, type, result);
}

/* OpFRem, adjusted so that a non-zero result has the sign of the divisor. */
static void read_float_modulo(lw_spirv_reader *reader)
{
    lw_builder *builder = &reader->builder;
    const lw_spirv_type *type = lw_spirv_get_result_type(reader);
    lw_value *remainder = lw_spirv_build_core_builtin(reader, SpvOpFRem);
    lw_value *divisor = lw_spirv_get_typed_operand(reader, 4, type);
    lw_value *zero = lw_build_constant_like(builder, divisor, 0);
    lw_value *is_negative = lw_build_compare(builder, LW_LESS, remainder, zero);
    lw_value *signs_differ =
        lw_build_xor(builder, is_negative, lw_build_compare(builder, LW_LESS, divisor, zero));
    lw_value *needs_adjustment = lw_build_and(
        builder, signs_differ, lw_build_compare(builder, LW_NOT_EQUAL, remainder, zero));
    lw_value *adjusted = lw_build_float_add(builder, remainder, divisor);
    lw_spirv_define_result(reader, type,
                           lw_build_select(builder, needs_adjustment, adjusted, remainder));
}

/* Returns `replacement` where `bits` satisfies `condition` against `limit`, and else `otherwise`.
 */
static lw_value *select_by_limit(lw_builder *builder, lw_value *bits, lw_condition condition,
                                 uint32_t limit, lw_value *replacement, lw_value *otherwise)
{
    lw_value *is_selected =
        lw_build_compare(builder, condition, bits, lw_build_constant_like(builder, bits, limit));
    return lw_build_select(builder, is_selected, replacement, otherwise);
}

/* Rounds an f32 to the nearest even half. Results that are denormal as a half become zero. */
static void read_quantise_to_half(lw_spirv_reader *reader)
{
    enum : uint32_t {
        SIGN_BIT = 0x80000000,
        INFINITY_BITS = 0x7f800000,
        MAX_HALF_BITS = 0x477fe000,
        MIN_NORMAL_HALF_BITS = 0x38800000,
        DROPPED_BIT_COUNT = 13,
        DROPPED_BITS = (1 << DROPPED_BIT_COUNT) - 1,
    };
    lw_builder *builder = &reader->builder;
    const lw_spirv_type *type = lw_spirv_get_result_type(reader);
    lw_reader_require(reader, lw_element_type(type->type) == LW_F32,
                      "the result type is %s, expected f32 elements",
                      lw_type_name(type->type).text);
    lw_value *bits = lw_build_bitcast(builder, lw_vector_type(LW_I32, lw_element_count(type->type)),
                                      lw_spirv_get_typed_operand(reader, 3, type));
    lw_value *magnitude = lw_build_with_constant(builder, LW_OP_AND, bits, ~SIGN_BIT);
    lw_value *parity = lw_build_with_constant(
        builder, LW_OP_AND,
        lw_build_with_constant(builder, LW_OP_SHIFT_RIGHT, bits, DROPPED_BIT_COUNT), 1);
    lw_value *rounded = lw_build_with_constant(
        builder, LW_OP_ADD, lw_build_add(builder, magnitude, parity), DROPPED_BITS / 2);
    rounded = lw_build_with_constant(builder, LW_OP_AND, rounded, ~DROPPED_BITS);
    rounded = select_by_limit(builder, rounded, LW_GREATER, MAX_HALF_BITS,
                              lw_build_constant_like(builder, bits, INFINITY_BITS), rounded);
    rounded = select_by_limit(builder, rounded, LW_LESS, MIN_NORMAL_HALF_BITS,
                              lw_build_constant_like(builder, bits, 0), rounded);
    rounded =
        lw_build_or(builder, rounded, lw_build_with_constant(builder, LW_OP_AND, bits, SIGN_BIT));
    rounded = select_by_limit(builder, magnitude, LW_GREATER, INFINITY_BITS, bits, rounded);
    lw_spirv_define_result(reader, type, lw_build_bitcast(builder, type->type, rounded));
}

static void read_select(lw_spirv_reader *reader)
{
    const lw_spirv_type *type = lw_spirv_get_result_type(reader);
    lw_value *condition = lw_spirv_get_operand(reader, 3).value;
    lw_reader_require(reader,
                      condition->type == LW_I1 ||
                          condition->type == lw_vector_type(LW_I1, lw_element_count(type->type)),
                      "the condition has type %s, expected one bool or one for each element",
                      lw_type_name(condition->type).text);
    lw_value *if_true = lw_spirv_get_typed_operand(reader, 4, type);
    lw_value *if_false = lw_spirv_get_typed_operand(reader, 5, type);
    lw_spirv_define_result(reader, type,
                           lw_build_select(&reader->builder, condition, if_true, if_false));
}

static lw_value *build_pointer_cast(lw_spirv_reader *reader, lw_value *value, lw_type type)
{
    lw_builder *builder = &reader->builder;
    if (lw_is_pointer(value->type))
        value = lw_build_pointer_to_integer(builder, reader->size_type, value);
    lw_reader_require(reader,
                      value->type >= LW_I8 && value->type <= LW_I64 &&
                          (lw_is_pointer(type) || (type >= LW_I8 && type <= LW_I64)),
                      "a pointer can be cast only to or from a scalar integer");
    if (!lw_is_pointer(type))
        return lw_build_resize(builder, type, value, false);
    value = lw_build_resize(builder, reader->size_type, value, false);
    return lw_build_integer_to_pointer(builder, type, value);
}

/* A cast between pointers in one address space emits nothing, so the casts for lifetime markers are
 * free. */
static void read_cast(lw_spirv_reader *reader)
{
    if (lw_spirv_try_read_built_in(reader))
        return;
    const lw_spirv_type *type = lw_spirv_get_result_type(reader);
    lw_spirv_value operand = lw_spirv_get_operand(reader, 3);
    lw_value *value = operand.value;
    lw_reader_require(reader, !type->is_aggregate && !operand.type->is_aggregate,
                      "structures and arrays cannot be cast");
    if (value->type != type->type && (lw_is_pointer(value->type) || lw_is_pointer(type->type))) {
        value = build_pointer_cast(reader, value, type->type);
    } else if (value->type != type->type) {
        lw_reader_require(
            reader,
            lw_type_size(reader->module, value->type) == lw_type_size(reader->module, type->type) &&
                lw_element_type(value->type) != LW_I1 && lw_element_type(type->type) != LW_I1,
            "cannot cast %s to %s: expected non-bool types of equal size",
            lw_type_name(value->type).text, lw_type_name(type->type).text);
        value = lw_build_conversion(&reader->builder, LW_OP_BITCAST, type->type, value);
    }
    lw_spirv_define_result(reader, type, value);
}

/* OpenCL C 1.2 creates a generic pointer only for wait_group_events, so the pointer keeps its
 * original address space. */
static void read_cast_to_generic(lw_spirv_reader *reader)
{
    lw_spirv_value pointer = lw_spirv_get_pointer_operand(reader, 3);
    lw_spirv_define_result(reader, pointer.type, pointer.value);
}

static void read_copy_object(lw_spirv_reader *reader)
{
    if (lw_spirv_try_read_built_in(reader))
        return;
    const lw_spirv_type *type = lw_spirv_get_result_type(reader);
    lw_spirv_define_result(reader, type, lw_spirv_get_typed_operand(reader, 3, type));
}

static void read_undefined(lw_spirv_reader *reader)
{
    const lw_spirv_type *type = lw_spirv_get_result_type(reader);
    lw_spirv_define_result(reader, type,
                           type->is_aggregate ? lw_spirv_build_temporary(reader, type)
                                              : lw_undefined(reader->builder.function, type->type));
}

static void ignore_instruction(lw_spirv_reader *)
{
}

/* clang-format off */
static instruction_handler *const handlers[SpvOpPtrDiff + 1] = {
    [SpvOpNop]                       = ignore_instruction,
    [SpvOpNoLine]                    = ignore_instruction,
    [SpvOpLifetimeStart]             = ignore_instruction,
    [SpvOpLifetimeStop]              = ignore_instruction,
    [SpvOpSelectionMerge]            = ignore_instruction,
    [SpvOpUndef]                     = read_undefined,
    [SpvOpCopyObject]                = read_copy_object,
    [SpvOpFunctionCall]              = lw_spirv_read_call,
    [SpvOpExtInst]                   = lw_spirv_read_extended_instruction,
    [SpvOpSelect]                    = read_select,

    [SpvOpVariable]                  = lw_spirv_read_variable,
    [SpvOpLoad]                      = lw_spirv_read_load,
    [SpvOpStore]                     = lw_spirv_read_store,
    [SpvOpCopyMemory]                = lw_spirv_read_copy,
    [SpvOpCopyMemorySized]           = lw_spirv_read_copy,
    [SpvOpAccessChain]               = lw_spirv_read_access_chain,
    [SpvOpInBoundsAccessChain]       = lw_spirv_read_access_chain,
    [SpvOpPtrAccessChain]            = lw_spirv_read_access_chain,
    [SpvOpInBoundsPtrAccessChain]    = lw_spirv_read_access_chain,
    [SpvOpPtrDiff]                   = lw_spirv_read_pointer_difference,
    [SpvOpSizeOf]                    = lw_spirv_read_size_of,

    [SpvOpControlBarrier]            = lw_spirv_read_barrier,
    [SpvOpMemoryBarrier]             = lw_spirv_read_barrier,
    [SpvOpGroupWaitEvents]           = lw_spirv_read_barrier,
    [SpvOpGroupAsyncCopy]            = lw_spirv_read_async_copy,
    [SpvOpAtomicLoad]                = lw_spirv_read_atomic_load,
    [SpvOpAtomicStore]               = lw_spirv_read_atomic_store,
    [SpvOpAtomicExchange]            = lw_spirv_read_atomic,
    [SpvOpAtomicCompareExchange]     = lw_spirv_read_compare_exchange,
    [SpvOpAtomicCompareExchangeWeak] = lw_spirv_read_compare_exchange,
    [SpvOpAtomicIIncrement]          = lw_spirv_read_atomic,
    [SpvOpAtomicIDecrement]          = lw_spirv_read_atomic,
    [SpvOpAtomicIAdd]                = lw_spirv_read_atomic,
    [SpvOpAtomicISub]                = lw_spirv_read_atomic,
    [SpvOpAtomicSMin]                = lw_spirv_read_atomic,
    [SpvOpAtomicUMin]                = lw_spirv_read_atomic,
    [SpvOpAtomicSMax]                = lw_spirv_read_atomic,
    [SpvOpAtomicUMax]                = lw_spirv_read_atomic,
    [SpvOpAtomicAnd]                 = lw_spirv_read_atomic,
    [SpvOpAtomicOr]                  = lw_spirv_read_atomic,
    [SpvOpAtomicXor]                 = lw_spirv_read_atomic,
    [SpvOpAtomicFlagTestAndSet]      = lw_spirv_read_atomic_flag,
    [SpvOpAtomicFlagClear]           = lw_spirv_read_atomic_flag,

    [SpvOpCopyLogical]               = lw_spirv_read_logical_copy,
    [SpvOpCompositeConstruct]        = lw_spirv_read_construct,
    [SpvOpCompositeExtract]          = lw_spirv_read_extract,
    [SpvOpCompositeInsert]           = lw_spirv_read_insert,
    [SpvOpVectorExtractDynamic]      = lw_spirv_read_dynamic_extract,
    [SpvOpVectorInsertDynamic]       = lw_spirv_read_dynamic_insert,
    [SpvOpVectorShuffle]             = lw_spirv_read_shuffle,

    [SpvOpBitcast]                   = read_cast,
    [SpvOpConvertPtrToU]             = read_cast,
    [SpvOpConvertUToPtr]             = read_cast,
    [SpvOpPtrCastToGeneric]          = read_cast_to_generic,
    [SpvOpBitCount]                  = read_bit_count,
    [SpvOpIAddCarry]                 = read_extended_arithmetic,
    [SpvOpISubBorrow]                = read_extended_arithmetic,
    [SpvOpUMulExtended]              = read_extended_arithmetic,
    [SpvOpSMulExtended]              = read_extended_arithmetic,
    [SpvOpFMod]                      = read_float_modulo,
    [SpvOpQuantizeToF16]             = read_quantise_to_half,
};
/* clang-format on */

void lw_spirv_read_instruction(lw_spirv_reader *reader, SpvOp opcode)
{
    if (opcode < G_N_ELEMENTS(handlers) && handlers[opcode]) {
        handlers[opcode](reader);
        return;
    }
    lw_spirv_operation operation = lw_spirv_get_operation(opcode);
    if (G_LIKELY(operation.kind)) {
        read_elementwise(reader, operation);
    } else if (opcode == SpvOpExpectKHR) {
        read_copy_object(reader);
    } else if (opcode != SpvOpAssumeTrueKHR) {
        lw_value *result = lw_spirv_build_core_builtin(reader, opcode);
        lw_spirv_define_result(reader, lw_spirv_get_result_type(reader), result);
    }
}
