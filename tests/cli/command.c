#include "tests/cli/command.h"

static bool matches_output(const char *text, const char *expected)
{
    return text && (expected ? strstr(text, expected) != nullptr : *text == '\0');
}

void lw_check_commands(const lw_command_case *cases, const char *file, unsigned line)
{
    g_autofree char *working_directory = lw_test_get_temporary_path("");
    g_autofree char *build = lw_test_get_build_path("");
    g_autofree char *examples = lw_test_get_source_path("kernels/examples");
    for (const lw_command_case *test = cases; test->script; test++) {
        g_autofree char *script =
            g_strconcat("cd \"$1\"; PATH=$2:$PATH examples=$3 build=$2; source=${3%/*/*}; ",
                        test->script, nullptr);
        g_autofree char *output = nullptr;
        g_autofree char *errors = nullptr;
        int status =
            lw_test_run((const char *[]){"bash", "-e", "-o", "pipefail", "-c", script, "bash",
                                         working_directory, build, examples, nullptr},
                        &output, &errors);
        lw_test_check(status == test->status && matches_output(output, test->output) &&
                          matches_output(errors, test->errors),
                      file, line, "%s\nexit status %d\noutput: %s\nerrors: %s", test->script,
                      status, output, errors);
    }
}

void lw_write_command_input(const char *name, const char *text)
{
    g_free(lw_test_write_file(name, text));
}
