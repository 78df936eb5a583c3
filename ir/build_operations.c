/* The builder's convenience functions for each kind of operation, implemented with lw_build. */
#include <lanewise/builder.h>

#include "ir/memory.h"

#define OPERANDS(...)                                                                              \
    .operands = (lw_value *[]){__VA_ARGS__},                                                       \
    .operand_count = G_N_ELEMENTS(((lw_value *[]){__VA_ARGS__}))
#define BUILD(code, ...) lw_build(builder, (lw_operation){.opcode = (code), __VA_ARGS__})

lw_value *lw_build_retyped(lw_builder *builder, const lw_instruction *prototype, lw_type type,
                           lw_value **operands)
{
    return BUILD(prototype->opcode, .type = type, .flags = prototype->flags, .operands = operands,
                 .operand_count = prototype->operand_count, .immediate = prototype->immediate);
}

lw_value *lw_build_unary(lw_builder *builder, lw_opcode opcode, lw_value *operand)
{
    return BUILD(opcode, .type = operand->type, OPERANDS(operand));
}

lw_value *lw_build_flagged(lw_builder *builder, lw_opcode opcode, unsigned flags, lw_value *left,
                           lw_value *right)
{
    return BUILD(opcode, .type = left->type, .flags = flags, OPERANDS(left, right));
}

lw_value *lw_build_binary(lw_builder *builder, lw_opcode opcode, lw_value *left, lw_value *right)
{
    return lw_build_flagged(builder, opcode, 0, left, right);
}

lw_value *lw_build_conversion(lw_builder *builder, lw_opcode opcode, lw_type type,
                              lw_value *operand)
{
    if (operand->type == type)
        return lw_current(operand);
    return BUILD(opcode, .type = type, OPERANDS(operand));
}

lw_value *lw_build_constant_like(lw_builder *builder, const lw_value *prototype, uint64_t bits)
{
    lw_value *element = lw_constant(builder->function, lw_element_type(prototype->type), bits);
    return lw_build_splat(builder, element, lw_element_count(prototype->type));
}

lw_value *lw_build_with_constant(lw_builder *builder, lw_opcode opcode, lw_value *left,
                                 uint64_t right)
{
    return lw_build_binary(builder, opcode, left, lw_build_constant_like(builder, left, right));
}

lw_value *lw_build_resize(lw_builder *builder, lw_type type, lw_value *integer, bool is_signed)
{
    lw_opcode extend = is_signed ? LW_OP_SIGN_EXTEND : LW_OP_ZERO_EXTEND;
    bool is_narrowing = lw_element_bits(type) < lw_element_bits(integer->type);
    return lw_build_conversion(builder, is_narrowing ? LW_OP_TRUNCATE : extend, type, integer);
}

lw_value *lw_build_float_multiply_add(lw_builder *builder, lw_value *left, lw_value *right,
                                      lw_value *addend)
{
    return BUILD(LW_OP_FLOAT_MULTIPLY_ADD, .type = left->type, OPERANDS(left, right, addend));
}

lw_value *lw_build_add_product(lw_builder *builder, lw_value *sum, lw_value *left, lw_value *right)
{
    return BUILD(LW_OP_ADD_PRODUCT, .type = sum->type, OPERANDS(sum, left, right));
}

lw_value *lw_build_subtract_product(lw_builder *builder, lw_value *sum, lw_value *left,
                                    lw_value *right)
{
    return BUILD(LW_OP_SUBTRACT_PRODUCT, .type = sum->type, OPERANDS(sum, left, right));
}

lw_value *lw_build_float_to_fixed(lw_builder *builder, lw_value *number, unsigned fraction_bits)
{
    return BUILD(LW_OP_FLOAT_TO_FIXED,
                 .type = lw_vector_type(LW_I32, lw_element_count(number->type)), OPERANDS(number),
                 .immediate.fraction_bits = fraction_bits);
}

lw_value *lw_build_fixed_to_float(lw_builder *builder, lw_value *fixed, unsigned fraction_bits)
{
    return BUILD(LW_OP_FIXED_TO_FLOAT,
                 .type = lw_vector_type(LW_F32, lw_element_count(fixed->type)), OPERANDS(fixed),
                 .immediate.fraction_bits = fraction_bits);
}

lw_value *lw_build_clip_flags(lw_builder *builder, lw_value *point, lw_value *limit,
                              lw_value *history)
{
    lw_value *x = lw_build_element(builder, point, 0);
    lw_value *y = lw_build_element(builder, point, 1);
    lw_value *z = lw_build_element(builder, point, 2);
    return BUILD(LW_OP_CLIP_FLAGS, .type = LW_I32, OPERANDS(x, y, z, limit, history));
}

lw_value *lw_build_compare(lw_builder *builder, lw_condition condition, lw_value *left,
                           lw_value *right)
{
    return BUILD(lw_is_float(left->type) ? LW_OP_FLOAT_COMPARE : LW_OP_COMPARE,
                 .type = lw_vector_type(LW_I1, lw_element_count(left->type)), OPERANDS(left, right),
                 .immediate.condition = condition);
}

lw_value *lw_build_select(lw_builder *builder, lw_value *condition, lw_value *if_true,
                          lw_value *if_false)
{
    return BUILD(LW_OP_SELECT, .type = if_true->type, OPERANDS(condition, if_true, if_false));
}

lw_value *lw_build_offset(lw_builder *builder, lw_value *pointer, lw_value *bytes)
{
    return BUILD(LW_OP_OFFSET, .type = pointer->type, OPERANDS(pointer, bytes));
}

lw_value *lw_build_constant_offset(lw_builder *builder, lw_value *pointer, int64_t bytes)
{
    lw_type type = lw_integer_type(builder->function->module->pointer_bits);
    return lw_build_offset(builder, pointer, lw_constant(builder->function, type, (uint64_t)bytes));
}

lw_value *lw_build_vector(lw_builder *builder, lw_value *const *elements, unsigned count)
{
    if (count == 1)
        return lw_current(elements[0]);
    lw_value *operands[LW_MAX_ELEMENTS];
    for (unsigned i = 0; i < count; i++)
        operands[i] = elements[i];
    return BUILD(LW_OP_VECTOR, .type = lw_vector_type(elements[0]->type, count),
                 .operands = operands, .operand_count = count);
}

lw_value *lw_build_splat(lw_builder *builder, lw_value *element, unsigned count)
{
    lw_value *elements[LW_MAX_ELEMENTS] = {element};
    for (unsigned i = 1; i < count; i++)
        elements[i] = element;
    return lw_build_vector(builder, elements, count);
}

lw_value *lw_build_element(lw_builder *builder, lw_value *vector, unsigned index)
{
    if (!lw_is_vector(vector->type))
        return lw_current(vector);
    return lw_build_extract(builder, vector, lw_constant(builder->function, LW_I32, index));
}

lw_value *lw_build_extract(lw_builder *builder, lw_value *vector, lw_value *index)
{
    return BUILD(LW_OP_EXTRACT, .type = lw_element_type(vector->type), OPERANDS(vector, index));
}

lw_value *lw_build_insert(lw_builder *builder, lw_value *vector, lw_value *element, lw_value *index)
{
    return BUILD(LW_OP_INSERT, .type = vector->type, OPERANDS(vector, element, index));
}

lw_value *lw_build_swizzle(lw_builder *builder, lw_value *vector, uint64_t pattern, unsigned count)
{
    if (count == 1)
        return lw_build_element(builder, vector, lw_swizzle_source(pattern, 0));
    if (count < LW_MAX_ELEMENTS)
        pattern &= (UINT64_C(1) << (4 * count)) - 1;
    return BUILD(LW_OP_SWIZZLE, .type = lw_vector_type(lw_element_type(vector->type), count),
                 OPERANDS(vector), .immediate.pattern = pattern);
}

lw_value *lw_build_blend(lw_builder *builder, lw_value *old_value, lw_value *new_value,
                         unsigned mask)
{
    return BUILD(LW_OP_BLEND, .type = old_value->type, OPERANDS(old_value, new_value),
                 .immediate.mask = mask);
}

lw_value *lw_build_work_item(lw_builder *builder, lw_opcode query, lw_type type, unsigned dimension)
{
    return BUILD(query, .type = type, .immediate.dimension = dimension);
}

lw_value *lw_build_pushed(lw_builder *builder, lw_type type, lw_value *parameter,
                          uint64_t byte_offset)
{
    return BUILD(LW_OP_PUSHED, .type = type, OPERANDS(parameter),
                 .immediate.byte_offset = byte_offset);
}

lw_instruction *lw_build_stack_slot(lw_builder *builder, uint32_t size, uint32_t alignment)
{
    lw_block *entry = builder->function->first_block;
    lw_instruction *slot = lw_new_instruction(builder->function, LW_OP_STACK_SLOT,
                                              lw_pointer_type(LW_SPACE_PRIVATE), 0);
    slot->immediate.memory.size = size;
    slot->immediate.memory.alignment = alignment;
    slot->location = builder->location;
    lw_insert(slot, entry, entry->first);
    return slot;
}

static unsigned get_effective_alignment(const lw_builder *builder, lw_type type, unsigned alignment)
{
    return alignment ? alignment : lw_type_size(builder->function->module, lw_element_type(type));
}

lw_instruction *lw_build_load(lw_builder *builder, lw_type type, lw_value *pointer,
                              unsigned alignment)
{
    return BUILD(LW_OP_LOAD, .type = type, OPERANDS(pointer),
                 .immediate.memory.alignment = get_effective_alignment(builder, type, alignment));
}

lw_instruction *lw_build_store(lw_builder *builder, lw_value *pointer, lw_value *value,
                               unsigned alignment)
{
    alignment = get_effective_alignment(builder, value->type, alignment);
    return BUILD(LW_OP_STORE, OPERANDS(pointer, value), .immediate.memory.alignment = alignment);
}

lw_instruction *lw_build_copy(lw_builder *builder, lw_value *destination, lw_value *source,
                              lw_value *bytes, unsigned alignment)
{
    return BUILD(LW_OP_COPY, OPERANDS(destination, source, bytes),
                 .immediate.memory.alignment = MAX(alignment, 1));
}

lw_instruction *lw_build_atomic(lw_builder *builder, lw_atomic atomic, lw_value *pointer,
                                lw_value *value)
{
    return BUILD(LW_OP_ATOMIC, .type = value->type, OPERANDS(pointer, value),
                 .immediate.atomic = atomic);
}

lw_instruction *lw_build_compare_exchange(lw_builder *builder, lw_value *pointer,
                                          lw_value *expected, lw_value *desired)
{
    return BUILD(LW_OP_COMPARE_EXCHANGE, .type = desired->type,
                 OPERANDS(pointer, expected, desired));
}

lw_instruction *lw_build_barrier(lw_builder *builder, unsigned fences)
{
    return BUILD(LW_OP_BARRIER, .immediate.fences = fences);
}

lw_instruction *lw_build_fence(lw_builder *builder, unsigned fences)
{
    return BUILD(LW_OP_FENCE, .immediate.fences = fences);
}

lw_instruction *lw_build_call(lw_builder *builder, lw_function *callee, lw_value **arguments,
                              unsigned count)
{
    return BUILD(LW_OP_CALL, .type = callee->return_type, .operands = arguments,
                 .operand_count = count, .immediate.callee = callee);
}

void lw_build_jump(lw_builder *builder, lw_block *target)
{
    BUILD(LW_OP_JUMP, .type = LW_VOID);
    lw_add_edge(builder->block, target);
}

void lw_build_branch(lw_builder *builder, lw_value *condition, lw_block *if_true,
                     lw_block *if_false)
{
    BUILD(LW_OP_BRANCH, OPERANDS(condition));
    lw_add_edge(builder->block, if_true);
    lw_add_edge(builder->block, if_false);
}

void lw_build_switch(lw_builder *builder, lw_value *selector, lw_block *default_target,
                     const uint64_t *cases, lw_block *const *targets, unsigned count)
{
    g_autofree lw_value **operands = lw_allocate_array(lw_value *, 1 + (size_t)count);
    operands[0] = selector;
    lw_add_edge(builder->block, default_target);
    for (unsigned i = 0; i < count; i++) {
        operands[1 + i] = lw_constant(builder->function, selector->type, cases[i]);
        lw_add_edge(builder->block, targets[i]);
    }
    BUILD(LW_OP_SWITCH, .operands = operands, .operand_count = 1 + count);
}

void lw_build_return(lw_builder *builder, lw_value *value)
{
    BUILD(LW_OP_RETURN, .operands = &value, .operand_count = value != nullptr);
}

void lw_build_unreachable(lw_builder *builder)
{
    BUILD(LW_OP_UNREACHABLE, .type = LW_VOID);
}
