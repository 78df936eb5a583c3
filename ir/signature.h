/* Checks the count, kinds and sizes of a launch's arguments against the function's parameters. */
#pragma once

#include <lanewise/ir.h>
#include <lanewise/launch.h>

bool lw_check_arguments(const lw_function *function, const lw_argument *arguments, unsigned count,
                        GError **error);
