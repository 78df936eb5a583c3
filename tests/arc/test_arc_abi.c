/* The ARC calling convention, compared with GCC's on the simulator. */
#include "tests/arc/tools.h"
#include "tests/random/signatures.h"
#include "tests/support/files.h"
#include "tests/support/runner.h"

LW_TEST(random_signatures_match_gcc)
{
    const lw_signature_profile profile = {.seed = 1, .count = 60, .pointer_bits = 32};
    if (!lw_test_has_arc_tools())
        return;
    g_autoptr(lw_random_signatures) signatures = lw_generate_signatures(&profile);
    g_autoptr(lw_module) module = lw_read_signature_module(signatures);
    g_autoptr(lw_program) program =
        module ? lw_test_compile_for_arc(module, (lw_arc_options){.mpy_option = 9}) : nullptr;
    g_autofree char *source = lw_test_write_file("peer.c", lw_get_signature_source(signatures));
    if (!program || !lw_test_run_tool("arc-linux-gnu-gcc -O1 -fno-pic -c -o %peer.o", source))
        return;
    g_autofree char *support = lw_test_write_file(
        "support.c", "void *memcpy(void *to, const void *from, __SIZE_TYPE__ size) {\n"
                     "  while (size--) ((char *)to)[size] = ((const char *)from)[size];\n"
                     "  return to;\n"
                     "}\n");
    lw_test_run_tool("arc-linux-gnu-gcc -fno-pic -c -o %support.o", support);
    lw_test_write_bytes("lanewise.o", lw_program_binary(program));
    g_autoptr(lw_executable) executable = lw_test_link_for_arc("%peer.o %support.o %lanewise.o");
    for (uint32_t index = 0; executable && index < profile.count; index++) {
        uint32_t mismatches = 0;
        lw_call call = {&(lw_argument){LW_ARGUMENT_VALUE, &index, sizeof index}, 1, LW_I32,
                        &mismatches, 1000000};
        g_autoptr(GError) error = nullptr;
        lw_executable_call(executable, "check_signature", &call, nullptr, &error);
        if (LW_CHECK_NO_ERROR(error))
            lw_check_signature_result(signatures, index, mismatches, "GCC");
    }
}
