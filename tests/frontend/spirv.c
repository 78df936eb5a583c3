/* Assembling and opening SPIR-V modules in tests. */
#include "tests/frontend/spirv.h"

#include "config.h"
#include "tests/support/files.h"

GBytes *lw_test_read_spirv_file(const char *path)
{
    size_t size;
    char *bytes = lw_test_read_file(path, &size);
    return g_bytes_new_take(bytes, size);
}

GBytes *lw_test_assemble_spirv(const char *text)
{
    if (!LW_HAVE_SPIRV)
        lw_test_report_missing_tool("spirv-headers is missing");
    if (!LW_HAVE_SPIRV || !lw_test_needs_program("spirv-as"))
        return nullptr;
    g_autofree char *input_path = lw_test_write_file("module.spvasm", text);
    g_autofree char *output_path = lw_test_get_temporary_path("module.spv");
    g_autofree char *errors = nullptr;
    int status = lw_test_run((const char *[]){"spirv-as", "--target-env", "spv1.4", input_path,
                                              "-o", output_path, nullptr},
                             nullptr, &errors);
    return LW_CHECK(status == 0, "spirv-as: %s", errors) ? lw_test_read_spirv_file(output_path)
                                                         : nullptr;
}

lw_spirv *lw_test_open_spirv(GBytes *bytes)
{
    g_autoptr(GError) error = nullptr;
    lw_spirv *spirv = bytes ? lw_spirv_open(&bytes, 1, "test.spv", &error) : nullptr;
    LW_CHECK_NO_ERROR(error);
    g_clear_pointer(&bytes, g_bytes_unref);
    return spirv;
}
