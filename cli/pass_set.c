/* The passes that an option such as --print-after names. */
#include "cli/cli.h"

typedef struct {
    char *name;             /* as given: a pass, a pipeline or "all" */
    const lw_pass **passes; /* null for "all" */
    bool has_matched;
} pass_set_entry;

static void clear_entry(void *data)
{
    pass_set_entry *entry = data;
    g_free(entry->name);
    g_free(entry->passes);
}

bool cli_parse_pass_set(cli_pass_set *set, GError **error)
{
    if (!set->values || set->entries)
        return true;
    set->entries = g_array_new(false, true, sizeof(pass_set_entry));
    g_array_set_clear_func(set->entries, clear_entry);
    g_autofree char *joined = g_strjoinv(",", set->values);
    g_auto(GStrv) names = g_strsplit(joined, ",", -1);
    for (char **name = names; *name; name++) {
        const lw_pass **passes = nullptr;
        if (!*g_strstrip(*name))
            continue;
        if (!g_str_equal(*name, "all") &&
            !(passes = lw_parse_passes(*name, cli_get_plugin_passes(), error)))
            return false;
        g_array_append_vals(set->entries, &(pass_set_entry){g_strdup(*name), passes, false}, 1);
    }
    return true;
}

bool cli_match_pass(cli_pass_set *set, const lw_pass *pass)
{
    bool is_member = false;
    for (unsigned i = 0; set->entries && i < set->entries->len; i++) {
        pass_set_entry *entry = &g_array_index(set->entries, pass_set_entry, i);
        bool matches = !entry->passes;
        for (const lw_pass **member = entry->passes; member && *member; member++)
            matches |= *member == pass;
        entry->has_matched |= matches;
        is_member |= matches;
    }
    return is_member;
}

void cli_warn_of_unmatched_passes(const cli_pass_set *set, const char *option, const char *cause)
{
    for (unsigned i = 0; set->entries && i < set->entries->len; i++) {
        const pass_set_entry *entry = &g_array_index(set->entries, pass_set_entry, i);
        if (!entry->has_matched)
            fprintf(stderr, "lanewise: warning: %s %s has no effect: %s\n", option, entry->name,
                    cause);
    }
}
