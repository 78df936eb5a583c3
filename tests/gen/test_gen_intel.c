/* Validates the simulator: the code of Intel's compiler must give the expected results on it. */
#include "runtime/gen/simulator.h"
#include "tests/support/corpus.h"
#include "tests/support/files.h"
#include "tests/support/intel.h"
#include "tests/support/runner.h"

#include <lanewise/launch_file.h>

static bool launch_on_simulator(const char *kernel, const lw_launch *launch, void *zebin,
                                GError **error)
{
    return lw_gen_simulate(zebin, kernel, launch, nullptr, error);
}

static bool check_launch_file(lw_zebin *zebin, const char *path, GError **error)
{
    g_autoptr(lw_launch_file) file = lw_launch_file_read(path, error);
    return file && lw_launch_file_run(file, launch_on_simulator, zebin, error) &&
           lw_launch_file_check(file, error);
}

static void run_self_checking_kernel(const lw_zebin *zebin, const char *name)
{
    enum {
        ITEM_COUNT = 144
    };
    int is_correct[ITEM_COUNT] = {};
    int64_t memory[ITEM_COUNT] = {};
    const lw_argument arguments[] = {{LW_ARGUMENT_BUFFER, is_correct, sizeof is_correct},
                                     {LW_ARGUMENT_BUFFER, memory, sizeof memory}};
    lw_launch launch = {
        {1, {ITEM_COUNT}, {48}, {1000}}, arguments, G_N_ELEMENTS(arguments), .step_limit = 0};
    if (!strcmp(name, "ids"))
        launch.range = (lw_range){3, {24, 3, 2}, {12, 3, 1}, {5, 6, 7}};
    g_autoptr(GError) error = nullptr;
    lw_gen_simulate(zebin, name, &launch, nullptr, &error);
    LW_CHECK_NO_ERROR(error);
    unsigned count = 0;
    for (unsigned i = 0; i < ITEM_COUNT; i++)
        count += is_correct[i] == 1;
    LW_CHECK(count == ITEM_COUNT, "%s: only %u work-items are correct", name, count);
}

static void run_features(lw_gen_platform platform, lw_intel_mode mode)
{
    g_auto(lw_arena) arena = {};
    g_autofree char *path = lw_test_get_source_path("tests/gen/features.cl");
    lw_zebin *zebin = lw_test_load_intel_zebin(&arena, path, platform, mode, nullptr);
    for (unsigned i = 0; zebin && i < zebin->kernels.count; i++)
        if (!g_str_has_prefix(zebin->kernels.items[i].name, "Intel_"))
            run_self_checking_kernel(zebin, zebin->kernels.items[i].name);
}

static void run_corpus(lw_gen_platform platform, lw_intel_mode mode)
{
    for (const lw_corpus_entry *entry = lw_test_get_corpus(); entry->name; entry++) {
        g_autofree char *source = lw_test_read_file(entry->source, nullptr);
        if (platform == LW_GEN12LP && strstr(source, "cl_khr_fp64"))
            continue; /* Gen12LP has no doubles */
        g_auto(lw_arena) arena = {};
        lw_zebin *zebin = lw_test_load_intel_zebin(&arena, entry->source, platform, mode, nullptr);
        for (char **path = entry->launch_files; zebin && *path; path++) {
            g_autoptr(GError) error = nullptr;
            bool is_correct = check_launch_file(zebin, *path, &error);
            LW_CHECK(is_correct, "%s: %s", *path, is_correct ? "" : error->message);
        }
    }
}

LW_TEST(gen9_simd16_stateless_code_gives_the_expected_results)
{
    run_corpus(LW_GEN9, LW_INTEL_SIMD16_STATELESS);
    run_features(LW_GEN9, LW_INTEL_SIMD16_STATELESS);
}

LW_TEST(gen9_default_code_gives_the_expected_results)
{
    run_corpus(LW_GEN9, LW_INTEL_DEFAULTS);
    run_features(LW_GEN9, LW_INTEL_DEFAULTS);
}

LW_TEST(gen12lp_simd16_stateless_code_gives_the_expected_results)
{
    run_corpus(LW_GEN12LP, LW_INTEL_SIMD16_STATELESS);
    run_features(LW_GEN12LP, LW_INTEL_SIMD16_STATELESS);
}

LW_TEST(gen12lp_default_code_gives_the_expected_results)
{
    run_corpus(LW_GEN12LP, LW_INTEL_DEFAULTS);
    run_features(LW_GEN12LP, LW_INTEL_DEFAULTS);
}
