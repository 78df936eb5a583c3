/* Modules, and the globals and functions in them. */
#include "ir/module.h"

#include "ir/memory.h"

lw_module *lw_module_new(const char *source_name)
{
    g_autoptr(lw_module) module = g_new0(lw_module, 1);
    module->source_name = lw_arena_string(&module->arena, source_name ? source_name : "<module>");
    module->pointer_bits = 64;
    return g_steal_pointer(&module);
}

void lw_module_free(lw_module *module)
{
    if (!module)
        return;
    for (unsigned i = 0; i < module->functions.count; i++)
        lw_function_free(module->functions.items[i]);
    lw_arena_clear(&module->arena);
    g_free(module);
}

lw_global *lw_add_global(lw_module *module, const char *name, lw_space space, uint64_t size,
                         uint32_t alignment)
{
    lw_global *global = lw_arena_new(&module->arena, lw_global, 1);
    *global = (lw_global){
        .name = lw_arena_string(&module->arena, name),
        .index = module->globals.count,
        .space = space,
        .size = size,
        .alignment = alignment,
    };
    lw_list_push(&module->arena, &module->globals, global);
    return global;
}

lw_function *lw_function_new(lw_module *module, const char *name, lw_type return_type)
{
    g_autoptr(lw_function) function = lw_allocate_array(lw_function, 1);
    function->name = lw_arena_string(&function->arena, name);
    function->module = module;
    function->return_type = return_type;
    return g_steal_pointer(&function);
}

void lw_function_free(lw_function *function)
{
    if (function)
        lw_arena_clear(&function->arena);
    g_free(function);
}

lw_function *lw_add_function(lw_module *module, const char *name, lw_type return_type)
{
    g_autoptr(lw_function) function = lw_function_new(module, name, return_type);
    function->index = module->functions.count;
    lw_list_push(&module->arena, &module->functions, function);
    return g_steal_pointer(&function);
}

lw_function *lw_add_kernel(lw_module *module, const char *name)
{
    lw_function *kernel = lw_add_function(module, name, LW_VOID);
    kernel->is_kernel = true;
    return kernel;
}

lw_function *lw_find_function(const lw_module *module, const char *name)
{
    for (unsigned i = 0; i < module->functions.count; i++)
        if (g_strcmp0(module->functions.items[i]->name, name) == 0)
            return module->functions.items[i];
    return nullptr;
}

void lw_keep_functions(lw_module *module, const bool *keep)
{
    unsigned kept_count = 0;
    for (unsigned i = 0; i < module->functions.count; i++) {
        lw_function *function = module->functions.items[i];
        if (keep[i]) {
            function->index = kept_count;
            module->functions.items[kept_count++] = function;
        } else {
            lw_function_free(function);
        }
    }
    module->functions.count = kept_count;
}

lw_parameter *lw_add_parameter(lw_function *function, lw_type type, const char *name)
{
    lw_value *value = lw_new_instruction(function, LW_OP_PARAMETER, type, 0);
    value->immediate.index = function->parameters.count;
    value->name = lw_arena_string(&function->arena, name);
    lw_list_push(&function->arena, &function->parameters, (lw_parameter){.value = value});
    return &lw_list_last(&function->parameters);
}

bool lw_fail_at(GError **error, lw_error_code code, const lw_function *function,
                const lw_value *value, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    const char *file = function->module->source_name;
    lw_location location = value && value->location.line ? value->location : function->location;
    if (!location.line)
        return lw_fail(error, code, "%s: in %s: %s", file, function->name, cause);
    return lw_fail(error, code, "%s:%u:%u: %s", file, location.line, MAX(location.column, 1),
                   cause);
}
