/* Rotate idiom recognition: matches two opposite shifts of one value, on targets that have a rotate
 * instruction.
 *
 *   %high = shift_left i32 %bits, 7
 *   %low = shift_right i32 %bits, 25    =>   %result = rotate_left i32 %bits, 7
 *   %result = or i32 %high, %low
 */
#include "passes/passes.h"

/* Whether `complement` equals `width` - `count`, modulo `width`. */
static bool is_complementary_count(const lw_value *complement, const lw_value *count,
                                   unsigned width)
{
    if (complement->opcode == LW_OP_SUBTRACT)
        return lw_operand(complement, 1) == count && lw_is_constant(lw_operand(complement, 0)) &&
               lw_operand(complement, 0)->immediate.bits % width == 0;
    return complement->opcode == LW_OP_NEGATE && lw_operand(complement, 0) == count;
}

/* Whether the shift counts `left` and `right` add up to the width. Variable counts may both be
 * zero, and then only `or` gives the original value. */
static bool are_complementary_counts(const lw_value *left, const lw_value *right,
                                     lw_opcode combining_opcode)
{
    unsigned width = lw_element_bits(left->type);
    if (lw_is_constant(left) && lw_is_constant(right))
        return left->immediate.bits % width + right->immediate.bits % width == width;
    return combining_opcode == LW_OP_OR && (is_complementary_count(left, right, width) ||
                                            is_complementary_count(right, left, width));
}

static lw_value *form_rotate(lw_builder *builder, lw_instruction *combination, void *data)
{
    const lw_capabilities *capabilities = data;
    if ((combination->opcode != LW_OP_OR && combination->opcode != LW_OP_XOR &&
         combination->opcode != LW_OP_ADD) ||
        lw_is_vector(combination->type) || lw_element_bits(combination->type) < 32 ||
        (combination->type == LW_I64 && capabilities->lacks_int64) ||
        capabilities->lacks[LW_OP_ROTATE_LEFT] & LW_TYPE_BIT(combination->type))
        return nullptr;
    unsigned left_shift_index = lw_operand(combination, 1)->opcode == LW_OP_SHIFT_LEFT;
    const lw_value *high = lw_operand(combination, left_shift_index),
                   *low = lw_operand(combination, !left_shift_index);
    if (high->opcode != LW_OP_SHIFT_LEFT || low->opcode != LW_OP_SHIFT_RIGHT ||
        lw_operand(high, 0) != lw_operand(low, 0) ||
        !are_complementary_counts(lw_operand(high, 1), lw_operand(low, 1), combination->opcode))
        return nullptr;
    return lw_build_rotate_left(builder, lw_operand(high, 0), lw_operand(high, 1));
}

static bool form_rotates(lw_function *function, lw_pass_context *context)
{
    return !(context->capabilities->lacks[LW_OP_ROTATE_LEFT] & LW_TYPE_BIT(LW_I32)) &&
           lw_rewrite_each(function, form_rotate, (void *)context->capabilities);
}

const lw_pass lw_form_rotates_pass = {
    .name = "form_rotates",
    .summary = "rotate idiom recognition: match two opposite shifts",
    .run = form_rotates,
    .breaks = LW_FORM_CLOSED_LOOPS,
};
