/* Every workload and case gives its expected results at each stage, and on each target. */
#include "tests/support/corpus.h"
#include "tests/support/files.h"
#include "tests/support/runner.h"
#include "tests/support/targets.h"

#include <lanewise/lanewise.h>

/* How the SPIR-V is compiled and executed. */
typedef struct {
    const char *passes;            /* run first, if not null */
    const char *capability_target; /* whose capabilities `passes` get, if not null */
    const char *execution_target;  /* a target, or the interpreter */
    bool force_spills;
    bool is_stateless;
} configuration;

static bool launch_kernel(const char *kernel, const lw_launch *launch, void *executable,
                          GError **error)
{
    return lw_executable_launch(executable, kernel, launch, nullptr, error);
}

static bool run_passes(lw_module *module, const configuration *config, GError **error)
{
    lw_capabilities capabilities = {};
    const lw_options options = {.target = config->capability_target, .uses_binding_table = true};
    if (options.target && !lw_target_capabilities(&options, &capabilities, error))
        return false;
    g_autofree const lw_pass **passes = lw_parse_passes(config->passes, nullptr, error);
    return passes && lw_run_passes_on_module(module, passes, &capabilities,
                                             &(lw_observer){.validate = true}, error);
}

static bool check_entry(const lw_corpus_entry *entry, const configuration *config, GError **error)
{
    size_t size = 0;
    g_autofree char *spirv = lw_test_read_file(entry->spirv, &size);
    g_autoptr(lw_module) module = lw_read_spirv(spirv, size, entry->spirv, nullptr, error);
    if (!module || (config->passes && !run_passes(module, config, error)))
        return false;
    lw_options options = {.target = config->execution_target,
                          .observer.validate = true,
                          .force_spills = config->force_spills,
                          .uses_binding_table = !config->is_stateless};
    g_autoptr(lw_executable) executable = lw_executable_from_module(module, &options, error);
    if (!executable)
        return false;
    for (char **path = entry->launch_files; *path; path++) {
        g_autoptr(lw_launch_file) file = lw_launch_file_read(*path, error);
        if (!file || !lw_launch_file_run(file, launch_kernel, executable, error) ||
            !lw_launch_file_check(file, error))
            return false;
    }
    return true;
}

static void check_corpus(configuration config)
{
    if (!lw_test_can_run_kernels(config.execution_target))
        return;
    const char *target =
        config.capability_target ? config.capability_target : config.execution_target;
    for (const lw_corpus_entry *entry = lw_test_get_corpus(); entry->name; entry++) {
        g_autoptr(GError) error = nullptr;
        bool passed = entry->launch_files[0] && check_entry(entry, &config, &error);
        g_autofree char *source = lw_test_read_file(entry->source, nullptr);
        if (strstr(source, "double") && !lw_test_has_doubles(target))
            LW_CHECK_ERROR(error, "this target has no double precision");
        else
            LW_CHECK(passed, "%s for %s: %s", entry->name, target,
                     error ? error->message : "no launch files");
    }
}

LW_TEST(results_are_correct_before_any_pass)
{
    check_corpus((configuration){.execution_target = LW_INTERPRETER});
}

LW_TEST(results_are_correct_after_optimisation)
{
    check_corpus((configuration){.passes = "optimise", .execution_target = LW_INTERPRETER});
}

LW_TEST_EACH_TARGET(results_are_correct_after_lowering, lw_test_is_kernel_target)
{
    check_corpus((configuration){.passes = "optimise,lower",
                                 .capability_target = target,
                                 .execution_target = LW_INTERPRETER});
}

LW_TEST(results_are_correct_after_vectorisation)
{
    static const char *const targets[] = {nullptr, "x86-avx2", "x86-avx512"};
    for (unsigned i = 0; i < G_N_ELEMENTS(targets); i++)
        check_corpus((configuration){.passes = "optimise,lower,lanes",
                                     .capability_target = targets[i],
                                     .execution_target = LW_INTERPRETER});
}

LW_TEST_EACH_TARGET(machine_code_results_are_correct, lw_test_is_kernel_target)
{
    check_corpus((configuration){.execution_target = target});
}

LW_TEST_EACH_TARGET(machine_code_results_are_correct_with_forced_spills, lw_test_is_kernel_target)
{
    check_corpus((configuration){.execution_target = target, .force_spills = true});
}

static bool is_gen_target(const char *target)
{
    return g_str_has_prefix(target, "gen");
}

LW_TEST_EACH_TARGET(machine_code_results_are_correct_without_a_binding_table, is_gen_target)
{
    check_corpus((configuration){.execution_target = target, .is_stateless = true});
}
