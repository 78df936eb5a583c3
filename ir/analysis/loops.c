/* Natural loop analysis, and a block order in which each loop is contiguous. */
#include <lanewise/analysis.h>

static bool is_back_edge(const lw_block *from, const lw_block *to)
{
    return from->position != LW_UNREACHABLE && lw_dominates(to, from);
}

static lw_loop *get_outermost_loop(lw_loop *loop)
{
    while (loop->parent)
        loop = loop->parent;
    return loop;
}

static void push_predecessors(lw_arena *scratch, lw_block_list *worklist, const lw_block *block)
{
    for (unsigned i = 0; i < block->predecessors.count; i++)
        if (block->predecessors.items[i]->position != LW_UNREACHABLE)
            lw_list_push(scratch, worklist, block->predecessors.items[i]);
}

/* Walks backward from the latches in `worklist`, skipping the inner loops, which are already known.
 * `last` temporarily holds the loop's block count. */
static void collect_loop(lw_arena *scratch, lw_block_list *worklist, lw_block *header)
{
    lw_function *function = header->function;
    lw_loop *loop = lw_arena_new(&function->arena, lw_loop, 1);
    *loop = (lw_loop){.header = header, .last = 1, .is_innermost = true};
    loop->latch = worklist->count == 1 ? worklist->items[0] : nullptr;
    header->loop = loop;

    while (worklist->count) {
        lw_block *block = lw_list_pop(worklist);
        lw_loop *inner = block->loop ? get_outermost_loop(block->loop) : nullptr;
        if (!inner) {
            block->loop = loop;
            loop->last++;
            push_predecessors(scratch, worklist, block);
        } else if (inner != loop) {
            inner->parent = loop;
            loop->last += inner->last;
            loop->is_innermost = false;
            push_predecessors(scratch, worklist, inner->header);
        }
    }
}

static bool find_loops(lw_function *function, lw_arena *scratch)
{
    lw_block_list worklist = {};
    bool has_loop = false;
    /* In postorder, so that inner loops are found first. */
    for (uint32_t position = function->order.count; position-- > 0;) {
        lw_block *block = function->order.items[position];
        for (unsigned i = 0; i < block->predecessors.count; i++) {
            lw_block *from = block->predecessors.items[i];
            if (is_back_edge(from, block))
                lw_list_push(scratch, &worklist, from);
            else if (from->position != LW_UNREACHABLE && from->position >= position)
                function->is_irreducible = true;
        }
        if (worklist.count) {
            collect_loop(scratch, &worklist, block);
            has_loop = true;
        }
    }
    return has_loop;
}

/* At each header, reserves a range of positions for its loop within the parent loop's range. */
static void make_loops_contiguous(lw_function *function, lw_arena *scratch)
{
    uint32_t count = function->order.count, next_top_level_position = 0;
    lw_block **old_order = lw_arena_copy(scratch, function->order.items, count * sizeof *old_order);
    for (uint32_t i = 0; i < count; i++) {
        lw_block *block = old_order[i];
        lw_loop *loop = block->loop;
        if (lw_is_loop_header(block)) {
            uint32_t size = loop->last;
            loop->first = loop->last =
                loop->parent ? loop->parent->last + 1 : next_top_level_position;
            *(loop->parent ? &loop->parent->last : &next_top_level_position) += size;
            loop->depth = loop->parent ? loop->parent->depth + 1 : 1;
            block->position = loop->first;
        } else {
            block->position = loop ? ++loop->last : next_top_level_position++;
        }
        function->order.items[block->position] = block;
    }
}

static lw_block *find_preheader(const lw_loop *loop)
{
    lw_block *preheader = nullptr;
    for (unsigned i = 0; i < loop->header->predecessors.count; i++) {
        lw_block *from = loop->header->predecessors.items[i];
        if (lw_loop_contains(loop, from))
            continue;
        if (preheader || from->successors.count != 1)
            return nullptr;
        preheader = from;
    }
    return preheader;
}

void lw_require_loops(lw_function *function)
{
    lw_require_dominators(function);
    if (function->has_loops)
        return;
    function->has_loops = true;
    function->is_irreducible = false;
    function->loops.count = 0;
    lw_for_each_block (block, function)
        block->loop = nullptr;

    g_auto(lw_arena) scratch = {};
    if (!find_loops(function, &scratch))
        return;
    make_loops_contiguous(function, &scratch);
    for (uint32_t i = 0; i < function->order.count; i++) {
        if (!lw_is_loop_header(function->order.items[i]))
            continue;
        lw_loop *loop = function->order.items[i]->loop;
        loop->index = function->loops.count;
        loop->preheader = find_preheader(loop);
        lw_list_push(&function->arena, &function->loops, loop);
    }
}

void lw_sort_blocks(lw_function *function)
{
    lw_require_loops(function);
    for (uint32_t i = 1; i < function->order.count; i++)
        lw_move_block_after(function->order.items[i], function->order.items[i - 1]);
}
