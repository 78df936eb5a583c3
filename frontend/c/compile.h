#pragma once

#include <lanewise/input.h>

/* Like lw_compile_opencl. With `must_run`, a kernel that Lanewise cannot run is an error. */
GBytes *lw_c_compile(const char *source, size_t size, const char *name,
                     const lw_read_options *options, bool must_run, GError **error);
