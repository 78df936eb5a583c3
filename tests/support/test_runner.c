/* The test program's own reporting of skips, checked on child processes. */
#include "tests/support/runner.h"

/* The subject of the tests below, which run it with and without its tool on the PATH. */
LW_TEST(an_installed_program_is_found)
{
    if (lw_test_needs_program("sh"))
        CU_ASSERT_EQUAL(
            lw_test_run((const char *[]){"sh", "-c", "exit 3", nullptr}, nullptr, nullptr), 3);
}

static void check_without_tools(const char *strict_setting, int expected_status,
                                const char *expected_text)
{
    g_autofree char *program = lw_test_get_build_path("tests/lanewise-tests");
    g_autofree char *output = nullptr;
    int status = lw_test_run((const char *[]){"env", "PATH=/nonexistent", strict_setting, program,
                                              "runner", "an_installed_program_is_found", nullptr},
                             &output, nullptr);
    LW_CHECK(status == expected_status && strstr(output, expected_text),
             "expected exit status %d and \"%s\", got %d and:\n%s", expected_status, expected_text,
             status, output);
}

LW_TEST(a_missing_tool_skips_the_test)
{
    check_without_tools("LANEWISE_STRICT=0", 77,
                        "Skipped runner.an_installed_program_is_found: sh is not installed");
}

LW_TEST(a_missing_tool_fails_the_test_in_strict_mode)
{
    check_without_tools("LANEWISE_STRICT=1", 1, "sh is not installed, and LANEWISE_STRICT=1");
}
