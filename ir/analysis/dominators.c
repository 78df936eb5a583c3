/* The dominator tree, by the Semi-NCA algorithm (Georgiadis, Tarjan and Werneck, "Finding
 * Dominators in Practice"), which unlike the iterative algorithm stays fast on a block with
 * thousands of predecessors. Blocks are identified by their depth-first preorder number, starting
 * at 1. */
#include <lanewise/analysis.h>

#include "ir/memory.h"

typedef struct {
    lw_block *block;
    uint32_t parent;          /* in the depth-first spanning tree */
    uint32_t unvisited_count; /* successors, during the search */
    uint32_t ancestor, label, semidominator, dominator;
} dfs_node;

/* Stores each block's preorder number in its `position` and the postorder in function->order, and
 * returns the block count. Successors are visited last to first, so that reverse postorder has them
 * first to last. */
static uint32_t run_depth_first_search(lw_function *function, dfs_node *nodes)
{
    uint32_t count = 0, current = 0;
    lw_block *discovered = function->first_block;
    do {
        if (discovered) {
            discovered->position = ++count;
            nodes[count] = (dfs_node){
                discovered, current, discovered->successors.count, current, count, count, 0};
            current = count;
            discovered = nullptr;
        }
        dfs_node *top = &nodes[current];
        if (top->unvisited_count) {
            lw_block *successor = top->block->successors.items[--top->unvisited_count];
            discovered = successor->position == LW_UNREACHABLE ? successor : nullptr;
        } else {
            lw_list_push(&function->arena, &function->order, top->block);
            current = top->parent;
        }
    } while (current);
    return count;
}

/* Returns the minimum semidominator on the tree path to `start` among nodes numbered above `bound`,
 * with path compression. */
static uint32_t find_min_semidominator(dfs_node *nodes, uint32_t *stack, uint32_t start,
                                       uint32_t bound)
{
    uint32_t depth = 0;
    for (uint32_t index = start; nodes[index].ancestor > bound; index = nodes[index].ancestor)
        stack[depth++] = index;
    while (depth) {
        dfs_node *lower = &nodes[stack[--depth]], *upper = &nodes[lower->ancestor];
        lower->label = MIN(lower->label, upper->label);
        lower->ancestor = upper->ancestor;
    }
    return nodes[start].label;
}

static void compute_immediate_dominators(dfs_node *nodes, uint32_t *stack, uint32_t count)
{
    for (uint32_t number = count; number > 1; number--) {
        dfs_node *current = &nodes[number];
        const lw_block_list *predecessors = &current->block->predecessors;
        for (unsigned i = 0; i < predecessors->count; i++) {
            uint32_t predecessor_number = predecessors->items[i]->position;
            if (predecessor_number == LW_UNREACHABLE)
                continue;
            uint32_t candidate =
                predecessor_number <= number
                    ? predecessor_number
                    : find_min_semidominator(nodes, stack, predecessor_number, number);
            current->semidominator = MIN(current->semidominator, candidate);
        }
        current->label = current->semidominator;
    }
    for (uint32_t number = 2; number <= count; number++) {
        uint32_t dominator = nodes[number].parent;
        while (dominator > nodes[number].semidominator)
            dominator = nodes[dominator].dominator;
        nodes[number].dominator = dominator;
        nodes[number].block->dominator = nodes[dominator].block;
    }
}

/* function->order is a postorder on entry, so a block precedes its dominator, and is reversed
 * here. */
static void build_dominator_tree(lw_function *function)
{
    lw_block **order = function->order.items;
    uint32_t count = function->order.count;
    /* tree_exit temporarily holds the number of descendants. */
    for (uint32_t i = 0; i + 1 < count; i++) {
        lw_block *block = order[i], *dominator = block->dominator;
        block->next_dominated = dominator->first_dominated;
        dominator->first_dominated = block;
        dominator->tree_exit += block->tree_exit + 1;
    }
    for (uint32_t i = 0; i < count / 2; i++) {
        lw_block *swapped = order[i];
        order[i] = order[count - 1 - i];
        order[count - 1 - i] = swapped;
    }
    for (uint32_t i = 0; i < count; i++) {
        lw_block *block = order[i];
        uint32_t next = block->tree_entry + 1;
        for (lw_block *child = block->first_dominated; child; child = child->next_dominated) {
            child->tree_entry = next;
            next += child->tree_exit + 1;
        }
        block->tree_exit += block->tree_entry;
        block->position = i;
    }
}

void lw_require_dominators(lw_function *function)
{
    if (function->has_dominators || !function->first_block)
        return;
    size_t bound = 1;
    lw_for_each_block (block, function) {
        block->position = LW_UNREACHABLE;
        block->tree_entry = block->tree_exit = 0;
        block->dominator = block->first_dominated = block->next_dominated = nullptr;
        bound++;
    }
    function->order.count = 0;

    g_autofree dfs_node *nodes = lw_allocate(bound * (sizeof(dfs_node) + sizeof(uint32_t)));
    compute_immediate_dominators(nodes, (uint32_t *)(nodes + bound),
                                 run_depth_first_search(function, nodes));
    build_dominator_tree(function);
    function->has_dominators = true;
    function->has_loops = false;
}

lw_block *lw_next_in_dominator_tree(const lw_block *block)
{
    if (block->first_dominated)
        return block->first_dominated;
    while (block && !block->next_dominated)
        block = block->dominator;
    return block ? block->next_dominated : nullptr;
}

lw_block *lw_common_dominator(lw_block *first, const lw_block *second)
{
    while (!lw_dominates(first, second))
        first = first->dominator;
    return first;
}
