/* Converts between an instruction's native and compact encodings.
 *
 * A compact form is a list of groups. Each concatenates some fields of the native encoding, and
 * stores either those bits or their index in a table. Bits that no group covers must be zero. */
#include "backend/gen/isa/compaction.h"

#include "backend/gen/isa/compaction_tables.h"

enum {
    MAX_GROUP_FIELDS = 8,
    MAX_GROUPS = 11,
};

typedef struct {
    const uint64_t *entries;
    int (*find)(uint64_t bits); /* the index, or -1 */
} table;

/* A switch, so that the C compiler builds the search tree. */
#define ENTRY(index, bits) [index] = (bits),
#define CASE(index, bits)                                                                          \
    case bits:                                                                                     \
        return index;
#define DEFINE_LOOKUP(name, ROWS)                                                                  \
    static inline int find_##name(uint64_t bits)                                                   \
    {                                                                                              \
        switch (bits) {                                                                            \
            ROWS(CASE)                                                                             \
        }                                                                                          \
        return -1;                                                                                 \
    }
#define TABLE(name, ROWS)                                                                          \
    DEFINE_LOOKUP(name, ROWS)                                                                      \
    static const table name = {(const uint64_t[]){ROWS(ENTRY)}, find_##name}

DEFINE_LOOKUP(gen9_offsets_without_sources, GEN9_OFFSETS_WITHOUT_SOURCES)
DEFINE_LOOKUP(gen9_offsets_without_src1, GEN9_OFFSETS_WITHOUT_SRC1)

TABLE(gen9_control, GEN9_CONTROL);
TABLE(gen9_types, GEN9_TYPES);
TABLE(gen9_offsets, GEN9_OFFSETS);
TABLE(gen9_regions, GEN9_REGIONS);
TABLE(gen9_ternary_control, GEN9_TERNARY_CONTROL);
TABLE(gen9_ternary_operands, GEN9_TERNARY_OPERANDS);
TABLE(gen12_control, GEN12_CONTROL);
TABLE(gen12_types, GEN12_TYPES);
TABLE(gen12_offsets, GEN12_OFFSETS);
TABLE(gen12_first_regions, GEN12_FIRST_REGIONS);
TABLE(gen12_second_regions, GEN12_SECOND_REGIONS);
TABLE(gen12_ternary_control, GEN12_TERNARY_CONTROL);
TABLE(gen12_ternary_operands, GEN12_TERNARY_OPERANDS);
TABLE(gen12_ternary_offsets, GEN12_TERNARY_OFFSETS);

typedef struct {
    lw_gen_field compact_field;
    lw_gen_field native_fields[MAX_GROUP_FIELDS]; /* lowest first */
    const table *table;
    bool is_replaced_by_immediate;
} group;

typedef group form[MAX_GROUPS];

/* clang-format off */
static const form gen9_binary = {
    {{0, 7},  {{0, 7}}, nullptr, false},    /* opcode */
    {{23, 1}, {{28, 1}}, nullptr, false},   /* accumulator write */
    {{24, 4}, {{24, 4}}, nullptr, false},   /* condition */
    {{40, 8}, {{53, 8}}, nullptr, false},   /* register numbers */
    {{48, 8}, {{69, 8}}, nullptr, false},
    {{56, 8}, {{101, 8}}, nullptr, true},
    {{13, 5}, {{35, 12}, {89, 6}, {61, 3}}, &gen9_types, false},
    {{8, 5},  {{8, 1}, {34, 1}, {9, 2}, {12, 12}, {31, 3}}, &gen9_control, false},
    {{18, 5}, {{48, 5}, {64, 5}, {96, 5}}, &gen9_offsets, false},
    {{30, 5}, {{77, 12}}, &gen9_regions, false},
    {{35, 5}, {{109, 12}}, &gen9_regions, true},
};

static const form gen9_ternary = {
    {{0, 7},  {{0, 7}}, nullptr, false},                                 /* opcode */
    {{12, 7}, {{56, 7}}, nullptr, false},                                /* destination */
    {{28, 1}, {{64, 1}}, nullptr, false},                                /* first replicate */
    {{31, 3}, {{31, 1}, {85, 1}, {106, 1}}, nullptr, false},             /* saturate, other replicates */
    {{34, 9}, {{73, 3}, {94, 3}, {115, 3}}, nullptr, false},             /* offsets */
    {{43, 21}, {{76, 7}, {97, 7}, {118, 7}}, nullptr, false},            /* register numbers */
    {{8, 2},  {{8, 21}, {32, 5}}, &gen9_ternary_control, false},
    {{10, 2}, {{37, 19}, {65, 8}, {86, 8}, {107, 8}}, &gen9_ternary_operands, false},
};

static const form gen12_binary = {
    {{0, 16}, {{0, 16}}, nullptr, false},   /* opcode and scoreboard */
    {{16, 8}, {{56, 8}}, nullptr, false},   /* register numbers */
    {{40, 8}, {{72, 8}}, nullptr, false},
    {{56, 8}, {{104, 8}}, nullptr, true},
    {{30, 5}, {{35, 9}, {46, 5}, {66, 1}, {88, 4}, {98, 1}}, &gen12_types, false},
    {{24, 5}, {{16, 13}, {31, 4}, {92, 4}}, &gen12_control, false},
    {{35, 5}, {{51, 5}, {67, 5}, {99, 5}}, &gen12_offsets, false},
    {{48, 4}, {{44, 2}, {64, 2}, {80, 8}}, &gen12_first_regions, false},
    {{52, 4}, {{96, 2}, {112, 10}}, &gen12_second_regions, true},
};

static const form gen12_ternary = {
    {{0, 16}, {{0, 16}}, nullptr, false},                                /* opcode and scoreboard */
    {{16, 8}, {{56, 8}}, nullptr, false},                                /* register numbers */
    {{40, 24}, {{72, 8}, {120, 8}, {104, 8}}, nullptr, false},
    {{24, 5}, {{16, 13}, {31, 4}, {36, 7}, {48, 1}, {50, 1}, {80, 3}, {88, 3}, {92, 4}},
     &gen12_ternary_control, false},
    {{30, 5}, {{35, 1}, {43, 5}, {64, 3}, {83, 5}, {91, 1}, {96, 3}, {112, 3}},
     &gen12_ternary_operands, false},
    {{35, 5}, {{51, 5}, {67, 5}, {99, 5}, {115, 5}}, &gen12_ternary_offsets, false},
};
/* clang-format on */

/* The loops unroll over constant tables, which leaves only the shifts and masks. */
LW_GEN_INLINE uint64_t compact_groups(const form groups, lw_gen_bits native, bool has_immediate)
{
    uint64_t compact = UINT64_C(1) << lw_gen_compacted_field.low;
    lw_gen_bits covered = {{0, 0}};
#pragma GCC unroll 16
    for (const group *current = groups; current < groups + MAX_GROUPS; current++) {
        uint64_t bits = 0;
        unsigned count = 0;
#pragma GCC unroll 16
        for (unsigned i = 0; i < MAX_GROUP_FIELDS; i++) {
            bits |= lw_gen_get_field(native, current->native_fields[i]) << count;
            count += current->native_fields[i].width;
            lw_gen_set_field(&covered, current->native_fields[i],
                             lw_low_bits(current->native_fields[i].width));
        }
        if (current->is_replaced_by_immediate && has_immediate)
            continue;
        if (current->table) {
            int index = current->table->find(bits);
            if (index < 0)
                return 0;
            bits = (unsigned)index;
        }
        compact |= bits << current->compact_field.low;
    }
    return (native.half[0] & ~covered.half[0]) | (native.half[1] & ~covered.half[1]) ? 0 : compact;
}

static lw_gen_bits expand_groups(const form groups, uint64_t compact)
{
    lw_gen_bits native = {{0, 0}};
    for (const group *current = groups; current < groups + MAX_GROUPS; current++) {
        uint64_t bits =
            compact >> current->compact_field.low & lw_low_bits(current->compact_field.width);
        if (current->table)
            bits = current->table->entries[bits];
        for (unsigned i = 0; i < MAX_GROUP_FIELDS; i++) {
            lw_gen_set_field(&native, current->native_fields[i],
                             bits & lw_low_bits(current->native_fields[i].width));
            bits >>= current->native_fields[i].width;
        }
    }
    return native;
}

/* Returns the encoded type of the instruction's immediate plus one, or 0 if it has none. */
LW_GEN_INLINE unsigned get_immediate_type(const lw_gen_layout *layout, lw_gen_bits native)
{
    if (lw_gen_get_field(native, layout->sources[0].immediate))
        return lw_gen_get_field(native, layout->sources[0].type) + 1;
    if (lw_gen_get_field(native, layout->sources[1].immediate))
        return lw_gen_get_field(native, layout->sources[1].type) + 1;
    return 0;
}

/* Gen9 keeps the low 13 bits of an immediate. Gen12 keeps 12: of a float, the highest. */
LW_GEN_INLINE uint32_t expand_immediate(lw_gen_platform platform, unsigned type, uint64_t compact)
{
    if (platform == LW_GEN9)
        return lw_sign_extend((compact >> 35 & 0x1f) << 8 | compact >> 56, 13);

    const uint8_t *codes = lw_gen12_layout.immediate_types;
    uint32_t bits = compact >> 52;
    if (type == codes[LW_GEN_F])
        return bits << 20;
    if (type == codes[LW_GEN_HF])
        return (bits << 4) * 0x10001;
    if (type == codes[LW_GEN_D] || type == codes[LW_GEN_W])
        bits = lw_sign_extend(bits, 12);
    return type == codes[LW_GEN_W] || type == codes[LW_GEN_UW] ? (bits & 0xffff) * 0x10001 : bits;
}

LW_GEN_INLINE uint64_t compact_immediate(lw_gen_platform platform, unsigned type, uint64_t bits)
{
    if (platform == LW_GEN9)
        return (bits >> 8 & 0x1f) << 35 | bits << 56;
    const uint8_t *codes = lw_gen12_layout.immediate_types;
    return (type == codes[LW_GEN_F] || type == codes[LW_GEN_HF] ? bits >> 20 : bits) << 52;
}

/* Sets the unused subregister offsets of non-register sources so that they match a table row. */
LW_GEN_INLINE void fill_unused_offsets(lw_gen_bits *native)
{
    const lw_gen_operand_layout *sources = lw_gen9_layout.sources;
    bool is_general = lw_gen_get_field(*native, sources[1].general) &&
                      !lw_gen_get_field(*native, sources[1].immediate);
    if (is_general || lw_gen_get_field(*native, sources[1].number))
        return;
    uint64_t offsets = lw_gen_get_field(*native, lw_gen9_layout.destination.offset) |
                       lw_gen_get_field(*native, sources[0].offset) << 5;
    int row = lw_gen_get_field(*native, sources[0].immediate)
                  ? find_gen9_offsets_without_sources(offsets)
                  : find_gen9_offsets_without_src1(offsets);
    if (row >= 0) {
        lw_gen_set_field(native, sources[0].offset, gen9_offsets.entries[row] >> 5 & 0x1f);
        lw_gen_set_field(native, sources[1].offset, gen9_offsets.entries[row] >> 10);
    }
}

LW_GEN_INLINE uint64_t compact_binary(lw_gen_platform platform, const form groups,
                                      lw_gen_bits native)
{
    unsigned type = get_immediate_type(lw_gen_get_layout(platform), native);
    uint64_t immediate = 0;
    if (type) {
        uint32_t bits = lw_gen_get_field(native, lw_gen_immediate_field);
        immediate = compact_immediate(platform, type, bits);
        if (expand_immediate(platform, type, immediate) != bits)
            return 0;
        native.half[1] = (uint32_t)native.half[1];
    }
    if (platform == LW_GEN9)
        fill_unused_offsets(&native);
    uint64_t compact = compact_groups(groups, native, type != 0);
    return compact ? compact | immediate : 0;
}

uint64_t lw_gen_compact_instruction(lw_gen_platform platform, bool ternary, lw_gen_bits native)
{
    if (platform == LW_GEN9)
        return ternary ? compact_groups(gen9_ternary, native, false)
                       : compact_binary(LW_GEN9, gen9_binary, native);
    return ternary ? compact_groups(gen12_ternary, native, false)
                   : compact_binary(LW_GEN12LP, gen12_binary, native);
}

lw_gen_bits lw_gen_uncompact_instruction(lw_gen_platform platform, bool ternary, uint64_t compact)
{
    if (ternary)
        return expand_groups(platform == LW_GEN9 ? gen9_ternary : gen12_ternary, compact);

    lw_gen_bits native = expand_groups(platform == LW_GEN9 ? gen9_binary : gen12_binary, compact);
    unsigned type = get_immediate_type(lw_gen_get_layout(platform), native);
    if (type) {
        native.half[1] = (uint32_t)native.half[1];
        lw_gen_set_field(&native, lw_gen_immediate_field,
                         expand_immediate(platform, type, compact));
    }
    return native;
}
