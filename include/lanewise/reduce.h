/* Test-case reduction: shrinks a module while a failure persists. */
#pragma once

#include <lanewise/ir.h>

LW_BEGIN_DECLS

/* Returns true if `candidate`, which is valid IR, still shows the failure. */
typedef bool lw_reduction_test(const lw_module *candidate, void *data);

/* Returns a new module: the last candidate that `test` accepted, or else a copy of `module`. No
 * single further edit of it is accepted. */
lw_module *lw_reduce_module(const lw_module *module, lw_reduction_test *test, void *data,
                            GError **error);

LW_END_DECLS
