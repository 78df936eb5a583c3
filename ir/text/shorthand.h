/* Shorthand operands that expand to an instruction: `%v.yzxw`, `%v.x`, and a scalar literal where a
 * vector is expected. The parser expands them, and the printer never emits them. */
#pragma once

#include <lanewise/ir.h>

/* Reads `.wzyx` or `.s0f` as a swizzle's pattern. */
bool lw_parse_swizzle_pattern(const char *suffix, uint64_t *pattern, unsigned *count);

/* These insert the new instruction before `user`, which expects a value of `expected_type`. */
lw_value *lw_expand_splat_shorthand(lw_instruction *user, lw_value *element, lw_type expected_type);
/* A single element is broadcast, and a scalar has the one element x. `expected_type` may be
 * LW_VOID. Returns null if `suffix` does not name elements of `source`. */
lw_value *lw_expand_swizzle_shorthand(lw_instruction *user, lw_value *source, const char *suffix,
                                      lw_type expected_type);
