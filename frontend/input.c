/* Detects the input format and dispatches to its reader. */
#include <lanewise/input.h>
#include <lanewise/text.h>

#include "frontend/c/compile.h"
#include "frontend/input.h"

#include "ir/memory.h"

#include <string.h>

bool lw_is_spirv(const void *bytes, size_t size)
{
    return size >= 4 &&
           (memcmp(bytes, "\x03\x02\x23\x07", 4) == 0 || memcmp(bytes, "\x07\x23\x02\x03", 4) == 0);
}

lw_format lw_detect_format(const void *bytes, size_t size, const char *name)
{
    g_autofree char *lower_case_name = g_ascii_strdown(name, -1);
    if (lw_is_spirv(bytes, size) || g_str_has_suffix(lower_case_name, ".spv"))
        return LW_FORMAT_SPIRV;
    if (g_str_has_suffix(lower_case_name, ".cl"))
        return LW_FORMAT_OPENCL;
    if (g_str_has_suffix(lower_case_name, ".c"))
        return LW_FORMAT_C;
    return g_str_has_suffix(lower_case_name, ".kir") ? LW_FORMAT_KIR : LW_FORMAT_DETECT;
}

lw_module *lw_read_spirv(const void *bytes, size_t size, const char *name,
                         const lw_read_options *options, GError **error)
{
    g_autoptr(GBytes) module = g_bytes_new_static(bytes, size);
    g_autoptr(lw_spirv) spirv = lw_spirv_open(&module, 1, name, error);
    return spirv ? lw_spirv_translate(spirv, options ? options->entry : nullptr, error) : nullptr;
}

static void remove_unreachable_functions(lw_module *module, lw_function *entry)
{
    g_auto(lw_arena) arena = {};
    bool *keep = lw_arena_new(&arena, bool, module->functions.count);
    LW_LIST(lw_function *) worklist = {};
    keep[entry->index] = true;
    lw_list_push(&arena, &worklist, entry);
    for (unsigned i = 0; i < worklist.count; i++)
        lw_for_each_block (block, worklist.items[i])
            lw_for_each_instruction (call, block)
                if (call->opcode == LW_OP_CALL && !keep[call->immediate.callee->index]) {
                    keep[call->immediate.callee->index] = true;
                    lw_list_push(&arena, &worklist, call->immediate.callee);
                }
    lw_keep_functions(module, keep);
}

static lw_module *read_kir(const char *text, size_t size, const char *name, const char *entry,
                           GError **error)
{
    g_autoptr(lw_module) module = lw_parse_kir(text, size, name, error);
    if (module && entry) {
        lw_function *function = lw_find_function(module, entry);
        if (!function) {
            lw_fail(error, LW_ERROR_INVALID, "%s: there is no kernel or function named %s", name,
                    entry);
            return nullptr;
        }
        remove_unreachable_functions(module, function);
    }
    return g_steal_pointer(&module);
}

lw_module *lw_read_module(const void *bytes, size_t size, const char *name,
                          const lw_read_options *options, GError **error)
{
    LW_RETURN_IF_OUT_OF_MEMORY(error, nullptr);
    name = name ? name : "<input>";
    lw_read_options resolved = options ? *options : (lw_read_options){};
    resolved.format = resolved.format ? resolved.format : lw_detect_format(bytes, size, name);
    switch (resolved.format) {
    case LW_FORMAT_KIR:
        return read_kir(bytes, size, name, resolved.entry, error);
    case LW_FORMAT_SPIRV:
        return lw_read_spirv(bytes, size, name, options, error);
    case LW_FORMAT_OPENCL:
    case LW_FORMAT_C: {
        g_autoptr(GBytes) spirv = lw_c_compile(bytes, size, name, &resolved, true, error);
        return spirv ? lw_read_spirv(g_bytes_get_data(spirv, nullptr), g_bytes_get_size(spirv),
                                     name, options, error)
                     : nullptr;
    }
    default:
        lw_fail(error, LW_ERROR_INVALID, "%s: the name does not end in .kir, .spv, .cl or .c",
                name);
        return nullptr;
    }
}
