/* Reachability in the call graph. */
#pragma once

#include <lanewise/ir.h>

typedef LW_LIST(const lw_function *) lw_function_list;

/* Returns `root`, followed by each function that it calls directly or indirectly. */
lw_function_list lw_find_reachable_functions(const lw_function *root, lw_arena *arena);
