/* The OpenCL C built-ins that LLVM's SPIR-V back end (clang --target=spirv64) does not translate to
 * instructions. It leaves them as imported functions with Itanium-mangled names. */
#include "frontend/spirv/mangled_imports.h"

#include <string.h>

#define ATOMIC(name, signed_atomic, unsigned_atomic, import_kind)                                  \
    {name, LW_IMPORT_##import_kind, LW_ATOMIC_##signed_atomic, LW_ATOMIC_##unsigned_atomic}

static const struct {
    const char *name; /* without the prefix "atomic_" or "atom_" */
    lw_mangled_import_kind kind;
    lw_atomic signed_atomic, unsigned_atomic;
} atomics[] = {
    ATOMIC("inc", ADD, ADD, UNARY_ATOMIC),
    ATOMIC("dec", SUBTRACT, SUBTRACT, UNARY_ATOMIC),
    ATOMIC("xchg", EXCHANGE, EXCHANGE, BINARY_ATOMIC),
    ATOMIC("min", MINIMUM_SIGNED, MINIMUM_UNSIGNED, BINARY_ATOMIC),
    ATOMIC("max", MAXIMUM_SIGNED, MAXIMUM_UNSIGNED, BINARY_ATOMIC),
    ATOMIC("fetch_min_explicit", MINIMUM_SIGNED, MINIMUM_UNSIGNED, BINARY_ATOMIC),
    ATOMIC("fetch_max_explicit", MAXIMUM_SIGNED, MAXIMUM_UNSIGNED, BINARY_ATOMIC),
};

/* Parses a length-prefixed identifier into `name` and returns the text after it, or null. */
static const char *parse_identifier(const char *text, char *name, size_t capacity)
{
    char *end;
    uint64_t length = g_ascii_strtoull(text, &end, 10);
    if (!length || length >= capacity || memchr(end, 0, length))
        return nullptr;
    memcpy(name, end, length);
    name[length] = 0;
    return end + length;
}

/* The type code of the pointee of the first parameter, such as 'i' in "PU3AS1Vi", or 0. */
static char parse_pointee_code(const char *parameters)
{
    char qualifier[16];
    const char *next = *parameters == 'P' ? parameters + 1 : nullptr;
    while (next && (*next == 'U' || *next == 'V'))
        next = *next == 'V' ? next + 1 : parse_identifier(next + 1, qualifier, sizeof qualifier);
    return next ? *next : '\0';
}

lw_mangled_import lw_spirv_find_mangled_import(const lw_spirv_unit *unit, uint32_t id)
{
    const lw_spirv_id_info *info = &unit->ids[id];
    const char *symbol = lw_spirv_get_string(unit, info->linkage_name);
    if (info->decorations & LW_DECORATED_DEFINED || !symbol || !g_str_has_prefix(symbol, "_Z"))
        return (lw_mangled_import){};
    char name[32];
    const char *parameters = parse_identifier(symbol + 2, name, sizeof name);
    if (!parameters)
        return (lw_mangled_import){};

    static const char *const fences[] = {"mem_fence", "read_mem_fence", "write_mem_fence", nullptr};
    if (g_strv_contains(fences, name) && g_str_equal(parameters, "j"))
        return (lw_mangled_import){.kind = LW_IMPORT_FENCE};
    if (!g_str_has_prefix(name, "atomic_") && !g_str_has_prefix(name, "atom_"))
        return (lw_mangled_import){};
    char code = parse_pointee_code(parameters);
    bool is_signed = code == 'i' || code == 'l', is_unsigned = code == 'j' || code == 'm';
    for (unsigned i = 0; i < G_N_ELEMENTS(atomics); i++) {
        lw_atomic atomic = is_signed ? atomics[i].signed_atomic : atomics[i].unsigned_atomic;
        if (g_str_equal(strchr(name, '_') + 1, atomics[i].name) &&
            (is_signed || is_unsigned || (code == 'f' && atomic == LW_ATOMIC_EXCHANGE)))
            return (lw_mangled_import){atomics[i].kind, atomic};
    }
    return (lw_mangled_import){};
}
