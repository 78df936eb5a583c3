/* Vector expressions: component selection, literals, shuffles and convert_T. */
#include "frontend/c/sema/sema.h"

#include <string.h>

typedef struct {
    uint64_t components;
    unsigned count;
} selection;

static void add_component(selection *selected, unsigned index)
{
    selected->components |= (uint64_t)index << (LW_C_COMPONENT_BITS * selected->count++);
}

/* .lo, .hi, .even and .odd treat three components as four. */
static bool select_half(const char *name, unsigned vector_length, selection *selected)
{
    unsigned count = (vector_length + 1) / 2;
    bool is_interleaved = g_str_equal(name, "even") || g_str_equal(name, "odd");
    if (!is_interleaved && !g_str_equal(name, "lo") && !g_str_equal(name, "hi"))
        return false;
    for (unsigned i = 0; i < count; i++)
        add_component(selected,
                      is_interleaved ? 2 * i + (*name == 'o') : i + count * (*name == 'h'));
    return true;
}

static bool select_by_letters(const char *name, unsigned vector_length, selection *selected)
{
    bool is_numeric = *name == 's' || *name == 'S';
    const char *letters = is_numeric ? "0123456789abcdef" : strchr("xyzw", *name) ? "xyzw" : "rgba";
    for (name += is_numeric; *name; name++) {
        const char *match = strchr(letters, is_numeric ? g_ascii_tolower(*name) : *name);
        if (!match || match - letters >= vector_length || selected->count == LW_C_MAX_VECTOR_LENGTH)
            return false;
        add_component(selected, (unsigned)(match - letters));
    }
    return lw_c_is_vector_length(selected->count);
}

static lw_c_expression *create_swizzle(lw_c_sema *sema, lw_c_expression *vector, selection selected,
                                       lw_c_location location)
{
    if (vector->kind == LW_C_SWIZZLE) {
        selection composed = {};
        for (unsigned i = 0; i < selected.count; i++)
            add_component(
                &composed,
                lw_c_get_component(vector->components, lw_c_get_component(selected.components, i)));
        /* The fourth of three components is undefined, and must not be stored to. */
        bool has_padding = false;
        for (unsigned i = 0; i < selected.count; i++)
            has_padding |= lw_c_get_component(selected.components, i) >= vector->type->count;
        if (has_padding)
            vector = lw_c_convert_to_rvalue(sema, vector);
        else
            return create_swizzle(sema, vector->left, composed, location);
    }
    lw_c_type *type = lw_c_get_vector(&sema->types, vector->type->scalar, selected.count);
    type = lw_c_add_qualifiers(&sema->types, type, vector->type->qualifiers.flags,
                               vector->type->qualifiers.space);
    lw_c_expression *swizzle = lw_c_create_expression(sema, LW_C_SWIZZLE, type, vector, location);
    swizzle->is_lvalue = vector->is_lvalue;
    swizzle->components = selected.components;
    return swizzle;
}

lw_c_expression *lw_c_build_swizzle(lw_c_sema *sema, lw_c_expression *vector,
                                    const lw_c_identifier *name, lw_c_location location)
{
    selection selected = {};
    unsigned length = vector->type->count;
    if ((name->length == 1 || !select_half(name->text, length, &selected)) &&
        !select_by_letters(name->text, length, &selected))
        return lw_c_reject(sema, location, "'%s' does not select components of '%s'", name->text,
                           lw_c_quote_type(sema, vector->type->unqualified));
    return create_swizzle(sema, vector, selected, location);
}

lw_c_expression *lw_c_build_vector(lw_c_sema *sema, lw_c_type *type, lw_c_expression **parts,
                                   uint32_t count, bool fills_with_zero, lw_c_location location)
{
    type = type->unqualified;
    lw_c_expression **arguments = lw_arena_new(&sema->context->arena, lw_c_expression *,
                                               fills_with_zero ? count + type->count : count);
    uint32_t length = 0;
    for (uint32_t i = 0; i < count; i++) {
        lw_c_expression *part = lw_c_convert_to_rvalue(sema, parts[i]);
        if (part->type->kind != LW_C_TYPE_VECTOR)
            part = lw_c_convert_implicitly(sema, part, type->element, "converting");
        else if (part->type->scalar != type->scalar)
            part = lw_c_reject(sema, part->location, "'%s' cannot be a part of '%s'",
                               lw_c_quote_type(sema, part->type), lw_c_quote_type(sema, type));
        if (lw_c_is_error(part))
            return part;
        arguments[i] = part;
        length += part->type->count;
    }
    for (; fills_with_zero && length < type->count; length++)
        arguments[count++] = lw_c_build_constant(sema, type->element, (lw_c_number){}, location);
    if (length != type->count)
        return lw_c_reject(sema, location, "'%s' has %u components, but is given %u",
                           lw_c_quote_type(sema, type), type->count, length);
    if (count == 1)
        return arguments[0];
    lw_c_expression *vector = lw_c_create_expression(sema, LW_C_VECTOR, type, nullptr, location);
    vector->arguments = arguments;
    vector->argument_count = count;
    return vector;
}

/* Becomes (first = a, second = b, (T)(first.sI, second.sJ, ...)), with two temporaries. */
lw_c_expression *lw_c_build_shuffle(lw_c_sema *sema, lw_c_expression **arguments, uint32_t count,
                                    lw_c_location location)
{
    if (count < 4 || !lw_c_is_vector_length(count - 2) ||
        arguments[0]->type->kind != LW_C_TYPE_VECTOR ||
        arguments[0]->type->unqualified != arguments[1]->type->unqualified)
        return lw_c_reject(sema, location, "expected two vectors of one type, and 2 to 16 indices");
    const lw_c_type *type = arguments[0]->type;
    lw_c_expression *sources[2], *parts[LW_C_MAX_VECTOR_LENGTH];
    for (unsigned i = 0; i < 2; i++)
        sources[i] = lw_c_build_temporary(sema, lw_c_convert_to_rvalue(sema, arguments[i]));
    for (uint32_t i = 2; i < count; i++) {
        int64_t index;
        if (!lw_c_require_integer_constant(sema, arguments[i], "a shuffle index", &index))
            return sema->error;
        if (index < -1 || index >= 2 * type->count)
            return lw_c_reject(sema, arguments[i]->location, "the shuffle index is out of range");
        index = MAX(index, 0);
        lw_c_expression *source =
            lw_c_build_variable(sema, sources[index / type->count]->variable, location);
        parts[i - 2] = create_swizzle(sema, source, (selection){index % type->count, 1}, location);
    }
    lw_c_expression *result =
        lw_c_build_vector(sema, lw_c_get_vector(&sema->types, type->scalar, count - 2), parts,
                          count - 2, false, location);
    return lw_c_build_binary(
        sema, LW_C_TOKEN_COMMA,
        lw_c_build_binary(sema, LW_C_TOKEN_COMMA, sources[0], sources[1], location), result,
        location);
}

lw_c_expression *lw_c_build_explicit_conversion(lw_c_sema *sema, lw_c_expression *expression,
                                                lw_c_type *type, bool saturates, unsigned rounding,
                                                lw_c_location location)
{
    lw_c_expression *value = lw_c_convert_to_rvalue(sema, expression);
    if (lw_c_is_error(value) || type->kind == LW_C_TYPE_ERROR)
        return sema->error;
    if (!lw_c_is_numeric(value->type) || !lw_c_is_numeric(type) ||
        value->type->count != type->count)
        return lw_c_reject(sema, location, "cannot convert '%s' to '%s'",
                           lw_c_quote_type(sema, value->type), lw_c_quote_type(sema, type));
    if (value->type->kind == LW_C_TYPE_BOOL)
        value = lw_c_promote_integer(sema, value);
    if (!lw_c_has_float_elements(type) && !lw_c_has_float_elements(value->type))
        rounding = 0;
    if ((!saturates && !rounding) || value->type == type->unqualified)
        return lw_c_convert(sema, value, type);
    lw_c_expression *conversion =
        lw_c_create_expression(sema, LW_C_CONVERT, type->unqualified, value, location);
    conversion->saturates = saturates;
    conversion->rounding = rounding;
    return conversion;
}
