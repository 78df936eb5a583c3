/* Declarators. The syntax is inside out, so parsing collects a list of derivations (pointer to,
 * array of, function returning), which are then applied to the specifiers' type in order. */
#include "frontend/c/parse/parser.h"

typedef struct derivation {
    struct derivation *next;
    lw_c_type_kind kind;
    lw_c_qualifiers qualifiers;
    bool is_variadic;
    uint64_t length;
    lw_c_location location;
    LW_LIST(lw_c_variable *) parameters;
} derivation;

void lw_c_check_type_depth(lw_c_parser *parser, const lw_c_type *type, lw_c_location location)
{
    if (type->depth > LW_C_MAX_TYPE_DEPTH)
        lw_c_report_fatal(parser->context, LW_ERROR_LIMIT, location,
                          "the type nests deeper than the limit of %u levels", LW_C_MAX_TYPE_DEPTH);
}

lw_c_type *lw_c_make_array_type(lw_c_parser *parser, lw_c_type *element, uint64_t count,
                                lw_c_location location)
{
    if (element->kind == LW_C_TYPE_ERROR)
        return element;
    if (!element->unqualified->is_complete || element->kind == LW_C_TYPE_IMAGE ||
        element->kind == LW_C_TYPE_SAMPLER) {
        lw_c_report_error(parser->context, location, "an array cannot have elements of type '%s'",
                          lw_c_quote_type(&parser->sema, element));
        return parser->sema.types.error;
    }
    if (count != LW_C_UNKNOWN_LENGTH &&
        count > LW_C_MAX_OBJECT_BYTES / MAX(lw_c_get_size(element), 1))
        lw_c_report_fatal(parser->context, LW_ERROR_LIMIT, location,
                          "the array is larger than the limit of 1 GiB");
    return lw_c_get_array(&parser->sema.types, element, (uint32_t)count);
}

static derivation *create_derivation(lw_c_parser *parser, lw_c_type_kind kind)
{
    derivation *result = lw_c_new(parser->context, derivation);
    result->kind = kind;
    result->location = parser->token.location;
    return result;
}

static lw_c_variable *parse_parameter(lw_c_parser *parser)
{
    lw_c_specifiers specifiers;
    lw_c_declarator declarator;
    lw_c_parse_specifiers(parser, &specifiers);
    lw_c_parse_declarator(parser, &specifiers, &declarator);
    if (specifiers.storage_class && specifiers.storage_class != LW_C_TOKEN_REGISTER)
        lw_c_report_error(parser->context, declarator.location,
                          "a parameter cannot have a storage class");
    if (declarator.type->kind == LW_C_TYPE_VOID && !declarator.name)
        return nullptr;
    lw_c_variable *parameter = lw_c_declare_parameter(
        &parser->sema, &(lw_c_declaration){declarator.name, declarator.location, declarator.type,
                                           .alignment = declarator.attributes.alignment});
    parameter->type_spelling = specifiers.type_spelling;
    return parameter;
}

/* The opening parenthesis is already read. An empty list means (void), as in C23. */
static void parse_parameters(lw_c_parser *parser, derivation *function)
{
    lw_c_open_scope(&parser->sema);
    for (bool has_next = parser->token.kind != LW_C_TOKEN_RIGHT_PAREN; has_next;
         has_next = lw_c_accept(parser, LW_C_TOKEN_COMMA)) {
        if ((function->is_variadic = lw_c_accept(parser, LW_C_TOKEN_ELLIPSIS)))
            break;
        lw_c_variable *parameter = parse_parameter(parser);
        if (!parameter && function->parameters.count)
            lw_c_report_error(parser->context, parser->previous_end,
                              "'void' must be the only parameter");
        if (!parameter)
            break;
        if (function->parameters.count == LW_C_MAX_PARAMETERS)
            lw_c_report_fatal(parser->context, LW_ERROR_LIMIT, parameter->location,
                              "a function has more than the limit of %u parameters",
                              LW_C_MAX_PARAMETERS);
        lw_list_push(&parser->context->arena, &function->parameters, parameter);
    }
    lw_c_close_scope(&parser->sema);
    lw_c_expect(parser, LW_C_TOKEN_RIGHT_PAREN);
}

/* The opening bracket is already read. Qualifiers and `static` there only matter to optimisers. */
static uint64_t parse_array_length(lw_c_parser *parser)
{
    while (lw_c_accept(parser, LW_C_TOKEN_STATIC) ||
           lw_c_parse_qualifier(parser, &(lw_c_qualifiers){}))
        continue;
    uint64_t length = LW_C_UNKNOWN_LENGTH;
    if (parser->token.kind != LW_C_TOKEN_RIGHT_BRACKET) {
        length = (uint64_t)lw_c_parse_integer_constant(parser, "an array length", 0, INT64_MAX);
        length = MIN(length, LW_C_UNKNOWN_LENGTH - 1);
    }
    lw_c_expect(parser, LW_C_TOKEN_RIGHT_BRACKET);
    return length;
}

/* After an opening parenthesis: whether a declarator follows, and not a parameter list. */
static bool starts_nested_declarator(lw_c_parser *parser)
{
    const lw_c_token *next = lw_c_peek(parser);
    return next->kind != LW_C_TOKEN_RIGHT_PAREN && next->kind != LW_C_TOKEN_ELLIPSIS &&
           !lw_c_starts_declaration(next);
}

/* Returns the derivations in the order in which they apply: pointers from left to right, suffixes
 * from right to left, and then those inside parentheses. */
static derivation *parse_derivations(lw_c_parser *parser, lw_c_declarator *declarator)
{
    lw_c_enter_syntax(parser);
    derivation *first = nullptr, **tail = &first;
    lw_c_parse_attributes(parser, &declarator->attributes);
    for (; parser->token.kind == LW_C_TOKEN_STAR; tail = &(*tail)->next) {
        *tail = create_derivation(parser, LW_C_TYPE_POINTER);
        lw_c_advance(parser);
        do
            lw_c_parse_attributes(parser, &declarator->attributes);
        while (lw_c_parse_qualifier(parser, &(*tail)->qualifiers));
    }

    declarator->location = parser->token.location;
    if (parser->token.kind == LW_C_TOKEN_IDENTIFIER) {
        declarator->name = lw_c_expect_identifier(parser);
    } else if (parser->token.kind == LW_C_TOKEN_LEFT_PAREN && starts_nested_declarator(parser)) {
        lw_c_advance(parser);
        *tail = parse_derivations(parser, declarator);
        lw_c_expect(parser, LW_C_TOKEN_RIGHT_PAREN);
    }

    while (parser->token.kind == LW_C_TOKEN_LEFT_BRACKET ||
           parser->token.kind == LW_C_TOKEN_LEFT_PAREN) {
        derivation *suffix = create_derivation(parser, parser->token.kind == LW_C_TOKEN_LEFT_PAREN
                                                           ? LW_C_TYPE_FUNCTION
                                                           : LW_C_TYPE_ARRAY);
        lw_c_advance(parser);
        if (suffix->kind == LW_C_TYPE_ARRAY)
            suffix->length = parse_array_length(parser);
        else
            parse_parameters(parser, suffix);
        suffix->next = *tail;
        *tail = suffix;
    }
    lw_c_leave_nesting(parser->context);
    return first;
}

static lw_c_type *make_function_type(lw_c_parser *parser, lw_c_type *result,
                                     const derivation *suffix)
{
    lw_c_types *types = &parser->sema.types;
    if (result->kind == LW_C_TYPE_ARRAY || result->kind == LW_C_TYPE_FUNCTION) {
        lw_c_report_error(parser->context, suffix->location, "a function cannot return '%s'",
                          lw_c_format_type(types, result));
        result = types->error;
    }
    lw_c_type *function = lw_c_create_type(types, LW_C_TYPE_FUNCTION);
    function->element = result->unqualified;
    function->is_variadic = suffix->is_variadic;
    function->count = suffix->parameters.count;
    function->parameters = lw_arena_new(&parser->context->arena, lw_c_type *, function->count);
    for (uint32_t i = 0; i < function->count; i++)
        function->parameters[i] = suffix->parameters.items[i]->type->unqualified;
    return function;
}

static lw_c_type *make_pointer_type(lw_c_parser *parser, lw_c_type *pointee, const derivation *star)
{
    lw_c_types *types = &parser->sema.types;
    if (pointee->kind == LW_C_TYPE_FUNCTION)
        lw_c_report_unsupported(parser->context, star->location, "function pointers");
    else if (pointee->kind == LW_C_TYPE_IMAGE || pointee->kind == LW_C_TYPE_SAMPLER)
        lw_c_report_error(parser->context, star->location, "there are no pointers to '%s'",
                          lw_c_format_type(types, pointee));
    else if (pointee->kind != LW_C_TYPE_ERROR)
        return lw_c_get_qualified(types, lw_c_get_pointer(types, pointee), star->qualifiers);
    return types->error;
}

/* ext_vector_type and vector_size change the specifiers' type, wherever they stand. */
static lw_c_type *apply_vector_attributes(lw_c_parser *parser, lw_c_type *element,
                                          const lw_c_declarator *declarator)
{
    const lw_c_attributes *attributes = &declarator->attributes;
    if ((!attributes->vector_length && !attributes->vector_size) ||
        element->kind == LW_C_TYPE_ERROR)
        return element;
    bool is_number = element->kind == LW_C_TYPE_INTEGER || element->kind == LW_C_TYPE_FLOAT;
    uint32_t length = attributes->vector_length;
    if (!length && is_number && attributes->vector_size % element->size == 0)
        length = attributes->vector_size / element->size;
    if (is_number && length > 1 && lw_c_is_vector_length(length))
        return lw_c_get_qualified(&parser->sema.types,
                                  lw_c_get_vector(&parser->sema.types, element->scalar, length),
                                  element->qualifiers);
    lw_c_report_unsupported(parser->context, declarator->location,
                            "a vector that is not of 2, 3, 4, 8 or 16 numbers");
    return parser->sema.types.error;
}

void lw_c_parse_declarator(lw_c_parser *parser, const lw_c_specifiers *specifiers,
                           lw_c_declarator *declarator)
{
    *declarator = (lw_c_declarator){.attributes = specifiers->attributes};
    const derivation *step = parse_derivations(parser, declarator);
    lw_c_parse_attributes(parser, &declarator->attributes);
    lw_c_type *type = specifiers->type;
    if (!type) {
        lw_c_report_error(parser->context, declarator->location,
                          "__auto_type can only declare a variable with an initialiser");
        type = parser->sema.types.error;
    }
    for (type = apply_vector_attributes(parser, type, declarator); step; step = step->next) {
        declarator->parameters = step->parameters.items;
        if (step->kind == LW_C_TYPE_POINTER)
            type = make_pointer_type(parser, type, step);
        else if (step->kind == LW_C_TYPE_ARRAY)
            type = lw_c_make_array_type(parser, type, step->length, step->location);
        else
            type = make_function_type(parser, type, step);
        lw_c_check_type_depth(parser, type, step->location);
    }
    declarator->type = type;
}

lw_c_type *lw_c_parse_type_name(lw_c_parser *parser)
{
    lw_c_specifiers specifiers;
    lw_c_declarator declarator;
    lw_c_parse_specifiers(parser, &specifiers);
    lw_c_parse_declarator(parser, &specifiers, &declarator);
    if (declarator.name || specifiers.storage_class)
        lw_c_report_error(parser->context, declarator.location,
                          "a type name cannot have an identifier or a storage class");
    return declarator.type;
}
