/* Unary, binary and conditional operators, on scalars, vectors and pointers. */
#include "frontend/c/sema/sema.h"

/* What a comparison of two values of `type` gives. */
static lw_c_type *get_comparison_type(lw_c_sema *sema, const lw_c_type *type)
{
    if (type->kind != LW_C_TYPE_VECTOR)
        return lw_c_get_scalar(&sema->types, LW_C_INT);
    return lw_c_get_vector(&sema->types, lw_c_get_integer(lw_c_get_scalar_bits(type->scalar), true),
                           type->count);
}

lw_c_expression *lw_c_build_address(lw_c_sema *sema, lw_c_expression *lvalue,
                                    lw_c_location location)
{
    if (lw_c_is_error(lvalue))
        return lvalue;
    const char *obstruction = !lvalue->is_lvalue             ? "an rvalue"
                              : lvalue->kind == LW_C_SWIZZLE ? "a vector component"
                              : lvalue->kind == LW_C_MEMBER && lvalue->member->is_bit_field
                                  ? "a bit-field"
                              : lvalue->type->kind == LW_C_TYPE_IMAGE   ? "an image"
                              : lvalue->type->kind == LW_C_TYPE_SAMPLER ? "a sampler"
                                                                        : nullptr;
    if (obstruction)
        return lw_c_reject(sema, location, "cannot take the address of %s", obstruction);
    lw_c_variable *root = lw_c_get_root_variable(lvalue);
    if (root)
        root->is_address_taken = true;
    return lw_c_create_expression(sema, LW_C_ADDRESS, lw_c_get_pointer(&sema->types, lvalue->type),
                                  lvalue, location);
}

lw_c_expression *lw_c_build_unary(lw_c_sema *sema, lw_c_token_kind operator,
                                  lw_c_expression *operand, lw_c_location location)
{
    operand = lw_c_convert_to_rvalue(sema, operand);
    bool is_negation = operator == LW_C_TOKEN_EXCLAMATION;
    operand = is_negation && operand->type->kind != LW_C_TYPE_VECTOR
                  ? lw_c_convert_to_condition(sema, operand)
                  : lw_c_promote_integer(sema, operand);
    lw_c_type *type = operand->type;
    if (lw_c_is_error(operand))
        return operand;
    if (operator == LW_C_TOKEN_TILDE ? !lw_c_has_integer_elements(type) : !lw_c_is_numeric(type))
        return lw_c_reject(sema, location, "invalid operand to unary '%s': '%s'",
                           lw_c_token_spellings[operator], lw_c_quote_type(sema, type));
    if (operator == LW_C_TOKEN_PLUS)
        return operand;
    lw_c_type *result_type = is_negation ? get_comparison_type(sema, type) : type;
    if (operand->kind == LW_C_CONSTANT)
        return lw_c_build_constant(
            sema, result_type, lw_c_fold_unary(operator, type->scalar, operand->number), location);
    lw_c_expression *result =
        lw_c_create_expression(sema, LW_C_UNARY, result_type, operand, location);
    result->operator = operator;
    return result;
}

/* A scalar operand may be widened to a vector if that loses nothing but a literal's precision. */
static bool is_widenable(const lw_c_expression *scalar, const lw_c_type *vector)
{
    if (scalar->type->kind == LW_C_TYPE_FLOAT && !lw_c_has_float_elements(vector))
        return false;
    return scalar->kind == LW_C_CONSTANT || scalar->type->size <= vector->element->size ||
           lw_c_has_float_elements(vector) != lw_c_has_float_elements(scalar->type);
}

/* The usual arithmetic conversions. Returns the common type, or null if there is none. */
static lw_c_type *convert_operands(lw_c_sema *sema, lw_c_expression **left, lw_c_expression **right)
{
    lw_c_type *left_type = (*left)->type, *right_type = (*right)->type, *type;
    if (!lw_c_is_numeric(left_type) || !lw_c_is_numeric(right_type))
        return nullptr;
    if (left_type->count == 1 && right_type->count == 1) {
        *left = lw_c_promote_integer(sema, *left);
        *right = lw_c_promote_integer(sema, *right);
        type = (*left)->type->scalar > (*right)->type->scalar ? (*left)->type : (*right)->type;
    } else if (left_type->count == 1 || right_type->count == 1) {
        type = left_type->count > 1 ? left_type : right_type;
        if (!is_widenable(left_type->count > 1 ? *right : *left, type))
            return nullptr;
    } else {
        return left_type == right_type ? left_type : nullptr;
    }
    *left = lw_c_convert(sema, *left, type);
    *right = lw_c_convert(sema, *right, type);
    return type;
}

static lw_c_type *convert_shift_operands(lw_c_sema *sema, lw_c_expression **left,
                                         lw_c_expression **right)
{
    if (!lw_c_has_integer_elements((*left)->type) || !lw_c_has_integer_elements((*right)->type) ||
        ((*right)->type->count > 1 && (*right)->type->count != (*left)->type->count))
        return nullptr;
    *left = lw_c_promote_integer(sema, *left);
    *right = lw_c_convert(sema, lw_c_promote_integer(sema, *right), (*left)->type);
    return (*left)->type;
}

/* Converts two pointers, or a pointer and a null constant, to one type; returns it, or null. */
static lw_c_type *convert_pointer_operands(lw_c_sema *sema, lw_c_expression **left,
                                           lw_c_expression **right)
{
    lw_c_type *left_type = (*left)->type, *right_type = (*right)->type, *type;
    bool is_left_pointer = left_type->kind == LW_C_TYPE_POINTER;
    bool is_right_pointer = right_type->kind == LW_C_TYPE_POINTER;
    if (is_left_pointer && lw_c_is_null_pointer(*right)) {
        type = left_type;
    } else if (is_right_pointer && lw_c_is_null_pointer(*left)) {
        type = right_type;
    } else if (is_left_pointer && is_right_pointer) {
        lw_c_qualifiers first = left_type->element->qualifiers;
        lw_c_qualifiers second = right_type->element->qualifiers;
        lw_c_space space =
            lw_c_space_contains(first.space, second.space) ? first.space : second.space;
        if (!lw_c_space_contains(space, first.space))
            return nullptr;
        lw_c_type *pointee = lw_c_are_compatible(left_type->element, right_type->element)
                                 ? left_type->element
                                 : sema->types.void_type;
        type =
            lw_c_get_pointer(&sema->types, lw_c_add_qualifiers(&sema->types, pointee,
                                                               first.flags | second.flags, space));
    } else {
        return nullptr;
    }
    *left = lw_c_convert(sema, *left, type);
    *right = lw_c_convert(sema, *right, type);
    return type;
}

static lw_c_expression *create_binary(lw_c_sema *sema, lw_c_expression_kind kind, lw_c_type *type,
                                      lw_c_expression *left, lw_c_expression *right,
                                      lw_c_location location)
{
    lw_c_expression *result = lw_c_create_expression(sema, kind, type, left, location);
    result->right = right;
    return result;
}

/* `left` or `right` is a pointer. Returns null if the operands are invalid. */
static lw_c_expression *build_pointer_arithmetic(lw_c_sema *sema, lw_c_token_kind operator,
                                                 lw_c_expression *left, lw_c_expression *right,
                                                 lw_c_location location)
{
    if (left->type->kind != LW_C_TYPE_POINTER)
        return operator == LW_C_TOKEN_PLUS
                   ? build_pointer_arithmetic(sema, operator, right, left, location)
                   : nullptr;
    const lw_c_type *pointee = left->type->element;
    lw_c_type *difference = sema->types.pointer_difference;
    if (!pointee->unqualified->is_complete && pointee->kind != LW_C_TYPE_VOID)
        return lw_c_reject(sema, location, "arithmetic on a pointer to the incomplete type '%s'",
                           lw_c_quote_type(sema, pointee));
    if (lw_c_is_integer(right->type)) {
        right = lw_c_convert(sema, right, difference);
        if (operator == LW_C_TOKEN_MINUS)
            right = lw_c_build_unary(sema, operator, right, location);
        return create_binary(sema, LW_C_POINTER_OFFSET, left->type, left, right, location);
    }
    if (operator == LW_C_TOKEN_PLUS || right->type->kind != LW_C_TYPE_POINTER ||
        !lw_c_are_compatible(pointee, right->type->element) ||
        !convert_pointer_operands(sema, &left, &right))
        return nullptr;
    return create_binary(sema, LW_C_POINTER_DIFFERENCE, difference, left, right, location);
}

/* Converts the operands and returns their type, or null if they are invalid. */
static lw_c_type *check_operands(lw_c_sema *sema, lw_c_token_kind operator, lw_c_expression **left,
                                 lw_c_expression **right)
{
    if (lw_c_is_shift(operator))
        return convert_shift_operands(sema, left, right);
    if (lw_c_is_logical(operator) && (*left)->type->kind != LW_C_TYPE_VECTOR &&
        (*right)->type->kind != LW_C_TYPE_VECTOR) {
        *left = lw_c_convert_to_condition(sema, *left);
        *right = lw_c_convert_to_condition(sema, *right);
        return lw_c_get_scalar(&sema->types, LW_C_BOOL);
    }
    lw_c_type *type = convert_operands(sema, left, right);
    if (!type && lw_c_is_comparison(operator))
        return convert_pointer_operands(sema, left, right);
    bool needs_integers = operator == LW_C_TOKEN_PERCENT ||
                          (operator >= LW_C_TOKEN_PIPE && operator <= LW_C_TOKEN_AMPERSAND);
    return type && needs_integers && lw_c_has_float_elements(type) ? nullptr : type;
}

/* Returns null unless the result is a constant. */
static lw_c_expression *fold_binary(lw_c_sema *sema, lw_c_token_kind operator, lw_c_type *type,
                                    const lw_c_expression *left, const lw_c_expression *right)
{
    if (left->kind != LW_C_CONSTANT || !lw_c_is_numeric(left->type))
        return nullptr;
    lw_c_number number = left->number;
    bool is_short_circuited =
        lw_c_is_logical(operator) && !number.bits == (operator == LW_C_TOKEN_LOGICAL_AND);
    if (is_short_circuited ||
        (right->kind == LW_C_CONSTANT &&
         lw_c_fold_binary(operator, left->type->scalar, &number, right->number)))
        return lw_c_build_constant(sema, type, number, left->location);
    return nullptr;
}

lw_c_expression *lw_c_build_binary(lw_c_sema *sema, lw_c_token_kind operator, lw_c_expression *left,
                                   lw_c_expression *right, lw_c_location location)
{
    left = lw_c_convert_to_rvalue(sema, left);
    right = lw_c_convert_to_rvalue(sema, right);
    if (lw_c_is_error(left) || lw_c_is_error(right))
        return sema->error;
    const lw_c_type *left_type = left->type, *right_type = right->type;
    lw_c_expression *result = nullptr;
    lw_c_type *type;
    if (operator == LW_C_TOKEN_COMMA) {
        result = create_binary(sema, LW_C_BINARY, right->type, left, right, location);
    } else if ((operator == LW_C_TOKEN_PLUS || operator == LW_C_TOKEN_MINUS) &&
               (left_type->kind == LW_C_TYPE_POINTER || right_type->kind == LW_C_TYPE_POINTER)) {
        result = build_pointer_arithmetic(sema, operator, left, right, location);
    } else if ((type = check_operands(sema, operator, &left, &right))) {
        if (lw_c_is_error(left) || lw_c_is_error(right))
            return sema->error;
        if (lw_c_is_logical(operator) || lw_c_is_comparison(operator))
            type = get_comparison_type(sema, type);
        if ((result = fold_binary(sema, operator, type, left, right)))
            return result;
        result = create_binary(sema, LW_C_BINARY, type, left, right, location);
        result->may_contract = sema->allows_contraction;
    }
    if (!result)
        return lw_c_reject(sema, location, "invalid operands to binary '%s': '%s' and '%s'",
                           lw_c_token_spellings[operator], lw_c_quote_type(sema, left_type),
                           lw_c_quote_type(sema, right_type));
    result->operator = operator;
    return result;
}

/* With a vector condition, ?: is select(): it picks by each component's most significant bit. */
static lw_c_type *convert_selected_operands(lw_c_sema *sema, const lw_c_type *condition,
                                            lw_c_expression **left, lw_c_expression **right)
{
    lw_c_type *type;
    if (lw_c_is_arithmetic((*left)->type) && lw_c_is_arithmetic((*right)->type)) {
        lw_c_scalar scalar = MAX((*left)->type->scalar, (*right)->type->scalar);
        type = lw_c_get_vector(&sema->types, MAX(scalar, LW_C_CHAR), condition->count);
        *left = lw_c_convert(sema, *left, type);
        *right = lw_c_convert(sema, *right, type);
    } else {
        type = convert_operands(sema, left, right);
    }
    return type && lw_c_has_integer_elements(condition) && type->count == condition->count &&
                   type->size == condition->size
               ? type
               : nullptr;
}

static lw_c_type *convert_branches(lw_c_sema *sema, lw_c_expression **left, lw_c_expression **right)
{
    lw_c_type *type = convert_operands(sema, left, right);
    if (type || (type = convert_pointer_operands(sema, left, right)))
        return type;
    if ((*left)->type->kind == LW_C_TYPE_VOID || (*right)->type->kind == LW_C_TYPE_VOID) {
        *left = lw_c_convert(sema, *left, sema->types.void_type);
        *right = lw_c_convert(sema, *right, sema->types.void_type);
    }
    return (*left)->type == (*right)->type ? (*left)->type : nullptr;
}

lw_c_expression *lw_c_build_conditional(lw_c_sema *sema, lw_c_expression *condition,
                                        lw_c_expression *if_true, lw_c_expression *if_false,
                                        lw_c_location location)
{
    condition = lw_c_convert_to_rvalue(sema, condition);
    if (!if_true &&
        (lw_c_is_numeric(condition->type) || condition->type->kind == LW_C_TYPE_POINTER) &&
        condition->kind != LW_C_CONSTANT) {
        lw_c_expression *temporary = lw_c_build_temporary(sema, condition);
        if_true = lw_c_build_variable(sema, temporary->variable, location);
        condition = lw_c_convert_to_rvalue(sema, temporary);
    }
    if_true = lw_c_convert_to_rvalue(sema, if_true ? if_true : condition);
    if_false = lw_c_convert_to_rvalue(sema, if_false);
    bool is_select = condition->type->kind == LW_C_TYPE_VECTOR;
    if (!is_select)
        condition = lw_c_convert_to_condition(sema, condition);
    if (lw_c_is_error(condition) || lw_c_is_error(if_true) || lw_c_is_error(if_false))
        return sema->error;

    const lw_c_type *true_type = if_true->type, *false_type = if_false->type;
    lw_c_type *type = is_select
                          ? convert_selected_operands(sema, condition->type, &if_true, &if_false)
                          : convert_branches(sema, &if_true, &if_false);
    if (!type)
        return lw_c_reject(sema, location, "invalid operands to '?:': '%s', '%s' and '%s'",
                           lw_c_quote_type(sema, condition->type), lw_c_quote_type(sema, true_type),
                           lw_c_quote_type(sema, false_type));
    if (condition->kind == LW_C_CONSTANT)
        return condition->number.bits ? if_true : if_false;
    lw_c_expression *result =
        create_binary(sema, LW_C_CONDITIONAL, type, if_true, if_false, location);
    result->condition = condition;
    return result;
}
