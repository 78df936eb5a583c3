/* Replaces integer division by a constant with multiplication by a magic number (Granlund and
 * Montgomery, "Division by Invariant Integers using Multiplication", PLDI 1994).
 *
 *   %q = divide_unsigned i32 %x, 10  =>  %high = multiply_high_unsigned i32 %x, 0xcccccccd
 *                                        %q = shift_right i32 %high, 3
 */
#include "ir/bits.h"
#include "passes/passes.h"

__extension__ typedef unsigned __int128 uint128;

/* For every x below 2^precision, x / divisor is (x * multiplier) >> (width + shift). */
typedef struct {
    uint128 multiplier;
    unsigned shift;
} magic_number;

/* `divisor` is not a power of two. The multiplier has at most `precision` + 1 bits. */
static magic_number find_magic_number(uint64_t divisor, unsigned width, unsigned precision)
{
    uint128 quotient = ((uint128)1 << width) / divisor, remainder = ((uint128)1 << width) % divisor;
    for (unsigned shift = 0;; shift++) {
        /* The rounded-up multiplier is exact once x times its error stays below 2^(width +
         * shift). */
        if (divisor - remainder <= (uint128)1 << (width - precision + shift))
            return (magic_number){quotient + 1, shift};
        quotient = 2 * quotient + (2 * remainder >= divisor);
        remainder = 2 * remainder % divisor;
    }
}

static lw_value *build_shift_right(lw_builder *builder, lw_value *value, unsigned count)
{
    return lw_build_with_constant(builder, LW_OP_SHIFT_RIGHT, value, count);
}

static lw_value *build_unsigned_division(lw_builder *builder, lw_value *dividend, uint64_t divisor)
{
    unsigned width = lw_element_bits(dividend->type);
    uint64_t max_dividend = ~lw_known_zeros(dividend) & lw_low_bits(width);
    if (lw_is_power_of_two(divisor))
        return build_shift_right(builder, dividend, lw_log2(divisor));
    if (max_dividend / 2 < divisor) {
        lw_value *limit = lw_build_constant_like(builder, dividend, divisor);
        return lw_build_zero_extend(
            builder, dividend->type,
            lw_build_compare(builder, LW_GREATER_EQUAL | LW_UNSIGNED, dividend, limit));
    }

    unsigned precision = lw_log2(max_dividend) + 1;
    magic_number magic = find_magic_number(divisor, width, precision);
    if (magic.multiplier >> width && divisor % 2 == 0)
        return build_unsigned_division(
            builder, build_shift_right(builder, dividend, __builtin_ctzll(divisor)),
            divisor >> __builtin_ctzll(divisor));
    /* With a small dividend the full product fits in `width` bits, and a low multiplication is
     * cheaper than a high one. */
    if (2 * precision < width) {
        magic = find_magic_number(divisor, precision, precision);
        lw_value *product =
            lw_build_with_constant(builder, LW_OP_MULTIPLY, dividend, magic.multiplier);
        return build_shift_right(builder, product, precision + magic.shift);
    }
    lw_value *high = lw_build_with_constant(builder, LW_OP_MULTIPLY_HIGH_UNSIGNED, dividend,
                                            (uint64_t)magic.multiplier);
    if (!(magic.multiplier >> width))
        return build_shift_right(builder, high, magic.shift);
    /* The multiplier's extra bit adds the dividend once more; halving first avoids the carry. */
    lw_value *half = build_shift_right(builder, lw_build_subtract(builder, dividend, high), 1);
    return build_shift_right(builder, lw_build_add(builder, half, high), magic.shift - 1);
}

/* `magnitude` is positive, read as unsigned. */
static lw_value *build_signed_division(lw_builder *builder, lw_value *dividend, uint64_t magnitude)
{
    unsigned width = lw_element_bits(dividend->type);
    if (magnitude == 1)
        return dividend;
    lw_value *sign = lw_build_with_constant(builder, LW_OP_SHIFT_RIGHT_SIGNED, dividend, width - 1);
    if (lw_is_power_of_two(magnitude)) {
        lw_value *bias = lw_build_with_constant(builder, LW_OP_AND, sign, magnitude - 1);
        return lw_build_with_constant(builder, LW_OP_SHIFT_RIGHT_SIGNED,
                                      lw_build_add(builder, dividend, bias), lw_log2(magnitude));
    }
    magic_number magic = find_magic_number(magnitude, width, width - 1);
    lw_value *high = lw_build_with_constant(builder, LW_OP_MULTIPLY_HIGH_SIGNED, dividend,
                                            (uint64_t)magic.multiplier);
    if (magic.multiplier >> (width - 1))
        high = lw_build_add(builder, high, dividend);
    high = lw_build_with_constant(builder, LW_OP_SHIFT_RIGHT_SIGNED, high, magic.shift);
    return lw_build_subtract(builder, high, sign);
}

static bool is_division_by_constant(const lw_instruction *instruction)
{
    bool is_division = instruction->opcode == LW_OP_DIVIDE_SIGNED ||
                       instruction->opcode == LW_OP_DIVIDE_UNSIGNED ||
                       instruction->opcode == LW_OP_REMAINDER_SIGNED ||
                       instruction->opcode == LW_OP_REMAINDER_UNSIGNED;
    return is_division && lw_is_constant(lw_operand(instruction, 1)) &&
           lw_operand(instruction, 1)->immediate.bits;
}

static lw_value *expand_division(lw_builder *builder, const lw_instruction *division)
{
    lw_opcode opcode = division->opcode;
    lw_value *dividend = lw_operand(division, 0), *divisor = lw_operand(division, 1), *quotient;
    bool is_signed = opcode == LW_OP_DIVIDE_SIGNED || opcode == LW_OP_REMAINDER_SIGNED;
    bool is_negative = is_signed && lw_signed_constant(divisor) < 0;
    uint64_t magnitude =
        is_negative ? -(uint64_t)lw_signed_constant(divisor) : divisor->immediate.bits;
    quotient =
        (is_signed ? build_signed_division : build_unsigned_division)(builder, dividend, magnitude);
    if (opcode == LW_OP_DIVIDE_SIGNED || opcode == LW_OP_DIVIDE_UNSIGNED)
        return is_negative ? lw_build_negate(builder, quotient) : quotient;
    return lw_build_subtract(builder, dividend,
                             lw_build_with_constant(builder, LW_OP_MULTIPLY, quotient, magnitude));
}

static bool divide_by_constants(lw_function *function, lw_pass_context *context)
{
    /* In a kernel that will be vectorised, address analysis must still see divisions, so their
     * expansion is deferred until after loop_over_items. */
    bool is_deferred = function->is_kernel && context->capabilities->lanes.count &&
                       !(function->forms & LW_FORM_WHOLE_GROUP);
    if (is_deferred || !lw_has_had_any(function, LW_COSTLY))
        return false;
    bool changed = false;
    g_auto(lw_builder) builder = lw_builder_for(function);
    lw_for_each_block (block, function) {
        lw_for_each_instruction (instruction, block) {
            if (is_division_by_constant(instruction)) {
                lw_advance_to(&builder, instruction);
                lw_replace(instruction, expand_division(&builder, instruction));
                changed = true;
            }
        }
    }
    return changed;
}

const lw_pass lw_divide_by_constants_pass = {
    .name = "divide_by_constants",
    .summary = "division by constants: multiply by a magic number",
    .run = divide_by_constants,
    .breaks = LW_FORM_CLOSED_LOOPS,
    .takes_masks = true,
};
