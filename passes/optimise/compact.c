/* IR compaction: copies a large function whose instructions have mostly been removed into a new
 * arena, with dense ids. Its text form does not change. Later passes get better locality and
 * smaller side tables; optimisation removes about four in five instructions of unoptimised
 * input. */
#include "ir/clone.h"
#include "ir/module.h"
#include "passes/passes.h"

/* A smaller function fits in the cache as it is. */
enum {
    MIN_VALUE_COUNT = 8192
};

static bool compact(lw_function *function, lw_pass_context *)
{
    if (function->value_count < MIN_VALUE_COUNT)
        return false;
    size_t live_count = function->leaf_count;
    lw_for_each_block (block, function)
        lw_for_each_instruction (instruction, block)
            live_count++;
    if (2 * live_count > function->value_count)
        return false;

    g_autoptr(lw_function) copy = lw_copy_function(function);
    lw_function original = *function;
    *function = *copy;
    *copy = original;
    lw_for_each_block (block, function)
        block->function = function;
    return false;
}

const lw_pass lw_compact_pass = {
    .name = "compact",
    .summary = "IR compaction: renumber a large function and free its removed instructions",
    .run = compact,
};
