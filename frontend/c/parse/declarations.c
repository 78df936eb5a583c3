/* Declarations, function definitions and the translation unit. */
#include "frontend/c/parse/parser.h"

void lw_c_parse_static_assertion(lw_c_parser *parser)
{
    lw_c_location location = parser->token.location;
    lw_c_advance(parser);
    lw_c_expect(parser, LW_C_TOKEN_LEFT_PAREN);
    int64_t condition = lw_c_parse_integer_constant(parser, "an assertion", INT64_MIN, INT64_MAX);
    const char *message =
        lw_c_accept(parser, LW_C_TOKEN_COMMA) ? lw_c_parse_strings(parser).items : "";
    if (!condition)
        lw_c_report_error(parser->context, location, "static assertion failed%s%s",
                          *message ? ": " : "", message);
    lw_c_expect(parser, LW_C_TOKEN_RIGHT_PAREN);
    lw_c_expect(parser, LW_C_TOKEN_SEMICOLON);
}

static lw_c_declaration describe_declaration(const lw_c_parser *parser,
                                             const lw_c_specifiers *specifiers,
                                             const lw_c_declarator *declarator)
{
    return (lw_c_declaration){
        .name = declarator->name,
        .location = declarator->location,
        .type = declarator->type,
        .storage_class = specifiers->storage_class,
        .is_inline = specifiers->is_inline,
        .is_kernel = specifiers->is_kernel,
        .is_overloadable = declarator->attributes.is_overloadable,
        .has_initialiser = parser->token.kind == LW_C_TOKEN_ASSIGN,
        .alignment = declarator->attributes.alignment,
        .kernel_attributes = declarator->attributes.kernel,
    };
}

static void bind_parameters(lw_c_sema *sema, lw_c_function *function, lw_c_variable **parameters)
{
    function->parameters = parameters;
    for (uint32_t i = 0; i < function->type->count; i++) {
        lw_c_variable *parameter = parameters[i];
        parameter->owner = function;
        if (!parameter->type->unqualified->is_complete)
            lw_c_report_error(sema->context, parameter->location,
                              "a parameter has the incomplete type '%s'",
                              lw_c_quote_type(sema, parameter->type));
        if (function->is_kernel)
            lw_c_check_kernel_parameter(sema, parameter);
        if (parameter->name)
            lw_c_add_symbol(sema, LW_C_SYMBOL_VARIABLE, (lw_c_identifier *)parameter->name,
                            parameter->location)
                ->variable = parameter;
    }
}

static void parse_function_definition(lw_c_parser *parser, lw_c_function *function,
                                      const lw_c_declarator *declarator)
{
    lw_c_sema *sema = &parser->sema;
    const lw_c_type *result = declarator->type->element;
    if (function->body)
        lw_c_report_conflict(sema, "redefinition of", function->name, declarator->location,
                             function->location);
    if (declarator->type->count && !declarator->parameters) {
        lw_c_report_expected(parser, "a parameter list");
        return;
    }
    if (!result->is_complete && result->kind != LW_C_TYPE_VOID)
        lw_c_report_error(parser->context, declarator->location,
                          "the result has the incomplete type '%s'", lw_c_quote_type(sema, result));
    function->location = declarator->location;
    function->body = lw_c_create_statement(parser, LW_C_BLOCK);
    lw_list_push(&parser->context->arena, &sema->functions, function);

    sema->function = function;
    lw_c_open_scope(sema);
    bind_parameters(sema, function, declarator->parameters);
    function->body->body = lw_c_parse_block_items(parser);
    lw_c_close_scope(sema);
    sema->function = nullptr;

    while (parser->labels.count) {
        const lw_c_label *label = lw_list_pop(&parser->labels);
        if (!label->is_defined)
            lw_c_report_error(parser->context, label->location, "use of undeclared label '%s'",
                              label->name->text);
    }
}

/* __auto_type takes its type from the initialiser, so the name enters its scope only after that. */
static lw_c_variable *parse_inferred_variable(lw_c_parser *parser,
                                              const lw_c_specifiers *specifiers)
{
    lw_c_sema *sema = &parser->sema;
    lw_c_declarator declarator = {.location = parser->token.location};
    declarator.name = lw_c_expect_identifier(parser);
    lw_c_declaration declaration = describe_declaration(parser, specifiers, &declarator);
    lw_c_expect(parser, LW_C_TOKEN_ASSIGN);
    lw_c_expression *value = lw_c_convert_to_rvalue(sema, lw_c_parse_assignment(parser));
    if (!declarator.name)
        return nullptr;
    declaration.type = lw_c_add_qualifiers(&sema->types, value->type, specifiers->qualifiers.flags,
                                           specifiers->qualifiers.space);
    lw_c_variable *variable = lw_c_declare_variable(sema, &declaration);
    if (variable->type->kind != LW_C_TYPE_ERROR)
        lw_c_initialise_variable(sema, variable,
                                 lw_c_build_temporary(sema, value)->variable->initialiser);
    return variable;
}

static lw_c_variable *parse_variable(lw_c_parser *parser, const lw_c_declaration *declaration)
{
    if (declaration->is_kernel)
        lw_c_report_error(parser->context, declaration->location,
                          "only a function can be a kernel");
    lw_c_variable *variable = lw_c_declare_variable(&parser->sema, declaration);
    if (lw_c_accept(parser, LW_C_TOKEN_ASSIGN)) {
        lw_c_type *type = variable->type;
        lw_c_initialiser *initialiser = lw_c_parse_initialiser(parser, &type);
        variable->type = type;
        lw_c_initialise_variable(&parser->sema, variable, initialiser);
    }
    return variable;
}

/* Returns the variable that it declares, or null. Sets `*has_ended` after a function's body. */
static lw_c_variable *parse_init_declarator(lw_c_parser *parser, const lw_c_specifiers *specifiers,
                                            bool *has_ended)
{
    if (!specifiers->type)
        return parse_inferred_variable(parser, specifiers);
    lw_c_declarator declarator;
    lw_c_parse_declarator(parser, specifiers, &declarator);
    if (!declarator.name) {
        lw_c_report_expected(parser, "an identifier");
        return nullptr;
    }
    lw_c_declaration declaration = describe_declaration(parser, specifiers, &declarator);
    if (specifiers->storage_class == LW_C_TOKEN_TYPEDEF) {
        lw_c_declare_typedef(&parser->sema, &declaration);
    } else if (declarator.type->kind == LW_C_TYPE_FUNCTION) {
        lw_c_function *function = lw_c_declare_function(&parser->sema, &declaration);
        *has_ended = parser->token.kind == LW_C_TOKEN_LEFT_BRACE && !parser->sema.function;
        if (*has_ended)
            parse_function_definition(parser, function, &declarator);
    } else {
        return parse_variable(parser, &declaration);
    }
    return nullptr;
}

lw_c_statement **lw_c_parse_declaration(lw_c_parser *parser, lw_c_statement **tail)
{
    lw_c_specifiers specifiers;
    lw_c_parse_specifiers(parser, &specifiers);
    if (lw_c_accept(parser, LW_C_TOKEN_SEMICOLON))
        return tail;
    do {
        bool has_ended = false;
        lw_c_variable *variable = parse_init_declarator(parser, &specifiers, &has_ended);
        if (has_ended)
            return tail;
        if (variable && variable->initialiser) {
            variable->is_in_switch = parser->innermost_switch;
            *tail = lw_c_create_statement(parser, LW_C_DECLARATION);
            (*tail)->variable = variable;
            (*tail)->location = variable->location;
            tail = &(*tail)->next;
        }
    } while (lw_c_accept(parser, LW_C_TOKEN_COMMA));
    lw_c_expect(parser, LW_C_TOKEN_SEMICOLON);
    return tail;
}

void lw_c_parse_translation_unit(lw_c_parser *parser)
{
    while (parser->token.kind != LW_C_TOKEN_END) {
        lw_c_apply_contraction_pragma(parser);
        lw_c_statement *initialisations = nullptr;
        if (parser->token.kind == LW_C_TOKEN_STATIC_ASSERT)
            lw_c_parse_static_assertion(parser);
        else if (!lw_c_accept(parser, LW_C_TOKEN_SEMICOLON))
            lw_c_parse_declaration(parser, &initialisations);
        if (parser->is_recovering)
            lw_c_recover(parser, 0);
    }
}
