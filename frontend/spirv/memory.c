/* Variables, addresses, loads and stores. */
#include "frontend/spirv/reader.h"

void lw_spirv_read_variable(lw_spirv_reader *reader)
{
    const lw_spirv_type *pointer = lw_spirv_get_result_type(reader);
    const lw_spirv_type *type = lw_spirv_get_pointee(&reader->cursor, pointer);
    unsigned alignment =
        MAX(type->alignment, 1U << lw_spirv_get_result_info(reader)->alignment_log2);
    lw_value *slot = lw_build_stack_slot(&reader->builder, MAX(type->size, 1), alignment);
    lw_spirv_define_result(reader, pointer, slot);
    if (reader->cursor.word_count > 4)
        lw_spirv_build_store(reader, slot,
                             (lw_spirv_value){lw_spirv_get_typed_operand(reader, 4, type), type}, 0,
                             0);
}

typedef struct {
    unsigned alignment, flags;
    unsigned next_index; /* of the word after these operands */
} memory_operands;

static inline memory_operands read_memory_operands(lw_spirv_reader *reader, unsigned index)
{
    memory_operands access = {.next_index = index + 1};
    uint32_t mask = index < reader->cursor.word_count ? reader->cursor.words[index] : 0;
    if (mask & SpvMemoryAccessVolatileMask)
        access.flags = LW_VOLATILE;
    if (mask & SpvMemoryAccessAlignedMask) {
        access.alignment = lw_spirv_get_word(&reader->cursor, access.next_index++);
        lw_reader_require(reader, !(access.alignment & (access.alignment - 1)),
                          "the alignment is %u, expected a power of two", access.alignment);
    }
    return access;
}

void lw_spirv_read_load(lw_spirv_reader *reader)
{
    if (lw_spirv_try_read_built_in(reader))
        return;
    const lw_spirv_type *type = lw_spirv_get_result_type(reader);
    lw_value *pointer = lw_spirv_get_pointer_operand(reader, 3).value;
    memory_operands access = read_memory_operands(reader, 4);
    lw_spirv_define_result(
        reader, type, lw_spirv_build_load(reader, type, pointer, access.alignment, access.flags));
}

void lw_spirv_read_store(lw_spirv_reader *reader)
{
    lw_value *pointer = lw_spirv_get_pointer_operand(reader, 1).value;
    lw_spirv_value value = lw_spirv_get_operand(reader, 2);
    memory_operands access = read_memory_operands(reader, 3);
    lw_spirv_build_store(reader, pointer, value, access.alignment, access.flags);
}

void lw_spirv_read_copy(lw_spirv_reader *reader)
{
    lw_builder *builder = &reader->builder;
    lw_spirv_value destination = lw_spirv_get_pointer_operand(reader, 1);
    lw_spirv_value source = lw_spirv_get_pointer_operand(reader, 2);
    lw_spirv_require_writable(reader, destination.value);
    bool is_sized = lw_spirv_get_opcode(&reader->cursor) == SpvOpCopyMemorySized;
    lw_value *bytes =
        is_sized ? lw_build_resize(builder, reader->size_type,
                                   lw_spirv_get_integer_operand(reader, 3), false)
                 : lw_spirv_make_size_constant(
                       reader, lw_spirv_get_pointee(&reader->cursor, destination.type)->size);
    memory_operands destination_access = read_memory_operands(reader, 3 + is_sized);
    memory_operands source_access =
        destination_access.next_index < reader->cursor.word_count
            ? read_memory_operands(reader, destination_access.next_index)
            : destination_access;
    unsigned alignment = MAX(MIN(destination_access.alignment, source_access.alignment), 1);
    lw_build_copy(builder, destination.value, source.value, bytes, alignment)->flags =
        destination_access.flags | source_access.flags;
}

static lw_value *build_scaled_offset(lw_spirv_reader *reader, lw_value *pointer, lw_value *index,
                                     uint32_t stride, unsigned flags)
{
    lw_builder *builder = &reader->builder;
    if (lw_is_constant(index)) {
        uint64_t bytes = (uint64_t)lw_signed_constant(index) * stride;
        return bytes ? lw_build_offset(builder, pointer, lw_spirv_make_size_constant(reader, bytes))
                     : pointer;
    }
    index = lw_build_resize(builder, reader->size_type, index, true);
    index = lw_build_flagged(builder, LW_OP_MULTIPLY, flags, index,
                             lw_spirv_make_size_constant(reader, stride));
    return lw_build_offset(builder, pointer, index);
}

void lw_spirv_read_access_chain(lw_spirv_reader *reader)
{
    if (lw_spirv_try_read_built_in(reader))
        return;
    const lw_spirv_cursor *cursor = &reader->cursor;
    SpvOp opcode = lw_spirv_get_opcode(cursor);
    bool in_bounds = opcode == SpvOpInBoundsAccessChain || opcode == SpvOpInBoundsPtrAccessChain;
    unsigned flags = in_bounds ? LW_NO_SIGNED_WRAP : 0;
    lw_spirv_value base = lw_spirv_get_pointer_operand(reader, 3);
    const lw_spirv_type *type = lw_spirv_get_pointee(cursor, base.type);
    lw_value *pointer = base.value;

    unsigned word_index = 4;
    if (opcode == SpvOpPtrAccessChain || opcode == SpvOpInBoundsPtrAccessChain)
        pointer = build_scaled_offset(
            reader, pointer, lw_spirv_get_integer_operand(reader, word_index++), type->size, flags);
    for (; word_index < cursor->word_count; word_index++) {
        lw_value *index = lw_spirv_get_integer_operand(reader, word_index);
        if (type->element) {
            type = type->element;
            pointer = build_scaled_offset(reader, pointer, index, type->size, flags);
        } else {
            uint64_t offset = 0;
            lw_reader_require(reader, lw_is_constant(index),
                              "the structure member index %%%u must be a constant",
                              cursor->words[word_index]);
            type = lw_spirv_get_element_type(cursor, type, index->immediate.bits, &offset);
            pointer = lw_build_constant_offset(&reader->builder, pointer, (int64_t)offset);
        }
    }
    lw_spirv_define_result(reader, lw_spirv_get_result_type(reader), pointer);
}

void lw_spirv_read_pointer_difference(lw_spirv_reader *reader)
{
    lw_builder *builder = &reader->builder;
    const lw_spirv_type *type = lw_spirv_get_result_type(reader);
    lw_spirv_value left = lw_spirv_get_pointer_operand(reader, 3);
    lw_value *right = lw_spirv_get_typed_operand(reader, 4, left.type);
    lw_reader_require(reader, type->opcode == SpvOpTypeInt, "the result type must be an integer");
    lw_value *left_address = lw_build_pointer_to_integer(builder, reader->size_type, left.value);
    lw_value *bytes = lw_build_subtract(
        builder, left_address, lw_build_pointer_to_integer(builder, reader->size_type, right));
    lw_value *count =
        lw_build_with_constant(builder, LW_OP_DIVIDE_SIGNED, bytes,
                               lw_spirv_get_pointee(&reader->cursor, left.type)->size);
    lw_spirv_define_result(reader, type, lw_build_resize(builder, type->type, count, true));
}

void lw_spirv_read_size_of(lw_spirv_reader *reader)
{
    uint32_t size =
        lw_spirv_get_pointee(&reader->cursor, lw_spirv_get_pointer_operand(reader, 3).type)->size;
    lw_spirv_define_result(reader, lw_spirv_get_result_type(reader),
                           lw_constant(reader->builder.function, LW_I32, size));
}
