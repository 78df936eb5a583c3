/* The fuzzer's harnesses accept valid input, and handle every truncation of it. */
#include <lanewise/compile.h>
#include <lanewise/text.h>

#include "tests/robust/fuzz/harnesses.h"
#include "tests/support/files.h"
#include "tests/support/runner.h"

static void check_truncations(const char *harness, const void *bytes, size_t size)
{
    for (size_t length = 1; length <= size; length++) {
        g_autoptr(GError) error = nullptr;
        g_autofree uint8_t *prefix = g_memdup2(bytes, length);
        bool is_accepted = lw_find_harness(harness)(prefix, length, &error);
        LW_CHECK_NO_ERROR(error);
        CU_ASSERT_TRUE(is_accepted || length < size);
    }
}

static char *read_example(const char *name)
{
    g_autofree char *relative = g_build_filename("kernels/examples", name, nullptr);
    g_autofree char *path = lw_test_get_source_path(relative);
    return lw_test_read_file(path, nullptr);
}

LW_TEST(truncated_files_are_handled_safely)
{
    g_autofree char *text = read_example("saxpy.kir"), *launch = read_example("saxpy.json");
    check_truncations("kir", text, strlen(text));
    check_truncations("launch", launch, strlen(launch));
    g_autoptr(lw_module) module = lw_parse_kir(text, strlen(text), "saxpy.kir", nullptr);
    CU_ASSERT_PTR_NOT_NULL_FATAL(module);
    g_autoptr(lw_program) program = lw_compile(module, &(lw_options){.target = "gen9"}, nullptr);
    CU_ASSERT_PTR_NOT_NULL_FATAL(program);
    GBytes *binary = lw_program_binary(program);
    check_truncations("binary", g_bytes_get_data(binary, nullptr), g_bytes_get_size(binary));
}
