/* Algebraic simplification and strength reduction of integer arithmetic and pointer offsets. */
#include "ir/evaluate.h"
#include "ir/fold/fold.h"

/* The decoded fields of a binary operation. */
typedef struct {
    lw_builder *builder;
    lw_opcode opcode;
    unsigned flags, width;
    lw_value *left, *right;
    uint64_t bits; /* of the right operand, if that is a constant */
    uint64_t all_ones;
} binary_operation;

static lw_value *make_constant(const binary_operation *binary, uint64_t bits)
{
    return lw_constant(binary->builder->function, binary->left->type, bits);
}

static lw_value *build_with_constant(const binary_operation *binary, lw_opcode opcode,
                                     lw_value *left, uint64_t bits)
{
    return lw_build_binary(binary->builder, opcode, left, make_constant(binary, bits));
}

lw_value *lw_fold_integer_unary(lw_builder *builder, const lw_operation *operation)
{
    lw_value *operand = operation->operands[0];
    switch (operation->opcode) {
    case LW_OP_NOT:
        if (operand->opcode == LW_OP_COMPARE || operand->opcode == LW_OP_FLOAT_COMPARE)
            return lw_build_compare(
                builder, lw_invert_condition(operand->opcode, operand->immediate.condition),
                lw_operand(operand, 0), lw_operand(operand, 1));
        return operand->opcode == LW_OP_NOT ? lw_operand(operand, 0) : nullptr;
    case LW_OP_NEGATE:
        if (operand->opcode == LW_OP_ZERO_EXTEND && lw_operand(operand, 0)->type == LW_I1)
            return lw_build_sign_extend(builder, operation->type, lw_operand(operand, 0));
        return operand->opcode == LW_OP_NEGATE ? lw_operand(operand, 0) : nullptr;
    case LW_OP_ABSOLUTE:
        return lw_is_never_negative(operand) ? operand : nullptr;
    default:
        return nullptr;
    }
}

/* (x op a) op b => x op (a op b) */
static lw_value *reassociate_constants(const binary_operation *binary)
{
    uint64_t inner_constant;
    if (!(lw_opcodes[binary->opcode].properties & LW_ASSOCIATIVE) ||
        !lw_match_with_constant(binary->left, binary->opcode, &inner_constant))
        return nullptr;
    lw_type type = binary->left->type;
    lw_scalar_operation operation = {.opcode = binary->opcode, .type = type, .operand_type = type};
    uint64_t combined = lw_evaluate(operation, inner_constant, binary->bits, 0);

    /* If neither addition wraps then the sum of the three does not, however it is grouped. */
    unsigned flags = binary->opcode == LW_OP_ADD ? binary->flags & binary->left->flags : 0;
    if (((inner_constant ^ combined) & (binary->bits ^ combined)) >> (binary->width - 1) & 1)
        flags &= ~LW_NO_SIGNED_WRAP;
    return lw_build_flagged(binary->builder, binary->opcode, flags, lw_operand(binary->left, 0),
                            make_constant(binary, combined));
}

static lw_value *fold_shift_by_constant(const binary_operation *binary)
{
    uint64_t count = binary->bits, inner_constant;
    if (count >= binary->width)
        return build_with_constant(binary, binary->opcode, binary->left,
                                   count & (binary->width - 1));
    if (count == 0)
        return binary->left;
    if (binary->opcode == LW_OP_ROTATE_LEFT)
        return nullptr;
    if (binary->opcode == LW_OP_SHIFT_RIGHT_SIGNED && lw_is_never_negative(binary->left))
        return build_with_constant(binary, LW_OP_SHIFT_RIGHT, binary->left, count);
    if (binary->opcode == LW_OP_SHIFT_RIGHT &&
        (~lw_known_zeros(binary->left) & binary->all_ones) >> count == 0)
        return make_constant(binary, 0);

    if (lw_match_with_constant(binary->left, binary->opcode, &inner_constant) &&
        inner_constant < binary->width) {
        lw_value *shifted = lw_operand(binary->left, 0);
        if (inner_constant + count < binary->width)
            return lw_build_flagged(binary->builder, binary->opcode,
                                    binary->flags & binary->left->flags, shifted,
                                    make_constant(binary, inner_constant + count));
        return binary->opcode == LW_OP_SHIFT_RIGHT_SIGNED
                   ? build_with_constant(binary, binary->opcode, shifted, binary->width - 1)
                   : make_constant(binary, 0);
    }
    if (binary->opcode == LW_OP_SHIFT_RIGHT &&
        lw_match_with_constant(binary->left, LW_OP_SHIFT_LEFT, &inner_constant) &&
        inner_constant == count)
        return build_with_constant(binary, LW_OP_AND, lw_operand(binary->left, 0),
                                   binary->all_ones >> count);
    return nullptr;
}

static lw_value *fold_multiply_by_constant(const binary_operation *binary)
{
    if (binary->bits == 0)
        return binary->right;
    if (binary->bits == binary->all_ones)
        return lw_build_negate(binary->builder, binary->left);
    if (!lw_is_power_of_two(binary->bits))
        return reassociate_constants(binary);
    unsigned count = lw_log2(binary->bits);
    return lw_build_flagged(binary->builder, LW_OP_SHIFT_LEFT,
                            count < binary->width - 1 ? binary->flags : 0, binary->left,
                            make_constant(binary, count));
}

static lw_value *fold_and_with_constant(const binary_operation *binary)
{
    uint64_t possible_ones = ~lw_known_zeros(binary->left) & binary->all_ones;
    if (!(possible_ones & binary->bits))
        return make_constant(binary, 0);
    uint64_t count;
    if (binary->bits == 1 &&
        lw_match_with_constant(binary->left, LW_OP_SHIFT_RIGHT_SIGNED, &count) &&
        count == binary->width - 1)
        return build_with_constant(binary, LW_OP_SHIFT_RIGHT, lw_operand(binary->left, 0), count);
    return possible_ones & ~binary->bits ? reassociate_constants(binary) : binary->left;
}

static lw_value *fold_constant_right(const binary_operation *binary)
{
    uint64_t bits = binary->bits, min_signed = binary->all_ones ^ binary->all_ones >> 1;
    switch (binary->opcode) {
    case LW_OP_ADD:
        return bits == 0 ? binary->left : reassociate_constants(binary);
    case LW_OP_SUBTRACT:
        return lw_build_flagged(binary->builder, LW_OP_ADD,
                                bits == min_signed ? 0 : binary->flags & LW_NO_SIGNED_WRAP,
                                binary->left, make_constant(binary, -bits));
    case LW_OP_MULTIPLY:
        return fold_multiply_by_constant(binary);
    case LW_OP_MULTIPLY_HIGH_SIGNED:
    case LW_OP_MULTIPLY_HIGH_UNSIGNED:
        return bits == 0 ? binary->right : nullptr;
    case LW_OP_DIVIDE_SIGNED:
        return bits == 1 ? binary->left : nullptr;
    case LW_OP_REMAINDER_SIGNED:
        return bits == 1 ? make_constant(binary, 0) : nullptr;
    case LW_OP_DIVIDE_UNSIGNED:
        return lw_is_power_of_two(bits)
                   ? build_with_constant(binary, LW_OP_SHIFT_RIGHT, binary->left, lw_log2(bits))
                   : nullptr;
    case LW_OP_REMAINDER_UNSIGNED:
        return lw_is_power_of_two(bits)
                   ? build_with_constant(binary, LW_OP_AND, binary->left, bits - 1)
                   : nullptr;
    case LW_OP_AND:
        return fold_and_with_constant(binary);
    case LW_OP_OR:
        return bits == 0                  ? binary->left
               : bits == binary->all_ones ? binary->right
                                          : reassociate_constants(binary);
    case LW_OP_XOR:
        if (bits == binary->all_ones)
            return lw_build_not(binary->builder, binary->left);
        return bits == 0 ? binary->left : reassociate_constants(binary);
    case LW_OP_MINIMUM_SIGNED:
    case LW_OP_MINIMUM_UNSIGNED:
        return (~lw_known_zeros(binary->left) & binary->all_ones) <= bits && bits < min_signed
                   ? binary->left
                   : reassociate_constants(binary);
    case LW_OP_MAXIMUM_SIGNED:
        return bits == 0 && lw_is_never_negative(binary->left) ? binary->left
                                                               : reassociate_constants(binary);
    case LW_OP_MAXIMUM_UNSIGNED:
        return bits == 0 ? binary->left : reassociate_constants(binary);
    case LW_OP_SHIFT_LEFT:
    case LW_OP_SHIFT_RIGHT:
    case LW_OP_SHIFT_RIGHT_SIGNED:
    case LW_OP_ROTATE_LEFT:
        return fold_shift_by_constant(binary);
    default:
        return nullptr;
    }
}

static lw_value *fold_subtract(const binary_operation *binary)
{
    if (binary->left == binary->right)
        return make_constant(binary, 0);
    if (lw_is_constant_bits(binary->left, 0))
        return lw_build_negate(binary->builder, binary->right);
    if (binary->right->opcode == LW_OP_NEGATE)
        return lw_build_add(binary->builder, binary->left, lw_operand(binary->right, 0));
    for (unsigned i = 0; binary->left->opcode == LW_OP_ADD && i < 2; i++)
        if (lw_operand(binary->left, i) == binary->right)
            return lw_operand(binary->left, 1 - i);
    return nullptr;
}

static lw_value *fold_add(const binary_operation *binary, lw_value *first, const lw_value *second)
{
    if (second->opcode == LW_OP_NEGATE)
        return lw_build_subtract(binary->builder, first, lw_operand(second, 0));
    if (second->opcode == LW_OP_SUBTRACT && lw_operand(second, 1) == first)
        return lw_operand(second, 0);
    return nullptr;
}

/* OpenCL C masks every shift count, which is redundant for the IR's shifts. */
static lw_value *fold_shift(const binary_operation *binary)
{
    uint64_t mask;
    if (lw_is_constant_bits(binary->left, 0))
        return binary->left;
    if (lw_match_with_constant(binary->right, LW_OP_AND, &mask) &&
        (~mask & (binary->width - 1)) == 0)
        return lw_build_binary(binary->builder, binary->opcode, binary->left,
                               lw_operand(binary->right, 0));
    return nullptr;
}

static bool are_complements(const lw_value *first, const lw_value *second)
{
    return (first->opcode == LW_OP_NOT && lw_operand(first, 0) == second) ||
           (second->opcode == LW_OP_NOT && lw_operand(second, 0) == first);
}

/* C applies bitwise operators to conditions as integers. */
static lw_value *fold_extended_conditions(const binary_operation *binary)
{
    bool is_logic =
        binary->opcode == LW_OP_AND || binary->opcode == LW_OP_OR || binary->opcode == LW_OP_XOR;
    if (!is_logic || binary->left->opcode != LW_OP_ZERO_EXTEND ||
        binary->right->opcode != LW_OP_ZERO_EXTEND || lw_operand(binary->left, 0)->type != LW_I1 ||
        lw_operand(binary->right, 0)->type != LW_I1)
        return nullptr;
    return lw_build_zero_extend(binary->builder, binary->left->type,
                                lw_build_binary(binary->builder, binary->opcode,
                                                lw_operand(binary->left, 0),
                                                lw_operand(binary->right, 0)));
}

static lw_value *fold_variable_right(const binary_operation *binary)
{
    lw_value *combined = fold_extended_conditions(binary);
    if (combined)
        return combined;
    switch (binary->opcode) {
    case LW_OP_ADD: {
        lw_value *result = fold_add(binary, binary->left, binary->right);
        return result ? result : fold_add(binary, binary->right, binary->left);
    }
    case LW_OP_SUBTRACT:
        return fold_subtract(binary);
    case LW_OP_XOR:
        return binary->left == binary->right ? make_constant(binary, 0) : nullptr;
    case LW_OP_AND:
    case LW_OP_OR:
        if (are_complements(binary->left, binary->right))
            return make_constant(binary, binary->opcode == LW_OP_OR ? binary->all_ones : 0);
        return binary->left == binary->right ? binary->left : nullptr;
    case LW_OP_MINIMUM_SIGNED:
    case LW_OP_MINIMUM_UNSIGNED:
    case LW_OP_MAXIMUM_SIGNED:
    case LW_OP_MAXIMUM_UNSIGNED:
        return binary->left == binary->right ? binary->left : nullptr;
    case LW_OP_SHIFT_LEFT:
    case LW_OP_SHIFT_RIGHT:
    case LW_OP_SHIFT_RIGHT_SIGNED:
    case LW_OP_ROTATE_LEFT:
        return fold_shift(binary);
    default:
        return nullptr;
    }
}

/* size_t causes much 64-bit arithmetic on ids that fit in 32 bits. If the result fits too, narrow
 * it: op(zero_extend a, zero_extend b) => zero_extend op(a, b). */
static lw_value *narrow_to_32_bits(const binary_operation *binary)
{
    static const bool result_fits[LW_OP_COUNT] = {
        [LW_OP_AND] = true,
        [LW_OP_OR] = true,
        [LW_OP_XOR] = true,
        [LW_OP_SHIFT_RIGHT] = true,
        [LW_OP_DIVIDE_UNSIGNED] = true,
        [LW_OP_REMAINDER_UNSIGNED] = true,
        [LW_OP_MINIMUM_UNSIGNED] = true,
        [LW_OP_MAXIMUM_UNSIGNED] = true,
    };
    if (binary->width != 64 || !result_fits[binary->opcode] ||
        (binary->opcode == LW_OP_SHIFT_RIGHT &&
         !(lw_is_constant(binary->right) && binary->bits < 32)))
        return nullptr;
    lw_value *left = lw_get_unextended_i32(binary->builder, binary->left, false);
    lw_value *right = left ? lw_get_unextended_i32(binary->builder, binary->right, false) : nullptr;
    if (!right)
        return nullptr;
    return lw_build_zero_extend(binary->builder, LW_I64,
                                lw_build_binary(binary->builder, binary->opcode, left, right));
}

static lw_value *divide_as_unsigned(const binary_operation *binary)
{
    bool is_division = binary->opcode == LW_OP_DIVIDE_SIGNED;
    if ((!is_division && binary->opcode != LW_OP_REMAINDER_SIGNED) ||
        !lw_is_never_negative(binary->left) || !lw_is_never_negative(binary->right))
        return nullptr;
    return lw_build_binary(binary->builder,
                           is_division ? LW_OP_DIVIDE_UNSIGNED : LW_OP_REMAINDER_UNSIGNED,
                           binary->left, binary->right);
}

lw_value *lw_fold_integer_binary(lw_builder *builder, const lw_operation *operation)
{
    unsigned width = lw_element_bits(operation->type);
    binary_operation binary = {
        .builder = builder,
        .opcode = operation->opcode,
        .flags = operation->flags,
        .width = width,
        .left = operation->operands[0],
        .right = operation->operands[1],
        .bits = operation->operands[1]->immediate.bits,
        .all_ones = lw_low_bits(width),
    };
    lw_value *result =
        lw_is_constant(binary.right) ? fold_constant_right(&binary) : fold_variable_right(&binary);
    if (!result)
        result = divide_as_unsigned(&binary);
    return result ? result : narrow_to_32_bits(&binary);
}

lw_value *lw_fold_offset(lw_builder *builder, const lw_operation *operation)
{
    lw_value *pointer = operation->operands[0], *bytes = operation->operands[1];
    if (operation->opcode != LW_OP_OFFSET || !lw_is_constant(bytes))
        return nullptr;
    if (bytes->immediate.bits == 0)
        return pointer;
    if (pointer->opcode != LW_OP_OFFSET || !lw_is_constant(lw_operand(pointer, 1)))
        return nullptr;

    /* The narrower type is kept if the sum fits, since a lowering pass may have chosen it. */
    const lw_value *inner_offset = lw_operand(pointer, 1);
    uint64_t sum = (uint64_t)lw_signed_constant(inner_offset) + (uint64_t)lw_signed_constant(bytes);
    lw_type type = lw_fits_signed((int64_t)sum, 32) ? MIN(inner_offset->type, bytes->type) : LW_I64;
    return lw_build_offset(builder, lw_operand(pointer, 0),
                           lw_constant(builder->function, type, sum));
}
