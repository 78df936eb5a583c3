/* The lexer: translation phase 3. Line splices are already gone, and a null byte ends the text, so
 * the scanning loops need no bounds checks. */
#include "frontend/c/preprocess/lexer.h"

#include <string.h>

const char *const lw_c_token_spellings[LW_C_TOKEN_KIND_COUNT] = {
#define PUNCTUATOR(kind, spelling, precedence) [LW_C_TOKEN_##kind] = spelling,
#define KEYWORD(kind, spelling, dialect) [LW_C_TOKEN_##kind] = spelling,
#define ALIAS(kind, spelling, dialect)
#include "frontend/c/preprocess/tokens.def"
};

const uint8_t lw_c_precedences[LW_C_TOKEN_KIND_COUNT] = {
#define PUNCTUATOR(kind, spelling, precedence) [LW_C_TOKEN_##kind] = precedence,
#define KEYWORD(kind, spelling, dialect)
#define ALIAS(kind, spelling, dialect)
#include "frontend/c/preprocess/tokens.def"
};

static const bool is_ascii_identifier_byte[256] = {
    ['a' ... 'z'] = true, ['A' ... 'Z'] = true, ['0' ... '9'] = true, ['_'] = true, ['$'] = true,
};

/* The punctuators that are, or begin with, one character. */
static const lw_c_token_kind single_punctuators[128] = {
    ['('] = LW_C_TOKEN_LEFT_PAREN,   [')'] = LW_C_TOKEN_RIGHT_PAREN,
    ['['] = LW_C_TOKEN_LEFT_BRACKET, [']'] = LW_C_TOKEN_RIGHT_BRACKET,
    ['{'] = LW_C_TOKEN_LEFT_BRACE,   ['}'] = LW_C_TOKEN_RIGHT_BRACE,
    ['.'] = LW_C_TOKEN_DOT,          [','] = LW_C_TOKEN_COMMA,
    [';'] = LW_C_TOKEN_SEMICOLON,    [':'] = LW_C_TOKEN_COLON,
    ['?'] = LW_C_TOKEN_QUESTION,     ['#'] = LW_C_TOKEN_HASH,
    ['~'] = LW_C_TOKEN_TILDE,        ['!'] = LW_C_TOKEN_EXCLAMATION,
    ['<'] = LW_C_TOKEN_LESS,         ['>'] = LW_C_TOKEN_GREATER,
    ['|'] = LW_C_TOKEN_PIPE,         ['^'] = LW_C_TOKEN_CARET,
    ['&'] = LW_C_TOKEN_AMPERSAND,    ['+'] = LW_C_TOKEN_PLUS,
    ['-'] = LW_C_TOKEN_MINUS,        ['*'] = LW_C_TOKEN_STAR,
    ['/'] = LW_C_TOKEN_SLASH,        ['%'] = LW_C_TOKEN_PERCENT,
    ['='] = LW_C_TOKEN_ASSIGN,
};

lw_c_lexer lw_c_create_lexer(const char *text, size_t size, uint32_t base_offset)
{
    return (lw_c_lexer){text, text, text + size, base_offset, .is_at_line_start = true};
}

static lw_c_location get_location(const lw_c_lexer *lexer, const char *cursor)
{
    return (lw_c_location){
        .offset = lexer->base_offset ? lexer->base_offset + (uint32_t)(cursor - lexer->start) : 0};
}

/* Text pasted from a web page has no-break spaces, and joined files have byte-order marks. */
static unsigned measure_unicode_space(const char *cursor)
{
    if (strncmp(cursor, "\xc2\xa0", 2) == 0)
        return 2;
    return strncmp(cursor, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
}

static inline bool is_identifier_byte(const char *cursor)
{
    uint8_t byte = (uint8_t)*cursor;
    return is_ascii_identifier_byte[byte] ||
           (G_UNLIKELY(byte >= 0x80) && !measure_unicode_space(cursor));
}

/* Returns the end of the comment that starts at `cursor`. */
static const char *skip_comment(lw_c_context *context, const lw_c_lexer *lexer, const char *cursor)
{
    if (cursor[1] == '/') {
        const char *line_feed = memchr(cursor, '\n', (size_t)(lexer->end - cursor));
        return line_feed ? line_feed : lexer->end;
    }
    for (const char *slash = cursor + 3;
         slash < lexer->end && (slash = memchr(slash, '/', (size_t)(lexer->end - slash))); slash++)
        if (slash[-1] == '*')
            return slash + 1;
    lw_c_report_error(context, get_location(lexer, cursor), "unterminated comment");
    return lexer->end;
}

static bool starts_comment(const char *cursor)
{
    return cursor[0] == '/' && (cursor[1] == '/' || cursor[1] == '*');
}

static inline const char *skip_white_space(lw_c_context *context, lw_c_lexer *lexer)
{
    const char *cursor = lexer->cursor;
    for (;;) {
        while (*cursor == ' ')
            cursor++;
        uint8_t byte = (uint8_t)*cursor;
        if (G_LIKELY(byte > ' ' && byte < 0x80 && byte != '/'))
            return cursor;
        if (byte == '\n') {
            if (lexer->is_in_directive)
                return cursor;
            lexer->is_at_line_start = true;
            cursor++;
        } else if (starts_comment(cursor)) {
            cursor = skip_comment(context, lexer, cursor);
        } else if ((byte >= '\t' && byte <= '\r') || byte == 0x1a /* DOS's end of file */ ||
                   (byte == 0 && cursor < lexer->end)) {
            cursor++;
        } else if (byte >= 0x80 && measure_unicode_space(cursor)) {
            cursor += measure_unicode_space(cursor);
        } else {
            return cursor;
        }
    }
}

/* Returns the closing quote, or the end of the line if there is none. */
static const char *find_closing_quote(const lw_c_lexer *lexer, const char *opening_quote)
{
    const char *cursor = opening_quote + 1;
    for (; cursor < lexer->end && *cursor != *opening_quote && *cursor != '\n'; cursor++)
        cursor += *cursor == '\\' && cursor + 1 < lexer->end && cursor[1] != '\n';
    return cursor;
}

static const char *scan_quoted(const lw_c_lexer *lexer, const char *quote, lw_c_token *token)
{
    const char *end = find_closing_quote(lexer, quote);
    if (*end != *quote) {
        token->kind = LW_C_TOKEN_OTHER;
        return quote + 1;
    }
    token->kind = *quote == '"' ? LW_C_TOKEN_STRING : LW_C_TOKEN_CHARACTER;
    return end + 1;
}

/* A preprocessing number also takes letters, and a sign after an exponent letter. */
static const char *scan_number(const char *cursor)
{
    while (is_ascii_identifier_byte[(uint8_t)*cursor] || *cursor == '.' ||
           ((*cursor == '+' || *cursor == '-') && strchr("eEpP", cursor[-1])))
        cursor++;
    return cursor;
}

/* Returns the punctuator that `kind` and the next character make together, or 0. */
static inline lw_c_token_kind extend_punctuator(lw_c_token_kind kind, char next)
{
#define PAIR(first, second) (LW_C_TOKEN_##first << 8 | (second))
    if (next == '=' && kind >= LW_C_TOKEN_PIPE && kind <= LW_C_TOKEN_PERCENT)
        return kind - LW_C_TOKEN_PIPE + LW_C_TOKEN_PIPE_ASSIGN;
    /* clang-format off */
    switch (kind << 8 | (uint8_t)next) {
    case PAIR(ASSIGN, '='):      return LW_C_TOKEN_EQUAL;
    case PAIR(EXCLAMATION, '='): return LW_C_TOKEN_NOT_EQUAL;
    case PAIR(LESS, '='):        return LW_C_TOKEN_LESS_EQUAL;
    case PAIR(GREATER, '='):     return LW_C_TOKEN_GREATER_EQUAL;
    case PAIR(LESS, '<'):        return LW_C_TOKEN_SHIFT_LEFT;
    case PAIR(GREATER, '>'):     return LW_C_TOKEN_SHIFT_RIGHT;
    case PAIR(PLUS, '+'):        return LW_C_TOKEN_INCREMENT;
    case PAIR(MINUS, '-'):       return LW_C_TOKEN_DECREMENT;
    case PAIR(MINUS, '>'):       return LW_C_TOKEN_ARROW;
    case PAIR(AMPERSAND, '&'):   return LW_C_TOKEN_LOGICAL_AND;
    case PAIR(PIPE, '|'):        return LW_C_TOKEN_LOGICAL_OR;
    case PAIR(HASH, '#'):        return LW_C_TOKEN_PASTE;
    /* Digraphs. */
    case PAIR(LESS, ':'):        return LW_C_TOKEN_LEFT_BRACKET;
    case PAIR(COLON, '>'):       return LW_C_TOKEN_RIGHT_BRACKET;
    case PAIR(LESS, '%'):        return LW_C_TOKEN_LEFT_BRACE;
    case PAIR(PERCENT, '>'):     return LW_C_TOKEN_RIGHT_BRACE;
    case PAIR(PERCENT, ':'):     return LW_C_TOKEN_HASH;
    default:                     return 0;
    }
    /* clang-format on */
}

static inline const char *scan_punctuator(const char *cursor, lw_c_token *token)
{
    lw_c_token_kind kind = single_punctuators[*cursor++ & 0x7f];
    if (kind == LW_C_TOKEN_DOT && cursor[0] == '.' && cursor[1] == '.') {
        kind = LW_C_TOKEN_ELLIPSIS;
        cursor += 2;
    } else if (kind >= LW_C_TOKEN_COLON) {
        for (lw_c_token_kind longer; *cursor != ' ' && (longer = extend_punctuator(kind, *cursor));
             cursor++)
            kind = longer;
        if (kind == LW_C_TOKEN_HASH && cursor[-1] == ':' && strncmp(cursor, "%:", 2) == 0) {
            kind = LW_C_TOKEN_PASTE;
            cursor += 2;
        }
    }
    token->kind = kind ? kind : LW_C_TOKEN_OTHER;
    return cursor;
}

static inline const char *scan_identifier(lw_c_context *context, const lw_c_lexer *lexer,
                                          const char *start, lw_c_token *token)
{
    const char *cursor = start;
    uint32_t hash = 0;
    do
        hash = lw_c_hash_character(hash, *cursor++);
    while (is_identifier_byte(cursor));
    uint32_t length = (uint32_t)(cursor - start);
    if (G_UNLIKELY(*cursor == '"' || *cursor == '\'') &&
        (length == 1 ? strchr("LuU", *start) != nullptr : length == 2 && !memcmp(start, "u8", 2)))
        return scan_quoted(lexer, cursor, token); /* with an encoding prefix */
    token->kind = LW_C_TOKEN_IDENTIFIER;
    token->identifier = lw_c_intern_hashed(context, start, length, hash);
    return cursor;
}

void lw_c_lex_token(lw_c_context *context, lw_c_lexer *lexer, lw_c_token *token)
{
    const char *start = skip_white_space(context, lexer), *end;
    *token = (lw_c_token){.starts_line = lexer->is_at_line_start,
                          .follows_space = start != lexer->cursor,
                          .location = get_location(lexer, start),
                          .text = start};
    lexer->is_at_line_start = false;
    if (g_ascii_isdigit(*start) || (*start == '.' && g_ascii_isdigit(start[1]))) {
        token->kind = LW_C_TOKEN_NUMBER;
        end = scan_number(start + 1);
    } else if (is_identifier_byte(start)) {
        end = scan_identifier(context, lexer, start, token);
    } else if (*start == '"' || *start == '\'') {
        end = scan_quoted(lexer, start, token);
    } else if (*start == '\n' || start == lexer->end) {
        end = start;
    } else {
        end = scan_punctuator(start, token);
    }
    token->length = (uint32_t)(end - start);
    lexer->cursor = end;
}

void lw_c_skip_line(lw_c_context *context, lw_c_lexer *lexer)
{
    const char *cursor = lexer->cursor;
    while (cursor += strcspn(cursor, "\n/\"'"), *cursor != '\n' && cursor < lexer->end) {
        if (starts_comment(cursor)) {
            cursor = skip_comment(context, lexer, cursor);
        } else if (*cursor == '"' || *cursor == '\'') {
            const char *closing_quote = find_closing_quote(lexer, cursor);
            cursor = closing_quote + (*closing_quote == *cursor);
        } else {
            cursor++;
        }
    }
    lexer->cursor = cursor;
}

bool lw_c_skip_to_directive(lw_c_context *context, lw_c_lexer *lexer)
{
    lexer->is_in_directive = false;
    for (;;) {
        lw_c_skip_line(context, lexer);
        const char *start = lexer->cursor = skip_white_space(context, lexer);
        if (start == lexer->end)
            return false;
        if (*start == '#' || strncmp(start, "%:", 2) == 0) {
            lexer->cursor += *start == '#' ? 1 : 2;
            lexer->is_at_line_start = false;
            lexer->is_in_directive = true;
            return true;
        }
    }
}
