/* The options that describe the hardware, and the resulting target capabilities. */
#include "cli/cli.h"

static char *mpy_option, *strategy;
static gboolean has_ll64, is_stateless;

const GOptionEntry cli_hardware_options[] = {
    CLI_FLAG("stateless", &is_stateless, "Gen: no binding table, for buffers of 4 GiB or more"),
    CLI_TEXT("mpy-option", 0, &mpy_option, "0..9", "arcv2: the multiplier; the default is 0, none"),
    CLI_FLAG("ll64", &has_ll64, "arcv2: the core has ldd and std"),
    CLI_TEXT("mac-strategy", 0, &strategy, "NAME",
             "arcv2: multiply-accumulate with add-mpy, add-mpyd, mac or macd"),
    G_OPTION_ENTRY_NULL,
};

bool cli_read_hardware_options(lw_options *options, GError **error)
{
    if ((mpy_option || has_ll64 || strategy) && g_strcmp0(options->target, "arcv2") != 0)
        return cli_usage_error(error,
                               "--mpy-option, --ll64 and --mac-strategy require --target arcv2");
    options->uses_binding_table = !is_stateless;
    guint64 number = 0;
    if (mpy_option && !g_ascii_string_to_unsigned(mpy_option, 10, 0, 9, &number, nullptr))
        return cli_usage_error(error, "--mpy-option is \"%s\", expected 0 to 9", mpy_option);
    lw_arc_options *arc = &options->arc;
    *arc = (lw_arc_options){.mpy_option = number, .has_ll64 = has_ll64};
    while (strategy && g_strcmp0(strategy, lw_arc_strategy_name(arc->strategy)) != 0)
        if (!lw_arc_strategy_name(arc->strategy++))
            return cli_usage_error(
                error, "--mac-strategy is \"%s\", expected add-mpy, add-mpyd, mac or macd",
                strategy);
    return true;
}

static bool has_machine_target(const lw_options *options)
{
    return options->target && !g_str_equal(options->target, LW_INTERPRETER);
}

bool cli_get_capabilities(const lw_options *options, lw_capabilities *capabilities, GError **error)
{
    *capabilities = (lw_capabilities){};
    return !has_machine_target(options) || lw_target_capabilities(options, capabilities, error);
}
