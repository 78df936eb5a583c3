#include "tests/x86/native.h"

#include "config.h"
#include "ir/bits.h"

#include <math.h>

#define CONFIGURATIONS(name)                                                                       \
    {.target = (name), .observer.validate = true},                                                 \
    {                                                                                              \
        .target = (name), .observer.validate = true, .force_spills = true                          \
    }

const lw_options *lw_test_get_native_options(unsigned index)
{
    static const lw_options configurations[] = {
        CONFIGURATIONS("x86-avx"), CONFIGURATIONS("x86-avx2"), CONFIGURATIONS("x86-avx512")};
    if (index < G_N_ELEMENTS(configurations) &&
        lw_test_can_run_functions(configurations[index].target))
        return &configurations[index];
    return nullptr;
}

lw_module *lw_test_parse(const char *text)
{
    g_autoptr(GError) error = nullptr;
    lw_module *module = lw_parse_kir(text, strlen(text), "test.kir", &error);
    LW_CHECK_NO_ERROR(error);
    return module;
}

lw_image *lw_test_load(const lw_module *module, const lw_options *options)
{
    g_autoptr(GError) error = nullptr;
    g_autoptr(lw_program) program = module ? lw_compile(module, options, &error) : nullptr;
    lw_image *image = program ? lw_image_from_program(program, &error) : nullptr;
    LW_CHECK_NO_ERROR(error);
    return image;
}

char *lw_test_list_function(const lw_module *module, const char *name)
{
    if (!LW_HAVE_ZYDIS) {
        lw_test_report_missing_tool("built without Zydis");
        return nullptr;
    }
    g_autoptr(GError) error = nullptr;
    const lw_options options = {.target = "x86-avx", .function = name};
    g_autoptr(lw_program) program = module ? lw_compile(module, &options, &error) : nullptr;
    g_autofree char *listing = program ? lw_program_listing(program, &error) : nullptr;
    LW_CHECK_NO_ERROR(error);
    return listing ? g_strdup(strchr(listing, '\n') + 1) : nullptr;
}

unsigned lw_test_count_lines(const char *text)
{
    unsigned count = 0;
    for (; *text; text++)
        count += *text == '\n';
    return count;
}

bool lw_test_are_floats_equal(const void *left, const void *right, unsigned count)
{
    for (size_t i = 0; i < count; i++) {
        uint32_t left_bits, right_bits;
        memcpy(&left_bits, (const char *)left + 4 * i, 4);
        memcpy(&right_bits, (const char *)right + 4 * i, 4);
        if (left_bits != right_bits &&
            !(isnan(lw_f32_from_bits(left_bits)) && isnan(lw_f32_from_bits(right_bits))))
            return false;
    }
    return true;
}
