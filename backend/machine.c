/* Constructs machine IR, and lays out its blocks. */
#include "backend/machine.h"

static lw_machine_block *new_block(lw_machine_function *function, unsigned predecessor_count,
                                   unsigned successor_count, lw_loop *loop)
{
    lw_machine_block *block = lw_arena_new(&function->arena, lw_machine_block, 1);
    block->loop = loop;
    block->predecessors =
        lw_arena_new(&function->arena, lw_machine_block *, predecessor_count + successor_count);
    block->successors = block->predecessors + predecessor_count;
    block->predecessor_count = predecessor_count;
    block->successor_count = successor_count;
    return block;
}

static void append_block(lw_machine_function *function, lw_machine_block *block)
{
    block->index = function->block_count;
    function->blocks[function->block_count++] = block;
}

/* Returns the innermost loop that contains both ends of an edge. */
static lw_loop *find_edge_loop(const lw_block *from, const lw_block *to)
{
    lw_loop *loop = from->loop;
    while (loop && !lw_loop_contains(loop, to))
        loop = loop->parent;
    return loop;
}

static void connect_edge(lw_machine_function *function, const lw_block *target, unsigned index)
{
    const lw_block *source = target->predecessors.items[index];
    lw_machine_block *from = function->blocks_by_source_id[source->id],
                     *to = function->blocks_by_source_id[target->id];
    unsigned edge = 0;
    while (source->successors.items[edge] != target || from->successors[edge])
        edge++;

    if (from->successor_count > 1 && to->predecessor_count > 1) {
        lw_machine_block *edge_block = new_block(function, 1, 1, find_edge_loop(source, target));
        edge_block->predecessors[0] = from;
        from->successors[edge] = edge_block;
        from = edge_block;
        edge = 0;
    }
    from->successors[edge] = to;
    to->predecessors[index] = from;
}

static bool splits_back_edge(const lw_machine_block *block)
{
    return !block->source &&
           block->successors[0]->source->position <= block->predecessors[0]->source->position;
}

/* A split edge's block goes directly before its target, or for a back edge directly after its
 * source. */
static void append_with_edge_blocks(lw_machine_function *function, lw_machine_block *block)
{
    for (unsigned i = 0; i < block->predecessor_count; i++)
        if (!block->predecessors[i]->source && !splits_back_edge(block->predecessors[i]))
            append_block(function, block->predecessors[i]);
    append_block(function, block);
    for (unsigned i = 0; i < block->successor_count; i++)
        if (splits_back_edge(block->successors[i]))
            append_block(function, block->successors[i]);
}

lw_machine_function *lw_machine_function_new(lw_function *source)
{
    lw_remove_unreachable_blocks(source);
    lw_require_loops(source);
    lw_block *const *order = source->order.items;

    g_autoptr(lw_machine_function) function = g_new0(lw_machine_function, 1);
    function->source = source;
    function->blocks_by_source_id =
        lw_arena_new(&function->arena, lw_machine_block *, source->block_count);
    lw_new_virtual_register(function, 0, 0);

    size_t edge_count = 0;
    for (uint32_t i = 0; i < source->order.count; i++) {
        lw_machine_block *block = new_block(function, order[i]->predecessors.count,
                                            order[i]->successors.count, order[i]->loop);
        block->source = order[i];
        function->blocks_by_source_id[order[i]->id] = block;
        edge_count += block->successor_count;
    }
    for (uint32_t i = 0; i < source->order.count; i++)
        for (unsigned j = 0; j < order[i]->predecessors.count; j++)
            connect_edge(function, order[i], j);

    function->blocks =
        lw_arena_new(&function->arena, lw_machine_block *, source->order.count + edge_count);
    for (uint32_t i = 0; i < source->order.count; i++)
        append_with_edge_blocks(function, function->blocks_by_source_id[order[i]->id]);
    return g_steal_pointer(&function);
}

void lw_machine_function_free(lw_machine_function *function)
{
    if (!function)
        return;
    lw_arena_clear(&function->arena);
    lw_arena_clear(&function->details);
    g_free(function);
}

lw_virtual_register lw_new_virtual_register(lw_machine_function *function, unsigned file,
                                            unsigned size)
{
    lw_list_push(&function->arena, &function->values,
                 (lw_machine_value){.file = file, .size = size, .allowed = UINT64_MAX});
    return function->values.count - 1;
}

lw_machine_instruction *lw_new_machine_instruction(lw_machine_function *function, unsigned opcode,
                                                   unsigned result_count, unsigned operand_count,
                                                   size_t detail_size)
{
    size_t operand_bytes = ((size_t)result_count + operand_count) * sizeof(lw_machine_operand);
    lw_machine_instruction *instruction =
        lw_arena_allocate(&function->arena, sizeof *instruction + operand_bytes);
    instruction->opcode = opcode;
    instruction->result_count = result_count;
    instruction->operand_count = operand_count;
    instruction->results = (lw_machine_operand *)(instruction + 1);
    instruction->operands = instruction->results + result_count;
    instruction->detail =
        detail_size ? lw_arena_allocate(&function->details, detail_size) : nullptr;
    return instruction;
}

void lw_machine_insert(lw_machine_instruction *instruction, lw_machine_block *block,
                       lw_machine_instruction *before)
{
    instruction->block = block;
    instruction->next = before;
    instruction->previous = before ? before->previous : block->last;
    *(instruction->previous ? &instruction->previous->next : &block->first) = instruction;
    *(before ? &before->previous : &block->last) = instruction;
}

void lw_machine_remove(lw_machine_instruction *instruction)
{
    lw_machine_block *block = instruction->block;
    *(instruction->previous ? &instruction->previous->next : &block->first) = instruction->next;
    *(instruction->next ? &instruction->next->previous : &block->last) = instruction->previous;
    instruction->block = nullptr;
}

uint32_t *lw_compute_edge_indices(const lw_machine_function *function, lw_arena *arena)
{
    uint32_t *indices = lw_arena_new(arena, uint32_t, function->block_count);
    for (uint32_t i = 0; i < function->block_count; i++)
        for (unsigned j = 0; j < function->blocks[i]->predecessor_count; j++)
            indices[function->blocks[i]->predecessors[j]->index] = j;
    return indices;
}

bool lw_block_is_empty(const lw_machine_block *block)
{
    lw_for_each_machine_instruction_backward (instruction, block)
        if (instruction->opcode >= LW_MACHINE_MOVE)
            return false;
    return block->successor_count == 1;
}

lw_machine_block *lw_skip_empty_blocks(lw_machine_block *block)
{
    /* Stopping after one back edge guarantees termination on an empty infinite loop. */
    while (lw_block_is_empty(block)) {
        bool is_back_edge = block->successors[0]->index <= block->index;
        block = block->successors[0];
        if (is_back_edge)
            break;
    }
    return block;
}

lw_machine_block **lw_order_blocks(const lw_machine_function *function, lw_arena *arena)
{
    uint32_t block_count = function->block_count, count = 0, deferred_count = 0;
    bool *is_target = lw_arena_new(arena, bool, block_count);
    is_target[0] = true;
    for (uint32_t i = 0; i < block_count; i++)
        for (unsigned j = 0; j < function->blocks[i]->successor_count; j++)
            is_target[lw_skip_empty_blocks(function->blocks[i]->successors[j])->index] = true;

    lw_machine_block **order = lw_arena_new(arena, lw_machine_block *, 2 * block_count + 1);
    lw_machine_block **deferred = order + block_count + 1;
    for (uint32_t i = 0; i < block_count; i++) {
        lw_machine_block *block = function->blocks[i];
        /* Defer an edge block that bypasses a loop, so that the loop falls through to its exit. */
        if (is_target[i] && !block->source && !block->loop && order[count - 1]->loop)
            deferred[deferred_count++] = block;
        else if (is_target[i])
            order[count++] = block;
    }
    memcpy(order + count, deferred, deferred_count * sizeof *deferred);
    return order;
}
