/* The interpreter's internal entry points. */
#pragma once

#include "ir/global_memory.h"

#include <lanewise/interpreter.h>

/* These are for runs that share their globals. With null `globals` they are lw_interpret_kernel and
 * lw_interpret_function. */
bool lw_interpret_kernel_with_globals(const lw_function *kernel, const lw_global_memory *globals,
                                      const lw_launch *launch, lw_statistics *statistics,
                                      GError **error);

bool lw_interpret_function_with_globals(const lw_function *function,
                                        const lw_global_memory *globals,
                                        const lw_argument *arguments, unsigned argument_count,
                                        void *result, uint64_t step_limit,
                                        lw_statistics *statistics, GError **error);

/* One execution of an instruction by one work-item. A value is an array of its elements' bits. */
typedef struct {
    const lw_instruction *instruction;
    const uint64_t *operands[3]; /* the first three */
    uint64_t *result;            /* a hook may overwrite it */
    unsigned successor;          /* the edge that a terminator takes */
    const uint64_t *group_id, *local_id;
    uint64_t barrier_interval; /* increases at each barrier, and with each group */
} lw_execution_event;

typedef struct {
    /* Called for each instruction other than a phi, call, return or barrier. May be null. */
    void (*after_instruction)(const lw_execution_event *event, void *data);
    void *data;
    uint8_t poison_mask; /* the bits of LW_GARBAGE_BYTE to invert */
} lw_execution_hooks;

/* Runs a kernel, or calls a non-kernel function, which ignores the range and sets `result`. `hooks`
 * may be null. */
bool lw_interpret_with_hooks(const lw_function *function, const lw_launch *launch, void *result,
                             const lw_execution_hooks *hooks, GError **error);
