/* Basic block placement: hot blocks precede cold ones, and loops are rotated in the layout to
 * minimise taken branches. */
#include "backend/x86/operations.h"

#include <string.h>

static bool is_cold(const lw_x86_function *function, const lw_machine_block *block)
{
    if (!block->source)
        return is_cold(function, block->predecessors[0]) || is_cold(function, block->successors[0]);
    return function->cold_roots[block->source->id];
}

/* The incoming edges of a block. */
typedef struct {
    uint32_t hot_count; /* number of edges from hot blocks */
    bool is_reachable;
} incoming_edges;

static incoming_edges *count_incoming_edges(const lw_x86_function *function, lw_arena *arena)
{
    const lw_machine_function *machine = function->machine;
    incoming_edges *counts = lw_arena_new(arena, incoming_edges, machine->block_count);
    counts[0].is_reachable = true;
    for (uint32_t i = 0; i < machine->block_count; i++) {
        lw_machine_block *block = machine->blocks[i];
        bool is_hot = lw_skip_empty_blocks(block) == block && !is_cold(function, block);
        /* An empty block remains a jump target only if it is part of a cycle of empty blocks. */
        for (unsigned edge = 0; edge < block->successor_count; edge++) {
            incoming_edges *target = &counts[lw_skip_empty_blocks(block->successors[edge])->index];
            target->is_reachable = true;
            target->hot_count += is_hot;
        }
    }
    return counts;
}

/* Returns the loop header if `block` is an exiting latch, and otherwise null. */
static const lw_machine_block *find_header_of_latch(const lw_machine_block *block)
{
    if (!block->loop || block->loop->latch != block->source || block->successor_count != 2)
        return nullptr;
    for (unsigned edge = 0; edge < 2; edge++) {
        const lw_machine_block *target = lw_skip_empty_blocks(block->successors[edge]);
        if (target->source == block->loop->header && target != block)
            return target;
    }
    return nullptr;
}

/* An iteration that skips the end of the loop body jumps to the latch, and from there to the
 * header. With the latch placed before the header, every iteration takes one jump. */
static void move_latch_before_header(lw_x86_block_placement *order, uint32_t latch,
                                     const lw_machine_block *header)
{
    uint32_t header_index = latch;
    while (header_index > 0 && order[header_index].block != header)
        header_index--;
    if (header_index == 0)
        return;
    lw_x86_block_placement moved = {order[latch].block, order[header_index].is_aligned};
    order[header_index].is_aligned = false;
    memmove(order + header_index + 1, order + header_index, (latch - header_index) * sizeof *order);
    order[header_index] = moved;
}

lw_x86_block_placement *lw_x86_order_blocks(const lw_x86_function *function, lw_arena *arena)
{
    const lw_machine_function *machine = function->machine;
    const incoming_edges *counts = count_incoming_edges(function, arena);
    lw_x86_block_placement *order =
        lw_arena_new(arena, lw_x86_block_placement, machine->block_count + 1);
    uint32_t count = 0;
    for (unsigned is_cold_section = 0; is_cold_section < 2; is_cold_section++)
        for (uint32_t i = 0; i < machine->block_count; i++) {
            lw_machine_block *block = machine->blocks[i];
            if (!counts[i].is_reachable || is_cold(function, block) != is_cold_section)
                continue;
            const lw_loop *loop = is_cold_section ? nullptr : block->loop;
            order[count++] = (lw_x86_block_placement){block, loop && loop->is_innermost &&
                                                                 loop->header == block->source};
            const lw_machine_block *header =
                loop && counts[i].hot_count > 1 ? find_header_of_latch(block) : nullptr;
            if (header)
                move_latch_before_header(order, count - 1, header);
        }
    return order;
}
