/* The search for an input on which two versions of a function differ. */
#pragma once

#include "passes/golden/coverage.h"
#include "passes/golden/inputs.h"

typedef enum {
    LW_TRIAL_PASSED,
    LW_TRIAL_SKIPPED, /* the reference faults on the input */
    LW_TRIAL_FAILED,
} lw_trial_result;

typedef struct {
    const lw_function *before, *after;
    char **settings; /* of a `; run:` line, which every input satisfies; may be null */
    lw_coverage *coverage;
    /* Runs both versions with `hooks`. It does not modify `input`. */
    lw_trial_result (*run_trial)(const lw_test_state *input, const lw_execution_hooks *hooks,
                                 void *data);
    void *data;
} lw_input_search;

/* Runs trials until one fails or the budget is spent. Fails only if a setting is invalid. */
bool lw_search_inputs(const lw_input_search *search, GError **error);
