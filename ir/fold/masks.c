/* OpenCL C represents a vector of conditions as integers that are 0 or -1, and clang expresses a
 * select on them with and, or and xor. These rules recover the i1 conditions and the select. */
#include "ir/analysis/elements.h"
#include "ir/fold/fold.h"

/* Returns the i1 vector of which `mask` is the sign extension, or null. */
static lw_value *get_mask_conditions(const lw_value *mask)
{
    return mask->opcode == LW_OP_SIGN_EXTEND && lw_element_type(lw_operand(mask, 0)->type) == LW_I1
               ? lw_operand(mask, 0)
               : nullptr;
}

static bool is_complement(const lw_value *value, const lw_value *mask)
{
    return (value->opcode == LW_OP_NOT ||
            (value->opcode == LW_OP_XOR && lw_is_splat_of(lw_operand(value, 1), -1))) &&
           lw_operand(value, 0) == mask;
}

static lw_value *strip_bitcast(lw_builder *builder, lw_value *value, lw_type type)
{
    bool is_free = lw_is_constant_vector(value) ||
                   (value->opcode == LW_OP_BITCAST && lw_operand(value, 0)->type == type);
    return is_free ? lw_build_bitcast(builder, type, value) : nullptr;
}

/* If both operands are bitcasts of floats, selects between the floats. */
static lw_value *build_mask_select(lw_builder *builder, lw_value *conditions, lw_value *if_true,
                                   lw_value *if_false)
{
    const lw_value *cast = if_true->opcode == LW_OP_BITCAST ? if_true : if_false;
    lw_type type = cast->opcode == LW_OP_BITCAST ? lw_operand(cast, 0)->type : LW_VOID;
    bool has_same_count = lw_element_count(type) == lw_element_count(cast->type);
    lw_value *first = has_same_count ? strip_bitcast(builder, if_true, type) : nullptr;
    lw_value *second = first ? strip_bitcast(builder, if_false, type) : nullptr;
    if (!second)
        return lw_build_select(builder, conditions, if_true, if_false);
    return lw_build_bitcast(builder, cast->type,
                            lw_build_select(builder, conditions, first, second));
}

/* (x & mask) | (y & ~mask), with the operands in any order. */
static lw_value *fold_bitwise_select(lw_builder *builder, lw_value *const *sides)
{
    if (sides[0]->opcode != LW_OP_AND || sides[1]->opcode != LW_OP_AND)
        return nullptr;
    for (unsigned permutation = 0; permutation < 8; permutation++) {
        const lw_value *true_side = sides[permutation / 4], *false_side = sides[!(permutation / 4)];
        unsigned mask_index = permutation / 2 % 2, complement_index = permutation % 2;
        const lw_value *mask = lw_operand(true_side, mask_index);
        if (get_mask_conditions(mask) &&
            is_complement(lw_operand(false_side, complement_index), mask))
            return build_mask_select(builder, get_mask_conditions(mask),
                                     lw_operand(true_side, !mask_index),
                                     lw_operand(false_side, !complement_index));
    }
    return nullptr;
}

lw_value *lw_fold_mask(lw_builder *builder, const lw_operation *operation)
{
    lw_value *const *operands = operation->operands;
    switch (operation->opcode) {
    case LW_OP_SELECT:
        if (lw_is_vector(operands[0]->type) && lw_is_integer(operation->type) &&
            lw_is_splat_of(operands[1], -1) && lw_is_splat_of(operands[2], 0))
            return lw_build_sign_extend(builder, operation->type, operands[0]);
        return nullptr;
    case LW_OP_COMPARE: {
        lw_condition condition = operation->immediate.condition;
        bool tests_mask =
            (condition == LW_LESS || condition == LW_NOT_EQUAL) && lw_is_splat_of(operands[1], 0);
        return tests_mask ? get_mask_conditions(operands[0]) : nullptr;
    }
    case LW_OP_OR:
        return fold_bitwise_select(builder, operands);
    default:
        return nullptr;
    }
}
