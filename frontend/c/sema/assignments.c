/* Assignments, compound assignments, increments and decrements. */
#include "frontend/c/sema/sema.h"

static bool has_repeated_component(const lw_c_expression *swizzle)
{
    unsigned mask = 0;
    for (unsigned i = 0; i < swizzle->type->count; i++)
        mask |= 1U << lw_c_get_component(swizzle->components, i);
    return (unsigned)__builtin_popcount(mask) != swizzle->type->count;
}

/* Returns why `target` is not a modifiable lvalue, or null if it is one. */
static const char *find_modification_error(const lw_c_expression *target)
{
    const lw_c_type *type = target->type;
    if (!target->is_lvalue)
        return "it is not an lvalue";
    if (type->qualifiers.flags & LW_C_CONST || type->unqualified->has_const_member)
        return "it is const-qualified";
    if (type->qualifiers.space == LW_C_SPACE_CONSTANT)
        return "it is in the constant address space";
    if (type->qualifiers.flags & LW_C_ATOMIC)
        return "only the atomic functions can write it";
    if (type->kind == LW_C_TYPE_ARRAY || type->kind == LW_C_TYPE_IMAGE ||
        !type->unqualified->is_complete)
        return "objects of that type are not assignable";
    if (target->kind == LW_C_SWIZZLE && has_repeated_component(target))
        return "it repeats a component";
    return nullptr;
}

static bool check_modifiable(lw_c_sema *sema, const lw_c_expression *target, lw_c_location location)
{
    if (lw_c_is_error(target))
        return false;
    const char *reason = find_modification_error(target);
    if (reason) {
        lw_c_report_error(sema->context, location, "cannot modify an expression of type '%s': %s",
                          lw_c_quote_type(sema, target->type), reason);
        return false;
    }
    lw_c_variable *root = lw_c_get_root_variable(target);
    if (root)
        root->is_modified = true;
    return true;
}

/* target = (T)(target `operator` operand), where the target is evaluated once, after the operand.
 */
static lw_c_expression *build_update(lw_c_sema *sema, lw_c_token_kind operator,
                                     lw_c_expression *target, lw_c_expression *operand,
                                     lw_c_location location)
{
    lw_c_type *type = target->type->unqualified;
    lw_c_expression *old_value =
        lw_c_create_expression(sema, LW_C_OLD_VALUE, type, target, location);
    lw_c_expression *value = lw_c_build_binary(sema, operator, old_value, operand, location);
    if (lw_c_is_error(value))
        return value;
    value->evaluates_right_first = true;
    value = lw_c_convert_implicitly(sema, value, type, "assigning");
    if (lw_c_is_error(value))
        return value;
    lw_c_expression *update = lw_c_create_expression(sema, LW_C_UPDATE, type, target, location);
    update->right = value;
    return update;
}

lw_c_expression *lw_c_build_assignment(lw_c_sema *sema, lw_c_token_kind operator,
                                       lw_c_expression *target, lw_c_expression *value,
                                       lw_c_location location)
{
    if (!check_modifiable(sema, target, location))
        return sema->error;
    if (operator != LW_C_TOKEN_ASSIGN) {
        if (value->type->kind == LW_C_TYPE_POINTER || value->type->kind == LW_C_TYPE_ARRAY)
            return lw_c_reject(sema, location, "the right operand of '%s' cannot be a pointer",
                               lw_c_token_spellings[operator]);
        return build_update(sema, operator - LW_C_TOKEN_PIPE_ASSIGN + LW_C_TOKEN_PIPE, target,
                            value, location);
    }
    value = lw_c_convert_implicitly(sema, value, target->type, "assigning");
    if (lw_c_is_error(value))
        return value;
    lw_c_expression *assignment =
        lw_c_create_expression(sema, LW_C_ASSIGN, target->type->unqualified, target, location);
    assignment->right = value;
    return assignment;
}

lw_c_expression *lw_c_build_increment(lw_c_sema *sema, lw_c_token_kind operator, bool is_postfix,
                                      lw_c_expression *target, lw_c_location location)
{
    if (!check_modifiable(sema, target, location))
        return sema->error;
    lw_c_expression *one =
        lw_c_build_integer(sema, lw_c_get_scalar(&sema->types, LW_C_INT), 1, location);
    lw_c_expression *update =
        build_update(sema, operator == LW_C_TOKEN_INCREMENT ? LW_C_TOKEN_PLUS : LW_C_TOKEN_MINUS,
                     target, one, location);
    if (!lw_c_is_error(update))
        update->is_postfix = is_postfix;
    return update;
}
