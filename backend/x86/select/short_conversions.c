/* Selects the conversions of short vectors: extensions, truncations and saturating packs, and
 * conversions between floats and integers of up to 32 bits. */
#include "backend/x86/select/short_vectors.h"

bool lw_x86_has_short_conversion(const lw_instruction *conversion)
{
    lw_type from = lw_element_type(lw_operand(conversion, 0)->type),
            to = lw_element_type(conversion->type);
    switch (conversion->opcode) {
    case LW_OP_TRUNCATE:
        return to != LW_I1;
    case LW_OP_SIGNED_TO_FLOAT:
    case LW_OP_UNSIGNED_TO_FLOAT:
        return from == LW_I8 || from == LW_I16 ||
               (from == LW_I32 && (to == LW_F32 || conversion->opcode == LW_OP_SIGNED_TO_FLOAT));
    case LW_OP_FLOAT_TO_SIGNED:
    case LW_OP_FLOAT_TO_UNSIGNED:
        return to == LW_I8 || to == LW_I16 ||
               (to == LW_I32 && (from == LW_F32 || conversion->opcode == LW_OP_FLOAT_TO_SIGNED));
    default:
        return conversion->opcode == LW_OP_SIGN_EXTEND || conversion->opcode == LW_OP_ZERO_EXTEND ||
               conversion->opcode == LW_OP_FLOAT_CONVERT;
    }
}

lw_x86_form lw_x86_get_extend_form(unsigned from_size, unsigned to_size, bool is_signed)
{
    static const lw_x86_forms_by_size signed_forms[] = {
        {[1] = LW_X86_VPMOVSXBW, LW_X86_VPMOVSXBD, LW_X86_VPMOVSXBQ},
        {[2] = LW_X86_VPMOVSXWD, LW_X86_VPMOVSXWQ},
        {[3] = LW_X86_VPMOVSXDQ},
    };
    return signed_forms[lw_log2(from_size)][lw_log2(to_size)] + !is_signed; /* the next row */
}

lw_virtual_register lw_x86_build_pack(lw_x86_selector *self, lw_x86_form form,
                                      lw_virtual_register vector, unsigned size)
{
    return LW_X86_AS(self, form, .size = LW_XMM_BYTES, .vvvv = vector,
                     .rm.value = lw_x86_extract_half(self, vector, size > LW_XMM_BYTES));
}

/* An instruction that widens to `to_size` bytes reads only the matching fraction of its size. */
static lw_x86_source get_widened_source(lw_x86_selector *self, const lw_value *vector,
                                        unsigned to_size)
{
    unsigned size = lw_element_count(vector->type) * to_size;
    if (vector->opcode == LW_OP_LOAD && lw_x86_is_in_memory(self, vector) &&
        size == lw_x86_get_register_size(size))
        return lw_x86_get_selected(self, vector)->loaded->source;
    return lw_x86_get_vector_source(self, vector, 0);
}

static lw_virtual_register extend_elements(lw_x86_selector *self, const lw_value *vector,
                                           unsigned to_size, bool is_signed)
{
    return LW_X86_AS(
        self, lw_x86_get_extend_form(lw_x86_get_element_bytes(vector->type), to_size, is_signed),
        .size = lw_x86_get_register_size(lw_element_count(vector->type) * to_size),
        .rm = get_widened_source(self, vector, to_size));
}

/* vpshufb stays within each half, so each half moves its bytes to their final positions. */
static lw_virtual_register truncate_elements(lw_x86_selector *self, lw_virtual_register vector,
                                             unsigned from_size, lw_type type)
{
    unsigned to_size = lw_x86_get_element_bytes(type),
             size = lw_x86_get_register_size(lw_element_count(type) * from_size);
    uint8_t control[LW_YMM_BYTES];
    memset(control, LW_X86_ZERO_BYTE, sizeof control);
    for (unsigned byte = 0; byte < lw_x86_get_vector_bytes(type); byte++) {
        unsigned source = byte / to_size * from_size + byte % to_size;
        control[(source & LW_XMM_BYTES) + byte] = source % LW_XMM_BYTES;
    }
    vector = LW_X86(self, VPSHUFB, .size = size, .vvvv = vector,
                    .rm = lw_x86_make_pool_source(&self->cursor, control, size));
    return size == LW_XMM_BYTES ? vector : lw_x86_build_pack(self, LW_X86_VPORD, vector, size);
}

/* If `value` clamps a signed number to `low` and `high`, returns the number. */
static lw_value *match_clamp(const lw_value *value, int64_t low, int64_t high)
{
    bool is_minimum = value->opcode == LW_OP_MINIMUM_SIGNED;
    if (!is_minimum && value->opcode != LW_OP_MAXIMUM_SIGNED)
        return nullptr;
    const lw_value *inner = lw_operand(value, 0);
    bool is_clamp = inner->opcode == (is_minimum ? LW_OP_MAXIMUM_SIGNED : LW_OP_MINIMUM_SIGNED) &&
                    lw_is_splat_of(lw_operand(value, 1), is_minimum ? high : low) &&
                    lw_is_splat_of(lw_operand(inner, 1), is_minimum ? low : high);
    return is_clamp ? lw_operand(inner, 0) : nullptr;
}

lw_x86_idiom lw_x86_match_saturating_pack(const lw_instruction *truncate)
{
    if (truncate->opcode != LW_OP_TRUNCATE || !lw_is_vector(truncate->type) ||
        lw_x86_is_wide(lw_operand(truncate, 0)))
        return (lw_x86_idiom){};
    unsigned bits = lw_element_bits(truncate->type);
    int64_t max_signed = (int64_t)lw_low_bits(bits - 1);
    lw_value *number = match_clamp(lw_operand(truncate, 0), ~max_signed, max_signed);
    if (number)
        return (lw_x86_idiom){bits == 8 ? LW_X86_VPACKSSWB : LW_X86_VPACKSSDW, number, number};
    number = match_clamp(lw_operand(truncate, 0), 0, (int64_t)lw_low_bits(bits));
    return number ? (lw_x86_idiom){bits == 8 ? LW_X86_VPACKUSWB : LW_X86_VPACKUSDW, number, number}
                  : (lw_x86_idiom){};
}

static lw_virtual_register select_truncate(lw_x86_selector *self, const lw_instruction *truncate)
{
    const lw_value *operand = lw_operand(truncate, 0);
    unsigned from_size = lw_x86_get_element_bytes(operand->type),
             size = lw_x86_get_vector_bytes(operand->type);
    lw_x86_idiom pack = lw_x86_match_saturating_pack(truncate);
    if (!pack.form)
        return truncate_elements(self, lw_x86_get_vector(self, operand, 0), from_size,
                                 truncate->type);
    lw_virtual_register vector = lw_x86_get_vector(self, pack.left, 0);
    if (from_size == 4 * lw_x86_get_element_bytes(truncate->type))
        return lw_x86_build_pack(self, pack.form,
                                 lw_x86_build_pack(self, LW_X86_VPACKSSDW, vector, size), size / 2);
    return lw_x86_build_pack(self, pack.form, vector, size);
}

static lw_x86_source make_float_splat(lw_x86_selector *self, float number)
{
    return lw_x86_make_splat(&self->cursor, lw_bits_from_f32(number), 4);
}

/* Both 16-bit halves convert exactly, so only their sum is rounded. */
static lw_virtual_register convert_from_unsigned(lw_x86_selector *self, lw_virtual_register dwords)
{
    lw_virtual_register high = LW_X86(self, VPSRLD, .rm.value = dwords, .immediate = 16);
    high = LW_X86(self, VCVTDQ2PS, .rm.value = high);
    high = LW_X86(self, VMULPS, .vvvv = high, .rm = make_float_splat(self, 0x1p16F));
    lw_virtual_register low =
        LW_X86(self, VPANDD, .vvvv = dwords, .rm = lw_x86_make_splat(&self->cursor, UINT16_MAX, 4));
    return LW_X86(self, VADDPS, .vvvv = high, .rm.value = LW_X86(self, VCVTDQ2PS, .rm.value = low));
}

/* From 2^31 on, the signed conversion gives 2^31, which is combined with the excess. */
static lw_virtual_register convert_to_unsigned(lw_x86_selector *self, lw_virtual_register floats)
{
    lw_virtual_register small = LW_X86(self, VCVTTPS2DQ, .rm.value = floats);
    lw_virtual_register excess =
        LW_X86(self, VSUBPS, .vvvv = floats, .rm = make_float_splat(self, 0x1p31F));
    excess = LW_X86(self, VCVTTPS2DQ, .rm.value = excess);
    lw_virtual_register is_large = LW_X86(self, VPSRAD, .rm.value = small, .immediate = 31);
    return LW_X86(self, VPORD, .vvvv = small,
                  .rm.value = LW_X86(self, VPANDD, .vvvv = excess, .rm.value = is_large));
}

static lw_virtual_register select_to_float(lw_x86_selector *self, const lw_instruction *conversion)
{
    const lw_value *operand = lw_operand(conversion, 0);
    bool is_signed = conversion->opcode == LW_OP_SIGNED_TO_FLOAT,
         is_wide = lw_x86_is_wide(conversion);
    lw_x86_form form = is_wide ? LW_X86_VCVTDQ2PD : LW_X86_VCVTDQ2PS;
    if (lw_element_bits(operand->type) < 32)
        return LW_X86_AS(self, form, .rm.value = extend_elements(self, operand, 4, is_signed));
    return is_signed
               ? LW_X86_AS(self, form, .rm = get_widened_source(self, operand, is_wide ? 8 : 4))
               : convert_from_unsigned(self, lw_x86_get_vector(self, operand, 0));
}

static lw_virtual_register select_to_integer(lw_x86_selector *self,
                                             const lw_instruction *conversion)
{
    const lw_value *operand = lw_operand(conversion, 0);
    bool is_narrow = lw_element_bits(conversion->type) < 32;
    if (!is_narrow && conversion->opcode == LW_OP_FLOAT_TO_UNSIGNED)
        return convert_to_unsigned(self, lw_x86_get_vector(self, operand, 0));
    lw_virtual_register dwords =
        LW_X86_AS(self, lw_x86_is_wide(operand) ? LW_X86_VCVTTPD2DQ : LW_X86_VCVTTPS2DQ,
                  .rm = lw_x86_get_vector_source(self, operand, 0));
    return is_narrow ? truncate_elements(self, dwords, 4, conversion->type) : dwords;
}

static lw_virtual_register select_extend(lw_x86_selector *self, const lw_instruction *extension)
{
    const lw_value *operand = lw_operand(extension, 0);
    unsigned size = lw_x86_get_element_bytes(extension->type);
    bool is_signed = extension->opcode == LW_OP_SIGN_EXTEND;
    if (!lw_x86_is_mask(operand->type))
        return extend_elements(self, operand, size, is_signed);
    lw_virtual_register mask = lw_x86_get_sized_mask(self, operand, size);
    return is_signed ? mask
                     : LW_X86(self, VPANDD, .vvvv = mask,
                              .rm = lw_x86_make_element_splat(self, extension->type, 1));
}

lw_virtual_register lw_x86_select_short_conversion(lw_x86_selector *self,
                                                   const lw_instruction *conversion)
{
    const lw_value *operand = lw_operand(conversion, 0);
    switch (lw_opcodes[conversion->opcode].signature) {
    case LW_SIGNATURE_INT_NARROW:
        return select_truncate(self, conversion);
    case LW_SIGNATURE_INT_WIDEN:
        return select_extend(self, conversion);
    case LW_SIGNATURE_INT_TO_FLOAT:
        return select_to_float(self, conversion);
    case LW_SIGNATURE_FLOAT_TO_INT:
        return select_to_integer(self, conversion);
    default:
        return lw_x86_is_wide(conversion)
                   ? LW_X86(self, VCVTPS2PD, .rm = get_widened_source(self, operand, 8))
                   : LW_X86(self, VCVTPD2PS, .rm = lw_x86_get_vector_source(self, operand, 0));
    }
}
