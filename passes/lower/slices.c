/* Extracts and combines byte slices with shifts and ors, in little-endian order. */
#include "passes/lower/slices.h"
#include "ir/fold/fold.h"

static unsigned get_size(const lw_builder *builder, lw_type type)
{
    return lw_type_size(builder->function->module, type);
}

static lw_value *cast_to_integer(lw_builder *builder, lw_value *value)
{
    lw_type type = lw_integer_type(8 * get_size(builder, value->type));
    if (lw_is_pointer(value->type))
        return lw_build_pointer_to_integer(builder, type, value);
    return lw_is_float(value->type) ? lw_build_bitcast(builder, type, value) : value;
}

static lw_value *cast_from_integer(lw_builder *builder, lw_type type, lw_value *bits)
{
    if (lw_is_pointer(type))
        return lw_build_integer_to_pointer(builder, type, bits);
    return lw_is_float(type) ? lw_build_bitcast(builder, type, bits)
                             : lw_build_truncate(builder, type, bits);
}

unsigned lw_build_slices(lw_builder *builder, lw_value *value, uint32_t offset, lw_slice *slices)
{
    unsigned count = lw_element_count(value->type);
    unsigned size = get_size(builder, lw_element_type(value->type));
    for (unsigned index = 0; index < count; index++)
        slices[index] = (lw_slice){lw_build_element(builder, value, index), offset + index * size};
    return count;
}

/* Returns the slice's bytes in an integer of `wide_type` whose lowest byte is the one at `offset`.
 */
static lw_value *shift_to_offset(lw_builder *builder, lw_slice slice, lw_type wide_type,
                                 uint32_t offset)
{
    lw_value *bits = cast_to_integer(builder, slice.value);
    if (slice.offset < offset)
        bits =
            lw_build_with_constant(builder, LW_OP_SHIFT_RIGHT, bits, 8 * (offset - slice.offset));
    bits = lw_build_resize(builder, wide_type, bits, false);
    if (slice.offset > offset)
        bits = lw_build_with_constant(builder, LW_OP_SHIFT_LEFT, bits, 8 * (slice.offset - offset));
    return bits;
}

static bool overlaps_range(const lw_builder *builder, lw_slice slice, uint32_t offset,
                           unsigned size)
{
    return slice.offset < offset + size &&
           offset < slice.offset + get_size(builder, slice.value->type);
}

/* Returns the integer that `slice` was extracted from, at the matching offset, or else `slice`. */
static lw_slice find_source(const lw_builder *builder, lw_slice slice)
{
    if (slice.value->opcode != LW_OP_TRUNCATE)
        return slice;
    lw_value *source = lw_operand(slice.value, 0);
    uint64_t shift_count = 0;
    if (lw_match_with_constant(source, LW_OP_SHIFT_RIGHT, &shift_count) && shift_count % 8 == 0 &&
        shift_count / 8 <= MIN(slice.offset, get_size(builder, source->type) -
                                                 get_size(builder, slice.value->type)))
        return (lw_slice){lw_operand(source, 0), slice.offset - shift_count / 8};
    return (lw_slice){source, slice.offset};
}

/* Returns the single source of all slices in the range, if there is one. Bytes that are only
 * copied, as for a uchar4, then need no unpacking. */
static lw_slice find_common_source(const lw_builder *builder, uint32_t offset, unsigned size,
                                   const lw_slice *slices, unsigned count)
{
    lw_slice common = {};
    for (unsigned index = 0; index < count; index++) {
        if (!overlaps_range(builder, slices[index], offset, size))
            continue;
        lw_slice source = find_source(builder, slices[index]);
        if (common.value && (source.value != common.value || source.offset != common.offset))
            return (lw_slice){};
        common = source;
    }
    return common;
}

static lw_value *build_scalar(lw_builder *builder, lw_type type, uint32_t offset,
                              const lw_slice *slices, unsigned count)
{
    for (unsigned index = 0; index < count; index++)
        if (slices[index].offset == offset && slices[index].value->type == type)
            return slices[index].value;

    unsigned size = get_size(builder, type);
    lw_type wide_type = lw_integer_type(8 * MAX(size, 4));
    lw_slice source = find_common_source(builder, offset, size, slices, count);
    if (source.value)
        return cast_from_integer(builder, type,
                                 shift_to_offset(builder, source, wide_type, offset));

    lw_value *bits = nullptr;
    for (unsigned index = 0; index < count; index++) {
        if (!overlaps_range(builder, slices[index], offset, size))
            continue;
        lw_value *part = shift_to_offset(builder, slices[index], wide_type, offset);
        bits = bits ? lw_build_or(builder, bits, part) : part;
    }
    return cast_from_integer(builder, type, bits);
}

lw_value *lw_build_from_slices(lw_builder *builder, lw_type type, uint32_t offset,
                               const lw_slice *slices, unsigned count)
{
    lw_type element = lw_element_type(type);
    lw_value *elements[LW_MAX_ELEMENTS];
    for (unsigned index = 0; index < lw_element_count(type); index++)
        elements[index] = build_scalar(builder, element,
                                       offset + index * get_size(builder, element), slices, count);
    return lw_build_vector(builder, elements, lw_element_count(type));
}
