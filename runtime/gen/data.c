#include "runtime/gen/data.h"

static const char *const section_names[LW_ZEBIN_DATA_KIND_COUNT] = {
    [LW_ZEBIN_CONSTANTS] = ".data.const",
    [LW_ZEBIN_VARIABLES] = ".data.global",
    [LW_ZEBIN_STRINGS] = ".data.const.string",
};

lw_global_memory *lw_gen_load_data_sections(const lw_zebin *zebin, GError **error)
{
    g_autoptr(lw_module) module = lw_module_new("zebin");
    for (unsigned kind = 0; kind < LW_ZEBIN_DATA_KIND_COUNT; kind++) {
        lw_space space = kind == LW_ZEBIN_VARIABLES ? LW_SPACE_GLOBAL : LW_SPACE_CONSTANT;
        lw_add_global(module, section_names[kind], space, lw_zebin_get_data_size(zebin, kind), 1);
    }
    lw_global_memory *memory = lw_global_memory_new(module, error);
    if (!memory)
        return nullptr;
    lw_zebin_addresses addresses = {};
    for (unsigned kind = 0; kind < LW_ZEBIN_DATA_KIND_COUNT; kind++)
        addresses.sections[kind] = memory->ranges[kind].address;
    for (unsigned kind = 0; kind < LW_ZEBIN_DATA_KIND_COUNT; kind++)
        lw_zebin_load_data(zebin, kind, &addresses, memory->ranges[kind].bytes);
    return memory;
}

const lw_memory_range *lw_gen_find_data_section(const lw_global_memory *globals,
                                                lw_zebin_data_kind kind)
{
    return lw_find_global_range(globals, section_names[kind]);
}
