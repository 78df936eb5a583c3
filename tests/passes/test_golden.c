/* Checks the golden files in tests/passes/PASS/. docs/ir.md describes their format. */
#include "tests/support/files.h"
#include "tests/support/runner.h"

#include <lanewise/golden.h>

LW_TEST(every_built_in_pass_has_golden_files_that_run_it)
{
    for (unsigned i = 0; lw_pass_at(i); i++) {
        const char *name = lw_pass_at(i)->name;
        g_autofree char *root = lw_test_get_source_path("tests/passes");
        g_autofree char *directory = g_build_filename(root, name, nullptr);
        if (!LW_CHECK(g_file_test(directory, G_FILE_TEST_IS_DIR), "directory %s does not exist",
                      directory))
            continue;
        g_autofree char *pattern = g_strdup_printf("^; pass:.*\\b%s\\b", name);
        g_auto(GStrv) paths = lw_test_list_files(directory, ".kir");
        bool is_run = false;
        for (char **path = paths; *path && !is_run; path++) {
            g_autofree char *text = lw_test_read_file(*path, nullptr);
            is_run = g_regex_match_simple(pattern, text, G_REGEX_MULTILINE, 0);
        }
        LW_CHECK(is_run, "no file in %s runs %s", directory, name);
    }
}

LW_TEST(passes_match_their_golden_files)
{
    const char *filter = g_getenv("LANEWISE_GOLDEN");
    lw_golden_options options = {
        .update = g_strcmp0(g_getenv("LANEWISE_UPDATE_GOLDEN"), "1") == 0,
    };
    g_autofree char *root = lw_test_get_source_path("tests/passes");
    g_auto(GStrv) directories = lw_test_list_files(root, "");
    unsigned checked_count = 0;
    for (char **directory = directories; *directory; directory++) {
        if (!g_file_test(*directory, G_FILE_TEST_IS_DIR))
            continue;
        g_auto(GStrv) paths = lw_test_list_files(*directory, ".kir");
        for (char **path = paths; *path; path++) {
            if (filter && !strstr(*path + strlen(root), filter))
                continue;
            g_autoptr(GError) error = nullptr;
            bool passed = lw_check_golden_file(*path, &options, &error);
            LW_CHECK(passed, "%s", error ? error->message : *path);
            checked_count++;
        }
    }
    LW_CHECK(checked_count, "no golden file was found");
}
