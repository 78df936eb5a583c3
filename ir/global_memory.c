#include "ir/global_memory.h"

#include "ir/bits.h"

bool lw_has_writable_globals(const lw_module *module)
{
    for (unsigned i = 0; i < module->globals.count; i++)
        if (module->globals.items[i]->space == LW_SPACE_GLOBAL)
            return true;
    return false;
}

/* The addresses do not overlap the interpreter's stacks or an ARC program. */
static bool allocate_ranges(lw_global_memory *memory, const lw_module *module, GError **error)
{
    bool is_64_bit = module->pointer_bits == 64;
    uint64_t next_address = UINT64_C(1) << (is_64_bit ? 36 : 30), end_address = 2 * next_address;
    uint64_t guard_size = is_64_bit ? 1 << 16 : 1 << 12;
    for (unsigned i = 0; i < module->globals.count; i++) {
        const lw_global *global = module->globals.items[i];
        if (global->space == LW_SPACE_LOCAL)
            continue;
        uint64_t address = lw_align_up(next_address + guard_size,
                                       MAX(global->alignment, LW_MEMORY_RANGE_ALIGNMENT));
        if (address > end_address || global->size > end_address - address)
            return lw_fail(error, LW_ERROR_LIMIT,
                           "%s: @%s takes the globals past %u GiB of simulated addresses",
                           module->source_name, global->name, (unsigned)(end_address >> 31));
        next_address = address + global->size;
        uint8_t *bytes = lw_arena_try_allocate(&memory->arena, global->size, error);
        if (!bytes)
            return false;
        if (global->bytes)
            memcpy(bytes, global->bytes, global->size);
        g_autofree char *label = g_strconcat("@", global->name, nullptr);
        char *name = lw_arena_string(&memory->arena, label);
        memory->ranges[i] = (lw_memory_range){name, bytes, global->size, address,
                                              global->space == LW_SPACE_CONSTANT};
        lw_hash_map_insert(&memory->ranges_by_name, name + 1, &memory->ranges[i]);
    }
    return true;
}

static void apply_relocations(const lw_global_memory *memory, const lw_module *module)
{
    for (unsigned i = 0; i < module->globals.count; i++) {
        const lw_global *global = module->globals.items[i];
        for (unsigned k = 0; memory->ranges[i].bytes && k < global->relocations.count; k++) {
            const lw_relocation *relocation = &global->relocations.items[k];
            uint64_t address = GUINT64_TO_LE(memory->ranges[relocation->target->index].address +
                                             (uint64_t)relocation->addend);
            memcpy(memory->ranges[i].bytes + relocation->offset, &address,
                   module->pointer_bits / 8);
        }
    }
}

lw_global_memory *lw_global_memory_new(const lw_module *module, GError **error)
{
    g_autoptr(lw_global_memory) memory = g_new0(lw_global_memory, 1);
    memory->range_count = module->globals.count;
    memory->ranges = lw_arena_new(&memory->arena, lw_memory_range, memory->range_count);
    memory->ranges_by_name = lw_create_string_map(&memory->arena);
    if (!allocate_ranges(memory, module, error))
        return nullptr;
    apply_relocations(memory, module);
    return g_steal_pointer(&memory);
}

void lw_global_memory_free(lw_global_memory *memory)
{
    if (!memory)
        return;
    lw_arena_clear(&memory->arena);
    g_free(memory);
}

const lw_memory_range *lw_find_global_range(const lw_global_memory *memory, const char *name)
{
    return memory ? lw_hash_map_lookup(&memory->ranges_by_name, name) : nullptr;
}

void lw_map_global_memory(lw_address_map *map, const lw_global_memory *memory)
{
    for (unsigned i = 0; memory && i < memory->range_count; i++)
        if (memory->ranges[i].bytes)
            lw_address_map_add(map, memory->ranges[i]);
}
