/* The cost model, for scheduling and for the simulator's modelled cycles. The figures are round
 * assumptions, the same for both platforms; none was measured on a GPU. */
#pragma once

#include "backend/gen/isa/instruction.h"

typedef enum {
    LW_GEN_COST_ARITHMETIC,
    LW_GEN_COST_MATH,
    LW_GEN_COST_DIVISION, /* of integers, and math.fdiv and math.pow */
    LW_GEN_COST_BRANCH,
    LW_GEN_COST_LOCAL_MEMORY,
    LW_GEN_COST_MEMORY, /* global, constant and scratch */
    LW_GEN_COST_SIGNAL, /* barriers and the end of a thread */
    LW_GEN_COST_OTHER,  /* nop, wait and sync */
    LW_GEN_COST_CLASS_COUNT,
} lw_gen_cost_class;

typedef struct {
    uint16_t issue;   /* cycles until the next instruction can issue, per register */
    uint16_t latency; /* further cycles until the result can be read */
} lw_gen_cost;

extern const lw_gen_cost lw_gen_costs[LW_GEN_COST_CLASS_COUNT];

lw_gen_cost_class lw_gen_get_cost_class(const lw_gen_instruction *instruction);

/* Returns the cost with `issue` scaled by the registers of the widest operand, or of a send's
 * payload. */
lw_gen_cost lw_gen_estimate_cost(const lw_gen_instruction *instruction);
