/* The library inside the host's process: floating-point mode, threads and memory use. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for feenableexcept */
#include <lanewise/run.h>
#include <lanewise/text.h>

#include "tests/support/memory.h"
#include "tests/support/runner.h"

#include <fenv.h>

/* A literal and a folded sum that round, then a denormal and a division by zero at run time. */
static const char kernel[] = "kernel @main(global* %out) {\n"
                             "entry:\n"
                             "  %sum = float_add f32 0.7, 1e-9\n"
                             "  %tiny = load f32 %out\n"
                             "  %twice = float_add f32 %tiny, %tiny\n"
                             "  %huge = float_divide f32 %sum, 0.0\n"
                             "  %all = vector f32x4 %sum, %twice, %huge, 1e-45\n"
                             "  store f32x4 %out, %all\n"
                             "  return\n"
                             "}\n";
static const uint32_t expected[] = {0x3f333333, 2, 0x7f800000, 1};

static bool has_correct_results(const char *target)
{
    g_autoptr(lw_module) module = lw_parse_kir(kernel, strlen(kernel), "host.kir", nullptr);
    g_autoptr(lw_executable) executable =
        module ? lw_executable_from_module(module, &(lw_options){.target = target}, nullptr)
               : nullptr;
    alignas(16) uint32_t results[G_N_ELEMENTS(expected)] = {1};
    lw_launch launch = {{1, {1}, {1}, {0}},
                        &(lw_argument){LW_ARGUMENT_BUFFER, results, sizeof results},
                        .argument_count = 1};
    return executable && lw_executable_launch(executable, "main", &launch, nullptr, nullptr) &&
           memcmp(results, expected, sizeof results) == 0;
}

/* Returns the first target with incorrect results, or null. */
static const char *find_failing_target(void)
{
    for (unsigned i = 0; lw_target_name_at(i); i++)
        if (lw_test_can_run_kernels(lw_target_name_at(i)) &&
            !has_correct_results(lw_target_name_at(i)))
            return lw_target_name_at(i);
    return has_correct_results(LW_INTERPRETER) ? nullptr : LW_INTERPRETER;
}

LW_TEST(floating_point_mode_is_ignored_and_preserved)
{
    fesetround(FE_UPWARD);
    feenableexcept(FE_DIVBYZERO | FE_INVALID);
#ifdef __x86_64__
    const unsigned flush_denormals = 0x8040;
    __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | flush_denormals);
#endif
    const char *failing_target = find_failing_target();
    int rounding = fegetround();
    fesetenv(FE_DFL_ENV);
    LW_CHECK(!failing_target, "incorrect results on %s", failing_target);
    CU_ASSERT_EQUAL(rounding, FE_UPWARD);
}

static GBytes *compile_for_target(const lw_module *module, const char *target)
{
    g_autoptr(lw_program) program = lw_compile(module, &(lw_options){.target = target}, nullptr);
    return program ? g_bytes_ref(lw_program_binary(program)) : g_bytes_new(nullptr, 0);
}

static void *run_in_thread(void *module)
{
    for (unsigned iteration = 0; iteration < 10; iteration++)
        if (find_failing_target())
            return nullptr;
    return compile_for_target(module, "gen9");
}

LW_TEST(eight_threads_get_the_same_results_and_bytes)
{
    g_autoptr(lw_module) module = lw_parse_kir(kernel, strlen(kernel), "host.kir", nullptr);
    CU_ASSERT_PTR_NOT_NULL_FATAL(module);
    g_autoptr(GBytes) expected_binary = compile_for_target(module, "gen9");
    CU_ASSERT_TRUE(g_bytes_get_size(expected_binary) > 0);
    GThread *threads[8];
    for (unsigned i = 0; i < G_N_ELEMENTS(threads); i++)
        threads[i] = g_thread_new("host", run_in_thread, module);
    for (unsigned i = 0; i < G_N_ELEMENTS(threads); i++) {
        g_autoptr(GBytes) binary = g_thread_join(threads[i]);
        CU_ASSERT_TRUE(binary && g_bytes_equal(binary, expected_binary));
    }
}

#ifndef __SANITIZE_ADDRESS__ /* which quarantines freed memory, and detects leaks itself */
static bool run_cycle(const void *target)
{
    return has_correct_results(target);
}

LW_TEST(memory_is_constant_over_ten_thousand_cycles)
{
    lw_test_check_no_memory_growth(run_cycle,
                                   lw_target_runs_kernels("host") ? "host" : LW_INTERPRETER);
}
#endif
