/* Checks dominance, and the IR properties (lw_form) that a function declares. */
#include "ir/text/syntax.h"
#include "ir/validate/validator.h"

#include <lanewise/analysis.h>

static bool is_reachable(const lw_block *block)
{
    return block->position != LW_UNREACHABLE;
}

static bool is_available(const lw_validator *self, const lw_instruction *user, unsigned index)
{
    const lw_value *value = lw_operand(user, index);
    const lw_block *use_block = lw_block_of_use(user, index);
    if (value->block == use_block)
        return user->opcode == LW_OP_PHI ||
               self->order_indices[value->id] < self->order_indices[user->id];
    return !value->block || !is_reachable(use_block) ||
           (is_reachable(value->block) && lw_dominates(value->block, use_block));
}

bool lw_check_dominance(lw_validator *self)
{
    lw_require_dominators(self->function);
    lw_for_each_block (block, self->function)
        lw_for_each_instruction (user, block)
            for (unsigned i = 0; i < user->operand_count; i++)
                if (!is_available(self, user, i))
                    return lw_report_invalid(self, user,
                                             "the definition of %s does not dominate its use in %s",
                                             lw_get_value_name(self, lw_operand(user, i)),
                                             lw_get_block_name(self, lw_block_of_use(user, i)));
    return true;
}

static bool report_form_violation(lw_validator *self, lw_form form, const lw_value *value,
                                  const char *cause)
{
    return lw_report_invalid(self, value, "the declared form %s is violated: %s",
                             lw_find_keyword_text(lw_form_keywords, form), cause);
}

static bool is_vector_operation(const lw_instruction *instruction)
{
    switch (instruction->opcode) {
    case LW_OP_LOAD:
    case LW_OP_BITCAST:
    case LW_OP_VECTOR:
    case LW_OP_CALL:
        return false;
    case LW_OP_EXTRACT:
        return !lw_is_constant(lw_operand(instruction, 1));
    case LW_OP_SWIZZLE:
        return true;
    default:
        return lw_is_vector(instruction->type);
    }
}

static bool uses_value_outside_its_loop(const lw_instruction *user)
{
    for (unsigned i = 0; i < user->operand_count; i++) {
        const lw_block *source = lw_operand(user, i)->block, *use_block = lw_block_of_use(user, i);
        if (source && is_reachable(use_block) && source->loop &&
            !lw_loop_contains(source->loop, use_block))
            return true;
    }
    return false;
}

static bool check_instruction(lw_validator *self, const lw_instruction *instruction)
{
    unsigned forms = self->function->forms;
    lw_opcode opcode = instruction->opcode;
    if (forms & LW_FORM_NO_CALLS && opcode == LW_OP_CALL && self->function->is_kernel)
        return report_form_violation(self, LW_FORM_NO_CALLS, instruction, "there is a call");
    if (forms & LW_FORM_NO_SWITCH && opcode == LW_OP_SWITCH)
        return report_form_violation(self, LW_FORM_NO_SWITCH, instruction, "there is a switch");
    if (forms & LW_FORM_SINGLE_RETURN &&
        (opcode == LW_OP_UNREACHABLE || (opcode == LW_OP_RETURN && instruction->block->next)))
        return report_form_violation(self, LW_FORM_SINGLE_RETURN, instruction,
                                     "only a return in the last block may end the function");
    if (forms & LW_FORM_SCALAR && self->function->is_kernel &&
        self->function->plan.layout != LW_LAYOUT_ELEMENTS && is_vector_operation(instruction))
        return report_form_violation(self, LW_FORM_SCALAR, instruction,
                                     "the instruction operates on a vector");
    if (forms & LW_FORM_CLOSED_LOOPS && uses_value_outside_its_loop(instruction))
        return report_form_violation(self, LW_FORM_CLOSED_LOOPS, instruction,
                                     "an operand is used outside its loop without an exit phi");
    return true;
}

static bool is_non_dedicated_exit(const lw_block *block)
{
    const lw_loop *innermost_exited_loop = nullptr;
    for (unsigned i = 0; i < block->predecessors.count; i++) {
        const lw_block *from = block->predecessors.items[i];
        if (is_reachable(from) && from->loop && !lw_loop_contains(from->loop, block) &&
            (!innermost_exited_loop || from->loop->depth > innermost_exited_loop->depth))
            innermost_exited_loop = from->loop;
    }
    for (unsigned i = 0; innermost_exited_loop && i < block->predecessors.count; i++) {
        const lw_block *from = block->predecessors.items[i];
        if (is_reachable(from) && !lw_loop_contains(innermost_exited_loop, from))
            return true;
    }
    return false;
}

static bool check_simple_loops(lw_validator *self)
{
    for (unsigned i = 0; i < self->function->order.count; i++) {
        const lw_block *block = self->function->order.items[i];
        bool is_header = lw_is_loop_header(block);
        const char *violation = is_header && !block->loop->preheader ? "has no preheader"
                                : is_header && !block->loop->latch   ? "has more than one back edge"
                                : is_non_dedicated_exit(block)
                                    ? "is a loop exit with a predecessor outside the loop"
                                    : nullptr;
        if (violation) {
            g_autofree char *cause =
                g_strdup_printf("%s %s", lw_get_block_name(self, block), violation);
            return report_form_violation(self, LW_FORM_SIMPLE_LOOPS, block->first, cause);
        }
    }
    return true;
}

static bool check_shared_arguments(lw_validator *self)
{
    for (unsigned i = 0; self->function->is_kernel && i < self->function->parameters.count; i++) {
        const lw_value *parameter = self->function->parameters.items[i].value;
        if (lw_is_vector(parameter->type) || parameter->type == lw_pointer_type(LW_SPACE_PRIVATE))
            return report_form_violation(self, LW_FORM_SHARED_ARGUMENTS, parameter,
                                         "a parameter is a vector or private*");
    }
    return true;
}

bool lw_check_forms(lw_validator *self)
{
    lw_function *function = self->function;
    if (function->forms & (LW_FORM_REDUCIBLE | LW_FORM_SIMPLE_LOOPS | LW_FORM_CLOSED_LOOPS))
        lw_require_loops(function);
    if (function->forms & LW_FORM_REDUCIBLE && function->is_irreducible)
        return report_form_violation(self, LW_FORM_REDUCIBLE, nullptr,
                                     "a cycle has more than one entry block");
    lw_for_each_block (block, function)
        lw_for_each_instruction (instruction, block)
            if (!check_instruction(self, instruction))
                return false;
    return (!(function->forms & LW_FORM_SIMPLE_LOOPS) || check_simple_loops(self)) &&
           (!(function->forms & LW_FORM_SHARED_ARGUMENTS) || check_shared_arguments(self));
}
