/* Selects the runner for a target, and compiles each function lazily, on its first use. */
#include "runtime/runner.h"

#include "ir/float_mode.h"
#include "ir/interpreter/interpreter.h"
#include "ir/memory.h"
#include "ir/signature.h"
#include "runtime/cpu/image.h"

#include <lanewise/cpu.h>
#include <lanewise/interpreter.h>

static const lw_runner *const runners[] = {
    &lw_gen_runner,
    &lw_cpu_runner,
    &lw_cpu_function_runner,
    &lw_arc_runner,
};

/* Machine code that is ready to run. */
typedef struct {
    const lw_runner *runner;
    lw_program *program; /* null for a binary from a file */
    GBytes *binary;
    void *code;
} loaded_code;

struct lw_executable {
    const lw_runner *runner;          /* null for the interpreter */
    const lw_runner *function_runner; /* `runner`, unless the target has another for calls */

    /* Either a loaded binary, */
    loaded_code *binary_code;
    /* or a module and its compiled code, by function index. */
    const lw_module *module;
    lw_options options;
    GMutex compile_mutex;
    loaded_code **function_codes;
    unsigned function_count;
    /* If the module has writable globals, one of these holds the variables of all its functions. */
    lw_image *native_globals;
    lw_global_memory *simulated_globals;
};

static const lw_runner *find_runner(const char *target)
{
    for (unsigned i = 0; i < G_N_ELEMENTS(runners); i++)
        if (runners[i]->supports_target(target))
            return runners[i];
    return nullptr;
}

static const lw_runner *find_function_runner(const char *target)
{
    for (unsigned i = 0; i < G_N_ELEMENTS(runners); i++)
        if (runners[i]->call && runners[i]->supports_target(target))
            return runners[i];
    return find_runner(target);
}

static const lw_runner *find_binary_runner(const void *bytes, size_t size)
{
    for (unsigned i = 0; i < G_N_ELEMENTS(runners); i++)
        if (runners[i]->recognises_binary && runners[i]->recognises_binary(bytes, size))
            return runners[i];
    return nullptr;
}

bool lw_target_runs_kernels(const char *target)
{
    const lw_runner *runner = find_runner(target);
    return runner ? runner->launch != nullptr : g_str_equal(target, LW_INTERPRETER);
}

bool lw_target_runs_functions(const char *target)
{
    const lw_runner *runner = find_function_runner(target);
    return runner ? runner->call != nullptr : g_str_equal(target, LW_INTERPRETER);
}

bool lw_is_binary(const void *bytes, size_t size)
{
    return find_binary_runner(bytes, size) != nullptr;
}

static void unload_code(loaded_code *loaded)
{
    if (!loaded)
        return;
    if (loaded->code)
        loaded->runner->unload(loaded->code);
    g_bytes_unref(loaded->binary);
    g_clear_pointer(&loaded->program, lw_program_free);
    g_free(loaded);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(loaded_code, unload_code)

/* Takes ownership of `program`. */
static loaded_code *load_code(const lw_runner *runner, GBytes *binary, lw_program *program,
                              const lw_global_memory *globals, const char *target, GError **error)
{
    g_autoptr(loaded_code) loaded = g_new(loaded_code, 1);
    *loaded = (loaded_code){runner, program, g_bytes_ref(binary), nullptr};
    loaded->code = runner->load(binary, globals, target, error);
    return loaded->code ? g_steal_pointer(&loaded) : nullptr;
}

static lw_executable *create_executable(const lw_runner *runner)
{
    lw_executable *executable = g_new0(lw_executable, 1);
    executable->runner = executable->function_runner = runner;
    g_mutex_init(&executable->compile_mutex);
    return executable;
}

void lw_executable_free(lw_executable *executable)
{
    if (!executable)
        return;
    unload_code(executable->binary_code);
    for (unsigned i = 0; i < executable->function_count; i++)
        unload_code(executable->function_codes[i]);
    g_free(executable->function_codes);
    lw_image_free(executable->native_globals);
    lw_global_memory_free(executable->simulated_globals);
    g_mutex_clear(&executable->compile_mutex);
    lw_thread_pool_unref(executable->options.pool);
    g_free((char *)executable->options.target);
    g_free(executable);
}

static bool allocate_globals(lw_executable *executable, GError **error)
{
    if (!lw_has_writable_globals(executable->module))
        return true;
    if (executable->runner && executable->runner->open)
        executable->native_globals = lw_image_load_globals(executable->module, error);
    else
        executable->simulated_globals = lw_global_memory_new(executable->module, error);
    return executable->native_globals || executable->simulated_globals;
}

lw_executable *lw_executable_from_module(const lw_module *module, const lw_options *options,
                                         GError **error)
{
    LW_RETURN_IF_OUT_OF_MEMORY(error, nullptr);
    const lw_runner *runner = nullptr;
    if (g_strcmp0(options->target, LW_INTERPRETER) != 0) {
        lw_capabilities unused;
        if (!lw_target_capabilities(options, &unused, error))
            return nullptr;
        runner = find_runner(options->target);
        if (!runner) {
            lw_fail(error, LW_ERROR_UNSUPPORTED, "this machine cannot run code for %s",
                    options->target);
            return nullptr;
        }
    }
    g_autoptr(lw_executable) executable = create_executable(runner);
    executable->function_runner = find_function_runner(options->target);
    executable->module = module;
    executable->options = *options;
    executable->options.target = g_strdup(options->target);
    executable->options.product = nullptr; /* only a binary's note depends on it */
    executable->options.uses_portable_printf = true;
    executable->options.pool =
        options->pool ? lw_thread_pool_ref(options->pool) : lw_thread_pool_new(0);
    executable->function_codes = lw_allocate_array(loaded_code *, module->functions.count);
    executable->function_count = module->functions.count;
    return allocate_globals(executable, error) ? g_steal_pointer(&executable) : nullptr;
}

lw_executable *lw_executable_from_binary(GBytes *binary, const char *target, GError **error)
{
    LW_RETURN_IF_OUT_OF_MEMORY(error, nullptr);
    const lw_runner *runner =
        find_binary_runner(g_bytes_get_data(binary, nullptr), g_bytes_get_size(binary));
    if (!runner) {
        lw_fail(error, LW_ERROR_INVALID, "this is not a binary that Lanewise can run");
        return nullptr;
    }
    if (target && !runner->supports_target(target)) {
        lw_fail(error, LW_ERROR_INVALID, "this binary is not for the target %s", target);
        return nullptr;
    }
    g_autoptr(lw_executable) executable = create_executable(runner);
    executable->binary_code = load_code(runner, binary, nullptr, nullptr, target, error);
    return executable->binary_code ? g_steal_pointer(&executable) : nullptr;
}

static const char *get_function_kind_name(bool is_kernel)
{
    return is_kernel ? "kernel" : "plain function";
}

static const lw_function *find_entry_point(const lw_module *module, const char *name,
                                           bool is_kernel, GError **error)
{
    const lw_function *function = lw_find_function(module, name);
    if (function && function->first_block && function->is_kernel == is_kernel)
        return function;
    if (function && function->first_block)
        lw_fail_at(error, LW_ERROR_INVALID, function, nullptr, "%s is a %s, not a %s", name,
                   get_function_kind_name(!is_kernel), get_function_kind_name(is_kernel));
    else
        lw_fail(error, LW_ERROR_INVALID, "%s: there is no %s named %s", module->source_name,
                get_function_kind_name(is_kernel), name);
    return nullptr;
}

/* `function` is null when the executable is a binary. */
static const loaded_code *get_or_compile_code(lw_executable *executable,
                                              const lw_function *function, GError **error)
{
    if (!function)
        return executable->binary_code;
    [[maybe_unused]] g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&executable->compile_mutex);
    loaded_code **slot = &executable->function_codes[function->index];
    const lw_runner *runner =
        function->is_kernel ? executable->runner : executable->function_runner;
    if (!*slot && runner->open) {
        loaded_code opened = {runner, .code = runner->open(function, &executable->options,
                                                           executable->native_globals, error)};
        *slot = opened.code ? g_memdup2(&opened, sizeof opened) : nullptr;
    } else if (!*slot) {
        lw_options options = executable->options;
        options.function = function->name;
        lw_program *program = lw_compile(executable->module, &options, error);
        if (program)
            *slot = load_code(runner, lw_program_binary(program), program,
                              executable->simulated_globals, options.target, error);
    }
    return *slot;
}

bool lw_executable_launch(lw_executable *executable, const char *kernel, const lw_launch *launch,
                          lw_statistics *statistics, GError **error)
{
    LW_RETURN_IF_OUT_OF_MEMORY(error, false);
    LW_USE_DEFAULT_FLOAT_MODE;
    const lw_function *function = nullptr;
    if (executable->module &&
        !(function = find_entry_point(executable->module, kernel, true, error)))
        return false;
    if (!executable->runner)
        return lw_interpret_kernel_with_globals(function, executable->simulated_globals, launch,
                                                statistics, error);
    if (!executable->runner->launch)
        return lw_fail(error, LW_ERROR_UNSUPPORTED,
                       "cannot launch %s: this target runs plain functions only", kernel);
    if (function && !lw_check_arguments(function, launch->arguments, launch->argument_count, error))
        return false;
    const loaded_code *loaded = get_or_compile_code(executable, function, error);
    return loaded && executable->runner->launch(loaded->code, kernel, launch, statistics, error);
}

bool lw_executable_call(lw_executable *executable, const char *name, const lw_call *call,
                        lw_statistics *statistics, GError **error)
{
    LW_RETURN_IF_OUT_OF_MEMORY(error, false);
    LW_USE_DEFAULT_FLOAT_MODE;
    const lw_function *function = nullptr;
    if (executable->module &&
        !(function = find_entry_point(executable->module, name, false, error)))
        return false;
    if (function && function->return_type != call->result_type)
        return lw_fail_at(error, LW_ERROR_INVALID, function, nullptr, "%s returns %s, not %s", name,
                          lw_type_name(function->return_type).text,
                          lw_type_name(call->result_type).text);
    if (!executable->runner)
        return lw_interpret_function_with_globals(
            function, executable->simulated_globals, call->arguments, call->argument_count,
            call->result, call->step_limit, statistics, error);
    if (!executable->function_runner->call)
        return lw_fail(error, LW_ERROR_UNSUPPORTED, "cannot call %s: this target runs kernels only",
                       name);
    if (function && !lw_check_arguments(function, call->arguments, call->argument_count, error))
        return false;
    const loaded_code *loaded = get_or_compile_code(executable, function, error);
    return loaded && loaded->runner->call(loaded->code, name, call, statistics, error);
}
