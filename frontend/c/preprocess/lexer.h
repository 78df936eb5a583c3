/* Preprocessing tokens, and the lexer that makes them. */
#pragma once

#include "frontend/c/context.h"

typedef enum : uint8_t {
    LW_C_TOKEN_END, /* of the file, the directive or the macro argument */
    LW_C_TOKEN_IDENTIFIER,
    LW_C_TOKEN_NUMBER,
    LW_C_TOKEN_CHARACTER,
    LW_C_TOKEN_STRING,
    LW_C_TOKEN_OTHER,     /* a stray character, or an unterminated literal */
    LW_C_TOKEN_PARAMETER, /* in a macro's replacement list */
    /* A pragma reaches the parser as one of these four, its tokens, and PRAGMA_END. */
    LW_C_TOKEN_OTHER_PRAGMA,
    LW_C_TOKEN_LOOP_PRAGMA,
    LW_C_TOKEN_CONTRACTION_PRAGMA,
    LW_C_TOKEN_PACKING_PRAGMA,
    LW_C_TOKEN_PRAGMA_END,
#define PUNCTUATOR(kind, spelling, precedence) LW_C_TOKEN_##kind,
#define KEYWORD(kind, spelling, dialect) LW_C_TOKEN_##kind,
#define ALIAS(kind, spelling, dialect)
#include "frontend/c/preprocess/tokens.def"
    LW_C_TOKEN_KIND_COUNT
} lw_c_token_kind;

typedef struct {
    lw_c_token_kind kind; /* the parser turns identifiers into keywords */
    bool starts_line : 1, follows_space : 1;
    bool is_unexpandable : 1; /* it was met inside the expansion of the macro that it names */
    uint16_t parameter_index;
    uint32_t length;
    lw_c_location location;
    union {
        lw_c_identifier *identifier; /* of an identifier, keyword or parameter */
        const char *text;            /* of any other token; not null-terminated */
    };
} lw_c_token;

typedef LW_LIST(lw_c_token) lw_c_tokens;

typedef struct {
    const char *start, *cursor, *end;
    uint32_t base_offset;
    bool is_at_line_start;
    bool is_in_directive; /* the end of the line gives an END token, and is not consumed */
} lw_c_lexer;

/* `text` must be followed by a null byte. With a `base_offset` of 0, tokens have no location. */
lw_c_lexer lw_c_create_lexer(const char *text, size_t size, uint32_t base_offset);
void lw_c_lex_token(lw_c_context *context, lw_c_lexer *lexer, lw_c_token *token);
/* Moves to the line feed that ends the current logical line. */
void lw_c_skip_line(lw_c_context *context, lw_c_lexer *lexer);
/* Skips lines until one starts with #, and consumes that. Returns false at the end of the file. */
bool lw_c_skip_to_directive(lw_c_context *context, lw_c_lexer *lexer);

/* For punctuators and keywords. */
extern const char *const lw_c_token_spellings[LW_C_TOKEN_KIND_COUNT];
/* 0 unless the token is a binary operator. */
extern const uint8_t lw_c_precedences[LW_C_TOKEN_KIND_COUNT];

static inline bool lw_c_has_identifier(const lw_c_token *token)
{
    return token->kind == LW_C_TOKEN_IDENTIFIER || token->kind == LW_C_TOKEN_PARAMETER ||
           token->kind >= LW_C_TOKEN_BREAK;
}

static inline const char *lw_c_get_spelling(const lw_c_token *token)
{
    return lw_c_has_identifier(token) ? token->identifier->text : token->text;
}

static inline bool lw_c_is_named(const lw_c_token *token, const char *name)
{
    return lw_c_has_identifier(token) && g_str_equal(token->identifier->text, name);
}

/* literals.c */
typedef struct {
    bool is_float, is_decimal, is_unsigned;
    uint8_t long_count; /* of the suffix letter L */
    uint8_t float_bits; /* 16 or 32 by a suffix, or else 0 */
    uint64_t integer;
    double real;
} lw_c_number_literal;

/* These report a malformed literal, and then return some value. */
lw_c_number_literal lw_c_parse_number(lw_c_context *context, const lw_c_token *token);
int32_t lw_c_parse_character(lw_c_context *context, const lw_c_token *token);
void lw_c_append_string_value(lw_c_context *context, lw_c_text *text, const lw_c_token *token);
