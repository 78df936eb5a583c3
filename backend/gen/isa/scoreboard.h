/* Gen12's software scoreboard (SWSB). Only the flags, a0 and the accumulators are interlocked, so
 * each instruction must declare its dependences on earlier ones. */
#pragma once

#include "backend/gen/isa/footprint.h"

#include <lanewise/arena.h>

enum {
    LW_GEN_PIPELINE_DEPTH = 10 /* an in-order instruction at a greater distance has completed */
};

/* Whether the instruction counts toward a distance. */
static inline bool lw_gen_is_in_order(const lw_gen_instruction *instruction)
{
    return !lw_gen_is_out_of_order(instruction) && instruction->opcode != LW_GEN_SYNC &&
           instruction->opcode != LW_GEN_NOP;
}

/* Whether `later` must wait for the in-order instruction `earlier`. The in-order pipeline has no
 * write-after-write or write-after-read hazards. */
static inline bool lw_gen_needs_distance(const lw_gen_footprint *earlier,
                                         const lw_gen_footprint *later, bool later_is_in_order)
{
    if (earlier->writes_state || later->reads_state || later->writes_state)
        return true;
    if (earlier->written.first < LW_GEN_REGISTER_COUNT &&
        lw_gen_footprint_reads(later, earlier->written))
        return true;
    return !later_is_in_order && (lw_gen_ranges_overlap(earlier->written, later->written) ||
                                  lw_gen_footprint_reads(earlier, later->written));
}

/* Out-of-order instructions on one unit read their sources in order. Never returns 0. */
static inline unsigned lw_gen_get_execution_unit(const lw_gen_instruction *instruction)
{
    return instruction->opcode == LW_GEN_SEND ? 2U + instruction->function : 1;
}

/* There is no write-after-read hazard between instructions on the same unit with the same lanes.
 * Such instructions have the same queue id; 0 means none. */
static inline uint32_t lw_gen_get_queue_id(const lw_gen_instruction *instruction)
{
    if (!lw_gen_is_out_of_order(instruction) || instruction->predicate || instruction->no_mask)
        return 0;
    return lw_gen_get_execution_unit(instruction) << 16 | instruction->lanes << 8 |
           instruction->first_lane;
}

/* Returns a copy of the code with every `scoreboard` filled in, and with sync instructions where
 * one annotation is not enough; `count` grows by their number. `jip` and `uip` are instruction
 * indices in both the input and the output. The code must have no call or ret.
 *
 * `new_indices` may be null. Otherwise it receives each instruction's index in the output. */
lw_gen_instruction *lw_gen_add_scoreboard(lw_arena *arena, const lw_gen_instruction *instructions,
                                          size_t *count, uint32_t *new_indices);
