/* Sign-bit analysis, the signed counterpart of lw_known_zeros. */
#pragma once

#include <lanewise/ir.h>

/* Returns true if a depth-limited analysis proves that `value` is the sign extension of its lowest
 * `bits` bits. */
bool lw_is_sign_extended(const lw_value *value, unsigned bits);
