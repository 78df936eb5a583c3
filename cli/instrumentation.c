/* The options that inspect and validate the compiler's work. All print to standard error. */
#include "cli/cli.h"

#include <time.h>

static gboolean time_passes, validate, force_spills, remarks, show_arguments;

const GOptionEntry cli_instrumentation_options[] = {
    CLI_FLAG("show-arguments", &show_arguments, "Report how each argument is passed, and why"),
    CLI_FLAG("remarks", &remarks, "Print optimisation remarks"),
    CLI_FLAG("time-passes", &time_passes, "Print the time that each pass takes"),
    CLI_FLAG("validate", &validate, "Validate the IR after each pass, and the machine code"),
    CLI_FLAG("force-spills", &force_spills, "Use as few registers as possible, for testing"),
    G_OPTION_ENTRY_NULL,
};

typedef struct {
    const char *name;
    double microseconds;
    unsigned run_count;
} timer;

static GArray *timers; /* in the order of first use */
static double phase_start, pass_start;
static GHashTable *printed_remarks;
static lw_observer recorder; /* for --html */

static double get_microseconds(void)
{
    if (!time_passes)
        return 0;
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e6 + (double)time.tv_nsec / 1e3;
}

static void add_time(const char *name, double microseconds)
{
    if (!time_passes)
        return;
    if (!timers)
        timers = g_array_new(false, true, sizeof(timer));
    unsigned i = 0;
    while (i < timers->len && !g_str_equal(g_array_index(timers, timer, i).name, name))
        i++;
    if (i == timers->len)
        g_array_append_vals(timers, &(timer){.name = name}, 1);
    g_array_index(timers, timer, i).microseconds += microseconds;
    g_array_index(timers, timer, i).run_count++;
}

void cli_begin_phase(void)
{
    phase_start = get_microseconds();
}

void cli_end_phase(const char *name)
{
    add_time(name, get_microseconds() - phase_start);
}

void cli_print_summary(void)
{
    cli_warn_of_unprinted_passes();
    cli_warn_of_undisabled_passes();
    cli_report_behaviour_checks();
    if (!timers)
        return;
    double total = 0;
    for (unsigned i = 0; i < timers->len; i++)
        total += g_array_index(timers, timer, i).microseconds;
    fprintf(stderr, "%-32s %5s %13s %6s\n", "pass", "runs", "microseconds", "share");
    for (unsigned i = 0; i < timers->len; i++) {
        const timer *row = &g_array_index(timers, timer, i);
        fprintf(stderr, "%-32s %5u %13.1f %5.1f%%\n", row->name, row->run_count, row->microseconds,
                100 * row->microseconds / total);
    }
    fprintf(stderr, "%-32s %5s %13.1f\n", "total", "", total);
}

static void handle_pass_start(const lw_pass *pass, const lw_function *function, void *)
{
    double start = get_microseconds();
    if (recorder.before_pass)
        recorder.before_pass(pass, function, recorder.data);
    cli_print_pass_input(pass, function);
    cli_save_pass_input(function);
    cli_enter_pass(pass, function, nullptr);
    pass_start = get_microseconds();
    phase_start += pass_start - start;
}

static void handle_pass_end(const lw_pass *pass, const lw_function *function, void *)
{
    add_time(pass->name, get_microseconds() - pass_start);
    if (recorder.after_pass)
        recorder.after_pass(pass, function, recorder.data);
    cli_print_pass_output(pass, function);
    phase_start +=
        get_microseconds() - pass_start; /* excludes the pass and the printing from the phase */
}

static bool check_pass(const lw_pass *pass, const lw_function *function, const lw_capabilities *,
                       void *, GError **error)
{
    double start = get_microseconds();
    if (!cli_check_pass_behaviour(pass, function, error))
        return false;
    cli_leave_pass();
    phase_start += get_microseconds() - start;
    return true;
}

static void handle_remark(const lw_pass *pass, const lw_function *function,
                          const lw_value *instruction, const char *text, void *)
{
    if (recorder.remark)
        recorder.remark(pass, function, instruction, text, recorder.data);
    if (!remarks)
        return;
    g_autoptr(GError) diagnostic = nullptr;
    lw_fail_at(&diagnostic, LW_ERROR_INVALID, function, instruction, "%s: %s", pass->name, text);
    /* Unrolling and inlining give many instructions one source location, so remarks repeat. */
    if (!printed_remarks)
        printed_remarks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    if (g_hash_table_add(printed_remarks, g_strdup(diagnostic->message)))
        fprintf(stderr, "%s\n", diagnostic->message);
}

bool cli_show_arguments(const char *path, const char *pass_names, const lw_options *options,
                        GError **error)
{
    if (!show_arguments)
        return true;
    lw_capabilities capabilities;
    g_autofree const lw_pass **passes =
        lw_parse_passes(pass_names ? pass_names : "optimise,lower", cli_get_plugin_passes(), error);
    g_autoptr(lw_module) module =
        passes ? cli_read_module(path, options->function, options, error) : nullptr;
    if (!module || !cli_get_capabilities(options, &capabilities, error))
        return false;
    for (unsigned i = 0; i < module->functions.count; i++) {
        lw_function *function = module->functions.items[i];
        if (!function->is_kernel)
            continue;
        g_autofree char *report =
            lw_explain_arguments(function, passes, &capabilities, nullptr, error);
        if (!report)
            return false;
        fputs(report, stderr);
    }
    return true;
}

bool cli_get_compiler_options(const char *target, lw_options *options, GError **error)
{
    *options = (lw_options){
        .target = target,
        .function = cli_get_entry_name(),
        .observer.validate = validate || cli_is_checking_behaviour(),
        .force_spills = force_spills,
    };
    lw_capabilities unused;
    if (!cli_read_hardware_options(options, error) ||
        !cli_get_capabilities(options, &unused, error))
        return false;
    recorder = cli_start_trace(target);
    cli_track_passes(target);
    options->observer.before_pass = handle_pass_start;
    options->observer.after_pass = handle_pass_end;
    options->observer.should_run_pass = cli_should_run_pass;
    options->observer.check_pass = check_pass;
    if (remarks || recorder.data)
        options->observer.remark = handle_remark;
    return cli_read_print_options(error) && cli_read_bisect_options(error);
}
