/* `lanewise --complete WORD...`: prints the completions of the last word, for completion.bash. */
#include "cli/cli.h"

/* Prints `prefix` and `suffix` as one word, if that starts with `partial_word`. */
static void print_candidate(const char *partial_word, const char *prefix, const char *suffix)
{
    g_autofree char *word = g_strconcat(prefix, suffix, nullptr);
    if (g_str_has_prefix(word, partial_word))
        puts(word);
}

static void complete_option(const char *partial_word, const cli_command *command)
{
    for (const GOptionEntry *const *table = command->options; *table; table++)
        for (const GOptionEntry *entry = *table; entry->long_name; entry++)
            print_candidate(partial_word, "--", entry->long_name);
    print_candidate(partial_word, "--", "help");
}

/* Only the name after the last comma is completed. */
static void complete_pass_name(const char *partial_word)
{
    const char *comma = strrchr(partial_word, ',');
    g_autofree char *prefix = g_strndup(partial_word, comma ? comma + 1 - partial_word : 0);
    for (unsigned i = 0; lw_pass_at(i); i++)
        print_candidate(partial_word, prefix, lw_pass_at(i)->name);
    for (unsigned i = 0; lw_pipeline_at(i); i++)
        print_candidate(partial_word, prefix, lw_pipeline_at(i)->name);
}

/* An option's placeholder determines its values. Lower-case alternatives are literal. */
static void complete_value(const char *partial_word, const cli_command *command,
                           const char *placeholder)
{
    g_auto(GStrv) choices = g_strsplit(placeholder, "|", -1);
    for (char **choice = choices; *choice; choice++) {
        if (g_ascii_islower(**choice)) {
            print_candidate(partial_word, "", *choice);
        } else if (g_str_equal(*choice, "PASS") || g_str_equal(*choice, "A,B,...")) {
            complete_pass_name(partial_word);
        } else if (g_str_equal(*choice, "T")) {
            for (unsigned i = 0; lw_target_name_at(i); i++)
                print_candidate(partial_word, "", lw_target_name_at(i));
            if (command == &cli_run)
                print_candidate(partial_word, "", LW_INTERPRETER);
        }
    }
}

void cli_print_completions(const cli_command *const *commands, char **words)
{
    unsigned count = g_strv_length(words);
    const char *partial_word = count ? words[count - 1] : "";
    if (count < 2) {
        for (; *commands; commands++)
            print_candidate(partial_word, "", (*commands)->name);
        print_candidate(partial_word, "--", "help");
        print_candidate(partial_word, "--", "version");
        return;
    }
    const cli_command *command = cli_find_command(words[0]);
    if (!command)
        return;

    /* Bash splits --target=gen9 into three words. */
    const char *previous = words[count - 2];
    if (g_str_equal(partial_word, "="))
        partial_word = "";
    else if (g_str_equal(previous, "="))
        previous = words[count - 3];
    const GOptionEntry *option = cli_find_option(command, previous);
    if (option && option->arg != G_OPTION_ARG_NONE)
        complete_value(partial_word, command, option->arg_description);
    else if (partial_word[0] == '-')
        complete_option(partial_word, command);
}
