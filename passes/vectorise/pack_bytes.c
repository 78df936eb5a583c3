/* Coalesces the accesses to all bytes of a small structure, such as a pixel. The lanes' structures
 * are then contiguous, where each byte alone would need a gather or a scatter.
 *
 *   %r = load i8 (%p + 3 * %lane)             %pixel = load i8x3 (%p + 3 * %lane)
 *   %g = load i8 (%p + 1 + 3 * %lane)    =>   %r = extract i8x3 %pixel, 0
 *   %b = load i8 (%p + 2 + 3 * %lane)         ...
 *
 * Two or four bytes become an integer, and so do any four adjacent bytes of a larger structure. */
#include "passes/vectorise/lanes.h"

enum {
    DWORD_BYTES = 4
};

static lw_type get_packed_type(unsigned bytes)
{
    return bytes == 3 ? lw_vector_type(LW_I8, 3) : lw_integer_type(8 * bytes);
}

static void pack_loads(lw_builder *builder, const lw_interleave_group *group, lw_value *address,
                       unsigned bytes)
{
    lw_instruction *packed = lw_build_load(builder, get_packed_type(bytes), address, 1);
    lw_set_predicate(packed, lw_predicate_of(group->last));
    lw_value *fields[4];
    for (unsigned i = 0; i < group->count; i++) {
        lw_type type = group->members[i]->type;
        fields[i] =
            bytes == 3
                ? lw_build_element(builder, packed, i)
                : lw_build_truncate(builder, type,
                                    lw_build_with_constant(builder, LW_OP_SHIFT_RIGHT, packed,
                                                           i * lw_element_bits(type)));
    }
    for (unsigned i = 0; i < group->count; i++)
        lw_replace(group->members[i], fields[i]);
}

static void pack_stores(lw_builder *builder, const lw_interleave_group *group, lw_value *address,
                        unsigned bytes)
{
    lw_value *fields[4],
        *packed = bytes == 3 ? nullptr : lw_constant(builder->function, get_packed_type(bytes), 0);
    for (unsigned i = 0; i < group->count; i++) {
        fields[i] = lw_operand(group->members[i], 1);
        if (packed)
            packed = lw_build_or(
                builder, packed,
                lw_build_with_constant(builder, LW_OP_SHIFT_LEFT,
                                       lw_build_zero_extend(builder, packed->type, fields[i]),
                                       i * lw_element_bits(fields[i]->type)));
    }
    lw_instruction *store =
        lw_build_store(builder, address, packed ? packed : lw_build_vector(builder, fields, 3), 1);
    lw_set_predicate(store, lw_predicate_of(group->last));
    for (unsigned i = 0; i < group->count; i++)
        lw_remove(group->members[i]);
}

/* Returns the number of bytes to coalesce, or 0. Only dwords can be masked on every target. Stores
 * keep their order only if the lanes' dwords cannot overlap. */
static unsigned get_packed_size(const lw_instruction *access, lw_lane_address address,
                                unsigned size)
{
    int32_t stride = address.stride;
    if (size >= DWORD_BYTES || !address.base || !address.index)
        return 0;
    if (stride ? ABS(stride) >= DWORD_BYTES : access->opcode == LW_OP_LOAD)
        return DWORD_BYTES;
    return stride > (int32_t)size && stride % size == 0 && !lw_predicate_of(access) ? stride : 0;
}

bool lw_pack_bytes(lw_function *function, unsigned lanes, lw_arena *arena)
{
    const lw_bitset *varying = lw_find_varying(function, lanes, arena);
    lw_bitset *is_taken = lw_bitset_new(arena, function->value_count);
    typedef struct {
        lw_interleave_group group;
        lw_instruction *first;
        lw_lane_address address;
        unsigned bytes;
    } pack;
    LW_LIST(pack) packs = {};
    lw_for_each_block (block, function) {
        lw_for_each_instruction (access, block) {
            if ((access->opcode != LW_OP_LOAD && access->opcode != LW_OP_STORE) ||
                lw_bitset_has(is_taken, access->id))
                continue;
            unsigned size = lw_type_size(function->module, lw_accessed_type(access));
            lw_lane_address address = lw_match_lane_address(varying, lw_operand(access, 0));
            unsigned bytes = get_packed_size(access, address, size);
            if (!bytes)
                continue;
            lw_interleave_group group =
                lw_find_interleave_group(varying, is_taken, access, bytes / size);
            if (group.count * size != bytes)
                continue;
            lw_mark_members(is_taken, &group);
            lw_list_push(arena, &packs, (pack){group, access, address, bytes});
        }
    }

    g_auto(lw_builder) builder = lw_builder_for(function);
    for (unsigned i = 0; i < packs.count; i++) {
        const pack *each = &packs.items[i];
        bool is_load = each->first->opcode == LW_OP_LOAD;
        lw_move_before(&builder, is_load ? each->first : each->group.last);
        lw_value *base = lw_build_constant_offset(&builder, lw_current(each->address.base),
                                                  each->group.displacement);
        lw_value *address = lw_build_offset(&builder, base, lw_current(each->address.index));
        (is_load ? pack_loads : pack_stores)(&builder, &each->group, address, each->bytes);
    }
    return packs.count > 0;
}
