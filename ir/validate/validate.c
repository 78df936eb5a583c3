/* Runs the stages of the validator, and checks function signatures, globals and names. */
#include "ir/bits.h"
#include "ir/hash_map.h"
#include "ir/memory.h"
#include "ir/text/plan.h"
#include "ir/validate/validator.h"

#include <lanewise/analysis.h>
#include <lanewise/validate.h>

static const char *find_aggregate_error(const lw_function *function, const lw_parameter *parameter)
{
    if (parameter->result_size &&
        (parameter->value->type != lw_pointer_type(LW_SPACE_PRIVATE) || parameter->by_value_size))
        return "is a result, so it must be private* and not by_value";
    if (parameter->result_size &&
        (parameter != function->parameters.items || function->return_type != LW_VOID))
        return "is a result, so it must be the first parameter of a function with no return type";
    uint32_t size = MAX(parameter->by_value_size, parameter->result_size);
    if (parameter->has_members && !size)
        return "has members, so it must be by_value or a result";
    for (unsigned i = 0; i < parameter->members.count; i++) {
        lw_member member = parameter->members.items[i];
        if (!lw_is_valid_type(member.type))
            return "has a member with an invalid type";
        if ((uint64_t)member.offset + lw_type_size(function->module, member.type) > size)
            return "has a member that ends beyond the size of the aggregate";
    }
    return nullptr;
}

static const char *find_parameter_error(const lw_function *function, const lw_parameter *parameter)
{
    lw_type type = parameter->value->type;
    bool may_be_by_value =
        type == lw_pointer_type(LW_SPACE_PRIVATE) || type == lw_pointer_type(LW_SPACE_ARGUMENT);
    if (!lw_is_valid_type(type))
        return "has no valid type";
    if (!lw_is_pointer(type) && (parameter->is_restrict || parameter->alignment))
        return "is not a pointer, so it cannot be restrict, by_value or aligned";
    if (parameter->alignment && !lw_is_power_of_two(parameter->alignment))
        return "has an alignment that is not a power of two";
    if (parameter->by_value_size && !may_be_by_value)
        return "is by_value, so it must be private* or argument*";
    if (function->is_kernel && may_be_by_value && !parameter->by_value_size)
        return "must be by_value, since the host cannot pass a private* or argument* to a kernel";
    return find_aggregate_error(function, parameter);
}

static bool check_header(lw_validator *self)
{
    const lw_function *function = self->function;
    const uint32_t *size = function->required_local_size;
    if (function->return_type && !lw_is_valid_type(function->return_type))
        return lw_report_invalid(self, nullptr, "the return type is not valid");
    if (function->is_kernel && function->return_type)
        return lw_report_invalid(self, nullptr, "a kernel cannot return a value");
    if (function->is_kernel && !function->first_block)
        return lw_report_invalid(self, nullptr, "a kernel needs a body");
    if ((size[0] || size[1] || size[2]) && !(function->is_kernel && size[0] && size[1] && size[2]))
        return lw_report_invalid(self, nullptr,
                                 "local_size is valid only on a kernel, and must be non-zero");
    const char *field = lw_find_invalid_plan_field(function);
    if (field)
        return lw_report_invalid(self, nullptr, "%s is out of range in the plan or launch facts",
                                 field);
    if (function->plan.specified && !function->is_kernel)
        return lw_report_invalid(self, nullptr, "a plan is valid only on a kernel");
    if (lw_has_one_lane(function->plan.layout) && function->plan.width > 1 &&
        function->forms & LW_FORM_MASKED)
        return lw_report_invalid(self, nullptr, "layout=%s needs width=1, not %u",
                                 function->plan.layout == LW_LAYOUT_SCALAR ? "scalar" : "elements",
                                 function->plan.width);
    for (unsigned i = 0; i < function->parameters.count; i++) {
        const lw_parameter *parameter = &function->parameters.items[i];
        const char *message = find_parameter_error(function, parameter);
        if (message)
            return lw_report_invalid(self, parameter->value, "the parameter %s %s",
                                     lw_get_value_name(self, parameter->value), message);
    }
    return true;
}

/* The builder finds more common subexpressions when dominators are valid, and loop analysis
 * reorders the blocks. Both are restored, so that validation never changes the generated code. */
static bool check_with_analyses(lw_validator *self)
{
    lw_function *function = self->function;
    bool had_dominators = function->has_dominators, had_loops = function->has_loops;
    bool is_valid = lw_check_dominance(self) && lw_check_forms(self);
    if (function->has_dominators != had_dominators || function->has_loops != had_loops) {
        function->has_dominators = function->has_loops = false;
        if (had_dominators)
            lw_require_dominators(function);
    }
    return is_valid;
}

bool lw_validate_function(lw_function *function, GError **error)
{
    LW_RETURN_IF_OUT_OF_MEMORY(error, false);
    g_auto(lw_arena) scratch = {};
    lw_validator self = {
        .function = function,
        .arena = &scratch,
        .error = error,
        .values = lw_arena_new(&scratch, const lw_value *, function->value_count),
        .blocks = lw_arena_new(&scratch, const lw_block *, function->block_count),
        .order_indices = lw_arena_new(&scratch, uint32_t, function->value_count),
    };
    if (!lw_check_structure(&self) || !check_header(&self))
        return false;
    lw_for_each_block (block, function)
        lw_for_each_instruction (instruction, block)
            if (!lw_check_types(&self, instruction))
                return false;
    return !function->first_block || check_with_analyses(&self);
}

static const char *find_relocation_error(const lw_module *module, const lw_global *global)
{
    unsigned width = module->pointer_bits / 8;
    g_auto(lw_arena) arena = {};
    lw_hash_map offsets = lw_create_hash_map(&arena, g_direct_hash, g_direct_equal);
    for (unsigned i = 0; i < global->relocations.count; i++) {
        const lw_relocation *relocation = &global->relocations.items[i];
        const lw_global *target = relocation->target;
        if (!target || target->index >= module->globals.count ||
            module->globals.items[target->index] != target)
            return "contains the address of a global that is not in the module";
        if (target->space == LW_SPACE_LOCAL)
            return "contains an address in local memory";
        if (global->size < width || relocation->offset > global->size - width)
            return "has a relocation past its end";
        for (unsigned byte = 0; byte < width; byte++)
            if (!lw_hash_map_insert(&offsets, GSIZE_TO_POINTER(relocation->offset + byte),
                                    relocation))
                return "has relocations that overlap";
    }
    return nullptr;
}

static const char *find_global_error(const lw_module *module, const lw_global *global)
{
    if (global->space != LW_SPACE_CONSTANT && global->space != LW_SPACE_GLOBAL &&
        global->space != LW_SPACE_LOCAL)
        return "must be in constant, global or local memory";
    if (!lw_is_power_of_two(global->alignment))
        return "has an alignment that is not a power of two";
    if (global->space == LW_SPACE_LOCAL && (global->bytes || global->relocations.count))
        return "is in local memory, so it cannot have data";
    return find_relocation_error(module, global);
}

static bool check_names_and_globals(const lw_module *module, GError **error)
{
    g_auto(lw_arena) arena = {};
    lw_hash_map names = lw_create_string_map(&arena);
    for (unsigned i = 0; i < module->globals.count + module->functions.count; i++) {
        const lw_global *global = i < module->globals.count ? module->globals.items[i] : nullptr;
        const char *name =
            global ? global->name : module->functions.items[i - module->globals.count]->name;
        const char *message = !name                                     ? "has no name"
                              : !lw_hash_map_insert(&names, name, name) ? "is defined twice"
                              : global ? find_global_error(module, global)
                                       : nullptr;
        if (message)
            return lw_fail(error, LW_ERROR_INVALID, "%s: @%s %s",
                           module->source_name ? module->source_name : "<module>", name ? name : "",
                           message);
    }
    return true;
}

/* Any function in a module that has a kernel may use work-item queries and barriers. A check based
 * on the call graph would let inlining make a valid module invalid. */
static bool check_kernel_only_instructions(const lw_module *module, GError **error)
{
    for (unsigned i = 0; i < module->functions.count; i++)
        if (module->functions.items[i]->is_kernel)
            return true;
    for (unsigned i = 0; i < module->functions.count; i++) {
        lw_validator self = {.function = module->functions.items[i], .error = error};
        lw_for_each_block (block, self.function) {
            lw_for_each_instruction (instruction, block) {
                lw_signature signature = lw_opcodes[instruction->opcode].signature;
                if (signature == LW_SIGNATURE_WORK_ITEM || signature == LW_SIGNATURE_QUERY ||
                    instruction->opcode == LW_OP_BARRIER)
                    return lw_report_invalid(
                        &self, instruction,
                        "the instruction is valid only in a module that has a kernel");
            }
        }
    }
    return true;
}

bool lw_validate(lw_module *module, GError **error)
{
    LW_RETURN_IF_OUT_OF_MEMORY(error, false);
    if (module->pointer_bits != 32 && module->pointer_bits != 64)
        return lw_fail(error, LW_ERROR_INVALID, "pointers have 32 or 64 bits, not %u",
                       module->pointer_bits);
    if (!check_names_and_globals(module, error))
        return false;
    for (unsigned i = 0; i < module->functions.count; i++)
        if (!lw_validate_function(module->functions.items[i], error))
            return false;
    return check_kernel_only_instructions(module, error);
}
