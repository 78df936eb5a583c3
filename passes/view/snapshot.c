/* Snapshots of a function's printed IR, annotated with uniformity. */
#include "passes/view/snapshot.h"

#include "ir/clone.h"
#include "ir/module.h"
#include "ir/text/marks.h"
#include "passes/passes.h"

#include <lanewise/validate.h>

#include <inttypes.h>

/* Returns the text up to the next line break, which it overwrites. */
static const char *split_next_line(char **cursor)
{
    char *line = *cursor, *end = line + strcspn(line, "\n");
    *cursor = end + (*end != '\0');
    *end = '\0';
    return line;
}

/* Uniformity analysis requires LCSSA, which few stages have, so it runs on a copy converted to
 * LCSSA. The copy's instructions map to `lines` by index. */
static void add_shapes(lw_snapshot *lines, const lw_function *function,
                       const lw_shape_facts *assumptions)
{
    g_auto(lw_arena) scratch = {};
    g_autoptr(lw_function) copy = lw_copy_function(function);
    lw_value **values = lw_arena_new(&scratch, lw_value *, lines->count);
    unsigned line = 1;
    lw_for_each_block (block, copy) {
        line++;
        lw_for_each_instruction (instruction, block)
            values[line++] = instruction;
    }
    /* In masked IR, all lanes exit a loop in the same iteration. */
    if (!(copy->forms & LW_FORM_MASKED) &&
        !lw_run_passes(copy, (const lw_pass *[]){&lw_close_loops_pass, nullptr}, nullptr, nullptr,
                       nullptr))
        return;

    const lw_shapes *shapes = lw_analyse_shapes(copy, &scratch, assumptions);
    for (unsigned i = 0; i < lines->count; i++) {
        const lw_value *value = values[i];
        if (!value || !value->block || !value->block->function ||
            value->block->position == LW_UNREACHABLE)
            continue;
        lw_line *annotated = &lines->items[i];
        annotated->is_branch = value->opcode == LW_OP_BRANCH || value->opcode == LW_OP_SWITCH;
        annotated->has_shape = annotated->is_branch || value->type != LW_VOID;
        if (annotated->is_branch)
            annotated->shape.kind =
                lw_branch_diverges(shapes, value->block) ? LW_SHAPE_VARYING : LW_SHAPE_UNIFORM;
        else if (annotated->has_shape)
            annotated->shape = lw_shape_of(shapes, value);
    }
}

lw_snapshot lw_take_snapshot(const lw_function *function, const lw_shape_facts *assumptions,
                             lw_arena *arena)
{
    g_autofree char *printed = lw_print_marked_function(function);
    char *cursor = lw_arena_string(arena, printed);
    lw_snapshot lines = {};
    lw_list_push(
        arena, &lines,
        (lw_line){.source_line = function->location.line, .text = split_next_line(&cursor)});
    lw_for_each_block (block, function) {
        lw_list_push(arena, &lines,
                     (lw_line){LW_LINE_LABEL, block->id, .text = split_next_line(&cursor)});
        lw_for_each_instruction (instruction, block)
            lw_list_push(arena, &lines,
                         (lw_line){LW_LINE_INSTRUCTION, instruction->id, block->id,
                                   instruction->location.line, .text = split_next_line(&cursor)});
    }
    lw_list_push(arena, &lines, (lw_line){.id = 1, .text = split_next_line(&cursor)});
    if (function->is_kernel && lw_validate_function((lw_function *)function, nullptr))
        add_shapes(&lines, function, assumptions);
    return lines;
}

bool lw_read_line_token(const char **cursor, lw_line_token *token)
{
    static const char start_marks[] = {LW_MARK_VALUE, LW_MARK_BLOCK, '\0'};
    static const char end_marks[] = {LW_MARK_END, '\0'};
    *token = (lw_line_token){.text = *cursor, .length = strcspn(*cursor, start_marks)};
    if (!token->length && **cursor) {
        char *after_id = nullptr;
        token->mark = **cursor;
        token->id = g_ascii_strtoull(*cursor + 1, &after_id, 10);
        token->text = after_id + (*after_id == LW_MARK_NAME);
        token->length = strcspn(token->text, end_marks);
    }
    *cursor = token->text + token->length;
    *cursor += token->mark && **cursor;
    return token->length || token->mark;
}

lw_shape_text lw_describe_shape(const lw_line *line)
{
    lw_shape_text name = {"uniform"};
    if (line->shape.kind == LW_SHAPE_STRIDED)
        g_snprintf(name.text, sizeof name.text, "stride %" PRId64, line->shape.stride);
    else if (line->shape.kind == LW_SHAPE_VARYING)
        g_strlcpy(name.text, line->is_branch ? "divergent" : "varying", sizeof name.text);
    return name;
}
