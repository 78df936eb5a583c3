/* Diagnostics with a source line and a caret:
 *
 *   saxpy.kir:7:10: unknown opcode "ad"
 *       7 |   %sum = ad i32 %a, %b
 *         |          ^
 */
#include "cli/cli.h"

enum {
    CONTEXT_SIZE = 100 /* bytes shown on each side of the caret */
};

/* Returns line `line_number` as valid UTF-8, without its terminator. Returns null if there is no
 * such line, or the file is binary. */
static char *find_line(GBytes *file, uint64_t line_number)
{
    size_t size = 0;
    const char *start = g_bytes_get_data(file, &size);
    if (size == 0 || memchr(start, '\0', size))
        return nullptr;
    g_autofree char *text = g_strndup(start, size);
    const char *line = g_str_has_prefix(text, "\xef\xbb\xbf") ? text + 3 : text;
    for (; line_number > 1; line_number--) {
        line = strchr(line, '\n');
        if (!line++)
            return nullptr;
    }
    return g_utf8_make_valid(line, (gssize)strcspn(line, "\r\n"));
}

/* Columns count bytes, as clang's do. */
static void quote_line(const char *line, uint64_t line_number, uint64_t column)
{
    g_autoptr(GString) excerpt = g_string_new(nullptr);
    g_autoptr(GString) indent = g_string_new(nullptr);
    for (const char *next = line; *next; next = g_utf8_next_char(next)) {
        uint64_t current_column = next - line + 1;
        if (current_column + CONTEXT_SIZE < column || current_column > column + CONTEXT_SIZE)
            continue;
        gunichar character = g_utf8_get_char(next);
        bool is_tab = character == '\t';
        g_string_append_unichar(excerpt, is_tab || g_unichar_isprint(character) ? character : '?');
        if (current_column < column)
            g_string_append_c(indent, is_tab ? '\t' : ' ');
    }
    fprintf(stderr, "%5" G_GUINT64_FORMAT " | %s\n      | %s^\n", line_number, excerpt->str,
            indent->str);
}

static void quote_source_location(const char *name, uint64_t line_number, uint64_t column)
{
    GBytes *file = cli_find_input_file(name);
    if (!file && g_file_test(name, G_FILE_TEST_IS_REGULAR))
        file = cli_read_file(name, nullptr);
    g_autofree char *line = file ? find_line(file, line_number) : nullptr;
    if (line)
        quote_line(line, line_number, column);
}

void cli_print_diagnostic(const char *message)
{
    g_auto(GStrv) parts =
        g_regex_split_simple("\\A(.+?):(\\d{1,9}):(\\d{1,9}): ", message, G_REGEX_RAW, 0);
    bool has_location = g_strv_length(parts) > 3;

    /* Editors jump to a source location only if it starts the line. */
    fprintf(stderr, "%s%s%s", has_location ? "" : "lanewise: ", message,
            g_str_has_suffix(message, "\n") ? "" : "\n");

    /* clang's messages already quote the source line. */
    if (has_location &&
        !g_regex_match_simple("^[ ~]*\\^", message, G_REGEX_RAW | G_REGEX_MULTILINE, 0))
        quote_source_location(parts[1], g_ascii_strtoull(parts[2], nullptr, 10),
                              g_ascii_strtoull(parts[3], nullptr, 10));
}
