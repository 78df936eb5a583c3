#include "ir/text/lexer.h"

#include <inttypes.h>
#include <string.h>

void lw_report_syntax_error(lw_lexer *lexer, lw_location location, const char *format, ...)
{
    if (lexer->failed)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *valid_utf8 = g_utf8_make_valid(cause, -1);
    lw_fail(lexer->error, LW_ERROR_INVALID, "%s:%u:%u: %s", lexer->source_name, location.line,
            location.column, valid_utf8);
    lexer->failed = true;
    lexer->kind = LW_TOKEN_END;
}

void lw_report_expected(lw_lexer *lexer, const char *expected)
{
    const char *sigil = lexer->kind == LW_TOKEN_VALUE    ? "%"
                        : lexer->kind == LW_TOKEN_GLOBAL ? "@"
                                                         : "";
    if (lw_is_at_line_end(lexer))
        lw_report_syntax_error(lexer, lexer->location, "expected %s, but the %s ends", expected,
                               lexer->kind == LW_TOKEN_END ? "text" : "line");
    else
        lw_report_syntax_error(lexer, lexer->location, "expected %s, not '%s%.60s'", expected,
                               sigil, lexer->text);
}

static char peek_character(const lw_lexer *lexer, ptrdiff_t distance)
{
    return lexer->end - lexer->cursor > distance ? lexer->cursor[distance] : '\0';
}

static bool is_newline(char character)
{
    return character == '\n' || character == '\r';
}

/* Skips whitespace and comments, and returns true if they include the end of a line. */
static bool skip_whitespace(lw_lexer *lexer, bool is_continuation)
{
    bool line_ended = false;
    for (bool in_comment = false; lexer->cursor < lexer->end; lexer->cursor++) {
        char character = *lexer->cursor;
        if (!line_ended)
            lexer->location = (lw_location){lexer->line, lexer->cursor - lexer->line_start + 1};
        if (is_newline(character)) {
            lexer->line += character == '\n' || peek_character(lexer, 1) != '\n';
            lexer->line_start = lexer->cursor + 1;
            line_ended = !is_continuation;
        }
        in_comment = character == ';' || (in_comment && !is_newline(character));
        if (!in_comment && !g_ascii_isspace(character))
            break;
    }
    return line_ended;
}

static void set_token_text(lw_lexer *lexer, const char *start, size_t length)
{
    lexer->text = memcpy(lw_arena_allocate(lexer->arena, length + 1), start, length);
}

static void read_quoted(lw_lexer *lexer)
{
    const char *start = ++lexer->cursor;
    while (peek_character(lexer, 0) != '"') {
        lexer->cursor += peek_character(lexer, 0) == '\\';
        if (!peek_character(lexer, 0) || is_newline(peek_character(lexer, 0))) {
            lw_report_syntax_error(lexer, lexer->location, "the quoted name has no closing quote");
            return;
        }
        lexer->cursor++;
    }
    g_autofree char *escaped = g_strndup(start, lexer->cursor++ - start);
    g_autofree char *name = g_strcompress(escaped);
    set_token_text(lexer, name, strlen(name));
}

static void read_name(lw_lexer *lexer)
{
    const char *start = ++lexer->cursor;
    if (peek_character(lexer, 0) == '"') {
        read_quoted(lexer);
        return;
    }
    while (lw_is_name_character(peek_character(lexer, 0)))
        lexer->cursor++;
    set_token_text(lexer, start, lexer->cursor - start);
    if (lexer->cursor == start)
        lw_report_syntax_error(lexer, lexer->location, "a name must follow '%c'", start[-1]);
}

/* A word includes the star of `global*`, the sign in `1e-5`, and the parentheses of `nan(0x1)`. */
static void read_word(lw_lexer *lexer)
{
    const char *start = lexer->cursor;
    lexer->cursor += *start == '-';
    bool is_number = g_ascii_isdigit(peek_character(lexer, 0));
    bool has_payload = lexer->end - lexer->cursor > 4 && !memcmp(lexer->cursor, "nan(", 4);
    lexer->cursor += has_payload ? 4 : 0;
    for (char next; next = peek_character(lexer, 0), true; lexer->cursor++) {
        bool is_sign = next == '-' || next == '+';
        if (!lw_is_name_character(next) &&
            !(is_number && is_sign && strchr("eEpP", lexer->cursor[-1])))
            break;
    }
    lexer->cursor += peek_character(lexer, 0) == (has_payload ? ')' : '*');
    set_token_text(lexer, start, lexer->cursor - start);
}

static void read_punctuation(lw_lexer *lexer)
{
    char punctuator = *lexer->cursor;
    if (!punctuator || !strchr(",:=()[]{}+-", punctuator)) {
        if (g_ascii_isgraph(punctuator))
            lw_report_syntax_error(lexer, lexer->location, "unexpected character '%c'", punctuator);
        else
            lw_report_syntax_error(lexer, lexer->location, "unexpected byte 0x%02x",
                                   (uint8_t)punctuator);
        return;
    }
    size_t length = punctuator == '-' && peek_character(lexer, 1) == '>' ? 2 : 1;
    set_token_text(lexer, lexer->cursor, length);
    lexer->cursor += length;
    lexer->bracket_depth += punctuator == '(' || punctuator == '[';
    lexer->bracket_depth -= lexer->bracket_depth && (punctuator == ')' || punctuator == ']');
}

void lw_advance_token(lw_lexer *lexer)
{
    if (lexer->failed)
        return;
    bool line_ended = skip_whitespace(lexer, lexer->bracket_depth || lw_token_is(lexer, ","));
    char first = peek_character(lexer, 0);
    if (line_ended || lexer->cursor == lexer->end) {
        lexer->kind = line_ended ? LW_TOKEN_NEWLINE : LW_TOKEN_END;
    } else if (first == '%' || first == '@') {
        lexer->kind = first == '%' ? LW_TOKEN_VALUE : LW_TOKEN_GLOBAL;
        read_name(lexer);
    } else if (first == '"') {
        lexer->kind = LW_TOKEN_QUOTED;
        read_quoted(lexer);
    } else if (lw_is_name_character(peek_character(lexer, first == '-'))) {
        lexer->kind = LW_TOKEN_WORD;
        read_word(lexer);
    } else {
        lexer->kind = LW_TOKEN_PUNCTUATION;
        read_punctuation(lexer);
    }
}

void lw_lexer_init(lw_lexer *lexer, const char *text, size_t length, const char *source_name,
                   lw_arena *arena, GError **error)
{
    const char *start = length >= 3 && !memcmp(text, "\xef\xbb\xbf", 3) ? text + 3 : text;
    *lexer = (lw_lexer){
        .source_name = source_name,
        .cursor = start,
        .end = text + length,
        .line_start = start,
        .line = 1,
        .arena = arena,
        .error = error,
        .text = lw_arena_string(arena, ""),
        .location = {1, 1},
    };
    lw_advance_token(lexer);
}

void lw_split_token_at_dot(lw_lexer *lexer)
{
    char *dot = strrchr(lexer->text, '.');
    if (lw_is_at_line_end(lexer) || lexer->cursor[-1] == '"' || !dot || dot == lexer->text)
        return;
    lexer->cursor -= strlen(dot);
    *dot = '\0';
}

bool lw_is_followed_by_colon(const lw_lexer *lexer)
{
    ptrdiff_t distance = 0;
    while (peek_character(lexer, distance) == ' ' || peek_character(lexer, distance) == '\t')
        distance++;
    return peek_character(lexer, distance) == ':';
}

bool lw_token_is(const lw_lexer *lexer, const char *text)
{
    return (lexer->kind == LW_TOKEN_WORD || lexer->kind == LW_TOKEN_PUNCTUATION) &&
           *lexer->text == *text && !strcmp(lexer->text, text);
}

bool lw_accept(lw_lexer *lexer, const char *text)
{
    bool matches = lw_token_is(lexer, text);
    if (matches)
        lw_advance_token(lexer);
    return matches;
}

void lw_expect(lw_lexer *lexer, const char *text)
{
    if (lw_accept(lexer, text))
        return;
    g_autofree char *quoted = g_strdup_printf("'%s'", text);
    lw_report_expected(lexer, quoted);
}

bool lw_is_at_line_end(const lw_lexer *lexer)
{
    return lexer->kind == LW_TOKEN_NEWLINE || lexer->kind == LW_TOKEN_END;
}

void lw_expect_line_end(lw_lexer *lexer)
{
    if (!lw_is_at_line_end(lexer))
        lw_report_expected(lexer, "the end of the line");
    lw_advance_token(lexer);
}

const char *lw_expect_token(lw_lexer *lexer, lw_token_kind kind, const char *expected)
{
    if (lexer->kind != kind)
        lw_report_expected(lexer, expected);
    const char *text = lexer->failed ? "" : lexer->text;
    lw_advance_token(lexer);
    return text;
}

const lw_keyword *lw_accept_keyword(lw_lexer *lexer, const lw_keyword *keywords)
{
    for (; keywords->text; keywords++)
        if (lw_accept(lexer, keywords->text))
            return keywords;
    return nullptr;
}

unsigned lw_expect_keyword(lw_lexer *lexer, const lw_keyword *keywords)
{
    const lw_keyword *found = lw_accept_keyword(lexer, keywords);
    if (found)
        return found->number;
    g_autoptr(GString) alternatives = g_string_new(keywords->text);
    for (const lw_keyword *word = keywords + 1; word->text; word++)
        g_string_append_printf(alternatives, "%s%s", word[1].text ? ", " : " or ", word->text);
    lw_report_expected(lexer, alternatives->str);
    return 0;
}

lw_type lw_accept_type(lw_lexer *lexer)
{
    lw_type type = lexer->kind == LW_TOKEN_WORD ? lw_type_from_name(lexer->text) : LW_VOID;
    if (type)
        lw_advance_token(lexer);
    return type;
}

lw_type lw_expect_type(lw_lexer *lexer)
{
    lw_type type = lw_accept_type(lexer);
    if (!type)
        lw_report_expected(lexer, "a type");
    return type ? type : LW_I32;
}

uint64_t lw_expect_literal(lw_lexer *lexer, lw_type type)
{
    uint64_t bits;
    if (lw_is_vector(type) || lexer->kind != LW_TOKEN_WORD ||
        !lw_parse_literal(lexer->text, type, &bits)) {
        g_autofree char *expected =
            g_strdup_printf("a value of type %s%s", lw_type_name(type).text,
                            lw_is_vector(type) ? " (`vector` makes a constant one)" : "");
        lw_report_expected(lexer, expected);
        return 0;
    }
    lw_advance_token(lexer);
    return bits;
}

uint64_t lw_expect_number(lw_lexer *lexer, uint64_t min_value, uint64_t max_value)
{
    uint64_t number;
    if (lexer->kind != LW_TOKEN_WORD || *lexer->text == '-' ||
        !lw_parse_literal(lexer->text, LW_I64, &number) || number < min_value ||
        number > max_value) {
        g_autofree char *expected =
            g_strdup_printf("a number from %" PRIu64 " to %" PRIu64, min_value, max_value);
        lw_report_expected(lexer, expected);
        return min_value;
    }
    lw_advance_token(lexer);
    return number;
}

uint32_t lw_parse_optional_alignment(lw_lexer *lexer, uint32_t default_alignment)
{
    return lw_accept(lexer, "align") ? lw_expect_number(lexer, 0, UINT32_MAX) : default_alignment;
}

bool lw_accept_members(lw_lexer *lexer, lw_arena *arena, lw_member_list *members)
{
    if (!lw_accept(lexer, "members"))
        return false;
    lw_expect(lexer, "(");
    if (!lw_token_is(lexer, ")")) {
        do {
            lw_type type = lw_expect_type(lexer);
            lw_expect(lexer, "at");
            lw_member member = {type, lw_expect_number(lexer, 0, UINT32_MAX)};
            lw_list_push(arena, members, member);
        } while (lw_accept(lexer, ","));
    }
    lw_expect(lexer, ")");
    return true;
}
