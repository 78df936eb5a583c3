/* Cloning of instructions, blocks and functions. A source other than the target is not modified. */
#pragma once

#include <lanewise/builder.h>

/* The map to their clones from the values and blocks that the source had when the cloner was
 * created. */
typedef struct {
    const lw_function *source;
    lw_function *target;
    lw_value **values; /* by id */
    lw_block **blocks; /* by id; set only while lw_clone_blocks runs */
    uint32_t value_count, block_count;
    lw_arena *arena;
} lw_cloner;

/* The two functions belong to one module, and may be the same. */
lw_cloner lw_create_cloner(const lw_function *source, lw_function *target, lw_arena *arena);

/* When cloning between functions, the caller must map the parameters. */
static inline void lw_map_value(lw_cloner *cloner, const lw_value *original, lw_value *copy)
{
    cloner->values[original->id] = copy;
}

/* Returns the latest clone of `value`, or `value` itself if it has none. */
lw_value *lw_get_mapped_value(lw_cloner *cloner, lw_value *value);

/* Clones a non-phi instruction through the builder, so that it may fold, and maps the original to
 * the result. A terminator gets no edges. */
lw_value *lw_clone_folded(lw_cloner *cloner, lw_builder *builder, const lw_instruction *original);

/* Clones blocks without folding, inserts them after `previous` (or last if it is null), and returns
 * the clones in the same order. Internal edges are cloned. So are exit edges, with their phi
 * operands, so there must be none when cloning between functions. Entry edges are omitted. */
lw_block **lw_clone_blocks(lw_cloner *cloner, lw_block *const *blocks, unsigned count,
                           lw_block *previous);

/* Clones all blocks of the source. Returns the clone of the entry block, which the others
 * follow. */
lw_block *lw_clone_body(lw_cloner *cloner, lw_block *previous);

/* A copy with its own arena, which uses the module's globals and callees but is not listed in it.
 * Free it with lw_function_free (ir/module.h) before the module. */
lw_function *lw_copy_function(const lw_function *function);

/* The same, but the copy uses the globals of `module` that have the same indices. */
lw_function *lw_copy_function_for_module(const lw_function *function, lw_module *module);
