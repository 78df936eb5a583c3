/* One interface for running kernels and non-kernel functions on the interpreter and on every
 * target. */
#pragma once

#include <lanewise/compile.h>
#include <lanewise/launch.h>

LW_BEGIN_DECLS

/* The target name that selects the interpreter. */
#define LW_INTERPRETER "interpreter"

/* Many threads may launch and call through one executable at once. */
typedef struct lw_executable lw_executable;

/* These return true if the host can run the target's kernels, or its non-kernel functions. */
bool lw_target_runs_kernels(const char *target);
bool lw_target_runs_functions(const char *target);

/* The module must outlive the executable. Each kernel or function is compiled when it first
 * runs, so `options->function` is ignored. The interpreter runs the module as it is. */
lw_executable *lw_executable_from_module(const lw_module *module, const lw_options *options,
                                         GError **error);

/* Whether the bytes start like a binary that Lanewise can run, such as a zebin. */
bool lw_is_binary(const void *bytes, size_t size);

/* The binary may come from any compiler. It must be for `target`, unless that is null. */
lw_executable *lw_executable_from_binary(GBytes *binary, const char *target, GError **error);

void lw_executable_free(lw_executable *executable);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lw_executable, lw_executable_free)

/* `statistics` may be null. */
bool lw_executable_launch(lw_executable *executable, const char *kernel, const lw_launch *launch,
                          lw_statistics *statistics, GError **error);

/* One call of a non-kernel function. A pointer takes an LW_ARGUMENT_BUFFER. */
typedef struct {
    const lw_argument *arguments;
    unsigned argument_count;
    lw_type result_type; /* a binary does not record return types */
    void *result;        /* receives a value of that type */
    uint64_t step_limit; /* as in lw_launch */
} lw_call;

bool lw_executable_call(lw_executable *executable, const char *name, const lw_call *call,
                        lw_statistics *statistics, GError **error);

LW_END_DECLS
