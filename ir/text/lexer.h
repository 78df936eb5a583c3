/* The lexer of the textual IR, and parsing primitives on its tokens.
 *
 * After the first error every token is LW_TOKEN_END and every primitive returns a safe default, so
 * a parser need only check `failed` before it uses what it has parsed. */
#pragma once

#include "ir/text/syntax.h"

typedef enum {
    LW_TOKEN_END,
    LW_TOKEN_NEWLINE,
    LW_TOKEN_WORD, /* a keyword, type, number or label */
    LW_TOKEN_QUOTED,
    LW_TOKEN_VALUE,  /* %name */
    LW_TOKEN_GLOBAL, /* @name */
    LW_TOKEN_PUNCTUATION,
} lw_token_kind;

/* A copy of a lexer is a checkpoint: assign it back to resume from there. */
typedef struct {
    const char *source_name;
    const char *cursor, *end, *line_start;
    uint32_t line, bracket_depth;
    lw_arena *arena;
    GError **error;
    bool failed;

    /* The current token. Its text lives in the arena, without sigil, quotes or escapes. */
    lw_token_kind kind;
    char *text;
    lw_location location;
} lw_lexer;

void lw_lexer_init(lw_lexer *lexer, const char *text, size_t length, const char *source_name,
                   lw_arena *arena, GError **error);
void lw_advance_token(lw_lexer *lexer);

/* Ends the current token before its last dot, for `%v.xy`. */
void lw_split_token_at_dot(lw_lexer *lexer);
bool lw_is_followed_by_colon(const lw_lexer *lexer);

void lw_report_syntax_error(lw_lexer *lexer, lw_location location, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
void lw_report_expected(lw_lexer *lexer, const char *expected);

/* `text` is a word or punctuation. */
bool lw_token_is(const lw_lexer *lexer, const char *text);
bool lw_accept(lw_lexer *lexer, const char *text);
void lw_expect(lw_lexer *lexer, const char *text);

bool lw_is_at_line_end(const lw_lexer *lexer);
void lw_expect_line_end(lw_lexer *lexer);
const char *lw_expect_token(lw_lexer *lexer, lw_token_kind kind, const char *expected);

/* These two consume nothing, and return null or LW_VOID, if the token does not match. */
const lw_keyword *lw_accept_keyword(lw_lexer *lexer, const lw_keyword *keywords);
lw_type lw_accept_type(lw_lexer *lexer);

unsigned lw_expect_keyword(lw_lexer *lexer, const lw_keyword *keywords);
lw_type lw_expect_type(lw_lexer *lexer);
uint64_t lw_expect_literal(lw_lexer *lexer, lw_type type);
uint64_t lw_expect_number(lw_lexer *lexer, uint64_t min_value, uint64_t max_value);
uint32_t lw_parse_optional_alignment(lw_lexer *lexer, uint32_t default_alignment);
/* Parses `members(TYPE at OFFSET, ...)` if it comes next, and appends the entries to `members`. */
bool lw_accept_members(lw_lexer *lexer, lw_arena *arena, lw_member_list *members);
