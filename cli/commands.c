/* The table of subcommands, and lookup of subcommands and options by name. */
#include "cli/cli.h"

const cli_command *const cli_commands[] = {&cli_opt,  &cli_compile, &cli_run, &cli_passes,
                                           &cli_test, &cli_reduce,  nullptr};

const char cli_description[] =
    "Lowers, compiles and runs compute kernels. FILE contains IR (.kir), SPIR-V (.spv) or\n"
    "OpenCL C (.cl), and - is standard input.\n";

const cli_command *cli_find_command(const char *name)
{
    for (unsigned i = 0; cli_commands[i]; i++)
        if (g_str_equal(name, cli_commands[i]->name))
            return cli_commands[i];
    return nullptr;
}

const GOptionEntry *cli_find_option(const cli_command *command, const char *word)
{
    if (word[0] != '-' || !word[1])
        return nullptr;
    for (const GOptionEntry *const *table = command->options; *table; table++)
        for (const GOptionEntry *entry = *table; entry->long_name; entry++)
            if (word[1] == '-' ? g_str_equal(word + 2, entry->long_name)
                               : word[1] == entry->short_name && !word[2])
                return entry;
    return nullptr;
}
