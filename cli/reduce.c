/* `lanewise reduce`: shrinks a module while a pass, a target or a test command fails on it. */
#include "cli/cli.h"

#include <glib/gstdio.h>

static char **pass_lists, *target, *test_command, *required_text, *output;
static int timeout_seconds = 10;

static const GOptionEntry command_options[] = {
    CLI_LIST("passes", 'p', &pass_lists, "A,B,...",
             "Reduce while one of these passes fails; the default is the \"; pass:\" line"),
    CLI_TEXT("target", 't', &target, "T",
             "The passes' target; without passes, reduce while it differs from the interpreter"),
    CLI_TEXT("test", 0, &test_command, "COMMAND",
             "Reduce while `COMMAND FILE.kir` exits with status 0"),
    CLI_TEXT("match", 0, &required_text, "TEXT", "The failure's message must contain this text"),
    {"timeout", 0, 0, G_OPTION_ARG_INT, &timeout_seconds,
     "The time limit for one candidate; the default is 10", "SECONDS"},
    CLI_TEXT("output", 'o', &output, "OUT", "The output file; the default is standard output"),
    G_OPTION_ENTRY_NULL,
};

typedef struct {
    GString *directives; /* of the golden file that each candidate forms, except its runs */
    bool has_passes;
    lw_options options;
    char *temporary_path; /* for --test */
    const lw_module *candidate;
    lw_executable *executable;
    cli_outcome original;
    char *latest_message; /* of the last accepted candidate */
    unsigned test_count;
    GError *error; /* once it is set, every candidate is rejected */
} reduction;

static void clear_reduction(reduction *self)
{
    g_string_free(self->directives, true);
    if (self->temporary_path)
        g_unlink(self->temporary_path);
    g_free(self->temporary_path);
    cli_clear_outcome(&self->original);
    g_free(self->latest_message);
    g_clear_error(&self->error);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(reduction, clear_reduction)

static char *print_candidate(const reduction *self, const lw_module *module)
{
    GString *text = g_string_new(self->directives->str);
    cli_append_runs(text, module);
    g_autofree char *body = lw_print_module(module);
    return g_string_free(g_string_append(text, body), false);
}

static bool describe_target(const char *name, lw_capabilities *capabilities, void *data,
                            GError **error)
{
    lw_options options = ((const reduction *)data)->options;
    options.target = name;
    return lw_target_capabilities(&options, capabilities, error);
}

static bool run_passes(void *data, GError **error)
{
    reduction *self = data;
    g_autofree char *text = print_candidate(self, self->candidate);
    lw_golden_options options = {
        .extra_passes = cli_get_plugin_passes(), .describe_target = describe_target, .data = self};
    return lw_run_golden_passes(text, "<candidate>", &options, &self->options.observer, error);
}

static bool execute_on_target(const lw_function *function, const lw_launch *launch, void *result,
                              void *data, GError **error)
{
    reduction *self = data;
    const lw_module *module = function->module;
    /* Each run must start from the initial values of the globals. */
    for (unsigned i = 0; i < module->globals.count; i++)
        if (module->globals.items[i]->space == LW_SPACE_GLOBAL)
            g_clear_pointer(&self->executable, lw_executable_free);
    if (!self->executable &&
        !(self->executable = lw_executable_from_module(module, &self->options, error)))
        return false;
    if (function->is_kernel)
        return lw_executable_launch(self->executable, function->name, launch, nullptr, error);
    lw_call call = {launch->arguments, launch->argument_count, function->return_type, result,
                    launch->step_limit};
    return lw_executable_call(self->executable, function->name, &call, nullptr, error);
}

static bool compare_with_interpreter(void *data, GError **error)
{
    const lw_module *module = ((const reduction *)data)->candidate;
    bool has_compared = false;
    lw_behaviour_options options = {.runs = cli_get_runs(),
                                    .allows_rounding = true,
                                    .execute = execute_on_target,
                                    .data = data};
    for (unsigned i = 0; i < module->functions.count; i++) {
        const lw_function *function = module->functions.items[i];
        if (!function->first_block || function->is_internal ||
            !(function->is_kernel ? lw_target_runs_kernels(target)
                                  : lw_target_runs_functions(target)))
            continue;
        g_autoptr(GError) cause = nullptr;
        lw_behaviour behaviour = lw_compare_behaviour(function, function, &options, &cause);
        if (behaviour == LW_BEHAVIOUR_CHANGED || behaviour == LW_BEHAVIOUR_ERROR)
            return lw_fail(error, cause->code, "on %s, %s", target, cause->message);
        has_compared |= behaviour == LW_BEHAVIOUR_SAME;
    }
    return has_compared ||
           lw_fail(error, LW_ERROR_TOOL,
                   "no function runs on both the interpreter and %s; --run constrains the inputs",
                   target);
}

/* Fails if the command succeeds, since that is how it reports the failure to preserve. */
static bool run_test_command(void *data, GError **error)
{
    const reduction *self = data;
    g_autofree char *text = print_candidate(self, self->candidate);
    g_autofree char *script = g_strconcat(test_command, " \"$1\"", nullptr);
    const char *words[] = {"/bin/sh", "-c", script, "sh", self->temporary_path, nullptr};
    int status = 0;
    return cli_write_file(self->temporary_path, text, strlen(text), error) &&
           g_spawn_sync(nullptr, (char **)words, nullptr,
                        G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL, nullptr, nullptr,
                        nullptr, nullptr, &status, error) &&
           (status != 0 || lw_fail(error, LW_ERROR_FAULT, "the test command exits with status 0"));
}

static bool run_test(reduction *self, const lw_module *module, cli_outcome *outcome, GError **error)
{
    self->candidate = module;
    self->test_count++;
    cli_isolated_function *test = test_command       ? run_test_command
                                  : self->has_passes ? run_passes
                                                     : compare_with_interpreter;
    return cli_run_isolated(test, self, timeout_seconds, outcome, error);
}

static bool has_same_failure(const lw_module *candidate, void *data)
{
    reduction *self = data;
    g_auto(cli_outcome) outcome = {};
    if (self->error || !run_test(self, candidate, &outcome, &self->error) ||
        outcome.kind != self->original.kind || outcome.error_code != self->original.error_code ||
        !g_str_equal(outcome.active_pass.pass_name, self->original.active_pass.pass_name) ||
        (required_text && !strstr(outcome.message, required_text)))
        return false;
    g_free(self->latest_message);
    self->latest_message = g_steal_pointer(&outcome.message);
    return true;
}

/* Takes the directive `name` from `value`, or if that is null from the input. */
static bool add_directives(reduction *self, GBytes *file, const char *name, const char *value)
{
    g_auto(GStrv) lines = value ? g_strdupv((char *[]){(char *)value, nullptr})
                                : lw_get_golden_directives(g_bytes_get_data(file, nullptr),
                                                           g_bytes_get_size(file), name);
    for (char **line = lines; *line; line++)
        g_string_append_printf(self->directives, "; %s: %s\n", name, *line);
    return *lines != nullptr;
}

static bool configure_test(reduction *self, GBytes *file, GError **error)
{
    g_autofree char *pass_names = pass_lists ? g_strjoinv(",", pass_lists) : nullptr;
    self->has_passes = add_directives(self, file, "pass", pass_names);
    if (self->has_passes) {
        add_directives(self, file, "target", target);
        add_directives(self, file, "capabilities", nullptr);
        add_directives(self, file, "tolerance", nullptr);
    }
    if (test_command) {
        int descriptor = g_file_open_tmp("lanewise-XXXXXX.kir", &self->temporary_path, error);
        return descriptor >= 0 && g_close(descriptor, error);
    }
    if (self->has_passes)
        return true;
    /* A target is tested by its results, not pass by pass. */
    cli_set_behaviour_check(false);
    return target ||
           cli_usage_error(error,
                           "expected --passes, --target, --test, or a \"; pass:\" line in FILE");
}

static bool find_original_failure(reduction *self, const lw_module *module, GError **error)
{
    if (!run_test(self, module, &self->original, error))
        return false;
    const cli_outcome *outcome = &self->original;
    if (outcome->kind == CLI_SUCCEEDED)
        return lw_fail(error, LW_ERROR_INVALID, "there is no failure to reduce: %s",
                       test_command ? "the test command must exit with status 0 on the input"
                                    : "no generated input shows one; --run constrains them");
    /* Such as an unknown pass, which every candidate would preserve. */
    bool is_setup_error = test_command       ? outcome->error_code != LW_ERROR_FAULT
                          : self->has_passes ? !*outcome->active_pass.pass_name
                                             : outcome->error_code == LW_ERROR_TOOL;
    if (is_setup_error)
        return lw_fail(error, LW_ERROR_INVALID, "%s", outcome->message);
    self->latest_message = g_strdup(outcome->message);
    return !required_text || strstr(outcome->message, required_text) ||
           lw_fail(error, LW_ERROR_INVALID, "the failure does not contain \"%s\": %s",
                   required_text, outcome->message);
}

static unsigned count_instructions(const lw_module *module)
{
    unsigned count = 0;
    for (unsigned i = 0; i < module->functions.count; i++)
        lw_for_each_block (block, module->functions.items[i])
            lw_for_each_instruction (instruction, block)
                count++;
    return count;
}

static bool run_reduce(char **operands, GError **error)
{
    const char *path = operands[0];
    if (timeout_seconds < 1)
        return cli_usage_error(error, "--timeout is %d, expected 1 or more", timeout_seconds);
    if (cli_is_same_file(path, output))
        return cli_usage_error(error, "-o %s would overwrite the input", output);
    g_auto(reduction) self = {.directives = g_string_new(nullptr)};
    cli_set_behaviour_check(true);
    if (!cli_get_compiler_options(target, &self.options, error))
        return false;
    g_autoptr(lw_module) module =
        cli_read_module(path, self.options.function, &self.options, error);
    if (!module || !configure_test(&self, cli_read_file(path, error), error) ||
        !find_original_failure(&self, module, error))
        return false;
    g_autoptr(lw_module) reduced = lw_reduce_module(module, has_same_failure, &self, error);
    if (self.error)
        return lw_fail(error, self.error->code, "%s", self.error->message);
    g_autofree char *text = reduced ? print_candidate(&self, reduced) : nullptr;
    if (!text || !cli_write_file(output, text, strlen(text), error))
        return false;
    fprintf(stderr, "lanewise: reduced %u instructions to %u in %u tests: %s\n",
            count_instructions(module), count_instructions(reduced), self.test_count,
            self.latest_message);
    cli_set_behaviour_check(false); /* the child processes made the checks */
    return true;
}

const cli_command cli_reduce = {
    .name = "reduce",
    .operands = "FILE",
    .summary = "Shrink an input while its failure persists",
    .details = "A pass fails if it crashes, hangs, reports an error, or produces invalid IR or IR\n"
               "that behaves differently. The result is then a golden file.\n"
               "\n"
               "Examples:\n"
               "  lanewise reduce big.kir --plugin mine.so --passes optimise,mine -o small.kir\n"
               "  lanewise reduce kernel.cl --target gen9 -o small.kir\n"
               "  lanewise reduce big.kir --test ./is-interesting.sh -o small.kir\n",
    .options = {command_options, cli_run_line_options, cli_input_options, cli_hardware_options,
                cli_plugin_options},
    .min_operands = 1,
    .max_operands = 1,
    .run = run_reduce,
};
