/* The --show-arguments report: the remarks of lower_arguments, then the argument layout. */
#include "ir/memory.h"
#include "passes/passes.h"

#include <lanewise/arguments.h>

/* An observer that collects remarks, and forwards every callback to the caller's observer. */
typedef struct {
    lw_observer caller;
    GString *text;
    bool has_lowered; /* the remarks of later runs of lower_arguments are omitted */
    char *last_line;
    unsigned repeat_count;
} report_observer;

static void forward_before_pass(const lw_pass *pass, const lw_function *function, void *data)
{
    const report_observer *self = data;
    if (self->caller.before_pass)
        self->caller.before_pass(pass, function, self->caller.data);
}

static void forward_after_pass(const lw_pass *pass, const lw_function *function, void *data)
{
    report_observer *self = data;
    self->has_lowered |= pass == &lw_lower_arguments_pass;
    if (self->caller.after_pass)
        self->caller.after_pass(pass, function, self->caller.data);
}

static void flush_line(report_observer *self)
{
    if (self->repeat_count > 1)
        g_string_append_printf(self->text, "  %s (%u times)\n", self->last_line,
                               self->repeat_count);
    else if (self->repeat_count)
        g_string_append_printf(self->text, "  %s\n", self->last_line);
    g_clear_pointer(&self->last_line, g_free);
    self->repeat_count = 0;
}

static void collect_remark(const lw_pass *pass, const lw_function *function, const lw_value *value,
                           const char *text, void *data)
{
    report_observer *self = data;
    if (self->caller.remark)
        self->caller.remark(pass, function, value, text, self->caller.data);
    if (pass != &lw_lower_arguments_pass || self->has_lowered)
        return;

    g_autofree char *line = value && value->location.line
                                ? g_strdup_printf("%s (line %u)", text, value->location.line)
                                : g_strdup(text);
    if (g_strcmp0(line, self->last_line) != 0) {
        flush_line(self);
        self->last_line = g_steal_pointer(&line);
    }
    self->repeat_count++;
}

static void describe_entry(GString *text, const lw_function *function,
                           const lw_argument_place *entry, unsigned index)
{
    g_string_append_printf(text, "  %6u %6u  ", entry->offset, entry->size);
    if (entry->kind == LW_PLACE_QUERY) {
        g_string_append(text, lw_opcodes[entry->query].name);
        if (entry->query != LW_OP_DIMENSIONS)
            g_string_append_printf(text, " %u", entry->dimension);
        g_string_append_c(text, '\n');
        return;
    }
    const lw_value *value = function->parameters.items[index].value;
    if (value->name)
        g_string_append_printf(text, "%%%s", value->name);
    else
        g_string_append_printf(text, "argument %u", index);
    g_string_append_printf(text, ", %s\n",
                           entry->kind == LW_PLACE_BY_VALUE ? "by value"
                                                            : lw_type_name(value->type).text);
}

static bool describe_layout(GString *text, const lw_function *function,
                            const lw_capabilities *capabilities, GError **error)
{
    g_auto(lw_arena) arena = {};
    const lw_argument_layout *layout = lw_lay_out_arguments(function, capabilities, &arena, error);
    if (!layout)
        return false;
    g_string_append_printf(text, "  CURBE: %u bytes\n  offset   size  contents\n", layout->size);
    for (unsigned index = 0; index < layout->places.count; index++)
        describe_entry(text, function, &layout->places.items[index], index);
    g_string_append_printf(text, "  stack: %u bytes per work-item\n", layout->stack.size);
    g_string_append_printf(text, "  local memory: %u bytes per work-group\n", layout->local.size);
    return true;
}

char *lw_explain_arguments(lw_function *function, const lw_pass *const *passes,
                           const lw_capabilities *capabilities, const lw_observer *observer,
                           GError **error)
{
    LW_RETURN_IF_OUT_OF_MEMORY(error, nullptr);
    g_autoptr(GString) text = g_string_new(nullptr);
    g_string_printf(text, "@%s\n", function->name);
    report_observer self = {.caller = observer ? *observer : (lw_observer){}, .text = text};
    lw_observer collector = {.before_pass = forward_before_pass,
                             .after_pass = forward_after_pass,
                             .remark = collect_remark,
                             .data = &self,
                             .validate = self.caller.validate};

    const lw_pass *const final_passes[] = {&lw_lower_arguments_pass, nullptr};
    bool succeeded = lw_run_passes(function, passes, capabilities, &collector, error) &&
                     (self.has_lowered ||
                      lw_run_passes(function, final_passes, capabilities, &collector, error));
    flush_line(&self);
    if (!succeeded || !describe_layout(text, function, capabilities, error))
        return nullptr;
    return g_string_free(g_steal_pointer(&text), false);
}
