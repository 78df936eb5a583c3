/* Calls a function of an ARCv2 ELF file on the simulator, as a C caller would. */
#include "runtime/runner.h"

#include "ir/bits.h"
#include "ir/memory.h"
#include "runtime/arc/core.h"

enum {
    STACK_BYTES = 8 << 20,
    ARGUMENT_REGISTER_COUNT = 8,
    RETURN_ADDRESS = 2, /* a sentinel: never the address of code */
    FIRST_CALLEE_SAVED = 13,
    LAST_CALLEE_SAVED = LW_ARC_SP,
};

static bool supports_target(const char *target)
{
    return g_str_equal(target, "arcv2");
}

static bool recognises_binary(const void *bytes, size_t size)
{
    Elf32_Ehdr header;
    if (!lw_elf_has_magic(bytes, size) || size < sizeof header)
        return false;
    memcpy(&header, bytes, sizeof header);
    return header.e_machine == EM_ARCV2 && header.e_ident[EI_CLASS] == ELFCLASS32;
}

static void unload_image(void *code)
{
    lw_arena_clear(&((lw_arc_image *)code)->arena);
    g_free(code);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lw_arc_image, unload_image)

static void *load_image(GBytes *binary, const lw_global_memory *globals,
                        [[maybe_unused]] const char *target, GError **error)
{
    g_autoptr(lw_arc_image) image = g_new0(lw_arc_image, 1);
    image->globals = globals;
    if (!lw_arc_load_image(image, g_bytes_get_data(binary, nullptr), g_bytes_get_size(binary),
                           error))
        return nullptr;
    return g_steal_pointer(&image);
}

/* Each call gets a new copy of the file's writable segments. */
static bool map_segments(lw_address_map *map, const lw_elf *elf, GError **error)
{
    for (uint32_t i = 0; i < elf->segments.count; i++) {
        const lw_elf_segment *segment = &elf->segments.items[i];
        if (segment->type != PT_LOAD || !segment->memory_size)
            continue;
        lw_memory_range range = {segment->flags & PF_X ? "the program's code"
                                                       : "the program's data",
                                 (uint8_t *)segment->bytes, segment->memory_size, segment->address,
                                 !(segment->flags & PF_W)};
        if (!range.read_only || segment->file_size < segment->memory_size) {
            if (!(range.bytes = lw_arena_try_allocate(map->arena, segment->memory_size, error)))
                return false;
            if (segment->file_size)
                memcpy(range.bytes, segment->bytes, segment->file_size);
        }
        lw_address_map_add(map, range);
    }
    return true;
}

/* Packs all arguments as 32-bit words. The buffers' memory ranges start at index `range`. */
static GByteArray *pack_arguments(const lw_address_map *map, unsigned range, const lw_call *call)
{
    static const uint8_t zeroes[4];
    GByteArray *words = g_byte_array_new();
    for (unsigned i = 0; i < call->argument_count; i++) {
        const lw_argument *argument = &call->arguments[i];
        if (argument->kind == LW_ARGUMENT_VALUE) {
            g_byte_array_append(words, argument->data, argument->size);
            g_byte_array_append(words, zeroes, -argument->size % 4);
        } else {
            uint32_t address = argument->data ? lw_address_map_get_address(map, range++) : 0;
            g_byte_array_append(words, (const uint8_t *)&address, 4);
        }
    }
    return words;
}

static bool prepare_call(lw_arc_core *core, const lw_call *call, uint8_t *stack, GError **error)
{
    lw_address_map *map = &core->memory;
    unsigned range = lw_address_map_add(
        map, (lw_memory_range){.name = "the stack", .bytes = stack, .size = STACK_BYTES});
    for (unsigned i = 0; i < call->argument_count; i++) {
        const lw_argument *argument = &call->arguments[i];
        char name[32];
        g_snprintf(name, sizeof name, "argument %u", i + 1);
        if (argument->kind == LW_ARGUMENT_LOCAL)
            return lw_fail(error, LW_ERROR_INVALID, "%s: a function has no local memory", name);
        if (argument->kind == LW_ARGUMENT_BUFFER && argument->data)
            lw_address_map_add(
                map,
                (lw_memory_range){.name = name, .bytes = argument->data, .size = argument->size});
    }
    if (!lw_address_map_assign_addresses(map, error))
        return false;

    g_autoptr(GByteArray) words = pack_arguments(map, range + 1, call);
    size_t register_bytes = MIN(words->len, 4 * ARGUMENT_REGISTER_COUNT),
           stack_argument_bytes = words->len - register_bytes;
    if (stack_argument_bytes > STACK_BYTES / 2)
        return lw_fail(error, LW_ERROR_LIMIT,
                       "the stack arguments have %zu bytes, expected at most %d",
                       stack_argument_bytes, STACK_BYTES / 2);
    for (unsigned i = 0; i < G_N_ELEMENTS(core->registers); i++)
        core->registers[i] = LW_ARC_POISON + i;
    if (words->len) {
        memcpy(core->registers, words->data, register_bytes);
        memcpy(stack + STACK_BYTES - stack_argument_bytes, words->data + register_bytes,
               stack_argument_bytes);
    }
    core->registers[LW_ARC_SP] =
        lw_address_map_get_address(map, range) + STACK_BYTES - stack_argument_bytes;
    core->registers[LW_ARC_BLINK] = RETURN_ADDRESS;
    return true;
}

static bool simulate_call(void *code, const char *name, const lw_call *call,
                          lw_statistics *statistics, GError **error)
{
    const lw_arc_image *image = code;
    const lw_elf_symbol *symbol = lw_elf_find_symbol(&image->elf, name);
    if (!symbol || symbol->section == SHN_UNDEF || symbol->type == STT_OBJECT)
        return lw_fail(error, LW_ERROR_INVALID, "there is no function named %s", name);
    if (lw_is_vector(call->result_type))
        return lw_fail(error, LW_ERROR_UNSUPPORTED, "an ARC function cannot return a vector");

    g_auto(lw_arena) arena = {};
    g_autofree uint8_t *stack = g_try_malloc(STACK_BYTES);
    if (!stack)
        return lw_fail_out_of_memory(error, STACK_BYTES);
    lw_arc_core core = {.pc = symbol->value};
    lw_address_map_init(&core.memory, &arena, 32);
    lw_map_global_memory(&core.memory, image->globals);
    if (!map_segments(&core.memory, &image->elf, error) || !prepare_call(&core, call, stack, error))
        return false;
    const lw_arc_core initial_state = core;
    bool returned =
        lw_arc_run_until(&core, image, RETURN_ADDRESS,
                         call->step_limit ? call->step_limit : LW_DEFAULT_STEP_LIMIT, error);
    if (statistics)
        statistics->executed_instructions += core.executed_count;
    if (!returned)
        return false;
    for (unsigned i = FIRST_CALLEE_SAVED; i <= LAST_CALLEE_SAVED; i++)
        if (core.registers[i] != initial_state.registers[i])
            return lw_fail(error, LW_ERROR_FAULT, "%s returns without restoring r%u", name, i);
    if (call->result)
        memcpy(call->result, core.registers,
               lw_is_pointer(call->result_type) ? 4 : (lw_element_bits(call->result_type) + 7) / 8);
    return true;
}

const lw_runner lw_arc_runner = {
    .supports_target = supports_target,
    .recognises_binary = recognises_binary,
    .load = load_image,
    .unload = unload_image,
    .call = simulate_call,
};
