/* Runs iga64, and compares its bytes with ours. */
#include "tests/support/gen_code.h"

#include "backend/gen/isa/listing.h"
#include "backend/gen/isa/rules.h"
#include "backend/gen/zebin.h"
#include "tests/support/corpus.h"
#include "tests/support/files.h"
#include "tests/support/intel.h"
#include "tests/support/runner.h"

GBytes *lw_test_gen_assemble(lw_gen_platform platform, const char *text, const char *option)
{
    if (!lw_test_needs_program("iga64"))
        return nullptr;
    g_autofree char *input = lw_test_write_file("kernel.asm", text);
    g_autofree char *output = lw_test_get_temporary_path("kernel.krn");
    g_autofree char *errors = nullptr;
    const char *arguments[] = {"iga64", "-a",   platform == LW_GEN9 ? "-p=9" : "-p=12p1",
                               input,   "-o",   output,
                               option,  nullptr};
    int status = lw_test_run(arguments, nullptr, &errors);
    if (!LW_CHECK(status == 0, "iga64 failed: %.2000s", errors))
        return nullptr;
    size_t size = 0;
    char *bytes = lw_test_read_file(output, &size);
    return g_bytes_new_take(bytes, size);
}

bool lw_test_gen_check_round_trip(lw_gen_platform platform, const uint8_t *bytes, size_t size,
                                  const char *name)
{
    g_autoptr(GError) error = nullptr;
    g_autoptr(GString) text = g_string_new(nullptr);
    bool listed = lw_gen_disassemble_kernel(platform, bytes, size, text, &error);
    if (!LW_CHECK(listed, "%s: %s", name, listed ? "" : error->message))
        return false;
    g_autoptr(GBytes) assembled = lw_test_gen_assemble(platform, text->str, nullptr);
    if (!assembled)
        return false;

    size_t reference_size = 0;
    const uint8_t *reference = g_bytes_get_data(assembled, &reference_size);
    g_autoptr(lw_gen_code) code = lw_gen_decode_kernel(platform, bytes, size, nullptr);
    for (size_t i = 0; i < code->count; i++) {
        size_t start = code->offsets[i], end = code->offsets[i + 1];
        if (end > reference_size || memcmp(bytes + start, reference + start, end - start) != 0) {
            g_autofree char *quote =
                lw_gen_format_instruction(platform, &code->instructions[i], start);
            return LW_CHECK(false, "%s: iga64 encodes `%s` differently at byte %zu", name, quote,
                            start);
        }
    }
    return LW_CHECK(reference_size == code->offsets[code->count], "%s: iga64's output is longer",
                    name);
}

bool lw_test_gen_check_code(lw_gen_platform platform, const uint8_t *bytes, size_t size,
                            const char *name)
{
    g_autoptr(GError) error = nullptr;
    bool is_valid = lw_gen_check_rules(platform, bytes, size, &error);
    return LW_CHECK(is_valid, "%s: %s", name, is_valid ? "" : error->message) &&
           lw_test_gen_check_round_trip(platform, bytes, size, name);
}

void lw_test_for_each_intel_kernel(lw_gen_platform platform,
                                   void (*check)(lw_gen_platform platform, const uint8_t *bytes,
                                                 size_t size, const char *name))
{
    for (const lw_corpus_entry *entry = lw_test_get_corpus(); entry->name; entry++) {
        g_autofree char *source = lw_test_read_file(entry->source, nullptr);
        if (platform == LW_GEN12LP && strstr(source, "cl_khr_fp64"))
            continue; /* Gen12LP has no doubles */
        g_auto(lw_arena) arena = {};
        const lw_zebin *zebin = lw_test_load_intel_zebin(&arena, entry->source, platform,
                                                         LW_INTEL_SIMD16_STATELESS, nullptr);
        for (uint32_t i = 0; zebin && i < zebin->kernels.count; i++) {
            const lw_zebin_kernel *kernel = &zebin->kernels.items[i];
            check(platform, kernel->code.bytes, kernel->code.size, kernel->name);
        }
    }
}
