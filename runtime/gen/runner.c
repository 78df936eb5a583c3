/* The runner that executes zebins on the simulator. */
#include "runtime/runner.h"

#include "runtime/gen/data.h"
#include "runtime/gen/simulator.h"

static const char *const targets[] = {[LW_GEN9] = "gen9", [LW_GEN12LP] = "gen12lp", nullptr};

typedef struct {
    lw_arena arena;
    const lw_zebin *zebin;
    const lw_global_memory *globals;
    lw_global_memory *data_sections; /* the `globals` of a binary with variables and no module */
} loaded_zebin;

static bool supports_target(const char *target)
{
    return g_strv_contains(targets, target);
}

static void unload_zebin(void *code)
{
    loaded_zebin *loaded = code;
    lw_global_memory_free(loaded->data_sections);
    lw_arena_clear(&loaded->arena);
    g_free(loaded);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(loaded_zebin, unload_zebin)

static bool check_platform(const lw_zebin *zebin, const char *target, GError **error)
{
    const char *zebin_target = targets[zebin->platform];
    return !target || g_str_equal(target, zebin_target) ||
           lw_fail(error, LW_ERROR_INVALID, "this zebin is for %s, not %s", zebin_target, target);
}

static void *load_zebin(GBytes *binary, const lw_global_memory *globals, const char *target,
                        GError **error)
{
    g_autoptr(loaded_zebin) loaded = g_new0(loaded_zebin, 1);
    loaded->globals = globals;
    loaded->zebin = lw_zebin_read(&loaded->arena, g_bytes_get_data(binary, nullptr),
                                  g_bytes_get_size(binary), error);
    if (!loaded->zebin || !check_platform(loaded->zebin, target, error))
        return nullptr;
    if (!globals && loaded->zebin->data[LW_ZEBIN_VARIABLES].size) {
        loaded->globals = loaded->data_sections = lw_gen_load_data_sections(loaded->zebin, error);
        if (!loaded->globals)
            return nullptr;
    }
    return g_steal_pointer(&loaded);
}

static bool launch_kernel(void *code, const char *kernel, const lw_launch *launch,
                          lw_statistics *statistics, GError **error)
{
    const loaded_zebin *loaded = code;
    return lw_gen_simulate_with_globals(loaded->zebin, loaded->globals, kernel, launch, statistics,
                                        error);
}

const lw_runner lw_gen_runner = {
    .supports_target = supports_target,
    .recognises_binary = lw_is_zebin,
    .load = load_zebin,
    .unload = unload_zebin,
    .launch = launch_kernel,
};
