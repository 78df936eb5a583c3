/* Errors, warnings and notes, in the format of GCC and clang:
 *
 *   In file included from main.cl:1:
 *   shapes.h:7:12: error: use of undeclared identifier 'radius'
 *       7 |     return AREA;
 *         |            ^
 *   shapes.h:2:22: note: expanded from macro 'AREA'
 */
#include "frontend/c/context.h"

#include <string.h>

enum {
    MAX_EXCERPT_BYTES = 160,
    MAX_MESSAGE_BYTES = 1024,
    MAX_MACRO_NOTES = 6,
};

static void print_include_chain(lw_c_context *context, const lw_c_inclusion *inclusion)
{
    if (!inclusion->directive_offset)
        return;
    lw_c_position directive = lw_c_get_position(context, inclusion->directive_offset);
    print_include_chain(context, directive.inclusion);
    lw_c_append_format(context, &context->log, "In file included from %s:%u:\n",
                       directive.file_name, directive.line);
}

/* The log stays valid UTF-8 without control characters, whatever bytes the source has. */
static void print_text(lw_c_context *context, const char *text, const char *end)
{
    while (text < end) {
        gunichar character = g_utf8_get_char_validated(text, end - text);
        bool is_valid = character <= 0x10ffff && (character >= ' ' || character == '\t');
        const char *next = is_valid ? g_utf8_next_char(text) : text + 1;
        lw_c_append_bytes(context, &context->log, is_valid ? text : "?", (size_t)(next - text));
        text = next;
    }
}

/* Prints the source line, or the part of a long one around the column, and a caret below it. */
static void print_excerpt(lw_c_context *context, const lw_c_position *position)
{
    const char *start =
        position->inclusion->file->text + (position->line_start - position->inclusion->base_offset);
    const char *end = start + (position->line_end - position->line_start);
    const char *caret = start + position->column - 1;
    while (end > start && (end[-1] == '\n' || end[-1] == '\r'))
        end--;
    if (end - start > MAX_EXCERPT_BYTES) {
        start += MAX(caret - start - MAX_EXCERPT_BYTES / 2, 0);
        end = start + MIN(end - start, MAX_EXCERPT_BYTES);
    }
    int number_width = MAX(g_snprintf(nullptr, 0, "%u", position->line), 5);
    lw_c_append_format(context, &context->log, "%*u | ", number_width, position->line);
    print_text(context, start, end);
    lw_c_append_format(context, &context->log, "\n%*s | ", number_width, "");
    for (const char *byte = start; byte < caret; byte++)
        if ((*byte & 0xc0) != 0x80) /* not a continuation byte */
            lw_c_append_bytes(context, &context->log, *byte == '\t' ? "\t" : " ", 1);
    lw_c_append_bytes(context, &context->log, "^\n", 2);
}

static void print_message(lw_c_context *context, uint32_t offset, const char *severity,
                          const char *message)
{
    lw_c_position position = offset ? lw_c_get_position(context, offset) : (lw_c_position){};
    if (offset)
        lw_c_append_format(context, &context->log, "%s:%u:%u: ", position.file_name, position.line,
                           position.column);
    lw_c_append_format(context, &context->log, "%s: ", severity);
    print_text(context, message, message + strnlen(message, MAX_MESSAGE_BYTES));
    lw_c_append_bytes(context, &context->log, "\n", 1);
    if (offset)
        print_excerpt(context, &position);
}

/* Prints the outermost expansion first. Of a long chain, the innermost ones are shown. */
static void print_macro_chain(lw_c_context *context, lw_c_location location, unsigned note_count)
{
    if (!location.expansion || !note_count)
        return;
    lw_c_expansion expansion = context->expansions.items[location.expansion - 1];
    print_macro_chain(context, expansion.invocation, note_count - 1);
    print_message(context, location.offset, "note",
                  lw_c_format(context, "expanded from macro '%s'", expansion.macro_name->text));
}

G_GNUC_PRINTF(4, 0)
static void print_diagnostic(lw_c_context *context, lw_c_location location, const char *severity,
                             const char *format, va_list arguments)
{
    lw_c_text message = {};
    lw_c_append_format_list(context, &message, format, arguments);
    uint32_t offset = lw_c_get_root_offset(context, location);
    if (offset)
        print_include_chain(context, lw_c_get_position(context, offset).inclusion);
    print_message(context, offset, severity, message.items);
    print_macro_chain(context, location, MAX_MACRO_NOTES);
}

G_GNUC_PRINTF(4, 0)
static void add_error(lw_c_context *context, lw_error_code code, lw_c_location location,
                      const char *format, va_list arguments)
{
    if ((context->drops_notes = context->is_muted))
        return;
    if (context->error_count == LW_C_MAX_ERRORS) {
        lw_c_append_format(context, &context->log, "error: stopping after %u errors\n",
                           LW_C_MAX_ERRORS);
        longjmp(context->fatal_exit, 1);
    }
    if (context->error_count++ == 0)
        context->error_code = code;
    print_diagnostic(context, location, "error", format, arguments);
}

void lw_c_report_error(lw_c_context *context, lw_c_location location, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_error(context, LW_ERROR_INVALID, location, format, arguments);
    va_end(arguments);
}

void lw_c_report_unsupported(lw_c_context *context, lw_c_location location, const char *format, ...)
{
    lw_c_text feature = {};
    va_list arguments;
    va_start(arguments, format);
    lw_c_append_format_list(context, &feature, format, arguments);
    va_end(arguments);
    bool is_first_error = !context->error_count;
    lw_c_report_error(context, location, "unsupported: %s", feature.items);
    if (is_first_error)
        context->error_code = LW_ERROR_UNSUPPORTED;
}

void lw_c_report_warning(lw_c_context *context, lw_c_location location, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (context->options.ignores_warnings || context->is_muted)
        context->drops_notes = true;
    else if (context->options.makes_warnings_errors)
        add_error(context, LW_ERROR_INVALID, location, format, arguments);
    else if (!(context->drops_notes = ++context->warning_count > LW_C_MAX_WARNINGS))
        print_diagnostic(context, location, "warning", format, arguments);
    else if (context->warning_count == LW_C_MAX_WARNINGS + 1)
        lw_c_append_format(context, &context->log, "note: only the first %u warnings are shown\n",
                           LW_C_MAX_WARNINGS);
    va_end(arguments);
}

void lw_c_report_note(lw_c_context *context, lw_c_location location, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!context->drops_notes && location.offset)
        print_diagnostic(context, location, "note", format, arguments);
    va_end(arguments);
}

void lw_c_report_fatal(lw_c_context *context, lw_error_code code, lw_c_location location,
                       const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    context->is_muted = false;
    add_error(context, code, location, format, arguments);
    va_end(arguments);
    longjmp(context->fatal_exit, 1);
}
