#include "tests/support/runner.h"

#include <lanewise/lanewise.h>

enum {
    THREAD_COUNT = 4
};

static const char source[] = "kernel @ids(global* %out) {\n"
                             "entry:\n"
                             "  %id = global_id i32 0\n"
                             "  %bytes = shift_left i32 %id, 2\n"
                             "  %to = offset global* %out, %bytes\n"
                             "  store i32 %to, %id\n"
                             "  return\n"
                             "}\n"
                             "function @seven() -> i32 {\n"
                             "entry:\n"
                             "  return 7\n"
                             "}\n";

static lw_module *read_source(void)
{
    lw_module *module = lw_parse_kir(source, strlen(source), "source.kir", nullptr);
    CU_ASSERT_PTR_NOT_NULL_FATAL(module);
    return module;
}

static void count_pass(const lw_pass *, const lw_function *, void *count)
{
    g_atomic_int_inc((int *)count);
}

/* Returns `executable` if the results are correct, or else null. */
static void *launch_ids(void *executable)
{
    uint32_t ids[LW_LANES] = {};
    lw_launch launch = {
        .range = {.dimensions = 1, .global_size = {LW_LANES}},
        .arguments = &(lw_argument){LW_ARGUMENT_BUFFER, ids, sizeof ids},
        .argument_count = 1,
    };
    bool has_run = lw_executable_launch(executable, "ids", &launch, nullptr, nullptr);
    return has_run && ids[LW_LANES - 1] == LW_LANES - 1 ? executable : nullptr;
}

LW_TEST(a_kernel_is_compiled_once_when_threads_first_launch_it)
{
    g_autoptr(lw_module) module = read_source();
    int pass_count = 0;
    lw_options options = {.target = "gen9",
                          .function = "ids",
                          .observer = {.after_pass = count_pass, .data = &pass_count}};
    g_autoptr(lw_program) program = lw_compile(module, &options, nullptr);
    CU_ASSERT_FATAL(program && pass_count > 0);
    int single_compile_pass_count = pass_count;

    pass_count = 0;
    g_autoptr(lw_executable) executable = lw_executable_from_module(module, &options, nullptr);
    CU_ASSERT_FATAL(executable && pass_count == 0);
    GThread *threads[THREAD_COUNT];
    for (unsigned i = 0; i < THREAD_COUNT; i++)
        threads[i] = g_thread_new("launch", launch_ids, executable);
    for (unsigned i = 0; i < THREAD_COUNT; i++)
        CU_ASSERT_PTR_NOT_NULL(g_thread_join(threads[i]));
    CU_ASSERT_EQUAL(pass_count, single_compile_pass_count);
}

LW_TEST(a_call_must_match_the_function_signature)
{
    g_autoptr(lw_module) module = read_source();
    g_autoptr(lw_executable) executable =
        lw_executable_from_module(module, &(lw_options){.target = LW_INTERPRETER}, nullptr);
    int32_t result = 0;
    lw_call call = {.result_type = LW_I32, .result = &result};
    CU_ASSERT(lw_executable_call(executable, "seven", &call, nullptr, nullptr) && result == 7);

    static const char *const cases[][2] = {
        {"seven", "seven returns i32, not i8"},
        {"ids", "ids is a kernel, not a plain function"},
        {"eight", "there is no plain function named eight"},
    };
    call.result_type = LW_I8;
    for (unsigned i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = nullptr;
        CU_ASSERT_FALSE(lw_executable_call(executable, cases[i][0], &call, nullptr, &error));
        LW_CHECK_ERROR(error, cases[i][1]);
    }
}

LW_TEST(an_unrecognised_binary_is_rejected)
{
    g_autoptr(GBytes) bytes = g_bytes_new_static(source, sizeof source);
    g_autoptr(GError) error = nullptr;
    CU_ASSERT_PTR_NULL(lw_executable_from_binary(bytes, nullptr, &error));
    LW_CHECK_ERROR(error, "not a binary");
}
