/* The values of numeric, character and string literals. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for strtof_l */
#include "frontend/c/preprocess/lexer.h"

#include <locale.h>
#include <math.h>
#include <stdckdint.h>
#include <stdlib.h>
#include <string.h>

static void report_suffix(lw_c_context *context, const lw_c_token *token, const char *suffix)
{
    lw_c_report_error(context, token->location, "invalid suffix '%.*s' on the number '%.*s'",
                      (int)(token->text + token->length - suffix), suffix, (int)token->length,
                      token->text);
}

/* A float is rounded once, from the decimal digits: going through double could round twice. */
static lw_c_number_literal parse_float(lw_c_context *context, const lw_c_token *token, bool is_hex)
{
    lw_c_number_literal number = {.is_float = true};
    const char *end = token->text + token->length;
    char *suffix;
    number.real = g_ascii_strtod(token->text, &suffix);
    char letter = suffix + 1 == end ? g_ascii_tolower(*suffix) : 0;
    number.long_count = letter == 'l';
    number.float_bits = letter == 'f' ? 32 : letter == 'h' ? 16 : 0;
    if (suffix != end && !number.float_bits && !number.long_count)
        report_suffix(context, token, suffix);
    else if (is_hex && !memchr(token->text, 'p', token->length) &&
             !memchr(token->text, 'P', token->length))
        lw_c_report_error(context, token->location, "a hexadecimal float needs an exponent");
    if (number.float_bits == 32) {
        locale_t c_locale = newlocale(LC_ALL_MASK, "C", nullptr);
        number.real = strtof_l(token->text, nullptr, c_locale);
        freelocale(c_locale);
    }
    if (isinf(number.real))
        lw_c_report_warning(context, token->location, "the constant is too large for its type");
    return number;
}

static void parse_integer_suffix(lw_c_context *context, const lw_c_token *token, const char *suffix,
                                 lw_c_number_literal *number)
{
    const char *end = token->text + token->length;
    for (const char *cursor = suffix; cursor < end; cursor++) {
        if (g_ascii_tolower(*cursor) == 'u' && !number->is_unsigned) {
            number->is_unsigned = true;
        } else if (g_ascii_tolower(*cursor) == 'l' && !number->long_count) {
            number->long_count = cursor + 1 < end && cursor[1] == cursor[0] ? 2 : 1;
            cursor += number->long_count - 1;
        } else {
            report_suffix(context, token, suffix);
            return;
        }
    }
}

lw_c_number_literal lw_c_parse_number(lw_c_context *context, const lw_c_token *token)
{
    const char *cursor = token->text, *end = cursor + token->length;
    char prefix = *cursor == '0' && token->length > 2 ? g_ascii_tolower(cursor[1]) : 0;
    unsigned base = prefix == 'x' ? 16 : prefix == 'b' ? 2 : *cursor == '0' ? 8 : 10;
    const char *digits = cursor += base == 16 || base == 2 ? 2 : 0;

    lw_c_number_literal number = {.is_decimal = base == 10};
    bool has_overflow = false, has_invalid_digit = false;
    for (; cursor < end && (base == 16 ? g_ascii_isxdigit(*cursor) : g_ascii_isdigit(*cursor));
         cursor++) {
        unsigned digit = *cursor <= '9' ? *cursor - '0' : (*cursor | 0x20) - 'a' + 10;
        has_invalid_digit |= digit >= base;
        has_overflow |= ckd_mul(&number.integer, number.integer, base);
        has_overflow |= ckd_add(&number.integer, number.integer, digit);
    }
    if (cursor < end && base != 2 && strchr(base == 16 ? ".pP" : ".eE", *cursor))
        return parse_float(context, token, base == 16);

    if (has_invalid_digit || cursor == digits)
        lw_c_report_error(context, token->location, "invalid digit in the base-%u number '%.*s'",
                          base, (int)token->length, token->text);
    else if (has_overflow)
        lw_c_report_error(context, token->location, "the integer literal does not fit in 64 bits");
    else
        parse_integer_suffix(context, token, cursor, &number);
    return number;
}

static uint32_t parse_digits(const char **cursor, unsigned base, unsigned max_count)
{
    uint64_t value = 0;
    for (; max_count-- && (unsigned)g_ascii_xdigit_value(**cursor) < base; ++*cursor)
        value = MIN(value * base + (unsigned)g_ascii_xdigit_value(**cursor), UINT32_MAX);
    return (uint32_t)value;
}

/* `cursor` is after the backslash. Returns the end of the escape sequence. */
static const char *append_escape(lw_c_context *context, lw_c_text *text, const lw_c_token *token,
                                 const char *cursor)
{
    static const char letters[] = "abefnrtv\\'\"?", values[] = "\a\b\033\f\n\r\t\v\\'\"?";
    char bytes[6], letter = *cursor;
    int byte_count = 1;
    if (letter == 'u' || letter == 'U') {
        const char *digits = ++cursor;
        gunichar character = parse_digits(&cursor, 16, letter == 'u' ? 4 : 8);
        if (cursor - digits != (letter == 'u' ? 4 : 8) || !g_unichar_validate(character))
            lw_c_report_error(context, token->location, "invalid universal character name");
        byte_count = g_unichar_to_utf8(character, bytes);
    } else if (letter == 'x' || (letter >= '0' && letter <= '7')) {
        const char *digits = cursor += letter == 'x';
        uint32_t value =
            letter == 'x' ? parse_digits(&cursor, 16, UINT32_MAX) : parse_digits(&cursor, 8, 3);
        if (value > UINT8_MAX || cursor == digits)
            lw_c_report_error(context, token->location, "the escape sequence is not a byte value");
        bytes[0] = (char)value;
    } else {
        const char *match = letter ? strchr(letters, letter) : nullptr;
        if (!match)
            lw_c_report_warning(context, token->location, "unknown escape sequence '\\%c'", letter);
        bytes[0] = match ? values[match - letters] : letter;
        cursor++;
    }
    lw_c_append_bytes(context, text, bytes, (size_t)byte_count);
    return cursor;
}

void lw_c_append_string_value(lw_c_context *context, lw_c_text *text, const lw_c_token *token)
{
    const char *end = token->text + token->length - 1;
    const char *cursor = (const char *)memchr(token->text, *end, token->length) + 1;
    if (cursor - token->text == 2)
        lw_c_report_unsupported(context, token->location, "wide characters");
    for (;;) {
        const char *backslash = memchr(cursor, '\\', (size_t)(end - cursor));
        lw_c_append_bytes(context, text, cursor, (size_t)((backslash ? backslash : end) - cursor));
        if (!backslash)
            return;
        cursor = append_escape(context, text, token, backslash + 1);
    }
}

/* As in GCC, several characters make a big-endian int. */
int32_t lw_c_parse_character(lw_c_context *context, const lw_c_token *token)
{
    lw_c_text bytes = {};
    lw_c_append_string_value(context, &bytes, token);
    if (bytes.count == 1)
        return lw_c_has_unsigned_char(&context->options) ? (uint8_t)bytes.items[0]
                                                         : (int8_t)bytes.items[0];
    if (bytes.count)
        lw_c_report_warning(context, token->location, "multi-character character constant");
    else
        lw_c_report_error(context, token->location, "empty character constant");
    uint32_t value = 0;
    for (uint32_t i = 0; i < bytes.count; i++)
        value = value << 8 | (uint8_t)bytes.items[i];
    return (int32_t)value;
}
