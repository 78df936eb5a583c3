/* Detects an infinite loop in a deterministic machine that runs one thread at a time: if the
 * thread's state repeats while memory is unchanged, it can never end. That is how a spin loop that
 * waits for a suspended thread or an inactive lane appears in the interpreter or a simulator. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    LW_STATE_DIGEST_BYTES = 16,
    LW_MIN_SAMPLE_INTERVAL = 4096, /* in steps */
};

/* A part of a thread's state. */
typedef struct {
    const void *bytes;
    size_t size;
} lw_state_part;

typedef struct {
    uint64_t next_sample_step; /* the step count at which to call lw_has_state_repeated */
    uint64_t sample_count;     /* since memory last changed */
    bool has_memory_changed;   /* since the last sample */
    uint8_t saved_digest[LW_STATE_DIGEST_BYTES];
} lw_cycle_detector;

/* For a thread that starts or resumes when the machine has executed `step_count` steps. */
static inline lw_cycle_detector lw_make_cycle_detector(uint64_t step_count)
{
    return (lw_cycle_detector){step_count + LW_MIN_SAMPLE_INTERVAL, .has_memory_changed = true};
}

/* Call before each write to memory that is not among the parts of the state. */
static inline void lw_observe_write(lw_cycle_detector *detector, const void *old_bytes,
                                    const void *new_bytes, size_t size)
{
    if (!detector->has_memory_changed)
        detector->has_memory_changed = memcmp(old_bytes, new_bytes, size) != 0;
}

/* Samples the state, which must determine all further steps, and advances `next_sample_step`. */
bool lw_has_state_repeated(lw_cycle_detector *detector, const lw_state_part *parts,
                           unsigned part_count);
