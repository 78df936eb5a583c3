#include "passes/vectors/vectors.h"

#include "ir/analysis/elements.h"

bool lw_has_legal_vectors(const lw_function *function, const lw_pass_context *context)
{
    if ((function->is_kernel && !context->capabilities->keeps_kernel_vectors) ||
        !context->capabilities->vector_bytes)
        return false;
    lw_for_each_block (block, function)
        lw_for_each_instruction (instruction, block)
            for (unsigned i = 0; i < instruction->operand_count; i++)
                if (lw_keeps_vector(function, context->capabilities,
                                    lw_operand(instruction, i)->type))
                    return true;
    return false;
}

/* The legality query gets a placeholder instruction, whose operands are in no block. */
bool lw_keeps_operation_at_width(const lw_capabilities *capabilities, const lw_instruction *model,
                                 unsigned width)
{
    lw_value operands[3] = {}, placeholder = *model;
    for (unsigned i = 0; i < model->operand_count; i++)
        operands[i] =
            (lw_value){.opcode = LW_OP_PARAMETER,
                       .type = lw_vector_type(lw_element_type(lw_operand(model, i)->type), width)};
    placeholder.type = lw_vector_type(lw_element_type(model->type), width);
    placeholder.operands = (lw_value *[]){&operands[0], &operands[1], &operands[2]};
    return lw_keeps_operation(capabilities, &placeholder);
}

lw_value *lw_build_from_elements(lw_builder *builder, lw_value *const *elements, unsigned count)
{
    lw_value *source = nullptr;
    uint64_t pattern = 0;
    for (unsigned i = 0; i < count; i++) {
        lw_element origin = lw_trace_element(elements[i], 0);
        if (origin.value->opcode == LW_OP_UNDEFINED)
            origin.index = i;
        else if (lw_element_count(origin.value->type) != count ||
                 (source && source != origin.value))
            return lw_build_vector(builder, elements, count);
        else
            source = origin.value;
        pattern |= (uint64_t)origin.index << 4 * i;
    }
    return source ? lw_build_swizzle(builder, source, pattern, count)
                  : lw_build_vector(builder, elements, count);
}
