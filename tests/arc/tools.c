/* Running the GNU tools for ARC. */
#include "tests/arc/tools.h"

#include <lanewise/input.h>

#include "tests/support/files.h"
#include "tests/support/runner.h"

bool lw_test_has_arc_tools(void)
{
    return lw_test_needs_program("arc-linux-gnu-gcc");
}

bool lw_test_run_tool(const char *command, const char *source)
{
    g_auto(GStrv) words = g_strsplit(command, " ", -1);
    g_autoptr(GPtrArray) arguments = g_ptr_array_new_with_free_func(g_free);
    for (char **word = words; *word; word++)
        g_ptr_array_add(arguments,
                        **word == '%' ? lw_test_get_temporary_path(*word + 1) : g_strdup(*word));
    g_ptr_array_add(arguments, g_strdup(source));
    g_ptr_array_add(arguments, nullptr);
    g_autofree char *errors = nullptr;
    int status = lw_test_run((const char *const *)arguments->pdata, nullptr, &errors);
    return LW_CHECK(status == 0, "%s: %.2000s", command, errors);
}

GBytes *lw_test_read_bytes(const char *name)
{
    g_autofree char *path = lw_test_get_temporary_path(name);
    size_t size = 0;
    char *bytes = lw_test_read_file(path, &size);
    return g_bytes_new_take(bytes, size);
}

void lw_test_write_bytes(const char *name, GBytes *bytes)
{
    g_autofree char *path = lw_test_get_temporary_path(name);
    CU_ASSERT(g_file_set_contents_full(path, g_bytes_get_data(bytes, nullptr),
                                       (gssize)g_bytes_get_size(bytes), G_FILE_SET_CONTENTS_NONE,
                                       0600, nullptr));
}

lw_executable *lw_test_link_for_arc(const char *objects)
{
    g_autofree char *command = g_strdup_printf(
        "arc-linux-gnu-gcc -nostdlib -static -Wl,-e,0,--fatal-warnings -o %%linked %s -lgcc",
        objects);
    if (!lw_test_run_tool(command, nullptr))
        return nullptr;
    g_autoptr(GBytes) binary = lw_test_read_bytes("linked");
    g_autoptr(GError) error = nullptr;
    lw_executable *executable = lw_executable_from_binary(binary, "arcv2", &error);
    LW_CHECK_NO_ERROR(error);
    return executable;
}

lw_module *lw_test_read_for_arc(const char *path, const char *build_option)
{
    size_t size = 0;
    g_autofree char *source = lw_test_read_file(path, &size);
    g_autofree char *directory = g_path_get_dirname(path);
    lw_read_options options = {
        .build_options = (const char *[]){"-I", directory, build_option, nullptr},
        .pointer_bits = 32,
    };
    g_autoptr(GError) error = nullptr;
    lw_module *module = lw_read_module(source, size, path, &options, &error);
    LW_CHECK_NO_ERROR(error);
    return module;
}

lw_program *lw_test_compile_for_arc(const lw_module *module, lw_arc_options hardware)
{
    lw_options options = {.target = "arcv2", .observer.validate = true, .arc = hardware};
    g_autoptr(GError) error = nullptr;
    lw_program *program = lw_compile(module, &options, &error);
    LW_CHECK_NO_ERROR(error);
    return program;
}
