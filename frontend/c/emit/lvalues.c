/* Reading and writing lvalues: whole objects, bit-fields and the components of vectors. */
#include "frontend/c/emit/emitter.h"

#include "ir/bits.h"

enum {
    UNDEFINED_COMPONENT = UINT32_MAX
};

static lw_c_address emit_subobject_address(lw_c_emitter *emitter, const lw_c_expression *lvalue)
{
    lw_c_address base = lw_c_emit_address(emitter, lvalue->left);
    if (lvalue->kind == LW_C_MEMBER)
        return lw_c_offset_address(emitter, base, lvalue->member->offset, lvalue->type);
    uint32_t index = lw_c_emit_value(emitter, lvalue->right);
    lw_c_address element = lw_c_index_address(emitter, base, index, lvalue->type);
    if (lvalue->right->kind == LW_C_CONSTANT)
        element.alignment = lw_get_alignment_at(base.alignment, lvalue->right->number.bits *
                                                                    lw_c_get_size(lvalue->type));
    return element;
}

lw_c_address lw_c_emit_address(lw_c_emitter *emitter, const lw_c_expression *lvalue)
{
    lw_c_address address;
    lw_c_enter_nesting(emitter->context, lvalue->location, LW_C_MAX_TREE_DEPTH);
    if (lvalue->kind == LW_C_COMPOUND_LITERAL)
        lw_c_emit_initialisation(emitter, lvalue->variable);
    if (lvalue->kind == LW_C_DEREFERENCE)
        address =
            lw_c_get_pointee_address(lw_c_emit_value(emitter, lvalue->left), lvalue->left->type);
    else if (lvalue->kind == LW_C_MEMBER || lvalue->kind == LW_C_ELEMENT)
        address = emit_subobject_address(emitter, lvalue);
    else
        address = lw_c_get_variable_address(emitter, lvalue->variable, lvalue->type);
    lw_c_leave_nesting(emitter->context);
    emitter->location = lvalue->location;
    return address;
}

static bool is_vector_element(const lw_c_expression *expression)
{
    return expression->kind == LW_C_ELEMENT && expression->left->type->kind == LW_C_TYPE_VECTOR;
}

lw_c_reference lw_c_emit_reference(lw_c_emitter *emitter, const lw_c_expression *lvalue)
{
    if (lvalue->kind == LW_C_SWIZZLE)
        return (lw_c_reference){lw_c_emit_address(emitter, lvalue->left), .swizzle = lvalue};
    if (is_vector_element(lvalue)) {
        lw_c_address vector = lw_c_emit_address(emitter, lvalue->left);
        uint32_t index = lw_c_emit_value(emitter, lvalue->right);
        if (vector.storage == SpvStorageClassFunction)
            return (lw_c_reference){vector, .element_index = index};
        return (lw_c_reference){.address =
                                    lw_c_index_address(emitter, vector, index, lvalue->type)};
    }
    bool is_bit_field = lvalue->kind == LW_C_MEMBER && lvalue->member->is_bit_field;
    return (lw_c_reference){lw_c_emit_address(emitter, lvalue),
                            .bit_field = is_bit_field ? lvalue->member : nullptr};
}

static uint32_t select_components(lw_c_emitter *emitter, uint32_t vector,
                                  const lw_c_expression *swizzle)
{
    uint32_t operands[2 + LW_C_MAX_VECTOR_LENGTH] = {vector, vector};
    for (unsigned i = 0; i < swizzle->type->count; i++) {
        unsigned component = lw_c_get_component(swizzle->components, i);
        operands[2 + i] = component < swizzle->left->type->count ? component : UNDEFINED_COMPONENT;
    }
    uint32_t type = lw_c_get_value_type(emitter, swizzle->type);
    if (swizzle->type->count > 1)
        return lw_c_emit_instruction(emitter, SpvOpVectorShuffle, type, operands,
                                     2 + swizzle->type->count);
    return operands[2] == UNDEFINED_COMPONENT
               ? lw_c_get_null(emitter, type)
               : lw_c_emit(emitter, SpvOpCompositeExtract, type, vector, operands[2]);
}

static uint32_t extract_element(lw_c_emitter *emitter, uint32_t vector, const lw_c_type *type,
                                uint32_t index)
{
    return lw_c_emit(emitter, SpvOpVectorExtractDynamic,
                     lw_c_get_value_type(emitter, type->element), vector, index);
}

/* In shared memory, another work-item may be writing the other components. */
static void store_components(lw_c_emitter *emitter, const lw_c_reference *reference, uint32_t value)
{
    lw_c_address address = reference->address;
    lw_c_type *element = address.type->element;
    const lw_c_expression *swizzle = reference->swizzle;
    bool is_private = address.storage == SpvStorageClassFunction;
    uint32_t vector = is_private ? lw_c_emit_load(emitter, address) : 0;
    for (unsigned i = 0; i < swizzle->type->count; i++) {
        unsigned component = lw_c_get_component(swizzle->components, i);
        if (component >= address.type->count)
            continue;
        uint32_t scalar = swizzle->type->count == 1
                              ? value
                              : lw_c_emit(emitter, SpvOpCompositeExtract,
                                          lw_c_get_value_type(emitter, element), value, i);
        if (is_private)
            vector =
                lw_c_emit(emitter, SpvOpCompositeInsert, lw_c_get_value_type(emitter, address.type),
                          scalar, vector, component);
        else
            lw_c_emit_store(
                emitter, lw_c_offset_address(emitter, address, component * element->size, element),
                scalar);
    }
    if (is_private)
        lw_c_emit_store(emitter, address, vector);
}

/* A bit-field's unit is held in an unsigned integer of 32 or 64 bits. */
static lw_c_type *get_unit_type(lw_c_emitter *emitter, const lw_c_member *field)
{
    return lw_c_get_scalar(emitter->types, field->unit_size > 4 ? LW_C_ULONG : LW_C_UINT);
}

static uint32_t apply_constant(lw_c_emitter *emitter, SpvOp opcode, lw_c_type *type, uint32_t value,
                               uint64_t constant)
{
    return lw_c_emit(emitter, opcode, lw_c_get_value_type(emitter, type), value,
                     lw_c_get_constant(emitter, type->scalar, 1, constant));
}

/* The largest integer that fits in what remains of the unit after `offset` bytes. */
static lw_c_address get_unit_part(lw_c_emitter *emitter, const lw_c_reference *reference,
                                  unsigned offset)
{
    unsigned size = 1U << lw_log2(reference->bit_field->unit_size - offset);
    return lw_c_offset_address(emitter, reference->address, offset,
                               lw_c_get_scalar(emitter->types, lw_c_get_integer(8 * size, false)));
}

static uint32_t load_unit(lw_c_emitter *emitter, const lw_c_reference *reference)
{
    lw_c_type *type = get_unit_type(emitter, reference->bit_field);
    uint32_t unit = lw_c_get_constant(emitter, type->scalar, 1, 0);
    for (unsigned offset = 0; offset < reference->bit_field->unit_size;) {
        lw_c_address part = get_unit_part(emitter, reference, offset);
        uint32_t bits =
            lw_c_emit_conversion(emitter, lw_c_emit_load(emitter, part), part.type, type);
        bits = apply_constant(emitter, SpvOpShiftLeftLogical, type, bits, 8 * offset);
        unit = lw_c_emit(emitter, SpvOpBitwiseOr, lw_c_get_value_type(emitter, type), unit, bits);
        offset += lw_c_get_size(part.type);
    }
    return unit;
}

static uint32_t extract_bit_field(lw_c_emitter *emitter, uint32_t unit, const lw_c_member *field)
{
    lw_c_type *type = get_unit_type(emitter, field);
    bool is_signed = lw_c_is_signed(field->type->scalar);
    unsigned spare_bits = 8 * type->size - field->bit_count;
    unit =
        apply_constant(emitter, SpvOpShiftLeftLogical, type, unit, spare_bits - field->bit_offset);
    unit = apply_constant(emitter, is_signed ? SpvOpShiftRightArithmetic : SpvOpShiftRightLogical,
                          type, unit, spare_bits);
    return lw_c_emit_conversion(
        emitter, unit, lw_c_get_scalar(emitter->types, type->scalar - is_signed), field->type);
}

static uint32_t store_bit_field(lw_c_emitter *emitter, const lw_c_reference *reference,
                                uint32_t value)
{
    const lw_c_member *field = reference->bit_field;
    lw_c_type *type = get_unit_type(emitter, field);
    uint64_t mask = lw_low_bits(field->bit_count) << field->bit_offset;
    value = lw_c_emit_conversion(emitter, value, field->type, type);
    value = apply_constant(emitter, SpvOpShiftLeftLogical, type, value, field->bit_offset);
    value = apply_constant(emitter, SpvOpBitwiseAnd, type, value, mask);
    uint32_t unit =
        apply_constant(emitter, SpvOpBitwiseAnd, type, load_unit(emitter, reference), ~mask);
    unit = lw_c_emit(emitter, SpvOpBitwiseOr, lw_c_get_value_type(emitter, type), unit, value);
    for (unsigned offset = 0; offset < field->unit_size;) {
        lw_c_address part = get_unit_part(emitter, reference, offset);
        uint32_t bits = apply_constant(emitter, SpvOpShiftRightLogical, type, unit, 8 * offset);
        lw_c_emit_store(emitter, part, lw_c_emit_conversion(emitter, bits, type, part.type));
        offset += lw_c_get_size(part.type);
    }
    return extract_bit_field(emitter, value, field);
}

uint32_t lw_c_load_reference(lw_c_emitter *emitter, const lw_c_reference *reference)
{
    if (reference->bit_field)
        return extract_bit_field(emitter, load_unit(emitter, reference), reference->bit_field);
    uint32_t value = lw_c_emit_load(emitter, reference->address);
    if (reference->swizzle)
        return select_components(emitter, value, reference->swizzle);
    return reference->element_index
               ? extract_element(emitter, value, reference->address.type, reference->element_index)
               : value;
}

uint32_t lw_c_store_reference(lw_c_emitter *emitter, const lw_c_reference *reference,
                              uint32_t value)
{
    lw_c_address address = reference->address;
    if (reference->bit_field)
        return store_bit_field(emitter, reference, value);
    if (reference->swizzle) {
        store_components(emitter, reference, value);
    } else if (reference->element_index) {
        uint32_t vector = lw_c_emit_load(emitter, address);
        lw_c_emit_store(emitter, address,
                        lw_c_emit(emitter, SpvOpVectorInsertDynamic,
                                  lw_c_get_value_type(emitter, address.type), vector, value,
                                  reference->element_index));
    } else {
        lw_c_emit_store(emitter, address, value);
    }
    return value;
}

uint32_t lw_c_emit_read(lw_c_emitter *emitter, const lw_c_expression *lvalue)
{
    if (lvalue->kind == LW_C_VARIABLE || lvalue->kind == LW_C_COMPOUND_LITERAL) {
        if (lvalue->kind == LW_C_COMPOUND_LITERAL)
            lw_c_emit_initialisation(emitter, lvalue->variable);
        const lw_c_binding *binding = lvalue->variable->binding;
        return binding && binding->value
                   ? binding->value
                   : lw_c_emit_load(emitter, lw_c_get_variable_address(emitter, lvalue->variable,
                                                                       lvalue->type));
    }
    if (lvalue->kind != LW_C_SWIZZLE && !is_vector_element(lvalue)) {
        lw_c_reference reference = lw_c_emit_reference(emitter, lvalue);
        return lw_c_load_reference(emitter, &reference);
    }
    uint32_t vector =
        (lvalue->left->is_lvalue ? lw_c_emit_read : lw_c_emit_value)(emitter, lvalue->left);
    return lvalue->kind == LW_C_SWIZZLE ? select_components(emitter, vector, lvalue)
                                        : extract_element(emitter, vector, lvalue->left->type,
                                                          lw_c_emit_value(emitter, lvalue->right));
}
