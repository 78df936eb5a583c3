/* The interface of a back end: one entry in the table in compile.c. */
#pragma once

#include <lanewise/compile.h>

/* The input of a back end for one call of lw_compile. */
typedef struct {
    const lw_module *module;
    const lw_options *options;
    const lw_capabilities *capabilities;
    /* Optimised and lowered copies, which the back end may change: the requested functions, then
     * the callees of the non-kernel ones. A copy's `index` is that of its original, and its calls
     * still name the originals. */
    lw_function **functions;
    unsigned function_count;
    lw_program *program; /* being built; null when the runtime compiles for one launch */
} lw_compilation;

/* A back end calls this for each kernel, with the target-specific fields of `kernel` set. The rest
 * come from the function and its layout. Everything is copied. */
void lw_add_compiled_kernel(lw_program *program, lw_compiled_kernel kernel,
                            const lw_function *function, const lw_argument_layout *layout);

/* The sum of the sizes of a program's stack frames, which bounds its stack use unless it recurses.
 * Only the x86 back end reports them. */
void lw_add_frame_size(lw_program *program, uint32_t frame_size);
uint64_t lw_get_total_frame_size(const lw_program *program);

typedef struct {
    const char *name;
    unsigned variant; /* distinguishes entries that share their callbacks */
    bool supports_kernels, supports_plain_functions;
    /* Fails on options that the target does not support. `capabilities` starts as all zeroes. */
    bool (*get_capabilities)(unsigned variant, const lw_options *options,
                             lw_capabilities *capabilities, GError **error);
    /* May be null. Before any pass runs, it may replace functions in `module`, a shallow copy. It
     * adds the replacements to `owned_functions`, which frees them. */
    void (*replace_functions)(lw_module *module, const lw_options *options,
                              GPtrArray *owned_functions);
    GBytes *(*compile)(unsigned variant, const lw_compilation *compilation, GError **error);
    char *(*disassemble)(unsigned variant, GBytes *binary, GError **error);
} lw_target;

const lw_target *lw_find_target(const char *name, GError **error);

/* Returns a shallow copy of the module, to which passes can add globals. The caller clears its
 * arena. */
lw_module lw_shallow_copy_module(const lw_module *module);

/* A copy of `function` after the `optimise` and `lower` pipelines; free it with
 * lw_function_free. */
lw_function *lw_prepare_function(lw_module *module_copy, const lw_function *function,
                                 const lw_capabilities *capabilities, const lw_observer *observer,
                                 GError **error);
