/* Differential testing of random IR against the interpreter, on every target and after random pass
 * orders. A failing program is shrunk, and written to the build directory as a .kir file.
 *
 * LANEWISE_SEEDS=FIRST:COUNT replaces the default seeds. */
#include <lanewise/run.h>
#include <lanewise/text.h>
#include <lanewise/validate.h>

#include "ir/text/plan.h"
#include "tests/random/object.h"
#include "tests/random/program.h"
#include "tests/support/runner.h"
#include "tests/support/targets.h"

enum {
    DEFAULT_SEED_COUNT = 150,
    DETERMINISM_SEED_STRIDE = 25, /* the determinism test uses every 25th seed */
    STEP_LIMIT = 200000000,
};

/* How to compile and run a program. The reference is the interpreter on the unmodified IR. */
typedef struct {
    lw_options options;
    lw_random_profile profile;
    uint32_t plan_seed;            /* non-zero: force a random vectorisation plan */
    bool checks_vectoriser;        /* interpret the IR after a random prefix of the vectoriser */
    uint32_t pass_seed;            /* if not 0, random passes run first */
    const char *capability_target; /* whose capabilities they get; null for the defaults */
    bool checks_determinism;       /* compile the generic code twice, and run nothing */
    bool uses_object;
} configuration;

static bool execute_module(const lw_module *module, const configuration *config,
                           const lw_launch *launch, const lw_call *call, GError **error)
{
    g_autoptr(lw_executable) executable =
        lw_executable_from_module(module, &config->options, error);
    lw_statistics statistics = {};
    return executable && (config->profile.is_kernel
                              ? lw_executable_launch(executable, "main", launch, &statistics, error)
                              : lw_executable_call(executable, "main", call, &statistics, error));
}

/* Returns the output buffer, followed by a plain function's result. */
static GBytes *run_program(const lw_random_program *program, const configuration *config,
                           GError **error)
{
    const lw_argument *output = &program->arguments[0];
    g_autofree uint8_t *bytes = memcpy(g_malloc0(output->size + 8), output->data, output->size);
    lw_argument arguments[LW_RANDOM_MAX_ARGUMENTS];
    for (unsigned i = 0; i < program->argument_count; i++) {
        arguments[i] = program->arguments[i];
        size_t offset = (uintptr_t)arguments[i].data - (uintptr_t)output->data;
        if (offset < output->size)
            arguments[i].data = bytes + offset;
    }

    lw_launch launch = {program->range, arguments, program->argument_count, STEP_LIMIT,
                        .follows_fused_thread = true};
    lw_call call = {.arguments = arguments,
                    .argument_count = program->argument_count,
                    .result_type = LW_I64,
                    .result = bytes + output->size,
                    .step_limit = STEP_LIMIT};
    if (!(config->uses_object
              ? lw_launch_from_object(program->module, &config->options, &launch, error)
              : execute_module(program->module, config, &launch, &call, error)))
        return nullptr;
    return g_bytes_new_take(g_steal_pointer(&bytes), output->size + 8);
}

/* Any order is legal, because the pass manager establishes the properties that a pass requires.
 * Passes that need or produce masked IR must come last, and are tested with the x86 targets. */
static bool run_random_passes(lw_module *module, const configuration *config, GError **error)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(config->pass_seed);
    int pass_count = 0;
    while (lw_pass_at(pass_count))
        pass_count++;
    const lw_pass *passes[13] = {};
    for (unsigned i = 0; i + 1 < G_N_ELEMENTS(passes);) {
        passes[i] = lw_pass_at(g_rand_int_range(random, 0, pass_count));
        i += !((passes[i]->needs | passes[i]->makes) & (LW_FORM_MASKED | LW_FORM_WHOLE_GROUP));
    }
    lw_capabilities capabilities = {};
    lw_options options = config->options;
    options.target = config->capability_target;
    if (options.target && !lw_target_capabilities(&options, &capabilities, error))
        return false;
    /* The CPU runtime changes these two capabilities when it specialises a kernel. */
    if (config->profile.is_kernel && capabilities.lanes.count > 1) {
        capabilities.has_32_bit_ids = g_rand_boolean(random);
        if (g_rand_int_range(random, 0, 3) == 0)
            capabilities.lanes.count = 1;
    }
    return lw_run_passes_on_module(module, passes, &capabilities, &options.observer, error);
}

static void force_random_plan(lw_module *module, uint32_t seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(GString) text = g_string_new(nullptr);
    static const char *const choices[][4] = {
        {"layout=items", "layout=elements", "layout=iterations", "layout=scalar"},
        {"width=2", "width=4", "width=8", "width=16"},
        {"dimension=0", "dimension=1", "dimension=1", "dimension=2"},
        {"fold_rows=0", "fold_rows=1", "fold_rows=1", "fold_rows=1"},
        {"interleave=1", "interleave=2", "interleave=2", "interleave=4"},
        {"prefetch=0", "prefetch=1", "prefetch=1", "prefetch=1"},
    };
    for (unsigned i = 0; i < G_N_ELEMENTS(choices); i++)
        if (g_rand_int_range(random, 0, i ? 2 : 5))
            g_string_append_printf(text, "%s%s", text->len ? "," : "",
                                   choices[i][g_rand_int_range(random, 0, 4)]);
    for (unsigned i = 0; i < module->functions.count; i++)
        if (module->functions.items[i]->is_kernel)
            CU_ASSERT_TRUE(
                lw_parse_plan(text->str, "plan", &module->functions.items[i]->plan, nullptr));
}

/* Uses the capabilities of a CPU target at any vector width. Half of the runs stop early. */
static bool run_vectoriser_prefix(lw_module *module, const configuration *config, GError **error)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(~config->plan_seed);
    lw_capabilities capabilities;
    if (!lw_target_capabilities(&(lw_options){.target = config->capability_target}, &capabilities,
                                error))
        return false;
    capabilities.lanes.min_count = 0;
    capabilities.has_32_bit_ids = g_rand_boolean(random);
    capabilities.memory[LW_SPACE_GLOBAL].offset_bits = capabilities.has_32_bit_ids ? 32 : 64;
    g_autofree const lw_pass **passes = lw_parse_passes("optimise,lower,lanes", nullptr, error);
    int first = 0, end = 0;
    for (; passes[end]; end++)
        first = passes[end] == lw_find_pass("plan_vectors") ? end : first;
    if (g_rand_boolean(random))
        passes[g_rand_int_range(random, first + 1, end)] = nullptr;
    for (unsigned i = 0; i < module->functions.count; i++)
        if (module->functions.items[i]->is_kernel &&
            !lw_run_passes(module->functions.items[i], passes, &capabilities,
                           &config->options.observer, error))
            return false;
    return true;
}

static bool transform_module(lw_module *module, const configuration *config, GError **error)
{
    if (config->plan_seed)
        force_random_plan(module, config->plan_seed);
    if (config->checks_vectoriser)
        return run_vectoriser_prefix(module, config, error);
    return !config->pass_seed || run_random_passes(module, config, error);
}

static bool compare_outputs(GBytes *expected, GBytes *actual, GError **error)
{
    size_t size = 0;
    const uint8_t *expected_bytes = g_bytes_get_data(expected, &size),
                  *actual_bytes = g_bytes_get_data(actual, nullptr);
    for (size_t i = 0; i < size; i++)
        if (expected_bytes[i] != actual_bytes[i])
            return lw_fail(error, LW_ERROR_FAULT, "result mismatch: byte %zu is %#x, expected %#x",
                           i, actual_bytes[i], expected_bytes[i]);
    return true;
}

/* The first module stays allocated, so that the second has different addresses. */
static bool check_determinism(lw_choice_sequence *choices, const configuration *config,
                              GError **error)
{
    choices->position = 0;
    g_autoptr(lw_module) first_module =
        lw_generate_random_program(choices, &config->profile).module;
    choices->position = 0;
    g_autoptr(lw_module) second_module =
        lw_generate_random_program(choices, &config->profile).module;
    g_autoptr(lw_program) first = lw_compile(first_module, &config->options, error);
    g_autoptr(lw_program) second =
        first ? lw_compile(second_module, &config->options, error) : nullptr;
    return second && (g_bytes_equal(lw_program_binary(first), lw_program_binary(second)) ||
                      lw_fail(error, LW_ERROR_FAULT,
                              "two compilations of one program gave different binaries"));
}

static bool check_program(lw_choice_sequence *choices, const void *data, GError **error)
{
    const configuration *config = data;
    if (config->checks_determinism)
        return check_determinism(choices, config, error);
    choices->position = 0;
    lw_random_program program = lw_generate_random_program(choices, &config->profile);
    g_autoptr(lw_module) module = program.module;
    const configuration reference = {.options.target = LW_INTERPRETER, .profile = config->profile};
    g_autoptr(GBytes) expected =
        lw_validate(module, error) ? run_program(&program, &reference, error) : nullptr;
    if (!expected) {
        g_prefix_error(error, "in the reference run: ");
        return false;
    }
    if (!transform_module(module, config, error))
        return false;
    g_autoptr(GBytes) actual = run_program(&program, config, error);
    return actual && compare_outputs(expected, actual, error);
}

static char *write_module(const lw_module *module, const configuration *config, uint32_t seed,
                          const char *stage)
{
    g_autofree char *text = lw_print_module(module);
    g_autofree char *name = g_strdup_printf(
        "random-%s-%s-%u%s.kir", config->capability_target ? config->capability_target : "default",
        config->options.target, seed, stage);
    char *path = lw_test_get_build_path(name);
    CU_ASSERT_TRUE(g_file_set_contents(path, text, -1, nullptr));
    return path;
}

static char *save_failing_program(lw_choice_sequence *choices, const configuration *config,
                                  uint32_t seed)
{
    choices->position = 0;
    lw_random_program program = lw_generate_random_program(choices, &config->profile);
    g_autoptr(lw_module) module = program.module;
    char *path = write_module(module, config, seed, "");
    if ((config->pass_seed || config->plan_seed) && transform_module(module, config, nullptr))
        g_free(write_module(module, config, seed, "-after-passes"));
    return path;
}

/* Covers each multiplier option, with and without LL64, and sometimes forces a strategy. */
static lw_arc_options choose_arc_options(uint32_t seed)
{
    static const uint8_t mpy_options[] = {9, 0, 2, 7, 8, 9, 9, 8, 7, 5, 1};
    lw_arc_options options = {mpy_options[seed % G_N_ELEMENTS(mpy_options)], seed % 7 < 4,
                              LW_ARC_BY_OPTION};
    if (options.mpy_option >= 7 && seed % 5 < 2)
        options.strategy = options.mpy_option > 7 && seed % 5 ? LW_ARC_WITH_MACD : LW_ARC_WITH_MAC;
    return options;
}

static bool check_seed(configuration config, uint32_t seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    lw_choice_sequence choices = {g_array_new(false, false, sizeof(uint32_t)), random, 0};
    lw_print_seed_on_crash(seed);
    config.options.force_spills = seed % 3 == 0;
    config.options.uses_binding_table = seed % 7 < 4;
    config.uses_object =
        seed % 5 == 0 && config.profile.is_kernel && g_str_has_prefix(config.options.target, "x86");
    config.options.arc = choose_arc_options(seed);
    bool is_cpu_kernel = config.profile.is_kernel && g_str_has_prefix(config.options.target, "x86");
    config.plan_seed = config.checks_vectoriser || (is_cpu_kernel && seed % 2) ? seed + 1 : 0;
    config.pass_seed = config.pass_seed || (seed % 4 == 0 && !config.checks_determinism &&
                                            !config.checks_vectoriser)
                           ? seed + 1
                           : 0;
    g_autoptr(GError) error = nullptr;
    g_autofree char *path = nullptr;
    bool passed = check_program(&choices, &config, &error);
    if (!passed) {
        choices.random = nullptr;
        lw_shrink(&choices, check_program, &config, &error);
        path = save_failing_program(&choices, &config, seed);
    }
    g_array_unref(choices.values);
    return LW_CHECK(passed, "seed %u on %s%s%s%s%s: %s; see %s", seed, config.options.target,
                    config.uses_object ? ", from an object" : "",
                    config.options.force_spills ? ", spills forced" : "",
                    config.plan_seed ? ", with a forced plan" : "",
                    config.pass_seed ? ", after random passes" : "", passed ? "" : error->message,
                    path);
}

static void check_seeds(configuration config)
{
    lw_seed_range seeds = lw_get_seed_range(DEFAULT_SEED_COUNT);
    for (uint32_t seed = seeds.first; seed < seeds.first + seeds.count && check_seed(config, seed);)
        seed += config.checks_determinism ? DETERMINISM_SEED_STRIDE : 1;
}

static configuration make_configuration(const char *target, bool is_kernel)
{
    bool is_arc = g_str_equal(target, "arcv2");
    return (configuration){
        .options = {.target = target, .observer.validate = true},
        .capability_target = g_str_equal(target, LW_INTERPRETER) ? nullptr : target,
        .profile = {.is_kernel = is_kernel,
                    .has_floats = !is_arc,
                    .has_doubles = !is_arc && lw_test_has_doubles(target),
                    .has_vectors = true,
                    .pointer_bits = is_arc ? 32 : 64},
    };
}

static void check_pass_orders(const char *target)
{
    for (unsigned is_kernel = 0; is_kernel < 2; is_kernel++) {
        configuration config = make_configuration(target, is_kernel);
        config.options.target = LW_INTERPRETER;
        config.pass_seed = 1;
        check_seeds(config);
    }
}

static bool is_any_target(const char *)
{
    return true;
}

LW_TEST(random_pass_orders_preserve_semantics_with_default_capabilities)
{
    check_pass_orders(LW_INTERPRETER);
}

LW_TEST_EACH_TARGET(random_pass_orders_preserve_semantics, is_any_target)
{
    check_pass_orders(target);
}

static bool is_cpu_target(const char *target)
{
    return g_str_has_prefix(target, "x86") && lw_test_is_kernel_target(target);
}

LW_TEST_EACH_TARGET(vectorised_ir_matches_scalar_ir, is_cpu_target)
{
    configuration config = make_configuration(target, true);
    config.options.target = LW_INTERPRETER;
    config.checks_vectoriser = true;
    check_seeds(config);
}

LW_TEST_EACH_TARGET(kernels_match_the_interpreter, lw_test_is_kernel_target)
{
    if (lw_test_can_run_kernels(target))
        check_seeds(make_configuration(target, true));
}

LW_TEST_EACH_TARGET(plain_functions_match_the_interpreter, lw_test_is_function_target)
{
    if (lw_test_can_run_functions(target))
        check_seeds(make_configuration(target, false));
}

LW_TEST_EACH_TARGET(compilation_is_deterministic, is_any_target)
{
    configuration config = make_configuration(target, lw_test_is_kernel_target(target));
    config.checks_determinism = true;
    check_seeds(config);
}
