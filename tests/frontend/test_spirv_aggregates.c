/* The members that the SPIR-V reader finds for by-value and result parameters. */
#include <lanewise/input.h>
#include <lanewise/text.h>

#include "tests/support/files.h"
#include "tests/support/runner.h"

/* Returns the IR of a function that takes and returns {float, INNER}, or the error message. INNER
 * is a structure with the name `name` and the members `members`. */
static char *translate(const char *name, const char *members, unsigned alignment)
{
    g_autofree char *text = g_strdup_printf(
        "OpCapability Addresses\nOpCapability Linkage\nOpCapability Kernel\nOpCapability Int8\n"
        "OpMemoryModel Physical64 OpenCL\n"
        "OpName %%inner \"%s\"\nOpName %%r \"r\"\nOpName %%a \"a\"\n"
        "OpDecorate %%f LinkageAttributes \"f\" Export\n"
        "OpDecorate %%r FuncParamAttr Sret\nOpDecorate %%a FuncParamAttr ByVal\n"
        "OpDecorate %%a Alignment %u\n"
        "%%void = OpTypeVoid\n%%float = OpTypeFloat 32\n%%int = OpTypeInt 32 0\n"
        "%%char = OpTypeInt 8 0\n%%two = OpConstant %%int 2\n%%bytes = OpTypeArray %%char %%two\n"
        "%%inner = OpTypeStruct %s\n%%outer = OpTypeStruct %%float %%inner\n"
        "%%pointer = OpTypePointer Function %%outer\n"
        "%%signature = OpTypeFunction %%void %%pointer %%pointer\n"
        "%%f = OpFunction %%void None %%signature\n"
        "%%r = OpFunctionParameter %%pointer\n%%a = OpFunctionParameter %%pointer\n"
        "%%entry = OpLabel\nOpReturn\nOpFunctionEnd\n",
        name, alignment, members);
    g_autofree char *source = lw_test_write_file("input.spvasm", text);
    g_autofree char *path = lw_test_get_temporary_path("input.spv");
    const char *command[] = {"spirv-as", "--target-env", "spv1.2", source, "-o", path, nullptr};
    CU_ASSERT_EQUAL(lw_test_run(command, nullptr, nullptr), 0);
    size_t size = 0;
    g_autofree char *bytes = lw_test_read_file(path, &size);
    g_autoptr(GError) error = nullptr;
    g_autoptr(lw_module) module = lw_read_module(bytes, size, path, nullptr, &error);
    return module ? lw_print_module(module) : g_strdup(error->message);
}

LW_TEST(members_are_flattened_or_left_unknown)
{
    static const struct {
        const char *name, *members;
        unsigned alignment;
        const char *expected;
    } cases[] = {
        {"struct.s", "%bytes", 4, "result 8 members(f32 at 0, i8 at 4, i8 at 5) %r"},
        {"struct.s", "%bytes", 4, "by_value 8 align 4 members(f32 at 0, i8 at 4, i8 at 5) %a"},
        {"struct.s", "%bytes", 8, "by_value 8 %a"}, /* the bytes may be padding */
        {"struct.s members()", "%bytes", 8, "by_value 8 members(f32 at 0) %a"},
        {"union.u", "%float", 4, "result 8 %r, private* by_value 8 align 4 %a"},
        {"union.u", "%int", 4, "result 8 members(f32 at 0, i32 at 4) %r"},
        {"union.u members(f32 at 0, i16 at 2)", "%float", 4,
         "result 8 members(f32 at 0, f32 at 4, i16 at 6) %r"},
        {"members(f32 0)", "%float", 4, "expected members(TYPE at OFFSET, ...)"},
        {"members(f32 at 1)", "%float", 4, "a member beyond the type's 4 bytes"},
    };
    for (unsigned i = 0; i < G_N_ELEMENTS(cases) && lw_test_needs_program("spirv-as"); i++) {
        g_autofree char *actual = translate(cases[i].name, cases[i].members, cases[i].alignment);
        LW_CHECK(strstr(actual, cases[i].expected), "expected \"%s\" in:\n%s", cases[i].expected,
                 actual);
    }
}
