/* Cloning and comparison of modules. */
#include "ir/clone.h"
#include "ir/module.h"

#include <lanewise/text.h>
#include <lanewise/transform.h>

static lw_module *clone_globals(const lw_module *module)
{
    g_autoptr(lw_module) clone = lw_module_new(module->source_name);
    clone->pointer_bits = module->pointer_bits;
    for (unsigned i = 0; i < module->globals.count; i++) {
        const lw_global *global = module->globals.items[i];
        lw_global *copy =
            lw_add_global(clone, global->name, global->space, global->size, global->alignment);
        if (global->bytes)
            copy->bytes = lw_arena_copy(&clone->arena, global->bytes, global->size);
    }
    for (unsigned i = 0; i < module->globals.count; i++) {
        const lw_global *global = module->globals.items[i];
        for (unsigned k = 0; k < global->relocations.count; k++) {
            lw_relocation relocation = global->relocations.items[k];
            relocation.target = clone->globals.items[relocation.target->index];
            lw_list_push(&clone->arena, &clone->globals.items[i]->relocations, relocation);
        }
    }
    return g_steal_pointer(&clone);
}

/* `copies` maps the index of an original function to its copy. */
static lw_function *get_or_add_copy(lw_module *clone, lw_function **copies,
                                    const lw_function *function)
{
    if (copies[function->index])
        return copies[function->index];
    g_autoptr(lw_function) copy = lw_copy_function_for_module(function, clone);
    for (unsigned i = 0; i < copy->parameters.count; i++) {
        lw_parameter *parameter = &copy->parameters.items[i];
        parameter->type_name = lw_arena_string(&clone->arena, parameter->type_name);
    }
    copy->index = clone->functions.count;
    lw_list_push(&clone->arena, &clone->functions, copy);
    return copies[function->index] = g_steal_pointer(&copy);
}

/* Clones `roots`, which belong to `module`, and their transitive callees. */
static lw_module *clone_functions(const lw_module *module, const lw_function *const *roots,
                                  unsigned root_count)
{
    g_autoptr(lw_module) clone = clone_globals(module);
    lw_function **copies = lw_arena_new(&clone->arena, lw_function *, module->functions.count);
    for (unsigned i = 0; i < root_count; i++)
        get_or_add_copy(clone, copies, roots[i]);
    for (unsigned i = 0; i < clone->functions.count; i++)
        lw_for_each_block (block, clone->functions.items[i])
            lw_for_each_instruction (call, block)
                if (call->opcode == LW_OP_CALL)
                    call->immediate.callee = get_or_add_copy(clone, copies, call->immediate.callee);
    return g_steal_pointer(&clone);
}

lw_module *lw_clone_module(const lw_module *module)
{
    return clone_functions(module, (const lw_function *const *)module->functions.items,
                           module->functions.count);
}

lw_module *lw_extract_function(const lw_function *function)
{
    return clone_functions(function->module, &function, 1);
}

static char *print_without_names(const lw_module *module)
{
    g_autoptr(lw_module) clone = lw_clone_module(module);
    for (unsigned i = 0; i < clone->functions.count; i++) {
        lw_function *function = clone->functions.items[i];
        for (unsigned k = 0; k < function->parameters.count; k++)
            function->parameters.items[k].value->name = nullptr;
        lw_for_each_block (block, function) {
            block->name = nullptr;
            lw_for_each_instruction (instruction, block)
                instruction->name = nullptr;
        }
    }
    return lw_print_module(clone);
}

bool lw_are_modules_equal(const lw_module *one, const lw_module *other)
{
    g_autofree char *first = print_without_names(one);
    g_autofree char *second = print_without_names(other);
    return g_str_equal(first, second);
}
