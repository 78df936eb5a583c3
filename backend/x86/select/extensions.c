/* Sign and zero extension of narrow integers, whose upper bits are otherwise undefined. */
#include "backend/x86/select/selector.h"

lw_virtual_register lw_x86_extend_scalar(lw_x86_selector *self, const lw_value *value,
                                         bool is_signed, unsigned size)
{
    unsigned bits = lw_element_bits(value->type);
    if (lw_x86_is_literal(value))
        return lw_x86_build_integer(
            self, lw_low_bits(8 * size) &
                      (is_signed ? (uint64_t)lw_sign_extend(value->immediate.bits, bits)
                                 : value->immediate.bits));
    lw_virtual_register scalar = lw_x86_get_gpr(self, value);
    if (bits >= 8 * size)
        return scalar;
    if (is_signed && lw_x86_get_selected(self, value)->extended)
        return lw_x86_get_selected(self, value)->extended;
    if (!is_signed && (value->opcode == LW_OP_LOAD || value->opcode == LW_OP_COUNT_ONES))
        return scalar;
    if (bits == 32 && is_signed && lw_x86_is_foldable(self, value))
        return LW_X86(self, MOVSXD, .size = 8,
                      .rm = lw_x86_get_selected(self, value)->loaded->source);
    if (bits == 32)
        return LW_X86_AS(self, is_signed ? LW_X86_MOVSXD : LW_X86_MOV, .size = is_signed ? 8 : 4,
                         .rm.value = scalar);
    if (bits == 1) {
        scalar = size == 8 ? LW_X86(self, MOV, .size = 4, .rm.value = scalar) : scalar;
        return is_signed ? LW_X86(self, NEG, .size = size, .tied = scalar) : scalar;
    }
    lw_x86_form form = is_signed ? LW_X86_MOVSX_BYTE : LW_X86_MOVZX_BYTE;
    return LW_X86_AS(self, form + (bits == 16), .size = is_signed ? size : 4, .rm.value = scalar);
}

lw_virtual_register lw_x86_extend_vector(lw_x86_selector *self, const lw_value *value,
                                         bool is_signed, unsigned part)
{
    unsigned bits = lw_element_bits(value->type);
    if (bits >= 32)
        return lw_x86_get_vector(self, value, part);
    if (lw_x86_is_literal(value))
        return lw_x86_build_constant_vector(
            self,
            (uint32_t)(is_signed ? lw_sign_extend(value->immediate.bits, bits)
                                 : (int64_t)value->immediate.bits),
            4);
    if (!lw_x86_is_varying(self, value))
        return lw_x86_broadcast_gpr(self, lw_x86_extend_scalar(self, value, is_signed, 4), 4);
    lw_virtual_register dwords = lw_x86_get_vector(self, value, 0);
    if (bits == 1) {
        dwords = self->has_evex ? LW_X86(self, VPMOVM2D, .rm.value = dwords) : dwords;
        return is_signed ? dwords : LW_X86(self, VPSRLD, .rm.value = dwords, .immediate = 31);
    }
    if (lw_x86_get_selected(self, value)->is_sign_extended)
        return dwords;
    if (is_signed)
        return LW_X86(self, VPSRAD, .immediate = 32 - bits,
                      .rm.value = LW_X86(self, VPSLLD, .rm.value = dwords, .immediate = 32 - bits));
    if (value->opcode == LW_OP_LOAD)
        return dwords;
    return LW_X86(self, VPANDD, .vvvv = dwords,
                  .rm = lw_x86_make_splat(&self->cursor, lw_low_bits(bits), 4));
}
