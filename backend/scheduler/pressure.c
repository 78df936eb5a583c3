/* Schedules a block for register pressure by a depth-first post-order of its dependence graph,
 * deepest chain first, like Sethi-Ullman numbering for trees. An array that the source fills and
 * then consumes is thus computed element by element, and is never all live. */
#include "backend/scheduler/graph.h"

typedef struct {
    lw_dependence_graph *graph;
    lw_dependence **predecessors; /* by node, the deepest first */
    uint32_t *order, scheduled_count;
} order_builder;

/* Here `height` is the depth from the top. The lists are short, except for a write to a resource
 * with many readers, whose order hardly matters. */
static void compute_predecessors(order_builder *builder)
{
    lw_schedule_node *nodes = builder->graph->nodes;
    for (uint32_t i = 0; i < builder->graph->count; i++) {
        for (const lw_dependence *edge = nodes[i].successors; edge; edge = edge->next) {
            nodes[edge->other].height = MAX(nodes[edge->other].height, nodes[i].height + 1);
            lw_dependence **link = &builder->predecessors[edge->other];
            for (unsigned steps = 0;
                 *link && steps < 4 && nodes[(*link)->other].height >= nodes[i].height; steps++)
                link = &(*link)->next;
            lw_dependence *predecessor = lw_arena_new(&builder->graph->arena, lw_dependence, 1);
            *predecessor = (lw_dependence){*link, i, 0};
            *link = predecessor;
        }
    }
}

static void schedule_post_order(order_builder *builder, uint32_t root, uint32_t *stack)
{
    uint32_t depth = 0;
    stack[depth++] = root;
    while (depth) {
        lw_dependence **predecessor = &builder->predecessors[stack[depth - 1]];
        if (!*predecessor) {
            builder->graph->nodes[stack[--depth]].is_scheduled = true;
            builder->order[builder->scheduled_count++] = stack[depth];
            continue;
        }
        if (!builder->graph->nodes[(*predecessor)->other].is_scheduled)
            stack[depth++] = (*predecessor)->other;
        *predecessor = (*predecessor)->next;
    }
}

static uint64_t get_result_bytes(const lw_dependence_graph *graph, const lw_schedule_node *node)
{
    const lw_machine_instruction *instruction = node->instruction;
    const lw_machine_operand *result = instruction->results;
    if (!instruction->result_count)
        return 0;
    return (uint64_t)instruction->result_count * result->size *
           graph->function->files[result->file].slot_bytes;
}

/* Returns the peak bytes live among the block's own values: in `order`, or if null in the current
 * order. */
static uint64_t compute_peak_pressure(lw_dependence_graph *graph, const uint32_t *order)
{
    uint32_t *uses_seen = lw_arena_new(&graph->arena, uint32_t, graph->count);
    uint64_t live = 0, peak = 0;
    for (uint32_t i = 0; i < graph->count; i++) {
        const lw_schedule_node *node = &graph->nodes[order ? order[i] : i];
        for (unsigned j = 0; j < node->instruction->operand_count; j++) {
            const lw_schedule_node *from = lw_find_producer(graph, &node->instruction->operands[j]);
            if (from && ++uses_seen[from - graph->nodes] == from->unscheduled_uses &&
                !from->is_live_out)
                live -= get_result_bytes(graph, from);
        }
        live += get_result_bytes(graph, node);
        peak = MAX(peak, live);
    }
    return peak;
}

static bool schedule_block(lw_dependence_graph *graph, const void *)
{
    order_builder builder = {
        .graph = graph,
        .predecessors = lw_arena_new(&graph->arena, lw_dependence *, graph->count),
        .order = lw_arena_new(&graph->arena, uint32_t, graph->count),
    };
    uint32_t *stack = lw_arena_new(&graph->arena, uint32_t, graph->count);
    compute_predecessors(&builder);
    for (uint32_t i = 0; i < graph->count; i++)
        if (!graph->nodes[i].successors)
            schedule_post_order(&builder, i, stack);
    if (compute_peak_pressure(graph, builder.order) >= compute_peak_pressure(graph, nullptr))
        return false;

    for (uint32_t i = 0; i < graph->count; i++) {
        lw_machine_remove(graph->nodes[builder.order[i]].instruction);
        lw_machine_insert(graph->nodes[builder.order[i]].instruction, graph->block, nullptr);
    }
    return true;
}

void lw_schedule_for_pressure(lw_machine_function *function, lw_timing_callback *get_timing)
{
    lw_reorder_blocks(function, get_timing, schedule_block, nullptr);
}
