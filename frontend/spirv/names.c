/* The names of SPIR-V enumerants, and error reporting. */
#include "frontend/spirv/unit.h"

#include <string.h>

const char *lw_spirv_get_enum_name(const char *kind, uint32_t value)
{
    /* Generated from spirv.h, with rows such as "Op 61 OpLoad". A single string needs no
     * relocations. */
    static const char rows[] =
#include "spirv_names.inc"
        ;
    char key[48];
    size_t length = (size_t)g_snprintf(key, sizeof key, "%s %u ", kind, value);
    for (const char *row = rows; *row; row += strlen(row) + 1)
        if (strncmp(row, key, length) == 0)
            return row + length;
    return "(unknown)";
}

void lw_spirv_fail(const lw_spirv_cursor *cursor, lw_error_code code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    GString *message = g_string_new(nullptr);
    if (cursor->location.line)
        g_string_printf(message, "%s:%u:%u: ", cursor->file, cursor->location.line,
                        MAX(cursor->location.column, 1));
    else
        g_string_printf(message, "%s: ", cursor->unit->name);
    if (cursor->words && (code == LW_ERROR_INVALID || !cursor->location.line))
        g_string_append_printf(
            message, "%s at word %u: ", lw_spirv_get_enum_name("Op", lw_spirv_get_opcode(cursor)),
            lw_spirv_get_offset(cursor));
    lw_fail(cursor->error, code, "%s%s", message->str, cause);
    g_string_free(message, true);
    g_free(cause);
    longjmp(*cursor->error_jump, 1);
}
