/* Selects the integer arithmetic of short vectors, in elements of their own size. */
#include "backend/x86/select/short_vectors.h"

#define UP_TO_DWORDS(name) {LW_X86_##name##B, LW_X86_##name##W, LW_X86_##name##D}
#define ANY_SIZE(name) {LW_X86_##name, LW_X86_##name, LW_X86_##name, LW_X86_##name}

static const lw_x86_forms_by_size integer_forms[LW_OP_COUNT] = {
    [LW_OP_ADD] = LW_X86_BY_SIZE(VPADD),
    [LW_OP_SUBTRACT] = LW_X86_BY_SIZE(VPSUB),
    [LW_OP_NEGATE] = LW_X86_BY_SIZE(VPSUB),
    [LW_OP_MULTIPLY] = {LW_X86_VPMULLW, LW_X86_VPMULLW, LW_X86_VPMULLD},
    [LW_OP_MULTIPLY_HIGH_SIGNED] = {LW_X86_NO_FORM, LW_X86_VPMULHW},
    [LW_OP_MULTIPLY_HIGH_UNSIGNED] = {LW_X86_NO_FORM, LW_X86_VPMULHUW},
    [LW_OP_MINIMUM_SIGNED] = UP_TO_DWORDS(VPMINS),
    [LW_OP_MINIMUM_UNSIGNED] = UP_TO_DWORDS(VPMINU),
    [LW_OP_MAXIMUM_SIGNED] = UP_TO_DWORDS(VPMAXS),
    [LW_OP_MAXIMUM_UNSIGNED] = UP_TO_DWORDS(VPMAXU),
    [LW_OP_ABSOLUTE] = UP_TO_DWORDS(VPABS),
    [LW_OP_AND] = ANY_SIZE(VPANDD),
    [LW_OP_OR] = ANY_SIZE(VPORD),
    [LW_OP_XOR] = ANY_SIZE(VPXORD),
    [LW_OP_NOT] = ANY_SIZE(VPXORD),
    /* Bytes are shifted as words, and then masked. */
    [LW_OP_SHIFT_LEFT] = {LW_X86_VPSLLW, LW_X86_VPSLLW, LW_X86_VPSLLD, LW_X86_VPSLLQ},
    [LW_OP_SHIFT_RIGHT] = {LW_X86_VPSRLW, LW_X86_VPSRLW, LW_X86_VPSRLD, LW_X86_VPSRLQ},
    [LW_OP_SHIFT_RIGHT_SIGNED] = {LW_X86_VPSRLW, LW_X86_VPSRAW, LW_X86_VPSRAD},
};

static const lw_x86_forms_by_size shifts_by_register[LW_OP_COUNT] = {
    [LW_OP_SHIFT_LEFT] = {LW_X86_VPSLLW_BY, LW_X86_VPSLLW_BY, LW_X86_VPSLLD_BY, LW_X86_VPSLLQ_BY},
    [LW_OP_SHIFT_RIGHT] = {LW_X86_VPSRLW_BY, LW_X86_VPSRLW_BY, LW_X86_VPSRLD_BY, LW_X86_VPSRLQ_BY},
    [LW_OP_SHIFT_RIGHT_SIGNED] = {LW_X86_VPSRLW_BY, LW_X86_VPSRAW_BY, LW_X86_VPSRAD_BY},
};

static const lw_x86_forms_by_size shifts_by_element[LW_OP_COUNT] = {
    [LW_OP_SHIFT_LEFT] = {[2] = LW_X86_VPSLLVD, LW_X86_VPSLLVQ},
    [LW_OP_SHIFT_RIGHT] = {[2] = LW_X86_VPSRLVD, LW_X86_VPSRLVQ},
    [LW_OP_SHIFT_RIGHT_SIGNED] = {[2] = LW_X86_VPSRAVD},
};

lw_x86_form lw_x86_get_integer_form(lw_opcode opcode, lw_type type)
{
    return lw_x86_get_sized_form(integer_forms[opcode], type);
}

bool lw_x86_has_avx2_integer_sequence(lw_opcode opcode, lw_type type)
{
    switch (opcode) {
    case LW_OP_MULTIPLY_HIGH_SIGNED:
    case LW_OP_MULTIPLY_HIGH_UNSIGNED:
    case LW_OP_ROTATE_LEFT:
        return lw_element_bits(type) >= 32;
    default:
        return lw_element_bits(type) == 64 && lw_x86_get_integer_form(opcode, LW_I32) &&
               !lw_x86_get_integer_form(opcode, type);
    }
}

lw_x86_source lw_x86_make_element_splat(lw_x86_selector *self, lw_type type, uint64_t bits)
{
    uint64_t mask = lw_low_bits(8 * lw_x86_get_element_bytes(type));
    return lw_x86_make_splat(&self->cursor, (bits & mask) * (UINT64_MAX / mask), 8);
}

lw_virtual_register lw_x86_build_short_binary(lw_x86_selector *self, lw_x86_form form,
                                              const lw_value *left, const lw_value *right)
{
    bool swaps = lw_x86_forms[form].flags & LW_X86_COMMUTES && lw_x86_is_foldable(self, left) &&
                 !lw_x86_is_foldable(self, right);
    lw_virtual_register first = lw_x86_get_vector(self, swaps ? right : left, 0);
    return LW_X86_AS(self, form, .vvvv = first,
                     .rm = lw_x86_get_vector_source(self, swaps ? left : right, 0));
}

lw_virtual_register lw_x86_invert_vector(lw_x86_selector *self, lw_virtual_register vector)
{
    return LW_X86(self, VPXORD, .vvvv = vector,
                  .rm = lw_x86_make_splat(&self->cursor, UINT64_MAX, 8));
}

/* Shifts and rotates. */

/* Counts are taken modulo the width, so an explicit mask is redundant, and would hide a splat. */
static lw_value *get_shift_counts(const lw_instruction *shift)
{
    lw_value *counts = lw_operand(shift, 1);
    bool is_masked = counts->opcode == LW_OP_AND &&
                     lw_is_splat_of(lw_operand(counts, 1), lw_element_bits(shift->type) - 1);
    return is_masked ? lw_operand(counts, 0) : counts;
}

/* Returns the `live` elements that have the same shift count as element `first`. */
static unsigned find_equal_counts(lw_value *counts, unsigned live, unsigned first)
{
    lw_element reference = lw_trace_element(counts, first);
    unsigned equal_counts = 0;
    lw_for_each_bit (index, live) {
        lw_element origin = lw_trace_element(counts, index);
        equal_counts |=
            (unsigned)(origin.value == reference.value && origin.index == reference.index) << index;
    }
    return equal_counts;
}

unsigned lw_x86_count_shift_steps(const lw_instruction *shift)
{
    if (lw_element_bits(shift->type) >= 32)
        return 1;
    unsigned step_count = 0;
    for (unsigned remaining = lw_low_bits(lw_element_count(shift->type)); remaining; step_count++)
        remaining &= ~find_equal_counts(get_shift_counts(shift), remaining, lw_log2(remaining));
    return step_count;
}

static lw_virtual_register mask_shift_counts(lw_x86_selector *self, const lw_value *counts)
{
    return LW_X86(
        self, VPANDD, .vvvv = lw_x86_get_vector(self, counts, 0),
        .rm = lw_x86_make_element_splat(self, counts->type, lw_element_bits(counts->type) - 1));
}

/* One count for all elements: the low qword of `vector`, or if that is 0, `immediate`. */
typedef struct {
    lw_virtual_register vector;
    unsigned immediate;
} uniform_count;

static uniform_count get_uniform_count(lw_x86_selector *self, const lw_instruction *shift,
                                       unsigned index)
{
    lw_value *counts = get_shift_counts(shift);
    const lw_value *origin = lw_trace_element(counts, index).value;
    if (lw_x86_is_literal(origin))
        return (uniform_count){0, origin->immediate.bits & (lw_element_bits(shift->type) - 1)};
    unsigned offset = index * lw_x86_get_element_bytes(shift->type);
    uint8_t control[LW_XMM_BYTES];
    memset(control, LW_X86_ZERO_BYTE, sizeof control);
    control[0] = offset % LW_XMM_BYTES;
    lw_virtual_register half =
        lw_x86_extract_half(self, mask_shift_counts(self, counts), offset / LW_XMM_BYTES);
    return (uniform_count){
        LW_X86(self, VPSHUFB, .size = LW_XMM_BYTES, .vvvv = half,
               .rm = lw_x86_make_pool_source(&self->cursor, control, sizeof control)),
        0};
}

static lw_virtual_register build_shift(lw_x86_selector *self, lw_opcode opcode, lw_type type,
                                       lw_virtual_register shifted, uniform_count count)
{
    if (count.vector)
        return LW_X86_AS(self, lw_x86_get_sized_form(shifts_by_register[opcode], type),
                         .vvvv = shifted, .rm.value = count.vector);
    return LW_X86_AS(self, lw_x86_get_integer_form(opcode, type), .rm.value = shifted,
                     .immediate = count.immediate);
}

/* Returns the shifted `byte`, in every byte. */
static lw_x86_source shift_constant_byte(lw_x86_selector *self, lw_opcode opcode, unsigned byte,
                                         uniform_count count)
{
    if (!count.vector)
        return lw_x86_make_element_splat(self, LW_I8,
                                         opcode == LW_OP_SHIFT_LEFT ? byte << count.immediate
                                                                    : byte >> count.immediate);
    lw_virtual_register dwords =
        build_shift(self, opcode, LW_I8, lw_x86_build_constant_vector(self, byte, 4), count);
    return lw_x86_make_register_source(LW_X86(
        self, VPSHUFB, .vvvv = dwords, .rm.value = lw_x86_build_constant_vector(self, 0, 4)));
}

/* Shifts all elements by the count of element `index`. */
static lw_virtual_register shift_by_one_count(lw_x86_selector *self, const lw_instruction *shift,
                                              unsigned index)
{
    lw_opcode opcode = shift->opcode;
    lw_virtual_register shifted = lw_x86_get_vector(self, lw_operand(shift, 0), 0);
    uniform_count count = get_uniform_count(self, shift, index);
    shifted = build_shift(self, opcode, shift->type, shifted, count);
    if (lw_element_bits(shift->type) > 8)
        return shifted;
    shifted = LW_X86(self, VPANDD, .vvvv = shifted,
                     .rm = shift_constant_byte(self, opcode, UINT8_MAX, count));
    if (opcode != LW_OP_SHIFT_RIGHT_SIGNED)
        return shifted;
    lw_x86_source sign_bits = shift_constant_byte(self, opcode, 0x80, count);
    return LW_X86(self, VPSUBB, .vvvv = LW_X86(self, VPXORD, .vvvv = shifted, .rm = sign_bits),
                  .rm = sign_bits);
}

/* Takes the set `elements` from `chosen`, and the rest from `other`. */
static lw_virtual_register blend_elements(lw_x86_selector *self, lw_type type, unsigned elements,
                                          lw_virtual_register chosen, lw_virtual_register other)
{
    unsigned size = lw_x86_get_element_bytes(type), words = 0;
    uint8_t mask[LW_YMM_BYTES] = {};
    lw_for_each_bit (index, elements) {
        memset(mask + index * size, UINT8_MAX, size);
        words |= lw_low_bits(size / 2) << index * size / 2;
    }
    if (size > 1 && self->size == LW_XMM_BYTES)
        return LW_X86(self, VPBLENDW, .vvvv = other, .rm.value = chosen, .immediate = words);
    return LW_X86(self, VPBLENDVB, .vvvv = other, .rm.value = chosen,
                  .fourth = lw_x86_build_constant_bytes(self, mask).value);
}

/* Without a form that has a count for each element, each distinct count takes a shift and a
 * blend. */
static lw_virtual_register select_shift(lw_x86_selector *self, const lw_instruction *shift)
{
    lw_value *counts = get_shift_counts(shift);
    lw_x86_form by_element = lw_x86_get_sized_form(shifts_by_element[shift->opcode], shift->type);
    if (by_element && !self->lacks_avx2 && !lw_get_splat_constant(counts)) {
        lw_virtual_register shifted = lw_x86_get_vector(self, lw_operand(shift, 0), 0);
        return LW_X86_AS(self, by_element, .vvvv = shifted,
                         .rm.value = mask_shift_counts(self, counts));
    }
    lw_virtual_register result = 0;
    for (unsigned remaining = MAX(self->live_elements[shift->id], 1); remaining;) {
        unsigned equal_counts = find_equal_counts(counts, remaining, lw_log2(remaining));
        lw_virtual_register part = shift_by_one_count(self, shift, lw_log2(remaining));
        result = result ? blend_elements(self, shift->type, equal_counts, part, result) : part;
        remaining &= ~equal_counts;
    }
    return result;
}

/* A vector shift by the full width gives 0, so a count of 0 needs no special case. */
static lw_virtual_register select_rotate(lw_x86_selector *self, const lw_instruction *rotate)
{
    lw_type type = rotate->type;
    unsigned bits = lw_element_bits(type), size = bits / 8;
    lw_virtual_register rotated = lw_x86_get_vector(self, lw_operand(rotate, 0), 0), high, low;
    const lw_value *constant = lw_get_splat_constant(get_shift_counts(rotate));
    unsigned count = constant ? constant->immediate.bits % bits : 0;
    if (constant && count % 8 == 0) {
        uint8_t control[LW_YMM_BYTES];
        for (unsigned byte = 0; byte < sizeof control; byte++)
            control[byte] = (byte - byte % size + (byte - count / 8) % size) % LW_XMM_BYTES;
        return LW_X86(self, VPSHUFB, .vvvv = rotated,
                      .rm = lw_x86_make_pool_source(&self->cursor, control, self->size));
    }
    if (constant) {
        high = build_shift(self, LW_OP_SHIFT_LEFT, type, rotated, (uniform_count){0, count});
        low = build_shift(self, LW_OP_SHIFT_RIGHT, type, rotated, (uniform_count){0, bits - count});
    } else {
        bool is_wide = lw_x86_is_wide(rotate);
        lw_virtual_register counts = mask_shift_counts(self, get_shift_counts(rotate));
        high = LW_X86_AS(self, LW_X86_VPSLLVD + is_wide, .vvvv = rotated, .rm.value = counts);
        counts = LW_X86_AS(self, LW_X86_VPSUBD + is_wide, .rm.value = counts,
                           .vvvv = lw_x86_build_constant_vector(self, bits, size));
        low = LW_X86_AS(self, LW_X86_VPSRLVD + is_wide, .vvvv = rotated, .rm.value = counts);
    }
    return LW_X86(self, VPORD, .vvvv = high, .rm.value = low);
}

/* The even and the odd bytes are multiplied separately, as words. */
static lw_virtual_register multiply_bytes(lw_x86_selector *self, const lw_instruction *product)
{
    lw_virtual_register left = lw_x86_get_vector(self, lw_operand(product, 0), 0);
    lw_virtual_register right = lw_x86_get_vector(self, lw_operand(product, 1), 0);
    lw_virtual_register even = LW_X86(self, VPMULLW, .vvvv = left, .rm.value = right);
    even = LW_X86(self, VPANDD, .vvvv = even, .rm = lw_x86_make_element_splat(self, LW_I16, 0xff));
    left = LW_X86(self, VPSRLW, .rm.value = left, .immediate = 8);
    right =
        LW_X86(self, VPANDD, .vvvv = right, .rm = lw_x86_make_element_splat(self, LW_I16, 0xff00));
    return LW_X86(self, VPORD, .vvvv = even,
                  .rm.value = LW_X86(self, VPMULLW, .vvvv = left, .rm.value = right));
}

lw_virtual_register lw_x86_select_short_integer(lw_x86_selector *self,
                                                const lw_instruction *instruction)
{
    lw_x86_form form = lw_x86_get_integer_form(instruction->opcode, instruction->type);
    const lw_value *first = lw_operand(instruction, 0);
    if (instruction->opcode == LW_OP_ROTATE_LEFT)
        return select_rotate(self, instruction);
    if (!form)
        return lw_x86_select_vector_integer(self, instruction, 0);
    if (instruction->opcode == LW_OP_MULTIPLY && lw_element_bits(instruction->type) == 8)
        return multiply_bytes(self, instruction);
    switch (instruction->opcode) {
    case LW_OP_NOT:
        return lw_x86_invert_vector(self, lw_x86_get_vector(self, first, 0));
    case LW_OP_NEGATE:
        return LW_X86_AS(self, form, .vvvv = lw_x86_build_constant_vector(self, 0, 4),
                         .rm = lw_x86_get_vector_source(self, first, 0));
    case LW_OP_ABSOLUTE:
        return LW_X86_AS(self, form, .rm = lw_x86_get_vector_source(self, first, 0));
    case LW_OP_SHIFT_LEFT:
    case LW_OP_SHIFT_RIGHT:
    case LW_OP_SHIFT_RIGHT_SIGNED:
        return select_shift(self, instruction);
    default:
        return lw_x86_build_short_binary(self, form, first, lw_operand(instruction, 1));
    }
}
