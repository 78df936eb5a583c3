/* The interface for drivers, lanewise/gen.h, on a program whose module is already freed. */
#include <lanewise/lanewise.h>

#include "tests/support/runner.h"

static const char source[] = "constant @table = i32 [1, 2, 3, 4]\n"
                             "kernel @k(global* %out, i32 %n, local* %tile) {\n"
                             "entry:\n"
                             "  %from = offset constant* @table, %n\n"
                             "  %found = load i32 %from\n"
                             "  %id = local_id i32 0\n"
                             "  %index = subtract i32 %id, %found\n"
                             "  %to = offset global* %out, %index\n"
                             "  store i8 %to, 1\n"
                             "  return\n"
                             "}\n";

static lw_program *compile_source(const char *target, bool uses_binding_table)
{
    g_autoptr(GError) error = nullptr;
    g_autoptr(lw_module) module = lw_parse_kir(source, strlen(source), "k.kir", &error);
    lw_options options = {.target = target, .uses_binding_table = uses_binding_table};
    lw_program *program = module ? lw_compile(module, &options, &error) : nullptr;
    CU_ASSERT_FATAL(LW_CHECK_NO_ERROR(error));
    return program;
}

static bool contains_address(const uint8_t *bytes, size_t size, uint64_t address)
{
    for (size_t offset = 0; offset + sizeof address <= size; offset++)
        if (!memcmp(bytes + offset, &address, sizeof address))
            return true;
    return false;
}

static uint64_t find_table(const char *name, const void *address)
{
    return g_str_equal(name, "table") ? *(const uint64_t *)address : 0;
}

LW_TEST(code_and_data_are_loaded_at_the_drivers_addresses)
{
    g_autoptr(lw_program) program = compile_source("gen9", false);
    const lw_zebin *zebin = lw_program_get_zebin(program);
    const lw_zebin_kernel *kernel = lw_zebin_find_kernel(zebin, "k", nullptr);
    CU_ASSERT_PTR_NOT_NULL_FATAL(kernel);
    const uint64_t address = 0x123456789a00, shared_address = 0x7654321000;
    lw_zebin_addresses addresses = {.sections[LW_ZEBIN_CONSTANTS] = address};

    int32_t table[4] = {};
    CU_ASSERT_EQUAL_FATAL(lw_zebin_get_data_size(zebin, LW_ZEBIN_CONSTANTS), sizeof table);
    lw_zebin_load_data(zebin, LW_ZEBIN_CONSTANTS, &addresses, table);
    CU_ASSERT(table[0] == 1 && table[3] == 4);

    uint32_t size = lw_zebin_get_code_size(kernel);
    CU_ASSERT(size >= lw_program_kernels(program, &(unsigned){})->code_size + 128);
    g_autofree uint8_t *code = g_malloc(size);
    lw_zebin_load_code(zebin, kernel, &addresses, code);
    CU_ASSERT(contains_address(code, size, address));
    addresses.find_symbol = find_table;
    addresses.data = &shared_address;
    lw_zebin_load_code(zebin, kernel, &addresses, code);
    CU_ASSERT(contains_address(code, size, shared_address) &&
              !contains_address(code, size, address));
}

LW_TEST(other_targets_have_no_zebin)
{
    g_autoptr(lw_program) program = compile_source("x86-avx2", false);
    CU_ASSERT_PTR_NULL(lw_program_get_zebin(program));
}

static bool prepare_dispatch(const lw_program *program, const lw_zebin_argument arguments[3],
                             lw_zebin_dispatch *dispatch, GError **error)
{
    lw_zebin_launch launch = {{1, {40}, {20}, {0}}, arguments, .argument_count = 3};
    return lw_zebin_prepare_dispatch(
        lw_zebin_find_kernel(lw_program_get_zebin(program), "k", nullptr), &launch, dispatch,
        error);
}

LW_TEST(a_dispatch_has_the_payload_and_an_aligned_surface)
{
    g_autoptr(lw_program) program = compile_source("gen12lp", true);
    const lw_zebin_argument arguments[] = {
        {LW_ARGUMENT_BUFFER, 100, .address = 0x500000013, .allocation_offset = 8},
        {LW_ARGUMENT_VALUE, 4, .data = &(int32_t){12}},
        {LW_ARGUMENT_LOCAL, .size = 300},
    };
    lw_zebin_dispatch dispatch;
    CU_ASSERT_FATAL(prepare_dispatch(program, arguments, &dispatch, nullptr));
    CU_ASSERT(dispatch.group_count[0] == 2 && dispatch.group_count[2] == 1);
    CU_ASSERT(dispatch.thread_count == 2 && dispatch.last_thread_mask == 0xf);
    CU_ASSERT(dispatch.local_memory_size == 300 && !dispatch.scratch_size);

    /* The arguments are at bytes 0, 8 and 16, and the buffer offset follows them. */
    uint32_t payload[(32 + 2 * 96) / 4] = {};
    CU_ASSERT_FATAL(dispatch.payload_size == sizeof payload && dispatch.surface_count == 1);
    lw_zebin_fill_payload(&dispatch, payload);
    CU_ASSERT(payload[0] == 0x13 && payload[1] == 5 && payload[2] == 12 && payload[6] == 11);
    CU_ASSERT_EQUAL(payload[(32 + 96) / 4], 16 | 17 << 16);

    lw_zebin_surface surface;
    lw_zebin_fill_binding_table(&dispatch, &surface);
    CU_ASSERT(surface.address == 0x500000008 && surface.size == 111);
}

LW_TEST(only_stateless_code_takes_an_allocation_of_4_gib)
{
    const lw_zebin_argument arguments[] = {
        {LW_ARGUMENT_BUFFER, 1U << 31, .address = 0x500000000, .allocation_offset = 1U << 31},
        {LW_ARGUMENT_VALUE, 4, .data = &(int32_t){0}},
        {LW_ARGUMENT_LOCAL, .size = 4},
    };
    lw_zebin_dispatch dispatch;
    g_autoptr(GError) error = nullptr;
    g_autoptr(lw_program) stateless = compile_source("gen9", false);
    CU_ASSERT(prepare_dispatch(stateless, arguments, &dispatch, nullptr) &&
              !dispatch.surface_count);
    g_autoptr(lw_program) stateful = compile_source("gen9", true);
    prepare_dispatch(stateful, arguments, &dispatch, &error);
    LW_CHECK_ERROR(error, "argument 0 of kernel k is in an allocation of 4 GiB or more");
}
