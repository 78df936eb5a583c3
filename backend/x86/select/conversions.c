/* Selects extensions, truncations and conversions between integers and floats, of uniform and of
 * varying values. */
#include "backend/x86/select/selector.h"

constexpr double TWO_TO_31 = 2147483648.0;

static bool is_signed_conversion(lw_opcode opcode)
{
    return opcode == LW_OP_SIGN_EXTEND || opcode == LW_OP_SIGNED_TO_FLOAT ||
           opcode == LW_OP_FLOAT_TO_SIGNED;
}

static lw_x86_source make_float_splat(lw_x86_selector *self, double number, bool is_wide)
{
    return lw_x86_make_splat(&self->cursor,
                             is_wide ? lw_bits_from_f64(number) : lw_bits_from_f32((float)number),
                             is_wide ? 8 : 4);
}

/* Uniform values. */

static lw_virtual_register convert_signed_to_float(lw_x86_selector *self,
                                                   lw_virtual_register integer, bool to_wide)
{
    return LW_X86_AS(self, to_wide ? LW_X86_VCVTSI2SD : LW_X86_VCVTSI2SS, .size = 8,
                     .vvvv = lw_x86_build_constant_vector(self, 0, 4), .rm.value = integer);
}

/* An unsigned integer of 2^63 or more is halved first, keeping its low bit as a sticky bit for
 * rounding. */
static lw_virtual_register convert_integer_to_float(lw_x86_selector *self, const lw_value *value,
                                                    bool is_signed, bool to_wide)
{
    lw_virtual_register integer = lw_x86_extend_scalar(self, value, is_signed, 8);
    if (is_signed || !lw_x86_is_wide(value))
        return convert_signed_to_float(self, integer, to_wide);
    lw_virtual_register sticky_bit =
        LW_X86(self, AND_IMMEDIATE, .size = 8, .tied = integer, .immediate = 1);
    lw_virtual_register sign_bit =
        LW_X86(self, SHR_IMMEDIATE, .size = 8, .tied = integer, .immediate = 63);
    lw_virtual_register halved =
        lw_x86_build_shift(self, LW_X86_SHR_IMMEDIATE, 8, integer, sign_bit);
    halved = LW_X86(self, OR, .size = 8, .tied = halved, .rm.value = sticky_bit);
    lw_virtual_register factor =
        LW_X86(self, ADD_IMMEDIATE, .size = 8, .tied = sign_bit, .immediate = 1);
    lw_virtual_register number = convert_signed_to_float(self, halved, to_wide);
    return LW_X86_AS(self, LW_X86_VMULSS + to_wide, .vvvv = number,
                     .rm.value = convert_signed_to_float(self, factor, to_wide));
}

/* From 2^63 up, the signed conversion gives only the sign bit, and a second conversion supplies the
 * other bits. */
static lw_virtual_register convert_float_to_integer(lw_x86_selector *self, const lw_value *value,
                                                    bool is_signed)
{
    bool is_wide = lw_x86_is_wide(value);
    lw_x86_form form = is_wide ? LW_X86_VCVTTSD2SI : LW_X86_VCVTTSS2SI;
    lw_virtual_register number = lw_x86_get_vector(self, value, 0);
    lw_virtual_register direct = LW_X86_AS(self, form, .size = 8, .rm.value = number);
    if (is_signed)
        return direct;
    lw_virtual_register reduced =
        LW_X86_AS(self, LW_X86_VSUBSS + is_wide, .vvvv = number,
                  .rm = make_float_splat(self, 2 * TWO_TO_31 * TWO_TO_31, is_wide));
    lw_virtual_register remainder = LW_X86_AS(self, form, .size = 8, .rm.value = reduced);
    lw_virtual_register is_large =
        LW_X86(self, SAR_IMMEDIATE, .size = 8, .tied = direct, .immediate = 63);
    remainder = LW_X86(self, AND, .size = 8, .tied = remainder, .rm.value = is_large);
    return LW_X86(self, OR, .size = 8, .tied = remainder, .rm.value = direct);
}

static lw_virtual_register select_uniform_to_float(lw_x86_selector *self,
                                                   const lw_instruction *conversion)
{
    const lw_value *operand = lw_operand(conversion, 0);
    bool to_wide = lw_x86_is_wide(conversion);
    lw_virtual_register lowest;
    if (conversion->opcode == LW_OP_BITCAST)
        return lw_x86_get_vector(self, operand, 0);
    if (conversion->opcode == LW_OP_FLOAT_CONVERT) {
        lw_virtual_register number = lw_x86_get_vector(self, operand, 0);
        lowest = LW_X86_AS(self, to_wide ? LW_X86_VCVTSS2SD : LW_X86_VCVTSD2SS, .vvvv = number,
                           .rm.value = number);
    } else {
        lowest = convert_integer_to_float(self, operand, is_signed_conversion(conversion->opcode),
                                          to_wide);
    }
    return self->lanes == 1
               ? lowest
               : lw_x86_broadcast_element(self, lowest, lw_x86_get_operand_size(conversion));
}

static lw_virtual_register select_uniform_to_integer(lw_x86_selector *self,
                                                     const lw_instruction *conversion)
{
    const lw_value *operand = lw_operand(conversion, 0);
    bool is_signed = is_signed_conversion(conversion->opcode), to_wide = lw_x86_is_wide(conversion);
    if (lw_is_float(operand->type) && conversion->opcode == LW_OP_BITCAST)
        return LW_X86_AS(self, to_wide ? LW_X86_VMOVQ_TO : LW_X86_VMOVD_TO,
                         .reg = lw_x86_get_vector(self, operand, 0));
    if (lw_is_float(operand->type))
        return convert_float_to_integer(self, operand, is_signed || !to_wide);
    if (conversion->type == LW_I1)
        return LW_X86(self, AND_IMMEDIATE, .size = 4, .tied = lw_x86_get_gpr(self, operand),
                      .immediate = 1);
    if (lw_element_bits(conversion->type) <= lw_element_bits(operand->type))
        return lw_x86_get_gpr(self, operand);
    return lw_x86_extend_scalar(self, operand, is_signed, lw_x86_get_operand_size(conversion));
}

/* Varying values. */

static lw_x86_source get_half_source(lw_x86_selector *self, const lw_value *value, bool is_signed,
                                     unsigned part)
{
    bool is_varying = lw_x86_is_varying(self, value);
    lw_x86_source source = {};
    if (is_varying && lw_element_bits(value->type) == 32 && lw_x86_is_foldable(self, value)) {
        source = lw_x86_get_vector_source(self, value, 0);
        source.memory.displacement += (int32_t)(part * self->size / 2);
        return source;
    }
    source.value = lw_x86_extract_half(self, lw_x86_extend_vector(self, value, is_signed, 0),
                                       is_varying ? part : 0);
    return source;
}

lw_virtual_register lw_x86_widen_to_qwords(lw_x86_selector *self, const lw_value *value,
                                           bool is_signed, unsigned part)
{
    return LW_X86_AS(self, is_signed ? LW_X86_VPMOVSXDQ : LW_X86_VPMOVZXDQ,
                     .rm = get_half_source(self, value, is_signed, part));
}

static bool fits_signed_dword(const lw_value *value, bool is_signed)
{
    return is_signed || lw_element_bits(value->type) < 32 || lw_known_zeros(value) >> 31 & 1;
}

/* Without AVX-512, an unsigned dword is biased into the signed range, and the bias is added
 * back. */
lw_virtual_register lw_x86_convert_to_doubles(lw_x86_selector *self, const lw_value *value,
                                              bool is_signed, unsigned part)
{
    lw_x86_source dwords = get_half_source(self, value, is_signed, part);
    if (fits_signed_dword(value, is_signed))
        return LW_X86(self, VCVTDQ2PD, .rm = dwords);
    if (self->has_evex)
        return LW_X86(self, VCVTUDQ2PD, .rm = dwords);
    lw_virtual_register biased = LW_X86(self, VPXORD, .size = 16, .rm = dwords,
                                        .vvvv = lw_x86_build_constant_vector(self, 1U << 31, 4));
    return LW_X86(self, VADDPD, .vvvv = LW_X86(self, VCVTDQ2PD, .rm.value = biased),
                  .rm = make_float_splat(self, TWO_TO_31, true));
}

lw_virtual_register lw_x86_convert_from_doubles(lw_x86_selector *self, lw_virtual_register doubles,
                                                bool is_signed)
{
    if (is_signed || self->has_evex)
        return LW_X86_AS(self, is_signed ? LW_X86_VCVTTPD2DQ : LW_X86_VCVTTPD2UDQ,
                         .rm.value = doubles);
    lw_virtual_register truncated = LW_X86(self, VROUNDPD, .rm.value = doubles, .immediate = 11);
    lw_virtual_register biased =
        LW_X86(self, VSUBPD, .vvvv = truncated, .rm = make_float_splat(self, TWO_TO_31, true));
    return LW_X86(self, VPXORD, .vvvv = LW_X86(self, VCVTTPD2DQ, .rm.value = biased),
                  .rm = lw_x86_make_splat(&self->cursor, 1U << 31, 4));
}

static lw_virtual_register convert_dwords_to_floats(lw_x86_selector *self, const lw_value *value,
                                                    bool is_signed)
{
    lw_virtual_register dwords = lw_x86_extend_vector(self, value, is_signed, 0);
    if (fits_signed_dword(value, is_signed))
        return LW_X86(self, VCVTDQ2PS, .rm.value = dwords);
    if (self->has_evex)
        return LW_X86(self, VCVTUDQ2PS, .rm.value = dwords);
    lw_virtual_register high = LW_X86(self, VPSRLD, .rm.value = dwords, .immediate = 16);
    lw_virtual_register low =
        LW_X86(self, VPANDD, .vvvv = dwords, .rm = lw_x86_make_splat(&self->cursor, 0xffff, 4));
    high = LW_X86(self, VCVTDQ2PS, .rm.value = high);
    return LW_X86(self, VFMADD231PS, .tied = LW_X86(self, VCVTDQ2PS, .rm.value = low), .vvvv = high,
                  .rm = make_float_splat(self, 0x10000, false));
}

static lw_virtual_register convert_floats_to_dwords(lw_x86_selector *self,
                                                    lw_virtual_register floats, bool is_signed)
{
    if (!is_signed && self->has_evex)
        return LW_X86(self, VCVTTPS2UDQ, .rm.value = floats);
    lw_virtual_register direct = LW_X86(self, VCVTTPS2DQ, .rm.value = floats);
    if (is_signed)
        return direct;
    lw_virtual_register reduced =
        LW_X86(self, VSUBPS, .vvvv = floats, .rm = make_float_splat(self, TWO_TO_31, false));
    lw_virtual_register remainder = LW_X86(self, VCVTTPS2DQ, .rm.value = reduced);
    remainder = LW_X86(self, VPANDD, .vvvv = remainder,
                       .rm.value = LW_X86(self, VPSRAD, .rm.value = direct, .immediate = 31));
    return LW_X86(self, VPORD, .vvvv = remainder, .rm.value = direct);
}

/* `form` makes half a vector from each part of a 64-bit value. */
static lw_virtual_register convert_and_join(lw_x86_selector *self, lw_x86_form form,
                                            const lw_value *value)
{
    lw_virtual_register low = LW_X86_AS(self, form, .rm = lw_x86_get_vector_source(self, value, 0));
    return lw_x86_join_halves(
        self, low, LW_X86_AS(self, form, .rm = lw_x86_get_vector_source(self, value, 1)));
}

static lw_virtual_register select_varying_to_float(lw_x86_selector *self, const lw_value *value,
                                                   bool is_signed, bool to_wide, unsigned part)
{
    if (!lw_x86_is_wide(value))
        return to_wide ? lw_x86_convert_to_doubles(self, value, is_signed, part)
                       : convert_dwords_to_floats(self, value, is_signed);
    if (!to_wide)
        return convert_and_join(self, is_signed ? LW_X86_VCVTQQ2PS : LW_X86_VCVTUQQ2PS, value);
    return LW_X86_AS(self, is_signed ? LW_X86_VCVTQQ2PD : LW_X86_VCVTUQQ2PD,
                     .rm = lw_x86_get_vector_source(self, value, part));
}

static lw_virtual_register
select_varying_to_integer(lw_x86_selector *self, const lw_instruction *conversion, unsigned part)
{
    const lw_value *value = lw_operand(conversion, 0);
    bool is_signed =
        is_signed_conversion(conversion->opcode) || lw_element_bits(conversion->type) < 32;
    if (lw_x86_is_wide(conversion) && lw_x86_is_wide(value))
        return LW_X86_AS(self, is_signed ? LW_X86_VCVTTPD2QQ : LW_X86_VCVTTPD2UQQ,
                         .rm = lw_x86_get_vector_source(self, value, part));
    if (lw_x86_is_wide(conversion))
        return LW_X86_AS(self, is_signed ? LW_X86_VCVTTPS2QQ : LW_X86_VCVTTPS2UQQ,
                         .rm = get_half_source(self, value, false, part));
    if (!lw_x86_is_wide(value))
        return convert_floats_to_dwords(self, lw_x86_get_vector(self, value, 0), is_signed);
    lw_virtual_register low =
        lw_x86_convert_from_doubles(self, lw_x86_get_vector(self, value, 0), is_signed);
    return lw_x86_join_halves(
        self, low, lw_x86_convert_from_doubles(self, lw_x86_get_vector(self, value, 1), is_signed));
}

static lw_virtual_register select_varying_resize(lw_x86_selector *self,
                                                 const lw_instruction *conversion, unsigned part)
{
    const lw_value *value = lw_operand(conversion, 0);
    bool is_signed = is_signed_conversion(conversion->opcode);
    if (lw_x86_is_wide(value) && !lw_x86_is_wide(conversion))
        return lw_x86_pack_low_dwords(self, lw_x86_get_vector(self, value, 0),
                                      lw_x86_get_vector(self, value, 1));
    if (lw_element_bits(conversion->type) <= lw_element_bits(value->type))
        return lw_x86_get_vector(self, value, part);
    return lw_x86_is_wide(conversion) ? lw_x86_widen_to_qwords(self, value, is_signed, part)
                                      : lw_x86_extend_vector(self, value, is_signed, 0);
}

lw_virtual_register lw_x86_select_conversion(lw_x86_selector *self,
                                             const lw_instruction *conversion, unsigned part)
{
    const lw_value *value = lw_operand(conversion, 0);
    bool to_wide = lw_x86_is_wide(conversion);
    if (!lw_x86_is_varying(self, conversion))
        return lw_is_float(conversion->type) ? select_uniform_to_float(self, conversion)
                                             : select_uniform_to_integer(self, conversion);
    switch (lw_opcodes[conversion->opcode].signature) {
    case LW_SIGNATURE_FLOAT_TO_FLOAT:
        return to_wide ? LW_X86(self, VCVTPS2PD, .rm = get_half_source(self, value, false, part))
                       : convert_and_join(self, LW_X86_VCVTPD2PS, value);
    case LW_SIGNATURE_INT_TO_FLOAT:
        return select_varying_to_float(self, value, is_signed_conversion(conversion->opcode),
                                       to_wide, part);
    case LW_SIGNATURE_FLOAT_TO_INT:
        return select_varying_to_integer(self, conversion, part);
    default:
        return select_varying_resize(self, conversion, part);
    }
}
