/* Declarations shared by the parts of the `lanewise` command. */
#pragma once

#include <lanewise/lanewise.h>

#include <stdio.h>

/* Usage errors are in the domain G_OPTION_ERROR, and exit with status 2. */
#define cli_usage_error(error, ...)                                                                \
    (g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED, __VA_ARGS__), false)

/* Text from the command line is bytes, whatever the locale: GOption calls that a file name. */
#define CLI_TEXT(name, letter, variable, placeholder, help)                                        \
    {name, letter, 0, G_OPTION_ARG_FILENAME, variable, help, placeholder}
#define CLI_LIST(name, letter, variable, placeholder, help)                                        \
    {name, letter, 0, G_OPTION_ARG_FILENAME_ARRAY, variable, help, placeholder}
#define CLI_FLAG(name, variable, help) {name, 0, 0, G_OPTION_ARG_NONE, variable, help, nullptr}

typedef struct {
    const char *name;
    const char *operands, *summary, *details; /* for --help */
    const GOptionEntry *options[12];          /* tables, ending in null */
    unsigned min_operands, max_operands;
    bool (*run)(char **operands, GError **error);
} cli_command;

extern const cli_command cli_opt, cli_compile, cli_run, cli_passes, cli_test, cli_reduce;

/* commands.c */

extern const cli_command *const cli_commands[]; /* ends in null */
extern const char cli_description[];

const cli_command *cli_find_command(const char *name);

/* Returns the option that `word` names, as "--target" or "-t"; or null. */
const GOptionEntry *cli_find_option(const cli_command *command, const char *word);

/* files.c. The path "-" is standard input or output. */

const char *cli_get_display_name(const char *path);

/* The bytes stay valid until the command exits, so that errors can quote them. */
GBytes *cli_read_file(const char *path, GError **error);
GBytes *cli_find_input_file(const char *display_name);

/* A regular file is replaced atomically. A null `path` is standard output too. */
bool cli_write_file(const char *path, const void *bytes, size_t size, GError **error);
bool cli_is_input_file(const char *path);
bool cli_is_terminal(const char *path);
bool cli_is_same_file(const char *one, const char *other);

/* report.c */

/* Prints to standard error, with the source line and a caret if the message starts with a source
 * location. */
void cli_print_diagnostic(const char *message);

/* input.c */

extern const GOptionEntry cli_input_options[];

/* Returns the value of --kernel or --function, or null. */
const char *cli_get_entry_name(void);
bool cli_is_function_entry(void);

/* Reads only `entry` and what it calls, unless that is null. */
lw_module *cli_read_module(const char *path, const char *entry, const lw_options *target,
                           GError **error);
/* Returns the SPIR-V of a source file, or its text after preprocessing. */
GBytes *cli_translate_source(const char *path, const lw_options *target, bool preprocesses_only,
                             GError **error);

/* hardware.c: the options that describe the hardware, and the target's capabilities. */

extern const GOptionEntry cli_hardware_options[];

bool cli_read_hardware_options(lw_options *options, GError **error);

/* All zeroes without a target, and for the interpreter. */
bool cli_get_capabilities(const lw_options *options, lw_capabilities *capabilities, GError **error);

/* instrumentation.c: the options that inspect and validate the compiler's work. */

extern const GOptionEntry cli_instrumentation_options[];

bool cli_get_compiler_options(const char *target, lw_options *options, GError **error);

/* For --show-arguments: lowers a copy of the program with the passes named, or if that is null
 * with those that `compile` runs. */
bool cli_show_arguments(const char *path, const char *pass_names, const lw_options *options,
                        GError **error);

/* Times a phase for --time-passes. Passes that run within it are timed separately. */
void cli_begin_phase(void);
void cli_end_phase(const char *name);

/* Prints the times and the warnings, after a command has succeeded. */
void cli_print_summary(void);

/* pass_set.c */

typedef struct {
    char **values; /* of the option */
    GArray *entries;
} cli_pass_set;

bool cli_parse_pass_set(cli_pass_set *set, GError **error);
bool cli_match_pass(cli_pass_set *set, const lw_pass *pass);
void cli_warn_of_unmatched_passes(const cli_pass_set *set, const char *option, const char *cause);

/* print_ir.c: --print-before, --print-after and --print-changed. */

extern const GOptionEntry cli_print_options[];

bool cli_read_print_options(GError **error);
void cli_print_pass_input(const lw_pass *pass, const lw_function *function);
void cli_print_pass_output(const lw_pass *pass, const lw_function *function);
void cli_warn_of_unprinted_passes(void);

/* bisect.c: --disable-pass and --bisect-limit. */

extern const GOptionEntry cli_bisect_options[];

bool cli_read_bisect_options(GError **error);
bool cli_should_run_pass(const lw_pass *pass, const lw_function *function, void *unused);
void cli_warn_of_undisabled_passes(void);

/* check.c: --check-behaviour and --run. */

extern const GOptionEntry cli_check_options[], cli_run_line_options[];

bool cli_is_checking_behaviour(void);
void cli_set_behaviour_check(bool is_enabled);

/* The runs are those of --run, or else the `; run:` lines of the input `file`. */
bool cli_select_runs(GBytes *file, const lw_module *module, GError **error);
const char *const *cli_get_runs(void);
void cli_append_runs(GString *text, const lw_module *module); /* those that apply to it */

/* While it is set, the function `name` is checked on `launch` in place of generated inputs. */
void cli_set_checked_launch(const char *name, const lw_launch *launch);

void cli_save_pass_input(const lw_function *function);
bool cli_check_pass_behaviour(const lw_pass *pass, const lw_function *function, GError **error);
void cli_report_behaviour_checks(void);

/* reproducer.c: --reproducer, and the report of a crash. */

extern const GOptionEntry cli_reproducer_options[];

/* The pass that is running, or that failed. Its name is empty if there is none. */
typedef struct {
    char pass_name[128], function_name[256];
} cli_active_pass;

void cli_track_passes(const char *target);
bool cli_check_reproducer_path(const char *input_path, GError **error);
void cli_enter_pass(const lw_pass *pass, const lw_function *function, void *unused);
void cli_leave_pass(void);
void cli_write_reproducer(void); /* if a pass failed */

/* Records the active pass in `record`. A crash is then not reported. */
void cli_redirect_active_pass(cli_active_pass *record);

/* The tables of the commands that compile. */
#define CLI_PASS_OPTIONS                                                                           \
    cli_print_options, cli_instrumentation_options, cli_check_options, cli_bisect_options,         \
        cli_reproducer_options, cli_view_options

/* isolation.c */

typedef struct {
    enum {
        CLI_SUCCEEDED,
        CLI_FAILED,
        CLI_CRASHED,
        CLI_TIMED_OUT,
    } kind;
    int error_code;
    cli_active_pass active_pass;
    char *message;
} cli_outcome;

static inline void cli_clear_outcome(cli_outcome *outcome)
{
    g_free(outcome->message);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(cli_outcome, cli_clear_outcome)

typedef bool cli_isolated_function(void *data, GError **error);

/* A `timeout_seconds` of 0 is no limit. Fails only if the child process cannot start. */
bool cli_run_isolated(cli_isolated_function *function, void *data, unsigned timeout_seconds,
                      cli_outcome *outcome, GError **error);

/* view.c: --html. */

extern const GOptionEntry cli_view_options[];

/* Returns the observer that records passes for the page; all zeroes without --html. */
lw_observer cli_start_trace(const char *target);
void cli_trace_source(const char *path);
void cli_trace_program(const lw_program *program);

/* `failure` is the error that stopped the command, or null. */
bool cli_write_page(const GError *failure, GError **error);

/* Returns the target's mapping of work-items to lanes, for uniformity analysis. */
lw_shape_facts cli_get_lane_mapping(const char *target);

/* plugins.c: --plugin. */

extern const GOptionEntry cli_plugin_options[];

bool cli_load_plugins(GError **error);
const lw_pass *const *cli_get_plugin_passes(void); /* ends in null */

/* progress.c: a line on the terminal while a long launch or call runs. */

void cli_start_progress(const char *name, const lw_statistics *statistics);
void cli_stop_progress(void);

/* manual.c and complete.c. `commands` and `words` end in null. */

void cli_print_manual(const cli_command *const *commands);
void cli_print_completions(const cli_command *const *commands, char **words);

/* arguments.c: arguments given on the command line. */

/* Adds buffers to `file`, whose arena holds the result. `function` gives types and names, and is
 * null for a binary. */
const lw_argument *cli_parse_arguments(lw_launch_file *file, char **words,
                                       const lw_function *function, GError **error);
