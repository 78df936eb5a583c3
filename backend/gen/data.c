/* Lays out the globals that kernels refer to in the data sections of the zebin. */
#include "backend/gen/kernel.h"
#include "backend/gen/printf.h"

uint32_t lw_gen_get_symbol_index(lw_gen_module *module, const lw_global *global)
{
    if (!module->symbol_indices)
        module->symbol_indices =
            lw_arena_new(&module->arena, uint32_t, module->module->globals.count);
    if (!module->symbol_indices[global->index]) {
        lw_list_push(&module->arena, &module->used_globals, global);
        module->symbol_indices[global->index] = module->used_globals.count;
    }
    return module->symbol_indices[global->index] - 1;
}

/* Assigns `global` its offset. Its relocations may append further globals to the work list. */
static bool lay_out_global(lw_gen_module *module, const lw_global *global, GError **error)
{
    enum {
        MAX_DATA_SIZE = 1 << 30
    };
    bool is_string_base = g_str_equal(global->name, LW_GEN_STRING_BASE);
    if (!global->size && (is_string_base || g_str_equal(global->name, LW_GEN_CONSTANT_BASE))) {
        lw_zebin_section *constants = &module->zebin.data[LW_ZEBIN_CONSTANTS];
        constants->size = MAX(constants->size, 1); /* a symbol needs a section */
        lw_list_push(&module->arena, &module->zebin.symbols,
                     (lw_zebin_symbol){global->name,
                                       is_string_base ? LW_ZEBIN_STRINGS : LW_ZEBIN_CONSTANTS, 0,
                                       0});
        return true;
    }
    lw_zebin_data_kind kind =
        global->space == LW_SPACE_CONSTANT ? LW_ZEBIN_CONSTANTS : LW_ZEBIN_VARIABLES;
    lw_zebin_section *section = &module->zebin.data[kind];
    uint64_t offset = lw_align_up(section->size, MAX(global->alignment, 4));
    if (global->size > MAX_DATA_SIZE || offset + global->size > MAX_DATA_SIZE)
        return lw_fail(error, LW_ERROR_LIMIT, "%s: global %s makes the module's data exceed 1 GB",
                       module->module->source_name, global->name);
    section->size = offset + global->size;
    lw_list_push(&module->arena, &module->zebin.symbols,
                 (lw_zebin_symbol){global->name, kind, offset, global->size});

    for (unsigned i = 0; i < global->relocations.count; i++) {
        const lw_relocation *relocation = &global->relocations.items[i];
        lw_zebin_relocation entry = {LW_ZEBIN_ADDRESS_64, offset + relocation->offset,
                                     lw_gen_get_symbol_index(module, relocation->target),
                                     relocation->addend};
        lw_list_push(&module->arena, &section->relocations, entry);
    }
    return true;
}

bool lw_gen_lay_out_data(lw_gen_module *module, GError **error)
{
    for (unsigned i = 0; i < module->used_globals.count; i++)
        if (!lay_out_global(module, module->used_globals.items[i], error))
            return false;

    uint8_t *bytes[LW_ZEBIN_DATA_KIND_COUNT];
    for (unsigned kind = 0; kind < LW_ZEBIN_DATA_KIND_COUNT; kind++) {
        lw_zebin_section *section = &module->zebin.data[kind];
        section->bytes = bytes[kind] = lw_arena_try_allocate(&module->arena, section->size, error);
        if (!section->bytes)
            return false;
    }
    for (unsigned i = 0; i < module->used_globals.count; i++) {
        const lw_zebin_symbol *symbol = &module->zebin.symbols.items[i];
        if (module->used_globals.items[i]->bytes)
            memcpy(bytes[symbol->data] + symbol->offset, module->used_globals.items[i]->bytes,
                   symbol->size);
        /* The string section is a copy of the constant section; see printf.c. */
        if (symbol->data == LW_ZEBIN_STRINGS)
            module->zebin.data[LW_ZEBIN_STRINGS] =
                (lw_zebin_section){.bytes = bytes[LW_ZEBIN_CONSTANTS],
                                   .size = module->zebin.data[LW_ZEBIN_CONSTANTS].size};
    }
    return true;
}
