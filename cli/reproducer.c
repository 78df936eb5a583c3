/* Tracks the running pass, so that a crash can name it, and --reproducer can save its input. */
#include "cli/cli.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

enum {
    SIGNAL_STACK_SIZE = 1 << 16 /* the handler must also run after a stack overflow */
};

static char *reproducer_path;

const GOptionEntry cli_reproducer_options[] = {
    CLI_TEXT("reproducer", 0, &reproducer_path, "OUT.kir",
             "Save the input of a pass that fails or crashes, as a golden file"),
    G_OPTION_ENTRY_NULL,
};

static cli_active_pass own_record, *active_pass = &own_record;
static const char *target_name;
static char *reproducer_text;
static struct sigaction previous_actions[NSIG];

static bool write_text(int descriptor, const char *text)
{
    return write(descriptor, text, strlen(text)) == (ssize_t)strlen(text);
}

/* Only async-signal-safe calls are allowed here. */
static void report_crash(void)
{
    const char *parts[] = {"lanewise: pass ", active_pass->pass_name, " crashed on @",
                           active_pass->function_name, "; "};
    for (unsigned i = 0; i < G_N_ELEMENTS(parts); i++)
        write_text(STDERR_FILENO, parts[i]);
    if (!reproducer_text) {
        write_text(STDERR_FILENO, "--reproducer OUT.kir saves its input\n");
        return;
    }
    int descriptor = open(reproducer_path, O_WRONLY | O_CREAT | O_TRUNC, 0666);
    bool is_saved = descriptor >= 0 && write_text(descriptor, reproducer_text);
    write_text(STDERR_FILENO, is_saved ? "its input is in " : "cannot write ");
    write_text(STDERR_FILENO, reproducer_path);
    write_text(STDERR_FILENO, "\n");
}

static void handle_crash(int number, siginfo_t *information, void *)
{
    if (*own_record.pass_name)
        report_crash();
    /* After the return a fault recurs, and reaches the previous handler. A sent signal does not. */
    sigaction(number, &previous_actions[number], nullptr);
    if (information->si_code <= 0)
        raise(number);
}

static void install_crash_handler(void)
{
    static const int signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};
    static char stack[SIGNAL_STACK_SIZE];
    stack_t previous_stack;
    if (sigaltstack(nullptr, &previous_stack) == 0 && previous_stack.ss_flags & SS_DISABLE)
        sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, nullptr);
    struct sigaction action = {.sa_sigaction = handle_crash, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    for (unsigned i = 0; i < G_N_ELEMENTS(signals); i++)
        sigaction(signals[i], &action, &previous_actions[signals[i]]);
}

void cli_track_passes(const char *target)
{
    static bool is_installed;
    if (!is_installed)
        install_crash_handler();
    is_installed = true;
    target_name = g_strcmp0(target, LW_INTERPRETER) ? target : nullptr;
}

bool cli_check_reproducer_path(const char *input_path, GError **error)
{
    return !cli_is_same_file(input_path, reproducer_path) ||
           cli_usage_error(error, "--reproducer %s would overwrite the input", reproducer_path);
}

void cli_redirect_active_pass(cli_active_pass *record)
{
    active_pass = record;
}

void cli_enter_pass(const lw_pass *pass, const lw_function *function, void *)
{
    if (reproducer_path) {
        g_autoptr(lw_module) module = lw_extract_function(function);
        g_autofree char *input = lw_print_module(module);
        GString *text = g_string_new(nullptr);
        g_string_printf(text, "; pass: %s\n", pass->name);
        if (target_name)
            g_string_append_printf(text, "; target: %s\n", target_name);
        cli_append_runs(text, module);
        g_free(reproducer_text);
        reproducer_text = g_string_free(g_string_append(text, input), false);
    }
    g_strlcpy(active_pass->function_name, function->name, sizeof active_pass->function_name);
    g_strlcpy(active_pass->pass_name, pass->name, sizeof active_pass->pass_name);
}

void cli_leave_pass(void)
{
    *active_pass->pass_name = '\0';
}

void cli_write_reproducer(void)
{
    bool has_failed_pass = *active_pass->pass_name;
    cli_leave_pass();
    if (!has_failed_pass || !reproducer_text)
        return;
    g_autoptr(GError) error = nullptr;
    if (cli_write_file(reproducer_path, reproducer_text, strlen(reproducer_text), &error))
        fprintf(stderr, "lanewise: the input of the failing pass is in %s\n", reproducer_path);
    else
        cli_print_diagnostic(error->message);
}
