/* `lanewise test`: checks golden files, each in its own process. */
#include "cli/cli.h"

static gboolean update, writes_tap;

static const GOptionEntry command_options[] = {
    CLI_FLAG("update", &update, "Rewrite expectations that differ, if all other checks pass"),
    CLI_FLAG("tap", &writes_tap, "Write the results in the Test Anything Protocol"),
    G_OPTION_ENTRY_NULL,
};

static int compare_paths(const void *one, const void *other)
{
    return strcmp(*(char *const *)one, *(char *const *)other);
}

/* Adds `path`, or if it is a directory the .kir files below it. Symbolic links to directories are
 * not followed below the top, since they may form a cycle. */
static bool collect_files(const char *path, GPtrArray *files, GError **error)
{
    if (!g_file_test(path, G_FILE_TEST_IS_DIR)) {
        g_ptr_array_add(files, g_strdup(path));
        return true;
    }
    g_autoptr(GDir) directory = g_dir_open(path, 0, error);
    if (!directory)
        return false;
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; (name = g_dir_read_name(directory));)
        g_ptr_array_add(entries, g_build_filename(path, name, nullptr));
    g_ptr_array_sort(entries, compare_paths);
    for (unsigned i = 0; i < entries->len; i++) {
        const char *entry = entries->pdata[i];
        bool is_included = g_file_test(entry, G_FILE_TEST_IS_DIR)
                               ? !g_file_test(entry, G_FILE_TEST_IS_SYMLINK)
                               : g_str_has_suffix(entry, ".kir");
        if (is_included && !collect_files(entry, files, error))
            return false;
    }
    return true;
}

static void print_tap_comment(const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++)
        if (**line)
            printf("# %s\n", *line);
}

static bool check_file(void *path, GError **error)
{
    g_autoptr(GString) uncovered = g_string_new(nullptr);
    lw_golden_options options = {
        .extra_passes = cli_get_plugin_passes(), .update = update, .uncovered = uncovered};
    bool has_passed = lw_check_golden_file(path, &options, error);
    if (writes_tap)
        print_tap_comment(uncovered->str);
    else
        fputs(uncovered->str, stderr);
    return has_passed;
}

static bool run_tracked_passes(void *path, GError **error)
{
    g_autofree char *text = nullptr;
    lw_golden_options options = {.extra_passes = cli_get_plugin_passes()};
    return g_file_get_contents(path, &text, nullptr, error) &&
           lw_run_golden_passes(text, path, &options, &(lw_observer){.before_pass = cli_enter_pass},
                                error);
}

/* A second run, which tracks the passes, finds the one that crashed. */
static void describe_crash(char *path, cli_outcome *outcome)
{
    g_auto(cli_outcome) tracked = {};
    bool has_recurred = cli_run_isolated(run_tracked_passes, path, 0, &tracked, nullptr) &&
                        tracked.kind == CLI_CRASHED;
    g_autofree char *untracked_message = outcome->message;
    outcome->message =
        g_strconcat(path, ": ", has_recurred ? tracked.message : untracked_message, nullptr);
}

static void print_result(unsigned number, const char *path, const cli_outcome *outcome)
{
    bool has_passed = outcome->kind == CLI_SUCCEEDED;
    if (writes_tap) {
        g_autoptr(GString) description = g_string_new(path);
        g_string_replace(description, "#", "\\#", 0);
        printf("%s %u - %s\n", has_passed ? "ok" : "not ok", number, description->str);
        print_tap_comment(outcome->message);
        return;
    }
    printf("%s %s\n", has_passed ? "ok  " : "FAIL", path);
    fflush(stdout);
    if (!has_passed)
        cli_print_diagnostic(outcome->message);
}

static bool check_golden_files(char **operands, GError **error)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    for (char **path = operands; *path; path++) {
        unsigned previous_count = files->len;
        if (!collect_files(*path, files, error))
            return false;
        if (files->len == previous_count)
            return lw_fail(error, LW_ERROR_INVALID, "the directory %s contains no .kir file",
                           *path);
    }
    if (writes_tap)
        printf("TAP version 13\n1..%u\n", files->len);
    unsigned failure_count = 0;
    for (unsigned i = 0; i < files->len; i++) {
        g_auto(cli_outcome) outcome = {};
        if (!cli_run_isolated(check_file, files->pdata[i], 0, &outcome, error))
            return false;
        if (outcome.kind == CLI_CRASHED)
            describe_crash(files->pdata[i], &outcome);
        print_result(i + 1, files->pdata[i], &outcome);
        failure_count += outcome.kind != CLI_SUCCEEDED;
    }
    return failure_count == 0 ||
           lw_fail(error, LW_ERROR_INVALID, "%u of %u files failed", failure_count, files->len);
}

const cli_command cli_test = {
    .name = "test",
    .operands = "FILE|DIR...",
    .summary = "Check passes against golden files",
    .details =
        "A golden file is IR that starts with \"; pass: NAME\". It has \"; CHECK:\" lines, or "
        "ends\n"
        "with \"; expect:\" and the IR that the pass must produce. Each function is also run\n"
        "before and after the pass, and must behave the same. With --plugin, NAME may be a\n"
        "pass of your own.\n",
    .options = {command_options, cli_plugin_options},
    .min_operands = 1,
    .max_operands = UINT_MAX,
    .run = check_golden_files,
};
