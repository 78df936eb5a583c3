/* Reads a golden file, runs its passes, and compares the output with the expected output. */
#include "passes/golden/golden.h"

#include "ir/memory.h"
#include "ir/text/plan.h"
#include "ir/text/syntax.h"
#include "passes/golden/checks.h"
#include "passes/vectorise/plan.h"

#include <lanewise/behaviour.h>
#include <lanewise/text.h>

#include <string.h>

typedef enum {
    PASS,
    TARGET,
    CAPABILITIES,
    REMARK,
    RUN,
    TOLERANCE,
    BEHAVIOUR,
    EXPECT_ERROR,
    EXPECT,
    DIRECTIVE_COUNT,
} directive;

static const char *const prefixes[DIRECTIVE_COUNT] = {
    "; pass:",      "; target:",    "; capabilities:", "; remark:", "; run:",
    "; tolerance:", "; behaviour:", "; expect error:", "; expect:",
};

typedef struct {
    const char *path, *text;
    const lw_golden_options *options;
    size_t input_length;
    const char *expected;              /* null without an `; expect:` line */
    GPtrArray *lines[DIRECTIVE_COUNT]; /* what follows each prefix */
    GArray *checks;                    /* of lw_check_line, whose texts are in `check_texts` */
    GStringChunk *check_texts;
    const lw_observer *observer; /* if set, only the passes run */
    GString *remarks;
    lw_vector_plan plan; /* the fields that `; capabilities:` sets */
} golden_file;

static void read_check_line(golden_file *self, const char *line, unsigned line_number)
{
    static const char prefix[] = "; CHECK";
    if (!g_str_has_prefix(line, prefix))
        return;
    const char *text = line + strlen(prefix);
    if (*text == ':' || (*text == '-' && text[strcspn(text, ": ")] == ':'))
        g_array_append_vals(
            self->checks,
            &(lw_check_line){line_number, g_string_chunk_insert(self->check_texts, text)}, 1);
}

static void read_directives(golden_file *self)
{
    self->checks = g_array_new(false, false, sizeof(lw_check_line));
    self->check_texts = g_string_chunk_new(256);
    for (directive kind = 0; kind < DIRECTIVE_COUNT; kind++)
        self->lines[kind] = g_ptr_array_new_null_terminated(1, g_free, true);

    const char *line = self->text + (g_str_has_prefix(self->text, "\xef\xbb\xbf") ? 3 : 0);
    for (unsigned line_number = 1; *line && !self->expected; line_number++) {
        size_t length = strcspn(line, "\r\n");
        length += g_str_has_prefix(line + length, "\r\n") + (line[length] != '\0');
        g_autofree char *copy = g_strstrip(g_strndup(line, length));
        read_check_line(self, copy, line_number);
        for (directive kind = 0; kind < DIRECTIVE_COUNT; kind++)
            if (g_str_has_prefix(copy, prefixes[kind]))
                g_ptr_array_add(self->lines[kind],
                                g_strchug(g_strdup(copy + strlen(prefixes[kind]))));
        if (self->lines[EXPECT]->len) {
            self->input_length = line - self->text;
            self->expected = line + length;
        }
        line += length;
    }
}

static void free_directives(golden_file *self)
{
    for (directive kind = 0; kind < DIRECTIVE_COUNT; kind++)
        g_ptr_array_unref(self->lines[kind]);
    g_array_unref(self->checks);
    g_string_chunk_free(self->check_texts);
}

size_t lw_golden_input_length(const char *text, size_t length)
{
    if (!length || !g_strstr_len(text, (gssize)length, prefixes[PASS]))
        return length;
    g_autofree char *terminated = g_strndup(text, length);
    [[gnu::cleanup(free_directives)]] golden_file self = {.text = terminated,
                                                          .input_length = length};
    read_directives(&self);
    return self.input_length;
}

char **lw_get_golden_directives(const char *text, size_t length, const char *name)
{
    g_autofree char *terminated = g_strndup(length ? text : "", length);
    g_autofree char *prefix = g_strconcat("; ", name, ":", nullptr);
    [[gnu::cleanup(free_directives)]] golden_file self = {.text = terminated};
    read_directives(&self);
    for (directive kind = 0; kind < DIRECTIVE_COUNT; kind++)
        if (g_str_equal(prefixes[kind], prefix))
            return g_strdupv((char **)self.lines[kind]->pdata);
    return g_new0(char *, 1);
}

static const char *get_directive(const golden_file *self, directive kind)
{
    return self->lines[kind]->len ? self->lines[kind]->pdata[0] : nullptr;
}

static bool set_unsupported_types(uint16_t *lacks, const char *list)
{
    g_auto(GStrv) names = g_strsplit(list ? list : "", ",", -1);
    *lacks = list ? 0 : UINT16_MAX;
    for (char **name = names; *name; name++)
        *lacks |= LW_TYPE_BIT(lw_element_type(lw_type_from_name(*name)));
    return !list || !(*lacks & LW_TYPE_BIT(LW_VOID));
}

#define SET_FIELD(structure, field)                                                                \
    (g_str_equal(name, #field) && ((structure)->field = number, (structure)->field == number))

static bool set_capability(lw_capabilities *capabilities, lw_vector_plan *plan, const char *setting)
{
    g_auto(GStrv) sides = g_strsplit(setting, "=", 2);
    const char *name = sides[0];
    if (g_str_has_prefix(name, "lacks.")) {
        lw_opcode opcode = lw_opcode_from_name(name + strlen("lacks."));
        return opcode < LW_OP_COUNT &&
               set_unsupported_types(&capabilities->lacks[opcode], sides[1]);
    }
    guint64 number = 1;
    if (sides[1] && !g_ascii_string_to_unsigned(sides[1], 10, 0, UINT32_MAX, &number, nullptr))
        return false;
    if (g_str_equal(name, "lanes.serve_turns") && number == 1) {
        plan->specified |= LW_PLAN_LAYOUT;
        plan->layout = LW_LAYOUT_ITERATIONS;
    } else if (g_str_equal(name, "lanes.folds_rows") && number == 1) {
        plan->specified |= LW_PLAN_FOLD_ROWS;
        plan->fold_rows = true;
    }
    if (g_str_equal(name, "lanes.serve_turns") || g_str_equal(name, "lanes.folds_rows"))
        return number <= 1;
    for (lw_space space = 0; space < LW_SPACE_COUNT; space++) {
        size_t length = strlen(lw_space_name(space));
        if (!g_str_has_prefix(name, lw_space_name(space)) || name[length] != '.')
            continue;
        lw_memory_capabilities *memory = &capabilities->memory[space];
        name += length + 1;
        return SET_FIELD(memory, max_words) || SET_FIELD(memory, lacks_64_bits) ||
               SET_FIELD(memory, any_alignment) || SET_FIELD(memory, offset_bits);
    }
    return SET_FIELD(capabilities, has_32_bit_ids) || SET_FIELD(capabilities, push_budget) ||
           SET_FIELD(capabilities, registers) || SET_FIELD(capabilities, lanes.count) ||
           SET_FIELD(capabilities, lanes.min_count) || SET_FIELD(capabilities, lacks_int64) ||
           SET_FIELD(capabilities, lacks_address_modes) ||
           SET_FIELD(capabilities, has_inexact_division) ||
           SET_FIELD(capabilities, has_inexact_logarithm) ||
           SET_FIELD(capabilities, has_multiply_add) ||
           SET_FIELD(capabilities, max_surface_count) ||
           SET_FIELD(capabilities, has_post_increment) ||
           SET_FIELD(capabilities, vector_elements) || SET_FIELD(capabilities, vector_bytes);
}

static bool read_capabilities(golden_file *self, lw_capabilities *capabilities, GError **error)
{
    const char *target = get_directive(self, TARGET);
    if (target && !self->options->describe_target(target, capabilities, self->options->data, error))
        return false;
    for (unsigned i = 0; i < self->lines[CAPABILITIES]->len; i++) {
        g_auto(GStrv) settings = g_strsplit_set(self->lines[CAPABILITIES]->pdata[i], " \t", -1);
        for (char **setting = settings; *setting; setting++)
            if (**setting && !set_capability(capabilities, &self->plan, *setting))
                return lw_fail(error, LW_ERROR_INVALID, "cannot set the capability \"%s\"",
                               *setting);
    }
    return true;
}

static bool read_tolerance(const golden_file *self, double *tolerance, GError **error)
{
    const char *text = get_directive(self, TOLERANCE);
    char *end = nullptr;
    *tolerance = text ? g_ascii_strtod(text, &end) : 0;
    return !text || (end != text && !*end && *tolerance >= 0 && *tolerance < 1) ||
           lw_fail(error, LW_ERROR_INVALID, "a tolerance is from 0 to below 1, not \"%s\"", text);
}

static void record_remark(const lw_pass *pass, const lw_function *function, const lw_value *,
                          const char *text, void *remarks)
{
    g_string_append_printf(remarks, "\n  %s on @%s: %s", pass->name, function->name, text);
}

static bool check_remarks(const golden_file *self, GError **error)
{
    for (unsigned i = 0; i < self->lines[REMARK]->len; i++) {
        const char *remark = self->lines[REMARK]->pdata[i];
        if (!strstr(self->remarks->str, remark))
            return lw_fail(error, LW_ERROR_INVALID, "no remark says \"%s\"%s", remark,
                           self->remarks->str);
    }
    return true;
}

static bool check_runs_apply(const golden_file *self, const lw_module *module, GError **error)
{
    for (char **run = (char **)self->lines[RUN]->pdata; *run; run++) {
        bool applies = false;
        for (unsigned i = 0; i < module->functions.count; i++)
            applies |= module->functions.items[i]->first_block &&
                       lw_run_applies_to(*run, module->functions.items[i]);
        if (!applies)
            return lw_fail(error, LW_ERROR_INVALID, "no function fits \"; run: %s\"", *run);
    }
    return true;
}

/* Some function must run on some input. One that cannot may still run as a callee. */
static bool check_behaviour(const golden_file *self, const lw_module *before,
                            const lw_module *after, GError **error)
{
    const char *mode = get_directive(self, BEHAVIOUR);
    if (mode && !g_str_equal(mode, "changes"))
        return lw_fail(error, LW_ERROR_INVALID,
                       "\"%s\" is followed by \"%s\", expected \"changes\"", prefixes[BEHAVIOUR],
                       mode);
    lw_behaviour_options options = {.runs = (const char *const *)self->lines[RUN]->pdata,
                                    .uncovered = self->options->uncovered};
    if (!read_tolerance(self, &options.tolerance, error) ||
        !check_runs_apply(self, mode ? after : before, error))
        return false;
    g_autoptr(GError) cause = nullptr;
    bool has_run = false;
    for (unsigned i = 0; i < after->functions.count; i++) {
        const lw_function *function = after->functions.items[i];
        const lw_function *original = mode ? nullptr : lw_find_function(before, function->name);
        if (!mode && !(original && original->first_block))
            continue;
        if (original && original->parameters.count != function->parameters.count)
            return lw_fail(error, LW_ERROR_INVALID,
                           "the signature of @%s changed, which requires \"%s changes\"",
                           function->name, prefixes[BEHAVIOUR]);
        g_clear_error(&cause);
        lw_behaviour behaviour = lw_compare_behaviour(original, function, &options, &cause);
        if (behaviour == LW_BEHAVIOUR_CHANGED || behaviour == LW_BEHAVIOUR_ERROR)
            return lw_fail(error, cause->code, "%s", cause->message);
        has_run |= behaviour == LW_BEHAVIOUR_SAME;
    }
    return has_run || lw_fail(error, LW_ERROR_INVALID, "%s",
                              cause ? cause->message : "there is no function with a body");
}

/* Comments and spacing in the expectation do not count. */
static char *reprint(const char *text, const char *name, GError **error)
{
    g_autoptr(lw_module) module = lw_parse_kir(text, strlen(text), name, error);
    return module ? lw_print_module(module) : nullptr;
}

static bool check_text(const golden_file *self, const char *output, GError **error)
{
    g_autofree char *again = reprint(output, "the output", error);
    if (g_strcmp0(again, output) != 0)
        return lw_fail(error, LW_ERROR_INTERNAL, "the output does not read back:\n%s", output);
    if (!lw_match_check_lines((const lw_check_line *)self->checks->data, self->checks->len,
                              self->path, output, error))
        return false;
    if (self->checks->len && !self->expected)
        return true;
    g_autofree char *expected =
        self->expected ? reprint(self->expected, nullptr, nullptr) : nullptr;
    if (g_strcmp0(expected, output) == 0)
        return true;
    if (!self->options->update) {
        g_autofree char *diff = lw_diff_text(expected         ? expected
                                             : self->expected ? self->expected
                                                              : "",
                                             output);
        return lw_fail(error, LW_ERROR_INVALID,
                       "the output is not the one expected:\n--- expected\n+++ output\n%s", diff);
    }

    g_autofree char *input = g_strchomp(g_strndup(self->text, self->input_length));
    g_autofree char *updated = g_strconcat(input, "\n", prefixes[EXPECT], "\n", output, nullptr);
    return g_file_set_contents(self->path, updated, -1, error);
}

/* A masked kernel without a plan runs at the target's vector width, which the passes assume. */
static lw_module *parse_input(const golden_file *self, const lw_capabilities *capabilities,
                              GError **error)
{
    lw_module *module = lw_parse_kir(self->text, self->input_length, self->path, error);
    for (unsigned i = 0; module && i < module->functions.count; i++) {
        lw_function *function = module->functions.items[i];
        if (function->is_kernel)
            lw_merge_plans(&function->plan, &self->plan);
        if (function->is_kernel && function->forms & LW_FORM_MASKED)
            function->plan = lw_get_plan(function, capabilities);
    }
    return module;
}

/* A file that states no plan is compared without the attributes that depend on one. */
static char *print_output(const golden_file *self, lw_module *module)
{
    bool omits_plans = !self->options->update && !strstr(self->text, " plan(");
    for (unsigned i = 0; omits_plans && i < module->functions.count; i++) {
        module->functions.items[i]->plan = (lw_vector_plan){};
        module->functions.items[i]->forms &= ~LW_FORM_SHARED_STACK;
    }
    return lw_print_module(module);
}

static bool check_outcome(golden_file *self, GError **error)
{
    if (!get_directive(self, PASS))
        return lw_fail(error, LW_ERROR_INVALID, "there is no \"%s\" line", prefixes[PASS]);
    lw_capabilities capabilities = {};
    g_autofree const lw_pass **passes =
        lw_parse_passes(get_directive(self, PASS), self->options->extra_passes, error);
    if (!passes || !read_capabilities(self, &capabilities, error))
        return false;

    lw_observer observer = {.remark = record_remark, .data = self->remarks, .validate = true};
    g_autoptr(GError) failure = nullptr;
    g_autoptr(lw_module) after = parse_input(self, &capabilities, &failure);
    if (after)
        lw_run_passes_on_module(after, passes, &capabilities,
                                self->observer ? self->observer : &observer, &failure);
    if (self->observer)
        return !failure || lw_fail(error, failure->code, "%s", failure->message);
    const char *cause = get_directive(self, EXPECT_ERROR);
    if (cause && !(failure && strstr(failure->message, cause)))
        return lw_fail(error, LW_ERROR_INVALID, "expected the error \"%s\", but got %s", cause,
                       failure ? failure->message : "none");
    if (failure)
        return cause ? check_remarks(self, error)
                     : lw_fail(error, failure->code, "%s", failure->message);

    g_autoptr(lw_module) before = parse_input(self, &capabilities, error);
    if (!before || !check_remarks(self, error) || !check_behaviour(self, before, after, error))
        return false;
    g_autofree char *output = print_output(self, after);
    return check_text(self, output, error);
}

bool lw_run_golden_passes_with_targets(const char *text, const char *name,
                                       const lw_golden_options *options,
                                       const lw_observer *observer, GError **error)
{
    LW_RETURN_IF_OUT_OF_MEMORY(error, false);
    static const lw_observer null_observer = {};
    [[gnu::cleanup(free_directives)]] golden_file self = {
        name, text, options, strlen(text), .observer = observer ? observer : &null_observer};
    read_directives(&self);
    return check_outcome(&self, error);
}

bool lw_check_golden_file_with_targets(const char *path, const lw_golden_options *options,
                                       GError **error)
{
    LW_RETURN_IF_OUT_OF_MEMORY(error, false);
    g_autofree char *text = nullptr;
    size_t length;
    if (!g_file_get_contents(path, &text, &length, error))
        return false;
    g_autoptr(GString) remarks = g_string_new(nullptr);
    [[gnu::cleanup(free_directives)]] golden_file self = {path, text, options, length,
                                                          .remarks = remarks};
    read_directives(&self);
    bool passed = check_outcome(&self, error);
    if (!passed && error && *error && !g_str_has_prefix((*error)->message, path))
        g_prefix_error(error, "%s: ", path);
    return passed;
}
