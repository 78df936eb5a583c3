/* Constant folding, canonicalisation, and dispatch to the algebraic simplification rules. */
#include "ir/fold/fold.h"

#include "ir/analysis/elements.h"
#include "ir/evaluate.h"
#include "ir/float_mode.h"

/* Rules build operations, which are folded recursively. This bounds the stack depth. */
enum {
    MAX_FOLD_DEPTH = 24
};

static const struct {
    lw_fold_rules *rules;
    bool supports_vectors;
} rules_by_signature[LW_SIGNATURE_COUNT] = {
    [LW_SIGNATURE_INT_UNARY] = {lw_fold_integer_unary, false},
    [LW_SIGNATURE_BIT_UNARY] = {lw_fold_integer_unary, false},
    [LW_SIGNATURE_INT_BINARY] = {lw_fold_integer_binary, false},
    [LW_SIGNATURE_BIT_BINARY] = {lw_fold_integer_binary, false},
    [LW_SIGNATURE_OFFSET] = {lw_fold_offset, false},
    [LW_SIGNATURE_FLOAT_UNARY] = {lw_fold_float, true},
    [LW_SIGNATURE_FLOAT_BINARY] = {lw_fold_float, true},
    [LW_SIGNATURE_FLOAT_TERNARY] = {lw_fold_float, true},
    [LW_SIGNATURE_INT_NARROW] = {lw_fold_truncate, false},
    [LW_SIGNATURE_INT_WIDEN] = {lw_fold_extend, false},
    [LW_SIGNATURE_INT_TO_FLOAT] = {lw_fold_to_float, false},
    [LW_SIGNATURE_POINTER_TO_INT] = {lw_fold_cast, false},
    [LW_SIGNATURE_INT_TO_POINTER] = {lw_fold_cast, false},
    [LW_SIGNATURE_BITCAST] = {lw_fold_cast, true},
    [LW_SIGNATURE_COMPARE] = {lw_fold_compare, false},
    [LW_SIGNATURE_SELECT] = {lw_fold_select, true},
    [LW_SIGNATURE_VECTOR] = {lw_fold_vector, true},
    [LW_SIGNATURE_EXTRACT] = {lw_fold_extract, true},
    [LW_SIGNATURE_INSERT] = {lw_fold_insert, true},
    [LW_SIGNATURE_SWIZZLE] = {lw_fold_swizzle, true},
    [LW_SIGNATURE_BLEND] = {lw_fold_blend, true},
};

static lw_value *fold_constants(lw_builder *builder, const lw_operation *operation)
{
    uint64_t bits[3] = {};
    for (unsigned i = 0; i < operation->operand_count; i++) {
        if (!lw_is_constant(operation->operands[i]))
            return nullptr;
        bits[i] = operation->operands[i]->immediate.bits;
    }
    lw_scalar_operation scalar = {
        .opcode = operation->opcode,
        .condition = operation->immediate.condition,
        .type = operation->type,
        .operand_type = operation->operands[operation->operand_count - 1]->type,
        .is_ps2 = operation->flags & LW_PS2,
    };
    return lw_constant(builder->function, operation->type,
                       lw_evaluate(scalar, bits[0], bits[1], bits[2]));
}

static lw_value *fold_constant_vectors(lw_builder *builder, const lw_operation *operation)
{
    for (unsigned i = 0; i < operation->operand_count; i++)
        if (operation->operands[i]->opcode != LW_OP_VECTOR)
            return nullptr;
    lw_value *operands[3], *elements[LW_MAX_ELEMENTS];
    lw_operation scalar = *operation;
    scalar.type = lw_element_type(operation->type);
    scalar.operands = operands;
    for (unsigned index = 0; index < lw_element_count(operation->type); index++) {
        for (unsigned i = 0; i < operation->operand_count; i++)
            operands[i] = lw_operand(operation->operands[i], index);
        elements[index] = fold_constants(builder, &scalar);
        if (!elements[index])
            return nullptr;
    }
    return lw_build_vector(builder, elements, lw_element_count(operation->type));
}

static void canonicalise_operand_order(lw_operation *operation)
{
    lw_value *left = operation->operands[0];
    if (!lw_is_constant(left) && (left->opcode != LW_OP_VECTOR || !lw_is_constant_vector(left)))
        return;
    if (operation->opcode == LW_OP_COMPARE || operation->opcode == LW_OP_FLOAT_COMPARE)
        operation->immediate.condition = lw_swap_condition(operation->immediate.condition);
    else if (!(lw_opcodes[operation->opcode].properties & LW_COMMUTATIVE))
        return;
    operation->operands[0] = operation->operands[1];
    operation->operands[1] = left;
}

static lw_value *fold_operation(lw_builder *builder, lw_operation *operation)
{
    const lw_opcode_info *info = &lw_opcodes[operation->opcode];
    bool is_vector = lw_is_vector(operation->type);
    if (info->properties & LW_ELEMENTWISE) {
        lw_value *constant = is_vector ? fold_constant_vectors(builder, operation)
                                       : fold_constants(builder, operation);
        if (constant)
            return constant;
        canonicalise_operand_order(operation);
    }

    lw_fold_rules *rules = rules_by_signature[info->signature].rules;
    if (!rules || operation->flags & LW_PS2 || builder->fold_depth == MAX_FOLD_DEPTH)
        return nullptr;
    builder->fold_depth++;
    lw_value *result = is_vector ? lw_fold_mask(builder, operation) : nullptr;
    if (!result && (!is_vector || rules_by_signature[info->signature].supports_vectors))
        result = rules(builder, operation);
    builder->fold_depth--;
    return result;
}

lw_value *lw_fold(lw_builder *builder, lw_operation *operation)
{
    if (!lw_is_float(operation->type) &&
        !(operation->operand_count && lw_is_float(operation->operands[0]->type)))
        return fold_operation(builder, operation);
    LW_USE_DEFAULT_FLOAT_MODE;
    return fold_operation(builder, operation);
}
