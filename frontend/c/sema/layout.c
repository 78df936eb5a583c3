/* The layout of structures and unions, with bit-fields as in the System V ABI. */
#include "frontend/c/sema/types.h"

#include "ir/bits.h"

static uint32_t get_member_alignment(const lw_c_member *member, uint32_t max_alignment)
{
    uint32_t alignment =
        MAX(member->is_packed ? 1 : lw_c_get_alignment(member->type), member->requested_alignment);
    return max_alignment ? MIN(alignment, max_alignment) : alignment;
}

/* Returns the first bit of a bit-field that may start at `next_bit`. Unless it is packed, it spans
 * no more alignment units than its type does. */
static uint64_t find_first_bit(const lw_c_member *member, uint64_t next_bit, bool is_packed)
{
    uint64_t unit_bits = 8 * (uint64_t)lw_c_get_alignment(member->type);
    bool straddles = next_bit % unit_bits + member->bit_count > 8 * lw_c_get_size(member->type);
    return !member->bit_count || (straddles && !is_packed) ? lw_align_up(next_bit, unit_bits)
                                                           : next_bit;
}

/* The access unit is the bytes that hold the field's bits, so a store never touches a neighbouring
 * member that is not a bit-field. */
static void set_access_unit(lw_c_types *types, lw_c_member *member, uint64_t first_bit)
{
    member->offset = (uint32_t)(first_bit / 8);
    member->bit_offset = first_bit % 8;
    member->unit_size = (member->bit_offset + member->bit_count + 7) / 8;
    if (member->unit_size > 8)
        lw_c_report_unsupported(types->context, member->location,
                                "a packed bit-field that spans more than 8 bytes");
}

void lw_c_lay_out_record(lw_c_types *types, lw_c_type *record, uint32_t min_alignment,
                         uint32_t max_alignment, lw_c_location location)
{
    uint64_t end_bit = 0, data_size = 0;
    bool has_shared_bytes = record->kind == LW_C_TYPE_UNION;
    record->alignment = MAX(min_alignment, 1);
    for (uint32_t i = 0; i < record->members.count; i++) {
        lw_c_member *member = &record->members.items[i];
        const lw_c_type *type = member->type;
        uint32_t alignment = get_member_alignment(member, max_alignment);
        uint64_t first_bit = record->kind == LW_C_TYPE_UNION ? 0 : end_bit;
        if (member->is_bit_field) {
            first_bit = find_first_bit(member, first_bit, member->is_packed || max_alignment);
            set_access_unit(types, member, first_bit);
        } else {
            first_bit = lw_align_up(first_bit, 8 * (uint64_t)alignment);
            member->offset = (uint32_t)(first_bit / 8);
        }
        end_bit = MAX(end_bit, first_bit + (member->is_bit_field ? member->bit_count
                                                                 : 8ULL * lw_c_get_size(type)));
        if (!member->is_bit_field || member->name)
            record->alignment = MAX(record->alignment, alignment);
        data_size += lw_c_get_size(type) - type->unqualified->padding_size;
        has_shared_bytes |= member->is_bit_field;
        record->depth = MAX(record->depth, type->unqualified->depth + 1);
        record->has_const_member |=
            type->qualifiers.flags & LW_C_CONST || type->unqualified->has_const_member;
    }
    uint64_t size = lw_align_up((end_bit + 7) / 8, record->alignment);
    if (size > LW_C_MAX_OBJECT_BYTES)
        lw_c_report_fatal(types->context, LW_ERROR_LIMIT, location,
                          "the type is larger than the limit of 1 GiB");
    record->size = (uint32_t)size;
    record->padding_size = has_shared_bytes ? 0 : (uint32_t)(size - data_size);
    record->is_complete = true;
}
