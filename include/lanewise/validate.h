/* The IR validator (verifier). It checks links, edges, types, dominance, address spaces, and each
 * lw_form that a function declares. The error gives the location, the cause and the instruction.
 *
 * It makes no change that a pass can observe, but it recomputes the function's cached analyses, so
 * no other thread may be reading the function. */
#pragma once

#include <lanewise/ir.h>

LW_BEGIN_DECLS

/* Checks all functions, and also the globals, the names and the use of kernel-only instructions. */
bool lw_validate(lw_module *module, GError **error);
bool lw_validate_function(lw_function *function, GError **error);

LW_END_DECLS
