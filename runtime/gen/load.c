/* The simulator's loader: a driver, on the interface of lanewise/gen.h, for simulated memory. */
#include "backend/gen/printf.h"
#include "runtime/gen/data.h"
#include "runtime/gen/machine.h"
#include "runtime/gen/simulator.h"

enum {
    /* Each buffer is presented as the middle of an allocation, so that buffer offsets are not 0. */
    ALLOCATION_OFFSET = 4096
};

typedef struct {
    lw_gen_machine *machine;
    const lw_launch *launch;
    unsigned argument_count; /* without the buffer that receives the printf output */
    unsigned *argument_ranges;
    unsigned data_ranges[LW_ZEBIN_DATA_KIND_COUNT];
    unsigned printf_range;
} loader_state;

uint8_t *lw_gen_allocate_poisoned(lw_arena *arena, size_t size)
{
    uint64_t *words = lw_arena_new(arena, uint64_t, size / 8 + 1), state = size;
    for (size_t i = 0; i <= size / 8; i++) {
        state = state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
        words[i] = state ^ state >> 32;
    }
    return (uint8_t *)words;
}

static bool check_printf_output(const lw_gen_machine *machine, const lw_launch *launch,
                                GError **error)
{
    uint64_t count = lw_zebin_get_argument_count(machine->kernel) + 1;
    if (count == launch->argument_count &&
        launch->arguments[count - 1].kind == LW_ARGUMENT_BUFFER &&
        launch->arguments[count - 1].data)
        return true;
    return lw_fail(error, LW_ERROR_INVALID,
                   "kernel %s calls printf, so it takes %" G_GUINT64_FORMAT
                   " arguments, of which the last is a buffer for the output",
                   machine->kernel->name, count);
}

static bool map_memory(loader_state *loader)
{
    lw_gen_machine *machine = loader->machine;
    lw_address_map *memory = &machine->memory;
    lw_address_map_init(memory, &machine->arena, 64);
    loader->argument_ranges =
        lw_arena_new(&machine->arena, unsigned, loader->launch->argument_count);
    for (unsigned i = 0; i < loader->launch->argument_count; i++) {
        const lw_argument *argument = &loader->launch->arguments[i];
        char name[32];
        g_snprintf(name, sizeof name, "argument %u", i);
        if (argument->kind == LW_ARGUMENT_BUFFER && argument->data)
            loader->argument_ranges[i] = lw_address_map_add(
                memory,
                (lw_memory_range){.name = name, .bytes = argument->data, .size = argument->size});
    }
    for (unsigned kind = 0; kind < LW_ZEBIN_DATA_KIND_COUNT; kind++) {
        bool is_constant = kind != LW_ZEBIN_VARIABLES;
        uint32_t size = lw_zebin_get_data_size(machine->zebin, kind);
        const lw_memory_range *shared = lw_gen_find_data_section(machine->globals, kind);
        loader->data_ranges[kind] = lw_address_map_add(
            memory, shared ? *shared
                           : (lw_memory_range){
                                 .name = is_constant ? "the constant data" : "the global variables",
                                 .bytes = size ? lw_arena_allocate(&machine->arena, size) : nullptr,
                                 .size = size,
                                 .read_only = is_constant});
    }
    lw_map_global_memory(memory, machine->globals);
    machine->private_range = lw_address_map_add(
        memory, (lw_memory_range){.name = "private memory", .size = machine->kernel->private_size});
    if (lw_zebin_has_printf_buffer(machine->kernel)) {
        machine->printf_buffer = lw_arena_allocate(&machine->arena, LW_GEN_PRINTF_BUFFER_SIZE);
        memcpy(machine->printf_buffer, &(uint32_t){LW_GEN_PRINTF_HEADER_SIZE}, sizeof(uint32_t));
        loader->printf_range =
            lw_address_map_add(memory, (lw_memory_range){.name = "the printf buffer",
                                                         .bytes = machine->printf_buffer,
                                                         .size = LW_GEN_PRINTF_BUFFER_SIZE});
    }
    if (!lw_address_map_assign_addresses(memory, &machine->error))
        return false;
    machine->string_section_address =
        lw_address_map_get_address(memory, loader->data_ranges[LW_ZEBIN_STRINGS]);
    return true;
}

static uint64_t find_shared_global(const char *name, const void *globals)
{
    const lw_memory_range *range = lw_find_global_range(globals, name);
    return range ? range->address : 0;
}

static bool load_code_and_data(const loader_state *loader)
{
    lw_gen_machine *machine = loader->machine;
    lw_zebin_addresses addresses = {.find_symbol = find_shared_global, .data = machine->globals};
    for (unsigned kind = 0; kind < LW_ZEBIN_DATA_KIND_COUNT; kind++)
        addresses.sections[kind] =
            lw_address_map_get_address(&machine->memory, loader->data_ranges[kind]);
    for (unsigned kind = 0; kind < LW_ZEBIN_DATA_KIND_COUNT; kind++)
        if (!lw_gen_find_data_section(machine->globals, kind))
            lw_zebin_load_data(machine->zebin, kind, &addresses,
                               machine->memory.ranges.items[loader->data_ranges[kind]].bytes);
    uint8_t *bytes = lw_arena_allocate(&machine->arena, lw_zebin_get_code_size(machine->kernel));
    lw_zebin_load_code(machine->zebin, machine->kernel, &addresses, bytes);
    machine->relocated_code = bytes;
    machine->code = lw_gen_decode_kernel(machine->zebin->platform, bytes,
                                         machine->kernel->code.size, &machine->error);
    if (!machine->code)
        g_prefix_error(&machine->error, "kernel %s, ", machine->kernel->name);
    return machine->code;
}

static bool prepare_dispatch(const loader_state *loader)
{
    lw_gen_machine *machine = loader->machine;
    const lw_address_map *memory = &machine->memory;
    lw_zebin_argument *arguments =
        lw_arena_new(&machine->arena, lw_zebin_argument, loader->argument_count);
    for (unsigned i = 0; i < loader->argument_count; i++) {
        const lw_argument *argument = &loader->launch->arguments[i];
        arguments[i] = (lw_zebin_argument){argument->kind, argument->size, argument->data,
                                           .allocation_offset = ALLOCATION_OFFSET};
        if (argument->kind == LW_ARGUMENT_BUFFER && argument->data)
            arguments[i].address = lw_address_map_get_address(memory, loader->argument_ranges[i]);
    }
    lw_zebin_launch launch = {
        .range = loader->launch->range,
        .arguments = arguments,
        .argument_count = loader->argument_count,
        .max_group_size = LW_GEN_MAX_GROUP_SIZE,
        .printf_buffer =
            machine->printf_buffer ? lw_address_map_get_address(memory, loader->printf_range) : 0,
        .private_base = lw_address_map_get_address(memory, machine->private_range),
    };
    return lw_zebin_prepare_dispatch(machine->kernel, &launch, &machine->dispatch, &machine->error);
}

/* A surface maps only the buffer that ends where it does. The rest of it is out of bounds. */
static lw_memory_range map_surface(const loader_state *loader, lw_zebin_surface surface)
{
    lw_memory_range mapped = {.name = "a null buffer"};
    for (unsigned i = 0; surface.address && i < loader->argument_count; i++) {
        const lw_zebin_argument *argument = &loader->machine->dispatch.launch.arguments[i];
        if (argument->address >= surface.address && argument->size >= mapped.size &&
            argument->address + argument->size == surface.address + surface.size) {
            mapped = loader->machine->memory.ranges.items[loader->argument_ranges[i]];
            mapped.address -= surface.address;
        }
    }
    return mapped;
}

static void fill_thread_state(const loader_state *loader)
{
    lw_gen_machine *machine = loader->machine;
    const lw_zebin_dispatch *dispatch = &machine->dispatch;
    uint8_t *payload = lw_gen_allocate_poisoned(&machine->arena, dispatch->payload_size);
    lw_zebin_fill_payload(dispatch, payload);
    machine->payload = payload;
    lw_gen_registers *initial = &machine->initial;
    memcpy(initial, lw_gen_allocate_poisoned(&machine->arena, sizeof *initial),
           offsetof(lw_gen_registers, control));
    memcpy(initial->general + LW_GEN_REGISTER_BYTES + dispatch->per_thread_size, payload,
           dispatch->cross_thread_size);

    lw_zebin_surface surfaces[LW_GEN_SURFACE_LOCAL];
    lw_zebin_fill_binding_table(dispatch, surfaces);
    for (unsigned i = 0; i < dispatch->surface_count; i++)
        machine->surfaces[i] = map_surface(loader, surfaces[i]);
    machine->surfaces[LW_GEN_SURFACE_LOCAL] = (lw_memory_range){
        .name = "local memory",
        .bytes = lw_gen_allocate_poisoned(&machine->arena, dispatch->local_memory_size),
        .size = dispatch->local_memory_size,
    };
}

bool lw_gen_load_kernel(lw_gen_machine *machine, const lw_launch *launch)
{
    bool has_printf_buffer = lw_zebin_has_printf_buffer(machine->kernel);
    if (has_printf_buffer && !check_printf_output(machine, launch, &machine->error))
        return false;
    machine->follows_fused_thread = launch->follows_fused_thread;
    loader_state loader = {machine, launch,
                           .argument_count = launch->argument_count - has_printf_buffer};
    if (!map_memory(&loader) || !prepare_dispatch(&loader))
        return false;
    fill_thread_state(&loader);
    return load_code_and_data(&loader);
}
