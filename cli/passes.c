/* `lanewise passes`: lists the names that --passes accepts. */
#include "cli/cli.h"

enum {
    NAME_WIDTH = 26,
    LINE_WIDTH = 100,
};

static void print_pipeline_passes(const lw_pipeline *pipeline)
{
    int column = LINE_WIDTH;
    for (const lw_pass *const *pass = pipeline->passes; *pass; pass++) {
        if (column + strlen((*pass)->name) + 2 > LINE_WIDTH)
            column = printf("\n  %*s", NAME_WIDTH, "") - 1;
        column += printf(" %s%s", (*pass)->name, pass[1] ? "," : "");
    }
    putchar('\n');
}

static bool list_passes([[maybe_unused]] char **operands, GError **)
{
    puts("Passes:");
    for (unsigned i = 0; lw_pass_at(i); i++)
        printf("  %-*s %s\n", NAME_WIDTH, lw_pass_at(i)->name, lw_pass_at(i)->summary);
    for (const lw_pass *const *pass = cli_get_plugin_passes(); *pass; pass++)
        printf("  %-*s %s\n", NAME_WIDTH, (*pass)->name, (*pass)->summary ? (*pass)->summary : "");
    puts("\nPipelines:");
    for (unsigned i = 0; lw_pipeline_at(i); i++) {
        const lw_pipeline *pipeline = lw_pipeline_at(i);
        printf("  %-*s %s", NAME_WIDTH, pipeline->name, pipeline->summary);
        print_pipeline_passes(pipeline);
    }
    return true;
}

const cli_command cli_passes = {
    .name = "passes",
    .summary = "List the passes and pipelines",
    .options = {cli_plugin_options},
    .run = list_passes,
};
