/* Differential testing of random OpenCL C, on the interpreter and every target, against clang's
 * code for the host. A failing kernel is shrunk, and written to the build directory.
 *
 * $LANEWISE_SEEDS and $LANEWISE_TARGET select what runs, as for test_random.c. */
#include "tests/frontend/opencl.h"
#include "tests/random/opencl/source.h"
#include "tests/support/files.h"

enum {
    DEFAULT_SEED_COUNT = 20,
    BATCH_SIZE = 40,
    STEP_LIMIT = 200000000,
};

/* Kernels that are compiled as one source file. */
typedef struct {
    lw_random_source source;
    unsigned count;
    lw_source_launch *launches, *expected;
    lw_spirv *spirv;
} batch;

static batch new_batch(unsigned count)
{
    return (batch){
        .source = {g_string_new(nullptr), g_string_new(nullptr), g_string_new(nullptr)},
        .count = count,
        .launches = g_aligned_alloc0(count, sizeof(lw_source_launch), 64),
        .expected = g_aligned_alloc0(count, sizeof(lw_source_launch), 64),
    };
}

static void clear_batch(batch *self)
{
    g_string_free(self->source.kernels, true);
    g_string_free(self->source.built_ins, true);
    g_string_free(self->source.callers, true);
    g_aligned_free(self->launches);
    g_aligned_free(self->expected);
    lw_spirv_free(self->spirv);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(batch, clear_batch)

static bool run_command(const char *const *command, GError **error)
{
    g_autofree char *messages = nullptr;
    return lw_test_run(command, nullptr, &messages) == 0 ||
           lw_fail(error, LW_ERROR_TOOL, "on the host, %s failed: %.2000s", command[0], messages);
}

static bool run_on_host(batch *self, GError **error)
{
    g_autofree char *directory = lw_test_get_source_path("tests/random/opencl/host");
    g_autofree char *driver = g_build_filename(directory, "main.c", nullptr);
    g_autofree char *text =
        g_strconcat("#include \"built_ins.cl\"\n", self->source.built_ins->str,
                    self->source.kernels->str, self->source.callers->str, nullptr);
    g_autofree char *source = lw_test_write_file("kernels.cl", text);
    g_autofree char *program = lw_test_get_temporary_path("kernels");
    g_autofree char *data = lw_test_get_temporary_path("launches");
    const char *compile[] = {"clang-15", "-w",   "-cl-no-stdinc", "-rdynamic", "-I",    directory,
                             source,     driver, "-lm",           "-o",        program, nullptr};
    size_t size = self->count * sizeof *self->launches;
    g_autofree char *results = nullptr;
    if (!g_file_set_contents(data, (char *)self->launches, (gssize)size, error) ||
        !run_command(compile, error) ||
        !run_command((const char *[]){program, data, nullptr}, error) ||
        !g_file_get_contents(data, &results, nullptr, error))
        return false;
    memcpy(self->expected, results, size);
    return true;
}

static bool read_source(batch *self, GError **error)
{
    const lw_read_options options = {
        .build_options = (const char *[]){"-w", "-cl-fp32-correctly-rounded-divide-sqrt", nullptr}};
    const GString *text = self->source.kernels;
    g_autoptr(GBytes) module =
        lw_compile_opencl(text->str, text->len, "random.cl", &options, error);
    self->spirv = module ? lw_spirv_open(&module, 1, "random.cl", error) : nullptr;
    return self->spirv != nullptr;
}

static bool launch_kernel(const char *target, const lw_module *module, const lw_kernel_info *kernel,
                          lw_source_launch *data, GError **error)
{
    const lw_argument arguments[] = {
        LW_BUFFER(data->output),
        LW_BUFFER(data->input),
        {LW_ARGUMENT_LOCAL, nullptr, sizeof(uint32_t) * LW_SOURCE_MAX_GROUP_SIZE},
        {LW_ARGUMENT_VALUE, data->input + LW_SOURCE_RECORD_OFFSET, kernel->arguments[3].size},
        {LW_ARGUMENT_VALUE, data->input + LW_SOURCE_FIRST_OFFSET, sizeof(int32_t)},
        {LW_ARGUMENT_VALUE, data->input + LW_SOURCE_SECOND_OFFSET, sizeof(int64_t)},
        {LW_ARGUMENT_VALUE, data->input + LW_SOURCE_THIRD_OFFSET, kernel->arguments[6].size},
    };
    lw_range range = {
        1, {(uint64_t)data->group_size * data->group_count}, {data->group_size}, {data->offset}};
    lw_launch launch = {range, arguments, G_N_ELEMENTS(arguments), .step_limit = STEP_LIMIT};
    const lw_options options = {.target = target, .observer.validate = true};
    g_autoptr(lw_executable) executable = lw_executable_from_module(module, &options, error);
    return executable && lw_executable_launch(executable, kernel->name, &launch, nullptr, error);
}

static bool compare_with_host(const char *target, const batch *self, unsigned number,
                              const lw_module *module, GError **error)
{
    unsigned count = 0;
    const lw_kernel_info *kernel = &lw_spirv_kernels(self->spirv, &count)[number];
    lw_source_launch actual = self->launches[number];
    if (!launch_kernel(target, module, kernel, &actual, error)) {
        g_prefix_error(error, "on %s: ", target);
        return false;
    }
    for (unsigned i = 0; i < G_N_ELEMENTS(actual.output); i++)
        if (actual.output[i] != self->expected[number].output[i])
            return lw_fail(error, LW_ERROR_FAULT,
                           "on %s: with %u groups of %u, word %u is %#" G_GINT64_MODIFIER
                           "x, expected %#" G_GINT64_MODIFIER "x",
                           target, actual.group_count, actual.group_size, i, actual.output[i],
                           self->expected[number].output[i]);
    return true;
}

static bool can_run(const char *target, bool has_doubles)
{
    const char *selected_target = g_getenv("LANEWISE_TARGET");
    lw_capabilities capabilities = {};
    lw_target_capabilities(&(lw_options){.target = target}, &capabilities, nullptr);
    return (!selected_target || g_str_equal(selected_target, target)) &&
           lw_test_can_run_kernels(target) &&
           !(has_doubles && capabilities.lacks[LW_OP_FLOAT_ADD] & LW_TYPE_BIT(LW_F64));
}

static bool check_kernel(const batch *self, unsigned number, GError **error)
{
    g_autofree char *name = g_strdup_printf("k%u", number);
    g_autoptr(lw_module) module = lw_spirv_translate(self->spirv, name, error);
    bool passed = module && compare_with_host(LW_INTERPRETER, self, number, module, error);
    for (unsigned i = 0; passed && lw_target_name_at(i); i++)
        if (can_run(lw_target_name_at(i), self->launches[number].has_doubles))
            passed = compare_with_host(lw_target_name_at(i), self, number, module, error);
    return passed;
}

/* On failure, saves the source to `path` unless that is null. */
static bool check_single_kernel(lw_choice_sequence *choices, const void *path, GError **error)
{
    g_auto(batch) self = new_batch(1);
    self.launches[0] = lw_add_random_kernel(&self.source, choices, 0);
    if (read_source(&self, error) && run_on_host(&self, error) && check_kernel(&self, 0, error))
        return true;
    if (path)
        CU_ASSERT_TRUE(g_file_set_contents(path, self.source.kernels->str, -1, nullptr));
    return false;
}

static bool check_seed(uint32_t seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    lw_choice_sequence choices = {g_array_new(false, false, sizeof(uint32_t)), random, 0};
    g_autoptr(GError) error = nullptr;
    g_autofree char *name = g_strdup_printf("random-%u.cl", seed);
    g_autofree char *path = lw_test_get_build_path(name);
    bool passed = check_single_kernel(&choices, nullptr, &error);
    if (!passed) {
        lw_shrink(&choices, check_single_kernel, nullptr, &error);
        check_single_kernel(&(lw_choice_sequence){.values = choices.values}, path, nullptr);
    }
    g_array_unref(choices.values);
    return LW_CHECK(passed, "seed %u: %s; see %s", seed, passed ? "" : error->message, path);
}

static void check_batch(uint32_t first, unsigned count)
{
    g_auto(batch) self = new_batch(count);
    for (unsigned i = 0; i < count; i++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(first + i);
        g_autoptr(GArray) values = g_array_new(false, false, sizeof(uint32_t));
        self.launches[i] =
            lw_add_random_kernel(&self.source, &(lw_choice_sequence){values, random, 0}, i);
    }
    g_autoptr(GError) error = nullptr;
    if (read_source(&self, &error) && run_on_host(&self, &error)) {
        for (unsigned i = 0; i < count; i++) {
            lw_print_seed_on_crash(first + i);
            if (!check_kernel(&self, i, nullptr))
                LW_CHECK(!check_seed(first + i), "seed %u fails only in its batch", first + i);
        }
        return;
    }
    for (unsigned i = 0; i < count; i++)
        check_seed(first + i);
    LW_CHECK_NO_ERROR(error);
}

LW_TEST(random_opencl_c_matches_the_host_compiler)
{
    if (!lw_test_needs_opencl() || !lw_test_needs_program("clang-15"))
        return;
    lw_seed_range seeds = lw_get_seed_range(DEFAULT_SEED_COUNT);
    for (uint32_t done = 0; done < seeds.count; done += BATCH_SIZE)
        check_batch(seeds.first + done, MIN(BATCH_SIZE, seeds.count - done));
}
