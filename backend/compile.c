/* The compilation driver: the table of targets, and the steps that they share. */
#include "backend/program.h"
#include "ir/clone.h"
#include "ir/float_mode.h"
#include "ir/memory.h"
#include "ir/module.h"
#include "passes/passes.h"

extern const lw_target lw_arc_target;
extern const lw_target lw_x86_avx512_target, lw_x86_avx2_target, lw_x86_avx_target, lw_host_target;
extern const lw_target lw_gen9_target, lw_gen12lp_target;

static const lw_target *const targets[] = {
    &lw_gen9_target,    &lw_gen12lp_target, &lw_x86_avx512_target, &lw_x86_avx2_target,
    &lw_x86_avx_target, &lw_host_target,    &lw_arc_target,
};

const char *lw_target_name_at(unsigned index)
{
    return index < G_N_ELEMENTS(targets) ? targets[index]->name : nullptr;
}

const lw_target *lw_find_target(const char *name, GError **error)
{
    for (unsigned i = 0; i < G_N_ELEMENTS(targets); i++)
        if (g_strcmp0(targets[i]->name, name) == 0)
            return targets[i];

    g_autoptr(GString) known = g_string_new(nullptr);
    for (unsigned i = 0; i < G_N_ELEMENTS(targets); i++)
        g_string_append_printf(known, "%s%s", i ? ", " : "", targets[i]->name);
    lw_fail(error, LW_ERROR_INVALID, "there is no target named \"%s\"; there are %s",
            name ? name : "", known->str);
    return nullptr;
}

static bool check_product(const lw_options *options, GError **error)
{
    if (!options->product)
        return true;
    const char *target = lw_get_product_target(options->product, error);
    return target && (g_str_equal(target, options->target) ||
                      lw_fail(error, LW_ERROR_INVALID, "product %s requires target %s, not %s",
                              options->product, target, options->target));
}

bool lw_target_capabilities(const lw_options *options, lw_capabilities *capabilities,
                            GError **error)
{
    const lw_target *target = lw_find_target(options->target, error);
    *capabilities = (lw_capabilities){};
    return target && check_product(options, error) &&
           target->get_capabilities(target->variant, options, capabilities, error);
}

lw_module lw_shallow_copy_module(const lw_module *module)
{
    lw_module module_copy = *module;
    module_copy.arena = (lw_arena){};
    /* With no spare capacity, adding a global copies the list. */
    module_copy.globals.capacity = module_copy.globals.count;
    return module_copy;
}

lw_function *lw_prepare_function(lw_module *module_copy, const lw_function *function,
                                 const lw_capabilities *capabilities, const lw_observer *observer,
                                 GError **error)
{
    g_autoptr(lw_function) copy = lw_copy_function(function);
    copy->module = module_copy;
    if (!lw_run_passes(copy, lw_optimise_pipeline.passes, capabilities, observer, error) ||
        !lw_run_required_passes(copy, lw_lower_pipeline.passes, capabilities, observer, error))
        return nullptr;
    return g_steal_pointer(&copy);
}

/* The original functions to compile, without duplicates. */
typedef struct {
    LW_LIST(const lw_function *) functions;
    bool *is_listed;               /* by index */
    LW_LIST(lw_function *) copies; /* of `functions`, lowered */
    lw_arena arena;
} function_worklist;

static void clear_worklist(function_worklist *worklist)
{
    for (unsigned i = 0; i < worklist->copies.count; i++)
        lw_function_free(worklist->copies.items[i]);
    lw_arena_clear(&worklist->arena);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(function_worklist, clear_worklist)

static void add_to_worklist(function_worklist *worklist, const lw_function *function)
{
    if (function->first_block && !worklist->is_listed[function->index]) {
        worklist->is_listed[function->index] = true;
        lw_list_push(&worklist->arena, &worklist->functions, function);
    }
}

static bool supports_function(const lw_target *target, const lw_function *function)
{
    return function->is_kernel ? target->supports_kernels : target->supports_plain_functions;
}

/* If the module has kernels that the target supports, its other functions are compiled on their own
 * only when `name` selects one. */
static bool select_functions(const lw_module *module, const lw_target *target, const char *name,
                             function_worklist *worklist, GError **error)
{
    const lw_function *unsupported = nullptr;
    for (unsigned kernels = 2; kernels-- > 0 && !worklist->functions.count;) {
        for (unsigned i = 0; i < module->functions.count; i++) {
            const lw_function *function = module->functions.items[i];
            if (function->is_kernel != kernels ||
                (name ? !g_str_equal(function->name, name) : function->is_internal))
                continue;
            if (supports_function(target, function))
                add_to_worklist(worklist, function);
            else if (!unsupported)
                unsupported = function;
        }
    }
    if (worklist->functions.count)
        return true;
    if (unsupported)
        return lw_fail_at(error, LW_ERROR_UNSUPPORTED, unsupported, nullptr,
                          "%s is a %s, which the target %s does not compile", unsupported->name,
                          unsupported->is_kernel ? "kernel" : "plain function", target->name);
    return lw_fail(error, LW_ERROR_INVALID, "%s: there is no kernel or function %s%s",
                   module->source_name, name ? "named " : "to compile", name ? name : "");
}

static bool prepare_functions(lw_module *module_copy, const lw_compilation *compilation,
                              function_worklist *worklist, GError **error)
{
    for (unsigned i = 0; i < worklist->functions.count; i++) {
        const lw_function *original = worklist->functions.items[i];
        lw_list_push(&worklist->arena, &worklist->copies, nullptr); /* first, so no copy can leak */
        lw_function *copy = lw_prepare_function(module_copy, original, compilation->capabilities,
                                                &compilation->options->observer, error);
        if (!copy)
            return false;
        copy->index = original->index;
        lw_list_last(&worklist->copies) = copy;
        if (copy->is_kernel)
            continue;
        lw_for_each_block (block, copy)
            lw_for_each_instruction (instruction, block)
                if (instruction->opcode == LW_OP_CALL)
                    add_to_worklist(worklist, instruction->immediate.callee);
    }
    return true;
}

lw_program *lw_compile(const lw_module *module, const lw_options *options, GError **error)
{
    LW_RETURN_IF_OUT_OF_MEMORY(error, nullptr);
    LW_USE_DEFAULT_FLOAT_MODE;
    lw_capabilities capabilities;
    if (!lw_target_capabilities(options, &capabilities, error))
        return nullptr;
    const lw_target *target = lw_find_target(options->target, error);
    lw_module module_copy = lw_shallow_copy_module(module);
    LW_DEFER_ARENA_CLEAR(&module_copy.arena);
    g_autoptr(lw_program) program = g_new0(lw_program, 1);
    program->target = target;
    lw_compilation compilation = {.module = &module_copy,
                                  .options = options,
                                  .capabilities = &capabilities,
                                  .program = program};

    g_auto(function_worklist) worklist = {};
    worklist.is_listed = lw_arena_new(&worklist.arena, bool, module->functions.count);
    g_autoptr(GPtrArray) replacements =
        g_ptr_array_new_with_free_func((GDestroyNotify)lw_function_free);
    if (target->replace_functions)
        target->replace_functions(&module_copy, options, replacements);
    if (select_functions(module, target, options->function, &worklist, error) &&
        prepare_functions(&module_copy, &compilation, &worklist, error)) {
        compilation.functions = worklist.copies.items;
        compilation.function_count = worklist.copies.count;
        program->binary = target->compile(target->variant, &compilation, error);
    }
    return program->binary ? g_steal_pointer(&program) : nullptr;
}
