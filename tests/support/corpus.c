#include "tests/support/corpus.h"

#include "tests/support/files.h"
#include "tests/support/runner.h"

static const char *get_set_name(const char *name, bool is_workload)
{
    if (!is_workload)
        return "cases";
    static const char *const subdirectories[] = {"everyday", "applications"};
    for (unsigned i = 0; i < G_N_ELEMENTS(subdirectories); i++) {
        g_autofree char *file =
            g_strdup_printf("kernels/workloads/%s/%s.cl", subdirectories[i], name);
        g_autofree char *path = lw_test_get_source_path(file);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return subdirectories[i];
    }
    return "classic";
}

static bool is_selected(const char *name, bool is_workload)
{
    const char *setting = g_getenv("LANEWISE_CORPUS");
    if (!setting)
        return true;
    g_auto(GStrv) names = g_strsplit(setting, ",", -1);
    return g_strv_contains((const char *const *)names, name) ||
           g_strv_contains((const char *const *)names, get_set_name(name, is_workload));
}

/* Each directory in `parent` has a kernel.cl and launch files. Its SPIR-V is in the directory of
 * the same name in `spirv_parent`. */
static void add_entries(GArray *entries, const char *parent, const char *spirv_parent,
                        bool is_workload)
{
    g_auto(GStrv) directories = lw_test_list_files(parent, "");
    for (char **directory = directories; *directory; directory++) {
        g_autofree char *name = g_path_get_basename(*directory);
        if (!is_selected(name, is_workload))
            continue;
        lw_corpus_entry entry = {
            .name = g_strdup(name),
            .is_workload = is_workload,
            .set_name = get_set_name(name, is_workload),
            .source = g_build_filename(*directory, "kernel.cl", nullptr),
            .spirv = g_build_filename(spirv_parent, name, "kernel.spv", nullptr),
            .launch_files = lw_test_list_files(*directory, ".json"),
        };
        g_array_append_val(entries, entry);
    }
}

const lw_corpus_entry *lw_test_get_corpus(void)
{
    static GArray *entries;
    if (!entries) {
        entries = g_array_new(true, true, sizeof(lw_corpus_entry));
        g_autofree char *workloads = lw_test_get_build_path("corpus/workloads");
        g_autofree char *cases = lw_test_get_source_path("kernels/cases");
        g_autofree char *built_cases = lw_test_get_build_path("corpus/cases");
        if (g_file_test(workloads, G_FILE_TEST_IS_DIR)) {
            add_entries(entries, cases, built_cases, false);
            add_entries(entries, workloads, workloads, true);
        }
    }
    if (entries->len == 0)
        lw_test_report_missing_tool(
            "the corpus is empty: building it takes numpy, clang-15 and llvm-spirv-15");
    return (const lw_corpus_entry *)entries->data;
}
