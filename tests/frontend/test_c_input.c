/* Reading source through the library: formats, options and included files. */
#include "tests/frontend/opencl.h"
#include "tests/support/files.h"

static const char valid_source[] = "kernel void k(global int *out) { *out = 1; }\n";

static lw_module *read_text(const char *text, const char *name, lw_read_options options,
                            GError **error)
{
    return lw_read_module(text, strlen(text), name, &options, error);
}

static void check_rejected(const char *text, lw_read_options options, lw_error_code code,
                           const char *message)
{
    g_autoptr(GError) error = nullptr;
    g_autoptr(lw_module) module = read_text(text, "some file.cl", options, &error);
    if (LW_CHECK_ERROR(error, message))
        CU_ASSERT(!module && error->code == (int)code);
}

static void check_read(const char *text, const char *name, lw_read_options options)
{
    g_autoptr(GError) error = nullptr;
    g_autoptr(lw_module) module = read_text(text, name, options, &error);
    if (LW_CHECK_NO_ERROR(error))
        CU_ASSERT(lw_find_function(module, "k") &&
                  module->pointer_bits == (options.pointer_bits ? options.pointer_bits : 64));
}

LW_TEST(messages_point_into_the_source)
{
    if (!lw_test_needs_opencl())
        return;
    lw_read_options none = {};
    check_rejected("\nkernel void k(void) { nope; }", none, LW_ERROR_INVALID,
                   "some file.cl:2:23: error");
    check_rejected("kernel void k(global int *out,\n read_only image2d_t image) { *out = 1; }",
                   none, LW_ERROR_UNSUPPORTED, "unsupported: images");
    check_rejected("void f(void) { printf(\"x\"); }", none, LW_ERROR_UNSUPPORTED, "printf in f");
    check_rejected("int f(void) {\n  return get_global_id(0); }", none, LW_ERROR_INVALID,
                   "some file.cl:2:");
}

LW_TEST(a_file_may_have_a_byte_order_mark_and_crlf)
{
    if (lw_test_needs_opencl())
        check_read("\xef\xbb\xbf// caf\xc3\xa9\r\nkernel void k(void)\r\n{\r\n}\r\n",
                   "\"caf\xc3\xa9\".cl", (lw_read_options){.pointer_bits = 32});
}

LW_TEST(includes_are_found_beside_the_source_and_listed)
{
    if (!lw_test_needs_opencl())
        return;
    g_autofree char *header = lw_test_write_file("a header.h", "#define BODY(x) { int y = x; }\n");
    g_autofree char *source = lw_test_get_temporary_path("k.cl"),
                    *directory = g_path_get_dirname(header);
    g_autoptr(GPtrArray) includes = g_ptr_array_new_with_free_func(g_free);
    check_read(
        "#include \"a header.h\"\nkernel void k(void) BODY(A + B)", source,
        (lw_read_options){.build_options = (const char *[]){"-DA=1", "-D", "B=(2 + 3)", nullptr},
                          .includes = includes});
    check_read("#include <a header.h>\nkernel void k(void) BODY(1)", "elsewhere.cl",
               (lw_read_options){.build_options = (const char *[]){"-I", directory, nullptr},
                                 .includes = includes});
    CU_ASSERT_EQUAL(includes->len, 2);
    for (unsigned i = 0; i < includes->len; i++) {
        g_autofree char *path = g_canonicalize_filename(includes->pdata[i], "/");
        CU_ASSERT_STRING_EQUAL(path, header);
    }
}

LW_TEST(unknown_options_are_rejected)
{
    static const char *const rejected[][3] = {
        {"-Xclang", "-load"}, {"-o", "file"}, {"@file"},         {"-D"},
        {"-D", "-o"},         {"-I"},         {"-cl-std=CLC++"},
    };
    for (unsigned i = 0; i < G_N_ELEMENTS(rejected); i++)
        check_rejected(valid_source, (lw_read_options){.build_options = rejected[i]},
                       LW_ERROR_INVALID, "build option");
    CU_ASSERT(lw_check_build_options((const char *[]){"-cl-mad-enable", "-cl-opt-disable", nullptr},
                                     nullptr));
}

LW_TEST(the_format_comes_from_the_name_or_the_options)
{
    static const char text[] =
        "function @k() {\nentry:\n  return\n}\nfunction @other() {\nentry:\n  return\n}\n";
    check_read(text, "k.kir", (lw_read_options){});
    g_autoptr(lw_module) module =
        read_text(text, "-", (lw_read_options){.format = LW_FORMAT_KIR, .entry = "other"}, nullptr);
    CU_ASSERT(module && module->functions.count == 1 && lw_find_function(module, "other"));
    g_autoptr(GError) error = nullptr;
    CU_ASSERT_PTR_NULL(read_text(text, "k.txt", (lw_read_options){}, &error));
    LW_CHECK_ERROR(error, "k.txt: the name does not end in .kir, .spv, .cl or .c");
}

LW_TEST(only_the_source_forbids_unrolling)
{
    static const char source[] = "kernel void k(global int *p) {\n"
                                 "  for (int i = 0; i < 4; i++) p[i] = i;\n"
                                 "  #pragma nounroll\n"
                                 "  for (int i = 0; i < 4; i++) p[i] += i;\n"
                                 "}\n";
    if (!lw_test_needs_opencl())
        return;
    g_autoptr(lw_module) module = read_text(source, "k.cl", (lw_read_options){}, nullptr);
    unsigned forbidden = 0;
    for (unsigned i = 0; module && i < module->functions.count; i++)
        lw_for_each_block (block, module->functions.items[i])
            forbidden += block->unroll == LW_UNROLL_NEVER;
    CU_ASSERT_EQUAL(forbidden, 1);
}

static unsigned count_inexact(const char *option)
{
    static const char source[] = "kernel void k(global float *p) { *p = sqrt(p[1] / p[2]); }";
    g_autoptr(lw_module) module =
        read_text(source, "k.cl",
                  (lw_read_options){.build_options = (const char *[]){option, nullptr}}, nullptr);
    CU_ASSERT_PTR_NOT_NULL(module);
    unsigned count = 0;
    for (unsigned i = 0; module && i < module->functions.count; i++)
        lw_for_each_block (block, module->functions.items[i])
            lw_for_each_instruction (instruction, block)
                count += !!(instruction->flags & LW_INEXACT);
    return count;
}

LW_TEST(division_and_roots_are_rounded_correctly_on_request)
{
    if (!lw_test_needs_opencl())
        return;
    CU_ASSERT_EQUAL(count_inexact(nullptr), 2);
    CU_ASSERT_EQUAL(count_inexact("-cl-fp32-correctly-rounded-divide-sqrt"), 0);
}
