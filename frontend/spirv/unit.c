/* Checked queries on an indexed unit: definitions, pointee and element types, and literals. */
#include "frontend/spirv/unit.h"

#include "ir/bits.h"

lw_spirv_cursor lw_spirv_get_definition(const lw_spirv_cursor *cursor, unsigned index)
{
    uint32_t id = lw_spirv_get_id(cursor, index);
    lw_spirv_require(cursor, cursor->unit->ids[id].definition,
                     "%%%u is not defined at module scope", id);
    lw_spirv_cursor definition = *cursor;
    lw_spirv_seek(&definition, cursor->unit->ids[id].definition);
    return definition;
}

const lw_spirv_type *lw_spirv_get_pointee(const lw_spirv_cursor *cursor,
                                          const lw_spirv_type *pointer)
{
    const lw_spirv_type *pointee = cursor->unit->ids[pointer->pointee_id].type;
    lw_spirv_require(cursor, pointee, "expected a pointer type with a defined pointee");
    if (!pointee->is_sized)
        lw_spirv_reject(cursor, "%s", pointee->unsupported ? pointee->unsupported : "void objects");
    return pointee;
}

const lw_spirv_type *lw_spirv_get_element_type(const lw_spirv_cursor *cursor,
                                               const lw_spirv_type *composite, uint64_t index,
                                               uint64_t *offset)
{
    lw_spirv_require(cursor, index < composite->count,
                     "the element index %" G_GUINT64_FORMAT " is out of bounds for %u elements",
                     index, composite->count);
    *offset +=
        composite->element ? index * composite->element->size : composite->members[index].offset;
    return composite->element ? composite->element : composite->members[index].type;
}

uint64_t lw_spirv_get_literal(const lw_spirv_cursor *cursor, const lw_spirv_type *type)
{
    lw_spirv_require(cursor, type->opcode == SpvOpTypeInt || type->opcode == SpvOpTypeFloat,
                     "the result type must be an integer or a float");
    uint64_t high = type->size == 8 ? lw_spirv_get_word(cursor, 4) : 0;
    return (high << 32 | lw_spirv_get_word(cursor, 3)) & lw_low_bits(8 * type->size);
}
