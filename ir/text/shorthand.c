#include "ir/text/shorthand.h"

#include <string.h>

bool lw_parse_swizzle_pattern(const char *suffix, uint64_t *pattern, unsigned *count)
{
    if (*suffix != '.')
        return false;
    bool is_numbered = suffix[1] == 's';
    const char *alphabet = is_numbered ? "0123456789abcdef" : "xyzw";
    const char *letters = suffix + 1 + is_numbered;
    size_t length = strlen(letters);
    if (length > LW_MAX_ELEMENTS || strspn(letters, alphabet) != length)
        return false;
    *pattern = 0;
    for (size_t i = 0; i < length; i++)
        *pattern |= (uint64_t)(strchr(alphabet, letters[i]) - alphabet) << (4 * i);
    *count = length;
    return true;
}

/* Bypasses the builder, which would fold: the parser preserves the text exactly. */
static lw_instruction *insert_instruction_before(lw_instruction *user, lw_opcode opcode,
                                                 lw_type type, lw_value *operand,
                                                 unsigned operand_count)
{
    lw_instruction *instruction =
        lw_new_instruction(user->block->function, opcode, type, operand_count);
    for (unsigned i = 0; i < operand_count; i++)
        lw_set_operand(instruction, i, operand);
    instruction->location = user->location;
    lw_insert(instruction, user->block, user);
    return instruction;
}

lw_value *lw_expand_splat_shorthand(lw_instruction *user, lw_value *element, lw_type expected_type)
{
    unsigned count = lw_element_count(expected_type);
    return count == 1
               ? element
               : insert_instruction_before(user, LW_OP_VECTOR, lw_vector_type(element->type, count),
                                           element, count);
}

lw_value *lw_expand_swizzle_shorthand(lw_instruction *user, lw_value *source, const char *suffix,
                                      lw_type expected_type)
{
    uint64_t pattern;
    unsigned count;
    if (!lw_parse_swizzle_pattern(suffix, &pattern, &count) || !count ||
        lw_is_pointer(source->type))
        return nullptr;
    for (unsigned i = 0; i < count; i++)
        if (lw_swizzle_source(pattern, i) >= lw_element_count(source->type))
            return nullptr;

    lw_type element = lw_element_type(source->type);
    for (bool is_broadcast = count == 1; is_broadcast && count < lw_element_count(expected_type);
         count++)
        pattern |= pattern << 4;
    lw_type type = lw_vector_type(element, count);
    if (!lw_is_vector(source->type))
        return lw_expand_splat_shorthand(user, source, type);
    if (count == 1) {
        lw_instruction *extract =
            insert_instruction_before(user, LW_OP_EXTRACT, element, source, 2);
        lw_set_operand(extract, 1, lw_constant(user->block->function, LW_I32, pattern));
        return extract;
    }
    lw_instruction *swizzle = insert_instruction_before(user, LW_OP_SWIZZLE, type, source, 1);
    swizzle->immediate.pattern = pattern;
    return swizzle;
}
