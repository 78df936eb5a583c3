/* Narrowing of i64 offset arithmetic to i32, for lower_memory and bind_surfaces. The wide
 * arithmetic is left for remove_dead_code. */
#pragma once

#include <lanewise/builder.h>
#include <lanewise/pass.h>

#include "ir/bits.h"

typedef struct {
    uint32_t value_count;
    lw_bitset *is_demanded;
    lw_value **low_halves; /* by id */
} lw_narrowing;

/* Finds the arithmetic that computes the low halves of the values in `worklist`, a list that it
 * consumes. */
lw_narrowing lw_start_narrowing(const lw_function *function, lw_value_list worklist,
                                lw_arena *arena);
/* Builds the i32 copy of `instruction` if one is demanded. Call it in dominator-tree preorder. */
void lw_narrow_instruction(lw_narrowing *self, lw_builder *builder,
                           const lw_instruction *instruction);
lw_value *lw_get_low_half(const lw_narrowing *self, lw_builder *builder, lw_value *value);

/* Narrows the offsets in spaces whose `offset_bits` is 32. Returns whether the function changed. */
bool lw_narrow_offsets(lw_function *function, lw_pass_context *context);
