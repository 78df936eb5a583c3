/* Demanded-bits narrowing: computes offsets in i32 for address spaces with 32-bit offsets.
 *
 *   %wide = sign_extend i32 %i to i64
 *   %bytes = shift_left i64 %wide, 2    =>   %bytes = shift_left i32 %i, 2
 *   %p = offset local* @tile, %bytes         %p = offset local* @tile, %bytes
 *
 * Each i32 copy is inserted at its i64 original, so hoisted code stays outside its loop. */
#include "passes/lower/narrow_offsets.h"
#include "passes/passes.h"

typedef struct {
    const lw_capabilities *capabilities;
    lw_narrowing narrowing;
} offset_narrowing;

static bool is_wide_offset(const lw_capabilities *capabilities, const lw_instruction *instruction)
{
    /* In a non-kernel function, private* addresses all of memory. */
    if (instruction->type == lw_pointer_type(LW_SPACE_PRIVATE) &&
        !instruction->block->function->is_kernel)
        return false;
    return instruction->opcode == LW_OP_OFFSET && lw_operand(instruction, 1)->type == LW_I64 &&
           capabilities->memory[lw_pointer_space(instruction->type)].offset_bits == 32;
}

/* Returns true if the low half of the result depends only on the low halves of the operands. */
static bool commutes_with_truncation(const lw_value *value)
{
    switch (value->opcode) {
    case LW_OP_ADD:
    case LW_OP_SUBTRACT:
    case LW_OP_MULTIPLY:
    case LW_OP_NEGATE:
    case LW_OP_AND:
    case LW_OP_OR:
    case LW_OP_XOR:
    case LW_OP_NOT:
    case LW_OP_SELECT:
        return true;
    case LW_OP_SHIFT_LEFT:
        return lw_is_constant(lw_operand(value, 1)) && lw_operand(value, 1)->immediate.bits < 32;
    default:
        return false;
    }
}

lw_narrowing lw_start_narrowing(const lw_function *function, lw_value_list worklist,
                                lw_arena *arena)
{
    lw_narrowing self = {function->value_count, lw_bitset_new(arena, function->value_count),
                         lw_arena_new(arena, lw_value *, function->value_count)};
    while (worklist.count) {
        const lw_value *value = lw_list_pop(&worklist);
        if (value->type != LW_I64 || !commutes_with_truncation(value) ||
            !lw_bitset_add(self.is_demanded, value->id))
            continue;
        for (unsigned index = 0; index < value->operand_count; index++)
            lw_list_push(arena, &worklist, lw_operand(value, index));
    }
    return self;
}

lw_value *lw_get_low_half(const lw_narrowing *self, lw_builder *builder, lw_value *value)
{
    if (value->type != LW_I64)
        return value;
    if (value->id < self->value_count && self->low_halves[value->id])
        return self->low_halves[value->id];
    return lw_build_truncate(builder, LW_I32, value);
}

void lw_narrow_instruction(lw_narrowing *self, lw_builder *builder,
                           const lw_instruction *instruction)
{
    if (instruction->id >= self->value_count || !lw_bitset_has(self->is_demanded, instruction->id))
        return;
    lw_value *operands[3];
    for (unsigned index = 0; index < instruction->operand_count; index++)
        operands[index] = lw_get_low_half(self, builder, lw_operand(instruction, index));
    self->low_halves[instruction->id] =
        lw_build(builder, (lw_operation){.opcode = instruction->opcode,
                                         .type = LW_I32,
                                         .operand_count = instruction->operand_count,
                                         .operands = operands});
}

static lw_value *narrow_offset(lw_builder *builder, lw_instruction *instruction, void *data)
{
    offset_narrowing *self = data;
    if (is_wide_offset(self->capabilities, instruction))
        lw_set_operand(instruction, 1,
                       lw_get_low_half(&self->narrowing, builder, lw_operand(instruction, 1)));
    lw_narrow_instruction(&self->narrowing, builder, instruction);
    return nullptr;
}

bool lw_narrow_offsets(lw_function *function, lw_pass_context *context)
{
    lw_value_list offsets = {};
    lw_for_each_block (block, function)
        lw_for_each_instruction (instruction, block)
            if (is_wide_offset(context->capabilities, instruction))
                lw_list_push(context->scratch, &offsets, lw_operand(instruction, 1));
    if (!offsets.count)
        return false;
    offset_narrowing self = {context->capabilities,
                             lw_start_narrowing(function, offsets, context->scratch)};
    lw_rewrite_each(function, narrow_offset, &self);
    return true;
}
