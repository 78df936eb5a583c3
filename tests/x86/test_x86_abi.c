/* The System V calling convention of plain functions, compared with GCC's and clang's. */
#include <lanewise/input.h>
#include <lanewise/run.h>

#include "tests/random/signatures.h"
#include "tests/support/files.h"
#include "tests/x86/native.h"

#include <dlfcn.h>

static bool run_tool(const char *const *arguments)
{
    g_autofree char *messages = nullptr;
    int status = lw_test_run(arguments, nullptr, &messages);
    return LW_CHECK(status == 0, "%s exited with status %d: %.2000s", arguments[0], status,
                    messages);
}

/* Returns the path of the object file, or null after a failed assertion. */
static char *compile_object(const lw_module *module, const lw_options *options)
{
    g_autoptr(GError) error = nullptr;
    g_autoptr(lw_program) program = lw_compile(module, options, &error);
    if (!LW_CHECK_NO_ERROR(error))
        return nullptr;
    size_t size;
    const char *bytes = g_bytes_get_data(lw_program_binary(program), &size);
    char *path = lw_test_get_temporary_path("lanewise.o");
    CU_ASSERT_TRUE(g_file_set_contents(path, bytes, (gssize)size, nullptr));
    return path;
}

static void check_library(const char *path, const lw_random_signatures *signatures, unsigned count,
                          const char *compiler)
{
    void *library = dlopen(path, RTLD_NOW);
    if (!library) {
        LW_CHECK(false, "%s", dlerror());
        return;
    }
    unsigned (*check_signature)(unsigned) = nullptr;
    *(void **)&check_signature = dlsym(library, "check_signature");
    for (unsigned i = 0; i < count; i++)
        lw_check_signature_result(signatures, i, check_signature(i), compiler);
    dlclose(library);
}

static void check_random_signatures(const char *compiler, unsigned seed)
{
    const lw_signature_profile profile = {seed, 120, 64, true};
    if (!lw_test_needs_program(compiler) || !lw_test_get_native_options(0))
        return;
    g_autoptr(lw_random_signatures) signatures = lw_generate_signatures(&profile);
    g_autoptr(lw_module) module = lw_read_signature_module(signatures);
    g_autofree char *source = lw_test_write_file("peer.c", lw_get_signature_source(signatures));
    g_autofree char *peer = lw_test_get_temporary_path("peer.o");
    g_autofree char *library = lw_test_get_temporary_path("linked.so");
    if (!module ||
        !run_tool((const char *[]){compiler, "-O1", "-fPIC", "-c", source, "-o", peer, nullptr}))
        return;
    for (unsigned i = 0; i < 2; i++) { /* without and with forced spills */
        g_autofree char *object = compile_object(module, lw_test_get_native_options(i));
        if (object &&
            run_tool((const char *[]){compiler, "-shared", peer, object, "-o", library, nullptr}))
            check_library(library, signatures, profile.count, compiler);
    }
}

LW_TEST(random_signatures_match_gcc)
{
    check_random_signatures("gcc", 1);
}

LW_TEST(random_signatures_match_clang)
{
    check_random_signatures("clang-22", 2);
}

LW_TEST(c_program_exchanges_signed_chars_and_small_structures)
{
    if (!lw_test_needs_program("clang-22") || !lw_test_get_native_options(0))
        return;
    g_autofree char *functions = lw_test_get_source_path("tests/x86/abi/functions.cl");
    g_autofree char *caller = lw_test_get_source_path("tests/x86/abi/main.c");
    g_autofree char *command = lw_test_get_build_path("lanewise");
    g_autofree char *object = lw_test_get_temporary_path("functions.o");
    g_autofree char *program = lw_test_get_temporary_path("program");
    if (run_tool((const char *[]){command, "compile", functions, "--target", "x86-avx", "-o",
                                  object, nullptr}) &&
        run_tool((const char *[]){"clang-22", "-O2", caller, object, "-o", program, nullptr}))
        run_tool((const char *[]){program, nullptr});
}

/* C callers read neither the bits above a narrow result nor the returned address. */
LW_TEST(narrow_results_are_extended_and_result_address_is_returned)
{
    g_autoptr(lw_module) module = lw_test_parse(
        "function @to_signed(i32 %x) -> signed i8 {\n"
        "entry:\n%r = truncate i32 %x to i8\nreturn %r\n}\n"
        "function @to_unsigned(i32 %x) -> i16 {\n"
        "entry:\n%r = truncate i32 %x to i16\nreturn %r\n}\n"
        "function @fill(private* result 24 %r) {\nentry:\nstore i64 %r, 7\nreturn\n}\n");
    g_autoptr(lw_image) image = lw_test_get_native_options(0)
                                    ? lw_test_load(module, lw_test_get_native_options(0))
                                    : nullptr;
    if (!image)
        return;
    int (*to_signed)(int) = lw_image_symbol(image, "to_signed");
    int (*to_unsigned)(int) = lw_image_symbol(image, "to_unsigned");
    void *(*fill)(void *) = lw_image_symbol(image, "fill");
    uint64_t result[3] = {};
    CU_ASSERT_EQUAL(to_signed(0x1234fb), -5);
    CU_ASSERT_EQUAL(to_unsigned(-5), 0xfffb);
    CU_ASSERT(fill(result) == result && result[0] == 7);
}

/* A function that realigns RSP for a call still finds its own stack arguments. */
LW_TEST(realigned_frame_reads_incoming_stack_arguments)
{
    typedef struct {
        uint64_t values[3];
    } triple;
    g_autoptr(lw_module) module = lw_test_parse(
        "function @inner(i64 %depth, private* by_value 24 %a, private* by_value 256 align 256 %b)"
        " -> i64 {\n"
        "entry:\n%more = compare not_equal i64 %depth, 0\nbranch %more, recurse, done\n"
        "recurse:\n%less = subtract i64 %depth, 1\n%r = call i64 @inner(%less, %a, %b)\nreturn %r\n"
        "done:\n%x = load i64 %a\n%y = load i64 %b\n%sum = add i64 %x, %y\nreturn %sum\n}\n"
        "function @outer(private* by_value 24 %a, i64 %depth) -> i64 {\n"
        "entry:\n%b = stack_slot 256 align 256\nstore i64 %b, 30\n"
        "%r = call i64 @inner(%depth, %a, %b)\nreturn %r\n}\n");
    for (unsigned i = 0; lw_test_get_native_options(i); i++) {
        g_autoptr(lw_image) image = lw_test_load(module, lw_test_get_native_options(i));
        uint64_t (*outer)(triple, uint64_t) = image ? lw_image_symbol(image, "outer") : nullptr;
        if (outer)
            CU_ASSERT_EQUAL(outer((triple){{12}}, 5), 42);
    }
}

LW_TEST(executable_call_passes_and_returns_aggregates)
{
    static const struct {
        unsigned size;
        const char *members;
    } cases[] = {
        {16, "i64 at 0, i64 at 8"}, {16, "f64 at 0, f64 at 8"}, {16, "f64 at 0, i64 at 8"},
        {12, "i64 at 0, f32 at 8"}, {16, "f32x4 at 0"},         {3, "i16 at 0, i8 at 2"},
        {5, "i8 at 0, i32 at 1"},
    };
    for (unsigned i = 0; i < G_N_ELEMENTS(cases) && lw_test_get_native_options(0); i++) {
        unsigned size = cases[i].size;
        g_autofree char *text = g_strdup_printf(
            "function @f(private* result %u members(%s) %%r, private* by_value %u members(%s) %%a)"
            " {\nentry:\ncopy %%r, %%a, %u\nreturn\n}\n",
            size, cases[i].members, size, cases[i].members, size);
        g_autoptr(lw_module) module = lw_test_parse(text);
        g_autoptr(GError) error = nullptr;
        g_autoptr(lw_executable) executable =
            module ? lw_executable_from_module(module, lw_test_get_native_options(0), &error)
                   : nullptr;
        char input[] = "0123456789abcdef", output[17] = {};
        lw_argument arguments[] = {{LW_ARGUMENT_BUFFER, output, size},
                                   {LW_ARGUMENT_VALUE, input, size}};
        lw_call call = {.arguments = arguments, .argument_count = 2};
        if (!executable || !lw_executable_call(executable, "f", &call, nullptr, &error)) {
            LW_CHECK_NO_ERROR(error);
            return;
        }
        LW_CHECK(strlen(output) == size && g_str_has_prefix(input, output), "%s gives \"%s\"",
                 cases[i].members, output);
        arguments[0].size--;
        CU_ASSERT_FALSE(lw_executable_call(executable, "f", &call, nullptr, &error));
        LW_CHECK_ERROR(error, "expected at least");
    }
}
