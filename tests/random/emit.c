/* Appends instructions without folding or simplification. */
#include "tests/random/generator.h"

lw_value *emit_list(generator *g, lw_opcode opcode, lw_type type, uint64_t immediate,
                    lw_value *const *operands, unsigned count)
{
    lw_instruction *instruction = lw_new_instruction(g->function, opcode, type, count);
    instruction->immediate.bits = immediate;
    for (unsigned i = 0; i < count; i++)
        instruction->operands[i] = operands[i];
    lw_insert(instruction, g->block, nullptr);
    return instruction;
}

lw_value *emit_binary(generator *g, lw_opcode opcode, lw_value *left, lw_value *right)
{
    return EMIT(g, opcode, left->type, 0, left, right);
}

lw_value *emit_constant(generator *g, lw_type type, uint64_t bits)
{
    lw_value *elements[LW_MAX_ELEMENTS];
    for (unsigned i = 0; i < lw_element_count(type); i++)
        elements[i] = lw_constant(g->function, lw_element_type(type), bits);
    return lw_is_vector(type)
               ? emit_list(g, LW_OP_VECTOR, type, 0, elements, lw_element_count(type))
               : elements[0];
}

lw_value *emit_with_constant(generator *g, lw_opcode opcode, lw_value *left, uint64_t right)
{
    return emit_binary(g, opcode, left, emit_constant(g, left->type, right));
}

lw_value *emit_compare(generator *g, lw_condition condition, lw_value *left, lw_value *right)
{
    return EMIT(g, lw_is_float(left->type) ? LW_OP_FLOAT_COMPARE : LW_OP_COMPARE,
                lw_vector_type(LW_I1, lw_element_count(left->type)), condition, left, right);
}

lw_value *emit_select(generator *g, lw_value *condition, lw_value *if_true, lw_value *if_false)
{
    return EMIT(g, LW_OP_SELECT, if_true->type, 0, condition, if_true, if_false);
}

lw_value *emit_offset(generator *g, lw_value *pointer, lw_value *bytes)
{
    return EMIT(g, LW_OP_OFFSET, pointer->type, 0, pointer, bytes);
}

lw_value *emit_slot(generator *g, uint32_t size)
{
    lw_value *slot =
        emit_list(g, LW_OP_STACK_SLOT, lw_pointer_type(LW_SPACE_PRIVATE), 0, nullptr, 0);
    slot->immediate.memory.size = size;
    slot->immediate.memory.alignment = 8;
    /* A slot may be anywhere in the entry block, which passes that split the block must handle. */
    if (g->block != g->function->first_block)
        lw_insert(slot, g->function->first_block, g->function->first_block->first);
    return slot;
}

static uint64_t encode_alignment(generator *g, lw_type type, unsigned alignment)
{
    unsigned natural = lw_type_size(g->function->module, lw_element_type(type));
    return ((lw_immediate){.memory.alignment = alignment ? alignment : natural}).bits;
}

lw_value *emit_load(generator *g, lw_type type, lw_value *pointer, unsigned alignment)
{
    return EMIT(g, LW_OP_LOAD, type, encode_alignment(g, type, alignment), pointer);
}

void emit_store(generator *g, lw_value *pointer, lw_value *value, unsigned alignment)
{
    EMIT(g, LW_OP_STORE, LW_VOID, encode_alignment(g, value->type, alignment), pointer, value);
}

void emit_jump(generator *g, lw_block *target)
{
    emit_list(g, LW_OP_JUMP, LW_VOID, 0, nullptr, 0);
    lw_add_edge(g->block, target);
}

void emit_branch(generator *g, lw_value *condition, lw_block *if_true, lw_block *if_false)
{
    EMIT(g, LW_OP_BRANCH, LW_VOID, 0, condition);
    lw_add_edge(g->block, if_true);
    lw_add_edge(g->block, if_false);
}
