/* The command on OpenCL C. */
#include "tests/cli/command.h"
#include "tests/frontend/opencl.h"

LW_TEST(macros_and_headers_reach_the_preprocessor)
{
    if (!lw_test_needs_opencl())
        return;
    lw_write_command_input("k.cl", "#include <scale.h>\n"
                                   "kernel void one(global int *out) { *out = SCALE * A + B; }\n"
                                   "kernel void two(int x) { printf(\"x is %d\\n\", x); }\n");
    LW_CHECK_COMMANDS(
        {"mkdir 'my headers'; echo '#define SCALE 10' >'my headers/scale.h'", 0, nullptr, nullptr},
        {"lanewise run k.cl -k one -DA=4 -D 'B=1 + 1' -I'my headers' --global 1 'int[1]'", 0,
         "out: 42\n", nullptr},
        {"lanewise run - --format cl -k two -DA -DB -I 'my headers' --global 1 -7 <k.cl", 0,
         "x is -7\n", nullptr},
        {"lanewise run k.cl -DA -DB -I 'my headers' --global 1", 2, nullptr, "--kernel: one, two"},
        {"lanewise compile k.cl -DA=4 -DB -I 'my headers' -E", 0, "*out = 10 * 4 + 1;", nullptr},
        {"lanewise compile k.cl -DA=4 -DB -I 'my headers' --emit spirv -o k.spv && "
         "lanewise run k.spv -k one --global 1 'int[1]'",
         0, "out: 41\n", nullptr},
        {"lanewise compile k.spv -E", 2, nullptr, "k.spv is not source code"},
        {"lanewise opt k.cl -DA -I 'my headers'", 1, nullptr, "k.cl:2:"});
}
