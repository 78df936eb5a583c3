/* Value analyses: def-use lists, known bits, and constant pointer offsets. */
#include <lanewise/analysis.h>
#include <lanewise/launch.h>

#include "ir/bits.h"

#include <stdckdint.h>

lw_users lw_find_users(const lw_function *function, lw_arena *arena)
{
    /* A counting sort. Counts are stored two indices up, so that the fill pass leaves each start at
     * its final index. */
    uint32_t *starts = lw_arena_new(arena, uint32_t, function->value_count + 2);
    lw_for_each_block (block, function)
        lw_for_each_instruction (instruction, block)
            for (unsigned i = 0; i < instruction->operand_count; i++)
                starts[lw_operand(instruction, i)->id + 2]++;
    for (uint32_t id = 0; id < function->value_count; id++)
        starts[id + 2] += starts[id + 1];

    lw_instruction **users = lw_arena_new(arena, lw_value *, starts[function->value_count + 1]);
    lw_for_each_block (block, function)
        lw_for_each_instruction (instruction, block)
            for (unsigned i = 0; i < instruction->operand_count; i++)
                users[starts[lw_operand(instruction, i)->id + 1]++] = instruction;
    return (lw_users){starts, users};
}

/* Sets every bit below the highest set bit. */
static uint64_t smear_right(uint64_t bits)
{
    return bits ? lw_low_bits(lw_log2(bits) + 1) : 0;
}

static unsigned count_trailing_zeros(uint64_t bits)
{
    return bits ? (unsigned)__builtin_ctzll(bits) : 64;
}

static uint64_t compute_binary_possible_ones(const lw_value *value, uint64_t left, uint64_t right)
{
    unsigned width = lw_element_bits(value->type), count = right & (width - 1);
    bool is_right_constant = lw_is_constant(lw_operand(value, 1));
    uint64_t sign = UINT64_C(1) << (width - 1), upper_bound;
    switch (value->opcode) {
    case LW_OP_AND:
        return left & right;
    case LW_OP_MINIMUM_UNSIGNED:
        return smear_right(MIN(left, right));
    case LW_OP_MINIMUM_SIGNED:
        return (left | right) & sign ? left | right : smear_right(MIN(left, right));
    case LW_OP_MAXIMUM_SIGNED:
        return left & right & sign ? left | right : (left | right) & ~sign;
    case LW_OP_SHIFT_LEFT:
        return is_right_constant ? left << count : ~lw_low_bits(count_trailing_zeros(left));
    case LW_OP_SHIFT_RIGHT:
        return is_right_constant ? left >> count : smear_right(left);
    case LW_OP_DIVIDE_UNSIGNED:
        return is_right_constant && right ? smear_right(left / right) : UINT64_MAX;
    case LW_OP_REMAINDER_UNSIGNED:
        return is_right_constant && right ? smear_right(right - 1) : UINT64_MAX;
    case LW_OP_ADD:
        upper_bound = ckd_add(&upper_bound, left, right) ? UINT64_MAX : smear_right(upper_bound);
        return upper_bound & ~lw_low_bits(count_trailing_zeros(left | right));
    case LW_OP_MULTIPLY:
        upper_bound = ckd_mul(&upper_bound, left, right) ? UINT64_MAX : smear_right(upper_bound);
        return upper_bound &
               ~lw_low_bits(MIN(count_trailing_zeros(left) + count_trailing_zeros(right), 64));
    default:
        return left | right; /* or, xor, and the operations that return one of their operands */
    }
}

/* Returns the complement of the known-zero bits, which is also an upper bound on the value. */
static uint64_t compute_possible_ones(const lw_value *value, unsigned depth)
{
    uint64_t all_ones = lw_low_bits(lw_element_bits(value->type));
    if (lw_is_constant(value))
        return value->immediate.bits;
    if (depth-- == 0)
        return all_ones;
    switch (value->opcode) {
    case LW_OP_ZERO_EXTEND:
    case LW_OP_TRUNCATE:
        return all_ones & compute_possible_ones(lw_operand(value, 0), depth);
    case LW_OP_SIGN_EXTEND:
        return all_ones &
               (uint64_t)lw_sign_extend(compute_possible_ones(lw_operand(value, 0), depth),
                                        lw_element_bits(lw_operand(value, 0)->type));
    case LW_OP_SELECT:
        return compute_possible_ones(lw_operand(value, 1), depth) |
               compute_possible_ones(lw_operand(value, 2), depth);
    case LW_OP_COUNT_LEADING_ZEROS:
    case LW_OP_COUNT_ONES:
        return smear_right(lw_element_bits(value->type));
    case LW_OP_LOCAL_ID:
    case LW_OP_LOCAL_SIZE:
        return smear_right(LW_MAX_GROUP_SIZE);
    case LW_OP_OR:
    case LW_OP_XOR:
    case LW_OP_ADD: {
        /* Most values have no known bits, and then the other operand need not be analysed. */
        uint64_t right = compute_possible_ones(lw_operand(value, 1), depth);
        return right == all_ones
                   ? all_ones
                   : all_ones &
                         compute_binary_possible_ones(
                             value, compute_possible_ones(lw_operand(value, 0), depth), right);
    }
    case LW_OP_AND:
    case LW_OP_MINIMUM_SIGNED:
    case LW_OP_MAXIMUM_SIGNED:
    case LW_OP_MINIMUM_UNSIGNED:
    case LW_OP_MAXIMUM_UNSIGNED:
    case LW_OP_SHIFT_LEFT:
    case LW_OP_SHIFT_RIGHT:
    case LW_OP_DIVIDE_UNSIGNED:
    case LW_OP_REMAINDER_UNSIGNED:
    case LW_OP_MULTIPLY:
        return all_ones & compute_binary_possible_ones(
                              value, compute_possible_ones(lw_operand(value, 0), depth),
                              compute_possible_ones(lw_operand(value, 1), depth));
    default:
        return all_ones;
    }
}

uint64_t lw_known_zeros(const lw_value *value)
{
    return ~compute_possible_ones(value, 4);
}

lw_value *lw_strip_constant_offsets(lw_value *pointer, int64_t *bytes)
{
    uint64_t sum = 0;
    pointer = lw_current(pointer);
    while (pointer->opcode == LW_OP_OFFSET && lw_is_constant(lw_operand(pointer, 1))) {
        sum += (uint64_t)lw_signed_constant(lw_operand(pointer, 1));
        pointer = lw_operand(pointer, 0);
    }
    *bytes = (int64_t)sum;
    return pointer;
}

bool lw_is_extended_word(const lw_value *value, bool is_signed)
{
    if (lw_is_constant(value))
        return is_signed ? lw_fits_signed(lw_signed_constant(value), 32)
                         : value->immediate.bits <= UINT32_MAX;
    return value->opcode == (is_signed ? LW_OP_SIGN_EXTEND : LW_OP_ZERO_EXTEND) &&
           lw_operand(value, 0)->type == LW_I32;
}

bool lw_is_widening_product(const lw_instruction *product)
{
    const lw_value *left = lw_operand(product, 0), *right = lw_operand(product, 1);
    return (lw_is_extended_word(left, false) && lw_is_extended_word(right, false)) ||
           (lw_is_extended_word(left, true) && lw_is_extended_word(right, true));
}
