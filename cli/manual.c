/* `lanewise --manual`: the man page, generated from the tables that --help and the parser use. */
#include "cli/cli.h"

/* Escapes `text` so that roff interprets none of it as a request or a special character. */
static void print_escaped(const char *text)
{
    for (const char *next = text; *next; next++) {
        if (*next == '.' && (next == text || next[-1] == '\n'))
            fputs("\\&", stdout);
        const char *escape = *next == '-'    ? "\\-"
                             : *next == '\\' ? "\\e"
                             : *next == '\'' ? "\\(aq"
                             : *next == '`'  ? "\\(ga"
                                             : nullptr;
        if (escape)
            fputs(escape, stdout);
        else
            putchar(*next);
    }
}

static void print_enclosed(const char *prefix, const char *text, const char *suffix)
{
    fputs(prefix, stdout);
    print_escaped(text ? text : "");
    fputs(suffix, stdout);
}

static void print_option(const GOptionEntry *entry)
{
    puts(".TP");
    if (entry->short_name)
        printf("\\fB\\-%c\\fR, ", entry->short_name);
    print_enclosed("\\fB\\-\\-", entry->long_name, "\\fR");
    if (entry->arg_description)
        print_enclosed(" \\fI", entry->arg_description, "\\fR");
    print_enclosed("\n", entry->description, ".\n");
}

static void print_command(const cli_command *command)
{
    print_enclosed(".SS lanewise ", command->name, "\n");
    print_enclosed("", command->summary, ".\n");
    for (const GOptionEntry *const *table = command->options; *table; table++)
        for (const GOptionEntry *entry = *table; entry->long_name; entry++)
            print_option(entry);
    if (command->details)
        print_enclosed(".PP\n.nf\n", command->details, ".fi\n");
}

void cli_print_manual(const cli_command *const *commands)
{
    printf(".TH LANEWISE 1 \"\" \"lanewise %s\"\n"
           ".SH NAME\nlanewise \\- lower, compile and run compute kernels\n.SH SYNOPSIS\n",
           lw_version());
    for (unsigned i = 0; commands[i]; i++) {
        print_enclosed(".B lanewise ", commands[i]->name, "\n");
        print_enclosed("[OPTION...] ", commands[i]->operands, "\n.br\n");
    }
    print_enclosed(".SH DESCRIPTION\n", cli_description, ".PP\nThe targets are\n");
    for (unsigned i = 0; lw_target_name_at(i); i++)
        print_enclosed("\\fB", lw_target_name_at(i), "\\fR,\n");
    puts("and for \\fBrun\\fR also \\fB" LW_INTERPRETER "\\fR.\n.SH COMMANDS");
    for (unsigned i = 0; commands[i]; i++)
        print_command(commands[i]);
    puts(".SH EXIT STATUS\n"
         "0 for success, 1 for a failure or incorrect results, 2 for a usage error.\n"
         ".SH ENVIRONMENT\n"
         ".TP\n.B LANEWISE_PERF_MAP\nIf 1, write the symbols of code that runs on the CPU to "
         "\\fI/tmp/perf\\-PID.map\\fR, for perf.\n"
         ".SH SEE ALSO\nThe manual and the examples in \\fIshare/doc/lanewise\\fR.");
}
