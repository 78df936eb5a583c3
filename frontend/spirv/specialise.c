/* Sets a specialisation constant by rewriting its default value in a copy of the module. */
#include "frontend/spirv/unit.h"
#include "ir/memory.h"

/* Returns the size in bytes, or 0 if `words` is not a well-formed scalar specialisation
 * constant. */
static size_t get_constant_size(const lw_spirv_unit *unit, const uint32_t *words)
{
    uint32_t opcode = words[0] & SpvOpCodeMask, count = words[0] >> SpvWordCountShift;
    if (opcode == SpvOpSpecConstantTrue || opcode == SpvOpSpecConstantFalse)
        return 1;
    if (opcode != SpvOpSpecConstant || words[1] >= unit->bound || !unit->ids[words[1]].definition)
        return 0;
    const uint32_t *type = unit->words + unit->ids[words[1]].definition;
    size_t size = type[0] >> SpvWordCountShift >= 3 ? type[2] / 8 : 0;
    return count == 3 + (size + 3) / 4 ? size : 0;
}

static void write_value(uint32_t *words, const void *value, size_t size)
{
    if ((words[0] & SpvOpCodeMask) == SpvOpSpecConstant) {
        words[3] = 0;
        memcpy(words + 3, value, size);
    } else {
        words[0] = (words[0] & ~SpvOpCodeMask) |
                   (*(const uint8_t *)value ? SpvOpSpecConstantTrue : SpvOpSpecConstantFalse);
    }
}

/* Several constants may share one SpecId. */
static GBytes *rewrite_defaults(const lw_spirv_unit *unit, uint32_t spec_id, const void *value,
                                size_t size, GError **error)
{
    size_t module_size = unit->word_count * sizeof(uint32_t);
    g_autofree uint32_t *copy = memcpy(lw_allocate(module_size), unit->words, module_size);
    bool is_found = false;
    for (const lw_spirv_id_info *id = unit->ids; id < unit->ids + unit->bound; id++) {
        if (!(id->decorations & LW_DECORATED_SPEC_ID) || id->decoration_operand != spec_id ||
            !id->definition)
            continue;
        size_t expected_size = get_constant_size(unit, unit->words + id->definition);
        if (!expected_size)
            continue;
        if (!value || size != expected_size) {
            lw_fail(error, LW_ERROR_INVALID,
                    "specialisation constant %u needs a value of %zu bytes, got %zu", spec_id,
                    expected_size, value ? size : 0);
            return nullptr;
        }
        write_value(copy + id->definition, value, size);
        is_found = true;
    }
    if (!is_found) {
        lw_fail(error, LW_ERROR_UNSUPPORTED, "there is no specialisation constant %u", spec_id);
        return nullptr;
    }
    return g_bytes_new_take(g_steal_pointer(&copy), module_size);
}

GBytes *lw_spirv_specialise(GBytes *module, uint32_t id, const void *value, size_t size,
                            GError **error)
{
    LW_RETURN_IF_OUT_OF_MEMORY(error, nullptr);
    g_autoptr(lw_spirv) spirv = lw_spirv_open(&module, 1, nullptr, error);
    return spirv ? rewrite_defaults(spirv->units, id, value, size, error) : nullptr;
}
