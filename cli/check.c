/* --check-behaviour: differential testing of each pass that changes a function. */
#include "cli/cli.h"

static gboolean check_behaviour;
static char **run_options;

const GOptionEntry cli_check_options[] = {
    CLI_FLAG("check-behaviour", &check_behaviour,
             "Interpret the IR after each pass, and name the first that miscompiles it"),
    G_OPTION_ENTRY_NULL,
};

const GOptionEntry cli_run_line_options[] = {
    CLI_LIST("run", 0, &run_options, "SETTINGS",
             "Constrain the generated inputs, as a \"; run:\" line does"),
    G_OPTION_ENTRY_NULL,
};

static char **runs;
static const char *launched_name;
static const lw_launch *current_launch;
static lw_module *pass_input;
static unsigned changed_count, unchecked_count;
static char *first_unchecked_cause;

bool cli_is_checking_behaviour(void)
{
    return check_behaviour;
}

void cli_set_behaviour_check(bool is_enabled)
{
    check_behaviour = is_enabled;
}

static bool applies_to_some_function(const char *run, const lw_module *module)
{
    for (unsigned i = 0; i < module->functions.count; i++)
        if (lw_run_applies_to(run, module->functions.items[i]))
            return true;
    return false;
}

bool cli_select_runs(GBytes *file, const lw_module *module, GError **error)
{
    if (run_options && !check_behaviour)
        return cli_usage_error(error, "--run requires --check-behaviour");
    for (char **run = run_options; run && *run; run++)
        if (!applies_to_some_function(*run, module))
            return cli_usage_error(error, "--run \"%s\" applies to no function", *run);
    g_strfreev(runs);
    runs = run_options       ? g_strdupv(run_options)
           : check_behaviour ? lw_get_golden_directives(g_bytes_get_data(file, nullptr),
                                                        g_bytes_get_size(file), "run")
                             : nullptr;
    return true;
}

const char *const *cli_get_runs(void)
{
    return (const char *const *)runs;
}

void cli_append_runs(GString *text, const lw_module *module)
{
    for (char **run = runs; run && *run; run++)
        if (applies_to_some_function(*run, module))
            g_string_append_printf(text, "; run: %s\n", *run);
}

void cli_set_checked_launch(const char *name, const lw_launch *launch)
{
    launched_name = name;
    current_launch = launch;
}

void cli_save_pass_input(const lw_function *function)
{
    lw_module_free(pass_input);
    pass_input = check_behaviour ? lw_extract_function(function) : nullptr;
}

bool cli_check_pass_behaviour(const lw_pass *pass, const lw_function *function, GError **error)
{
    if (!check_behaviour)
        return true;
    g_autoptr(lw_module) output = lw_extract_function(function);
    if (lw_are_modules_equal(pass_input, output))
        return true;
    changed_count++;
    lw_behaviour_options options = {
        .runs = cli_get_runs(),
        .launch = g_strcmp0(launched_name, function->name) == 0 ? current_launch : nullptr,
        .allows_rounding = true,
    };
    g_autoptr(GError) cause = nullptr;
    lw_behaviour behaviour = lw_compare_behaviour(pass_input->functions.items[0],
                                                  output->functions.items[0], &options, &cause);
    if (behaviour == LW_BEHAVIOUR_UNKNOWN && unchecked_count++ == 0)
        first_unchecked_cause =
            g_strdup_printf("%s on @%s: %s", pass->name, function->name, cause->message);
    if (behaviour == LW_BEHAVIOUR_CHANGED)
        return lw_fail(error, LW_ERROR_FAULT, "pass %s miscompiles @%s: %s", pass->name,
                       function->name, cause->message);
    return behaviour != LW_BEHAVIOUR_ERROR || lw_fail(error, cause->code, "%s", cause->message);
}

void cli_report_behaviour_checks(void)
{
    if (unchecked_count)
        fprintf(stderr, "lanewise: warning: %u of %u changes were not checked; the first is %s\n",
                unchecked_count, changed_count, first_unchecked_cause);
    else if (check_behaviour)
        fprintf(stderr, "lanewise: checked %u change%s, with no difference in behaviour\n",
                changed_count, changed_count == 1 ? "" : "s");
}
