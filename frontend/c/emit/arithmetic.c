/* Arithmetic, bitwise and pointer operators, with the contraction of a * b + c. */
#include "frontend/c/emit/emitter.h"

/* An operand, or the two factors of one that is to be fused. */
typedef struct {
    uint32_t value, factor;
} operand;

uint32_t lw_c_mark_fast_maths(lw_c_emitter *emitter, uint32_t result, const lw_c_type *type)
{
    const lw_c_options *options = &emitter->context->options;
    if (options->allows_unsafe_maths && options->assumes_finite_maths &&
        lw_c_has_float_elements(type))
        lw_c_decorate(emitter, result, SpvDecorationFPFastMathMode, SpvFPFastMathModeFastMask);
    return result;
}

uint32_t lw_c_emit_extended(lw_c_emitter *emitter, lw_c_type *type, uint32_t number,
                            const uint32_t *operands, size_t count)
{
    uint32_t result = lw_c_emit(emitter, SpvOpExtInst, lw_c_get_value_type(emitter, type),
                                emitter->opencl_set, number);
    uint32_t start = emitter->sections[LW_C_SECTION_CODE].count - 5;
    lw_c_extend_instruction(emitter, LW_C_SECTION_CODE, start, operands, count);
    return result;
}

static uint32_t apply_operator(lw_c_emitter *emitter, lw_c_token_kind operator, lw_c_type *type,
                               uint32_t left, uint32_t right)
{
    static const uint16_t opcodes[][3] = {
        /* clang-format off */
        [LW_C_TOKEN_PIPE]        = {0,         SpvOpBitwiseOr,            SpvOpBitwiseOr},
        [LW_C_TOKEN_CARET]       = {0,         SpvOpBitwiseXor,           SpvOpBitwiseXor},
        [LW_C_TOKEN_AMPERSAND]   = {0,         SpvOpBitwiseAnd,           SpvOpBitwiseAnd},
        [LW_C_TOKEN_SHIFT_LEFT]  = {0,         SpvOpShiftLeftLogical,     SpvOpShiftLeftLogical},
        [LW_C_TOKEN_SHIFT_RIGHT] = {0,         SpvOpShiftRightArithmetic, SpvOpShiftRightLogical},
        [LW_C_TOKEN_PLUS]        = {SpvOpFAdd, SpvOpIAdd,                 SpvOpIAdd},
        [LW_C_TOKEN_MINUS]       = {SpvOpFSub, SpvOpISub,                 SpvOpISub},
        [LW_C_TOKEN_STAR]        = {SpvOpFMul, SpvOpIMul,                 SpvOpIMul},
        [LW_C_TOKEN_SLASH]       = {SpvOpFDiv, SpvOpSDiv,                 SpvOpUDiv},
        [LW_C_TOKEN_PERCENT]     = {0,         SpvOpSRem,                 SpvOpUMod},
        /* clang-format on */
    };
    uint32_t result = lw_c_emit(emitter, opcodes[operator][lw_c_get_number_class(type->scalar)],
                                lw_c_get_value_type(emitter, type), left, right);
    /* Vectors of signed integers wrap, as they do in clang. */
    if (operator >= LW_C_TOKEN_PLUS && operator <= LW_C_TOKEN_STAR && type->count == 1 &&
        lw_c_is_signed(type->scalar))
        lw_c_decorate(emitter, result, SpvDecorationNoSignedWrap);
    return lw_c_mark_fast_maths(emitter, result, type);
}

static uint32_t emit_negation(lw_c_emitter *emitter, lw_c_type *type, uint32_t value)
{
    if (lw_c_has_float_elements(type))
        return lw_c_emit(emitter, SpvOpFNegate, lw_c_get_value_type(emitter, type), value);
    return apply_operator(emitter, LW_C_TOKEN_MINUS, type,
                          lw_c_get_constant(emitter, type->scalar, type->count, 0), value);
}

uint32_t lw_c_emit_unary(lw_c_emitter *emitter, const lw_c_expression *expression)
{
    lw_c_type *type = expression->type;
    if (expression->operator == LW_C_TOKEN_EXCLAMATION)
        return lw_c_emit_truth_value(emitter, lw_c_emit_boolean(emitter, expression), type);
    uint32_t value = lw_c_emit_value(emitter, expression->left);
    return expression->operator == LW_C_TOKEN_MINUS
               ? emit_negation(emitter, type, value)
               : lw_c_emit(emitter, SpvOpNot, lw_c_get_value_type(emitter, type), value);
}

static bool fuses_with(const lw_c_expression *sum, const lw_c_expression *term)
{
    return term->kind == LW_C_BINARY && term->operator == LW_C_TOKEN_STAR && sum->may_contract &&
           (sum->operator == LW_C_TOKEN_PLUS || sum->operator == LW_C_TOKEN_MINUS) &&
           lw_c_has_float_elements(sum->type);
}

static operand emit_operand(lw_c_emitter *emitter, const lw_c_expression *expression, bool is_fused)
{
    uint32_t value = lw_c_emit_value(emitter, is_fused ? expression->left : expression);
    return (operand){value, is_fused ? lw_c_emit_value(emitter, expression->right) : 0};
}

/* OpenCL C takes a shift count modulo the width, where SPIR-V leaves a larger one undefined. */
static operand emit_right_operand(lw_c_emitter *emitter, const lw_c_expression *expression,
                                  bool may_fuse)
{
    const lw_c_expression *right = expression->right;
    if (!lw_c_is_shift(expression->operator))
        return emit_operand(emitter, right, may_fuse && fuses_with(expression, right));
    lw_c_type *type = expression->type;
    uint64_t mask = lw_c_get_scalar_bits(type->scalar) - 1;
    if (right->kind == LW_C_CONSTANT)
        return (operand){
            .value = lw_c_get_constant(emitter, type->scalar, 1, right->number.bits & mask)};
    uint32_t count = lw_c_emit_value(emitter, right);
    return (operand){
        .value = apply_operator(emitter, LW_C_TOKEN_AMPERSAND, type, count,
                                lw_c_get_constant(emitter, type->scalar, type->count, mask))};
}

static uint32_t combine_operands(lw_c_emitter *emitter, const lw_c_expression *expression,
                                 operand left, operand right)
{
    lw_c_type *type = expression->type;
    emitter->location = expression->location;
    if (expression->operator == LW_C_TOKEN_COMMA)
        return right.value;
    if (!left.factor && !right.factor)
        return apply_operator(emitter, expression->operator, type, left.value, right.value);
    if (expression->operator == LW_C_TOKEN_MINUS)
        right.value = emit_negation(emitter, type, right.value);
    operand product = left.factor ? left : right, addend = left.factor ? right : left;
    return lw_c_emit_extended(emitter, type, OpenCLstd_Mad,
                              LW_C_WORDS(product.value, product.factor, addend.value));
}

static bool gives_truth_value(const lw_c_expression *expression)
{
    return lw_c_is_logical(expression->operator) || lw_c_is_comparison(expression->operator);
}

/* Whether the expression can be finished from the value of its left operand. */
static bool continues_chain(const lw_c_expression *expression)
{
    return expression->kind == LW_C_BINARY && !gives_truth_value(expression) &&
           !expression->evaluates_right_first && !fuses_with(expression, expression->left);
}

/* A chain such as a + b + c + ... is walked with a stack, so that its length has no limit. */
uint32_t lw_c_emit_binary(lw_c_emitter *emitter, const lw_c_expression *expression)
{
    if (gives_truth_value(expression))
        return lw_c_emit_truth_value(emitter, lw_c_emit_boolean(emitter, expression),
                                     expression->type);
    if (expression->evaluates_right_first) {
        operand right = emit_right_operand(emitter, expression, true);
        return combine_operands(emitter, expression, emit_operand(emitter, expression->left, false),
                                right);
    }
    if (!continues_chain(expression)) {
        operand left = emit_operand(emitter, expression->left, true);
        return combine_operands(emitter, expression, left,
                                emit_right_operand(emitter, expression, false));
    }
    uint32_t base = emitter->pending_operators.count;
    for (; continues_chain(expression); expression = expression->left)
        lw_list_push(&emitter->context->arena, &emitter->pending_operators, expression);
    uint32_t value = lw_c_emit_value(emitter, expression);
    while (emitter->pending_operators.count > base) {
        expression = lw_list_pop(&emitter->pending_operators);
        value = combine_operands(emitter, expression, (operand){.value = value},
                                 emit_right_operand(emitter, expression, true));
    }
    return value;
}

uint32_t lw_c_emit_pointer_arithmetic(lw_c_emitter *emitter, const lw_c_expression *expression)
{
    lw_c_type *pointer = expression->left->type, *difference = emitter->types->pointer_difference;
    uint32_t right =
        expression->evaluates_right_first ? lw_c_emit_value(emitter, expression->right) : 0;
    uint32_t left = lw_c_emit_value(emitter, expression->left);
    right = right ? right : lw_c_emit_value(emitter, expression->right);
    emitter->location = expression->location;
    if (expression->kind == LW_C_POINTER_OFFSET)
        return lw_c_index_address(emitter, lw_c_get_pointee_address(left, pointer), right,
                                  pointer->element)
            .pointer;
    left = lw_c_emit_conversion(emitter, left, pointer, difference);
    right = lw_c_emit_conversion(emitter, right, pointer, difference);
    uint32_t bytes = apply_operator(emitter, LW_C_TOKEN_MINUS, emitter->types->size, left, right);
    return apply_operator(emitter, LW_C_TOKEN_SLASH, difference, bytes,
                          lw_c_get_size_constant(emitter, MAX(lw_c_get_size(pointer->element), 1)));
}
