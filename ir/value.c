/* Creating, inserting and replacing instructions, and interning of leaves. */
#include "ir/bits.h"
#include "ir/edges.h"

lw_instruction *lw_new_instruction(lw_function *function, lw_opcode opcode, lw_type type,
                                   unsigned operand_count)
{
    unsigned capacity = opcode == LW_OP_PHI ? lw_get_phi_capacity(operand_count) : operand_count;
    lw_instruction *instruction =
        lw_arena_allocate(&function->arena, sizeof *instruction + capacity * sizeof(lw_value *));
    instruction->opcode = opcode;
    instruction->type = type;
    function->has_had[opcode] = true;
    function->has_had_vectors |= lw_is_vector(type);
    instruction->id = function->value_count++;
    instruction->operand_count = operand_count;
    instruction->operands = (lw_value **)(instruction + 1);
    return instruction;
}

static lw_value **find_leaf_slot(const lw_function *function, lw_opcode opcode, lw_type type,
                                 uint64_t bits)
{
    /* Floats differ in their high bits and integers in their low bits, so the hash mixes both. */
    uint64_t hash = ((bits ^ bits >> 32) + ((uint64_t)type << 20)) * UINT64_C(0x9e3779b97f4a7c15);
    for (uint32_t index = hash >> 32;; index++) {
        lw_value **slot = &function->leaves[index & (function->leaf_capacity - 1)];
        const lw_value *leaf = *slot;
        if (!leaf || (leaf->immediate.bits == bits && leaf->type == type && leaf->opcode == opcode))
            return slot;
    }
}

static void grow_leaf_table(lw_function *function)
{
    lw_value **old = function->leaves;
    uint32_t old_capacity = function->leaf_capacity;
    function->leaf_capacity = old_capacity ? 4 * old_capacity : 32;
    function->leaves = lw_arena_new(&function->arena, lw_value *, function->leaf_capacity);
    for (uint32_t i = 0; i < old_capacity; i++)
        if (old[i])
            *find_leaf_slot(function, old[i]->opcode, old[i]->type, old[i]->immediate.bits) =
                old[i];
}

static lw_value *intern_leaf(lw_function *function, lw_opcode opcode, lw_type type,
                             lw_immediate immediate)
{
    if (2 * function->leaf_count >= function->leaf_capacity)
        grow_leaf_table(function);
    lw_value **slot = find_leaf_slot(function, opcode, type, immediate.bits);
    if (!*slot) {
        *slot = lw_new_instruction(function, opcode, type, 0);
        (*slot)->immediate = immediate;
        function->leaf_count++;
    }
    return *slot;
}

lw_value *lw_constant(lw_function *function, lw_type type, uint64_t bits)
{
    unsigned width = lw_is_pointer(type) ? function->module->pointer_bits : lw_element_bits(type);
    return intern_leaf(function, LW_OP_CONSTANT, type, (lw_immediate){bits & lw_low_bits(width)});
}

lw_value *lw_float_constant(lw_function *function, lw_type type, double number)
{
    return lw_constant(function, type,
                       type == LW_F32 ? lw_bits_from_f32((float)number) : lw_bits_from_f64(number));
}

lw_value *lw_undefined(lw_function *function, lw_type type)
{
    return intern_leaf(function, LW_OP_UNDEFINED, type, (lw_immediate){});
}

lw_value *lw_address(lw_function *function, lw_global *global)
{
    lw_immediate immediate = {};
    immediate.global = global;
    return intern_leaf(function, LW_OP_ADDRESS, lw_pointer_type(global->space), immediate);
}

int64_t lw_signed_constant(const lw_value *constant)
{
    return lw_sign_extend(constant->immediate.bits, lw_element_bits(constant->type));
}

double lw_float_constant_value(const lw_value *constant)
{
    uint64_t bits = constant->immediate.bits;
    return constant->type == LW_F32 ? lw_f32_from_bits(bits) : lw_f64_from_bits(bits);
}

lw_value *lw_follow_replacements(lw_value *value)
{
    lw_value *current = value;
    while (current->replacement)
        current = current->replacement;
    /* Path compression keeps long sequences of replacements linear. A chain of length one is not
     * written to, and the pass manager leaves no longer ones, so threads can share a finished
     * function. */
    while (value != current && value->replacement != current) {
        lw_value *next = value->replacement;
        value->replacement = current;
        value = next;
    }
    return current;
}

static void unlink_instruction(lw_instruction *instruction)
{
    lw_block *block = instruction->block;
    *(instruction->previous ? &instruction->previous->next : &block->first) = instruction->next;
    *(instruction->next ? &instruction->next->previous : &block->last) = instruction->previous;
    instruction->block = nullptr;
}

void lw_insert(lw_instruction *instruction, lw_block *block, lw_instruction *before)
{
    if (instruction == before)
        return;
    if (instruction->block)
        unlink_instruction(instruction);
    instruction->block = block;
    instruction->next = before;
    instruction->previous = before ? before->previous : block->last;
    *(instruction->previous ? &instruction->previous->next : &block->first) = instruction;
    *(before ? &before->previous : &block->last) = instruction;
}

void lw_remove(lw_instruction *instruction)
{
    if (!instruction->block)
        return;
    if (lw_has_property(instruction, LW_TERMINATOR))
        lw_remove_outgoing_edges(instruction->block);
    unlink_instruction(instruction);
}

void lw_replace(lw_value *old, lw_value *value)
{
    value = lw_current(value);
    if (old == value)
        return;
    if (!value->name && value->block)
        value->name = old->name;
    old->replacement = value;
    lw_remove(old);
}

lw_instruction *lw_first_after_phis(const lw_block *block)
{
    lw_instruction *instruction = block->first;
    while (instruction && instruction->opcode == LW_OP_PHI)
        instruction = instruction->next;
    return instruction;
}

lw_instruction *lw_add_phi(lw_block *block, lw_type type)
{
    lw_instruction *phi =
        lw_new_instruction(block->function, LW_OP_PHI, type, block->predecessors.count);
    lw_value *undefined = lw_undefined(block->function, type);
    for (unsigned i = 0; i < phi->operand_count; i++)
        phi->operands[i] = undefined;
    /* At the start of the block, because searching for the last phi would make adding many
     * quadratic. */
    lw_insert(phi, block, block->first);
    return phi;
}

void lw_set_phi_operand(lw_instruction *phi, const lw_block *predecessor, lw_value *value)
{
    /* Only a block with several successors can have parallel edges to this one. The search is
     * backward because the edge is usually the one just added. */
    for (unsigned i = phi->operand_count; i-- > 0;) {
        if (phi->block->predecessors.items[i] == predecessor) {
            phi->operands[i] = value;
            if (predecessor->successors.count == 1)
                return;
        }
    }
}

lw_value *lw_phi_operand(const lw_instruction *phi, const lw_block *predecessor)
{
    return lw_operand(phi, lw_predecessor_index(phi->block, predecessor));
}
