/* Algebraic simplification of extensions, truncations and casts. */
#include "ir/analysis/elements.h"
#include "ir/fold/fold.h"

static bool is_extension(const lw_value *value)
{
    return value->opcode == LW_OP_ZERO_EXTEND || value->opcode == LW_OP_SIGN_EXTEND;
}

lw_value *lw_get_unextended_i32(lw_builder *builder, const lw_value *wide, bool is_signed)
{
    if (lw_is_constant(wide)) {
        uint64_t bits = wide->immediate.bits;
        bool fits = is_signed ? lw_fits_signed((int64_t)bits, 32) : bits <= UINT32_MAX;
        return fits ? lw_constant(builder->function, LW_I32, bits) : nullptr;
    }
    if (!is_extension(wide) || lw_operand(wide, 0)->type != LW_I32)
        return nullptr;
    lw_value *narrow = lw_operand(wide, 0);
    bool is_equivalent =
        (wide->opcode == LW_OP_SIGN_EXTEND) == is_signed || lw_is_never_negative(narrow);
    return is_equivalent ? narrow : nullptr;
}

static bool commutes_with_truncation(const lw_value *value)
{
    static const bool table[LW_OP_COUNT] = {
        [LW_OP_ADD] = true, [LW_OP_SUBTRACT] = true, [LW_OP_MULTIPLY] = true,
        [LW_OP_AND] = true, [LW_OP_OR] = true,       [LW_OP_XOR] = true,
    };
    uint64_t count = 0;
    return table[value->opcode] ||
           (lw_match_with_constant(value, LW_OP_SHIFT_LEFT, &count) && count < 32);
}

/* Returns true if the low half of an i64 can be computed with 32-bit arithmetic alone. */
static bool is_free_to_truncate(const lw_value *value, unsigned depth)
{
    if (lw_is_constant(value) || is_extension(value) ||
        lw_opcodes[value->opcode].signature == LW_SIGNATURE_WORK_ITEM)
        return true;
    return depth > 0 && commutes_with_truncation(value) &&
           is_free_to_truncate(lw_operand(value, 0), depth - 1) &&
           is_free_to_truncate(lw_operand(value, 1), depth - 1);
}

lw_value *lw_fold_truncate(lw_builder *builder, const lw_operation *operation)
{
    lw_value *wide = operation->operands[0];
    lw_type type = operation->type;
    uint64_t mask;
    if (is_extension(wide) || wide->opcode == LW_OP_TRUNCATE)
        return lw_build_resize(builder, type, lw_operand(wide, 0),
                               wide->opcode == LW_OP_SIGN_EXTEND);
    if (lw_match_with_constant(wide, LW_OP_AND, &mask) &&
        !(~mask & lw_low_bits(lw_element_bits(type))))
        return lw_build_truncate(builder, type, lw_operand(wide, 0));
    if (type != LW_I32 || !is_free_to_truncate(wide, 4))
        return nullptr;
    if (!commutes_with_truncation(wide))
        return lw_build_work_item(builder, wide->opcode, type, wide->immediate.dimension);
    lw_value *left = lw_build_truncate(builder, type, lw_operand(wide, 0));
    lw_value *right = lw_build_truncate(builder, type, lw_operand(wide, 1));
    return lw_build_binary(builder, wide->opcode, left, right);
}

lw_value *lw_fold_extend(lw_builder *builder, const lw_operation *operation)
{
    lw_value *narrow = operation->operands[0];
    if (narrow->opcode == operation->opcode || narrow->opcode == LW_OP_ZERO_EXTEND)
        return lw_build_conversion(builder, narrow->opcode, operation->type, lw_operand(narrow, 0));
    if (narrow->opcode != LW_OP_TRUNCATE || lw_operand(narrow, 0)->type != operation->type)
        return nullptr;

    /* Truncating and extending is the identity if the value fits in the narrow type. */
    lw_value *original = lw_operand(narrow, 0);
    unsigned preserved_bit_count =
        lw_element_bits(narrow->type) - (operation->opcode == LW_OP_SIGN_EXTEND);
    return (lw_known_zeros(original) | lw_low_bits(preserved_bit_count)) == UINT64_MAX ? original
                                                                                       : nullptr;
}

lw_value *lw_fold_to_float(lw_builder *builder, const lw_operation *operation)
{
    const lw_value *integer = operation->operands[0];
    if (integer->type != LW_I64 || !is_extension(integer))
        return nullptr;
    bool is_signed = integer->opcode == LW_OP_SIGN_EXTEND;
    if (is_signed && operation->opcode == LW_OP_UNSIGNED_TO_FLOAT)
        return nullptr;
    lw_value *narrow = lw_build_resize(builder, LW_I32, lw_operand(integer, 0), is_signed);
    return lw_build_conversion(builder, is_signed ? LW_OP_SIGNED_TO_FLOAT : LW_OP_UNSIGNED_TO_FLOAT,
                               operation->type, narrow);
}

static lw_value *cast_each_element(lw_builder *builder, lw_type type, const lw_value *vector)
{
    lw_value *elements[LW_MAX_ELEMENTS];
    for (unsigned i = 0; i < vector->operand_count; i++)
        elements[i] = lw_build_bitcast(builder, lw_element_type(type), lw_operand(vector, i));
    return lw_build_vector(builder, elements, vector->operand_count);
}

lw_value *lw_fold_cast(lw_builder *builder, const lw_operation *operation)
{
    lw_value *operand = operation->operands[0];
    if (operation->opcode == LW_OP_BITCAST) {
        if (operand->opcode == LW_OP_BITCAST)
            return lw_build_bitcast(builder, operation->type, lw_operand(operand, 0));
        if (operand->opcode == LW_OP_UNDEFINED)
            return lw_undefined(builder->function, operation->type);
        if (lw_is_constant_vector(operand) &&
            lw_element_count(operation->type) == operand->operand_count)
            return cast_each_element(builder, operation->type, operand);
        if (lw_is_constant(operand) && !lw_is_vector(operation->type))
            return lw_constant(builder->function, operation->type, operand->immediate.bits);
        return operand->type == operation->type ? operand : nullptr;
    }

    /* A round trip between a pointer and an integer of the same width. */
    bool to_pointer = operation->opcode == LW_OP_INTEGER_TO_POINTER;
    lw_type integer = to_pointer ? operand->type : operation->type;
    if (operation->opcode != LW_OP_BUFFER_OFFSET &&
        operand->opcode == (to_pointer ? LW_OP_POINTER_TO_INTEGER : LW_OP_INTEGER_TO_POINTER) &&
        lw_operand(operand, 0)->type == operation->type &&
        lw_element_bits(integer) == builder->function->module->pointer_bits)
        return lw_operand(operand, 0);
    return nullptr;
}
