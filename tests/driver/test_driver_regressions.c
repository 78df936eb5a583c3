/* Runs each self-checking program in tests/driver/regressions/ on the driver.
 *
 * A .cl file is in the format of piglit's cl-program-tester, and a .py file is a PyOpenCL script
 * that exits with status 0 on success. A file runs on every device unless it contains the text
 * "Devices: host". LANEWISE_REGRESSION selects one file by name. */
#include "tests/driver/client.h"

#define PROGRAM_TESTER "/usr/lib/x86_64-linux-gnu/piglit/bin/cl-program-tester"
#define TIMEOUT_SECONDS "120"

static void run_program(const char *interpreter, const char *path, const char *device)
{
    g_autofree char *device_setting = g_strconcat("LANEWISE_DEVICE=", device, nullptr);
    g_autofree char *output = nullptr, *errors = nullptr;
    int status = lw_test_run((const char *[]){"timeout", TIMEOUT_SECONDS, "env", device_setting,
                                              "PYOPENCL_NO_CACHE=1", "PYTHONDONTWRITEBYTECODE=1",
                                              interpreter, path, nullptr},
                             &output, &errors);
    bool is_skipped = output && strstr(output, "\"result\": \"skip\"");
    LW_CHECK(status == 0 && !is_skipped, "%s on %s: exit status %d\n%s%s", path, device, status,
             output, errors);
}

static void run_programs(const char *extension, const char *interpreter, const char *device)
{
#ifdef __SANITIZE_ADDRESS__
    lw_test_skip("a program built without the sanitizer cannot load this driver");
    return;
#endif
    if (!lw_test_needs_program(interpreter))
        return;
    lw_client_use_driver();
    const char *selected_name = g_getenv("LANEWISE_REGRESSION");
    g_autofree char *directory_path = lw_test_get_source_path("tests/driver/regressions");
    g_autoptr(GDir) directory = g_dir_open(directory_path, 0, nullptr);
    for (const char *name; (name = g_dir_read_name(directory));) {
        if (!g_str_has_suffix(name, extension) || g_str_equal(name, "support.py") ||
            (selected_name && !g_str_equal(name, selected_name)))
            continue;
        g_autofree char *path = g_build_filename(directory_path, name, nullptr);
        g_autofree char *text = nullptr;
        if (LW_CHECK(g_file_get_contents(path, &text, nullptr, nullptr), "cannot read %s", path) &&
            (g_str_equal(device, "host") || !strstr(text, "Devices: host")))
            run_program(interpreter, path, device);
    }
}

LW_TEST(piglit_programs_pass_on_host)
{
    run_programs(".cl", PROGRAM_TESTER, "host");
}

LW_TEST(piglit_programs_pass_on_gen9)
{
    run_programs(".cl", PROGRAM_TESTER, "gen9");
}

LW_TEST(pyopencl_scripts_pass_on_host)
{
    run_programs(".py", "/usr/bin/python3", "host");
}

LW_TEST(pyopencl_scripts_pass_on_gen9)
{
    run_programs(".py", "/usr/bin/python3", "gen9");
}
