/* The `lanewise` command: selects the subcommand, parses its options and reports errors. */
#include "cli/cli.h"

#include <errno.h>

enum {
    EXIT_USAGE = 2
};

static void print_overview(FILE *stream)
{
    fprintf(stream, "Usage: lanewise COMMAND [OPTION...] [FILE]\n\n%s\nCommands:\n",
            cli_description);
    for (unsigned i = 0; cli_commands[i]; i++)
        fprintf(stream, "  %-9s %s\n", cli_commands[i]->name, cli_commands[i]->summary);
    fputs("\nTargets:\n ", stream);
    for (unsigned i = 0; lw_target_name_at(i); i++)
        fprintf(stream, " %s,", lw_target_name_at(i));
    fputs(" and for run also " LW_INTERPRETER "\n\n"
          "`lanewise COMMAND --help` lists a command's options; --version prints the version.\n",
          stream);
}

/* Whether `word` is an option whose value is the word after it. */
static bool has_separate_value(const cli_command *command, const char *word)
{
    const GOptionEntry *entry = cli_find_option(command, word);
    return entry && entry->arg != G_OPTION_ARG_NONE;
}

static bool is_option(const char *word)
{
    return word[0] == '-' && word[1] && !g_ascii_isdigit(word[1]) && word[1] != '.' &&
           !g_str_has_prefix(word, "-inf") && !g_str_has_prefix(word, "-nan");
}

/* GOption keeps only the last value of an option that is not a list. */
static bool check_repeated_options(const cli_command *command, char **words, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(nullptr, nullptr);
    for (; *words; words++) {
        g_autofree char *name = g_strndup(*words, strcspn(*words, "="));
        const GOptionEntry *entry = cli_find_option(command, name);
        if (!entry || entry->arg == G_OPTION_ARG_NONE)
            continue;
        if (entry->arg != G_OPTION_ARG_FILENAME_ARRAY && !g_hash_table_add(seen, (void *)entry))
            return cli_usage_error(error, "--%s is given more than once, but takes one value",
                                   entry->long_name);
        words += words[1] && has_separate_value(command, *words);
    }
    return true;
}

/* GOption would parse the number -5 as an option, and -DNAME as five. So this separates the
 * operands from the options, and splits a short option from its attached value. */
static void partition_words(const cli_command *command, char **words, GStrvBuilder *options,
                            GStrvBuilder *operands)
{
    for (; *words && !g_str_equal(*words, "--"); words++) {
        const char *word = *words;
        if (!is_option(word)) {
            g_strv_builder_add(operands, word);
            continue;
        }
        char short_option[] = {'-', word[1], '\0'};
        if (word[1] != '-' && word[2] && has_separate_value(command, short_option))
            g_strv_builder_add_many(options, short_option, word + 2, nullptr);
        else if (words[1] && has_separate_value(command, word))
            g_strv_builder_add_many(options, word, *++words, nullptr);
        else
            g_strv_builder_add(options, word);
    }
    if (*words)
        g_strv_builder_addv(operands, (const char **)words + 1);
}

typedef struct {
    const cli_command *command;
    char **operands;
} invocation;

static bool invoke_command(void *data, GError **error)
{
    const invocation *self = data;
    return self->command->run(self->operands, error);
}

static bool run_command(const cli_command *command, char **words, GError **error)
{
    g_autofree char *name = g_strconcat("lanewise ", command->name, nullptr);
    g_set_prgname(name);
    g_autoptr(GOptionContext) context = g_option_context_new(command->operands);
    g_option_context_set_summary(context, command->summary);
    g_option_context_set_description(context, command->details);
    for (const GOptionEntry *const *table = command->options; *table; table++)
        g_option_context_add_main_entries(context, *table, nullptr);

    g_autoptr(GStrvBuilder) option_words = g_strv_builder_new();
    g_autoptr(GStrvBuilder) operand_words = g_strv_builder_new();
    g_strv_builder_add(option_words, name);
    partition_words(command, words, option_words, operand_words);
    g_auto(GStrv) options = g_strv_builder_end(option_words);
    g_auto(GStrv) operands = g_strv_builder_end(operand_words);
    if (!check_repeated_options(command, options, error) ||
        !g_option_context_parse_strv(context, &options, error))
        return false;

    unsigned count = g_strv_length(operands);
    if (count < command->min_operands)
        return cli_usage_error(error, "%s: missing FILE operand", command->name);
    if (count > command->max_operands)
        return cli_usage_error(error, "unexpected operand \"%s\"", operands[command->max_operands]);

    /* The HTML page is also written on failure, when it is most useful. */
    bool succeeded =
        cli_load_plugins(error) &&
        lw_catch_out_of_memory(invoke_command, &(invocation){command, operands}, error);
    return cli_write_page(*error, succeeded ? error : nullptr) && succeeded;
}

static bool dispatch_command(char **words, GError **error)
{
    const cli_command *command = cli_find_command(words[0]);
    if (command)
        return run_command(command, words + 1, error);
    if (g_str_equal(words[0], "--version")) {
        printf("lanewise %s\n", lw_version());
        return true;
    }
    if (g_str_equal(words[0], "--manual")) {
        cli_print_manual(cli_commands);
        return true;
    }
    if (g_str_equal(words[0], "--complete")) {
        cli_print_completions(cli_commands, words + 1);
        return true;
    }
    if (!g_strv_contains((const char *[]){"help", "--help", "-h", nullptr}, words[0]))
        return cli_usage_error(error, "unknown command \"%s\"", words[0]);
    if (words[1] && cli_find_command(words[1]))
        return dispatch_command((char *[]){words[1], (char *)"--help", nullptr}, error);
    print_overview(stdout);
    return true;
}

/* GLib would convert non-ASCII characters to question marks, since no locale is loaded. */
static void print_unconverted(const char *text)
{
    fputs(text, stdout);
}

int main(int count, char **words)
{
    if (count < 2) {
        print_overview(stderr);
        return EXIT_USAGE;
    }
    g_set_print_handler(print_unconverted);
    g_autoptr(GError) error = nullptr;
    dispatch_command(words + 1, &error);
    if (fflush(stdout) != 0 || ferror(stdout))
        lw_fail(&error, LW_ERROR_INVALID, "cannot write to standard output: %s", g_strerror(errno));
    if (!error) {
        cli_print_summary();
        return EXIT_SUCCESS;
    }
    cli_print_diagnostic(error->message);
    cli_write_reproducer();
    if (error->domain != G_OPTION_ERROR)
        return EXIT_FAILURE;
    fprintf(stderr, "See `%s --help`.\n", g_get_prgname() ? g_get_prgname() : "lanewise");
    return EXIT_USAGE;
}
