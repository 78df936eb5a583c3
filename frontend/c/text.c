/* Growing strings in the compilation's arena. They are always null-terminated. */
#include "frontend/c/context.h"

#include <stdio.h>
#include <string.h>

static char *extend_text(lw_c_context *context, lw_c_text *text, size_t size)
{
    size_t needed = text->count + size + 1;
    if (needed > text->capacity) {
        if (needed > LW_C_MAX_OBJECT_BYTES)
            lw_c_report_fatal(context, LW_ERROR_LIMIT, (lw_c_location){},
                              "a generated text is larger than the limit of 1 GiB");
        text->capacity = (uint32_t)MAX(needed, 2 * (size_t)text->capacity);
        char *items = lw_arena_allocate(&context->arena, text->capacity);
        text->items = text->count ? memcpy(items, text->items, text->count) : items;
    }
    text->count += size;
    text->items[text->count] = 0;
    return text->items + text->count - size;
}

void lw_c_append_bytes(lw_c_context *context, lw_c_text *text, const char *bytes, size_t size)
{
    char *end = extend_text(context, text, size);
    if (size)
        memcpy(end, bytes, size);
}

void lw_c_append_format_list(lw_c_context *context, lw_c_text *text, const char *format,
                             va_list arguments)
{
    va_list copy;
    va_copy(copy, arguments);
    size_t size = (size_t)vsnprintf(nullptr, 0, format, copy);
    va_end(copy);
    vsnprintf(extend_text(context, text, size), size + 1, format, arguments);
}

void lw_c_append_format(lw_c_context *context, lw_c_text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    lw_c_append_format_list(context, text, format, arguments);
    va_end(arguments);
}

char *lw_c_format(lw_c_context *context, const char *format, ...)
{
    lw_c_text text = {};
    va_list arguments;
    va_start(arguments, format);
    lw_c_append_format_list(context, &text, format, arguments);
    va_end(arguments);
    return text.items;
}
