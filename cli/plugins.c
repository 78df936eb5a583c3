/* --plugin: the user's own passes, from shared objects that use LW_PLUGIN. */
#include "cli/cli.h"

#include <dlfcn.h>

static char **paths;
static GPtrArray *passes;

const GOptionEntry cli_plugin_options[] = {
    CLI_LIST("plugin", 0, &paths, "FILE.so", "Load passes from this shared object"),
    G_OPTION_ENTRY_NULL,
};

static bool load_plugin(const char *path, GError **error)
{
    /* Given a bare name, dlopen would search the library path. */
    g_autofree char *absolute_path = g_canonicalize_filename(path, nullptr);
    void *library = dlopen(absolute_path, RTLD_NOW);
    if (!library)
        return lw_fail(error, LW_ERROR_INVALID, "cannot load the plugin %s", dlerror());
    const lw_plugin *plugin = dlsym(library, "lw_this_plugin");
    if (!plugin)
        return lw_fail(error, LW_ERROR_INVALID,
                       "plugin %s does not define its passes with LW_PLUGIN", path);
    if (!g_str_equal(plugin->version, lw_version()))
        return lw_fail(error, LW_ERROR_INVALID, "plugin %s was built for Lanewise %s, expected %s",
                       path, plugin->version, lw_version());
    for (const lw_pass *const *pass = plugin->passes; *pass; pass++) {
        if (!(*pass)->name || !(*pass)->run)
            return lw_fail(error, LW_ERROR_INVALID, "%s: a pass needs a .name and a .run", path);
        g_ptr_array_add(passes, (void *)*pass);
    }
    return true;
}

bool cli_load_plugins(GError **error)
{
    passes = g_ptr_array_new_null_terminated(1, nullptr, true);
    for (char **path = paths; path && *path; path++)
        if (!load_plugin(*path, error))
            return false;
    return true;
}

const lw_pass *const *cli_get_plugin_passes(void)
{
    return (const lw_pass *const *)passes->pdata;
}
