/* Writing instructions into the module's sections, and hash-consing types and constants. */
#include "frontend/c/emit/emitter.h"

#include <string.h>

enum {
    MAX_ID = 1 << 22,            /* SPIR-V's universal limit */
    MAX_SECTION_WORDS = 1 << 24, /* 64 MiB */
    MAX_INSTRUCTION_WORDS = 0xffff,
};

[[noreturn]] static void report_too_large(lw_c_emitter *emitter, const char *limit)
{
    lw_c_report_fatal(emitter->context, LW_ERROR_LIMIT, emitter->location,
                      "the program exceeds SPIR-V's limit of %s", limit);
}

uint32_t lw_c_create_id(lw_c_emitter *emitter)
{
    if (G_UNLIKELY(emitter->next_id == MAX_ID - 1))
        report_too_large(emitter, "4,194,304 ids");
    return emitter->next_id++;
}

static inline uint32_t *extend_section(lw_c_emitter *emitter, lw_c_section section, size_t count)
{
    lw_c_words *words = &emitter->sections[section];
    if (G_UNLIKELY(words->count + count > words->capacity)) {
        if (words->count + count > MAX_SECTION_WORDS)
            report_too_large(emitter, "64 MiB");
        words->capacity = MAX(2 * (words->count + count), 64);
        uint32_t *items = lw_arena_new(&emitter->context->arena, uint32_t, words->capacity);
        words->items = words->count ? memcpy(items, words->items, 4 * (size_t)words->count) : items;
    }
    words->count += count;
    return words->items + words->count - count;
}

void lw_c_append_words(lw_c_emitter *emitter, lw_c_section section, const uint32_t *words,
                       size_t count)
{
    if (count)
        memcpy(extend_section(emitter, section, count), words, 4 * count);
}

void lw_c_write_instruction(lw_c_emitter *emitter, lw_c_section section, SpvOp opcode,
                            const uint32_t *operands, size_t count)
{
    uint32_t *words = extend_section(emitter, section, 1 + count);
    words[0] = (1 + count) << SpvWordCountShift | opcode;
    for (size_t i = 0; i < count; i++)
        words[1 + i] = operands[i];
}

static void update_word_count(lw_c_emitter *emitter, lw_c_section section, uint32_t start)
{
    lw_c_words *words = &emitter->sections[section];
    if (words->count - start > MAX_INSTRUCTION_WORDS)
        report_too_large(emitter, "65,535 words in one instruction");
    words->items[start] =
        (words->count - start) << SpvWordCountShift | (words->items[start] & SpvOpCodeMask);
}

void lw_c_extend_instruction(lw_c_emitter *emitter, lw_c_section section, uint32_t start,
                             const uint32_t *operands, size_t count)
{
    lw_c_append_words(emitter, section, operands, count);
    update_word_count(emitter, section, start);
}

uint32_t lw_c_write_with_string(lw_c_emitter *emitter, lw_c_section section, SpvOp opcode,
                                const uint32_t *operands, size_t count, const char *text)
{
    uint32_t start = emitter->sections[section].count;
    size_t length = strlen(text), word_count = length / 4 + 1;
    lw_c_write_instruction(emitter, section, opcode, operands, count);
    uint32_t *words = extend_section(emitter, section, word_count);
    words[word_count - 1] = 0;
    memcpy(words, text, length);
    update_word_count(emitter, section, start);
    return start;
}

static uint32_t hash_declaration(SpvOp opcode, uint32_t type, const uint32_t *operands,
                                 size_t count)
{
    uint64_t hash = (uint64_t)opcode << 32 | type;
    for (size_t i = 0; i < count; i++)
        hash = (hash ^ hash >> 29) * 0x9e3779b97f4a7c15U + operands[i];
    return (uint32_t)((hash ^ hash >> 29) * 0x9e3779b97f4a7c15U >> 32);
}

static void grow_table(lw_c_emitter *emitter)
{
    const lw_c_interned *old_slots = emitter->interned;
    uint32_t old_capacity = emitter->interned_capacity;
    uint32_t capacity = emitter->interned_capacity = MAX(4 * old_capacity, 256);
    emitter->interned = lw_arena_new(&emitter->context->arena, lw_c_interned, capacity);
    for (uint32_t i = 0; i < old_capacity; i++) {
        uint32_t slot = old_slots[i].hash & (capacity - 1);
        while (old_slots[i].end && emitter->interned[slot].end)
            slot = (slot + 1) & (capacity - 1);
        if (old_slots[i].end)
            emitter->interned[slot] = old_slots[i];
    }
}

uint32_t lw_c_intern_declaration(lw_c_emitter *emitter, SpvOp opcode, uint32_t type,
                                 const uint32_t *operands, size_t count)
{
    if (2 * emitter->interned_count >= emitter->interned_capacity)
        grow_table(emitter);
    const lw_c_words *section = &emitter->sections[LW_C_SECTION_DECLARATIONS];
    uint32_t hash = hash_declaration(opcode, type, operands, count);
    uint32_t word_count = (type ? 3 : 2) + count, mask = emitter->interned_capacity - 1;
    uint32_t slot = hash & mask;
    for (; emitter->interned[slot].end; slot = (slot + 1) & mask) {
        const lw_c_interned *entry = &emitter->interned[slot];
        if (entry->hash != hash || entry->end - entry->start != word_count)
            continue;
        const uint32_t *words = section->items + entry->start, *end = section->items + entry->end;
        if ((words[0] & SpvOpCodeMask) == opcode && (!type || words[1] == type) &&
            (!count || memcmp(end - count, operands, 4 * count) == 0))
            return words[type ? 2 : 1];
    }
    uint32_t id = lw_c_create_id(emitter), start = section->count;
    lw_c_write_instruction(emitter, LW_C_SECTION_DECLARATIONS, opcode,
                           (uint32_t[]){type, id} + !type, type ? 2 : 1);
    lw_c_extend_instruction(emitter, LW_C_SECTION_DECLARATIONS, start, operands, count);
    emitter->interned[slot] = (lw_c_interned){hash, start, section->count};
    emitter->interned_count++;
    return id;
}

void lw_c_require_capability(lw_c_emitter *emitter, SpvCapability capability)
{
    const lw_c_words *declared = &emitter->sections[LW_C_SECTION_CAPABILITIES];
    for (uint32_t i = 1; i < declared->count; i += 2)
        if (declared->items[i] == capability)
            return;
    lw_c_write(emitter, CAPABILITIES, SpvOpCapability, capability);
    if (capability >= SpvCapabilitySubgroupShuffleINTEL &&
        capability <= SpvCapabilitySubgroupImageBlockIOINTEL &&
        !emitter->sections[LW_C_SECTION_EXTENSIONS].count)
        lw_c_write_with_string(emitter, LW_C_SECTION_EXTENSIONS, SpvOpExtension, nullptr, 0,
                               "SPV_INTEL_subgroups");
}

void lw_c_set_name(lw_c_emitter *emitter, uint32_t id, const char *name)
{
    lw_c_write_with_string(emitter, LW_C_SECTION_NAMES, SpvOpName, LW_C_WORDS(id), name);
}

void lw_c_set_linkage(lw_c_emitter *emitter, uint32_t id, const char *name, SpvLinkageType type)
{
    uint32_t start = lw_c_write_with_string(emitter, LW_C_SECTION_DECORATIONS, SpvOpDecorate,
                                            LW_C_WORDS(id, SpvDecorationLinkageAttributes), name);
    lw_c_extend_instruction(emitter, LW_C_SECTION_DECORATIONS, start, LW_C_WORDS(type));
}
