/* Helpers shared by the passes that replace memory accesses with SSA values. */
#pragma once

#include <lanewise/builder.h>

#include "ir/bits.h"

/* Reinterprets `value` as `type`, which has the same size. Either may be a pointer. */
lw_value *lw_build_reinterpret(lw_builder *builder, lw_type type, lw_value *value);

/* Returns the value of a load from a constant offset of a constant global; or else null. */
lw_value *lw_fold_constant_load(lw_builder *builder, lw_type type, lw_value *pointer);

/* Builds the load and store for the part of `copy` at the integer `offset`, which is a multiple of
 * `offset_alignment`. */
void lw_build_partial_copy(lw_builder *builder, const lw_instruction *copy, lw_type type,
                           lw_value *offset, uint64_t offset_alignment);
