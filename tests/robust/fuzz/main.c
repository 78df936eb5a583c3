/* libFuzzer's entry point. $LANEWISE_HARNESS names the parser. */
#include "tests/robust/fuzz/harnesses.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    lw_harness harness = lw_find_harness(g_getenv("LANEWISE_HARNESS"));
    if (!harness)
        g_error("set LANEWISE_HARNESS to kir, spirv, source, binary, program or launch");
    GError *error = nullptr;
    harness(bytes, size, &error);
    if (error)
        g_error("%s", error->message);
    return 0;
}
