/* Loop canonicalisation (LLVM's LoopSimplify): gives each loop a preheader, a single latch and
 * dedicated exit blocks, so that other passes have one insertion point before a loop, between its
 * iterations and at each exit.
 *
 *   entry:                              entry:
 *     branch %any, loop, done             branch %any, preheader, done
 *                                       preheader:
 *                                =>       jump loop
 *   loop:                               loop:
 *     branch %more, loop, done            branch %more, loop, exit
 *                                       exit:
 *                                         jump done
 */
#include "passes/passes.h"

/* Adding a block invalidates the analyses, but their results for the existing blocks stay
 * correct. */
static bool is_original_block(const lw_block *block, unsigned original_block_count)
{
    return block->id < original_block_count;
}

static void merge_header_edges(const lw_loop *loop, bool from_inside, unsigned original_block_count,
                               lw_arena *scratch)
{
    const lw_block_list *predecessors = &loop->header->predecessors;
    bool *is_selected = lw_arena_new(scratch, bool, predecessors->count);
    for (unsigned i = 0; i < predecessors->count; i++) {
        const lw_block *source = predecessors->items[i];
        is_selected[i] = (is_original_block(source, original_block_count) &&
                          lw_loop_contains(loop, source)) == from_inside;
    }
    lw_gather_edges(loop->header, is_selected, from_inside ? "latch" : "preheader");
}

static void add_preheaders_and_latches(lw_function *function, lw_arena *scratch)
{
    unsigned original_block_count = function->block_count;
    for (unsigned i = 0; i < function->loops.count; i++) {
        const lw_loop *loop = function->loops.items[i];
        if (!loop->preheader)
            merge_header_edges(loop, false, original_block_count, scratch);
        if (!loop->latch)
            merge_header_edges(loop, true, original_block_count, scratch);
    }
}

/* Returns the innermost loop that the edge exits, or null. */
static const lw_loop *get_exited_loop(const lw_block *source, const lw_block *target,
                                      unsigned original_block_count)
{
    if (!is_original_block(source, original_block_count) || source->position == LW_UNREACHABLE)
        return nullptr;
    return source->loop && !lw_loop_contains(source->loop, target) ? source->loop : nullptr;
}

/* Many loops may exit to one block, each by one edge. Splitting such an edge is faster than
 * lw_gather_edges, which visits all the predecessors. `edge_counts` is by loop index, and is all
 * zero on entry and on return. */
static void split_single_exit_edges(lw_block *block, unsigned original_block_count,
                                    uint32_t *edge_counts)
{
    const lw_block_list *predecessors = &block->predecessors;
    for (unsigned phase = 0; phase < 2; phase++) {
        for (unsigned i = 0; i < predecessors->count; i++) {
            lw_block *source = predecessors->items[i];
            const lw_loop *loop = get_exited_loop(source, block, original_block_count);
            if (!loop)
                continue;
            unsigned count = edge_counts[loop->index];
            edge_counts[loop->index] = phase == 0 ? count + 1 : 0;
            if (phase == 1 && count == 1 && source->last->opcode == LW_OP_BRANCH)
                lw_split_edge(source, source->successors.items[0] == block ? 0 : 1);
        }
    }
}

static void create_dedicated_exits(lw_block *block, unsigned original_block_count,
                                   lw_arena *scratch)
{
    const lw_block_list *predecessors = &block->predecessors;
    bool *is_selected = nullptr;
    for (unsigned first = 0; first < predecessors->count; first++) {
        const lw_loop *loop;
        while ((loop = get_exited_loop(predecessors->items[first], block, original_block_count))) {
            if (!is_selected)
                is_selected = lw_arena_new(scratch, bool, predecessors->count);
            unsigned count = 0;
            for (unsigned i = 0; i < predecessors->count; i++) {
                is_selected[i] = predecessors->items[i]->loop == loop;
                count += is_selected[i];
            }
            if (count == predecessors->count)
                return;
            lw_gather_edges(block, is_selected, "exit");
        }
    }
}

static bool simplify_loops(lw_function *function, lw_pass_context *context)
{
    unsigned block_count_before = function->block_count;
    lw_require_loops(function);
    if (!function->loops.count)
        return false;
    add_preheaders_and_latches(function, context->scratch);

    lw_require_loops(function);
    unsigned original_block_count = function->block_count;
    uint32_t *edge_counts = lw_arena_new(context->scratch, uint32_t, function->loops.count);
    for (unsigned i = 0; i < function->order.count; i++) {
        lw_block *block = function->order.items[i];
        if (block->predecessors.count > 2)
            split_single_exit_edges(block, original_block_count, edge_counts);
        if (block->predecessors.count > 1)
            create_dedicated_exits(block, original_block_count, context->scratch);
    }
    return function->block_count != block_count_before;
}

const lw_pass lw_simplify_loops_pass = {
    .name = "simplify_loops",
    .summary = "loop canonicalisation: a preheader, one latch and dedicated exit blocks",
    .run = simplify_loops,
    .makes = LW_FORM_SIMPLE_LOOPS,
    .breaks = LW_FORM_CLOSED_LOOPS,
    .takes_masks = true,
};
