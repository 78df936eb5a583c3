/* `lanewise run --device opencl` and scripts/test-gpu, with no GPU: on Intel's runtime in capture
 * mode, and on a mock that runs the simulator. */
#include "tests/cli/command.h"
#include "tests/support/intel.h"

/* Mode 1 only writes a file. */
#define CAPTURE_ON(product)                                                                        \
    "export OCL_ICD_VENDORS=/etc/OpenCL/vendors/intel.icd NEOReadDebugKeys=1 "                     \
    "SetCommandStreamReceiver=1 UseAubStream=0 AUBDumpCaptureFileName=\"$PWD/capture.aub\" "       \
    "ProductFamilyOverride=" product "; "
#define MOCK "export LD_LIBRARY_PATH=\"$PWD\"; "
#define RUN_SAXPY                                                                                  \
    "lanewise run \"$examples/saxpy.kir\" --device opencl --launch \"$examples/saxpy.json\""
#define TEST_GPU "\"$source/scripts/test-gpu\" \"$build\""

static bool has_file(const char *path, const char *reason)
{
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    lw_test_report_missing_tool(reason);
    return false;
}

static bool has_opencl_headers(void)
{
    return has_file("/usr/include/CL/cl.h", "needs the OpenCL headers");
}

LW_TEST(incompatible_options_are_usage_errors)
{
    LW_CHECK_COMMANDS(
        {RUN_SAXPY " --target gen9", 2, nullptr, "--device excludes --target"},
        {"lanewise run k.kir --global 1 --device gpu", 2, nullptr, "\"gpu\", expected opencl"});
}

LW_TEST(capture_mode_is_reported_as_executing_nothing)
{
#ifdef __SANITIZE_ADDRESS__
    lw_test_skip("Intel's runtime uses RTLD_DEEPBIND, which the sanitizer rejects");
    return;
#endif
    if (!has_opencl_headers() ||
        !has_file("/etc/OpenCL/vendors/intel.icd", "needs intel-opencl-icd"))
        return;
    LW_CHECK_COMMANDS({CAPTURE_ON("kbl") RUN_SAXPY, 1, nullptr,
                       "product kbl, target gen9\nlanewise: nothing executed"},
                      {CAPTURE_ON("tgllp") TEST_GPU, 1,
                       "product tgllp, target gen12lp\nlanewise: nothing executed", nullptr},
                      {CAPTURE_ON("glk") RUN_SAXPY, 1, nullptr, "loads none of our zebins"},
                      {"mkdir empty; OCL_ICD_VENDORS=\"$PWD/empty\" " RUN_SAXPY, 1, nullptr,
                       "no OpenCL platform has an Intel GPU"});
}

LW_TEST(results_are_read_back_and_checked)
{
    if (!has_opencl_headers() || !lw_test_can_read_zebins())
        return;
    LW_CHECK_COMMANDS(
        {"cc -shared -fPIC -o libOpenCL.so.1 \"$source/tests/gen/simulated_opencl/main.c\" "
         "-I\"$source/include\" $(pkg-config --cflags --libs glib-2.0)",
         0, nullptr, nullptr},
        {MOCK RUN_SAXPY, 0, nullptr, "correct results in y"},
        {MOCK "lanewise run \"$examples/saxpy.kir\" --device opencl --global 2 2 0.5 "
              "'float[]=1,2' 'float[2]=10'",
         0, "y: 10.5 11\n", "device: Simulated GPU, product skl"},
        {MOCK "sed 's/float_multiply_add f32 %a,/float_add f32/' \"$examples/saxpy.kir\" | "
              "lanewise run - --device opencl --launch \"$examples/saxpy.json\"",
         1, nullptr, "expected"},
        {MOCK TEST_GPU, 0, " passed, 0 failed, ", nullptr});
}
