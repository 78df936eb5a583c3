/* The parser's view of the token stream: keywords, look-ahead, and recovery from syntax errors. */
#include "frontend/c/parse/parser.h"

#include <string.h>

enum {
    DIALECT_C = 0,
    DIALECT_OPENCL = 100,
    DIALECT_OPENCL_2 = 200,
};

void lw_c_intern_keywords(lw_c_context *context)
{
    static const struct {
        const char *spelling;
        lw_c_token_kind kind;
        uint8_t min_version;
    } keywords[] = {
#define PUNCTUATOR(kind, spelling, precedence)
#define KEYWORD(kind, spelling, dialect) {spelling, LW_C_TOKEN_##kind, DIALECT_##dialect},
#define ALIAS(kind, spelling, dialect) KEYWORD(kind, spelling, dialect)
#include "frontend/c/preprocess/tokens.def"
    };
    for (unsigned i = 0; i < G_N_ELEMENTS(keywords); i++)
        if (context->options.opencl_version >= keywords[i].min_version)
            lw_c_intern(context, keywords[i].spelling)->keyword = keywords[i].kind;
}

void lw_c_start_parser(lw_c_parser *parser, lw_c_preprocessor *preprocessor)
{
    parser->context = preprocessor->context;
    parser->preprocessor = preprocessor;
    lw_c_init_sema(&parser->sema, parser->context);
    lw_c_advance(parser);
}

static inline void read_token(lw_c_parser *parser, lw_c_token *token)
{
    lw_c_read_token(parser->preprocessor, token);
    if (token->kind == LW_C_TOKEN_IDENTIFIER && token->identifier->keyword)
        token->kind = token->identifier->keyword;
}

static bool starts_pragma(const lw_c_token *token)
{
    return token->kind >= LW_C_TOKEN_OTHER_PRAGMA && token->kind < LW_C_TOKEN_PRAGMA_END;
}

void lw_c_advance(lw_c_parser *parser)
{
    if (G_UNLIKELY(parser->is_recovering))
        return;
    lw_c_token *token = &parser->token;
    parser->brace_depth += token->kind == LW_C_TOKEN_LEFT_BRACE;
    parser->brace_depth -= token->kind == LW_C_TOKEN_RIGHT_BRACE && parser->brace_depth;
    lw_c_location end = {token->location.offset + token->length, token->location.expansion};
    parser->previous_end = token->location.expansion ? token->location : end;
    parser->unroll_count = 0;
    if (parser->has_next)
        *token = parser->next;
    else
        read_token(parser, token);
    parser->has_next = false;

    /* A pragma may stand between any two tokens. */
    while (G_UNLIKELY(starts_pragma(token)) && !parser->is_in_pragma) {
        lw_c_parse_pragma(parser);
        read_token(parser, token);
    }
}

const lw_c_token *lw_c_peek(lw_c_parser *parser)
{
    if (parser->is_recovering || parser->token.kind == LW_C_TOKEN_PRAGMA_END)
        return &parser->token;
    if (!parser->has_next)
        read_token(parser, &parser->next);
    parser->has_next = true;
    return &parser->next;
}

void lw_c_start_recovery(lw_c_parser *parser)
{
    if (parser->is_recovering)
        return;
    parser->failed_token = parser->token;
    parser->token.kind = LW_C_TOKEN_END;
    parser->is_recovering = parser->context->is_muted = true;
}

void lw_c_end_recovery(lw_c_parser *parser)
{
    parser->token = parser->failed_token;
    parser->is_recovering = parser->context->is_muted = false;
}

void lw_c_report_expected(lw_c_parser *parser, const char *expectation)
{
    const lw_c_token *token = &parser->token;
    if (token->kind == LW_C_TOKEN_END || token->kind == LW_C_TOKEN_PRAGMA_END)
        lw_c_report_error(parser->context, parser->previous_end, "expected %s at the end of the %s",
                          expectation, token->kind == LW_C_TOKEN_END ? "input" : "pragma");
    else if (token->kind == LW_C_TOKEN_OTHER && strchr("\"'", token->text[token->length - 1]))
        lw_c_report_error(parser->context, token->location, "the literal has no closing quote");
    else
        lw_c_report_error(parser->context, token->location, "expected %s before '%.*s'",
                          expectation, (int)token->length, lw_c_get_spelling(token));
    lw_c_start_recovery(parser);
}

void lw_c_recover(lw_c_parser *parser, unsigned brace_depth)
{
    if (parser->failed_token.kind == LW_C_TOKEN_END)
        return; /* at the end of the input, every enclosing construct would fail too */
    lw_c_end_recovery(parser);
    while (parser->token.kind != LW_C_TOKEN_END) {
        lw_c_token_kind kind = parser->token.kind;
        if (kind == LW_C_TOKEN_RIGHT_BRACE && brace_depth && parser->brace_depth <= brace_depth)
            return;
        lw_c_advance(parser);
        if (parser->brace_depth > brace_depth)
            continue;
        if (kind == LW_C_TOKEN_SEMICOLON ||
            (kind == LW_C_TOKEN_RIGHT_BRACE && parser->token.kind != LW_C_TOKEN_ELSE &&
             (parser->token.starts_line || parser->token.kind >= LW_C_TOKEN_BREAK)))
            return;
    }
}

void lw_c_expect(lw_c_parser *parser, lw_c_token_kind kind)
{
    if (G_LIKELY(lw_c_accept(parser, kind)))
        return;
    /* A semicolon that is missing at the end of a line needs no recovery. */
    if (kind == LW_C_TOKEN_SEMICOLON && parser->token.kind != LW_C_TOKEN_END &&
        (parser->token.starts_line || parser->token.kind == LW_C_TOKEN_RIGHT_BRACE))
        lw_c_report_error(parser->context, parser->previous_end, "expected ';'");
    else
        lw_c_report_expected(parser,
                             lw_c_format(parser->context, "'%s'", lw_c_token_spellings[kind]));
}

lw_c_identifier *lw_c_expect_identifier(lw_c_parser *parser)
{
    if (parser->token.kind != LW_C_TOKEN_IDENTIFIER) {
        lw_c_report_expected(parser, "an identifier");
        return nullptr;
    }
    lw_c_identifier *name = parser->token.identifier;
    lw_c_advance(parser);
    return name;
}

void lw_c_skip_parenthesised(lw_c_parser *parser)
{
    for (unsigned depth = 0; parser->token.kind != LW_C_TOKEN_END; lw_c_advance(parser)) {
        if (parser->token.kind == LW_C_TOKEN_RIGHT_PAREN && depth-- == 0)
            break;
        depth += parser->token.kind == LW_C_TOKEN_LEFT_PAREN;
    }
    lw_c_expect(parser, LW_C_TOKEN_RIGHT_PAREN);
}
