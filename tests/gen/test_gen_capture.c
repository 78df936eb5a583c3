/* Intel's runtime loads our zebins and dispatches them into a capture file, with no GPU. The state
 * that it builds for each dispatch must equal the state that the simulator builds. */
#include <lanewise/lanewise.h>

#include "backend/gen/printf.h"
#include "runtime/gen/machine.h"
#include "tests/gen/aub.h"
#include "tests/support/corpus.h"
#include "tests/support/files.h"
#include "tests/support/intel.h"
#include "tests/support/runner.h"
#include "tests/support/targets.h"

enum {
    MAX_INTEL_GROUP_SIZE = 256
};

typedef struct {
    const char *product;
    bool is_stateless;
    lw_arena arena;
    GString *json;         /* the input of capture_dispatches.py */
    GPtrArray *machines;   /* the simulator's state for each launch in `json` */
    GPtrArray *files;      /* the launch files that those refer to */
    unsigned replay_count; /* dispatches found in the capture so far */
} dispatch_plan;

static void free_machine(void *data)
{
    lw_gen_machine *machine = data;
    lw_gen_code_free(machine->code);
    lw_arena_clear(&machine->arena);
    g_clear_error(&machine->error);
    g_free(machine);
}

static dispatch_plan create_plan(const char *product)
{
    return (dispatch_plan){
        .product = product,
        .json = g_string_new("["),
        .machines = g_ptr_array_new_with_free_func(free_machine),
        .files = g_ptr_array_new_with_free_func((GDestroyNotify)lw_launch_file_free),
    };
}

static void clear_plan(dispatch_plan *plan)
{
    g_ptr_array_unref(plan->machines);
    g_ptr_array_unref(plan->files);
    g_string_free(plan->json, true);
    lw_arena_clear(&plan->arena);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(dispatch_plan, clear_plan)

/* Nothing executes, so each buffer only contains this value, which identifies it. */
static uint64_t get_buffer_tag(unsigned dispatch_index, unsigned argument_index)
{
    return UINT64_C(0x7a67) << 48 | (uint64_t)dispatch_index << 16 | argument_index;
}

/* Every other buffer is passed as a pointer into the middle of an allocation. */
static bool is_interior_pointer(unsigned dispatch_index, unsigned argument_index)
{
    return (dispatch_index + argument_index) % 2;
}

static void append_argument(dispatch_plan *plan, const lw_argument *argument, unsigned index)
{
    g_string_append(plan->json, index ? ", " : "");
    if (argument->kind == LW_ARGUMENT_LOCAL) {
        g_string_append_printf(plan->json, "[\"local\", %zu]", argument->size);
        return;
    }
    uint64_t tag = get_buffer_tag(plan->machines->len, index);
    bool is_value = argument->kind == LW_ARGUMENT_VALUE;
    const uint8_t *bytes = is_value ? argument->data : (const void *)&tag;
    const char *buffer_kind = is_interior_pointer(plan->machines->len, index) ? "svm" : "buffer";
    g_string_append_printf(plan->json, "[\"%s\", \"",
                           is_value         ? "value"
                           : argument->data ? buffer_kind
                                            : "null");
    for (size_t i = 0; i < (is_value ? argument->size : sizeof tag); i++)
        g_string_append_printf(plan->json, "%02x", bytes[i]);
    g_string_append(plan->json, "\"]");
}

static void append_sizes(GString *json, const char *key, const uint64_t *sizes, unsigned count)
{
    g_string_append_printf(json, "\"%s\": [", key);
    for (unsigned i = 0; i < count; i++)
        g_string_append_printf(json, "%" G_GUINT64_FORMAT "%s", sizes[i],
                               i + 1 < count ? ", " : "], ");
}

static void add_launch(dispatch_plan *plan, const lw_zebin *zebin, const char *zebin_path,
                       const lw_kernel_launch *given)
{
    lw_gen_machine *machine = g_new0(lw_gen_machine, 1);
    machine->zebin = zebin;
    machine->kernel = lw_zebin_find_kernel(zebin, given->kernel, nullptr);
    CU_ASSERT_PTR_NOT_NULL_FATAL(machine->kernel);

    /* The simulator takes a buffer for the printf output after the explicit arguments. */
    static uint64_t printf_output;
    lw_launch launch = given->launch;
    lw_argument *arguments = lw_arena_new(&plan->arena, lw_argument, launch.argument_count + 1);
    memcpy(arguments, launch.arguments, launch.argument_count * sizeof *arguments);
    arguments[launch.argument_count] =
        (lw_argument){LW_ARGUMENT_BUFFER, &printf_output, sizeof printf_output};
    launch.arguments = arguments;
    launch.argument_count += lw_zebin_has_printf_buffer(machine->kernel);

    lw_range_limits limits = {machine->kernel->required_local_size, MAX_INTEL_GROUP_SIZE,
                              UINT32_MAX};
    lw_grid grid = {};
    bool is_loaded = lw_resolve_range(&launch.range, &limits, &grid, &machine->error);
    memcpy(launch.range.local_size, grid.local_size, sizeof grid.local_size);
    is_loaded = is_loaded && lw_gen_load_kernel(machine, &launch);
    if (!LW_CHECK(is_loaded, "%s: %s", given->kernel, is_loaded ? "" : machine->error->message)) {
        free_machine(machine);
        return;
    }
    g_string_append_printf(plan->json, "%s\n{\"zebin\": \"%s\", \"kernel\": \"%s\", ",
                           plan->machines->len ? "," : "", zebin_path, given->kernel);
    append_sizes(plan->json, "global", grid.global_size, grid.dimensions);
    append_sizes(plan->json, "local", grid.local_size, grid.dimensions);
    append_sizes(plan->json, "offset", grid.global_offset, grid.dimensions);
    g_string_append(plan->json, "\"arguments\": [");
    for (unsigned i = 0; i < given->launch.argument_count; i++)
        append_argument(plan, &arguments[i], i);
    g_string_append(plan->json, "]}");
    g_ptr_array_add(plan->machines, machine);
}

/* Adds the first launch of each kernel in the file. */
static void add_launch_file(dispatch_plan *plan, const lw_zebin *zebin, const char *zebin_path,
                            const char *path)
{
    g_autoptr(GError) error = nullptr;
    lw_launch_file *file = lw_launch_file_read(path, &error);
    if (!LW_CHECK_NO_ERROR(error))
        return;
    g_ptr_array_add(plan->files, file);
    g_autoptr(GHashTable) kernels = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned i = 0; i < file->launches.count; i++)
        if (g_hash_table_add(kernels, (char *)file->launches.items[i].kernel))
            add_launch(plan, zebin, zebin_path, &file->launches.items[i]);
}

static void add_program(dispatch_plan *plan, const char *path, char **launch_paths)
{
    g_autoptr(GError) error = nullptr;
    lw_options options = {.target = lw_get_product_target(plan->product, nullptr),
                          .product = plan->product,
                          .uses_binding_table = !plan->is_stateless};
    size_t size = 0;
    g_autofree char *source = lw_test_read_file(path, &size);
    lw_read_options read_options = {.without_doubles = !lw_test_has_doubles(options.target)};
    g_autoptr(lw_module) module = lw_read_module(source, size, path, &read_options, &error);
    g_autoptr(lw_program) program = module ? lw_compile(module, &options, &error) : nullptr;
    if (!LW_CHECK_NO_ERROR(error))
        return;
    const void *bytes = g_bytes_get_data(lw_program_binary(program), &size);
    g_autofree char *name = g_strdup_printf("%u.zebin", plan->machines->len);
    g_autofree char *zebin_path = lw_test_get_temporary_path(name);
    CU_ASSERT(
        g_file_set_contents_full(zebin_path, bytes, size, G_FILE_SET_CONTENTS_NONE, 0600, nullptr));
    const lw_zebin *zebin =
        lw_zebin_read(&plan->arena, lw_arena_copy(&plan->arena, bytes, size), size, &error);
    for (; LW_CHECK_NO_ERROR(error) && *launch_paths; launch_paths++)
        add_launch_file(plan, zebin, zebin_path, *launch_paths);
}

/* Adds a program whose launch file has the same name, with the extension .json. */
static void add_example(dispatch_plan *plan, const char *path)
{
    g_autofree char *launch_path =
        g_strdup_printf("%.*s.json", (int)(strrchr(path, '.') - path), path);
    add_program(plan, path, (char *[]){launch_path, nullptr});
}

/* Returns the path of the capture, or null after failing the test. */
static char *capture_dispatches(dispatch_plan *plan)
{
    g_autofree char *script = lw_test_get_source_path("tests/gen/capture_dispatches.py");
    g_autofree char *plan_path =
        lw_test_write_file("plan.json", g_string_append(plan->json, "]")->str);
    g_autofree char *capture_path = lw_test_get_temporary_path("capture.aub"), *errors = nullptr;
    const char *command[] = {"python3", script, plan->product, plan_path, capture_path, nullptr};
    int status = lw_test_run(command, nullptr, &errors);
    return LW_CHECK(status == 0, "%s: status %d: %s", plan->product, status, errors)
               ? g_steal_pointer(&capture_path)
               : nullptr;
}

/* One dispatch, as Intel's runtime and as the simulator prepared it. */
typedef struct {
    const lw_aub *aub;
    const lw_aub_dispatch *dispatch;
    lw_gen_machine *machine;
    unsigned index;
    /* The data sections that relocations have referred to so far, or 0. */
    struct {
        uint64_t captured, simulated;
    } section_addresses[LW_ZEBIN_DATA_KIND_COUNT];
} comparison;

#define CHECK_DISPATCH(pair, condition, format, ...)                                               \
    LW_CHECK(condition, "dispatch %u, kernel %s: " format, (pair)->index,                          \
             (pair)->machine->kernel->name __VA_OPT__(, ) __VA_ARGS__)

static uint8_t *read_captured_memory(const comparison *pair, uint64_t address, size_t size)
{
    uint8_t *bytes = lw_arena_allocate(&pair->machine->arena, size + 1);
    CHECK_DISPATCH(pair, lw_aub_read(pair->aub, address, bytes, size),
                   "%zu bytes at 0x%" G_GINT64_MODIFIER "x are unmapped", size, address);
    return bytes;
}

/* Addresses differ between the two, so a pointer is compared by what it points to. */
static bool is_field_equal(const comparison *pair, const lw_zebin_field *field,
                           const uint8_t *captured, const uint8_t *simulated)
{
    if (field->kind == LW_ZEBIN_BUFFER_OFFSET)
        return true; /* each chooses its own; see check_surface */
    if (field->kind != LW_ZEBIN_GLOBAL_POINTER && field->kind != LW_ZEBIN_CONSTANT_POINTER &&
        field->kind != LW_ZEBIN_PRINTF_BUFFER)
        return memcmp(captured, simulated, field->size) == 0;
    uint64_t captured_address, simulated_address;
    memcpy(&captured_address, captured, sizeof captured_address);
    memcpy(&simulated_address, simulated, sizeof simulated_address);
    if (!captured_address || !simulated_address)
        return captured_address == simulated_address;
    const uint8_t *contents = read_captured_memory(pair, captured_address, sizeof(uint64_t));
    if (field->kind == LW_ZEBIN_PRINTF_BUFFER) {
        read_captured_memory(pair, captured_address + LW_GEN_PRINTF_BUFFER_SIZE - 1, 1);
        return memcmp(contents, pair->machine->printf_buffer, LW_GEN_PRINTF_HEADER_SIZE) == 0;
    }
    uint64_t tag = get_buffer_tag(pair->index, field->argument);
    return memcmp(contents, &tag, sizeof tag) == 0;
}

/* The surface must contain the argument at its buffer offset. With such a field it must be the
 * entire allocation, so that negative offsets are in bounds. */
static void check_surface(const comparison *pair, const lw_zebin_field *field,
                          const uint8_t *payload)
{
    const lw_zebin_kernel *kernel = pair->machine->kernel;
    const lw_zebin_field *offset_field = nullptr;
    uint64_t pointer = 0;
    for (unsigned i = 0; i < kernel->fields.count; i++) {
        const lw_zebin_field *other = &kernel->fields.items[i];
        if (!lw_zebin_field_has_argument(other) || other->argument != field->argument)
            continue;
        if (other->kind == LW_ZEBIN_BUFFER_OFFSET)
            offset_field = other;
        else
            memcpy(&pointer, payload + other->offset, other->size);
    }
    uint32_t offset = 0;
    if (offset_field)
        memcpy(&offset, payload + offset_field->offset, sizeof offset);
    bool has_offset = offset_field && pointer && is_interior_pointer(pair->index, field->argument);
    lw_aub_surface surface = lw_aub_read_surface(pair->aub, pair->dispatch, field->surface);
    CHECK_DISPATCH(pair,
                   surface.address + offset == pointer && (offset != 0) == has_offset &&
                       (!pointer || surface.size >= offset + sizeof(uint64_t)),
                   "surface %u, with the buffer offset %u, does not contain argument %u",
                   field->surface, offset, field->argument);
}

static void compare_cross_thread_data(const comparison *pair)
{
    const lw_zebin_kernel *kernel = pair->machine->kernel;
    uint32_t size = pair->dispatch->cross_thread_size;
    const uint8_t *captured = read_captured_memory(pair, pair->dispatch->payload_address, size);
    const uint8_t *simulated = pair->machine->payload;
    for (unsigned i = 0; i < kernel->fields.count; i++) {
        const lw_zebin_field *field = &kernel->fields.items[i];
        if (field->kind == LW_ZEBIN_SURFACE)
            check_surface(pair, field, captured);
        CHECK_DISPATCH(
            pair,
            field->offset + field->size <= size &&
                is_field_equal(pair, field, captured + field->offset, simulated + field->offset),
            "the payload field of kind %u at offset %u differs", field->kind, field->offset);
    }
}

static void compare_threads(const comparison *pair)
{
    const lw_aub_dispatch *captured = pair->dispatch;
    const lw_zebin_dispatch *simulated = &pair->machine->dispatch;
    if (!CHECK_DISPATCH(pair,
                        captured->simd_size == simulated->simd_size &&
                            captured->thread_count == simulated->thread_count &&
                            captured->cross_thread_size == simulated->cross_thread_size &&
                            captured->per_thread_size == simulated->per_thread_size,
                        "%u SIMD%u threads, with %u cross-thread and %u per-thread bytes",
                        captured->thread_count, captured->simd_size, captured->cross_thread_size,
                        captured->per_thread_size))
        return;
    const uint8_t *payload =
        read_captured_memory(pair, captured->payload_address, simulated->payload_size);
    for (unsigned thread = 0; thread < captured->thread_count; thread++) {
        unsigned lane_count = thread + 1 < captured->thread_count
                                  ? LW_LANES
                                  : __builtin_popcount(simulated->last_thread_mask);
        for (unsigned axis = 0; axis < pair->machine->kernel->local_id_axes; axis++) {
            size_t offset = captured->cross_thread_size + thread * captured->per_thread_size +
                            axis * LW_GEN_REGISTER_BYTES;
            CHECK_DISPATCH(pair,
                           !memcmp(payload + offset, pair->machine->payload + offset,
                                   lane_count * sizeof(uint16_t)),
                           "local id %u of thread %u differs", axis, thread);
        }
    }
    CHECK_DISPATCH(pair, (uint16_t)captured->last_thread_mask == simulated->last_thread_mask,
                   "the last thread has the mask %#x", captured->last_thread_mask);
    for (unsigned axis = 0; axis < LW_DIMENSIONS; axis++)
        CHECK_DISPATCH(pair, captured->group_count[axis] == simulated->group_count[axis],
                       "%u groups on axis %u", captured->group_count[axis], axis);
}

/* The runtime rounds the local arguments up to 1 KiB and the total up to a power of two, and never
 * shrinks the scratch space. */
static void compare_memory_sizes(const comparison *pair)
{
    const lw_aub_dispatch *dispatch = pair->dispatch;
    const lw_zebin_kernel *kernel = pair->machine->kernel;
    uint64_t argument_size =
        pair->machine->surfaces[LW_GEN_SURFACE_LOCAL].size - kernel->local_memory_size;
    uint64_t total = kernel->local_memory_size + lw_align_up(argument_size, 1024);
    uint64_t expected = total ? UINT64_C(2) << lw_log2(MAX(total, 1024) - 1) : 0;
    CHECK_DISPATCH(pair, dispatch->local_memory_size == expected, "%u bytes of local memory",
                   dispatch->local_memory_size);
    CHECK_DISPATCH(pair, dispatch->has_barrier == kernel->has_barrier, "the barrier flag differs");
    CHECK_DISPATCH(pair, dispatch->scratch_size >= kernel->scratch_size, "%u bytes of scratch",
                   dispatch->scratch_size);
    read_captured_memory(pair, dispatch->scratch_address, kernel->scratch_size);
}

/* Returns the address of the section that a relocation refers to. `bytes` is relocated. */
static uint64_t get_section_address(const lw_zebin *zebin, const lw_zebin_section *section,
                                    const lw_zebin_relocation *relocation, const uint8_t *bytes)
{
    uint64_t address = 0;
    memcpy(&address, bytes + relocation->offset, relocation->kind == LW_ZEBIN_ADDRESS_64 ? 8 : 4);
    if (relocation->kind == LW_ZEBIN_ADDRESS_HIGH)
        address <<= 32;
    for (unsigned i = 0; relocation->kind != LW_ZEBIN_ADDRESS_64 && i < section->relocations.count;
         i++) {
        const lw_zebin_relocation *other = &section->relocations.items[i];
        if (other->symbol == relocation->symbol && other->kind != relocation->kind) {
            uint64_t half = 0;
            memcpy(&half, bytes + other->offset, 4);
            address |= other->kind == LW_ZEBIN_ADDRESS_HIGH ? half << 32 : half;
            break;
        }
    }
    return address - relocation->addend - zebin->symbols.items[relocation->symbol].offset;
}

/* All relocations to one section must agree on its address, and all other bytes must be equal. */
static void compare_section(comparison *pair, const lw_zebin_section *section,
                            uint64_t captured_address, const uint8_t *simulated)
{
    const lw_zebin *zebin = pair->machine->zebin;
    uint8_t *captured = read_captured_memory(pair, captured_address, section->size);
    for (unsigned i = 0; i < section->relocations.count; i++) {
        const lw_zebin_relocation *relocation = &section->relocations.items[i];
        auto known = &pair->section_addresses[zebin->symbols.items[relocation->symbol].data];
        typeof(*known) found = {get_section_address(zebin, section, relocation, captured),
                                get_section_address(zebin, section, relocation, simulated)};
        if (!known->captured)
            *known = found;
        CHECK_DISPATCH(pair, found.captured && !memcmp(known, &found, sizeof found),
                       "the relocation at offset %u is inconsistent", relocation->offset);
    }
    for (unsigned i = 0; i < section->relocations.count; i++) {
        const lw_zebin_relocation *relocation = &section->relocations.items[i];
        memcpy(captured + relocation->offset, simulated + relocation->offset,
               relocation->kind == LW_ZEBIN_ADDRESS_64 ? 8 : 4);
    }
    CHECK_DISPATCH(pair, !memcmp(captured, simulated, section->size),
                   "a section of %u bytes differs", section->size);
}

/* The string section is only in host memory, so the capture does not contain it. */
static void compare_code_and_data(comparison *pair)
{
    lw_gen_machine *machine = pair->machine;
    compare_section(pair, &machine->kernel->code, pair->dispatch->code_address,
                    machine->relocated_code);
    for (unsigned kind = 0; kind < LW_ZEBIN_STRINGS; kind++) {
        const lw_zebin_section *section = &machine->zebin->data[kind];
        auto addresses = pair->section_addresses[kind];
        if (!addresses.captured)
            continue;
        const uint8_t *simulated = lw_address_map_translate(&machine->memory, addresses.simulated,
                                                            section->size, false, nullptr);
        if (CHECK_DISPATCH(pair, simulated, "data section %u is unmapped in the simulator", kind))
            compare_section(pair, section, addresses.captured, simulated);
    }
}

static void compare_dispatch(const lw_aub *aub, const lw_aub_dispatch *dispatch, void *data)
{
    dispatch_plan *plan = data;
    unsigned index = plan->replay_count++;
    if (index >= plan->machines->len)
        return;
    comparison pair = {aub, dispatch, plan->machines->pdata[index], .index = index};
    compare_cross_thread_data(&pair);
    compare_threads(&pair);
    compare_memory_sizes(&pair);
    compare_code_and_data(&pair);
}

static bool has_prerequisites(void)
{
    if (!g_file_test("/etc/OpenCL/vendors/intel.icd", G_FILE_TEST_EXISTS)) {
        lw_test_report_missing_tool("needs intel-opencl-icd");
        return false;
    }
    return lw_test_can_read_zebins() && lw_test_needs_program("python3") &&
           lw_test_needs_program("clang-15");
}

static void compare_all_programs(const char *product)
{
    if (!has_prerequisites())
        return;
    g_auto(dispatch_plan) plan = create_plan(product);
    g_autofree char *directory = lw_test_get_source_path("kernels/examples");
    g_auto(GStrv) examples = lw_test_list_files(directory, "");
    for (char **path = examples; *path; path++)
        if (!g_str_has_suffix(*path, ".json"))
            add_example(&plan, *path);
    bool has_doubles = lw_test_has_doubles(lw_get_product_target(product, nullptr));
    for (const lw_corpus_entry *entry = lw_test_get_corpus(); entry->name; entry++) {
        g_autofree char *source = lw_test_read_file(entry->source, nullptr);
        if (has_doubles || !strstr(source, "double"))
            add_program(&plan, entry->spirv, entry->launch_files);
    }
    g_autofree char *payload_path = lw_test_get_source_path("tests/gen/payload.cl");
    add_example(&plan, payload_path);
    plan.is_stateless = true;
    add_example(&plan, payload_path);

    g_autofree char *capture_path = capture_dispatches(&plan);
    if (!capture_path)
        return;
    lw_aub_replay(capture_path, compare_dispatch, &plan);
    LW_CHECK(plan.replay_count == plan.machines->len, "the capture has %u dispatches, expected %u",
             plan.replay_count, plan.machines->len);
}

LW_TEST(skl_dispatch_state_matches_the_simulator)
{
    compare_all_programs("skl");
}

LW_TEST(tgllp_dispatch_state_matches_the_simulator)
{
    compare_all_programs("tgllp");
}

LW_TEST(other_products_load_and_dispatch_their_zebins)
{
    static const char *const products[] = {"kbl", "cfl", "rkl", "adls", "adlp", "adln", "dg1"};
    g_autofree char *path = lw_test_get_source_path("kernels/examples/saxpy.kir");
    for (size_t i = 0; i < G_N_ELEMENTS(products) && has_prerequisites(); i++) {
        g_auto(dispatch_plan) plan = create_plan(products[i]);
        add_example(&plan, path);
        g_free(capture_dispatches(&plan));
    }
}
