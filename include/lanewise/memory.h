/* Running out of memory.
 *
 * A function with a GError parameter reports a failed allocation as an error for which
 * lw_is_out_of_memory is true. An object that it was modifying can then only be freed. Functions
 * without that parameter, such as the builder's and lw_print_module, abort as GLib does, unless
 * they are called from a pass or under lw_catch_out_of_memory.
 *
 * Recovery unwinds the stack. Compile passes, observers and `function` with -fexceptions, or their
 * g_auto variables will leak. */
#pragma once

#include <lanewise/base.h>

LW_BEGIN_DECLS

/* Returns the result of `function`, or false if an allocation by the library fails within it. */
bool lw_catch_out_of_memory(bool (*function)(void *data, GError **error), void *data,
                            GError **error);

LW_END_DECLS
