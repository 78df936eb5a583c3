/* Slices: scalar values at byte offsets, which can be reinterpreted as values of other types and
 * sizes. */
#pragma once

#include <lanewise/builder.h>

typedef struct {
    lw_value *value;
    uint32_t offset; /* in bytes */
} lw_slice;

/* Writes one slice for each element of a vector or scalar at `offset`, and returns their count. */
unsigned lw_build_slices(lw_builder *builder, lw_value *value, uint32_t offset, lw_slice *slices);

/* Builds the value of `type` that a load at `offset` would return. `slices` must cover each of its
 * bytes exactly once; slices outside it are ignored. */
lw_value *lw_build_from_slices(lw_builder *builder, lw_type type, uint32_t offset,
                               const lw_slice *slices, unsigned count);
