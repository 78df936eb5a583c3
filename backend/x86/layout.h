/* Chooses between the layouts of a specialised kernel by their estimated cycles. */
#pragma once

#include "backend/x86/x86.h"

/* `*lowered` is `source`, lowered under `*capabilities` and planned by plan_vectors. If the scalar
 * or the element layout is forced or clearly faster, this lowers `source` again in `module_copy`
 * and replaces both. `source->plan` has the forced fields, and is overwritten. */
bool lw_x86_choose_layout(lw_module *module_copy, lw_function *source, const lw_observer *observer,
                          lw_function **lowered, lw_capabilities *capabilities, GError **error);
