/* The validator: checks Gen code against the hardware restrictions that its encoding does not
 * enforce. */
#pragma once

#include "backend/gen/isa/instruction.h"

/* The error names the first violated rule, the byte offset and the instruction. */
bool lw_gen_check_rules(lw_gen_platform platform, const uint8_t *bytes, size_t size,
                        GError **error);

/* Returns the name of rule `index`, or null past the last. */
const char *lw_gen_get_rule_name(size_t index);
