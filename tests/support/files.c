#include "tests/support/files.h"

#include "tests/support/runner.h"

static int compare_paths(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

char **lw_test_list_files(const char *directory, const char *suffix)
{
    g_autoptr(GError) error = nullptr;
    g_autoptr(GDir) listing = g_dir_open(directory, 0, &error);
    LW_CHECK_NO_ERROR(error);
    GPtrArray *paths = g_ptr_array_new();
    for (const char *name; listing && (name = g_dir_read_name(listing));)
        if (g_str_has_suffix(name, suffix))
            g_ptr_array_add(paths, g_build_filename(directory, name, nullptr));
    g_ptr_array_sort(paths, compare_paths);
    g_ptr_array_add(paths, nullptr);
    return (char **)g_ptr_array_free(paths, false);
}

char *lw_test_write_file(const char *name, const char *text)
{
    g_autoptr(GError) error = nullptr;
    char *path = lw_test_get_temporary_path(name);
    g_file_set_contents(path, text, -1, &error);
    LW_CHECK_NO_ERROR(error);
    return path;
}

char *lw_test_read_file(const char *path, size_t *size)
{
    g_autoptr(GError) error = nullptr;
    char *contents = nullptr;
    g_file_get_contents(path, &contents, size, &error);
    return LW_CHECK_NO_ERROR(error) ? contents : g_strdup("");
}
