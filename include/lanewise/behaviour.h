/* Differential testing: runs two versions of a function on the same inputs, and compares their
 * results and buffers. docs/ir.md describes the inputs, and the differences that are allowed. */
#pragma once

#include <lanewise/ir.h>
#include <lanewise/launch.h>

LW_BEGIN_DECLS

/* All zeroes compares bit for bit on the interpreter, with generated inputs. */
typedef struct {
    /* The texts of `; run:` lines, ending in null. Those that do not apply are ignored. */
    const char *const *runs;
    const lw_launch *launch; /* if set, the only input; its buffers are not modified */
    double tolerance;        /* as in `; tolerance:` */
    /* Allows the differences that `contract`, `relaxed`, `inexact` and the approximate opcodes
     * permit. */
    bool allows_rounding;
    /* If set, this runs the second version in place of the interpreter. A non-kernel function
     * ignores the range, and sets `result`. */
    bool (*execute)(const lw_function *function, const lw_launch *launch, void *result, void *data,
                    GError **error);
    void *data;
    /* If set, receives a line for each edge or select operand of the first version that no input
     * took. */
    GString *uncovered;
} lw_behaviour_options;

/* All but the first set the error. */
typedef enum {
    LW_BEHAVIOUR_SAME,
    LW_BEHAVIOUR_CHANGED,
    LW_BEHAVIOUR_UNKNOWN, /* the first version faults on every input */
    LW_BEHAVIOUR_ERROR,   /* a `; run:` line is invalid, or a limit is exceeded */
} lw_behaviour;

/* If `before` is null, this checks only the expected results of `runs`. `options` may be null. */
lw_behaviour lw_compare_behaviour(const lw_function *before, const lw_function *after,
                                  const lw_behaviour_options *options, GError **error);

/* A `; run:` line applies to the functions that have its name and all the parameters it sets. */
bool lw_run_applies_to(const char *run, const lw_function *function);

LW_END_DECLS
