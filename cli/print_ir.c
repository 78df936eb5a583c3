/* The options that print the IR around each pass. */
#include "cli/cli.h"

static cli_pass_set print_before, print_after;
static gboolean print_changed;
static char *input_text; /* of the running pass, for --print-changed */

const GOptionEntry cli_print_options[] = {
    CLI_LIST("print-before", 0, &print_before.values, "PASS|all", "Print the IR before this pass"),
    CLI_LIST("print-after", 0, &print_after.values, "PASS|all", "Print the IR after this pass"),
    CLI_FLAG("print-changed", &print_changed, "Print a diff for each pass that changes the IR"),
    G_OPTION_ENTRY_NULL,
};

bool cli_read_print_options(GError **error)
{
    return cli_parse_pass_set(&print_before, error) && cli_parse_pass_set(&print_after, error);
}

static void print_function(const char *position, const lw_pass *pass, const lw_function *function)
{
    g_autofree char *text = lw_print_function(function);
    fprintf(stderr, "; %s %s\n%s\n", position, pass->name, text);
}

void cli_print_pass_input(const lw_pass *pass, const lw_function *function)
{
    if (cli_match_pass(&print_before, pass))
        print_function("before", pass, function);
    g_free(input_text);
    input_text = print_changed ? lw_print_function(function) : nullptr;
}

void cli_print_pass_output(const lw_pass *pass, const lw_function *function)
{
    if (cli_match_pass(&print_after, pass))
        print_function("after", pass, function);
    if (!print_changed)
        return;
    g_autofree char *output_text = lw_print_function(function);
    g_autofree char *diff = lw_diff_text(input_text, output_text);
    if (*diff)
        fprintf(stderr, "--- @%s before %s\n+++ @%s after %s\n%s", function->name, pass->name,
                function->name, pass->name, diff);
}

void cli_warn_of_unprinted_passes(void)
{
    cli_warn_of_unmatched_passes(&print_before, "--print-before", "no such pass ran");
    cli_warn_of_unmatched_passes(&print_after, "--print-after", "no such pass ran");
}
