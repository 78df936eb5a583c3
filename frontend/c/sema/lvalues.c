/* Expressions that designate objects: variables, literals, dereferences, subscripts and members. */
#include "frontend/c/sema/sema.h"

static lw_c_expression *create_lvalue(lw_c_sema *sema, lw_c_expression_kind kind, lw_c_type *type,
                                      lw_c_expression *left, lw_c_location location)
{
    lw_c_expression *lvalue = lw_c_create_expression(sema, kind, type, left, location);
    lvalue->is_lvalue = type->kind != LW_C_TYPE_ERROR;
    return lvalue;
}

lw_c_variable *lw_c_create_variable(lw_c_sema *sema, const lw_c_identifier *name, lw_c_type *type,
                                    lw_c_location location)
{
    lw_c_space default_space =
        sema->context->options.opencl_version ? LW_C_SPACE_PRIVATE : LW_C_SPACE_GLOBAL;
    lw_c_variable *variable = lw_c_new(sema->context, lw_c_variable);
    variable->name = name;
    variable->type =
        type->qualifiers.space ? type : lw_c_add_qualifiers(&sema->types, type, 0, default_space);
    variable->location = location;
    variable->owner = sema->function;
    return variable;
}

lw_c_expression *lw_c_build_variable(lw_c_sema *sema, lw_c_variable *variable,
                                     lw_c_location location)
{
    lw_c_expression *lvalue = create_lvalue(sema, LW_C_VARIABLE, variable->type, nullptr, location);
    lvalue->variable = variable;
    return lvalue;
}

lw_c_expression *lw_c_build_string(lw_c_sema *sema, const char *text, uint32_t length,
                                   lw_c_location location)
{
    lw_c_types *types = &sema->types;
    lw_c_space space =
        sema->context->options.opencl_version ? LW_C_SPACE_CONSTANT : LW_C_SPACE_GLOBAL;
    lw_c_type *element = lw_c_add_qualifiers(types, types->plain_char, 0, space);
    lw_c_variable *variable =
        lw_c_create_variable(sema, nullptr, lw_c_get_array(types, element, length + 1), location);
    variable->has_static_storage = variable->is_defined = variable->is_string = true;
    variable->data = lw_c_new(sema->context, lw_c_data);
    variable->data->size = length + 1;
    variable->data->bytes = lw_arena_copy(&sema->context->arena, text, length + 1);
    return lw_c_build_variable(sema, variable, location);
}

lw_c_expression *lw_c_build_temporary(lw_c_sema *sema, lw_c_expression *value)
{
    lw_c_variable *variable = lw_c_create_variable(sema, nullptr, value->type, value->location);
    variable->initialiser = lw_c_new(sema->context, lw_c_initialiser);
    lw_list_push(&sema->context->arena, &variable->initialiser->entries,
                 (lw_c_initialiser_entry){.type = value->type, .value = value});
    lw_c_expression *literal = lw_c_build_variable(sema, variable, value->location);
    literal->kind = LW_C_COMPOUND_LITERAL;
    return literal;
}

lw_c_expression *lw_c_build_dereference(lw_c_sema *sema, lw_c_expression *pointer,
                                        lw_c_location location)
{
    pointer = lw_c_convert_to_rvalue(sema, pointer);
    if (pointer->type->kind == LW_C_TYPE_POINTER)
        return create_lvalue(sema, LW_C_DEREFERENCE, pointer->type->element, pointer, location);
    return lw_c_is_error(pointer)
               ? pointer
               : lw_c_reject(sema, location, "cannot dereference '%s', which is not a pointer",
                             lw_c_quote_type(sema, pointer->type));
}

/* An element of an array or vector. The array does not decay, so its address is not taken. */
static lw_c_expression *build_element(lw_c_sema *sema, lw_c_expression *base,
                                      lw_c_expression *index, lw_c_location location)
{
    lw_c_type *element = base->type->element;
    if (base->type->kind == LW_C_TYPE_VECTOR && base->kind == LW_C_SWIZZLE)
        base = lw_c_convert_to_rvalue(sema, base);
    if (base->type->kind == LW_C_TYPE_VECTOR && base->is_lvalue)
        element = lw_c_add_qualifiers(&sema->types, element, base->type->qualifiers.flags,
                                      base->type->qualifiers.space);
    lw_c_expression *result = lw_c_create_expression(sema, LW_C_ELEMENT, element, base, location);
    result->is_lvalue = base->is_lvalue;
    result->right = lw_c_convert(sema, index, sema->types.pointer_difference);
    return result;
}

lw_c_expression *lw_c_build_subscript(lw_c_sema *sema, lw_c_expression *base,
                                      lw_c_expression *index, lw_c_location location)
{
    if (lw_c_is_error(base) || lw_c_is_error(index))
        return sema->error;
    if (lw_c_is_integer(base->type) && !lw_c_is_numeric(index->type))
        return lw_c_build_subscript(sema, index, base, location);
    lw_c_type_kind kind = base->type->kind;
    if (kind != LW_C_TYPE_ARRAY && kind != LW_C_TYPE_VECTOR && kind != LW_C_TYPE_POINTER)
        return lw_c_reject(sema, location, "'%s' is not an array, a pointer or a vector",
                           lw_c_quote_type(sema, base->type));
    if (!lw_c_is_integer(index->type))
        return lw_c_reject(sema, index->location, "a subscript must be an integer, not '%s'",
                           lw_c_quote_type(sema, index->type));
    if (kind != LW_C_TYPE_POINTER)
        return build_element(sema, base, lw_c_convert_to_rvalue(sema, index), location);
    return lw_c_build_dereference(
        sema, lw_c_build_binary(sema, LW_C_TOKEN_PLUS, base, index, location), base->location);
}

const lw_c_member *lw_c_find_member(const lw_c_type *record, const lw_c_identifier *name)
{
    for (uint32_t i = 0; i < record->unqualified->members.count; i++) {
        const lw_c_member *member = &record->unqualified->members.items[i];
        if (member->name ? member->name == name
                         : lw_c_is_record(member->type) && lw_c_find_member(member->type, name))
            return member;
    }
    return nullptr;
}

lw_c_expression *lw_c_build_member(lw_c_sema *sema, lw_c_expression *base,
                                   const lw_c_identifier *name, lw_c_location location)
{
    if (base->type->kind == LW_C_TYPE_VECTOR)
        return lw_c_build_swizzle(sema, base, name, location);
    if (lw_c_is_error(base))
        return base;
    const lw_c_member *member =
        lw_c_is_record(base->type) ? lw_c_find_member(base->type, name) : nullptr;
    if (!member)
        return lw_c_reject(sema, location, "'%s' has no member named '%s'%s",
                           lw_c_quote_type(sema, base->type->unqualified), name->text,
                           base->type->kind == LW_C_TYPE_POINTER ? "; did you mean to use '->'?"
                                                                 : "");
    if (!base->is_lvalue)
        base = lw_c_build_temporary(sema, base);
    lw_c_qualifiers outer = base->type->qualifiers;
    lw_c_expression *result =
        create_lvalue(sema, LW_C_MEMBER,
                      lw_c_add_qualifiers(&sema->types, member->type,
                                          outer.flags & (LW_C_CONST | LW_C_VOLATILE), outer.space),
                      base, location);
    result->member = member;
    return member->name ? result : lw_c_build_member(sema, result, name, location);
}
