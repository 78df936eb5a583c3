/* Formats the records in a printf buffer. A kernel may have corrupted the buffer, so every field is
 * checked. */
#include "ir/printf.h"

#include "ir/bits.h"
#include "ir/memory.h"

#include <lanewise/input.h>

#include <locale.h>

bool lw_kernel_prints(const lw_function *kernel)
{
    return lw_has_printf_parameter(kernel);
}

void lw_printf_prepare(void *buffer, size_t size)
{
    lw_printf_header header = {sizeof header, (uint32_t)MIN(size, 1U << 30)};
    memcpy(buffer, &header, sizeof header);
}

static void append_padded(GString *text, const lw_printf_conversion *conversion, const char *bytes,
                          size_t size)
{
    int padding = conversion->width > (int64_t)size ? conversion->width - (int)size : 0;
    lw_reserve_text(text, size);
    bool is_left_justified = strchr(conversion->flags, '-');
    g_string_append_printf(text, "%*s", is_left_justified ? 0 : padding, "");
    g_string_append_len(text, bytes, (gssize)size);
    g_string_append_printf(text, "%*s", is_left_justified ? padding : 0, "");
}

/* Each format string is rebuilt from validated fields. */
#pragma GCC diagnostic ignored "-Wformat-nonliteral"

static void append_integer(GString *text, const lw_printf_conversion *conversion, uint64_t bits,
                           unsigned width)
{
    width = conversion->bits ? MIN(conversion->bits, width) : width;
    bool is_signed = conversion->letter == 'd' || conversion->letter == 'i';
    bits = is_signed ? (uint64_t)lw_sign_extend(bits, width) : bits & lw_low_bits(width);
    g_autofree char *format = g_strdup_printf("%%%s*.*ll%c", conversion->flags, conversion->letter);
    g_string_append_printf(text, format, MAX(conversion->width, 0), conversion->precision,
                           (unsigned long long)bits);
}

static void append_float(GString *text, const lw_printf_conversion *conversion, double number)
{
    g_autofree char *format = g_strdup_printf("%%%s*.*%c", conversion->flags, conversion->letter);
    locale_t c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0), previous = uselocale(c_locale);
    g_string_append_printf(text, format, MAX(conversion->width, 0), conversion->precision, number);
    uselocale(previous);
    freelocale(c_locale);
}

static void append_element(GString *text, const lw_printf_conversion *conversion, lw_type type,
                           uint64_t bits)
{
    if (strchr("fFeEgGaA", conversion->letter)) {
        append_float(text, conversion,
                     lw_element_bits(type) == 64 ? lw_f64_from_bits(bits) : lw_f32_from_bits(bits));
    } else if (conversion->letter == 'c') {
        append_padded(text, conversion, &(char){(char)bits}, 1);
    } else if (conversion->letter == 'p' || conversion->letter == 's') {
        g_autofree char *address = g_strdup_printf("0x%" G_GINT64_MODIFIER "x", bits);
        append_padded(text, conversion, address, strlen(address));
    } else {
        append_integer(text, conversion, bits, lw_element_bits(type));
    }
}

static void append_item(GString *text, const lw_printf_conversion *conversion, lw_printf_item item,
                        const char *bytes)
{
    if (item.type == LW_PRINTF_STRING) {
        append_padded(text, conversion, bytes, MIN(item.size, (uint32_t)conversion->precision));
        return;
    }
    lw_type element = lw_element_type(item.type);
    if (element < LW_I8 || element > LW_F64)
        return;
    unsigned size = lw_element_bits(element) / 8;
    for (unsigned i = 0; i < MIN(item.size / size, LW_MAX_ELEMENTS); i++) {
        uint64_t bits = 0;
        memcpy(&bits, bytes + i * size, size);
        lw_reserve_text(text, 0);
        g_string_append(text, i ? "," : "");
        append_element(text, conversion, element, GUINT64_FROM_LE(bits));
    }
}

typedef struct {
    const char *next, *end;
} item_reader;

/* Returns the item's payload, or null if the next item is truncated or not of the expected kind. */
static const char *read_item(item_reader *reader, bool expects_format, lw_printf_item *item)
{
    if (reader->end - reader->next < (ptrdiff_t)sizeof *item)
        return nullptr;
    memcpy(item, reader->next, sizeof *item);
    const char *bytes = reader->next + sizeof *item;
    if ((item->type == LW_PRINTF_FORMAT) != expects_format ||
        lw_align_up(item->size, 8) > (size_t)(reader->end - bytes))
        return nullptr;
    reader->next = bytes + lw_align_up(item->size, 8);
    return bytes;
}

static void format_record(GString *text, const char *format, item_reader *reader)
{
    lw_printf_conversion conversion;
    lw_printf_item item;
    for (; lw_printf_parse_next_conversion(format, &conversion); format = conversion.end) {
        lw_reserve_text(text, (size_t)(conversion.end - format));
        g_string_append_len(text, format, conversion.start - format);
        const char *bytes = nullptr;
        if (conversion.letter == '%')
            g_string_append_c(text, '%');
        else if (conversion.letter && (bytes = read_item(reader, false, &item)))
            append_item(text, &conversion, item, bytes);
        else
            g_string_append_len(text, conversion.start, conversion.end - conversion.start);
    }
    lw_reserve_text(text, strlen(format));
    g_string_append(text, format);
    while (read_item(reader, false, &item))
        continue;
}

void lw_printf_format(const void *buffer, size_t size, GString *text)
{
    lw_printf_header header;
    if (size < sizeof header)
        return;
    memcpy(&header, buffer, sizeof header);
    item_reader reader = {(const char *)buffer + sizeof header,
                          (const char *)buffer + MIN(size, MIN(header.used, header.limit))};
    lw_printf_item item;
    for (const char *bytes; (bytes = read_item(&reader, true, &item));) {
        g_autofree char *format = g_strndup(bytes, item.size);
        format_record(text, format, &reader);
    }
}
