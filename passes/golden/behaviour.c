/* Differential testing of two versions of a function: runs each trial, and compares the outputs. */
#include "ir/bits.h"
#include "ir/float_mode.h"
#include "ir/memory.h"
#include "ir/text/syntax.h"
#include "passes/golden/search.h"
#include "passes/golden/uncertainty.h"

#include <inttypes.h>
#include <math.h>

enum {
    LOWERING_SLOWDOWN = 256,
};

typedef struct {
    const lw_function *before, *after;
    bool has_reference; /* if not, `before` is `after`, and does not run */
    const lw_behaviour_options *options;
    char **expectations;   /* of the current `; run:` line */
    unsigned stored_types; /* a bit for each scalar type that the module may store in a buffer */
    unsigned completed_count;
    lw_behaviour outcome;
    GError **error, **last_fault;
} comparison;

static bool are_floats_equal(double one, double other, double tolerance)
{
    double scale = fmax(1, fmax(fabs(one), fabs(other)));
    return (isnan(one) && isnan(other)) ||
           (tolerance > 0 && isfinite(scale) && fabs(one - other) <= tolerance * scale);
}

/* Buffers have no type, so a differing byte is accepted if it may be part of equal floats. */
static bool is_within_tolerance(const comparison *self, const lw_argument *one,
                                const lw_argument *other, size_t offset, unsigned types)
{
    double tolerance = self->options->tolerance;
    for (unsigned type = LW_F32; type <= LW_F64; type++) {
        size_t size = lw_element_bits(type) / 8, start = offset - offset % size;
        if (!(types & 1U << type) || start + size > one->size)
            continue;
        uint64_t a = lw_read_bits(one, start, size), b = lw_read_bits(other, start, size);
        /* Small negative integers have the bits of NaNs. */
        if (types & ~(1U << LW_F32 | 1U << LW_F64) && (a & b) >> (8 * size - 16) == 0xffff)
            continue;
        if (type == LW_F32 ? are_floats_equal(lw_f32_from_bits(a), lw_f32_from_bits(b), tolerance)
                           : are_floats_equal(lw_f64_from_bits(a), lw_f64_from_bits(b), tolerance))
            return true;
    }
    return false;
}

/* Returns the offset of the first byte that differs, or SIZE_MAX. `bounds` may be null. */
static size_t find_mismatch(const comparison *self, const lw_argument *expected,
                            const lw_argument *actual, unsigned types, const uint32_t *bounds)
{
    const uint8_t *expected_bytes = expected->data, *actual_bytes = actual->data;
    if (!expected_bytes || !memcmp(expected_bytes, actual_bytes, expected->size))
        return SIZE_MAX;
    for (size_t i = 0; i < expected->size; i++)
        if (expected_bytes[i] != actual_bytes[i] &&
            !is_within_tolerance(self, expected, actual, i, types) &&
            !(bounds && lw_get_dword_distance(expected, actual, i / 4) <= bounds[i / 4]))
            return i;
    return SIZE_MAX;
}

static const char *get_output_name(const lw_function *function, unsigned index)
{
    if (index == function->parameters.count)
        return "the result";
    const char *name = function->parameters.items[index].value->name;
    return name ? name : "an unnamed buffer";
}

static bool compare_outputs(const comparison *self, const lw_test_state *expected,
                            const lw_test_state *actual, uint32_t *const *bounds, GError **error)
{
    for (unsigned i = 0; i <= expected->argument_count; i++) {
        unsigned types = i < expected->argument_count
                             ? self->stored_types
                             : 1U << lw_element_type(self->before->return_type);
        size_t offset = find_mismatch(self, &expected->arguments[i], &actual->arguments[i], types,
                                      bounds ? bounds[i] : nullptr);
        if (offset != SIZE_MAX)
            return lw_fail(error, LW_ERROR_INVALID, "byte %zu of %s was 0x%02x and is now 0x%02x",
                           offset, get_output_name(self->before, i),
                           (unsigned)lw_read_bits(&expected->arguments[i], offset, 1),
                           (unsigned)lw_read_bits(&actual->arguments[i], offset, 1));
    }
    return true;
}

static void append_sizes(GString *text, const char *name, const uint64_t *sizes, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        g_string_append_printf(text, "%s%" PRIu64, i ? "," : name, sizes[i]);
}

static void append_element(GString *text, const lw_argument *argument, lw_type type, size_t offset)
{
    unsigned width = lw_element_bits(type);
    lw_append_literal(text, type,
                      lw_read_bits(argument, offset, (width + 7) / 8) & lw_low_bits(width));
}

/* Returns text such as "@k(..., 7)". */
static char *describe_arguments(const lw_function *function, const lw_test_state *input)
{
    GString *text = g_string_new(nullptr);
    g_string_printf(text, "@%s(", function->name);
    for (unsigned i = 0; i < input->argument_count; i++) {
        lw_type type = function->parameters.items[i].value->type;
        unsigned first = 0;
        while (input->arguments[first].data != input->arguments[i].data)
            first++;
        g_string_append(text, i ? ", " : "");
        if (first < i && input->arguments[i].data)
            g_string_append_printf(text, "the buffer of %s", get_output_name(function, first));
        else if (lw_is_pointer(type) || lw_is_vector(type))
            g_string_append(text, "...");
        else
            append_element(text, &input->arguments[i], type, 0);
    }
    g_string_append_c(text, ')');
    return g_string_free(text, false);
}

static lw_trial_result report_change(comparison *self, const lw_test_state *input,
                                     const char *summary, const GError *cause)
{
    g_autofree char *call = describe_arguments(self->before, input);
    g_autoptr(GString) range = g_string_new(nullptr);
    if (self->before->is_kernel) {
        unsigned count = input->range.dimensions;
        append_sizes(range, "\n  with global=", input->range.global_size, count);
        append_sizes(range, " local=", input->range.local_size,
                     input->range.local_size[0] ? count : 0);
        append_sizes(range, " offset=", input->range.global_offset, count);
    }
    lw_fail(self->error, cause->code, "the behaviour of %s %s: %s%s", call, summary, cause->message,
            range->str);
    self->outcome = lw_is_out_of_memory(cause) ? LW_BEHAVIOUR_ERROR : LW_BEHAVIOUR_CHANGED;
    return LW_TRIAL_FAILED;
}

/* `word` is `%NAME=TYPE:A,B,...` for the first elements of a buffer, or else the result. */
static bool check_expectation(const comparison *self, char *word, const lw_test_state *output,
                              lw_arena *arena, GError **error)
{
    const lw_function *function = self->after;
    const char *text = nullptr;
    unsigned index = 0;
    while (index < output->argument_count &&
           !(text = lw_find_setting((char *[]){word, nullptr}, "%",
                                    function->parameters.items[index].value->name)))
        index++;
    const lw_argument *actual = &output->arguments[index];
    lw_type type = text ? LW_VOID : lw_element_type(function->return_type);
    lw_argument expected;
    if (!lw_parse_value_list(text ? text : word, &type, &expected, arena) ||
        (text ? expected.size > actual->size : expected.size != actual->size))
        return lw_fail(
            error, LW_ERROR_INVALID,
            "\"%s\" is neither a value of the result type nor %%BUFFER=TYPE:VALUES within a buffer",
            word);
    size_t offset = find_mismatch(self, &expected, actual, 1U << type, nullptr);
    if (offset == SIZE_MAX)
        return true;
    size_t size = lw_type_size(function->module, type);
    g_autoptr(GString) values = g_string_new(nullptr);
    append_element(values, actual, type, offset / size * size);
    g_string_append(values, ", expected ");
    append_element(values, &expected, type, offset / size * size);
    return lw_fail(error, LW_ERROR_INVALID, "element %zu of %s is %s", offset / size,
                   get_output_name(function, index), values->str);
}

static bool run_second_version(const comparison *self, const lw_test_state *state,
                               const lw_execution_hooks *hooks, GError **error)
{
    lw_launch launch = lw_get_state_launch(state);
    launch.step_limit = MIN(launch.step_limit, UINT64_MAX / LOWERING_SLOWDOWN) * LOWERING_SLOWDOWN;
    if (self->options->execute)
        return self->options->execute(self->after, &launch, lw_get_state_result(state),
                                      self->options->data, error);
    return lw_interpret_with_hooks(self->after, &launch, lw_get_state_result(state), hooks, error);
}

/* Returns true if the semantics of the first version allow the second's failure, which it
 * updates. `actual` is null if the second version faulted. */
static bool is_difference_allowed(const comparison *self, const lw_test_state *input,
                                  const lw_test_state *expected, const lw_test_state *actual,
                                  GError **failure)
{
    g_auto(lw_arena) arena = {};
    /* A work-group function has already fixed the order of its work-items. */
    bool is_parallel = self->after->is_kernel && !(self->before->forms & LW_FORM_WHOLE_GROUP) &&
                       (self->options->execute || self->after->forms & LW_FORM_MASKED);
    lw_reference_run run = {self->before, input, expected, self->options->allows_rounding,
                            is_parallel};
    lw_uncertainty uncertainty = lw_estimate_uncertainty(&run, &arena);
    if (uncertainty.is_undefined || !actual)
        return uncertainty.is_undefined || !uncertainty.is_exact;
    g_clear_error(failure);
    return compare_outputs(self, expected, actual, uncertainty.bounds, failure);
}

static lw_trial_result run_trial(const lw_test_state *input, const lw_execution_hooks *hooks,
                                 void *data)
{
    comparison *self = data;
    g_auto(lw_arena) arena = {};
    g_autoptr(GError) failure = nullptr;
    lw_test_state expected = lw_copy_test_state(input, &arena),
                  actual = lw_copy_test_state(input, &arena);
    lw_launch launch = lw_get_state_launch(&expected);
    bool has_reference = self->has_reference;
    g_clear_error(self->last_fault);
    if (has_reference &&
        !lw_interpret_with_hooks(self->before, &launch, lw_get_state_result(&expected), hooks,
                                 self->last_fault))
        return LW_TRIAL_SKIPPED;
    self->completed_count++;

    bool has_run = run_second_version(self, &actual, hooks, &failure);
    if (has_run && has_reference)
        compare_outputs(self, &expected, &actual, nullptr, &failure);
    if (failure &&
        (!has_reference || (!has_run && failure->code != LW_ERROR_FAULT) ||
         !is_difference_allowed(self, input, &expected, has_run ? &actual : nullptr, &failure)))
        return report_change(self, input, has_reference ? "changed" : "is incorrect", failure);
    g_clear_error(&failure);
    for (char **word = self->expectations; has_run && word && *word; word++)
        if (!check_expectation(self, *word, &actual, &arena, &failure))
            return report_change(self, input, "is incorrect", failure);
    return LW_TRIAL_PASSED;
}

static void search_inputs(comparison *self, const lw_run_line *line, lw_coverage *coverage)
{
    unsigned previous_count = self->completed_count;
    self->expectations = line->expectations;
    lw_input_search search = {self->before, self->after, line->settings, coverage, run_trial, self};
    if (!lw_search_inputs(&search, self->error)) {
        self->outcome = LW_BEHAVIOUR_ERROR;
    } else if (line->expectations && self->completed_count == previous_count) {
        self->outcome = LW_BEHAVIOUR_ERROR;
        lw_fail(self->error, LW_ERROR_INVALID,
                "the original faults on a run with expected results: %s",
                (*self->last_fault)->message);
    }
}

static void compare_on_generated_inputs(comparison *self, lw_arena *arena)
{
    lw_coverage coverage = lw_create_coverage(arena);
    bool has_line = false;
    for (const char *const *run = self->options->runs;
         run && *run && self->outcome == LW_BEHAVIOUR_SAME; run++) {
        if (!lw_run_applies_to(*run, self->before))
            continue;
        g_auto(lw_run_line) line = lw_parse_run_line(*run);
        search_inputs(self, &line, &coverage);
        has_line = true;
    }
    if (!has_line && self->has_reference)
        search_inputs(self, &(lw_run_line){}, &coverage);
    if (self->options->uncovered && self->outcome == LW_BEHAVIOUR_SAME)
        lw_report_uncovered(&coverage, self->before, self->options->uncovered);
}

static unsigned find_stored_types(const lw_module *module)
{
    unsigned types = 0;
    for (unsigned i = 0; i < module->functions.count; i++)
        lw_for_each_block (block, module->functions.items[i])
            lw_for_each_instruction (instruction, block)
                if (instruction->opcode == LW_OP_STORE || instruction->opcode == LW_OP_ATOMIC)
                    types |= 1U << lw_element_type(lw_operand(instruction, 1)->type);
    return types;
}

lw_behaviour lw_compare_behaviour(const lw_function *before, const lw_function *after,
                                  const lw_behaviour_options *options, GError **error)
{
    LW_RETURN_IF_OUT_OF_MEMORY(error, LW_BEHAVIOUR_ERROR);
    LW_USE_DEFAULT_FLOAT_MODE;
    static const lw_behaviour_options default_options = {};
    g_auto(lw_arena) arena = {};
    g_autoptr(GError) last_fault = nullptr;
    comparison self = {.before = before ? before : after,
                       .after = after,
                       .has_reference = before != nullptr,
                       .options = options ? options : &default_options,
                       .error = error,
                       .last_fault = &last_fault};
    self.stored_types = find_stored_types(self.before->module);
    const lw_launch *launch = self.options->launch;
    if (launch) {
        lw_test_state input = lw_get_launch_state(self.before, launch, &arena);
        run_trial(&input, nullptr, &self);
    } else {
        compare_on_generated_inputs(&self, &arena);
    }
    if (self.outcome != LW_BEHAVIOUR_SAME || self.completed_count || !last_fault)
        return self.outcome;
    lw_fail(error, LW_ERROR_INVALID, "the original ran on no input: %s", last_fault->message);
    return LW_BEHAVIOUR_UNKNOWN;
}
