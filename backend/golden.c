/* The entry points for golden files, which resolve `; target:` lines with the built-in targets. */
#include "passes/golden/golden.h"

#include <lanewise/compile.h>

static bool describe_target(const char *name, lw_capabilities *capabilities, void *, GError **error)
{
    return lw_target_capabilities(&(lw_options){.target = name}, capabilities, error);
}

static lw_golden_options apply_defaults(const lw_golden_options *options)
{
    lw_golden_options completed = options ? *options : (lw_golden_options){};
    if (!completed.describe_target)
        completed.describe_target = describe_target;
    return completed;
}

bool lw_check_golden_file(const char *path, const lw_golden_options *options, GError **error)
{
    lw_golden_options completed = apply_defaults(options);
    return lw_check_golden_file_with_targets(path, &completed, error);
}

bool lw_run_golden_passes(const char *text, const char *name, const lw_golden_options *options,
                          const lw_observer *observer, GError **error)
{
    lw_golden_options completed = apply_defaults(options);
    return lw_run_golden_passes_with_targets(text, name, &completed, observer, error);
}
