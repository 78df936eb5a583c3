/* The options that skip optional passes. */
#include "cli/cli.h"

static cli_pass_set disabled_passes;
static gint64 bisect_limit = G_MININT64; /* which means that the option is absent */
static gint64 optional_pass_count;

const GOptionEntry cli_bisect_options[] = {
    CLI_LIST("disable-pass", 0, &disabled_passes.values, "PASS|all",
             "Skip this pass where it is optional"),
    {"bisect-limit", 0, 0, G_OPTION_ARG_INT64, &bisect_limit,
     "Number the optional passes, and run the first N; -1 runs all", "N"},
    G_OPTION_ENTRY_NULL,
};

bool cli_read_bisect_options(GError **error)
{
    if (bisect_limit < -1 && bisect_limit != G_MININT64)
        return cli_usage_error(error, "--bisect-limit is %" G_GINT64_FORMAT ", expected -1 or more",
                               bisect_limit);
    return cli_parse_pass_set(&disabled_passes, error);
}

bool cli_should_run_pass(const lw_pass *pass, const lw_function *function, void *)
{
    if (cli_match_pass(&disabled_passes, pass))
        return false;
    if (bisect_limit == G_MININT64)
        return true;
    optional_pass_count++;
    bool should_run = bisect_limit < 0 || optional_pass_count <= bisect_limit;
    fprintf(stderr, "bisect: %s pass %" G_GINT64_FORMAT ", %s on @%s\n",
            should_run ? "running" : "skipping", optional_pass_count, pass->name, function->name);
    return should_run;
}

void cli_warn_of_undisabled_passes(void)
{
    cli_warn_of_unmatched_passes(&disabled_passes, "--disable-pass",
                                 "no such pass is optional here");
}
