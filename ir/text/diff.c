/* A unified diff of two texts, by Myers's greedy O(ND) algorithm (Algorithmica, 1986). */
#include "ir/memory.h"

#include <lanewise/text.h>

#include <string.h>

enum {
    CONTEXT_LINE_COUNT = 3,
    MAX_EDIT_DISTANCE = 2048, /* the search needs quadratic memory; beyond it, all lines differ */
};

typedef struct {
    const char *start;
    size_t length;
    bool is_common;
} text_line;

typedef LW_LIST(text_line) line_list;

typedef struct {
    char marker;
    const text_line *line;
    unsigned old_index, new_index;
} diff_line;

static line_list split_lines(const char *text, lw_arena *arena)
{
    line_list lines = {};
    while (*text) {
        size_t length = strcspn(text, "\n");
        lw_list_push(arena, &lines, (text_line){text, length, false});
        text += length + (text[length] != '\0');
    }
    return lines;
}

static bool are_lines_equal(const text_line *one, const text_line *other)
{
    return one->length == other->length && !memcmp(one->start, other->start, one->length);
}

/* frontiers[d][i] is the furthest old index that d edits reach, if i of them are deletions. */
static bool is_last_edit_deletion(unsigned *const *frontiers, unsigned distance, unsigned deletions)
{
    return deletions == distance || (deletions && frontiers[distance - 1][deletions - 1] >=
                                                      frontiers[distance - 1][deletions]);
}

/* Returns the old index directly after the last edit. */
static unsigned get_run_start(unsigned *const *frontiers, unsigned distance, unsigned deletions)
{
    if (!distance)
        return 0;
    return is_last_edit_deletion(frontiers, distance, deletions)
               ? frontiers[distance - 1][deletions - 1] + 1
               : frontiers[distance - 1][deletions];
}

static void mark_path(line_list *old, line_list *new, unsigned *const *frontiers, unsigned distance,
                      unsigned deletions)
{
    for (;; distance--) {
        for (unsigned x = get_run_start(frontiers, distance, deletions);
             x < frontiers[distance][deletions]; x++)
            old->items[x].is_common = new->items[x + distance - 2 * deletions].is_common = true;
        if (!distance)
            return;
        deletions -= is_last_edit_deletion(frontiers, distance, deletions);
    }
}

static void mark_common_lines(line_list *old, line_list *new, lw_arena *arena)
{
    unsigned **frontiers = lw_arena_new(arena, unsigned *, MAX_EDIT_DISTANCE);
    for (unsigned distance = 0; distance < MAX_EDIT_DISTANCE; distance++) {
        frontiers[distance] = lw_arena_new(arena, unsigned, distance + 1);
        for (unsigned deletions = 0; deletions <= distance; deletions++) {
            unsigned x = get_run_start(frontiers, distance, deletions);
            unsigned y = x + distance - 2 * deletions;
            for (; x < old->count && y < new->count &&
                   are_lines_equal(&old->items[x], &new->items[y]);
                 y++)
                x++;
            frontiers[distance][deletions] = x;
            if (x >= old->count && y >= new->count) {
                mark_path(old, new, frontiers, distance, deletions);
                return;
            }
        }
    }
}

static void print_hunk(GString *text, const diff_line *lines, unsigned count)
{
    unsigned old_count = 0, new_count = 0;
    for (unsigned i = 0; i < count; i++) {
        old_count += lines[i].marker != '+';
        new_count += lines[i].marker != '-';
    }
    g_string_append_printf(text, "@@ -%u,%u +%u,%u @@\n", lines->old_index + (old_count != 0),
                           old_count, lines->new_index + (new_count != 0), new_count);
    for (unsigned i = 0; i < count; i++) {
        lw_reserve_text(text, lines[i].line->length);
        g_string_append_printf(text, "%c%.*s\n", lines[i].marker, (int)lines[i].line->length,
                               lines[i].line->start);
    }
}

char *lw_diff_text(const char *old_text, const char *new_text)
{
    g_auto(lw_arena) arena = {};
    line_list old = split_lines(old_text, &arena), new = split_lines(new_text, &arena);
    mark_common_lines(&old, &new, &arena);
    LW_LIST(diff_line) lines = {};
    for (unsigned x = 0, y = 0; x < old.count || y < new.count;) {
        char marker = x < old.count && !old.items[x].is_common   ? '-'
                      : y < new.count && !new.items[y].is_common ? '+'
                                                                 : ' ';
        lw_list_push(&arena, &lines,
                     (diff_line){marker, marker == '-' ? &old.items[x] : &new.items[y], x, y});
        x += marker != '+';
        y += marker != '-';
    }

    g_autoptr(GString) text = g_string_new(nullptr);
    for (unsigned first = 0; first < lines.count; first++) {
        if (lines.items[first].marker == ' ')
            continue;
        unsigned last = first;
        for (unsigned i = first; i < lines.count && i <= last + 2 * CONTEXT_LINE_COUNT + 1; i++)
            if (lines.items[i].marker != ' ')
                last = i;
        unsigned start = first - MIN(first, CONTEXT_LINE_COUNT);
        print_hunk(text, lines.items + start,
                   MIN(last + CONTEXT_LINE_COUNT + 1, lines.count) - start);
        first = last;
    }
    return g_string_free(g_steal_pointer(&text), false);
}
