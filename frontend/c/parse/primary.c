/* Primary expressions: names, calls, literals, statement expressions, and the built-ins that have a
 * syntax of their own. */
#include "frontend/c/parse/parser.h"

#include "frontend/c/sema/builtins.h"

lw_c_text lw_c_parse_strings(lw_c_parser *parser)
{
    lw_c_text text = {};
    lw_c_append_bytes(parser->context, &text, "", 0);
    if (parser->token.kind != LW_C_TOKEN_STRING)
        lw_c_report_expected(parser, "a string literal");
    for (; parser->token.kind == LW_C_TOKEN_STRING; lw_c_advance(parser))
        lw_c_append_string_value(parser->context, &text, &parser->token);
    return text;
}

static lw_c_expression *build_int(lw_c_parser *parser, int64_t value, lw_c_location location)
{
    return lw_c_build_integer(&parser->sema, lw_c_get_scalar(&parser->sema.types, LW_C_INT),
                              (uint64_t)value, location);
}

static bool names_function(const lw_c_token *token)
{
    return token->kind == LW_C_TOKEN_IDENTIFIER &&
           (!token->identifier->symbol || token->identifier->symbol->kind == LW_C_SYMBOL_FUNCTION);
}

/* There are no function pointers, so a function's name must be followed by a call. */
static lw_c_expression *parse_call(lw_c_parser *parser, lw_c_identifier *name,
                                   lw_c_location location)
{
    lw_c_sema *sema = &parser->sema;
    if (lw_c_accept(parser, LW_C_TOKEN_LEFT_PAREN)) {
        uint32_t count;
        lw_c_expression **arguments = lw_c_parse_arguments(parser, &count);
        return lw_c_build_call(sema, name, arguments, count, location);
    }
    if (name->symbol || lw_c_find_builtin(parser->context, name)) {
        lw_c_report_unsupported(parser->context, location,
                                "function pointers; '%s' can only be called", name->text);
    } else {
        lw_c_report_error(parser->context, location, "use of undeclared identifier '%s'%s",
                          name->text, lw_c_suggest_name(sema, name));
    }
    return sema->error;
}

static lw_c_expression *parse_name(lw_c_parser *parser)
{
    lw_c_token token = parser->token;
    const lw_c_symbol *symbol = token.identifier->symbol;
    if (symbol && symbol->kind == LW_C_SYMBOL_TYPEDEF) {
        lw_c_report_expected(parser, "an expression");
        return parser->sema.error;
    }
    lw_c_advance(parser);
    if (names_function(&token))
        return parse_call(parser, token.identifier, token.location);
    if (symbol->kind == LW_C_SYMBOL_VARIABLE)
        return lw_c_build_variable(&parser->sema, symbol->variable, token.location);
    return lw_c_build_constant(&parser->sema, symbol->value->type, symbol->value->number,
                               token.location);
}

/* GNU's ({ ... }) has the value of its last statement, if that is an expression. */
static lw_c_expression *parse_statement_expression(lw_c_parser *parser, lw_c_location location)
{
    lw_c_sema *sema = &parser->sema;
    if (!sema->function || parser->is_in_pragma) {
        lw_c_report_expected(parser, "an expression");
        return sema->error;
    }
    lw_c_open_scope(sema);
    lw_c_statement *statements = lw_c_parse_block_items(parser), **last = &statements;
    lw_c_close_scope(sema);
    while (*last && (*last)->next)
        last = &(*last)->next;
    lw_c_expression *result =
        lw_c_create_expression(sema, LW_C_STATEMENTS, sema->types.void_type, nullptr, location);
    if (*last && (*last)->kind == LW_C_EXPRESSION) {
        result->left = (*last)->expression;
        result->type = result->left->type;
        *last = nullptr;
    }
    result->statements = statements;
    return result;
}

static lw_c_expression *parse_parenthesised(lw_c_parser *parser)
{
    lw_c_location location = parser->token.location;
    lw_c_advance(parser);
    if (names_function(&parser->token) && lw_c_peek(parser)->kind == LW_C_TOKEN_RIGHT_PAREN) {
        lw_c_token name = parser->token;
        lw_c_advance(parser);
        lw_c_advance(parser);
        return parse_call(parser, name.identifier, name.location);
    }
    lw_c_expression *result = parser->token.kind == LW_C_TOKEN_LEFT_BRACE
                                  ? parse_statement_expression(parser, location)
                                  : lw_c_parse_expression(parser);
    lw_c_expect(parser, LW_C_TOKEN_RIGHT_PAREN);
    return result;
}

/* Returns the association's expression. A function's name gives null, and sets `*function`. */
static lw_c_expression *parse_association(lw_c_parser *parser, lw_c_identifier **function)
{
    lw_c_token_kind next =
        names_function(&parser->token) ? lw_c_peek(parser)->kind : LW_C_TOKEN_END;
    if (next != LW_C_TOKEN_COMMA && next != LW_C_TOKEN_RIGHT_PAREN)
        return lw_c_parse_assignment(parser);
    *function = lw_c_expect_identifier(parser);
    return nullptr;
}

static lw_c_expression *parse_generic_selection(lw_c_parser *parser, lw_c_location location)
{
    const lw_c_type *type =
        lw_c_convert_to_rvalue(&parser->sema, lw_c_parse_assignment(parser))->type;
    lw_c_expression *selected = nullptr;
    lw_c_identifier *selected_function = nullptr;
    bool has_match = false;
    while (lw_c_accept(parser, LW_C_TOKEN_COMMA)) {
        bool is_default = lw_c_accept(parser, LW_C_TOKEN_DEFAULT);
        const lw_c_type *association = is_default ? nullptr : lw_c_parse_type_name(parser);
        lw_c_expect(parser, LW_C_TOKEN_COLON);
        lw_c_identifier *function = nullptr;
        lw_c_expression *value = parse_association(parser, &function);
        if (!has_match && (is_default || (!association->qualifiers.flags &&
                                          lw_c_are_compatible(association, type)))) {
            selected = value;
            selected_function = function;
            has_match = !is_default;
        }
    }
    lw_c_expect(parser, LW_C_TOKEN_RIGHT_PAREN);
    if (selected_function)
        return parse_call(parser, selected_function, location);
    return selected ? selected
                    : lw_c_reject(&parser->sema, location, "no association matches the type '%s'",
                                  lw_c_quote_type(&parser->sema, type));
}

/* Evaluates (size_t)&((type *)0)->designator. */
static lw_c_expression *parse_offsetof(lw_c_parser *parser, lw_c_location location)
{
    lw_c_sema *sema = &parser->sema;
    lw_c_type *pointer = lw_c_get_pointer(&sema->types, lw_c_parse_type_name(parser));
    lw_c_expression *member = lw_c_build_dereference(
        sema, lw_c_build_constant(sema, pointer, (lw_c_number){}, location), location);
    lw_c_expect(parser, LW_C_TOKEN_COMMA);
    do {
        const lw_c_identifier *name = lw_c_expect_identifier(parser);
        member = name ? lw_c_build_member(sema, member, name, location) : sema->error;
        while (lw_c_accept(parser, LW_C_TOKEN_LEFT_BRACKET)) {
            member = lw_c_build_subscript(sema, member, lw_c_parse_expression(parser), location);
            lw_c_expect(parser, LW_C_TOKEN_RIGHT_BRACKET);
        }
    } while (lw_c_accept(parser, LW_C_TOKEN_DOT));
    return lw_c_convert(sema, lw_c_build_address(sema, member, location), sema->types.size);
}

static lw_c_expression *parse_operands_of_keyword(lw_c_parser *parser, lw_c_token_kind keyword,
                                                  lw_c_location location)
{
    lw_c_sema *sema = &parser->sema;
    if (keyword == LW_C_TOKEN_OFFSETOF)
        return parse_offsetof(parser, location);
    if (keyword == LW_C_TOKEN_TYPES_COMPATIBLE) {
        const lw_c_type *first = lw_c_parse_type_name(parser);
        lw_c_expect(parser, LW_C_TOKEN_COMMA);
        return build_int(parser, lw_c_are_compatible(first, lw_c_parse_type_name(parser)),
                         location);
    }
    lw_c_expression *operand = lw_c_convert_to_rvalue(sema, lw_c_parse_assignment(parser));
    if (keyword == LW_C_TOKEN_IS_CONSTANT)
        return build_int(parser, operand->kind == LW_C_CONSTANT, location);
    lw_c_expect(parser, LW_C_TOKEN_COMMA);
    if (keyword == LW_C_TOKEN_AS_TYPE)
        return lw_c_build_reinterpretation(sema, operand, lw_c_parse_type_name(parser), location);
    if (keyword == LW_C_TOKEN_CONVERT_VECTOR)
        return lw_c_build_explicit_conversion(sema, operand, lw_c_parse_type_name(parser), false, 0,
                                              location);
    int64_t condition = 0;
    lw_c_require_integer_constant(sema, operand, "the condition", &condition);
    lw_c_expression *if_true = lw_c_parse_assignment(parser);
    lw_c_expect(parser, LW_C_TOKEN_COMMA);
    lw_c_expression *if_false = lw_c_parse_assignment(parser);
    return condition ? if_true : if_false;
}

G_GNUC_NO_INLINE static lw_c_expression *parse_keyword_call(lw_c_parser *parser)
{
    lw_c_token_kind keyword = parser->token.kind;
    lw_c_location location = parser->token.location;
    lw_c_advance(parser);
    lw_c_expect(parser, LW_C_TOKEN_LEFT_PAREN);
    if (keyword == LW_C_TOKEN_GENERIC_SELECTION)
        return parse_generic_selection(parser, location);
    if (keyword == LW_C_TOKEN_SHUFFLE_VECTOR) {
        uint32_t count;
        lw_c_expression **arguments = lw_c_parse_arguments(parser, &count);
        return lw_c_build_shuffle(&parser->sema, arguments, count, location);
    }
    lw_c_expression *result = parse_operands_of_keyword(parser, keyword, location);
    lw_c_expect(parser, LW_C_TOKEN_RIGHT_PAREN);
    return result;
}

static lw_c_expression *build_literal(lw_c_parser *parser, const lw_c_token *token)
{
    lw_c_sema *sema = &parser->sema;
    switch (token->kind) {
    case LW_C_TOKEN_NUMBER:
        return lw_c_build_number_literal(sema, token);
    case LW_C_TOKEN_CHARACTER:
        return build_int(parser, lw_c_parse_character(parser->context, token), token->location);
    case LW_C_TOKEN_TRUE:
    case LW_C_TOKEN_FALSE:
        return lw_c_build_integer(sema, lw_c_get_scalar(&sema->types, LW_C_BOOL),
                                  token->kind == LW_C_TOKEN_TRUE, token->location);
    case LW_C_TOKEN_FUNCTION_NAME:
        return lw_c_build_string(sema, sema->function ? sema->function->name->text : "",
                                 sema->function ? sema->function->name->length : 0,
                                 token->location);
    default:
        lw_c_report_expected(parser, "an expression");
        return sema->error;
    }
}

lw_c_expression *lw_c_parse_primary(lw_c_parser *parser)
{
    lw_c_token_kind kind = parser->token.kind;
    if (kind == LW_C_TOKEN_IDENTIFIER)
        return parse_name(parser);
    if (kind == LW_C_TOKEN_LEFT_PAREN)
        return parse_parenthesised(parser);
    if (kind >= LW_C_TOKEN_GENERIC_SELECTION && kind <= LW_C_TOKEN_CONVERT_VECTOR)
        return parse_keyword_call(parser);
    if (kind == LW_C_TOKEN_STRING) {
        lw_c_location location = parser->token.location;
        lw_c_text text = lw_c_parse_strings(parser);
        return lw_c_build_string(&parser->sema, text.items, text.count, location);
    }
    lw_c_expression *literal = build_literal(parser, &parser->token);
    lw_c_advance(parser);
    return literal;
}
