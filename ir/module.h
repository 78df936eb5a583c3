/* Detached functions, which refer to a module's globals and callees but are not listed in it. */
#pragma once

#include <lanewise/ir.h>

lw_function *lw_function_new(lw_module *module, const char *name, lw_type return_type);
void lw_function_free(lw_function *function);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lw_function, lw_function_free)
