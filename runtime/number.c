/* Parses and formats the numbers in buffers and arguments. Their bytes are little-endian. */
#include <lanewise/number.h>

#include "ir/bits.h"

#include <errno.h>
#include <math.h>

static const lw_number_type number_types[] = {
    {"int8", "char", LW_I8, 1, true},      {"uint8", "uchar", LW_I8, 1, false},
    {"int16", "short", LW_I16, 2, true},   {"uint16", "ushort", LW_I16, 2, false},
    {"int32", "int", LW_I32, 4, true},     {"uint32", "uint", LW_I32, 4, false},
    {"int64", "long", LW_I64, 8, true},    {"uint64", "ulong", LW_I64, 8, false},
    {"float32", "float", LW_F32, 4, true}, {"float64", "double", LW_F64, 8, true},
};

const lw_number_type *lw_find_number_type(const char *name, GError **error)
{
    for (unsigned i = 0; i < G_N_ELEMENTS(number_types); i++)
        if (g_str_equal(name, number_types[i].name) || g_str_equal(name, number_types[i].c_name))
            return &number_types[i];
    lw_fail(error, LW_ERROR_INVALID,
            "unknown type \"%s\"; there are int8 to int64, uint8 to uint64, float32 and float64, "
            "or char, uchar and so on to double",
            name);
    return nullptr;
}

const lw_number_type *lw_number_type_of(lw_type type)
{
    for (unsigned i = 0; i < G_N_ELEMENTS(number_types); i++)
        if (number_types[i].type == (type == LW_I1 ? LW_I8 : type))
            return &number_types[i];
    return nullptr;
}

static bool parse_float(const lw_number_type *type, const char *text, void *bytes, GError **error)
{
    char *end = nullptr;
    double as_double = g_ascii_strtod(text, &end);
    bool overflows = errno == ERANGE && isinf(as_double);
    float as_float = (float)as_double;
    if (end == text || *end)
        return lw_fail(error, LW_ERROR_INVALID, "\"%s\" is not a number", text);
    if (overflows || (type->type == LW_F32 && isinf(as_float) && !isinf(as_double)))
        return lw_fail(error, LW_ERROR_INVALID, "%s does not fit in %s", text, type->name);
    memcpy(bytes, type->type == LW_F32 ? (void *)&as_float : (void *)&as_double, type->size);
    return true;
}

static bool parse_integer(const lw_number_type *type, const char *text, void *bytes, GError **error)
{
    bool is_negative = *text == '-';
    const char *digits = text + (is_negative || *text == '+');
    bool is_hexadecimal = g_ascii_strncasecmp(digits, "0x", 2) == 0;
    char *end = nullptr;
    errno = 0;
    uint64_t magnitude = g_ascii_strtoull(digits, &end, is_hexadecimal ? 16 : 10);
    if (!g_ascii_isdigit(*digits) || *end)
        return lw_fail(error, LW_ERROR_INVALID, "\"%s\" is not an integer", text);

    /* A hexadecimal number is a bit pattern, so it may set the sign bit. */
    uint64_t limit = UINT64_MAX >> (64 - 8 * type->size);
    if (is_negative)
        limit = type->is_signed ? limit / 2 + 1 : 0;
    else if (type->is_signed && !is_hexadecimal)
        limit /= 2;
    if (errno == ERANGE || magnitude > limit)
        return lw_fail(error, LW_ERROR_INVALID, "%s does not fit in %s", text, type->name);
    uint64_t bits = is_negative ? -magnitude : magnitude;
    memcpy(bytes, &bits, type->size);
    return true;
}

bool lw_parse_number(const lw_number_type *type, const char *text, void *bytes, GError **error)
{
    return (lw_is_float(type->type) ? parse_float : parse_integer)(type, text, bytes, error);
}

double lw_number_as_double(const lw_number_type *type, const void *bytes)
{
    union {
        float as_float;
        double as_double;
    } number;
    memcpy(&number, bytes, type->size);
    return type->type == LW_F32 ? number.as_float : number.as_double;
}

/* Uses the fewest digits that round-trip. */
static lw_number_text format_float(const lw_number_type *type, const void *bytes)
{
    lw_number_text result;
    double number = lw_number_as_double(type, bytes);
    for (int digits = type->type == LW_F32 ? FLT_DIG : DBL_DIG; digits <= DBL_DECIMAL_DIG;
         digits++) {
        char format[16];
        g_snprintf(format, sizeof format, "%%.%dg", digits);
        g_ascii_formatd(result.text, sizeof result.text, format, number);
        uint64_t parsed_bits = 0;
        if (parse_float(type, result.text, &parsed_bits, nullptr) &&
            !memcmp(&parsed_bits, bytes, type->size))
            break;
    }
    return result;
}

lw_number_text lw_format_number(const lw_number_type *type, const void *bytes)
{
    if (lw_is_float(type->type))
        return format_float(type, bytes);
    lw_number_text result;
    uint64_t bits = 0;
    memcpy(&bits, bytes, type->size);
    if (type->is_signed)
        g_snprintf(result.text, sizeof result.text, "%" G_GINT64_FORMAT,
                   lw_sign_extend(bits, 8 * type->size));
    else
        g_snprintf(result.text, sizeof result.text, "%" G_GUINT64_FORMAT, bits);
    return result;
}
