/* The dynamic hazard checker: finds missing scoreboard waits while a Gen12 thread executes, which
 * in-order simulation would otherwise hide. */
#pragma once

#include "backend/gen/isa/scoreboard.h"

/* An instruction that may not have completed. */
typedef struct {
    lw_gen_footprint footprint;
    uint32_t offset, enabled;
    uint16_t lane_group; /* execution size and first lane; 0 for NoMask */

    /* Out of order only. */
    uint16_t earlier_tokens; /* the tokens whose sources its unit reads first */
    uint32_t unit, queue;
} lw_gen_in_flight;

/* All zeroes is a thread that has just started. */
typedef struct {
    uint64_t issued, completed; /* counts of in-order instructions */
    uint32_t next_offset;       /* the fall-through offset */
    uint16_t reading, writing;  /* sets of tokens */
    lw_gen_in_flight pipeline[LW_GEN_PIPELINE_DEPTH], tokens[LW_GEN_TOKEN_COUNT];
} lw_gen_hazards;

/* Call before each instruction executes, with its byte offset and its enabled lanes; bit 0 is the
 * instruction's first lane. `addresses` are the sixteen words of a0; if null, an indirect operand
 * may access any register. The error is an LW_ERROR_FAULT that names the missing wait. */
bool lw_gen_check_hazards(lw_gen_hazards *hazards, const lw_gen_instruction *instruction,
                          uint32_t offset, const uint16_t *addresses, uint32_t enabled,
                          GError **error);
