/* Atomics, fences, barriers and asynchronous copies. */
#include "frontend/spirv/reader.h"

static lw_type get_atomic_type(lw_spirv_reader *reader, const lw_spirv_type *type)
{
    if (type->type < LW_I32 || type->type > LW_F64)
        lw_spirv_reject(&reader->cursor, "atomics on %s", lw_type_name(type->type).text);
    return lw_integer_type(8 * type->size);
}

static lw_value *get_atomic_operand(lw_spirv_reader *reader, unsigned index,
                                    const lw_spirv_type *type)
{
    lw_type integer_type = get_atomic_type(reader, type);
    return lw_build_bitcast(&reader->builder, integer_type,
                            lw_spirv_get_typed_operand(reader, index, type));
}

static lw_value *get_writable_pointer(lw_spirv_reader *reader, unsigned index)
{
    lw_value *pointer = lw_spirv_get_pointer_operand(reader, index).value;
    lw_spirv_require_writable(reader, pointer);
    return pointer;
}

/* An `operand_index` of 0 selects the constant operand 1. */
static void read_modify_write(lw_spirv_reader *reader, lw_atomic atomic, unsigned pointer_index,
                              unsigned operand_index)
{
    lw_builder *builder = &reader->builder;
    const lw_spirv_type *type = lw_spirv_get_result_type(reader);
    lw_value *pointer = get_writable_pointer(reader, pointer_index);
    lw_value *operand = operand_index
                            ? get_atomic_operand(reader, operand_index, type)
                            : lw_constant(builder->function, get_atomic_type(reader, type), 1);
    lw_value *original = lw_build_atomic(builder, atomic, pointer, operand);
    lw_spirv_define_result(reader, type, lw_build_bitcast(builder, type->type, original));
}

/* Every atomic has device scope, since llvm-spirv writes work-group scope for all of them. */
void lw_spirv_read_atomic(lw_spirv_reader *reader)
{
    static const uint8_t atomics[SpvOpAtomicXor + 1] = {
        [SpvOpAtomicExchange] = LW_ATOMIC_EXCHANGE,
        [SpvOpAtomicIIncrement] = LW_ATOMIC_ADD,
        [SpvOpAtomicIDecrement] = LW_ATOMIC_SUBTRACT,
        [SpvOpAtomicIAdd] = LW_ATOMIC_ADD,
        [SpvOpAtomicISub] = LW_ATOMIC_SUBTRACT,
        [SpvOpAtomicSMin] = LW_ATOMIC_MINIMUM_SIGNED,
        [SpvOpAtomicUMin] = LW_ATOMIC_MINIMUM_UNSIGNED,
        [SpvOpAtomicSMax] = LW_ATOMIC_MAXIMUM_SIGNED,
        [SpvOpAtomicUMax] = LW_ATOMIC_MAXIMUM_UNSIGNED,
        [SpvOpAtomicAnd] = LW_ATOMIC_AND,
        [SpvOpAtomicOr] = LW_ATOMIC_OR,
        [SpvOpAtomicXor] = LW_ATOMIC_XOR,
    };
    SpvOp opcode = lw_spirv_get_opcode(&reader->cursor);
    bool is_unary = opcode == SpvOpAtomicIIncrement || opcode == SpvOpAtomicIDecrement;
    read_modify_write(reader, atomics[opcode], 3, is_unary ? 0 : 6);
}

/* An aligned load is atomic and, unlike a read-modify-write, works on read-only memory. The
 * exception is 64 bits of local memory, which lower_atomics may have to guard with a lock. */
void lw_spirv_read_atomic_load(lw_spirv_reader *reader)
{
    lw_builder *builder = &reader->builder;
    const lw_spirv_type *type = lw_spirv_get_result_type(reader);
    lw_type integer_type = get_atomic_type(reader, type);
    lw_value *pointer = lw_spirv_get_pointer_operand(reader, 3).value, *bits;
    if (integer_type == LW_I64 && lw_pointer_space(pointer->type) == LW_SPACE_LOCAL) {
        bits = lw_build_atomic(builder, LW_ATOMIC_OR, pointer,
                               lw_constant(builder->function, LW_I64, 0));
    } else {
        bits = lw_build_load(builder, integer_type, pointer, 0);
        bits->flags = LW_VOLATILE;
    }
    lw_spirv_define_result(reader, type, lw_build_bitcast(builder, type->type, bits));
}

void lw_spirv_read_atomic_store(lw_spirv_reader *reader)
{
    lw_value *pointer = get_writable_pointer(reader, 1);
    lw_value *value = get_atomic_operand(reader, 4, lw_spirv_get_operand(reader, 4).type);
    lw_build_atomic(&reader->builder, LW_ATOMIC_EXCHANGE, pointer, value);
}

void lw_spirv_read_compare_exchange(lw_spirv_reader *reader)
{
    lw_builder *builder = &reader->builder;
    const lw_spirv_type *type = lw_spirv_get_result_type(reader);
    lw_value *pointer = get_writable_pointer(reader, 3);
    lw_value *expected = get_atomic_operand(reader, 8, type);
    lw_value *original =
        lw_build_compare_exchange(builder, pointer, expected, get_atomic_operand(reader, 7, type));
    lw_spirv_define_result(reader, type, lw_build_bitcast(builder, type->type, original));
}

/* An atomic flag is an i32 that is zero when clear. */
void lw_spirv_read_atomic_flag(lw_spirv_reader *reader)
{
    lw_builder *builder = &reader->builder;
    bool is_set = lw_spirv_get_opcode(&reader->cursor) == SpvOpAtomicFlagTestAndSet;
    lw_value *pointer = get_writable_pointer(reader, is_set ? 3 : 1);
    lw_value *original = lw_build_atomic(builder, LW_ATOMIC_EXCHANGE, pointer,
                                         lw_constant(builder->function, LW_I32, is_set));
    if (is_set)
        lw_spirv_define_result(reader, lw_spirv_get_result_type(reader),
                               lw_build_compare(builder, LW_NOT_EQUAL, original,
                                                lw_constant(builder->function, LW_I32, 0)));
}

/* The lw_fence bits for the mask at operand `index`. A non-constant mask selects both spaces. */
static unsigned get_fences(lw_spirv_reader *reader, unsigned index, uint32_t local_bit,
                           uint32_t global_bit)
{
    lw_value *operand = lw_spirv_get_integer_operand(reader, index);
    uint64_t mask = lw_is_constant(operand) ? operand->immediate.bits : UINT64_MAX;
    return (mask & local_bit ? LW_FENCE_LOCAL : 0) | (mask & global_bit ? LW_FENCE_GLOBAL : 0);
}

static unsigned get_semantics_fences(lw_spirv_reader *reader, unsigned index)
{
    return get_fences(reader, index, SpvMemorySemanticsWorkgroupMemoryMask,
                      SpvMemorySemanticsCrossWorkgroupMemoryMask);
}

static void build_fence(lw_spirv_reader *reader, unsigned fences)
{
    if (fences)
        lw_build_fence(&reader->builder, fences);
}

void lw_spirv_read_mangled_call(lw_spirv_reader *reader, lw_mangled_import import)
{
    enum {
        CLK_LOCAL_MEM_FENCE = 1,
        CLK_GLOBAL_MEM_FENCE = 2,
    };
    if (import.kind == LW_IMPORT_FENCE)
        build_fence(reader, get_fences(reader, 4, CLK_LOCAL_MEM_FENCE, CLK_GLOBAL_MEM_FENCE));
    else
        read_modify_write(reader, import.atomic, 4, import.kind == LW_IMPORT_UNARY_ATOMIC ? 0 : 5);
}

void lw_spirv_read_barrier(lw_spirv_reader *reader)
{
    SpvOp opcode = lw_spirv_get_opcode(&reader->cursor);
    if (opcode == SpvOpMemoryBarrier) {
        build_fence(reader, get_semantics_fences(reader, 2));
        return;
    }
    lw_spirv_require_kernel(reader);
    if (lw_is_constant_bits(lw_spirv_get_integer_operand(reader, 1), SpvScopeSubgroup))
        lw_spirv_reject(&reader->cursor, "%s", "barriers for sub-groups");
    /* Each work-item has already copied its slice, so waiting for a copy is a barrier. */
    lw_build_barrier(&reader->builder, opcode == SpvOpGroupWaitEvents
                                           ? LW_FENCE_LOCAL | LW_FENCE_GLOBAL
                                           : get_semantics_fences(reader, 3));
}

void lw_spirv_read_async_copy(lw_spirv_reader *reader)
{
    lw_builder *builder = &reader->builder;
    lw_spirv_value destination = lw_spirv_get_pointer_operand(reader, 4);
    lw_value *source = lw_spirv_get_pointer_operand(reader, 5).value;
    lw_spirv_require_writable(reader, destination.value);
    const lw_spirv_type *element = lw_spirv_get_pointee(&reader->cursor, destination.type);
    lw_reader_require(reader, !element->is_aggregate,
                      "the element type must be a scalar or a vector");
    lw_value *count =
        lw_build_resize(builder, reader->size_type, lw_spirv_get_integer_operand(reader, 6), false);
    lw_value *stride =
        lw_build_resize(builder, reader->size_type, lw_spirv_get_integer_operand(reader, 7), false);
    lw_spirv_require_kernel(reader);
    lw_build_group_copy(builder, &reader->host, destination.value, source, element->size, count,
                        stride);
    const lw_spirv_type *event = lw_spirv_get_result_type(reader);
    lw_spirv_define_result(reader, event, lw_spirv_get_typed_operand(reader, 8, event));
}
