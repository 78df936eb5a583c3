/* Selects the comparisons, mask logic and selects of short vectors.
 *
 * A mask has a canonical element size, which follows from its type and is used by phis and
 * shuffles. It is also recorded at the size that produced it, so that a user of that size needs no
 * conversion. Conversions that nothing uses are removed as dead code. */
#include "backend/x86/select/short_vectors.h"

/* Sets the operation size for `mask` in elements of `element_size` bytes. */
static void set_mask_size(lw_x86_selector *self, const lw_value *mask, unsigned element_size)
{
    lw_x86_set_vector_size(self, lw_element_count(mask->type) * element_size);
}

/* A signed pack of words halves elements of 0 and -1 of any size. */
static lw_virtual_register resize_mask(lw_x86_selector *self, lw_virtual_register mask,
                                       unsigned count, unsigned from_size, unsigned to_size)
{
    if (from_size < to_size)
        return LW_X86_AS(self, lw_x86_get_extend_form(from_size, to_size, true),
                         .size = lw_x86_get_register_size(count * to_size), .rm.value = mask);
    for (unsigned size = from_size; size > to_size; size /= 2)
        mask = lw_x86_build_pack(self, LW_X86_VPACKSSWB, mask, count * size);
    return mask;
}

static lw_virtual_register define_mask(lw_x86_selector *self, const lw_value *value,
                                       lw_virtual_register mask, unsigned element_size)
{
    lw_x86_value *selected = lw_x86_get_selected(self, value);
    selected->sized_mask = mask;
    selected->mask_element_size = element_size;
    return resize_mask(self, mask, lw_element_count(value->type), element_size,
                       lw_x86_get_element_bytes(value->type));
}

static unsigned get_mask_element_size(const lw_x86_selector *self, const lw_value *mask)
{
    unsigned size = lw_x86_get_selected(self, mask)->mask_element_size;
    return size ? size : lw_x86_get_element_bytes(mask->type);
}

lw_virtual_register lw_x86_get_sized_mask(lw_x86_selector *self, const lw_value *mask,
                                          unsigned element_size)
{
    lw_virtual_register sized = lw_x86_get_selected(self, mask)->sized_mask;
    return resize_mask(self, sized ? sized : lw_x86_get_vector(self, mask, 0),
                       lw_element_count(mask->type), get_mask_element_size(self, mask),
                       element_size);
}

/* There are only `equal` and a signed `greater`. For the rest, a <= b is min(a, b) == a. */
static lw_virtual_register compare_integers(lw_x86_selector *self, const lw_instruction *comparison)
{
    static const lw_x86_forms_by_size equal = LW_X86_BY_SIZE(VPCMPEQ),
                                      greater = LW_X86_BY_SIZE(VPCMPGT);
    lw_type type = lw_operand(comparison, 0)->type;
    lw_condition condition = comparison->immediate.condition, outcomes = condition & LW_ORDERED;
    lw_x86_form minimum = lw_x86_get_integer_form(
        condition & LW_UNSIGNED ? LW_OP_MINIMUM_UNSIGNED : LW_OP_MINIMUM_SIGNED, type);
    bool is_order = outcomes != LW_EQUAL && outcomes != LW_NOT_EQUAL;
    bool uses_minimum = is_order && minimum && (condition & LW_UNSIGNED || outcomes & LW_EQUAL);
    bool is_inverted = !(outcomes & LW_EQUAL) == (!is_order || uses_minimum);
    outcomes ^= is_inverted ? LW_ORDERED : 0;
    bool swaps = outcomes == LW_LESS || outcomes == LW_GREATER_EQUAL;
    const lw_value *left = lw_operand(comparison, swaps), *right = lw_operand(comparison, !swaps);
    lw_virtual_register mask;
    if (uses_minimum) {
        lw_virtual_register first = lw_x86_get_vector(self, left, 0);
        mask = LW_X86_AS(self, lw_x86_get_sized_form(equal, type), .vvvv = first,
                         .rm.value = lw_x86_build_short_binary(self, minimum, left, right));
    } else if (is_order && condition & LW_UNSIGNED) { /* qwords, which have no minimum */
        lw_x86_source sign = lw_x86_make_element_splat(self, type, UINT64_C(1) << 63);
        lw_virtual_register first =
            LW_X86(self, VPXORQ, .vvvv = lw_x86_get_vector(self, left, 0), .rm = sign);
        lw_virtual_register second =
            LW_X86(self, VPXORQ, .vvvv = lw_x86_get_vector(self, right, 0), .rm = sign);
        mask = LW_X86(self, VPCMPGTQ, .vvvv = first, .rm.value = second);
    } else {
        mask = lw_x86_build_short_binary(
            self, lw_x86_get_sized_form(is_order ? greater : equal, type), left, right);
    }
    return is_inverted ? lw_x86_invert_vector(self, mask) : mask;
}

static lw_virtual_register compare_floats(lw_x86_selector *self, const lw_instruction *comparison)
{
    const lw_value *left = lw_operand(comparison, 0), *right = lw_operand(comparison, 1);
    lw_virtual_register first = lw_x86_get_vector(self, left, 0);
    return lw_x86_compare_floats(self, lw_x86_is_wide(left), comparison->immediate.condition, first,
                                 lw_x86_get_vector_source(self, right, 0), 0);
}

lw_virtual_register lw_x86_select_short_comparison(lw_x86_selector *self,
                                                   const lw_instruction *comparison)
{
    lw_virtual_register mask = comparison->opcode == LW_OP_COMPARE
                                   ? compare_integers(self, comparison)
                                   : compare_floats(self, comparison);
    return define_mask(self, comparison, mask,
                       lw_x86_get_element_bytes(lw_operand(comparison, 0)->type));
}

lw_virtual_register lw_x86_select_short_mask_logic(lw_x86_selector *self,
                                                   const lw_instruction *logic)
{
    const lw_value *left = lw_operand(logic, 0),
                   *right = lw_operand(logic, logic->operand_count - 1);
    unsigned size = get_mask_element_size(self, left);
    set_mask_size(self, logic, size);
    lw_virtual_register mask = lw_x86_get_sized_mask(self, left, size);
    mask = logic->opcode == LW_OP_NOT
               ? lw_x86_invert_vector(self, mask)
               : LW_X86_AS(self, lw_x86_get_integer_form(logic->opcode, logic->type), .vvvv = mask,
                           .rm.value = lw_x86_get_sized_mask(self, right, size));
    return define_mask(self, logic, mask, size);
}

static bool is_zero(lw_value *vector)
{
    const lw_value *constant = lw_get_splat_constant(vector);
    return constant && !constant->immediate.bits;
}

/* A blend of dwords reads only sign bits, so x itself can be the mask for `x < 0`. */
static lw_virtual_register get_blend_mask(lw_x86_selector *self, const lw_value *condition,
                                          unsigned element_size)
{
    if (condition->type == LW_I1)
        return LW_X86_AS(self, self->size == LW_XMM_BYTES ? LW_X86_VPSHUFD : LW_X86_VPBROADCASTD,
                         .rm.value = lw_x86_get_mask(self, condition));
    bool tests_sign = element_size == 4 && condition->opcode == LW_OP_COMPARE &&
                      condition->immediate.condition == LW_LESS &&
                      lw_element_bits(lw_operand(condition, 0)->type) == 32 &&
                      is_zero(lw_operand(condition, 1));
    return tests_sign ? lw_x86_get_vector(self, lw_operand(condition, 0), 0)
                      : lw_x86_get_sized_mask(self, condition, element_size);
}

lw_virtual_register lw_x86_select_short_blend(lw_x86_selector *self, const lw_instruction *select)
{
    const lw_value *condition = lw_operand(select, 0);
    lw_value *if_true = lw_operand(select, 1), *if_false = lw_operand(select, 2);
    lw_virtual_register min_max = lw_x86_select_float_blend(self, select, 0);
    if (min_max)
        return min_max;
    unsigned size = lw_x86_get_element_bytes(select->type);
    if (condition->type != LW_I1 && (is_zero(if_false) || is_zero(if_true))) {
        lw_virtual_register mask = lw_x86_get_sized_mask(self, condition, size);
        return LW_X86_AS(
            self, is_zero(if_false) ? LW_X86_VANDPS : LW_X86_VANDNPS, .vvvv = mask,
            .rm = lw_x86_get_vector_source(self, is_zero(if_false) ? if_true : if_false, 0));
    }
    lw_virtual_register mask = get_blend_mask(self, condition, size);
    lw_virtual_register false_vector = lw_x86_get_vector(self, if_false, 0);
    return LW_X86_AS(
        self, condition->type == LW_I1 || size >= 4 ? LW_X86_VBLENDVPS : LW_X86_VPBLENDVB,
        .vvvv = false_vector, .rm = lw_x86_get_vector_source(self, if_true, 0), .fourth = mask);
}
