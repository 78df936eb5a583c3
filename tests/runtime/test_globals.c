/* An executable has one instance of each global, for all its kernels, variants and functions. */
#include "tests/support/runner.h"

#include <lanewise/lanewise.h>

#define GLOBALS                                                                                    \
    "global @counter = i32 [5]\n"                                                                  \
    "global @initial_pointer = address @counter\n"                                                 \
    "global @stored_pointer size 8 align 8\n"
/* Stores the address of @counter, and adds 1 to it through a relocated pointer. */
#define INCREMENT_BODY                                                                             \
    "(global* %out) {\n"                                                                           \
    "entry:\n"                                                                                     \
    "  store global* @stored_pointer, @counter\n"                                                  \
    "  %pointer = load global* @initial_pointer\n"                                                 \
    "  %old = load i32 %pointer\n"                                                                 \
    "  %new = add i32 %old, 1\n"                                                                   \
    "  store i32 %pointer, %new\n"                                                                 \
    "  store i32 %out, %new\n"                                                                     \
    "  return\n"                                                                                   \
    "}\n"
/* Doubles @counter through the stored address. */
#define DOUBLE_BODY                                                                                \
    "(global* %out) {\n"                                                                           \
    "entry:\n"                                                                                     \
    "  %pointer = load global* @stored_pointer\n"                                                  \
    "  %old = load i32 %pointer\n"                                                                 \
    "  %new = add i32 %old, %old\n"                                                                \
    "  store i32 @counter, %new\n"                                                                 \
    "  store i32 %out, %new\n"                                                                     \
    "  return\n"                                                                                   \
    "}\n"

static const char kernels[] =
    GLOBALS "kernel @increment" INCREMENT_BODY "kernel @double" DOUBLE_BODY;
static const char functions[] =
    GLOBALS "function @increment" INCREMENT_BODY "function @double" DOUBLE_BODY;
static const char mixed[] =
    GLOBALS "function @increment" INCREMENT_BODY "kernel @double" DOUBLE_BODY;

static void check_sequence(lw_executable *executable, const lw_module *module, const char *target)
{
    static const struct {
        const char *name;
        uint64_t global_offset; /* a large one selects another variant on the CPU */
        int32_t expected;
    } runs[] = {{"increment", 0, 6},
                {"double", 0, 12},
                {"increment", INT32_MAX, 13},
                {"double", INT32_MAX, 26}};
    for (unsigned i = 0; i < G_N_ELEMENTS(runs); i++) {
        g_autoptr(GError) error = nullptr;
        int32_t result = 0;
        lw_argument out = {LW_ARGUMENT_BUFFER, &result, sizeof result};
        lw_launch launch = {{1, {1}, {1}, {runs[i].global_offset}}, &out, .argument_count = 1};
        lw_call call = {&out, 1, .result_type = LW_VOID};
        if (lw_find_function(module, runs[i].name)->is_kernel)
            lw_executable_launch(executable, runs[i].name, &launch, nullptr, &error);
        else
            lw_executable_call(executable, runs[i].name, &call, nullptr, &error);
        if (LW_CHECK_NO_ERROR(error))
            LW_CHECK(result == runs[i].expected, "%s: run %u gave %d, expected %d", target, i,
                     result, runs[i].expected);
    }
}

static void check_target(const char *target, const char *header, const char *body)
{
    g_autoptr(GError) error = nullptr;
    g_autofree char *text = g_strconcat(header, body, nullptr);
    g_autoptr(lw_module) module = lw_parse_kir(text, strlen(text), "test", &error);
    /* The second executable starts from the initial values again. */
    for (unsigned i = 0; i < 2 && !error; i++) {
        g_autoptr(lw_executable) executable =
            lw_executable_from_module(module, &(lw_options){.target = target}, &error);
        if (executable)
            check_sequence(executable, module, target);
    }
    LW_CHECK_NO_ERROR(error);
}

LW_TEST(globals_are_shared_in_the_interpreter)
{
    check_target(LW_INTERPRETER, "", mixed);
    check_target(LW_INTERPRETER, "pointer_bits 32\n", functions);
}

LW_TEST(globals_are_shared_in_the_simulators)
{
    check_target("gen9", "", kernels);
    check_target("gen12lp", "", kernels);
    check_target("arcv2", "pointer_bits 32\n", functions);
}

LW_TEST(the_kernels_of_a_zebin_share_its_variables)
{
    g_autoptr(GError) error = nullptr;
    g_autoptr(lw_module) module = lw_parse_kir(kernels, strlen(kernels), "test", nullptr);
    g_autoptr(lw_program) program = lw_compile(module, &(lw_options){.target = "gen9"}, &error);
    g_autoptr(lw_executable) executable =
        program ? lw_executable_from_binary(lw_program_binary(program), nullptr, &error) : nullptr;
    if (LW_CHECK_NO_ERROR(error))
        check_sequence(executable, module, "a zebin");
}

LW_TEST(globals_are_shared_in_native_code)
{
    if (!lw_target_runs_kernels("host")) {
        lw_test_skip("this processor lacks AVX2");
        return;
    }
    check_target("host", "", kernels);
    check_target("host", "", functions);
    check_target("host", "", mixed);
}
