/* Matches `; CHECK:` lines against the output in order, with the semantics of LLVM's FileCheck.
 * Each pattern is translated to a regular expression. */
#include "passes/golden/checks.h"

#include <string.h>

typedef enum {
    CHECK_PLAIN,
    CHECK_NEXT,
    CHECK_NOT,
} check_kind;

typedef struct {
    check_kind kind;
    uint64_t repeat_count;
    const char *pattern;
} parsed_check;

typedef struct {
    const char *path, *output;
    int position;          /* the end of the last match */
    GHashTable *variables; /* their texts, by name */
    GError **error;
} matcher;

static bool report_check(const matcher *self, const lw_check_line *line, const char *cause)
{
    return lw_fail(self->error, LW_ERROR_INVALID, "%s:%u:1: CHECK%s: %s", self->path,
                   line->line_number, line->text, cause);
}

static bool report_mismatch(const matcher *self, const lw_check_line *line, const char *cause)
{
    int start = self->position;
    while (start && self->output[start - 1] != '\n')
        start--;
    g_autofree char *text = g_strdup_printf("%s; the output from the last match on is:\n%s", cause,
                                            self->output + start);
    return report_check(self, line, text);
}

static bool parse_check(const matcher *self, const lw_check_line *line, parsed_check *check)
{
    const char *colon = line->text + strcspn(line->text, ":");
    g_autofree char *suffix = g_strndup(line->text, colon - line->text);
    *check = (parsed_check){g_str_equal(suffix, "-NEXT")  ? CHECK_NEXT
                            : g_str_equal(suffix, "-NOT") ? CHECK_NOT
                                                          : CHECK_PLAIN,
                            1, colon + strspn(colon, ":")};
    check->pattern += strspn(check->pattern, " \t");
    if (*suffix && check->kind == CHECK_PLAIN &&
        !(g_str_has_prefix(suffix, "-COUNT-") &&
          g_ascii_string_to_unsigned(suffix + strlen("-COUNT-"), 10, 1, UINT16_MAX,
                                     &check->repeat_count, nullptr)))
        return report_check(self, line, "expected CHECK, CHECK-NEXT, CHECK-NOT or CHECK-COUNT-N");
    return *check->pattern || report_check(self, line, "the pattern is empty");
}

static void append_escaped(GString *expression, const char *text, int length)
{
    g_autofree char *escaped = g_regex_escape_string(text, length);
    g_string_append(expression, escaped);
}

/* `text` is NAME:REGEX, which defines a variable, or NAME, which uses one. */
static void append_variable(const matcher *self, GString *expression, const char *text,
                            GPtrArray *defined_names)
{
    const char *colon = strchr(text, ':'), *value = g_hash_table_lookup(self->variables, text);
    if (colon) {
        g_ptr_array_add(defined_names, g_strndup(text, colon - text));
        g_string_append_printf(expression, "(?<%.*s>%s)", (int)(colon - text), text, colon + 1);
    } else if (value &&
               !g_ptr_array_find_with_equal_func(defined_names, text, g_str_equal, nullptr)) {
        append_escaped(expression, value, -1);
    } else {
        g_string_append_printf(expression, "\\k<%s>", text);
    }
}

/* Returns the doubled `bracket` that ends a field, or null. A regular expression may end in one. */
static const char *find_field_end(const char *text, char bracket)
{
    const char *end = strstr(text, (char[]){bracket, bracket, '\0'});
    while (end && end[2] == bracket)
        end++;
    return end;
}

static GRegex *compile_pattern(const matcher *self, const char *pattern, GPtrArray *defined_names,
                               GError **error)
{
    g_autoptr(GString) expression = g_string_new(nullptr);
    while (*pattern) {
        const char *end = g_str_has_prefix(pattern, "{{") ? find_field_end(pattern, '}')
                          : g_str_has_prefix(pattern, "[[") && pattern[2] != '['
                              ? find_field_end(pattern, ']')
                              : nullptr;
        g_autofree char *field = end ? g_strndup(pattern + 2, end - pattern - 2) : nullptr;
        size_t space_count = strspn(pattern, " \t"),
               literal_length = 1 + strcspn(pattern + 1, " \t{[");
        if (field && *pattern == '{')
            g_string_append_printf(expression, "(?:%s)", field);
        else if (field)
            append_variable(self, expression, field, defined_names);
        else if (space_count)
            g_string_append(expression, " +");
        else
            append_escaped(expression, pattern, (int)literal_length);
        pattern = end ? end + 2 : pattern + (space_count ? space_count : literal_length);
    }
    return g_regex_new(expression->str, G_REGEX_MULTILINE | G_REGEX_RAW, 0, error);
}

/* Searches the output from the last match to `limit`, and sets the variables of a match. `*start`
 * is -1 without one. Fails if the pattern is invalid. */
static bool find_match(matcher *self, const lw_check_line *line, const char *pattern, int limit,
                       int *start, int *end)
{
    g_autoptr(GPtrArray) defined_names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GError) cause = nullptr;
    g_autoptr(GRegex) regex = compile_pattern(self, pattern, defined_names, &cause);
    g_autoptr(GMatchInfo) match = nullptr;
    *start = *end = -1;
    if (regex &&
        g_regex_match_full(regex, self->output, limit, self->position, 0, &match, &cause)) {
        g_match_info_fetch_pos(match, 0, start, end);
        for (unsigned i = 0; i < defined_names->len; i++)
            g_hash_table_insert(self->variables, g_strdup(defined_names->pdata[i]),
                                g_match_info_fetch_named(match, defined_names->pdata[i]));
    }
    return !cause || report_check(self, line, cause->message);
}

/* `lines` are CHECK-NOT lines. */
static bool check_absent(matcher *self, const lw_check_line *lines, unsigned count, int limit)
{
    for (unsigned i = 0; i < count; i++) {
        parsed_check check;
        int start, end;
        if (!parse_check(self, &lines[i], &check) ||
            !find_match(self, &lines[i], check.pattern, limit, &start, &end))
            return false;
        if (start >= 0)
            return report_mismatch(self, &lines[i], "the excluded text occurs");
    }
    return true;
}

static unsigned count_newlines(const char *text, int start, int end)
{
    unsigned count = 0;
    for (int i = start; i < end; i++)
        count += text[i] == '\n';
    return count;
}

bool lw_match_check_lines(const lw_check_line *lines, unsigned count, const char *path,
                          const char *output, GError **error)
{
    g_autoptr(GHashTable) variables =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    matcher self = {path, output, 0, variables, error};
    int length = (int)strlen(output);
    unsigned pending_count = 0; /* of the CHECK-NOT lines since the last match */
    for (unsigned i = 0; i < count; i++) {
        parsed_check check;
        if (!parse_check(&self, &lines[i], &check))
            return false;
        pending_count += check.kind == CHECK_NOT;
        for (uint64_t k = 0; check.kind != CHECK_NOT && k < check.repeat_count; k++) {
            int start, end;
            if (!find_match(&self, &lines[i], check.pattern, length, &start, &end))
                return false;
            if (start < 0)
                return report_mismatch(&self, &lines[i],
                                       k ? "there are too few matches" : "there is no match");
            if (check.kind == CHECK_NEXT && count_newlines(output, self.position, start) != 1)
                return report_mismatch(&self, &lines[i], "the match is not on the next line");
            if (!check_absent(&self, lines + i - pending_count, pending_count, start))
                return false;
            pending_count = 0;
            self.position = end;
        }
    }
    return check_absent(&self, lines + count - pending_count, pending_count, length);
}
