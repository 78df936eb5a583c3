/* A top-down list scheduler. It selects the instruction that can issue soonest, and among those the
 * one with the longest critical path.
 *
 * Register pressure is bounded relative to the original order, whose pressure is known: the results
 * of instructions that were moved earlier may use only the registers that it left spare. */
#include "backend/scheduler/graph.h"

enum {
    MAX_CANDIDATES = 16,  /* examined per selection, which keeps the time linear */
    MAX_WINDOW_WORDS = 4, /* in words of the ready set */
};

typedef struct {
    lw_dependence_graph *graph;
    uint32_t frontier; /* the first unscheduled node */
    uint32_t cycle;
    lw_bitset *is_ready;
    int32_t spare[LW_MAX_REGISTER_FILES];
} scheduler;

static bool has_spare_registers(const scheduler *state, const lw_schedule_node *candidate)
{
    const lw_machine_instruction *instruction = candidate->instruction;
    return !instruction->result_count ||
           state->spare[instruction->results->file] >=
               (int32_t)(instruction->result_count * instruction->results->size);
}

static void update_spare_registers(scheduler *state, lw_schedule_node *current,
                                   bool uses_spare_registers)
{
    const lw_machine_instruction *instruction = current->instruction;
    for (unsigned i = 0;
         current->uses_spare_registers != uses_spare_registers && i < instruction->result_count;
         i++)
        state->spare[instruction->results[i].file] +=
            (uses_spare_registers ? -1 : 1) * instruction->results[i].size;
    current->uses_spare_registers = uses_spare_registers;
}

static bool is_better(const scheduler *state, const lw_schedule_node *one,
                      const lw_schedule_node *other)
{
    uint32_t start = MAX(one->earliest, state->cycle),
             other_start = MAX(other->earliest, state->cycle);
    return start != other_start ? start < other_start : one->height > other->height;
}

/* The frontier is always ready, since all its predecessors come before it. */
static lw_schedule_node *select_node(const scheduler *state)
{
    lw_schedule_node *best = &state->graph->nodes[state->frontier];
    unsigned examined = 0;
    uint32_t end = MIN(state->frontier / 64 + MAX_WINDOW_WORDS, (state->graph->count + 63) / 64);
    for (uint32_t word = state->frontier / 64; word < end; word++) {
        lw_for_each_bit (bit, state->is_ready[word]) {
            lw_schedule_node *candidate = &state->graph->nodes[64 * word + bit];
            if (64 * word + bit >= state->graph->movable_count || examined++ == MAX_CANDIDATES)
                return best;
            if (is_better(state, candidate, best) && has_spare_registers(state, candidate))
                best = candidate;
        }
    }
    return best;
}

static void schedule_node(scheduler *state, lw_schedule_node *selected)
{
    uint32_t start = MAX(state->cycle, selected->earliest);
    state->cycle = start + selected->timing.issue;
    selected->is_scheduled = true;
    lw_bitset_remove(state->is_ready, selected - state->graph->nodes);
    for (const lw_dependence *edge = selected->successors; edge; edge = edge->next) {
        lw_schedule_node *later = &state->graph->nodes[edge->other];
        later->earliest = MAX(later->earliest, start + edge->delay);
        if (--later->predecessor_count == 0)
            lw_bitset_add(state->is_ready, edge->other);
    }

    /* Spare registers are returned when their value dies, or when the frontier reaches its
     * definition. */
    update_spare_registers(state, selected, true);
    for (unsigned i = 0; i < selected->instruction->operand_count; i++) {
        lw_schedule_node *from =
            lw_find_producer(state->graph, &selected->instruction->operands[i]);
        if (from && --from->unscheduled_uses == 0 && !from->is_live_out)
            update_spare_registers(state, from, false);
    }
    while (state->frontier < state->graph->count &&
           state->graph->nodes[state->frontier].is_scheduled)
        update_spare_registers(state, &state->graph->nodes[state->frontier++], false);
}

static void initialise_scheduler(scheduler *state, const uint32_t *limits)
{
    lw_dependence_graph *graph = state->graph;
    for (unsigned file = 0; file < LW_MAX_REGISTER_FILES; file++)
        state->spare[file] = (int32_t)(limits[file] - graph->block->max_pressure[file]);
    for (uint32_t i = graph->count; i-- > 0;) {
        lw_schedule_node *current = &graph->nodes[i];
        current->height = current->is_live_out ? current->timing.latency : 0;
        for (const lw_dependence *edge = current->successors; edge; edge = edge->next)
            current->height = MAX(current->height, edge->delay + graph->nodes[edge->other].height);
        if (!current->predecessor_count)
            lw_bitset_add(state->is_ready, i);
    }
}

static bool schedule_block(lw_dependence_graph *graph, const void *limits)
{
    scheduler state = {.graph = graph, .is_ready = lw_bitset_new(&graph->arena, graph->count)};
    initialise_scheduler(&state, limits);
    bool changed = false;
    while (state.frontier < graph->movable_count) {
        lw_schedule_node *selected = select_node(&state),
                         *frontier_node = &graph->nodes[state.frontier];
        if (selected != frontier_node) {
            lw_machine_remove(selected->instruction);
            lw_machine_insert(selected->instruction, graph->block, frontier_node->instruction);
            changed = true;
        }
        schedule_node(&state, selected);
    }
    return changed;
}

void lw_schedule_for_latency(lw_machine_function *function, lw_timing_callback *get_timing,
                             const uint32_t *limits)
{
    lw_reorder_blocks(function, get_timing, schedule_block, limits);
}
