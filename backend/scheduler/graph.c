/* Builds each block's dependence graph from SSA uses and implicit resources. */
#include "backend/scheduler/graph.h"

#include "ir/memory.h"

enum {
    RESOURCE_COUNT = 8
};

static void add_dependence(lw_dependence_graph *graph, uint32_t earlier, uint32_t later,
                           bool has_latency)
{
    lw_schedule_node *from = &graph->nodes[earlier];
    lw_dependence *added = lw_arena_new(&graph->arena, lw_dependence, 1);
    *added = (lw_dependence){from->successors, later,
                             from->timing.issue + (has_latency ? from->timing.latency : 0)};
    from->successors = added;
    graph->nodes[later].predecessor_count++;
}

lw_schedule_node *lw_find_producer(const lw_dependence_graph *graph,
                                   const lw_machine_operand *operand)
{
    const lw_machine_instruction *definition =
        graph->function->values.items[operand->value].definition;
    if (definition->block != graph->block || definition->opcode == LW_MACHINE_PHI)
        return nullptr;
    return &graph->nodes[(definition->position - graph->first_position) / 2];
}

/* The readers of an implicit resource stay between its surrounding writers. */
typedef struct {
    uint32_t writer; /* plus one */
    LW_LIST(uint32_t) readers;
} resource_state;

static void add_resource_dependences(lw_dependence_graph *graph, resource_state *resources,
                                     uint32_t index)
{
    lw_timing timing = graph->nodes[index].timing;
    lw_for_each_bit (bit, timing.reads | timing.writes) {
        resource_state *current = &resources[bit];
        if (current->writer)
            add_dependence(graph, current->writer - 1, index, timing.waits_for >> bit & 1);
        if (!(timing.writes >> bit & 1)) {
            lw_list_push(&graph->arena, &current->readers, index);
            continue;
        }
        while (current->readers.count)
            add_dependence(graph, lw_list_pop(&current->readers), index, false);
        current->writer = index + 1;
    }
}

static bool is_operand_of(const lw_machine_instruction *user, lw_virtual_register value)
{
    for (unsigned i = 0; i < user->operand_count; i++)
        if (user->operands[i].value == value)
            return true;
    return false;
}

/* An induction variable's increment stays after the uses of its old value, so that they
 * coalesce. */
static void add_induction_dependences(lw_dependence_graph *graph, uint32_t index,
                                      lw_virtual_register old)
{
    const lw_machine_function *function = graph->function;
    const lw_machine_instruction *increment = graph->nodes[index].instruction;
    const lw_machine_instruction *phi = function->values.items[old].definition;
    if (phi->opcode != LW_MACHINE_PHI || phi->operand_count != 2 ||
        !is_operand_of(phi, increment->results->value))
        return;
    for (uint32_t i = function->use_starts[old]; i < function->use_starts[old + 1]; i++) {
        uint32_t position = function->uses[i].position;
        if (position >= graph->first_position && position < increment->position)
            add_dependence(graph, (position - graph->first_position) / 2, index, false);
    }
}

static void build_graph(lw_dependence_graph *graph, lw_machine_instruction *instruction,
                        lw_timing_callback *get_timing)
{
    resource_state resources[RESOURCE_COUNT] = {};
    for (uint32_t i = 0; i < graph->count; i++, instruction = instruction->next) {
        graph->nodes[i].instruction = instruction;
        graph->nodes[i].timing = get_timing(instruction);
        for (unsigned j = 0; j < instruction->result_count; j++)
            graph->nodes[i].is_live_out |=
                graph->function->live_intervals[instruction->results[j].value].end >=
                graph->block->end;
        for (unsigned j = 0; j < instruction->operand_count; j++) {
            lw_schedule_node *from = lw_find_producer(graph, &instruction->operands[j]);
            if (from) {
                add_dependence(graph, from - graph->nodes, i, true);
                from->unscheduled_uses++;
            } else if (graph->nodes[i].is_live_out) {
                add_induction_dependences(graph, i, instruction->operands[j].value);
            }
        }
        add_resource_dependences(graph, resources, i);
    }
}

void lw_reorder_blocks(lw_machine_function *function, lw_timing_callback *get_timing,
                       lw_reorder_callback *reorder, const void *data)
{
    lw_dependence_graph graph = {.function = function};
    LW_DEFER_ARENA_CLEAR(&graph.arena);
    bool changed = false;
    for (uint32_t i = 0; i < function->block_count; i++) {
        lw_machine_block *block = graph.block = function->blocks[i];
        lw_machine_instruction *first = block->first;
        while (first && first->opcode == LW_MACHINE_PHI)
            first = first->next;
        graph.count = first ? (block->last->position - first->position) / 2 + 1 : 0;
        graph.movable_count = graph.count - (block->successor_count != 1);
        if (!first || graph.movable_count < 3)
            continue;
        lw_arena_reset(&graph.arena);
        graph.first_position = first->position;
        graph.nodes = lw_arena_new(&graph.arena, lw_schedule_node, graph.count);
        build_graph(&graph, first, get_timing);
        changed |= reorder(&graph, data);
    }
    if (changed)
        lw_compute_machine_liveness(function);
}
