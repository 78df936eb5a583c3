/* The golden-file runner, below the layer that knows the targets. */
#pragma once

#include <lanewise/golden.h>

/* These implement lw_check_golden_file and lw_run_golden_passes. `options->describe_target` must be
 * set. */
bool lw_check_golden_file_with_targets(const char *path, const lw_golden_options *options,
                                       GError **error);
bool lw_run_golden_passes_with_targets(const char *text, const char *name,
                                       const lw_golden_options *options,
                                       const lw_observer *observer, GError **error);
