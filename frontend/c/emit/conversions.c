/* Conversions between numbers, booleans and pointers, and reinterpretation. */
#include "frontend/c/emit/emitter.h"

uint32_t lw_c_emit_splat(lw_c_emitter *emitter, uint32_t scalar, lw_c_type *vector)
{
    uint32_t components[LW_C_MAX_VECTOR_LENGTH];
    for (unsigned i = 0; i < vector->count; i++)
        components[i] = scalar;
    return lw_c_emit_instruction(emitter, SpvOpCompositeConstruct,
                                 lw_c_get_value_type(emitter, vector), components, vector->count);
}

uint32_t lw_c_resize_vector(lw_c_emitter *emitter, uint32_t vector, lw_c_scalar scalar,
                            unsigned count)
{
    return lw_c_emit_instruction(emitter, SpvOpVectorShuffle,
                                 lw_c_get_scalar_type(emitter, scalar, count),
                                 (uint32_t[]){vector, vector, 0, 1, 2, UINT32_MAX}, 2 + count);
}

uint32_t lw_c_emit_truth_value(lw_c_emitter *emitter, uint32_t boolean, lw_c_type *type)
{
    if (type->kind == LW_C_TYPE_BOOL)
        return boolean;
    lw_c_number one = lw_c_convert_number((lw_c_number){type->count > 1 ? UINT64_MAX : 1},
                                          LW_C_LONG, type->scalar);
    uint32_t if_true = lw_c_get_constant(emitter, type->scalar, type->count,
                                         lw_c_encode_number(one, type->scalar));
    uint32_t if_false = lw_c_get_constant(emitter, type->scalar, type->count, 0);
    return lw_c_emit(emitter, SpvOpSelect, lw_c_get_value_type(emitter, type), boolean, if_true,
                     if_false);
}

uint32_t lw_c_emit_is_nonzero(lw_c_emitter *emitter, uint32_t value, lw_c_type *type)
{
    if (type->kind == LW_C_TYPE_BOOL)
        return value;
    if (type->kind == LW_C_TYPE_POINTER) {
        value = lw_c_emit_conversion(emitter, value, type, emitter->types->size);
        type = emitter->types->size;
    }
    uint32_t zero = lw_c_get_constant(emitter, type->scalar, type->count, 0);
    return lw_c_emit(emitter, lw_c_has_float_elements(type) ? SpvOpFUnordNotEqual : SpvOpINotEqual,
                     lw_c_get_scalar_type(emitter, LW_C_BOOL, type->count), value, zero);
}

/* Returns SpvOpNop between integers of one size. */
static SpvOp choose_conversion(lw_c_scalar from, lw_c_scalar to, bool saturates)
{
    bool is_signed = lw_c_is_signed(from);
    if (from >= LW_C_HALF && to >= LW_C_HALF)
        return from == to ? SpvOpNop : SpvOpFConvert;
    if (from >= LW_C_HALF)
        return lw_c_is_signed(to) ? SpvOpConvertFToS : SpvOpConvertFToU;
    if (to >= LW_C_HALF)
        return is_signed ? SpvOpConvertSToF : SpvOpConvertUToF;
    if (saturates && is_signed != lw_c_is_signed(to))
        return is_signed ? SpvOpSatConvertSToU : SpvOpSatConvertUToS;
    if (lw_c_get_scalar_bits(from) == lw_c_get_scalar_bits(to))
        return SpvOpNop;
    return is_signed ? SpvOpSConvert : SpvOpUConvert;
}

static uint32_t convert_pointer(lw_c_emitter *emitter, uint32_t value, lw_c_type *from,
                                lw_c_type *to)
{
    uint32_t type = lw_c_get_value_type(emitter, to);
    if (to->kind != LW_C_TYPE_POINTER)
        return lw_c_emit(emitter, SpvOpConvertPtrToU, type, value);
    if (from->kind == LW_C_TYPE_POINTER)
        return lw_c_cast_pointer(emitter, lw_c_get_pointee_address(value, from),
                                 lw_c_get_storage(to->element->qualifiers.space), to->element);
    value = lw_c_emit_conversion(emitter, value, from, emitter->types->size);
    return lw_c_emit(emitter, SpvOpConvertUToPtr, type, value);
}

uint32_t lw_c_emit_conversion(lw_c_emitter *emitter, uint32_t value, lw_c_type *from, lw_c_type *to)
{
    if (to->kind == LW_C_TYPE_BOOL)
        return lw_c_emit_is_nonzero(emitter, value, from);
    if (from->kind == LW_C_TYPE_POINTER || to->kind == LW_C_TYPE_POINTER)
        return convert_pointer(emitter, value, from, to);
    if (from->count != to->count)
        return lw_c_emit_splat(emitter, value, to);
    if (from->kind == LW_C_TYPE_BOOL)
        return lw_c_emit_truth_value(emitter, value, to);
    SpvOp opcode = choose_conversion(from->scalar, to->scalar, false);
    return opcode == SpvOpNop ? value
                              : lw_c_emit(emitter, opcode, lw_c_get_value_type(emitter, to), value);
}

/* Three components have the size of four. */
static uint32_t emit_reinterpretation(lw_c_emitter *emitter, uint32_t value, lw_c_type *from,
                                      lw_c_type *to)
{
    bool is_padded = (from->count == 3) != (to->count == 3);
    unsigned from_count = from->count + (is_padded && from->count == 3);
    unsigned to_count = to->count + (is_padded && to->count == 3);
    lw_c_get_value_type(emitter, to); /* which notes a use of half */
    if (from_count != from->count)
        value = lw_c_resize_vector(emitter, value, from->scalar, 4);
    uint32_t type = lw_c_get_scalar_type(emitter, to->scalar, to_count);
    if (type != lw_c_get_scalar_type(emitter, from->scalar, from_count))
        value = lw_c_emit(emitter, SpvOpBitcast, type, value);
    return to_count != to->count ? lw_c_resize_vector(emitter, value, to->scalar, 3) : value;
}

uint32_t lw_c_emit_cast(lw_c_emitter *emitter, const lw_c_expression *cast)
{
    lw_c_type *from = cast->left->type, *to = cast->type;
    if (to->kind == LW_C_TYPE_BOOL)
        return lw_c_emit_boolean(emitter, cast->left);
    if (cast->kind == LW_C_CONVERT && cast->left->kind == LW_C_CONSTANT &&
        to->kind == LW_C_TYPE_VECTOR) {
        lw_c_get_value_type(emitter, to);
        return lw_c_get_constant(emitter, to->scalar, to->count,
                                 lw_c_encode_number(cast->left->number, to->scalar));
    }
    uint32_t value = lw_c_emit_value(emitter, cast->left);
    emitter->location = cast->location;
    if (to->kind == LW_C_TYPE_VOID)
        return 0;
    if (cast->kind == LW_C_REINTERPRET)
        return emit_reinterpretation(emitter, value, from, to);
    if (!cast->saturates && !cast->rounding)
        return lw_c_emit_conversion(emitter, value, from, to);

    SpvOp opcode = choose_conversion(from->scalar, to->scalar, cast->saturates);
    value = lw_c_emit(emitter, opcode, lw_c_get_value_type(emitter, to), value);
    if (cast->saturates && opcode != SpvOpSatConvertSToU && opcode != SpvOpSatConvertUToS)
        lw_c_decorate(emitter, value, SpvDecorationSaturatedConversion);
    if (cast->rounding)
        lw_c_decorate(emitter, value, SpvDecorationFPRoundingMode, cast->rounding - 1U);
    return value;
}
