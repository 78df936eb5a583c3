/* Compares the dominators and loops of random graphs with their definitions. */
#include "tests/support/runner.h"

#include <lanewise/analysis.h>

enum {
    BLOCK_COUNT = 10
};

/* Returns `visited` and the blocks that are reachable from `block` without entering a visited
 * one. */
static unsigned find_reachable_blocks(const lw_block *block, unsigned visited)
{
    if (visited >> block->id & 1)
        return visited;
    visited |= 1U << block->id;
    for (unsigned i = 0; i < block->successors.count; i++)
        visited = find_reachable_blocks(block->successors.items[i], visited);
    return visited;
}

static void check_block(lw_block *const *blocks, const lw_block *dominator, unsigned reachable)
{
    unsigned dominator_bit = 1U << dominator->id, latches = 0;
    unsigned dominated =
        (reachable & ~find_reachable_blocks(blocks[0], dominator_bit)) | dominator_bit;
    for (unsigned i = 0; i < dominator->predecessors.count; i++)
        latches |= dominated & 1U << dominator->predecessors.items[i]->id;
    bool is_reducible = !dominator->function->is_irreducible;
    if (is_reducible)
        CU_ASSERT_EQUAL(lw_is_loop_header(dominator), latches != 0);
    for (unsigned i = 0; i < BLOCK_COUNT; i++) {
        if (!(reachable >> i & 1))
            continue;
        CU_ASSERT_EQUAL(lw_dominates(dominator, blocks[i]), dominated >> i & 1);
        bool is_inside = blocks[i] == dominator ||
                         find_reachable_blocks(blocks[i], dominator_bit) & latches & ~dominator_bit;
        if (is_reducible && lw_is_loop_header(dominator))
            CU_ASSERT_EQUAL(lw_loop_contains(dominator->loop, blocks[i]), is_inside);
    }
}

LW_TEST(dominators_and_loops_match_their_definitions)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (unsigned trial = 0; trial < 3000; trial++) {
        g_autoptr(lw_module) module = lw_module_new("t");
        lw_function *function = lw_add_function(module, "f", LW_VOID);
        lw_block *blocks[BLOCK_COUNT];
        for (unsigned i = 0; i < BLOCK_COUNT; i++)
            blocks[i] = lw_add_block(function, nullptr);
        for (unsigned i = 0; i < BLOCK_COUNT; i++)
            for (int edge_count = g_rand_int_range(random, 1, 3); edge_count > 0; edge_count--)
                lw_add_edge(blocks[i], blocks[g_rand_int_range(random, 1, BLOCK_COUNT)]);
        lw_require_loops(function);
        unsigned reachable = find_reachable_blocks(blocks[0], 0);
        CU_ASSERT_EQUAL(function->order.count, (unsigned)__builtin_popcount(reachable));
        for (unsigned i = 0; i < function->order.count; i++)
            check_block(blocks, function->order.items[i], reachable);
    }
}
