/* The dependence graph of one block. */
#pragma once

#include "backend/scheduler/scheduler.h"
#include "ir/bits.h"

typedef struct lw_dependence {
    struct lw_dependence *next;
    uint32_t other, delay;
} lw_dependence;

typedef struct {
    lw_machine_instruction *instruction;
    lw_dependence *successors;
    lw_timing timing;
    uint32_t predecessor_count; /* not yet scheduled */
    uint32_t unscheduled_uses;  /* of its results, in this block */
    bool is_live_out;

    /* For the scheduler's own use. */
    uint32_t earliest, height;
    bool is_scheduled, uses_spare_registers;
} lw_schedule_node;

typedef struct {
    lw_machine_function *function;
    lw_machine_block *block;
    lw_arena arena;
    lw_schedule_node *nodes;       /* all but the phis, in their current order */
    uint32_t count, movable_count; /* with and without the terminator */
    uint32_t first_position;
} lw_dependence_graph;

/* Returns the node that defines an operand, or null if it is outside the graph. */
lw_schedule_node *lw_find_producer(const lw_dependence_graph *graph,
                                   const lw_machine_operand *operand);

/* Returns whether it changed the order. */
typedef bool lw_reorder_callback(lw_dependence_graph *graph, const void *data);
void lw_reorder_blocks(lw_machine_function *function, lw_timing_callback *get_timing,
                       lw_reorder_callback *reorder, const void *data);
