/* The zebin writer and reader, against each other and against ocloc. */
#include "backend/gen/zebin.h"
#include "tests/support/intel.h"
#include "tests/support/runner.h"

static lw_zebin_field fields[] = {
    {.kind = LW_ZEBIN_GLOBAL_OFFSET, .size = 12},
    {.kind = LW_ZEBIN_ENQUEUED_LOCAL_SIZE, .offset = 12, .size = 4},
    {.kind = LW_ZEBIN_GLOBAL_POINTER, .offset = 16, .size = 8},
    {.kind = LW_ZEBIN_CONSTANT_POINTER, .offset = 24, .size = 8, .argument = 1},
    {.kind = LW_ZEBIN_LOCAL_POINTER, .offset = 32, .size = 4, .argument = 2, .alignment = 16},
    {.kind = LW_ZEBIN_VALUE, .offset = 36, .size = 4, .argument = 3},
    {.kind = LW_ZEBIN_VALUE, .offset = 40, .size = 8, .argument = 3, .source_offset = 1000},
    {.kind = LW_ZEBIN_LOCAL_SIZE, .offset = 48, .size = 8},
    {.kind = LW_ZEBIN_GROUP_COUNT, .offset = 56, .size = 12},
    {.kind = LW_ZEBIN_GLOBAL_SIZE, .offset = 68, .size = 12},
    {.kind = LW_ZEBIN_DIMENSIONS, .offset = 80, .size = 4},
    {.kind = LW_ZEBIN_SURFACE, .surface = 2},
};
static const uint8_t bytes[32] = "its code and data go unchecked.";

static GBytes *write_example(const char *name, uint32_t scratch_size, GError **error)
{
    lw_zebin_relocation relocation = {LW_ZEBIN_ADDRESS_HIGH, 12, 1, 8};
    lw_zebin_section section = {bytes, sizeof bytes, {&relocation, 1, 1}};
    lw_zebin_symbol symbols[] = {{"counter", LW_ZEBIN_VARIABLES, 0, 4},
                                 {"table", LW_ZEBIN_CONSTANTS, 16, 16}};
    lw_zebin_kernel kernels[] = {
        {.name = "null", .code = {.bytes = bytes, .size = 16}, .simd_size = 8},
        {
            .name = name,
            .code = section,
            .simd_size = 16,
            .local_id_axes = 2,
            .fields = {fields, G_N_ELEMENTS(fields), 0},
            .local_memory_size = 100,
            .scratch_size = scratch_size,
            .required_local_size = {4, 2, 1},
            .has_barrier = true,
            .has_global_atomics = true,
        },
    };
    lw_zebin zebin = {LW_GEN12LP, {kernels, 2, 0}, {section, section}, {symbols, 2, 0}, 0};
    return lw_zebin_write(&zebin, error);
}

static const char name_with_yaml_syntax[] = "größe: #1 [x]";

LW_TEST(a_zebin_round_trips)
{
    if (!lw_test_can_read_zebins())
        return;
    g_auto(lw_arena) arena = {};
    g_autoptr(GBytes) file = write_example(name_with_yaml_syntax, 2049, nullptr);
    lw_zebin *zebin =
        lw_zebin_read(&arena, g_bytes_get_data(file, nullptr), g_bytes_get_size(file), nullptr);
    CU_ASSERT_FATAL(zebin && zebin->kernels.count == 2 && zebin->platform == LW_GEN12LP);
    const lw_zebin_kernel *kernel = lw_zebin_find_kernel(zebin, name_with_yaml_syntax, nullptr);
    CU_ASSERT_FATAL(kernel && kernel->fields.count == G_N_ELEMENTS(fields));
    CU_ASSERT(!memcmp(kernel->fields.items, fields, sizeof fields));
    CU_ASSERT(kernel->simd_size == 16 && kernel->local_id_axes == 2);
    CU_ASSERT(kernel->local_memory_size == 100 && kernel->scratch_size == 4096);
    CU_ASSERT(kernel->has_barrier && kernel->has_global_atomics);
    CU_ASSERT(kernel->required_local_size[0] == 4 && kernel->required_local_size[1] == 2);

    const lw_zebin_section *sections[] = {&kernel->code, &zebin->data[0], &zebin->data[1]};
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
        CU_ASSERT_FATAL(sections[i]->size == sizeof bytes && sections[i]->relocations.count == 1);
        CU_ASSERT(!memcmp(sections[i]->bytes, bytes, sizeof bytes));
        const lw_zebin_relocation *relocation = sections[i]->relocations.items;
        CU_ASSERT(relocation->kind == LW_ZEBIN_ADDRESS_HIGH && relocation->offset == 12 &&
                  relocation->addend == 8);
        CU_ASSERT_STRING_EQUAL(zebin->symbols.items[relocation->symbol].name, "table");
    }
}

/* ocloc reports that it ignores the symbol table of every zebin, including those of IGC. */
LW_TEST(ocloc_validates_a_zebin_without_warnings)
{
    if (!lw_test_needs_program("ocloc"))
        return;
    g_autoptr(GBytes) file = write_example(name_with_yaml_syntax, 100, nullptr);
    g_autofree char *path = lw_test_get_temporary_path("example.zebin"), *output = nullptr;
    g_file_set_contents(path, g_bytes_get_data(file, nullptr), g_bytes_get_size(file), nullptr);
    int status = lw_test_run((const char *[]){"ocloc", "validate", "-file", path, nullptr}, &output,
                             nullptr);
    bool has_warning =
        g_regex_match_simple("DeviceBinaryFormat(?!.*Ignoring symbol table)", output, 0, 0);
    LW_CHECK(!status && !has_warning && strstr(output, name_with_yaml_syntax) &&
                 strstr(output, "Cross-thread data size 96") &&
                 strstr(output, "Per-thread data size 64"),
             "%s", output);
}

LW_TEST(invalid_names_and_sizes_are_rejected)
{
    static const char *const names[] = {"",     "it's",   "two\nlines",          "back\\slash",
                                        "\xff", "\u2028", "my_kernels_misc_info"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autoptr(GError) error = nullptr;
        CU_ASSERT_PTR_NULL(write_example(names[i], 0, &error));
        LW_CHECK_ERROR(error, "is not valid in a zebin");
    }
    g_autoptr(GError) error = nullptr;
    CU_ASSERT_PTR_NULL(write_example("deep", LW_ZEBIN_MAX_SCRATCH_SIZE + 1, &error));
    LW_CHECK_ERROR(error, "bytes of private memory");
}

LW_TEST(a_corrupt_zebin_is_read_or_rejected)
{
    g_autoptr(GBytes) file = write_example("name", 100, nullptr);
    size_t size = g_bytes_get_size(file);
    for (size_t byte_index = 0; byte_index < size && lw_test_can_read_zebins(); byte_index++) {
        g_auto(lw_arena) arena = {};
        g_autoptr(GError) error = nullptr;
        g_autofree uint8_t *corrupt_bytes = g_memdup2(g_bytes_get_data(file, nullptr), size);
        corrupt_bytes[byte_index] = "\xff[*9 "[byte_index % 5];
        bool is_read = lw_zebin_read(&arena, corrupt_bytes, size, &error);
        CU_ASSERT(is_read != (error != nullptr));
    }
}
