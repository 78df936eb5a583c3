/* The sub-transformations of simplify_branches. Each returns whether it changed the function. */
#pragma once

#include <lanewise/builder.h>
#include <lanewise/pass.h>

/* Replaces a branch condition with a constant where a dominating branch implies its value. */
bool lw_fold_implied_conditions(lw_function *function, lw_arena *scratch);

/* If-conversion: where `head` branches around a few pure instructions, speculates them and selects
 * the result. */
bool lw_if_convert(lw_builder *builder, const lw_capabilities *target, lw_block *head);
