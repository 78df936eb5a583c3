/* The interface to an execution back end, native or simulated. executable.c has the table of
 * them. */
#pragma once

#include "ir/global_memory.h"

#include <lanewise/cpu.h>
#include <lanewise/run.h>

typedef struct {
    /* Whether it can run code for `target` on this machine. */
    bool (*supports_target)(const char *target);
    /* Whether `bytes` has the header of one of its binaries. null if it has `open` instead of
     * `load`. */
    bool (*recognises_binary)(const void *bytes, size_t size);

    /* Creates the `code` that the functions below take. The arguments outlive it. `globals`, if not
     * null, replaces the binary's own variables. `target` may be null for a binary from a file. */
    void *(*load)(GBytes *binary, const lw_global_memory *globals, const char *target,
                  GError **error);
    /* Set instead of `load` for native code: creates the `code` of a module's function, which it
     * may compile later. `globals` is from lw_image_load_globals, or null. */
    void *(*open)(const lw_function *function, const lw_options *options, lw_image *globals,
                  GError **error);
    void (*unload)(void *code);

    /* Either may be null. Both are thread-safe. */
    bool (*launch)(void *code, const char *kernel, const lw_launch *launch,
                   lw_statistics *statistics, GError **error);
    bool (*call)(void *code, const char *function, const lw_call *call, lw_statistics *statistics,
                 GError **error);
} lw_runner;

extern const lw_runner lw_cpu_runner, lw_cpu_function_runner;
extern const lw_runner lw_arc_runner;
extern const lw_runner lw_gen_runner;
