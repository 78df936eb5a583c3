/* Runs Gen machine code, from any compiler, on the host. See docs/gen-simulator.md. */
#pragma once

#include "backend/gen/zebin.h"
#include "ir/global_memory.h"

enum {
    LW_GEN_MAX_GROUP_SIZE = 1024
};

/* Runs one kernel over the launch's buffers and adds to `statistics`, which may be null. Any
 * invalid behaviour of the code is an LW_ERROR_FAULT that quotes the instruction. */
bool lw_gen_simulate(const lw_zebin *zebin, const char *kernel, const lw_launch *launch,
                     lw_statistics *statistics, GError **error);

/* The same, but symbols that `globals` defines resolve to it. `globals` may be null. */
bool lw_gen_simulate_with_globals(const lw_zebin *zebin, const lw_global_memory *globals,
                                  const char *kernel, const lw_launch *launch,
                                  lw_statistics *statistics, GError **error);
