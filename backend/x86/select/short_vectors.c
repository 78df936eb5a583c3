/* The legal operations on short vectors, and the dispatch to their selectors. split_vectors
 * scalarises the other operations. */
#include "backend/x86/select/short_vectors.h"

bool lw_x86_avx2_has_vector_operation(const lw_instruction *instruction)
{
    lw_type type = instruction->type, first = lw_operand(instruction, 0)->type;
    switch (lw_opcodes[instruction->opcode].signature) {
    case LW_SIGNATURE_FLOAT_UNARY:
    case LW_SIGNATURE_FLOAT_BINARY:
    case LW_SIGNATURE_FLOAT_TERNARY:
    case LW_SIGNATURE_FLOAT_COMPARE:
    case LW_SIGNATURE_SELECT:
    case LW_SIGNATURE_BITCAST:
    case LW_SIGNATURE_VECTOR:
    case LW_SIGNATURE_BLEND:
        return true;
    case LW_SIGNATURE_EXTRACT:
    case LW_SIGNATURE_INSERT:
        return lw_only_moves_elements(instruction) ||
               (lw_element_bits(first) == 32 && lw_x86_get_vector_bytes(first) <= LW_XMM_BYTES &&
                lw_operand(instruction, instruction->operand_count - 1)->type == LW_I32);
    case LW_SIGNATURE_SWIZZLE:
        return lw_x86_get_element_bytes(type) == lw_x86_get_element_bytes(first) &&
               lw_is_vector(type);
    case LW_SIGNATURE_COMPARE:
        return !lw_x86_is_mask(first);
    default:
        return lw_x86_get_integer_form(instruction->opcode, type) ||
               lw_x86_has_avx2_integer_sequence(instruction->opcode, type) ||
               lw_x86_has_short_conversion(instruction);
    }
}

bool lw_x86_avx_has_vector_operation(const lw_instruction *instruction)
{
    if (instruction->opcode == LW_OP_FLOAT_MULTIPLY_ADD)
        return instruction->flags & LW_CONTRACT;
    return lw_x86_avx2_has_vector_operation(instruction) &&
           !lw_x86_has_avx2_integer_sequence(instruction->opcode, instruction->type);
}

/* Dword extracts and inserts with a variable index. */

static void select_variable_extract(lw_x86_selector *self, const lw_instruction *extract)
{
    lw_virtual_register vector = lw_x86_get_vector(self, lw_operand(extract, 0), 0);
    lw_virtual_register element = LW_X86(
        self, VPERMILPS_BY, .vvvv = vector,
        .rm = lw_x86_make_register_source(lw_x86_get_vector(self, lw_operand(extract, 1), 0)));
    if (lw_is_float(extract->type))
        lw_x86_get_selected(self, extract)->parts[0] = element;
    else
        lw_x86_get_selected(self, extract)->scalar = LW_X86(self, VMOVD_TO, .reg = element);
}

static lw_virtual_register broadcast_dword(lw_x86_selector *self, const lw_value *scalar)
{
    return LW_X86(self, VPSHUFD,
                  .rm = lw_x86_make_register_source(lw_x86_get_vector(self, scalar, 0)));
}

static lw_virtual_register select_variable_insert(lw_x86_selector *self,
                                                  const lw_instruction *insert)
{
    static const uint32_t indices[] = {0, 1, 2, 3};
    lw_virtual_register mask =
        LW_X86(self, VPCMPEQD, .vvvv = broadcast_dword(self, lw_operand(insert, 2)),
               .rm = lw_x86_make_pool_source(&self->cursor, indices, sizeof indices));
    lw_x86_source element =
        lw_x86_make_register_source(broadcast_dword(self, lw_operand(insert, 1)));
    return lw_x86_build_blend(self, false, mask, element,
                              lw_x86_get_vector(self, lw_operand(insert, 0), 0));
}

static void select_bitcast(lw_x86_selector *self, const lw_instruction *cast)
{
    const lw_value *operand = lw_operand(cast, 0);
    lw_x86_value *selected = lw_x86_get_selected(self, cast);
    if (!lw_is_vector(cast->type) && !lw_is_float(cast->type)) {
        selected->scalar = LW_X86_AS(self, lw_x86_is_wide(cast) ? LW_X86_VMOVQ_TO : LW_X86_VMOVD_TO,
                                     .reg = lw_x86_get_vector(self, operand, 0));
    } else if (lw_is_vector(cast->type) && lw_is_vector(operand->type)) {
        lw_x86_source source = lw_x86_get_vector_source(self, operand, 0);
        selected->parts[0] = source.value;
        if (source.in_memory && !source.element_size)
            lw_x86_record_memory_source(self, cast, source);
    } else {
        selected->parts[0] = lw_x86_get_vector(self, operand, 0);
    }
}

static lw_virtual_register select_operation(lw_x86_selector *self,
                                            const lw_instruction *instruction)
{
    lw_x86_idiom idiom = lw_x86_match_idiom(instruction);
    if (idiom.form)
        return lw_x86_build_short_binary(self, idiom.form, idiom.left, idiom.right);
    switch (lw_opcodes[instruction->opcode].signature) {
    case LW_SIGNATURE_FLOAT_UNARY:
    case LW_SIGNATURE_FLOAT_BINARY:
    case LW_SIGNATURE_FLOAT_TERNARY:
        return lw_x86_select_float(self, instruction, 0);
    case LW_SIGNATURE_COMPARE:
    case LW_SIGNATURE_FLOAT_COMPARE:
        return lw_x86_select_short_comparison(self, instruction);
    case LW_SIGNATURE_SELECT:
        return lw_x86_select_short_blend(self, instruction);
    case LW_SIGNATURE_INSERT:
        return select_variable_insert(self, instruction);
    default:
        if (lw_operand(instruction, 0)->type != instruction->type)
            return lw_x86_select_short_conversion(self, instruction);
        return lw_x86_is_mask(instruction->type) ? lw_x86_select_short_mask_logic(self, instruction)
                                                 : lw_x86_select_short_integer(self, instruction);
    }
}

bool lw_x86_select_short_vector(lw_x86_selector *self, const lw_instruction *instruction)
{
    if (lw_is_access(instruction))
        lw_x86_select_vector_access(self, instruction);
    else if (!lw_x86_avx2_has_vector_operation(instruction))
        return false;
    else if (lw_only_moves_elements(instruction))
        lw_x86_select_shuffle(self, instruction);
    else if (instruction->opcode == LW_OP_EXTRACT)
        select_variable_extract(self, instruction);
    else if (instruction->opcode == LW_OP_BITCAST)
        select_bitcast(self, instruction);
    else
        return (lw_x86_get_selected(self, instruction)->parts[0] =
                    select_operation(self, instruction));
    return true;
}
