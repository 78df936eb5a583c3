/* The #define directive. */
#include "frontend/c/preprocess/preprocessor.h"

#include <string.h>

typedef struct {
    lw_c_context *context;
    lw_c_lexer *lexer;
    lw_c_token token;
    lw_c_macro *macro;
    LW_LIST(lw_c_identifier *) parameters;
} definition;

static lw_c_token_kind advance_token(definition *self)
{
    lw_c_lex_token(self->context, self->lexer, &self->token);
    return self->token.kind;
}

static bool report_malformed(const definition *self, lw_c_location location, const char *message)
{
    lw_c_report_error(self->context, location, "%s", message);
    return false;
}

static bool add_parameter(definition *self, lw_c_identifier *name)
{
    if (name->parameter_number)
        return report_malformed(self, self->token.location, "duplicate macro parameter name");
    if (self->parameters.count > LW_C_MAX_PARAMETERS)
        lw_c_report_fatal(self->context, LW_ERROR_LIMIT, self->token.location,
                          "a macro has more than the limit of %u parameters", LW_C_MAX_PARAMETERS);
    lw_list_push(&self->context->arena, &self->parameters, name);
    name->parameter_number = self->parameters.count;
    return true;
}

/* The current token is the opening parenthesis. */
static bool parse_parameters(definition *self)
{
    lw_c_macro *macro = self->macro;
    macro->is_function_like = true;
    bool has_parameter = advance_token(self) != LW_C_TOKEN_RIGHT_PAREN;
    for (; has_parameter; advance_token(self)) {
        bool is_named = self->token.kind == LW_C_TOKEN_IDENTIFIER;
        if (!is_named && self->token.kind != LW_C_TOKEN_ELLIPSIS)
            return report_malformed(self, self->token.location, "expected a macro parameter name");
        if (!add_parameter(self, is_named ? self->token.identifier
                                          : lw_c_intern(self->context, "__VA_ARGS__")))
            return false;
        macro->is_variadic = !is_named || advance_token(self) == LW_C_TOKEN_ELLIPSIS;
        if (macro->is_variadic)
            advance_token(self);
        if (self->token.kind == LW_C_TOKEN_RIGHT_PAREN)
            break;
        if (macro->is_variadic || self->token.kind != LW_C_TOKEN_COMMA)
            return report_malformed(self, self->token.location,
                                    "expected ')' after the macro parameters");
    }
    macro->parameter_count = self->parameters.count;
    advance_token(self);
    /* __VA_OPT__ is represented as the parameter after the last. */
    return !macro->is_variadic || add_parameter(self, lw_c_intern(self->context, "__VA_OPT__"));
}

static bool is_optional_marker(const lw_c_macro *macro, const lw_c_token *token)
{
    return token->kind == LW_C_TOKEN_PARAMETER && token->parameter_index == macro->parameter_count;
}

/* Checks that the __VA_OPT__ at `index` has a parenthesised operand without another one inside. */
static bool check_optional(const definition *self, uint32_t index)
{
    const lw_c_tokens *body = &self->macro->body;
    unsigned depth = 0;
    for (uint32_t i = index + 1; i < body->count; i++) {
        lw_c_token_kind kind = body->items[i].kind;
        if ((!depth && kind != LW_C_TOKEN_LEFT_PAREN) ||
            is_optional_marker(self->macro, &body->items[i]))
            break;
        depth += (kind == LW_C_TOKEN_LEFT_PAREN) - (kind == LW_C_TOKEN_RIGHT_PAREN);
        if (!depth)
            return true;
    }
    return report_malformed(self, body->items[index].location, "malformed use of __VA_OPT__");
}

static bool check_operators(const definition *self)
{
    lw_c_macro *macro = self->macro;
    for (uint32_t i = 0; i < macro->body.count; i++) {
        const lw_c_token *token = &macro->body.items[i];
        bool is_last = i + 1 == macro->body.count;
        if (token->kind == LW_C_TOKEN_PASTE && (i == 0 || is_last))
            return report_malformed(self, token->location,
                                    "'##' cannot be at either end of a macro");
        if (token->kind == LW_C_TOKEN_HASH && macro->is_function_like &&
            (is_last || token[1].kind != LW_C_TOKEN_PARAMETER))
            return report_malformed(self, token->location,
                                    "'#' is not followed by a macro parameter");
        if (is_optional_marker(macro, token) && !check_optional(self, i))
            return false;
        macro->has_paste_operator |= token->kind == LW_C_TOKEN_PASTE;
    }
    return true;
}

static bool parse_body(definition *self)
{
    self->token.follows_space = false;
    for (; self->token.kind != LW_C_TOKEN_END; advance_token(self)) {
        lw_c_token *token = &self->token;
        if (token->kind == LW_C_TOKEN_IDENTIFIER && token->identifier->parameter_number) {
            token->kind = LW_C_TOKEN_PARAMETER;
            token->parameter_index = token->identifier->parameter_number - 1;
        }
        lw_list_push(&self->context->arena, &self->macro->body, *token);
    }
    return check_operators(self);
}

static bool are_identical(const lw_c_macro *first, const lw_c_macro *second)
{
    if (first->body.count != second->body.count ||
        first->is_function_like != second->is_function_like ||
        first->parameter_count != second->parameter_count)
        return false;
    for (uint32_t i = 0; i < first->body.count; i++) {
        const lw_c_token *left = &first->body.items[i], *right = &second->body.items[i];
        if (left->length != right->length ||
            memcmp(lw_c_get_spelling(left), lw_c_get_spelling(right), left->length) != 0)
            return false;
    }
    return true;
}

void lw_c_define_macro(lw_c_preprocessor *preprocessor)
{
    lw_c_context *context = preprocessor->context;
    definition self = {context, &preprocessor->file.lexer, .macro = lw_c_new(context, lw_c_macro)};
    if (advance_token(&self) != LW_C_TOKEN_IDENTIFIER || lw_c_is_named(&self.token, "defined")) {
        report_malformed(&self, self.token.location, "expected a macro name");
        return;
    }
    lw_c_identifier *name = self.token.identifier;
    self.macro->location = self.token.location;
    self.macro->is_predefined = preprocessor->is_predefining;
    bool has_parameters =
        advance_token(&self) == LW_C_TOKEN_LEFT_PAREN && !self.token.follows_space;
    bool is_valid = (!has_parameters || parse_parameters(&self)) && parse_body(&self);
    for (uint32_t i = 0; i < self.parameters.count; i++)
        self.parameters.items[i]->parameter_number = 0;
    if (!is_valid)
        return;

    /* Programs often bring their own M_PI or FLT_MAX, spelled differently from ours. */
    if (name->macro && !name->macro->is_predefined && !are_identical(name->macro, self.macro)) {
        lw_c_report_warning(context, self.macro->location, "macro '%s' is redefined", name->text);
        lw_c_report_note(context, name->macro->location, "the previous definition is here");
    }
    name->macro = self.macro;
}
