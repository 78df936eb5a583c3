/* Writes a trace as one HTML page: a column for the source, for each pass and for the assembly.
 * All text is escaped here, and page.js reads only numbers from it. */
#include "passes/view/trace.h"

#include "ir/hash_map.h"
#include "ir/memory.h"
#include "ir/text/marks.h"

static const char style_sheet[] = {
#embed "page.css" suffix(, 0)
};
static const char script[] = {
#embed "page.js" suffix(, 0)
};

static const char legend[] =
    "<p class=legend><span class=added>new</span> <span class=changed>changed</span> "
    "<span class=removed>removed next</span> <i class=uniform>uniform</i> "
    "<i class=strided>stride N</i> <i class=varying>varying</i> "
    "Click a value or a block to highlight it.</p></header>\n<main>\n";

static void append_text(GString *html, const char *text, gssize length)
{
    g_autofree char *valid = g_utf8_make_valid(text, length);
    g_autofree char *escaped = g_markup_escape_text(valid, -1);
    lw_reserve_text(html, strlen(escaped));
    g_string_append(html, escaped);
}

static void append_element(GString *html, const char *prefix, const char *text, const char *suffix)
{
    g_string_append(html, prefix);
    append_text(html, text, -1);
    g_string_append(html, suffix);
}

/* Diffing stages. */

/* Numeric names such as %7 change between stages, so names are compared by id. */
static bool are_lines_equivalent(const lw_line *left_line, const lw_line *right_line)
{
    const char *left = left_line->text, *right = right_line->text;
    lw_line_token left_token, right_token;
    while (lw_read_line_token(&left, &left_token))
        if (!lw_read_line_token(&right, &right_token) || left_token.mark != right_token.mark ||
            left_token.id != right_token.id ||
            (!left_token.mark &&
             (left_token.length != right_token.length ||
              memcmp(left_token.text, right_token.text, left_token.length) != 0)))
            return false;
    return !*right && left_line->block_id == right_line->block_id;
}

static void *make_line_key(lw_line_kind kind, uint32_t id)
{
    return GSIZE_TO_POINTER((size_t)id << 2 | kind);
}

/* Returns a map from line key to line, or null if `stage` is null. */
static lw_hash_map *index_lines(lw_arena *arena, const lw_stage *stage)
{
    if (!stage)
        return nullptr;
    lw_hash_map *lines = lw_arena_new(arena, lw_hash_map, 1);
    *lines = lw_create_hash_map(arena, g_direct_hash, g_direct_equal);
    for (unsigned i = 0; i < stage->lines.count; i++) {
        lw_line *line = &stage->lines.items[i];
        lw_hash_map_insert(lines, make_line_key(line->kind, line->id), line);
    }
    return lines;
}

/* Columns. */

/* The context for rendering a stage: the nearest earlier and later stages that changed the
 * function. */
typedef struct {
    lw_hash_map *earlier, *later; /* their lines by key; null if there is no such stage */
    GHashTable *remarks;          /* as HTML, by the key of a line */
} stage_context;

static void append_line(GString *html, const lw_line *line, const stage_context *context)
{
    static const char *const shape_classes[] = {[LW_SHAPE_UNIFORM] = "uniform",
                                                [LW_SHAPE_STRIDED] = "strided",
                                                [LW_SHAPE_VARYING] = "varying"};
    void *key = make_line_key(line->kind, line->id);
    const lw_line *previous_line =
        context->earlier ? lw_hash_map_lookup(context->earlier, key) : line;
    bool is_removed_next = context->later && !lw_hash_map_lookup(context->later, key);
    g_string_append_printf(html, "<p class=\"%s%s%s\" data-line=%u><span>",
                           line->kind == LW_LINE_INSTRUCTION ? "" : "label",
                           !previous_line                              ? " added"
                           : are_lines_equivalent(previous_line, line) ? ""
                                                                       : " changed",
                           is_removed_next ? " removed" : "", line->source_line);
    lw_line_token token;
    for (const char *cursor = line->text + strspn(line->text, " ");
         lw_read_line_token(&cursor, &token);) {
        if (token.mark)
            g_string_append_printf(html, "<a data-id=%c%u>",
                                   token.mark == LW_MARK_VALUE ? 'v' : 'b', token.id);
        append_text(html, token.text, (gssize)token.length);
        g_string_append(html, token.mark ? "</a>" : "");
    }
    g_string_append(html, "</span>");
    if (line->has_shape)
        g_string_append_printf(html, "<i class=%s>%s</i>", shape_classes[line->shape.kind],
                               lw_describe_shape(line).text);
    g_string_append(html, "</p>\n");
    const GString *remarks = g_hash_table_lookup(context->remarks, key);
    g_string_append(html, remarks ? remarks->str : "");
}

static void free_string(void *string)
{
    g_string_free(string, true);
}

/* Remarks on a deleted instruction are attached to the function header. */
static GHashTable *collect_remarks(lw_arena *arena, const lw_stage *stage, const lw_stage *end)
{
    g_autoptr(GHashTable) remarks = g_hash_table_new_full(nullptr, nullptr, nullptr, free_string);
    const lw_hash_map *lines = index_lines(arena, stage);
    for (; stage < end; stage++) {
        for (unsigned i = 0; i < stage->remarks.count; i++) {
            const lw_traced_remark *remark = &stage->remarks.items[i];
            void *key = make_line_key(LW_LINE_INSTRUCTION, remark->value_id);
            if (!lw_hash_map_lookup(lines, key))
                key = make_line_key(LW_LINE_DELIMITER, 0);
            if (!g_hash_table_contains(remarks, key))
                g_hash_table_insert(remarks, key, g_string_new(nullptr));
            append_element(g_hash_table_lookup(remarks, key), "<aside>", remark->text,
                           "</aside>\n");
        }
    }
    return g_steal_pointer(&remarks);
}

/* Appends the column of `stage`, then a strip for the passes before `next` that changed nothing. */
static void append_stage(GString *html, const lw_stage *previous, const lw_stage *stage,
                         const lw_stage *next, bool is_last)
{
    g_auto(lw_arena) arena = {};
    lw_hash_map *earlier = index_lines(&arena, previous);
    lw_hash_map *later = index_lines(&arena, is_last ? nullptr : next);
    g_autoptr(GHashTable) remarks = collect_remarks(&arena, stage, next);
    g_string_append(html, "<section data-replaced=\"");
    for (unsigned i = 0; i < stage->replacements.count; i++) {
        lw_reserve_text(html, 0);
        g_string_append_printf(html, "v%u:v%u ", stage->replacements.items[i].old_id,
                               stage->replacements.items[i].new_id);
    }
    append_element(html, "\"><h2><button>", stage->name, "</button></h2><div>\n");
    for (unsigned i = 0; i < stage->lines.count; i++)
        append_line(html, &stage->lines.items[i], &(stage_context){earlier, later, remarks});
    g_string_append(html, "</div></section>\n");

    unsigned unchanged_count = next - stage - 1;
    for (unsigned i = 1; i <= unchanged_count; i++)
        append_element(html, i == 1 ? "<section class=unchanged title=\"" : ", ", stage[i].name,
                       "");
    if (unchanged_count)
        g_string_append_printf(html, "\"><h2>%u %s nothing</h2></section>\n", unchanged_count,
                               unchanged_count == 1 ? "pass changes" : "passes change");
}

static void append_history(GString *html, const lw_history *history, bool is_shown)
{
    g_string_append(html, is_shown ? "<article>\n" : "<article hidden>\n");
    const lw_stage *previous = nullptr, *end = history->stages.items + history->stages.count;
    for (const lw_stage *stage = history->stages.items, *next; stage < end; stage = next) {
        next = stage + 1;
        while (next < end && !next->lines.count)
            next++;
        append_stage(html, previous, stage, next, next == end);
        previous = stage;
    }
    g_string_append(html, "</article>\n");
}

static void append_plain_column(GString *html, const char *name, const char *text)
{
    if (!text)
        return;
    g_string_append_printf(html, "<section id=%s><h2><button>%s</button></h2><div>\n", name, name);
    for (const char *line = text; *line;) {
        g_string_append(html, "<p>");
        append_text(html, line, (gssize)strcspn(line, "\r\n"));
        g_string_append(html, "</p>\n");
        line += strcspn(line, "\n");
        line += *line == '\n';
    }
    g_string_append(html, "</div></section>\n");
}

static void append_head(GString *html, const lw_trace *trace, const lw_page *page,
                        unsigned selected_index)
{
    const char *title = page->title ? page->title : "Lanewise";
    append_element(html,
                   "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n"
                   "<meta name=viewport content=\"width=device-width\">\n<title>",
                   title, "</title>\n");
    g_string_append_printf(html, "<style>\n%s</style>\n", style_sheet);
    append_element(html, "<header><h1>", title, "</h1>\n<select aria-label=Function>");
    for (unsigned i = 0; i < trace->histories.count; i++)
        append_element(html, i == selected_index ? "<option selected>@" : "<option>@",
                       trace->histories.items[i].name, "</option>");
    g_string_append(html, "</select>\n");
    if (page->failure)
        append_element(html, "<pre role=alert>", page->failure, "</pre>\n");
    g_string_append(html, legend);
}

char *lw_trace_to_html(const lw_trace *trace, const lw_page *page, GError **error)
{
    LW_RETURN_IF_OUT_OF_MEMORY(error, nullptr);
    if (trace->line_count > LW_MAX_TRACE_LINES) {
        lw_fail(error, LW_ERROR_LIMIT,
                "the trace exceeds the maximum of %d lines of IR per page; select one function or "
                "fewer passes",
                LW_MAX_TRACE_LINES);
        return nullptr;
    }
    unsigned selected_index = page->failure ? trace->current : 0;
    g_autoptr(GString) html = g_string_new(nullptr);
    append_head(html, trace, page, selected_index);
    append_plain_column(html, "source", page->source);
    for (unsigned i = 0; i < trace->histories.count; i++)
        append_history(html, &trace->histories.items[i], i == selected_index);
    append_plain_column(html, "assembly", page->listing);
    g_string_append_printf(html, "</main>\n<script>\n%s</script>\n", script);
    return g_string_free(g_steal_pointer(&html), false);
}
