/* Runs the examples in the manual. What is checked of a fenced block depends on its tag:
 *
 *   console   each "$ " line must succeed and print what follows it, where "..." is any text
 *   sh        each line that starts with the command must succeed
 *   kir       it must be valid IR, and pass if it is a golden file
 *   json      it must be a launch file
 *   c PATH    it must be a part of that file, which the build compiles
 */
#include "tests/frontend/opencl.h"
#include "tests/support/files.h"
#include "tests/support/runner.h"

#include <lanewise/lanewise.h>

typedef void match_visitor(const char *page, char **groups);

static bool for_each_match(const char *page, const char *pattern, const char *text,
                           match_visitor *visit)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, nullptr);
    g_autoptr(GMatchInfo) match = nullptr;
    bool has_match = g_regex_match(regex, text, 0, &match);
    for (; g_match_info_matches(match); g_match_info_next(match, nullptr)) {
        g_auto(GStrv) groups = g_match_info_fetch_all(match);
        visit(page, groups);
    }
    return has_match;
}

static void check_pages(const char *pattern, match_visitor *visit)
{
    static const char *const directories[] = {"", "docs", "bench"};
    bool has_match = false;
    for (unsigned i = 0; i < G_N_ELEMENTS(directories); i++) {
        g_autofree char *directory = lw_test_get_source_path(directories[i]);
        g_auto(GStrv) pages = lw_test_list_files(directory, ".md");
        for (char **page = pages; *page; page++) {
            g_autofree char *text = lw_test_read_file(*page, nullptr);
            has_match |= for_each_match(*page, pattern, text, visit);
        }
    }
    LW_CHECK(has_match, "nothing in the manual matches %s", pattern);
}

#define BLOCK(tag) "^```" tag "\\n((?s:.*?))^```"

static char *replace_all(const char *text, const char *pattern, const char *replacement)
{
    g_auto(GStrv) parts = g_strsplit(text, pattern, -1);
    return g_strjoinv(replacement, parts);
}

/* Runs in a directory that mirrors the checkout. `groups` has the command and its optional output.
 */
static void run_command(const char *page, char **groups)
{
    g_autofree char *directory = lw_test_get_temporary_path("");
    g_autofree char *source = lw_test_get_source_path(""), *build = lw_test_get_build_path("");
    g_autofree char *script =
        g_strconcat("exec 2>&1; cd \"$1\"; PATH=$3:$PATH; [ -e build ] ||"
                    " { ln -s \"$2\"/{kernels,examples,tests} . && ln -s \"$3\" build; }\n",
                    groups[1], nullptr);
    g_autofree char *output = nullptr;
    int status = lw_test_run((const char *[]){"bash", "-e", "-o", "pipefail", "-c", script, "bash",
                                              directory, source, build, nullptr},
                             &output, nullptr);

    g_autofree char *literal = g_regex_escape_string(groups[2] ? groups[2] : "...", -1);
    g_autofree char *any_lines = replace_all(literal, "\\.\\.\\.\n", ".*");
    g_autofree char *any_text = replace_all(any_lines, "\\.\\.\\.", ".*");
    g_autofree char *pattern = g_strconcat("\\A", any_text, "\\z", nullptr);
    LW_CHECK(status == 0 && g_regex_match_simple(pattern, output, G_REGEX_DOTALL, 0),
             "%s: %s\nexits with %d and prints:\n%s", page, groups[1], status, output);
}

static void run_transcript(const char *page, char **groups)
{
    LW_CHECK(for_each_match(page, "^\\$ (.*)\\n((?:(?!\\$ ).*\\n)*)", groups[1], run_command),
             "%s: a console block has no command", page);
}

static void run_script(const char *page, char **groups)
{
    for_each_match(page, "^((?:build/)?lanewise (?:.*\\\\\\n)*.*)", groups[1], run_command);
}

static bool has_manual_prerequisites(void)
{
    return lw_test_needs_opencl() && lw_test_can_run_kernels("host") &&
           lw_test_needs_program("dot") && lw_test_needs_program("arc-linux-gnu-gcc");
}

LW_TEST(manual_commands_give_the_documented_output)
{
    if (!has_manual_prerequisites())
        return;
    check_pages(BLOCK("console"), run_transcript);
    check_pages(BLOCK("sh"), run_script);
}

LW_TEST(the_commands_in_the_example_kernels_succeed)
{
    if (!has_manual_prerequisites())
        return;
    g_autofree char *directory = lw_test_get_source_path("kernels/examples");
    g_autofree char *copy = lw_test_get_temporary_path("");
    g_autofree char *contents = g_build_filename(directory, ".", nullptr);
    CU_ASSERT_EQUAL(
        lw_test_run((const char *[]){"cp", "-r", contents, copy, nullptr}, nullptr, nullptr), 0);
    g_auto(GStrv) paths = lw_test_list_files(directory, "");
    bool has_match = false;
    for (char **path = paths; *path; path++) {
        if (!g_str_has_suffix(*path, ".kir") && !g_str_has_suffix(*path, ".cl"))
            continue;
        g_autofree char *text = lw_test_read_file(*path, nullptr);
        has_match |= for_each_match(*path, "^(?:;|//)   (lanewise .*)", text, run_command);
    }
    CU_ASSERT_TRUE(has_match);
}

static void check_ir(const char *page, char **groups)
{
    g_autoptr(GError) error = nullptr;
    g_autofree char *path = lw_test_write_file("block.kir", groups[1]);
    if (g_str_has_prefix(groups[1], "; pass:"))
        lw_check_golden_file(path, nullptr, &error);
    else
        lw_module_free(lw_parse_kir(groups[1], strlen(groups[1]), path, &error));
    LW_CHECK(!error, "%s: %s", page, error ? error->message : "");
}

static void check_launch_file(const char *page, char **groups)
{
    g_autoptr(GError) error = nullptr;
    g_autoptr(lw_launch_file) file =
        lw_launch_file_parse(page, groups[1], strlen(groups[1]), &error);
    LW_CHECK(file, "%s", error ? error->message : "");
}

static char *remove_white_space(const char *text)
{
    g_auto(GStrv) words = g_strsplit_set(text, " \n", -1);
    return g_strjoinv("", words);
}

static void check_excerpt(const char *page, char **groups)
{
    g_autofree char *path = lw_test_get_source_path(groups[1]);
    g_autofree char *text = lw_test_read_file(path, nullptr);
    g_autofree char *file_text = remove_white_space(text), *excerpt = remove_white_space(groups[2]);
    LW_CHECK(strstr(file_text, excerpt), "%s quotes what is not in %s:\n%s", page, groups[1],
             groups[2]);
}

LW_TEST(manual_code_blocks_are_valid)
{
    check_pages(BLOCK("kir"), check_ir);
    check_pages(BLOCK("json"), check_launch_file);
    check_pages(BLOCK("c (\\S+)"), check_excerpt);
}

static void check_link(const char *page, char **groups)
{
    g_autofree char *directory = g_path_get_dirname(page);
    g_autofree char *path =
        *groups[1] ? g_build_filename(directory, groups[1], nullptr) : g_strdup(page);
    if (!LW_CHECK(g_file_test(path, G_FILE_TEST_EXISTS), "%s links to %s", page, path) ||
        !*groups[2])
        return;
    g_autofree char *contents = lw_test_read_file(path, nullptr);
    g_autofree char *text = replace_all(contents, "'", ""); /* an anchor omits apostrophes */
    g_autofree char *words = replace_all(groups[2], "-", "\\W+");
    g_autofree char *heading = g_strconcat("^#+ \\W*", words, "\\W*?$", nullptr);
    LW_CHECK(g_regex_match_simple(heading, text, G_REGEX_MULTILINE | G_REGEX_CASELESS, 0),
             "%s links to #%s, which %s lacks", page, groups[2], path);
}

LW_TEST(manual_links_resolve)
{
    check_pages("\\]\\(([\\w./-]*)#?([\\w-]*)\\)", check_link);
}

LW_TEST(the_readme_lists_every_page)
{
    g_autofree char *path = lw_test_get_source_path("README.md"),
                    *directory = lw_test_get_source_path("docs");
    g_autofree char *readme = lw_test_read_file(path, nullptr);
    g_auto(GStrv) pages = lw_test_list_files(directory, ".md");
    for (char **page = pages; *page; page++)
        LW_CHECK(strstr(readme, g_strrstr(*page, "docs/")), "README.md does not list %s", *page);
}
