/* Selects varying conditions: in mask registers with AVX-512, and otherwise in vectors. */
#include "backend/x86/select/selector.h"

lw_virtual_register lw_x86_build_constant_mask(lw_x86_selector *self, uint16_t lanes)
{
    if (!self->has_evex)
        return lw_x86_build_constant_vector(self, lanes ? UINT32_MAX : 0, 4);
    lw_virtual_register mask =
        LW_X86(self, KMOVW, .rm = lw_x86_make_splat(&self->cursor, lanes, 2));
    self->cursor.block->last->is_rematerialisable = true;
    return mask;
}

lw_virtual_register lw_x86_get_mask(lw_x86_selector *self, const lw_value *condition)
{
    if (lw_x86_is_literal(condition))
        return lw_x86_build_constant_mask(self, condition->immediate.bits ? UINT16_MAX : 0);
    if (lw_x86_is_varying(self, condition))
        return lw_x86_get_selected(self, condition)->parts[0];
    unsigned size = self->lanes == 1 ? 8 : 4; /* the one element may be a double */
    lw_virtual_register all_bits = lw_x86_extend_scalar(self, condition, true, size);
    return self->has_evex ? LW_X86(self, KMOVW_FROM_GENERAL, .rm.value = all_bits)
                          : lw_x86_broadcast_gpr(self, all_bits, size);
}

lw_virtual_register lw_x86_get_part_mask(lw_x86_selector *self, lw_virtual_register mask,
                                         bool is_wide, unsigned part)
{
    if (!mask || !is_wide || (self->has_evex && part == 0))
        return mask;
    if (self->last_half_masks[part].mask != mask ||
        self->last_half_masks[part].block != self->cursor.block) {
        self->last_half_masks[part].mask = mask;
        self->last_half_masks[part].block = self->cursor.block;
        self->last_half_masks[part].half =
            self->has_evex
                ? LW_X86(self, KSHIFTRW, .rm.value = mask, .immediate = self->lanes / 2)
                : LW_X86(self, VPMOVSXDQ, .rm.value = lw_x86_extract_half(self, mask, part));
    }
    return self->last_half_masks[part].half;
}

lw_virtual_register lw_x86_get_wide_mask(lw_x86_selector *self, const lw_value *condition,
                                         unsigned part)
{
    return condition->block == self->block ? lw_x86_get_selected(self, condition)->wide_masks[part]
                                           : 0;
}

static bool has_direct_wide_mask(lw_x86_selector *self, const lw_value *condition)
{
    return lw_x86_get_wide_mask(self, condition, 0) &&
           !lw_x86_get_selected(self, condition)->complement;
}

lw_virtual_register lw_x86_build_blend(lw_x86_selector *self, bool is_wide,
                                       lw_virtual_register mask, lw_x86_source if_true,
                                       lw_virtual_register if_false)
{
    if (self->has_evex)
        return LW_X86_AS(self, LW_X86_VPBLENDMD + is_wide, .vvvv = if_false, .rm = if_true,
                         .mask = mask);
    return LW_X86_AS(self, LW_X86_VBLENDVPS + is_wide, .vvvv = if_false, .rm = if_true,
                     .fourth = mask);
}

static lw_virtual_register combine_masks(lw_x86_selector *self, lw_x86_form mask_form,
                                         lw_x86_form vector_form, lw_virtual_register left,
                                         lw_virtual_register right)
{
    return LW_X86_AS(self, self->has_evex ? mask_form : vector_form, .vvvv = left,
                     .rm.value = right);
}

static lw_virtual_register invert_mask(lw_x86_selector *self, lw_virtual_register mask)
{
    if (self->has_evex)
        return LW_X86(self, KNOTW, .rm.value = mask);
    return LW_X86(self, VPXORD, .vvvv = mask,
                  .rm = lw_x86_make_splat(&self->cursor, UINT32_MAX, 4));
}

void lw_x86_test_any(lw_x86_selector *self, const lw_value *condition)
{
    if (has_direct_wide_mask(self, condition)) {
        const lw_virtual_register *parts = lw_x86_get_selected(self, condition)->wide_masks;
        lw_virtual_register either = LW_X86(self, VPORD, .vvvv = parts[0], .rm.value = parts[1]);
        LW_X86(self, VTESTPS, .reg = either, .rm.value = either);
        return;
    }
    bool is_pair = condition->opcode == (self->has_evex ? LW_OP_OR : LW_OP_AND) &&
                   condition->block == self->block && lw_use_count(&self->users, condition) == 1;
    lw_virtual_register first =
        lw_x86_get_mask(self, is_pair ? lw_operand(condition, 0) : condition);
    lw_virtual_register second = is_pair ? lw_x86_get_mask(self, lw_operand(condition, 1)) : first;
    LW_X86_AS(self, self->has_evex ? LW_X86_KORTESTW : LW_X86_VTESTPS, .reg = first,
              .rm.value = second);
}

/* Comparisons. `write_mask` is a mask register that is ANDed with the result, or 0. */

lw_virtual_register lw_x86_compare_floats(lw_x86_selector *self, bool is_wide,
                                          lw_condition condition, lw_virtual_register left,
                                          lw_x86_source right, lw_virtual_register write_mask)
{
    /* The quiet predicates, by the set of outcomes. */
    static const uint8_t predicates[] = {11, 17, 0, 18, 30, 12, 29, 7, 3, 25, 8, 26, 22, 4, 21, 15};
    return LW_X86_AS(self, (self->has_evex ? LW_X86_VCMPPS_MASK : LW_X86_VCMPPS) + is_wide,
                     .vvvv = left, .rm = right, .mask = write_mask,
                     .immediate = predicates[condition]);
}

static lw_x86_source get_extended_source(lw_x86_selector *self, const lw_value *value,
                                         bool is_signed, unsigned part)
{
    if (lw_element_bits(value->type) >= 32)
        return lw_x86_get_vector_source(self, value, part);
    return lw_x86_make_register_source(lw_x86_extend_vector(self, value, is_signed, part));
}

static lw_x86_source get_biased_source(lw_x86_selector *self, const lw_value *value, bool is_signed,
                                       bool flips_sign, unsigned part)
{
    unsigned size = lw_x86_get_operand_size(value);
    uint64_t sign = UINT64_C(1) << (8 * size - 1);
    if (!flips_sign)
        return get_extended_source(self, value, is_signed, part);
    lw_x86_source signs = lw_x86_make_splat(&self->cursor, sign, size);
    if (!lw_x86_is_literal(value))
        return lw_x86_make_register_source(
            LW_X86(self, VPXORD, .vvvv = lw_x86_get_vector(self, value, part), .rm = signs));
    return lw_x86_make_register_source(
        lw_x86_build_constant_vector(self, value->immediate.bits ^ sign, size));
}

/* AVX2 has only `equal` and signed `greater`. For the other conditions this returns the
 * complement. */
static lw_virtual_register compare_without_masks(lw_x86_selector *self, lw_condition condition,
                                                 const lw_value *left, const lw_value *right,
                                                 unsigned part)
{
    lw_condition outcomes = condition & LW_ORDERED;
    bool is_equality = outcomes == LW_EQUAL || outcomes == LW_NOT_EQUAL;
    bool is_signed = !(condition & LW_UNSIGNED) && !is_equality;
    bool swaps = outcomes == LW_LESS || outcomes == LW_GREATER_EQUAL;
    bool flips = condition & LW_UNSIGNED && !is_equality && lw_element_bits(left->type) >= 32 &&
                 !(lw_is_never_negative(left) && lw_is_never_negative(right));
    const lw_value *larger = swaps ? right : left;
    lw_virtual_register first = flips ? get_biased_source(self, larger, false, true, part).value
                                      : lw_x86_extend_vector(self, larger, is_signed, part);
    return LW_X86_AS(self, (is_equality ? LW_X86_VPCMPEQD : LW_X86_VPCMPGTD) + lw_x86_is_wide(left),
                     .vvvv = first,
                     .rm = get_biased_source(self, swaps ? left : right, is_signed, flips, part));
}

static lw_virtual_register compare_part(lw_x86_selector *self, const lw_instruction *compare,
                                        unsigned part, lw_virtual_register write_mask)
{
    static const uint8_t predicates[] = {3, 1, 0, 2, 6, 4, 5, 7};
    const lw_value *left = lw_operand(compare, 0), *right = lw_operand(compare, 1);
    lw_condition condition = compare->immediate.condition;
    bool is_wide = lw_x86_is_wide(left), is_signed = !(condition & LW_UNSIGNED);
    if (compare->opcode == LW_OP_COMPARE && !self->has_evex)
        return compare_without_masks(self, condition, left, right, part);
    lw_virtual_register first = lw_x86_extend_vector(self, left, is_signed, part);
    lw_x86_source second = get_extended_source(self, right, is_signed, part);
    if (compare->opcode == LW_OP_FLOAT_COMPARE)
        return lw_x86_compare_floats(self, is_wide, condition, first, second, write_mask);
    return LW_X86_AS(self, (is_signed ? LW_X86_VPCMPD : LW_X86_VPCMPUD) + is_wide, .vvvv = first,
                     .rm = second, .mask = write_mask,
                     .immediate = predicates[condition & LW_ORDERED]);
}

static lw_virtual_register select_compare(lw_x86_selector *self, const lw_instruction *compare)
{
    lw_virtual_register mask = compare_part(self, compare, 0, 0);
    if (lw_x86_is_wide(lw_operand(compare, 0))) {
        lw_virtual_register upper = compare_part(self, compare, 1, 0);
        if (!self->has_evex) {
            lw_x86_get_selected(self, compare)->wide_masks[0] = mask;
            lw_x86_get_selected(self, compare)->wide_masks[1] = upper;
        }
        mask = self->has_evex ? LW_X86(self, KUNPCKBW, .vvvv = upper, .rm.value = mask)
                              : lw_x86_pack_low_dwords(self, mask, upper);
    }
    bool is_complement = compare->opcode == LW_OP_COMPARE && !self->has_evex &&
                         !lw_is_power_of_two(compare->immediate.condition & LW_ORDERED);
    lw_x86_get_selected(self, compare)->complement = is_complement ? mask : 0;
    return is_complement ? invert_mask(self, mask) : mask;
}

static bool can_mask_comparison(const lw_x86_selector *self, const lw_value *value)
{
    return self->has_evex &&
           (value->opcode == LW_OP_COMPARE || value->opcode == LW_OP_FLOAT_COMPARE) &&
           value->block == self->block && lw_x86_is_varying(self, value) &&
           lw_use_count(&self->users, value) == 1 && !lw_x86_is_wide(lw_operand(value, 0));
}

static lw_virtual_register select_and(lw_x86_selector *self, const lw_instruction *instruction)
{
    for (unsigned side = 2; side-- > 0;) {
        const lw_value *operand = lw_operand(instruction, side),
                       *other = lw_operand(instruction, !side);
        if (can_mask_comparison(self, operand))
            return compare_part(self, operand, 0, lw_x86_get_mask(self, other));
        lw_virtual_register complement = lw_x86_get_selected(self, operand)->complement;
        if (complement)
            return combine_masks(self, LW_X86_KANDNW, LW_X86_VPANDND, complement,
                                 lw_x86_get_mask(self, other));
    }
    lw_virtual_register left = lw_x86_get_mask(self, lw_operand(instruction, 0));
    return combine_masks(self, LW_X86_KANDW, LW_X86_VPANDD, left,
                         lw_x86_get_mask(self, lw_operand(instruction, 1)));
}

static lw_virtual_register select_lowest_bit(lw_x86_selector *self, const lw_value *integer)
{
    lw_virtual_register dwords = lw_x86_get_vector(self, integer, 0);
    if (lw_x86_is_wide(integer))
        dwords = lw_x86_pack_low_dwords(self, dwords, lw_x86_get_vector(self, integer, 1));
    dwords = LW_X86(self, VPSLLD, .rm.value = dwords, .immediate = 31);
    return self->has_evex ? LW_X86(self, VPMOVD2M, .rm.value = dwords)
                          : LW_X86(self, VPSRAD, .rm.value = dwords, .immediate = 31);
}

/* and, or or xor of two conditions that both have 64-bit masks. */
static lw_virtual_register combine_wide_masks(lw_x86_selector *self,
                                              const lw_instruction *instruction)
{
    lw_x86_form form = instruction->opcode == LW_OP_AND  ? LW_X86_VPANDD
                       : instruction->opcode == LW_OP_OR ? LW_X86_VPORD
                                                         : LW_X86_VPXORD;
    lw_virtual_register *parts = lw_x86_get_selected(self, instruction)->wide_masks;
    for (unsigned part = 0; part < 2; part++)
        parts[part] = LW_X86_AS(
            self, form, .vvvv = lw_x86_get_wide_mask(self, lw_operand(instruction, 0), part),
            .rm.value = lw_x86_get_wide_mask(self, lw_operand(instruction, 1), part));
    return lw_x86_pack_low_dwords(self, parts[0], parts[1]);
}

lw_virtual_register lw_x86_select_mask(lw_x86_selector *self, const lw_instruction *instruction)
{
    lw_opcode opcode = instruction->opcode;
    if ((opcode == LW_OP_AND || opcode == LW_OP_OR || opcode == LW_OP_XOR) &&
        has_direct_wide_mask(self, lw_operand(instruction, 0)) &&
        has_direct_wide_mask(self, lw_operand(instruction, 1)))
        return combine_wide_masks(self, instruction);
    if (opcode == LW_OP_COMPARE || opcode == LW_OP_FLOAT_COMPARE)
        return select_compare(self, instruction);
    if (opcode == LW_OP_TRUNCATE)
        return select_lowest_bit(self, lw_operand(instruction, 0));
    if (opcode == LW_OP_AND)
        return select_and(self, instruction);

    lw_virtual_register masks[3] = {};
    for (unsigned i = 0; i < instruction->operand_count; i++)
        masks[i] = lw_x86_get_mask(self, lw_operand(instruction, i));
    switch (opcode) {
    case LW_OP_NOT:
        return invert_mask(self, lw_x86_get_selected(self, instruction)->complement = masks[0]);
    case LW_OP_OR:
        return combine_masks(self, LW_X86_KORW, LW_X86_VPORD, masks[0], masks[1]);
    case LW_OP_XOR:
        return combine_masks(self, LW_X86_KXORW, LW_X86_VPXORD, masks[0], masks[1]);
    case LW_OP_SELECT:
        masks[1] = combine_masks(self, LW_X86_KANDW, LW_X86_VPANDD, masks[0], masks[1]);
        masks[2] = combine_masks(self, LW_X86_KANDNW, LW_X86_VPANDND, masks[0], masks[2]);
        return combine_masks(self, LW_X86_KORW, LW_X86_VPORD, masks[1], masks[2]);
    default:
        return 0;
    }
}
