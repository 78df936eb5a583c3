/* Linking of SPIR-V modules: each import resolves to the export with the same name. */
#include "frontend/spirv/mangled_imports.h"

#include "ir/float_mode.h"
#include "ir/memory.h"

static bool list_exports(lw_spirv *spirv, uint32_t index, GError **error)
{
    const lw_spirv_unit *unit = &spirv->units[index];
    if (unit->pointer_bits != spirv->units[0].pointer_bits)
        return lw_fail(error, LW_ERROR_INVALID,
                       "%s: cannot link a %u-bit module with a %u-bit module", unit->name,
                       unit->pointer_bits, spirv->units[0].pointer_bits);
    for (unsigned i = 0; i < unit->linked_ids.count; i++) {
        const lw_spirv_id_info *id = &unit->ids[unit->linked_ids.items[i]];
        if (id->decorations & LW_DECORATED_IMPORT || !(id->decorations & LW_DECORATED_DEFINED))
            continue;
        lw_spirv_symbol symbol = {index, unit->linked_ids.items[i]};
        const char *name = lw_spirv_get_string(unit, id->linkage_name);
        if (!lw_hash_map_insert(&spirv->exports, name,
                                lw_arena_copy(&spirv->arena, &symbol, sizeof symbol)))
            return lw_fail(error, LW_ERROR_INVALID, "%s: %s is defined twice", unit->name, name);
    }
    return true;
}

lw_spirv *lw_spirv_open(GBytes *const *modules, unsigned count, const char *name, GError **error)
{
    LW_RETURN_IF_OUT_OF_MEMORY(error, nullptr);
    LW_USE_DEFAULT_FLOAT_MODE;
    g_autoptr(lw_spirv) spirv = g_new0(lw_spirv, 1);
    name = lw_arena_string(&spirv->arena, name ? name : "<SPIR-V>");
    if (!count) {
        lw_fail(error, LW_ERROR_INVALID, "%s: there is no module to read", name);
        return nullptr;
    }
    spirv->units = lw_arena_new(&spirv->arena, lw_spirv_unit, count);
    spirv->unit_count = count;
    spirv->exports = lw_create_string_map(&spirv->arena);
    for (unsigned i = 0; i < count; i++)
        if (!lw_spirv_index_unit(&spirv->units[i], modules[i], name, error) ||
            !lw_spirv_list_kernels(spirv, i, error) ||
            (count > 1 && !list_exports(spirv, i, error)))
            return nullptr;
    return g_steal_pointer(&spirv);
}

void lw_spirv_free(lw_spirv *spirv)
{
    if (!spirv)
        return;
    for (unsigned i = 0; i < spirv->unit_count; i++)
        lw_spirv_unit_clear(&spirv->units[i]);
    lw_arena_clear(&spirv->arena);
    g_free(spirv);
}

/* llvm-spirv marks an inline function as an import even though it has a body. */
static bool is_undefined_import(const lw_spirv_id_info *id)
{
    unsigned mask = LW_DECORATED_IMPORT | LW_DECORATED_DEFINED | LW_DECORATED_BUILT_IN;
    return (id->decorations & mask) == LW_DECORATED_IMPORT && id->linkage_name;
}

lw_spirv_symbol lw_spirv_resolve_symbol(const lw_spirv *spirv, lw_spirv_symbol symbol)
{
    const lw_spirv_unit *unit = &spirv->units[symbol.unit];
    const lw_spirv_id_info *id = &unit->ids[symbol.id];
    if (!is_undefined_import(id))
        return symbol;
    const lw_spirv_symbol *export =
        lw_hash_map_lookup(&spirv->exports, lw_spirv_get_string(unit, id->linkage_name));
    return export ? *export : symbol;
}

bool lw_spirv_check_imports(const lw_spirv *spirv, GError **error)
{
    for (uint32_t index = 0; index < spirv->unit_count; index++) {
        const lw_spirv_word_list *linked_ids = &spirv->units[index].linked_ids;
        for (unsigned i = 0; i < linked_ids->count; i++) {
            lw_spirv_symbol symbol =
                lw_spirv_resolve_symbol(spirv, (lw_spirv_symbol){index, linked_ids->items[i]});
            const lw_spirv_unit *unit = &spirv->units[symbol.unit];
            if (is_undefined_import(&unit->ids[symbol.id]) &&
                !lw_spirv_find_mangled_import(unit, symbol.id).kind)
                return lw_fail(error, LW_ERROR_INVALID, "%s: %s is used but never defined",
                               unit->name,
                               lw_spirv_get_string(unit, unit->ids[symbol.id].linkage_name));
        }
    }
    return true;
}
