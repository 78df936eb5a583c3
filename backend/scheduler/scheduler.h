/* Pre-allocation instruction scheduling within each block. Only the Gen back end uses it. */
#pragma once

#include "backend/machine.h"

/* An instruction's timing and implicit dependences. */
typedef struct {
    uint16_t issue;   /* cycles until the next instruction can issue */
    uint16_t latency; /* further cycles until the result is ready */
    /* A bit for each implicit resource, such as a flag or a kind of memory. */
    uint8_t reads, writes;
    uint8_t waits_for; /* the subset of `reads` that waits for the writer's latency */
} lw_timing;

typedef lw_timing lw_timing_callback(const lw_machine_instruction *instruction);

/* Both require liveness, and preserve it. */

/* Schedules each value as late as possible, in the blocks where that lowers register pressure. */
void lw_schedule_for_pressure(lw_machine_function *function, lw_timing_callback *get_timing);

/* Issues long-latency instructions early. A file's register pressure stays within its entry in
 * `limits`. */
void lw_schedule_for_latency(lw_machine_function *function, lw_timing_callback *get_timing,
                             const uint32_t *limits);
