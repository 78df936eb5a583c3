/* Implicit and explicit conversions (C17 6.3; OpenCL C 6.4), and their ranks in overloading. */
#include "frontend/c/sema/sema.h"

static lw_c_expression *decay_array(lw_c_sema *sema, lw_c_expression *array)
{
    lw_c_variable *root = lw_c_get_root_variable(array);
    if (root)
        root->is_address_taken = true;
    return lw_c_create_expression(sema, LW_C_ADDRESS,
                                  lw_c_get_pointer(&sema->types, array->type->element), array,
                                  array->location);
}

lw_c_expression *lw_c_convert_to_rvalue(lw_c_sema *sema, lw_c_expression *expression)
{
    if (!expression->is_lvalue)
        return expression;
    lw_c_type *type = expression->type;
    if (type->kind == LW_C_TYPE_ARRAY)
        return decay_array(sema, expression);
    if (expression->kind == LW_C_VARIABLE && expression->variable->constant)
        return lw_c_build_constant(sema, type->unqualified, expression->variable->constant->number,
                                   expression->location);
    if (G_UNLIKELY(type->kind == LW_C_TYPE_VOID))
        return lw_c_convert(sema, expression->left, sema->types.void_type);
    if (G_UNLIKELY(!type->unqualified->is_complete))
        return lw_c_reject(sema, expression->location, "use of the incomplete type '%s'",
                           lw_c_quote_type(sema, type));
    if (G_UNLIKELY(type->qualifiers.flags & LW_C_ATOMIC))
        return lw_c_reject(sema, expression->location,
                           "an atomic object can be read only by the atomic functions");
    return lw_c_create_expression(sema, LW_C_LOAD, type->unqualified, expression,
                                  expression->location);
}

/* In OpenCL C, true becomes all ones when it is widened to an integer vector. */
static lw_c_expression *convert_to_element(lw_c_sema *sema, lw_c_expression *value,
                                           lw_c_type *vector)
{
    if (value->type->kind == LW_C_TYPE_BOOL && sema->context->options.opencl_version)
        value = lw_c_build_unary(sema, LW_C_TOKEN_MINUS, value, value->location);
    return lw_c_convert(sema, value, vector->element);
}

lw_c_expression *lw_c_convert(lw_c_sema *sema, lw_c_expression *value, lw_c_type *type)
{
    type = type->unqualified;
    if (value->type == type || lw_c_is_error(value))
        return value;
    if (type->kind == LW_C_TYPE_VECTOR && value->type->kind != LW_C_TYPE_VECTOR) {
        value = convert_to_element(sema, value, type);
    } else if (value->kind == LW_C_CONSTANT) {
        lw_c_scalar from = lw_c_is_numeric(value->type) ? value->type->scalar : LW_C_ULONG;
        if (lw_c_is_numeric(type))
            return lw_c_build_constant(sema, type,
                                       lw_c_convert_number(value->number, from, type->scalar),
                                       value->location);
        if (type->kind == LW_C_TYPE_SAMPLER ||
            (type->kind != LW_C_TYPE_VOID && !value->number.bits))
            return lw_c_build_constant(sema, type, value->number, value->location);
    }
    return lw_c_create_expression(sema, LW_C_CONVERT, type, value, value->location);
}

/* A bit-field whose values all fit in an int is promoted to one, whatever its declared type. */
static bool is_narrow_bit_field(const lw_c_expression *value)
{
    const lw_c_expression *lvalue = value->left;
    return (value->kind == LW_C_LOAD || value->kind == LW_C_OLD_VALUE) &&
           lvalue->kind == LW_C_MEMBER && lvalue->member->is_bit_field &&
           lvalue->member->bit_count < 32 + lw_c_is_signed(value->type->scalar);
}

lw_c_expression *lw_c_promote_integer(lw_c_sema *sema, lw_c_expression *value)
{
    if (lw_c_is_integer(value->type) &&
        (value->type->scalar < LW_C_INT || is_narrow_bit_field(value)))
        return lw_c_convert(sema, value, lw_c_get_scalar(&sema->types, LW_C_INT));
    return value;
}

lw_c_expression *lw_c_promote_argument(lw_c_sema *sema, lw_c_expression *expression)
{
    lw_c_expression *value = lw_c_promote_integer(sema, lw_c_convert_to_rvalue(sema, expression));
    lw_c_scalar widest = lw_c_has_doubles(&sema->context->options) ? LW_C_DOUBLE : LW_C_FLOAT;
    return value->type->kind == LW_C_TYPE_FLOAT
               ? lw_c_convert(sema, value, lw_c_get_scalar(&sema->types, widest))
               : value;
}

bool lw_c_is_null_pointer(const lw_c_expression *value)
{
    const lw_c_type *type = value->type;
    return value->kind == LW_C_CONSTANT && !value->number.bits &&
           (lw_c_is_integer(type) ||
            (type->kind == LW_C_TYPE_POINTER && type->element->kind == LW_C_TYPE_VOID));
}

bool lw_c_space_contains(lw_c_space outer, lw_c_space inner)
{
    return outer == inner || (outer == LW_C_SPACE_GENERIC && inner != LW_C_SPACE_CONSTANT);
}

static lw_c_rank rank_pointer_conversion(const lw_c_type *from, const lw_c_type *to)
{
    if (!lw_c_space_contains(to->qualifiers.space, from->qualifiers.space))
        return LW_C_RANK_NONE;
    bool is_compatible = lw_c_are_compatible(from, to);
    if (!is_compatible && from->kind != LW_C_TYPE_VOID && to->kind != LW_C_TYPE_VOID)
        return LW_C_RANK_INCOMPATIBLE_POINTER;
    if (from->qualifiers.flags & ~to->qualifiers.flags & (LW_C_CONST | LW_C_VOLATILE))
        return LW_C_RANK_DISCARDS_QUALIFIERS;
    if (!is_compatible)
        return LW_C_RANK_CONVERSION;
    return from->qualifiers.space == to->qualifiers.space ? LW_C_RANK_EXACT : LW_C_RANK_PROMOTION;
}

lw_c_rank lw_c_rank_conversion(const lw_c_expression *value, const lw_c_type *type)
{
    const lw_c_type *from = value->type;
    if (from == type->unqualified)
        return LW_C_RANK_EXACT;
    if (lw_c_is_arithmetic(from) && lw_c_is_arithmetic(type)) {
        bool is_promotion = (from->scalar < LW_C_INT && type->scalar == LW_C_INT) ||
                            (from->scalar == LW_C_FLOAT && type->scalar == LW_C_DOUBLE);
        return is_promotion ? LW_C_RANK_PROMOTION : LW_C_RANK_CONVERSION;
    }
    bool is_valid;
    switch (type->kind) {
    case LW_C_TYPE_VECTOR:
        return lw_c_is_arithmetic(from) ? LW_C_RANK_SPLAT : LW_C_RANK_NONE;
    case LW_C_TYPE_POINTER:
        if (from->kind == LW_C_TYPE_POINTER && !lw_c_is_null_pointer(value))
            return rank_pointer_conversion(from->element, type->element);
        [[fallthrough]];
    case LW_C_TYPE_EVENT:
        is_valid = lw_c_is_null_pointer(value);
        break;
    case LW_C_TYPE_SAMPLER:
        is_valid = value->kind == LW_C_CONSTANT && lw_c_is_integer(from);
        break;
    default:
        is_valid = type->kind == LW_C_TYPE_BOOL && from->kind == LW_C_TYPE_POINTER;
    }
    return is_valid ? LW_C_RANK_CONVERSION : LW_C_RANK_NONE;
}

/* Warns if an integer constant has bits that neither a signed nor an unsigned `type` holds. */
static void check_truncation(lw_c_sema *sema, const lw_c_expression *value, const lw_c_type *type)
{
    if (value->kind != LW_C_CONSTANT || value->type->kind != LW_C_TYPE_INTEGER ||
        type->kind != LW_C_TYPE_INTEGER || lw_c_get_size(type) >= lw_c_get_size(value->type))
        return;
    int64_t number = (int64_t)value->number.bits;
    int64_t excess = number >> lw_c_get_scalar_bits(type->scalar);
    if (excess != 0 && excess != -1 && lw_c_is_signed(value->type->scalar))
        lw_c_report_warning(sema->context, value->location,
                            "implicit conversion to '%s' changes the value %" G_GINT64_FORMAT,
                            lw_c_quote_type(sema, type->unqualified), number);
}

static const char *explain_mismatch(const lw_c_type *from, const lw_c_type *to)
{
    if (from->kind == LW_C_TYPE_POINTER && to->kind == LW_C_TYPE_POINTER)
        return "changes the address space of the pointer";
    if (from->kind == LW_C_TYPE_VECTOR && to->kind == LW_C_TYPE_VECTOR)
        return "needs an explicit conversion, such as convert_T or as_T";
    return "is not an implicit conversion";
}

lw_c_expression *lw_c_convert_implicitly(lw_c_sema *sema, lw_c_expression *expression,
                                         lw_c_type *type, const char *action)
{
    lw_c_expression *value = lw_c_convert_to_rvalue(sema, expression);
    if (value->type == type->unqualified)
        return value;
    if (lw_c_is_error(value) || type->kind == LW_C_TYPE_ERROR)
        return sema->error;
    lw_c_rank rank = lw_c_rank_conversion(value, type);
    if (rank == LW_C_RANK_NONE)
        return lw_c_reject(
            sema, value->location, "%s '%s' to '%s' %s", action, lw_c_quote_type(sema, value->type),
            lw_c_quote_type(sema, type->unqualified), explain_mismatch(value->type, type));
    if (rank >= LW_C_RANK_DISCARDS_QUALIFIERS)
        lw_c_report_warning(
            sema->context, value->location, "%s '%s' to '%s' %s", action,
            lw_c_quote_type(sema, value->type), lw_c_quote_type(sema, type->unqualified),
            rank == LW_C_RANK_DISCARDS_QUALIFIERS ? "discards qualifiers"
                                                  : "converts between incompatible pointer types");
    check_truncation(sema, value, type);
    return lw_c_convert(sema, value, type);
}

lw_c_expression *lw_c_convert_to_condition(lw_c_sema *sema, lw_c_expression *expression)
{
    lw_c_expression *value = lw_c_convert_to_rvalue(sema, expression);
    if (!lw_c_is_arithmetic(value->type) && value->type->kind != LW_C_TYPE_POINTER &&
        !lw_c_is_error(value))
        return lw_c_reject(sema, value->location, "a condition must be a scalar, not '%s'",
                           lw_c_quote_type(sema, value->type));
    return lw_c_convert(sema, value, lw_c_get_scalar(&sema->types, LW_C_BOOL));
}

static bool is_valid_cast(const lw_c_expression *value, const lw_c_type *type)
{
    const lw_c_type *from = value->type;
    if (type->kind == LW_C_TYPE_VOID || lw_c_rank_conversion(value, type) != LW_C_RANK_NONE)
        return true;
    if (from->kind == LW_C_TYPE_POINTER && type->kind == LW_C_TYPE_POINTER)
        return lw_c_space_contains(from->element->qualifiers.space,
                                   type->element->qualifiers.space);
    return (from->kind == LW_C_TYPE_POINTER && lw_c_is_integer(type)) ||
           (type->kind == LW_C_TYPE_POINTER && lw_c_is_integer(from));
}

lw_c_expression *lw_c_build_cast(lw_c_sema *sema, lw_c_expression *expression, lw_c_type *type,
                                 lw_c_location location)
{
    lw_c_expression *value = lw_c_convert_to_rvalue(sema, expression);
    if (lw_c_is_error(value) || type->kind == LW_C_TYPE_ERROR)
        return sema->error;
    bool is_between_vectors = type->kind == LW_C_TYPE_VECTOR && value->type->kind == type->kind;
    if (is_between_vectors && !sema->context->options.opencl_version)
        return lw_c_build_reinterpretation(sema, value, type, location); /* as in GNU C */
    if (!is_valid_cast(value, type))
        return lw_c_reject(sema, location, "casting '%s' to '%s' %s",
                           lw_c_quote_type(sema, value->type), lw_c_quote_type(sema, type),
                           value->type->kind == type->kind && !lw_c_is_record(type)
                               ? explain_mismatch(value->type, type)
                               : "is not allowed");
    /* The cast ends the special promotion of a bit-field. */
    if (value->type == type->unqualified && lw_c_is_integer(type) && is_narrow_bit_field(value))
        return lw_c_create_expression(sema, LW_C_REINTERPRET, value->type, value, location);
    return lw_c_convert(sema, value, type);
}

lw_c_expression *lw_c_build_reinterpretation(lw_c_sema *sema, lw_c_expression *expression,
                                             lw_c_type *type, lw_c_location location)
{
    lw_c_expression *value = lw_c_convert_to_rvalue(sema, expression);
    const lw_c_type *from = value->type;
    type = type->unqualified;
    if (lw_c_is_error(value) || type->kind == LW_C_TYPE_ERROR)
        return sema->error;
    if (from->kind == LW_C_TYPE_POINTER && lw_c_get_size(type) == from->size)
        return lw_c_build_reinterpretation(sema, lw_c_convert(sema, value, sema->types.size), type,
                                           location);
    if (from->kind == LW_C_TYPE_BOOL)
        value = lw_c_convert(sema, value, lw_c_get_scalar(&sema->types, LW_C_UCHAR));
    if (!lw_c_is_numeric(from) || !lw_c_is_numeric(type) || type->kind == LW_C_TYPE_BOOL ||
        from->size != type->size)
        return lw_c_reject(sema, location, "cannot reinterpret '%s' (%u bytes) as '%s' (%u bytes)",
                           lw_c_quote_type(sema, from), from->size, lw_c_quote_type(sema, type),
                           type->size);
    if (value->kind == LW_C_CONSTANT && type->count == 1) {
        /* A signalling NaN does not survive as a number. */
        uint64_t bits = lw_c_encode_number(value->number, value->type->scalar);
        lw_c_number number = lw_c_decode_number(bits, type->scalar);
        if (lw_c_encode_number(number, type->scalar) == bits)
            return lw_c_build_constant(sema, type, number, location);
    }
    return lw_c_create_expression(sema, LW_C_REINTERPRET, type, value, location);
}
