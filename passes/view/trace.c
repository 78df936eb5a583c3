/* An observer that records each function's text after every pass that changes it. */
#include "passes/view/trace.h"

#include "ir/text/marks.h"

lw_trace *lw_trace_new(const lw_shape_facts *assumptions)
{
    lw_trace *trace = g_new0(lw_trace, 1);
    if (assumptions)
        trace->assumptions = *assumptions;
    return trace;
}

void lw_trace_free(lw_trace *trace)
{
    if (!trace)
        return;
    lw_arena_clear(&trace->arena);
    g_free(trace);
}

bool lw_trace_is_empty(const lw_trace *trace)
{
    return trace->histories.count == 0;
}

static bool exceeds_line_limit(const lw_trace *trace)
{
    return trace->line_count > LW_MAX_TRACE_LINES;
}

static lw_history *get_current_history(lw_trace *trace)
{
    return &trace->histories.items[trace->current];
}

static lw_stage *get_last_stage(lw_trace *trace)
{
    return &lw_list_last(&get_current_history(trace)->stages);
}

static void add_stage(lw_trace *trace, const char *name)
{
    lw_list_push(&trace->arena, &get_current_history(trace)->stages,
                 (lw_stage){.name = lw_arena_string(&trace->arena, name)});
}

static void record_snapshot(lw_trace *trace, const lw_function *function, const char *text)
{
    get_current_history(trace)->latest_text = lw_arena_string(&trace->arena, text);
    get_last_stage(trace)->lines = lw_take_snapshot(function, &trace->assumptions, &trace->arena);
    trace->line_count += get_last_stage(trace)->lines.count;
}

static void start_history(lw_trace *trace, const char *name, const lw_function *function,
                          const char *text)
{
    trace->current = trace->histories.count;
    lw_list_push(&trace->arena, &trace->histories,
                 (lw_history){.name = lw_arena_string(&trace->arena, name)});
    add_stage(trace, "input");
    record_snapshot(trace, function, text);
}

/* Function clones are created and freed, may share an address or a name, and their passes may be
 * interleaved. So a pass is assigned to the history whose latest text equals its input. */
static void select_history(lw_trace *trace, const lw_function *function)
{
    g_autofree char *text = lw_print_marked_function(function);
    for (unsigned i = 0; i < trace->histories.count; i++) {
        if (g_str_equal(get_current_history(trace)->latest_text, text))
            return;
        trace->current = (trace->current + 1) % trace->histories.count;
    }
    start_history(trace, function->name, function, text);
}

static void record_pass_input(const lw_pass *pass, const lw_function *function, void *data)
{
    lw_trace *trace = data;
    if (exceeds_line_limit(trace))
        return;
    select_history(trace, function);
    add_stage(trace, pass->name);
    trace->value_count = function->value_count;
    trace->input_values.count = 0;
    lw_for_each_block (block, function)
        lw_for_each_instruction (instruction, block)
            lw_list_push(&trace->arena, &trace->input_values, instruction);
}

static void record_pass_output(const lw_pass *pass, const lw_function *function, void *data)
{
    lw_trace *trace = data;
    if (exceeds_line_limit(trace))
        return;
    g_autofree char *text = lw_print_marked_function(function);
    if (g_str_equal(get_current_history(trace)->latest_text, text))
        return;
    if (function->value_count < trace->value_count) {
        /* It was renumbered, so the old values are freed and their ids are invalid. */
        g_autofree char *name = g_strconcat(function->name, ", after ", pass->name, nullptr);
        start_history(trace, name, function, text);
        return;
    }
    record_snapshot(trace, function, text);
    while (trace->input_values.count) {
        lw_value *old = lw_list_pop(&trace->input_values), *replacement = lw_current(old);
        if (replacement != old && (replacement->block || replacement->opcode == LW_OP_PARAMETER))
            lw_list_push(&trace->arena, &get_last_stage(trace)->replacements,
                         (lw_traced_replacement){old->id, replacement->id});
    }
}

static void record_remark(const lw_pass *pass, const lw_function *, const lw_value *value,
                          const char *text, void *data)
{
    lw_trace *trace = data;
    if (lw_trace_is_empty(trace) || exceeds_line_limit(trace))
        return;
    g_autofree char *prefixed_text = g_strconcat(pass->name, ": ", text, nullptr);
    lw_list_push(&trace->arena, &get_last_stage(trace)->remarks,
                 (lw_traced_remark){value ? value->id : UINT32_MAX,
                                    lw_arena_string(&trace->arena, prefixed_text)});
}

lw_observer lw_trace_observer(lw_trace *trace)
{
    return (lw_observer){.before_pass = record_pass_input,
                         .after_pass = record_pass_output,
                         .remark = record_remark,
                         .data = trace};
}
