/* Unmodified third-party OpenCL applications on the driver. */
#include "tests/driver/client.h"

/* The output of `command` must contain `expected`. */
static void check_client(const char *const *command, const char *expected)
{
#ifdef __SANITIZE_ADDRESS__
    lw_test_skip("a program built without the sanitizer cannot load this driver");
    return;
#endif
    LW_WITH_CLIENT(0);
    g_autofree char *output = nullptr, *errors = nullptr;
    int status = lw_test_run(command, &output, &errors);
    LW_CHECK(status == 0 && strstr(output, expected) && !strstr(output, ": error -") && !*errors,
             "%s: exit status %d\n%s\n%s", command[0], status, output, errors);
}

static bool require_package(const char *const *probe, const char *package)
{
    bool is_installed = lw_test_run(probe, nullptr, nullptr) == 0;
    if (!is_installed)
        lw_test_report_missing_tool(package);
    return is_installed;
}

LW_TEST(every_clinfo_query_succeeds)
{
    if (lw_test_needs_program("clinfo"))
        check_client((const char *[]){"clinfo", nullptr}, "OpenCL 3.0 Lanewise");
}

LW_TEST(pyopencl_computes_with_arrays)
{
    g_autofree char *script = lw_test_get_source_path("tests/driver/pyopencl_client.py");
    if (require_package(
            (const char *[]){"/bin/test", "-d", "/usr/lib/python3/dist-packages/pyopencl", nullptr},
            "needs python3-pyopencl"))
        check_client((const char *[]){"/usr/bin/python3", script, nullptr}, "all checks passed");
}

LW_TEST(clblast_passes_its_axpy_test)
{
    if (lw_test_needs_program("clblast_test_xaxpy"))
        check_client((const char *[]){"clblast_test_xaxpy", nullptr}, "36 test(s) passed");
}

static void check_piglit(const char *groups, const char *match, const char *sample)
{
    g_autofree char *script = lw_test_get_source_path("bench/piglit-cl");
    if (require_package(
            (const char *[]){"/bin/test", "-d", "/usr/lib/x86_64-linux-gnu/piglit", nullptr},
            "needs piglit"))
        check_client((const char *[]){script, "--icd", lw_client_use_driver(), "--group", groups,
                                      "--match", match, "--sample", sample, nullptr},
                     " 0 partial, 0 skip, 0 fail, 0 crash, 0 timeout");
}

/* The patterns exclude the tests that docs/driver.md lists as unable to pass. */
LW_TEST(piglit_api_tests_pass)
{
    check_piglit("api,custom,program",
                 "^(?!.*(image|with-binary|queue-info|device-info|function-address|set-kernel-arg|"
                 "sub-buffer|phatk))",
                 "100");
}

LW_TEST(piglit_kernel_sample_passes)
{
    check_piglit("execute,builtin,store,vload,vstore",
                 "^(?!.*(image|sampler|amdgcn|half|generic|skip))", "24");
}
