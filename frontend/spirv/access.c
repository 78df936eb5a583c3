/* Builds loads, stores and temporaries for values of any SPIR-V type, including aggregates. */
#include "frontend/spirv/reader.h"

#include "ir/bits.h"

lw_value *lw_spirv_make_size_constant(lw_spirv_reader *reader, uint64_t bytes)
{
    return lw_constant(reader->builder.function, reader->size_type,
                       bytes & lw_low_bits(reader->module->pointer_bits));
}

lw_value *lw_spirv_build_temporary(lw_spirv_reader *reader, const lw_spirv_type *type)
{
    return lw_build_stack_slot(&reader->builder, MAX(type->size, 1), type->alignment);
}

/* A bool is a byte in memory. */
static lw_type get_memory_type(lw_type type)
{
    return lw_element_type(type) == LW_I1 ? lw_vector_type(LW_I8, lw_element_count(type)) : type;
}

lw_value *lw_spirv_build_load(lw_spirv_reader *reader, const lw_spirv_type *type, lw_value *pointer,
                              unsigned alignment, unsigned flags)
{
    lw_builder *builder = &reader->builder;
    alignment = alignment ? alignment : type->alignment;
    if (G_UNLIKELY(type->is_aggregate)) {
        lw_value *copy = lw_spirv_build_temporary(reader, type);
        lw_build_copy(builder, copy, pointer, lw_spirv_make_size_constant(reader, type->size),
                      MIN(alignment, type->alignment))
            ->flags = flags;
        return copy;
    }
    lw_value *value = lw_build_load(builder, get_memory_type(type->type), pointer, alignment);
    value->flags = flags;
    if (G_LIKELY(value->type == type->type))
        return value;
    return lw_build_compare(builder, LW_NOT_EQUAL, value,
                            lw_build_constant_like(builder, value, 0));
}

void lw_spirv_build_store(lw_spirv_reader *reader, lw_value *pointer, lw_spirv_value value,
                          unsigned alignment, unsigned flags)
{
    lw_builder *builder = &reader->builder;
    lw_spirv_require_writable(reader, pointer);
    alignment = alignment ? alignment : value.type->alignment;
    if (G_UNLIKELY(value.type->is_aggregate)) {
        lw_build_copy(builder, pointer, value.value,
                      lw_spirv_make_size_constant(reader, value.type->size),
                      MIN(alignment, value.type->alignment))
            ->flags = flags;
        return;
    }
    if (G_UNLIKELY(lw_element_type(value.type->type) == LW_I1))
        value.value = lw_build_zero_extend(builder, get_memory_type(value.type->type), value.value);
    lw_build_store(builder, pointer, value.value, alignment)->flags = flags;
}
