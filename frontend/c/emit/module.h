#pragma once

#include "frontend/c/sema/sema.h"

/* Translates an error-free translation unit to a SPIR-V 1.4 module. A kernel that uses a feature
 * which Lanewise cannot run gets a warning, or with `must_run` an error. Returns null after errors.
 */
GBytes *lw_c_emit_module(lw_c_sema *sema, bool must_run);
