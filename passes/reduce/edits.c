/* The reducer's edits of single instructions, and its cleanups of a whole module. */
#include "passes/reduce/edits.h"

#include <lanewise/analysis.h>

bool lw_has_callers(const lw_function *function)
{
    const lw_module *module = function->module;
    for (unsigned i = 0; i < module->functions.count; i++) {
        if (!module->functions.items[i]->has_had[LW_OP_CALL])
            continue;
        lw_for_each_block (block, module->functions.items[i])
            lw_for_each_instruction (call, block)
                if (call->opcode == LW_OP_CALL && call->immediate.callee == function)
                    return true;
    }
    return false;
}

static bool is_void_statement(const lw_instruction *instruction, unsigned)
{
    return instruction->type == LW_VOID && !lw_has_property(instruction, LW_TERMINATOR);
}

static void remove_instruction(lw_instruction *instruction, unsigned)
{
    lw_remove(instruction);
}

static bool is_conditional_branch(const lw_instruction *instruction, unsigned)
{
    return !instruction->next && instruction->block->successors.count > 1;
}

static void fold_branch(lw_instruction *branch, unsigned keeps_last)
{
    lw_keep_only_successor(branch->block, keeps_last ? branch->block->successors.count - 1 : 0);
}

static bool has_operand_of_result_type(const lw_instruction *instruction, unsigned index)
{
    return index < instruction->operand_count &&
           lw_operand(instruction, index)->type == instruction->type;
}

static void replace_with_operand(lw_instruction *instruction, unsigned index)
{
    lw_replace(instruction, lw_operand(instruction, index));
}

static bool is_scalar_number(const lw_instruction *instruction, unsigned)
{
    lw_type type = instruction->type;
    return type != LW_VOID && !lw_is_pointer(type) && !lw_is_vector(type);
}

static void replace_with_constant(lw_instruction *instruction, unsigned number)
{
    lw_function *function = instruction->block->function;
    lw_type type = instruction->type;
    lw_replace(instruction, lw_is_float(type) ? lw_float_constant(function, type, number)
                                              : lw_constant(function, type, number));
}

/* No target passes an i1 to a kernel. */
static bool can_be_parameter(const lw_instruction *instruction, unsigned)
{
    lw_type type = instruction->type;
    const lw_function *function = instruction->block->function;
    return type != LW_VOID && !lw_is_pointer(type) &&
           (function->is_kernel ? lw_element_type(type) != LW_I1 : !lw_has_callers(function));
}

static void replace_with_parameter(lw_instruction *instruction, unsigned)
{
    lw_replace(instruction, lw_add_parameter(instruction->block->function, instruction->type,
                                             instruction->name ? instruction->name : "value")
                                ->value);
}

static bool has_scalar_parameter_operand(const lw_instruction *instruction, unsigned index)
{
    return index < instruction->operand_count &&
           lw_operand(instruction, index)->opcode == LW_OP_PARAMETER &&
           is_scalar_number(lw_operand(instruction, index), 0);
}

/* An earlier edit of the same range may have replaced the parameter already. */
static void replace_parameter_with_zero(lw_instruction *instruction, unsigned index)
{
    lw_value *operand = lw_operand(instruction, index);
    lw_replace(operand, lw_constant(instruction->block->function, operand->type, 0));
}

enum {
    OPTIONAL_FLAGS = LW_NO_SIGNED_WRAP | LW_NO_UNSIGNED_WRAP | LW_VOLATILE | LW_CONTRACT |
                     LW_RELAXED | LW_INEXACT,
};

static bool has_optional_flags(const lw_instruction *instruction, unsigned)
{
    return instruction->flags & OPTIONAL_FLAGS;
}

static void clear_optional_flags(lw_instruction *instruction, unsigned)
{
    instruction->flags &= ~OPTIONAL_FLAGS;
}

const lw_instruction_edit lw_instruction_edits[] = {
    {is_void_statement, remove_instruction, 0},
    {is_conditional_branch, fold_branch, 0},
    {is_conditional_branch, fold_branch, 1},
    {can_be_parameter, replace_with_parameter, 0},
    {has_operand_of_result_type, replace_with_operand, 0},
    {has_operand_of_result_type, replace_with_operand, 1},
    {has_operand_of_result_type, replace_with_operand, 2},
    {is_scalar_number, replace_with_constant, 0},
    {is_scalar_number, replace_with_constant, 1},
    {has_scalar_parameter_operand, replace_parameter_with_zero, 0},
    {has_scalar_parameter_operand, replace_parameter_with_zero, 1},
    {has_optional_flags, clear_optional_flags, 0},
    {},
};

/* Returns, by id, whether an instruction with an effect depends on each value. */
static bool *mark_live_values(const lw_function *function, lw_arena *arena)
{
    bool *is_live = lw_arena_new(arena, bool, function->value_count);
    lw_value_list worklist = {};
    lw_for_each_block (block, function)
        lw_for_each_instruction (instruction, block)
            if (lw_has_effect(instruction))
                lw_list_push(arena, &worklist, instruction);
    while (worklist.count) {
        const lw_value *value = lw_list_pop(&worklist);
        for (unsigned i = 0; !is_live[value->id] && i < value->operand_count; i++)
            lw_list_push(arena, &worklist, lw_operand(value, i));
        is_live[value->id] = true;
    }
    return is_live;
}

static void remove_dead_instructions(lw_module *module)
{
    g_auto(lw_arena) arena = {};
    for (unsigned i = 0; i < module->functions.count; i++) {
        const bool *is_live = mark_live_values(module->functions.items[i], &arena);
        lw_for_each_block (block, module->functions.items[i])
            lw_for_each_instruction (instruction, block)
                if (!is_live[instruction->id])
                    lw_remove(instruction);
    }
}

static void merge_blocks(lw_module *module)
{
    for (unsigned i = 0; i < module->functions.count; i++)
        for (lw_block *block = module->functions.items[i]->first_block; block; block = block->next)
            while (block->last->opcode == LW_OP_JUMP &&
                   block->successors.items[0]->predecessors.count == 1)
                lw_merge_with_successor(block);
}

static void remove_unused_parameters(lw_module *module)
{
    g_auto(lw_arena) arena = {};
    for (unsigned i = 0; i < module->functions.count; i++) {
        lw_function *function = module->functions.items[i];
        if (lw_has_callers(function))
            continue;
        lw_users users = lw_find_users(function, &arena);
        unsigned kept_count = 0;
        for (unsigned k = 0; k < function->parameters.count; k++) {
            lw_parameter parameter = function->parameters.items[k];
            if (lw_use_count(&users, parameter.value)) {
                parameter.value->immediate.index = kept_count;
                function->parameters.items[kept_count++] = parameter;
            }
        }
        function->parameters.count = kept_count;
    }
}

static void remove_unused_globals(lw_module *module)
{
    bool *is_used = lw_arena_new(&module->arena, bool, module->globals.count);
    for (unsigned i = 0; i < module->functions.count; i++)
        lw_for_each_block (block, module->functions.items[i])
            lw_for_each_instruction (instruction, block)
                for (unsigned k = 0; k < instruction->operand_count; k++)
                    if (lw_operand(instruction, k)->opcode == LW_OP_ADDRESS)
                        is_used[lw_operand(instruction, k)->immediate.global->index] = true;
    for (unsigned i = 0; i < module->globals.count; i++)
        for (unsigned k = 0; k < module->globals.items[i]->relocations.count; k++)
            is_used[module->globals.items[i]->relocations.items[k].target->index] = true;
    unsigned kept_count = 0;
    for (unsigned i = 0; i < module->globals.count; i++) {
        if (is_used[i]) {
            module->globals.items[i]->index = kept_count;
            module->globals.items[kept_count++] = module->globals.items[i];
        }
    }
    module->globals.count = kept_count;
}

/* A declared property makes the validator reject the edits that break it. Those of a masked kernel
 * are part of its semantics. */
static void clear_properties(lw_module *module)
{
    for (unsigned i = 0; i < module->functions.count; i++)
        if (!(module->functions.items[i]->forms & LW_FORM_MASKED))
            module->functions.items[i]->forms = 0;
}

lw_module_cleanup *const lw_module_cleanups[] = {
    clear_properties,         remove_dead_instructions, merge_blocks,
    remove_unused_parameters, remove_unused_globals,    nullptr,
};
