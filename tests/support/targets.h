/* Target properties for tests that iterate over all targets. */
#pragma once

#include <lanewise/compile.h>

/* Also true for the interpreter. */
static inline bool lw_test_has_doubles(const char *target)
{
    lw_capabilities capabilities = {};
    lw_target_capabilities(&(lw_options){.target = target}, &capabilities, nullptr);
    return lw_supports_doubles(&capabilities);
}
