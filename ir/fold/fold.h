/* Peephole rules (instruction combining), which the builder applies to every pure operation.
 *
 * A rule only simplifies. None creates an operation that a lowering pass expands, such as a rotate
 * or 8-bit arithmetic, so the rules are safe at every stage. */
#pragma once

#include <lanewise/analysis.h>
#include <lanewise/builder.h>

#include "ir/bits.h"

/* Returns the simplified value, or null. In either case it may have commuted a constant operand to
 * the right. */
lw_value *lw_fold(lw_builder *builder, lw_operation *operation);

/* The rules for one group of opcodes. The integer rules apply only to scalars. */
typedef lw_value *lw_fold_rules(lw_builder *builder, const lw_operation *operation);

lw_fold_rules lw_fold_integer_unary, lw_fold_integer_binary, lw_fold_offset;
lw_fold_rules lw_fold_float;
lw_fold_rules lw_fold_mask; /* tried first on any vector */
lw_fold_rules lw_fold_truncate, lw_fold_extend, lw_fold_to_float, lw_fold_cast;
lw_fold_rules lw_fold_compare, lw_fold_select;
lw_fold_rules lw_fold_vector, lw_fold_extract, lw_fold_insert, lw_fold_swizzle, lw_fold_blend;

/* Returns true if `value` is `opcode` with a constant right operand, which is stored in `bits`. */
static inline bool lw_match_with_constant(const lw_value *value, lw_opcode opcode, uint64_t *bits)
{
    if (value->opcode != opcode || !lw_is_constant(lw_operand(value, 1)))
        return false;
    *bits = lw_operand(value, 1)->immediate.bits;
    return true;
}

/* Returns an existing i32 whose extension equals the i64 `wide`, or null. */
lw_value *lw_get_unextended_i32(lw_builder *builder, const lw_value *wide, bool is_signed);
