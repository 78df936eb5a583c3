/* `lanewise opt`: runs passes and prints the IR. */
#include "cli/cli.h"

static char **pass_lists, *target, *emit, *output;

static const GOptionEntry command_options[] = {
    CLI_LIST("passes", 'p', &pass_lists, "A,B,...", "The passes and pipelines to run, in order"),
    CLI_TEXT("target", 't', &target, "T", "Give the passes this target's capabilities"),
    CLI_TEXT("emit", 0, &emit, "ir|dot", "The IR (the default), or its CFG for Graphviz"),
    CLI_TEXT("output", 'o', &output, "OUT", "The output file; the default is standard output"),
    G_OPTION_ENTRY_NULL,
};

static bool run_passes(lw_module *module, const char *pass_names, const lw_options *options,
                       GError **error)
{
    g_autofree const lw_pass **passes = lw_parse_passes(pass_names, cli_get_plugin_passes(), error);
    lw_capabilities capabilities;
    return passes && cli_get_capabilities(options, &capabilities, error) &&
           lw_run_passes_on_module(module, passes, &capabilities, &options->observer, error);
}

static bool run_opt(char **operands, GError **error)
{
    const char *path = operands[0];
    bool is_graph_requested = g_strcmp0(emit, "dot") == 0;
    if (emit && !is_graph_requested && !g_str_equal(emit, "ir"))
        return cli_usage_error(error, "--emit is \"%s\", expected ir or dot", emit);
    if (cli_is_same_file(path, output) && (is_graph_requested || !g_str_has_suffix(path, ".kir")))
        return cli_usage_error(error, "-o %s would overwrite the input with %s", output,
                               is_graph_requested ? "a graph" : "IR");
    g_autofree char *pass_names = pass_lists ? g_strjoinv(",", pass_lists) : nullptr;
    lw_options options;
    if (!cli_get_compiler_options(target, &options, error))
        return false;
    g_autoptr(lw_module) module = cli_read_module(path, options.function, &options, error);
    if (!module || (pass_names && !run_passes(module, pass_names, &options, error)) ||
        !cli_show_arguments(path, pass_names, &options, error))
        return false;
    lw_shape_facts lane_mapping = cli_get_lane_mapping(target);
    g_autofree char *text =
        is_graph_requested ? lw_print_graph(module, &lane_mapping) : lw_print_module(module);
    return cli_write_file(output, text, strlen(text), error);
}

const cli_command cli_opt = {
    .name = "opt",
    .operands = "FILE",
    .summary = "Run passes and print the IR",
    .details = "Without --passes, the IR is printed as it was read. `lanewise passes` lists them.\n"
               "\n"
               "Examples:\n"
               "  lanewise opt kernel.kir --passes lower_return\n"
               "  lanewise opt kernel.cl --passes optimise,lower_arguments --show-arguments\n",
    .options = {command_options, cli_input_options, cli_hardware_options, CLI_PASS_OPTIONS,
                cli_run_line_options, cli_plugin_options},
    .min_operands = 1,
    .max_operands = 1,
    .run = run_opt,
};
