/* The reference interpreter, which defines the semantics of valid IR at every stage of lowering.
 *
 * Undefined behaviour is never executed, and ends the run with LW_ERROR_FAULT: an out-of-bounds or
 * misaligned access, `unreachable`, a barrier that only part of a group reaches, or exceeding the
 * step limit or call depth. Each run starts from the globals' initial values. */
#pragma once

#include <lanewise/ir.h>
#include <lanewise/launch.h>

LW_BEGIN_DECLS

enum {
    LW_GARBAGE_BYTE = 0xcd, /* the poison in `undefined` and in uninitialised memory */
    LW_MAX_CALL_DEPTH = 10000,
    LW_MAX_INTERPRETED_GROUP = 4096,    /* work-items */
    LW_MAX_INTERPRETED_BYTES = 1 << 30, /* of globals and local memory; and of a group's stacks */
};

/* Groups run in order, and so do a group's work-items from one barrier to the next. A masked kernel
 * runs `plan.width` lanes in lock step, and a divergent branch in it is a fault. A vector argument
 * of three elements may have the size of four. `statistics` may be null. */
bool lw_interpret_kernel(const lw_function *kernel, const lw_launch *launch,
                         lw_statistics *statistics, GError **error);

/* Calls a non-kernel function, whose pointers in any space but local take LW_ARGUMENT_BUFFER.
 * `result` receives lw_type_size bytes, and may be null. A `step_limit` of 0 selects the
 * default. */
bool lw_interpret_function(const lw_function *function, const lw_argument *arguments,
                           unsigned argument_count, void *result, uint64_t step_limit,
                           lw_statistics *statistics, GError **error);

LW_END_DECLS
