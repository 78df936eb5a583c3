/* OpenCL leaves quoting almost unspecified, so this follows Intel's runtime, and PoCL wherever the
 * two agree. White space separates options, except between double quotes, which are removed. \" is
 * a literal double quote. Single quotes and other backslashes belong to the option, since a macro's
 * value may hold character literals and escape sequences. */
#include "driver/options.h"

#include <lanewise/base.h>

GStrv lw_cl_split_options(const char *text, GError **error)
{
    g_autoptr(GStrvBuilder) options = g_strv_builder_new();
    g_autoptr(GString) option = g_string_new(nullptr);
    bool is_quoted = false;
    for (const char *cursor = text; *cursor;) {
        if (g_ascii_isspace(*cursor)) {
            cursor++;
            continue;
        }
        g_string_truncate(option, 0);
        for (; *cursor && (is_quoted || !g_ascii_isspace(*cursor)); cursor++) {
            if (*cursor == '"')
                is_quoted = !is_quoted;
            else if (*cursor == '\\' && cursor[1] == '"')
                g_string_append_c(option, *++cursor);
            else if (*cursor == '\\' && cursor[1] == '\\')
                g_string_append_len(option, cursor++, 2); /* the second one escapes nothing */
            else
                g_string_append_c(option, *cursor);
        }
        g_strv_builder_add(options, option->str);
    }
    if (!is_quoted)
        return g_strv_builder_end(options);
    lw_fail(error, LW_ERROR_INVALID, "build options have an unmatched double quote: %s", text);
    return nullptr;
}
