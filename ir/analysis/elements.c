#include "ir/analysis/elements.h"

#include "ir/bits.h"

enum {
    MAX_TRACE_DEPTH = 32
};

static unsigned get_full_mask(const lw_value *value)
{
    return lw_low_bits(lw_element_count(value->type));
}

static bool has_constant_index(const lw_instruction *access)
{
    const lw_value *index = lw_operand(access, access->operand_count - 1);
    return lw_is_constant(index) &&
           index->immediate.bits < lw_element_count(lw_operand(access, 0)->type);
}

bool lw_only_moves_elements(const lw_value *value)
{
    if (value->opcode == LW_OP_EXTRACT || value->opcode == LW_OP_INSERT)
        return has_constant_index(value);
    return value->opcode == LW_OP_VECTOR || value->opcode == LW_OP_SWIZZLE ||
           value->opcode == LW_OP_BLEND;
}

/* Returns the operand that supplies element `*index`, and sets `*index` to the element's index in
 * that operand. */
static unsigned find_source_operand(const lw_instruction *permutation, unsigned *index)
{
    unsigned element_index = *index;
    switch (permutation->opcode) {
    case LW_OP_VECTOR:
        *index = 0;
        return element_index;
    case LW_OP_EXTRACT:
        *index = lw_operand(permutation, 1)->immediate.bits;
        return 0;
    case LW_OP_INSERT:
        if (!lw_is_constant_bits(lw_operand(permutation, 2), element_index))
            return 0;
        *index = 0;
        return 1;
    case LW_OP_SWIZZLE:
        *index = lw_swizzle_source(permutation->immediate.pattern, element_index);
        return 0;
    default:
        return permutation->immediate.mask >> element_index & 1;
    }
}

lw_element lw_get_source_element(lw_element element)
{
    element.value = lw_operand(element.value, find_source_operand(element.value, &element.index));
    return element;
}

lw_element lw_trace_element(lw_value *value, unsigned index)
{
    lw_element element = {value, index};
    for (unsigned depth = 0; depth < MAX_TRACE_DEPTH && lw_only_moves_elements(element.value);
         depth++)
        element = lw_get_source_element(element);
    return element;
}

unsigned lw_get_demanded_elements(const lw_instruction *user, unsigned operand, unsigned live)
{
    const lw_value *read = lw_operand(user, operand);
    if (!live)
        return 0;
    bool is_index = (user->opcode == LW_OP_EXTRACT || user->opcode == LW_OP_INSERT) &&
                    operand + 1 == user->operand_count;
    if (lw_only_moves_elements(user) && !is_index) {
        unsigned elements = 0;
        lw_for_each_bit (element_index, live) {
            unsigned index = element_index;
            if (find_source_operand(user, &index) == operand)
                elements |= 1U << index;
        }
        return elements;
    }
    bool is_elementwise = lw_has_property(user, LW_ELEMENTWISE) || user->opcode == LW_OP_PHI ||
                          user->opcode == LW_OP_BITCAST;
    return is_elementwise && lw_element_count(read->type) == lw_element_count(user->type)
               ? live
               : get_full_mask(read);
}

/* A backward data-flow analysis. Masks grow monotonically, so each value is visited at most once
 * per element. */
uint16_t *lw_find_live_elements(const lw_function *function, lw_arena *arena)
{
    uint16_t *live = lw_arena_new(arena, uint16_t, function->value_count);
    lw_value_list worklist = {};
    lw_for_each_block (block, function) {
        lw_for_each_instruction (instruction, block) {
            if (lw_has_effect(instruction)) {
                live[instruction->id] = get_full_mask(instruction);
                lw_list_push(arena, &worklist, instruction);
            }
        }
    }
    while (worklist.count) {
        const lw_instruction *user = lw_list_pop(&worklist);
        for (unsigned i = 0; i < user->operand_count; i++) {
            lw_value *operand = lw_operand(user, i);
            unsigned read = lw_get_demanded_elements(user, i, live[user->id]);
            if (read & ~live[operand->id]) {
                live[operand->id] |= read;
                lw_list_push(arena, &worklist, operand);
            }
        }
    }
    return live;
}

bool lw_is_constant_vector(const lw_value *value)
{
    if (value->opcode != LW_OP_VECTOR)
        return false;
    for (unsigned i = 0; i < value->operand_count; i++)
        if (!lw_is_constant(lw_operand(value, i)) &&
            lw_operand(value, i)->opcode != LW_OP_UNDEFINED)
            return false;
    return true;
}

lw_value *lw_get_splat_constant(lw_value *value)
{
    if (value->opcode != LW_OP_VECTOR)
        return lw_is_constant(value) ? value : nullptr;
    lw_value *first = lw_operand(value, 0);
    for (unsigned i = 1; i < value->operand_count; i++)
        if (lw_operand(value, i) != first)
            return nullptr;
    return lw_is_constant(first) ? first : nullptr;
}

bool lw_is_splat_of(lw_value *value, int64_t number)
{
    const lw_value *constant = lw_get_splat_constant(value);
    return constant && lw_signed_constant(constant) == number;
}
