/* Comparisons, logical operators and ?:, as booleans or directly as branches. */
#include "frontend/c/emit/emitter.h"

static bool is_negation(const lw_c_expression *expression)
{
    return expression->kind == LW_C_UNARY && expression->operator == LW_C_TOKEN_EXCLAMATION;
}

static bool is_logical(const lw_c_expression *expression)
{
    return expression->kind == LW_C_BINARY && lw_c_is_logical(expression->operator);
}

static const lw_c_expression *skip_boolean_conversions(const lw_c_expression *expression)
{
    while (expression->kind == LW_C_CONVERT && expression->type->kind != LW_C_TYPE_VECTOR &&
           (expression->type->kind == LW_C_TYPE_BOOL ||
            expression->left->type->kind == LW_C_TYPE_BOOL))
        expression = expression->left;
    return expression;
}

static uint32_t emit_comparison(lw_c_emitter *emitter, const lw_c_expression *expression)
{
    static const uint16_t opcodes[][3] = {
        /* clang-format off */
        [LW_C_TOKEN_EQUAL]         = {SpvOpFOrdEqual,            SpvOpIEqual,            SpvOpIEqual},
        [LW_C_TOKEN_NOT_EQUAL]     = {SpvOpFUnordNotEqual,       SpvOpINotEqual,         SpvOpINotEqual},
        [LW_C_TOKEN_LESS]          = {SpvOpFOrdLessThan,         SpvOpSLessThan,         SpvOpULessThan},
        [LW_C_TOKEN_GREATER]       = {SpvOpFOrdGreaterThan,      SpvOpSGreaterThan,      SpvOpUGreaterThan},
        [LW_C_TOKEN_LESS_EQUAL]    = {SpvOpFOrdLessThanEqual,    SpvOpSLessThanEqual,    SpvOpULessThanEqual},
        [LW_C_TOKEN_GREATER_EQUAL] = {SpvOpFOrdGreaterThanEqual, SpvOpSGreaterThanEqual, SpvOpUGreaterThanEqual},
        /* clang-format on */
    };
    lw_c_type *type = expression->left->type;
    uint32_t left = lw_c_emit_value(emitter, expression->left);
    uint32_t right = lw_c_emit_value(emitter, expression->right);
    emitter->location = expression->location;
    if (type->kind == LW_C_TYPE_POINTER) {
        left = lw_c_emit_conversion(emitter, left, type, emitter->types->size);
        right = lw_c_emit_conversion(emitter, right, type, emitter->types->size);
        type = emitter->types->size;
    }
    return lw_c_emit(emitter, opcodes[expression->operator][lw_c_get_number_class(type->scalar)],
                     lw_c_get_scalar_type(emitter, LW_C_BOOL, type->count), left, right);
}

/* On vectors, && and || evaluate both operands. */
static uint32_t emit_logical(lw_c_emitter *emitter, const lw_c_expression *expression)
{
    bool is_and = expression->operator == LW_C_TOKEN_LOGICAL_AND;
    uint32_t type = lw_c_get_scalar_type(emitter, LW_C_BOOL, expression->type->count);
    if (expression->type->count > 1) {
        uint32_t left = lw_c_emit_boolean(emitter, expression->left);
        uint32_t right = lw_c_emit_boolean(emitter, expression->right);
        return lw_c_emit(emitter, is_and ? SpvOpLogicalAnd : SpvOpLogicalOr, type, left, right);
    }
    lw_c_block *evaluate = lw_c_create_block(emitter, "logical.right");
    lw_c_block *skip = lw_c_create_block(emitter, "logical.skip");
    lw_c_block *end = lw_c_create_block(emitter, "logical.end");
    lw_c_emit_branch(emitter, expression->left, is_and ? evaluate : skip, is_and ? skip : evaluate);
    lw_c_start_block(emitter, evaluate);
    uint32_t right = lw_c_emit_boolean(emitter, expression->right);
    evaluate = lw_c_emit_jump(emitter, end);
    lw_c_start_block(emitter, skip);
    lw_c_start_block(emitter, end);
    return lw_c_emit(emitter, SpvOpPhi, type, lw_c_get_constant(emitter, LW_C_BOOL, 1, !is_and),
                     skip->id, right, evaluate->id);
}

uint32_t lw_c_emit_boolean(lw_c_emitter *emitter, const lw_c_expression *expression)
{
    uint32_t result;
    expression = skip_boolean_conversions(expression);
    lw_c_enter_nesting(emitter->context, expression->location, LW_C_MAX_TREE_DEPTH);
    if (is_negation(expression)) {
        result = lw_c_emit_boolean(emitter, expression->left);
        result =
            lw_c_emit(emitter, SpvOpLogicalNot,
                      lw_c_get_scalar_type(emitter, LW_C_BOOL, expression->type->count), result);
    } else if (is_logical(expression)) {
        result = emit_logical(emitter, expression);
    } else if (expression->kind == LW_C_BINARY && lw_c_is_comparison(expression->operator)) {
        result = emit_comparison(emitter, expression);
    } else {
        result =
            lw_c_emit_is_nonzero(emitter, lw_c_emit_value(emitter, expression), expression->type);
    }
    lw_c_leave_nesting(emitter->context);
    return result;
}

void lw_c_emit_branch(lw_c_emitter *emitter, const lw_c_expression *condition, lw_c_block *if_true,
                      lw_c_block *if_false)
{
    condition = skip_boolean_conversions(condition);
    lw_c_enter_nesting(emitter->context, condition->location, LW_C_MAX_TREE_DEPTH);
    if (condition->kind == LW_C_CONSTANT && condition->type->kind == LW_C_TYPE_BOOL) {
        lw_c_emit_jump(emitter, condition->number.bits ? if_true : if_false);
    } else if (is_negation(condition)) {
        lw_c_emit_branch(emitter, condition->left, if_false, if_true);
    } else if (is_logical(condition)) {
        bool is_and = condition->operator == LW_C_TOKEN_LOGICAL_AND;
        lw_c_block *right = lw_c_create_block(emitter, "logical.right");
        lw_c_emit_branch(emitter, condition->left, is_and ? right : if_true,
                         is_and ? if_false : right);
        lw_c_start_block(emitter, right);
        lw_c_emit_branch(emitter, condition->right, if_true, if_false);
    } else {
        lw_c_emit_two_way_branch(emitter, lw_c_emit_boolean(emitter, condition), if_true, if_false);
    }
    lw_c_leave_nesting(emitter->context);
}

uint32_t lw_c_emit_is_negative(lw_c_emitter *emitter, uint32_t value, const lw_c_type *type)
{
    uint32_t zero = lw_c_get_constant(emitter, type->scalar, type->count, 0);
    return lw_c_emit(emitter, SpvOpSLessThan, lw_c_get_scalar_type(emitter, LW_C_BOOL, type->count),
                     value, zero);
}

static uint32_t emit_select(lw_c_emitter *emitter, const lw_c_expression *expression)
{
    const lw_c_expression *condition = expression->condition;
    uint32_t boolean =
        condition->type->count > 1
            ? lw_c_emit_is_negative(emitter, lw_c_emit_value(emitter, condition), condition->type)
            : lw_c_emit_boolean(emitter, condition);
    uint32_t if_true = lw_c_emit_value(emitter, expression->left);
    uint32_t if_false = lw_c_emit_value(emitter, expression->right);
    return lw_c_emit(emitter, SpvOpSelect, lw_c_get_value_type(emitter, expression->type), boolean,
                     if_true, if_false);
}

uint32_t lw_c_emit_conditional(lw_c_emitter *emitter, const lw_c_expression *expression,
                               const lw_c_address *result)
{
    const lw_c_expression *operands[] = {expression->left, expression->right};
    if (expression->condition->type->count > 1 ||
        (operands[0]->kind == LW_C_CONSTANT && operands[1]->kind == LW_C_CONSTANT &&
         lw_c_is_numeric(expression->type)))
        return emit_select(emitter, expression);
    lw_c_block *branches[2];
    branches[0] = lw_c_create_block(emitter, "select.true");
    branches[1] = lw_c_create_block(emitter, "select.false");
    lw_c_block *end = lw_c_create_block(emitter, "select.end");
    lw_c_emit_branch(emitter, expression->condition, branches[0], branches[1]);
    uint32_t incoming[4] = {};
    for (unsigned i = 0; i < 2; i++) {
        lw_c_start_block(emitter, branches[i]);
        if (result)
            lw_c_emit_copy(emitter, *result, lw_c_emit_aggregate(emitter, operands[i]),
                           lw_c_get_size(result->type));
        else
            incoming[2 * i] = lw_c_emit_value(emitter, operands[i]);
        incoming[2 * i + 1] = lw_c_emit_jump(emitter, end)->id;
    }
    lw_c_start_block(emitter, end);
    return incoming[0]
               ? lw_c_emit_instruction(emitter, SpvOpPhi,
                                       lw_c_get_value_type(emitter, expression->type), incoming, 4)
               : 0;
}
