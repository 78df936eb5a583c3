/* Simplification of vector construction, extract, insert, swizzle and blend. */
#include "ir/fold/fold.h"

static bool has_known_elements(const lw_value *vector)
{
    return vector->opcode == LW_OP_VECTOR || vector->opcode == LW_OP_UNDEFINED;
}

/* A vector rebuilt from its own elements, in order, is the original vector. */
lw_value *lw_fold_vector(lw_builder *builder, const lw_operation *operation)
{
    lw_value *source = nullptr;
    for (unsigned i = 0; i < operation->operand_count; i++) {
        const lw_value *element = operation->operands[i];
        if (element->opcode == LW_OP_UNDEFINED)
            continue;
        if (element->opcode != LW_OP_EXTRACT || !lw_is_constant_bits(lw_operand(element, 1), i) ||
            (source && source != lw_operand(element, 0)))
            return nullptr;
        source = lw_operand(element, 0);
    }
    if (!source)
        return lw_undefined(builder->function, operation->type);
    return source->type == operation->type ? source : nullptr;
}

lw_value *lw_fold_extract(lw_builder *builder, const lw_operation *operation)
{
    lw_value *vector = operation->operands[0];
    if (!lw_is_constant(operation->operands[1]))
        return nullptr;
    uint64_t index = operation->operands[1]->immediate.bits;
    if (index >= lw_element_count(vector->type) || vector->opcode == LW_OP_UNDEFINED)
        return lw_undefined(builder->function, operation->type);

    switch (vector->opcode) {
    case LW_OP_VECTOR:
        return lw_operand(vector, index);
    case LW_OP_SWIZZLE:
        return lw_build_element(builder, lw_operand(vector, 0),
                                lw_swizzle_source(vector->immediate.pattern, index));
    case LW_OP_BLEND:
        return lw_build_element(builder, lw_operand(vector, vector->immediate.mask >> index & 1),
                                index);
    case LW_OP_INSERT:
        if (!lw_is_constant(lw_operand(vector, 2)))
            return nullptr;
        return lw_is_constant_bits(lw_operand(vector, 2), index)
                   ? lw_operand(vector, 1)
                   : lw_build_element(builder, lw_operand(vector, 0), index);
    default:
        return nullptr;
    }
}

lw_value *lw_fold_insert(lw_builder *builder, const lw_operation *operation)
{
    lw_value *vector = operation->operands[0], *index = operation->operands[2];
    unsigned count = lw_element_count(operation->type);
    if (!lw_is_constant(index))
        return nullptr;
    if (index->immediate.bits >= count)
        return vector;
    if (!has_known_elements(vector))
        return nullptr;
    lw_value *elements[LW_MAX_ELEMENTS];
    for (unsigned i = 0; i < count; i++)
        elements[i] = i == index->immediate.bits ? operation->operands[1]
                                                 : lw_build_element(builder, vector, i);
    return lw_build_vector(builder, elements, count);
}

lw_value *lw_fold_swizzle(lw_builder *builder, const lw_operation *operation)
{
    lw_value *vector = operation->operands[0];
    unsigned count = lw_element_count(operation->type);
    uint64_t pattern = operation->immediate.pattern;
    if (vector->type == operation->type &&
        !((pattern ^ LW_IDENTITY_PATTERN) & lw_low_bits(4 * count)))
        return vector;

    if (vector->opcode == LW_OP_SWIZZLE) {
        uint64_t composed = 0;
        for (unsigned i = 0; i < count; i++) {
            uint64_t source =
                lw_swizzle_source(vector->immediate.pattern, lw_swizzle_source(pattern, i));
            composed |= source << (4 * i);
        }
        return lw_build_swizzle(builder, lw_operand(vector, 0), composed, count);
    }
    if (!has_known_elements(vector))
        return nullptr;
    lw_value *elements[LW_MAX_ELEMENTS];
    for (unsigned i = 0; i < count; i++)
        elements[i] = lw_build_element(builder, vector, lw_swizzle_source(pattern, i));
    return lw_build_vector(builder, elements, count);
}

lw_value *lw_fold_blend(lw_builder *builder, const lw_operation *operation)
{
    lw_value *old_value = operation->operands[0], *new_value = operation->operands[1];
    uint64_t full_mask = lw_low_bits(lw_element_count(operation->type));
    uint64_t mask = operation->immediate.mask & full_mask;
    if (mask == 0 || old_value == new_value || new_value->opcode == LW_OP_UNDEFINED)
        return old_value;
    if (mask == full_mask || old_value->opcode == LW_OP_UNDEFINED)
        return new_value;
    /* An earlier blend is dead if this one overwrites all its elements. */
    if (old_value->opcode == LW_OP_BLEND && !(old_value->immediate.mask & ~mask))
        return lw_build_blend(builder, lw_operand(old_value, 0), new_value, mask);
    return nullptr;
}
