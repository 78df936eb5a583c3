/* The printf buffer's format, shared by its producers and consumers. */
#include "ir/printf.h"

enum {
    MAX_FIELD = 4096
};

bool lw_has_printf_parameter(const lw_function *kernel)
{
    return kernel->parameters.count &&
           g_strcmp0(lw_list_last(&kernel->parameters).value->name, LW_PRINTF_PARAMETER) == 0;
}

bool lw_printf_append_record(void *buffer, size_t size, const void *record, size_t record_size)
{
    lw_printf_header header;
    if (size < sizeof header)
        return false;
    memcpy(&header, buffer, sizeof header);
    if (header.used + record_size > MIN(header.limit, size))
        return false;
    memcpy((char *)buffer + header.used, record, record_size);
    header.used += record_size;
    memcpy(buffer, &header, sizeof header);
    return true;
}

static int parse_number(const char **text)
{
    int number = -1;
    for (; g_ascii_isdigit(**text); ++*text)
        number = MIN(MAX(number, 0) * 10 + (**text - '0'), MAX_FIELD);
    return number;
}

bool lw_printf_parse_next_conversion(const char *text, lw_printf_conversion *conversion)
{
    text = strchr(text, '%');
    if (!text)
        return false;
    *conversion = (lw_printf_conversion){.start = text++, .precision = -1};
    for (; *text && strchr("-+ #0", *text); text++)
        if (!strchr(conversion->flags, *text))
            conversion->flags[strlen(conversion->flags)] = *text;
    conversion->width = parse_number(&text);
    if (*text == '.') {
        text++;
        int precision = parse_number(&text);
        conversion->precision = MAX(precision, 0);
    }
    if (*text == 'v') { /* the argument's own type says how many elements there are */
        text++;
        parse_number(&text);
    }
    if (text[0] == 'h' && text[1] != 'l')
        conversion->bits = text[1] == 'h' ? 8 : 16;
    text += strspn(text, "hl");
    if (*text && strchr("diouxXfFeEgGaAcsp%", *text))
        conversion->letter = *text++;
    conversion->end = text;
    return true;
}
