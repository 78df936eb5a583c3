/* Runs the self-checking programs of language/ on every engine, and has spirv-val check the SPIR-V.
 */
#include "tests/frontend/opencl.h"
#include "tests/support/files.h"

static GBytes *compile_file(const char *name, const lw_read_options *options)
{
    g_autofree char *directory = lw_test_get_source_path("tests/frontend/language");
    g_autofree char *path = g_build_filename(directory, name, nullptr);
    size_t size;
    g_autofree char *text = lw_test_read_file(path, &size);
    g_autoptr(GError) error = nullptr;
    GBytes *spirv = lw_compile_opencl(text, size, path, options, &error);
    if (!LW_CHECK_NO_ERROR(error) || !lw_test_needs_program("spirv-val"))
        return spirv;
    g_autofree char *output = lw_test_get_temporary_path("module.spv");
    g_autofree char *messages = nullptr;
    CU_ASSERT_TRUE(g_file_set_contents(output, g_bytes_get_data(spirv, nullptr),
                                       (gssize)g_bytes_get_size(spirv), nullptr));
    int status = lw_test_run((const char *[]){"spirv-val", output, nullptr}, nullptr, &messages);
    LW_CHECK(status == 0, "%s: %s", name, messages);
    return spirv;
}

static void run_kernel_file(const char *name)
{
    if (!lw_test_needs_opencl())
        return;
    const lw_read_options options = {.build_options =
                                         (const char *[]){"-cl-std=CL3.0", "-Werror", nullptr},
                                     .is_whole_program = true};
    g_autoptr(GBytes) module = compile_file(name, &options);
    g_autoptr(lw_spirv) spirv = module ? lw_spirv_open(&module, 1, name, nullptr) : nullptr;
    CU_ASSERT_PTR_NOT_NULL(spirv);
    for (unsigned engine = 0; spirv && lw_test_get_engine_name(engine); engine++) {
        if (g_str_equal(lw_test_get_engine_name(engine), "gen12lp"))
            continue; /* it has no doubles */
        alignas(64) int32_t failed_line[1] = {}, scratch[16] = {};
        int32_t zero = 0;
        const lw_argument arguments[] = {
            LW_BUFFER(failed_line), LW_BUFFER(scratch), {LW_ARGUMENT_VALUE, &zero, sizeof zero}};
        if (lw_test_launch(spirv, "test", engine, 1, 1, arguments, G_N_ELEMENTS(arguments)))
            LW_CHECK(!*failed_line, "%s:%d fails on %s", name, *failed_line,
                     lw_test_get_engine_name(engine));
    }
}

LW_TEST(scalar_arithmetic_follows_c)
{
    run_kernel_file("arithmetic.cl");
}

LW_TEST(vector_expressions_follow_opencl_c)
{
    run_kernel_file("vectors.cl");
}

LW_TEST(aggregates_are_laid_out_initialised_and_copied)
{
    run_kernel_file("aggregates.cl");
}

LW_TEST(statements_and_scopes_follow_c)
{
    run_kernel_file("statements.cl");
}

LW_TEST(overloads_and_built_ins_resolve)
{
    run_kernel_file("builtins.cl");
}

static void run_plain_function(const char *target, unsigned pointer_bits)
{
    const lw_read_options options = {.format = LW_FORMAT_C, .pointer_bits = pointer_bits};
    g_autoptr(GBytes) spirv = compile_file("plain.inc", &options);
    if (!spirv)
        return;
    g_autoptr(GError) error = nullptr;
    g_autoptr(lw_module) module = lw_read_spirv(
        g_bytes_get_data(spirv, nullptr), g_bytes_get_size(spirv), "plain.inc", nullptr, &error);
    const lw_options compile_options = {.target = target, .observer.validate = true};
    g_autoptr(lw_executable) executable =
        module ? lw_executable_from_module(module, &compile_options, &error) : nullptr;
    int32_t zero = 0, failed_line = -1;
    lw_call call = {&(lw_argument){LW_ARGUMENT_VALUE, &zero, sizeof zero}, 1, LW_I32,
                    .result = &failed_line};
    if (executable)
        lw_executable_call(executable, "test", &call, nullptr, &error);
    if (LW_CHECK_NO_ERROR(error))
        LW_CHECK(!failed_line, "plain.inc:%d fails on %s", failed_line, target);
}

LW_TEST(plain_c_has_the_data_model_of_its_target)
{
    if (!lw_test_needs_opencl())
        return;
    run_plain_function(LW_INTERPRETER, 32);
    run_plain_function(LW_INTERPRETER, 64);
    run_plain_function("arcv2", 32);
    if (lw_test_can_run_kernels("host"))
        run_plain_function("host", 64);
}

/* Nothing can run these yet, so the validator is the only judge. */
LW_TEST(optional_features_give_valid_spirv)
{
    if (!lw_test_needs_opencl())
        return;
    g_autoptr(GString) log = g_string_new(nullptr);
    const lw_read_options options = {.build_options = (const char *[]){"-cl-std=CL2.0", nullptr},
                                     .log = log};
    g_bytes_unref(compile_file("optional_features.cl", &options));
    static const char *const warnings[] = {
        "images and samplers; kernel 'images'", "arithmetic on half; kernel 'halves'",
        "generic pointers; kernel 'generic_pointers'", "sub-groups; kernel 'sub_groups'",
        "work-group functions; kernel 'work_groups'"};
    for (unsigned i = 0; i < G_N_ELEMENTS(warnings); i++)
        LW_CHECK(strstr(log->str, warnings[i]), "expected \"%s\" in %s", warnings[i], log->str);
}
