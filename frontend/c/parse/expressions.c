/* Expressions, from postfix operators to the comma. Binary operators use precedence climbing. */
#include "frontend/c/parse/parser.h"

static lw_c_expression *parse_unary(lw_c_parser *parser);

lw_c_expression **lw_c_parse_arguments(lw_c_parser *parser, uint32_t *count)
{
    uint32_t start = parser->argument_stack.count;
    lw_c_location location = parser->token.location;
    if (parser->token.kind != LW_C_TOKEN_RIGHT_PAREN) {
        do {
            lw_c_expression *argument = lw_c_parse_assignment(parser);
            lw_list_push(&parser->context->arena, &parser->argument_stack, argument);
        } while (lw_c_accept(parser, LW_C_TOKEN_COMMA));
    }
    lw_c_expect(parser, LW_C_TOKEN_RIGHT_PAREN);
    *count = parser->argument_stack.count - start;
    if (*count > LW_C_MAX_PARAMETERS)
        lw_c_report_fatal(parser->context, LW_ERROR_LIMIT, location,
                          "a call has more than the limit of %u arguments", LW_C_MAX_PARAMETERS);
    parser->argument_stack.count = start;
    return *count ? parser->argument_stack.items + start : nullptr;
}

static lw_c_expression *parse_postfix_operators(lw_c_parser *parser, lw_c_expression *operand)
{
    lw_c_sema *sema = &parser->sema;
    for (;;) {
        lw_c_token_kind kind = parser->token.kind;
        lw_c_location location = parser->token.location;
        if (lw_c_accept(parser, LW_C_TOKEN_LEFT_BRACKET)) {
            lw_c_expression *index = lw_c_parse_expression(parser);
            lw_c_expect(parser, LW_C_TOKEN_RIGHT_BRACKET);
            operand = lw_c_build_subscript(sema, operand, index, location);
        } else if (kind == LW_C_TOKEN_DOT || kind == LW_C_TOKEN_ARROW) {
            lw_c_advance(parser);
            if (kind == LW_C_TOKEN_ARROW)
                operand = lw_c_build_dereference(sema, operand, location);
            location = parser->token.location;
            const lw_c_identifier *name = lw_c_expect_identifier(parser);
            operand = name ? lw_c_build_member(sema, operand, name, location) : sema->error;
        } else if (kind == LW_C_TOKEN_INCREMENT || kind == LW_C_TOKEN_DECREMENT) {
            lw_c_advance(parser);
            operand = lw_c_build_increment(sema, kind, true, operand, location);
        } else if (lw_c_accept(parser, LW_C_TOKEN_LEFT_PAREN)) {
            if (!lw_c_is_error(operand))
                operand = lw_c_reject(sema, location, "cannot call '%s', which is not a function",
                                      lw_c_quote_type(sema, operand->type));
            lw_c_skip_parenthesised(parser);
        } else {
            return operand;
        }
    }
}

static lw_c_expression *parse_compound_literal(lw_c_parser *parser, lw_c_type *type,
                                               lw_c_location location)
{
    lw_c_sema *sema = &parser->sema;
    lw_c_initialiser *initialiser = lw_c_parse_initialiser(parser, &type);
    bool is_opencl = parser->context->options.opencl_version;
    if (!sema->function && is_opencl && !type->qualifiers.space)
        type = lw_c_add_qualifiers(&sema->types, type, 0, LW_C_SPACE_CONSTANT);
    lw_c_variable *variable = lw_c_create_variable(sema, nullptr, type, location);
    variable->is_defined = true;
    variable->has_static_storage =
        !sema->function || (is_opencl && type->qualifiers.space > LW_C_SPACE_PRIVATE);
    lw_c_initialise_variable(sema, variable, initialiser);
    lw_c_expression *literal = lw_c_build_variable(sema, variable, location);
    if (!variable->has_static_storage)
        literal->kind = LW_C_COMPOUND_LITERAL;
    return parse_postfix_operators(parser, literal);
}

/* (float4)(a, b.xy, c), or with one scalar or vector a cast. The parenthesis is already read. */
static lw_c_expression *parse_vector_literal(lw_c_parser *parser, lw_c_type *type,
                                             lw_c_location location)
{
    uint32_t count;
    lw_c_expression **parts = lw_c_parse_arguments(parser, &count);
    return parse_postfix_operators(
        parser, count == 1 ? lw_c_build_cast(&parser->sema, parts[0], type, location)
                           : lw_c_build_vector(&parser->sema, type, parts, count, false, location));
}

static bool starts_type_in_parentheses(lw_c_parser *parser)
{
    return parser->token.kind == LW_C_TOKEN_LEFT_PAREN &&
           lw_c_starts_declaration(lw_c_peek(parser));
}

static lw_c_type *parse_type_in_parentheses(lw_c_parser *parser)
{
    lw_c_advance(parser);
    lw_c_type *type = lw_c_parse_type_name(parser);
    lw_c_expect(parser, LW_C_TOKEN_RIGHT_PAREN);
    return type;
}

static lw_c_expression *parse_operand(lw_c_parser *parser)
{
    lw_c_enter_syntax(parser);
    lw_c_expression *operand = parse_unary(parser);
    lw_c_leave_nesting(parser->context);
    return operand;
}

static lw_c_expression *parse_cast(lw_c_parser *parser)
{
    lw_c_location location = parser->token.location;
    lw_c_type *type = parse_type_in_parentheses(parser);
    if (parser->token.kind == LW_C_TOKEN_LEFT_BRACE)
        return parse_compound_literal(parser, type, location);
    if (type->kind == LW_C_TYPE_VECTOR && parser->context->options.opencl_version &&
        parser->token.kind == LW_C_TOKEN_LEFT_PAREN && !starts_type_in_parentheses(parser) &&
        lw_c_peek(parser)->kind != LW_C_TOKEN_LEFT_BRACE) {
        lw_c_advance(parser);
        return parse_vector_literal(parser, type, location);
    }
    return lw_c_build_cast(&parser->sema, parse_operand(parser), type, location);
}

/* sizeof, _Alignof and vec_step, of a type or of an expression that is not evaluated. */
static lw_c_expression *parse_type_query(lw_c_parser *parser)
{
    lw_c_sema *sema = &parser->sema;
    lw_c_token keyword = parser->token;
    lw_c_advance(parser);
    lw_c_type *type =
        starts_type_in_parentheses(parser) ? parse_type_in_parentheses(parser) : nullptr;
    uint32_t declared_alignment = 0;
    if (!type || parser->token.kind == LW_C_TOKEN_LEFT_BRACE) {
        const lw_c_expression *operand =
            type ? parse_compound_literal(parser, type, keyword.location) : parse_operand(parser);
        if (operand->kind == LW_C_MEMBER && operand->member->is_bit_field)
            return lw_c_reject(sema, keyword.location, "a bit-field has no size in bytes");
        type = operand->type;
        declared_alignment = operand->kind == LW_C_VARIABLE ? operand->variable->alignment : 0;
    }
    if (type->kind == LW_C_TYPE_ERROR)
        return sema->error;
    bool is_step = keyword.kind == LW_C_TOKEN_VEC_STEP;
    if (type->kind != LW_C_TYPE_VOID &&
        (is_step ? !lw_c_is_numeric(type) : !type->unqualified->is_complete))
        return lw_c_reject(sema, keyword.location, "cannot apply '%s' to the type '%s'",
                           keyword.identifier->text, lw_c_quote_type(sema, type));
    if (is_step)
        return lw_c_build_integer(sema, lw_c_get_scalar(&sema->types, LW_C_INT),
                                  type->count + (type->count == 3), keyword.location);
    return lw_c_build_integer(sema, sema->types.size,
                              keyword.kind == LW_C_TOKEN_SIZEOF
                                  ? lw_c_get_size(type)
                                  : MAX(lw_c_get_alignment(type), declared_alignment),
                              keyword.location);
}

static lw_c_expression *parse_prefix_operator(lw_c_parser *parser)
{
    lw_c_sema *sema = &parser->sema;
    lw_c_token_kind kind = parser->token.kind;
    lw_c_location location = parser->token.location;
    lw_c_advance(parser);
    lw_c_expression *operand = parse_operand(parser);
    switch (kind) {
    case LW_C_TOKEN_EXTENSION:
        return operand;
    case LW_C_TOKEN_AMPERSAND:
        return lw_c_build_address(sema, operand, location);
    case LW_C_TOKEN_STAR:
        return lw_c_build_dereference(sema, operand, location);
    case LW_C_TOKEN_INCREMENT:
    case LW_C_TOKEN_DECREMENT:
        return lw_c_build_increment(sema, kind, false, operand, location);
    default:
        return lw_c_build_unary(sema, kind, operand, location);
    }
}

static lw_c_expression *parse_unary(lw_c_parser *parser)
{
    switch (parser->token.kind) {
    case LW_C_TOKEN_EXTENSION:
    case LW_C_TOKEN_AMPERSAND:
    case LW_C_TOKEN_STAR:
    case LW_C_TOKEN_INCREMENT:
    case LW_C_TOKEN_DECREMENT:
    case LW_C_TOKEN_PLUS:
    case LW_C_TOKEN_MINUS:
    case LW_C_TOKEN_TILDE:
    case LW_C_TOKEN_EXCLAMATION:
        return parse_prefix_operator(parser);
    case LW_C_TOKEN_SIZEOF:
    case LW_C_TOKEN_ALIGNOF:
    case LW_C_TOKEN_VEC_STEP:
        return parse_type_query(parser);
    default:
        return starts_type_in_parentheses(parser)
                   ? parse_cast(parser)
                   : parse_postfix_operators(parser, lw_c_parse_primary(parser));
    }
}

static lw_c_expression *parse_binary(lw_c_parser *parser, unsigned min_precedence)
{
    lw_c_expression *left = parse_unary(parser);
    while (lw_c_precedences[parser->token.kind] >= min_precedence) {
        lw_c_token_kind kind = parser->token.kind;
        lw_c_location location = parser->token.location;
        lw_c_advance(parser);
        lw_c_expression *right = parse_binary(parser, lw_c_precedences[kind] + 1U);
        left = lw_c_build_binary(&parser->sema, kind, left, right, location);
    }
    return left;
}

static lw_c_expression *parse_conditional(lw_c_parser *parser)
{
    lw_c_enter_syntax(parser);
    lw_c_expression *result = parse_binary(parser, 1);
    lw_c_location location = parser->token.location;
    if (lw_c_accept(parser, LW_C_TOKEN_QUESTION)) {
        lw_c_expression *if_true =
            parser->token.kind == LW_C_TOKEN_COLON ? nullptr : lw_c_parse_expression(parser);
        lw_c_expect(parser, LW_C_TOKEN_COLON);
        lw_c_expression *if_false = parse_conditional(parser);
        result = lw_c_build_conditional(&parser->sema, result, if_true, if_false, location);
    }
    lw_c_leave_nesting(parser->context);
    return result;
}

lw_c_expression *lw_c_parse_assignment(lw_c_parser *parser)
{
    lw_c_expression *left = parse_conditional(parser);
    lw_c_token_kind kind = parser->token.kind;
    if (kind < LW_C_TOKEN_PIPE_ASSIGN || kind > LW_C_TOKEN_ASSIGN)
        return left;
    lw_c_location location = parser->token.location;
    lw_c_advance(parser);
    lw_c_enter_syntax(parser);
    lw_c_expression *right = lw_c_parse_assignment(parser);
    lw_c_leave_nesting(parser->context);
    return lw_c_build_assignment(&parser->sema, kind, left, right, location);
}

lw_c_expression *lw_c_parse_expression(lw_c_parser *parser)
{
    lw_c_expression *left = lw_c_parse_assignment(parser);
    while (parser->token.kind == LW_C_TOKEN_COMMA) {
        lw_c_location location = parser->token.location;
        lw_c_advance(parser);
        lw_c_expression *right = lw_c_parse_assignment(parser);
        left = lw_c_build_binary(&parser->sema, LW_C_TOKEN_COMMA, left, right, location);
    }
    return left;
}

int64_t lw_c_parse_integer_constant(lw_c_parser *parser, const char *role, int64_t min, int64_t max)
{
    lw_c_location location = parser->token.location;
    int64_t value;
    if (!lw_c_require_integer_constant(&parser->sema, parse_conditional(parser), role, &value))
        return min;
    if (value >= min && value <= max)
        return value;
    lw_c_report_error(parser->context, location,
                      "%s must be from %" G_GINT64_FORMAT " to %" G_GINT64_FORMAT
                      ", but is %" G_GINT64_FORMAT,
                      role, min, max, value);
    return min;
}
