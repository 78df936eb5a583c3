/* Parsing and printing of scalar literals. A float is printed with the fewest digits that
 * round-trip. */
#define _GNU_SOURCE /* NOLINT: for strtof_l, since going through a double would round twice */
#include "ir/bits.h"
#include "ir/float_mode.h"
#include "ir/text/syntax.h"

#include <errno.h>
#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>

typedef struct {
    uint64_t sign, infinity, quiet, payload;
} float_layout;

static float_layout get_float_layout(lw_type type)
{
    uint64_t sign = UINT64_C(1) << (lw_element_bits(type) - 1);
    uint64_t payload = lw_low_bits(type == LW_F32 ? 23 : 52);
    return (float_layout){sign, (sign - 1) & ~payload, payload / 2 + 1, payload};
}

static bool read_unsigned(const char *digits, char **end, uint64_t *number)
{
    errno = 0;
    *number = g_ascii_strtoull(digits, end, g_str_has_prefix(digits, "0x") ? 16 : 10);
    return g_ascii_isdigit(*digits) && !errno;
}

static bool read_float_magnitude(const char *word, lw_type type, uint64_t *bits)
{
    LW_USE_DEFAULT_FLOAT_MODE;
    float_layout layout = get_float_layout(type);
    char *end;
    if (!strcmp(word, "inf") || !strcmp(word, "nan")) {
        *bits = layout.infinity | (*word == 'n' ? layout.quiet : 0);
        return true;
    }
    if (g_str_has_prefix(word, "nan(")) {
        uint64_t payload;
        bool is_number = read_unsigned(word + 4, &end, &payload) && !strcmp(end, ")");
        *bits = layout.infinity | payload;
        return is_number && payload && payload <= layout.payload;
    }
    /* 0x3f800000 looks like a bit pattern, but would be parsed as a large number. */
    if (!g_ascii_isdigit(*word) || (strpbrk(word, "xX") && !strpbrk(word, "pP")))
        return false;
    locale_t c_locale = newlocale(LC_ALL_MASK, "C", nullptr);
    *bits = type == LW_F32 ? lw_bits_from_f32(strtof_l(word, &end, c_locale))
                           : lw_bits_from_f64(strtod_l(word, &end, c_locale));
    freelocale(c_locale);
    return !*end && *bits != layout.infinity;
}

bool lw_parse_literal(const char *word, lw_type type, uint64_t *bits)
{
    bool is_negative = *word == '-';
    if (lw_is_float(type)) {
        if (!read_float_magnitude(word + is_negative, type, bits))
            return false;
        *bits |= is_negative ? get_float_layout(type).sign : 0;
        return true;
    }
    *bits = !strcmp(word, "true");
    if (*bits || !strcmp(word, "false"))
        return type == LW_I1;
    if (!strcmp(word, "null"))
        return lw_is_pointer(type);

    char *end;
    uint64_t magnitude, mask = lw_low_bits(lw_element_bits(type));
    if (!read_unsigned(word + is_negative, &end, &magnitude) || *end)
        return false;
    *bits = (is_negative ? -magnitude : magnitude) & mask;
    return magnitude <= (is_negative ? mask / 2 + 1 : mask);
}

static void append_float(GString *text, lw_type type, uint64_t bits)
{
    LW_USE_DEFAULT_FLOAT_MODE;
    float_layout layout = get_float_layout(type);
    g_string_append(text, bits & layout.sign ? "-" : "");
    bits &= layout.sign - 1;
    if (bits >= layout.infinity) {
        uint64_t payload = bits & layout.payload;
        g_string_append(text, payload ? "nan" : "inf");
        if (payload && payload != layout.quiet)
            g_string_append_printf(text, "(0x%" PRIx64 ")", payload);
        return;
    }
    double number = type == LW_F32 ? lw_f32_from_bits(bits) : lw_f64_from_bits(bits);
    if (number < 1e7 && number == trunc(number)) {
        g_string_append_printf(text, "%u.0", (unsigned)number);
        return;
    }
    char digits[G_ASCII_DTOSTR_BUF_SIZE], format[16];
    uint64_t read_back;
    unsigned precision = 1;
    do {
        g_snprintf(format, sizeof format, "%%.%ug", precision);
        g_ascii_formatd(digits, sizeof digits, format, number);
    } while (precision++ < 17 &&
             !(lw_parse_literal(digits, type, &read_back) && read_back == bits));
    g_string_append(text, digits);
}

void lw_append_literal(GString *text, lw_type type, uint64_t bits)
{
    int64_t number = lw_sign_extend(bits, lw_element_bits(type));
    /* A large number that is not a multiple of 1000 is probably a bit pattern. */
    bool is_decimal = lw_fits_signed(number, 21) || number % 1000 == 0;
    if (lw_is_float(type))
        append_float(text, type, bits);
    else if (type == LW_I1)
        g_string_append(text, bits ? "true" : "false");
    else if (lw_is_pointer(type) && !bits)
        g_string_append(text, "null");
    else if (is_decimal && !lw_is_pointer(type))
        g_string_append_printf(text, "%" PRId64, number);
    else
        g_string_append_printf(text, "0x%" PRIx64, bits);
}
