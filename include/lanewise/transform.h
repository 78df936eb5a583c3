/* Utilities for passes and tools: partial use replacement, conditionals, and cloning and comparing
 * modules. */
#pragma once

#include <lanewise/builder.h>

LW_BEGIN_DECLS

/* Replaces the uses of `old` with `value`, except those in the `exception_count` instructions at
 * `exceptions`. Unlike lw_replace it keeps `old`, so `value` may be computed from it. It visits
 * every instruction of `function`, and returns the number of uses replaced. */
unsigned lw_replace_uses_except(lw_function *function, lw_value *old, lw_value *value,
                                lw_instruction *const *exceptions, unsigned exception_count);

typedef struct {
    lw_block *then_block, *else_block; /* each contains only a jump to `join_block` */
    lw_block *join_block;
} lw_conditional;

/* Splits the block before `instruction`, which must not be a phi or a stack slot, and inserts an
 * if-then-else on `condition`. `instruction` then starts the join block. The insertion point moves
 * before the jump of the then block. */
lw_conditional lw_insert_conditional(lw_builder *builder, lw_instruction *instruction,
                                     lw_value *condition);

/* A deep copy, independent of `module`. */
lw_module *lw_clone_module(const lw_module *module);

/* A new module with copies of `function`, which comes first, of its transitive callees, and of all
 * globals. It accepts the functions that a pass or an observer receives during lw_compile. */
lw_module *lw_extract_function(const lw_function *function);

/* Structural equality: ignores source locations and the names of values and blocks. */
bool lw_are_modules_equal(const lw_module *one, const lw_module *other);

LW_END_DECLS
