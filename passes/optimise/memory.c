/* Helpers shared by the passes that replace memory accesses with SSA values. */
#include "passes/optimise/memory.h"

#include <lanewise/analysis.h>

lw_value *lw_build_reinterpret(lw_builder *builder, lw_type type, lw_value *value)
{
    if (value->type == type)
        return value;
    if (value->opcode == LW_OP_UNDEFINED)
        return lw_undefined(builder->function, type);
    lw_type address_type = lw_integer_type(builder->function->module->pointer_bits);
    if (lw_is_pointer(value->type))
        value = lw_build_pointer_to_integer(builder, address_type, value);
    if (!lw_is_pointer(type))
        return lw_build_bitcast(builder, type, value);
    return lw_build_integer_to_pointer(builder, type,
                                       lw_build_bitcast(builder, address_type, value));
}

static const lw_relocation *find_overlapping_relocation(const lw_global *global, uint64_t offset,
                                                        unsigned size, unsigned pointer_size)
{
    for (unsigned i = 0; i < global->relocations.count; i++) {
        const lw_relocation *relocation = &global->relocations.items[i];
        if (relocation->offset < offset + size && offset < relocation->offset + pointer_size)
            return relocation;
    }
    return nullptr;
}

lw_value *lw_fold_constant_load(lw_builder *builder, lw_type type, lw_value *pointer)
{
    if (pointer->type != lw_pointer_type(LW_SPACE_CONSTANT) || lw_element_type(type) == LW_I1)
        return nullptr;
    int64_t offset;
    const lw_value *base = lw_strip_constant_offsets(pointer, &offset);
    if (base->opcode != LW_OP_ADDRESS)
        return nullptr;
    lw_function *function = builder->function;
    const lw_global *global = base->immediate.global;
    unsigned size = lw_type_size(function->module, type);
    if (size > global->size || (uint64_t)offset > global->size - size)
        return nullptr;

    const lw_relocation *relocation =
        find_overlapping_relocation(global, offset, size, function->module->pointer_bits / 8);
    if (relocation) {
        if (relocation->offset != (uint64_t)offset ||
            type != lw_pointer_type(relocation->target->space))
            return nullptr;
        return lw_build_constant_offset(builder, lw_address(function, relocation->target),
                                        relocation->addend);
    }

    lw_value *elements[LW_MAX_ELEMENTS];
    unsigned count = lw_element_count(type), element_size = size / count;
    for (unsigned i = 0; i < count; i++) {
        uint64_t bits = 0;
        for (unsigned byte = 0; global->bytes && byte < element_size; byte++)
            bits |= (uint64_t)global->bytes[offset + i * element_size + byte] << 8 * byte;
        elements[i] = lw_constant(function, lw_element_type(type), bits);
    }
    return lw_build_vector(builder, elements, count);
}

void lw_build_partial_copy(lw_builder *builder, const lw_instruction *copy, lw_type type,
                           lw_value *offset, uint64_t offset_alignment)
{
    unsigned alignment = lw_get_alignment_at(copy->immediate.memory.alignment, offset_alignment);
    unsigned flags = copy->flags & LW_VOLATILE;
    lw_value *source = lw_build_offset(builder, lw_operand(copy, 1), offset);
    lw_value *value = flags ? nullptr : lw_fold_constant_load(builder, type, source);
    if (!value) {
        value = lw_build_load(builder, type, source, alignment);
        value->flags = flags;
    }
    lw_value *destination = lw_build_offset(builder, lw_operand(copy, 0), offset);
    lw_build_store(builder, destination, value, alignment)->flags = flags;
}
