/* The built-in passes and pipelines. */
#pragma once

#include <lanewise/analysis.h>
#include <lanewise/builder.h>
#include <lanewise/pass.h>

#define LW_PASS(name) extern const lw_pass lw_##name##_pass;
#include "passes/passes.def"
#undef LW_PASS

/* `lower` prepares a function for instruction selection, whether or not `optimise` ran first. */
extern const lw_pipeline lw_optimise_pipeline, lw_lower_pipeline;
/* Whole-function vectorisation. Follows `lower` for a kernel that runs on a CPU. */
extern const lw_pipeline lw_lanes_pipeline;

/* Like lw_run_passes, for passes that a back end depends on: the observer cannot skip them. */
bool lw_run_required_passes(lw_function *function, const lw_pass *const *passes,
                            const lw_capabilities *capabilities, const lw_observer *observer,
                            GError **error);

/* Runs `pass` as a step of the pass that `context` belongs to. The manager checks and updates the
 * IR properties and validates the result, so the IR must be valid. Observers get its remarks, but
 * see its changes and time as the outer pass's. Returns whether it succeeded and changed
 * `function`; does nothing once `*context->error` is set. */
bool lw_run_nested_pass(lw_function *function, const lw_pass *pass, lw_pass_context *context);

/* Whether an instruction with one of `properties` was ever created in `function`. */
static inline bool lw_has_had_any(const lw_function *function, unsigned properties)
{
    for (lw_opcode opcode = 0; opcode < LW_OP_COUNT; opcode++)
        if (function->has_had[opcode] && lw_opcodes[opcode].properties & properties)
            return true;
    return false;
}

/* The IR properties that a pass invalidates if it edits edges or moves values between blocks. */
enum {
    LW_LOOP_FORMS = LW_FORM_SIMPLE_LOOPS | LW_FORM_CLOSED_LOOPS
};
