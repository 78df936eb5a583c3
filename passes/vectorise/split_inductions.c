/* Splits an induction variable with a uniform step into its varying start and a uniform recurrence.
 * The recurrence needs no context array at a barrier, and addresses that use the sum have a known
 * stride.
 *
 *   %i = phi i32 [entry: %id], [loop: %next]      %steps = phi i32 [entry: 0], [loop: %more]
 *   %next = add i32 %i, %size                 =>  %i = add i32 %id, %steps
 *                                                 %more = add i32 %steps, %size
 */
#include <lanewise/shapes.h>

#include "ir/analysis/induction.h"
#include "passes/vectorise/lanes.h"

static void split_induction(lw_builder *builder, const lw_loop *loop,
                            const lw_recurrence *recurrence)
{
    lw_instruction *phi = recurrence->phi, *next = recurrence->increment;
    lw_value *start = lw_phi_operand(phi, loop->preheader);

    bool is_pointer = lw_is_pointer(phi->type);
    lw_instruction *steps = lw_add_phi(loop->header, is_pointer ? LW_I64 : phi->type);
    steps->name = "steps";

    lw_move_after(builder, next);
    lw_value *next_steps =
        lw_build_binary(builder, next->opcode == LW_OP_SUBTRACT ? LW_OP_SUBTRACT : LW_OP_ADD, steps,
                        lw_build_resize(builder, steps->type, recurrence->step, true));
    lw_set_phi_operand(steps, loop->preheader, lw_constant(builder->function, steps->type, 0));
    lw_set_phi_operand(steps, loop->latch, next_steps);

    lw_move_after(builder, steps);
    lw_replace(phi, is_pointer ? lw_build_offset(builder, start, steps)
                               : lw_build_add(builder, start, steps));
}

static bool split_inductions(lw_function *function, lw_pass_context *context)
{
    lw_require_loops(function);
    if (!function->is_kernel || !function->loops.count || lw_is_unmasked_scalar(function, context))
        return false;
    const lw_shapes *shapes = lw_analyse_shapes(function, context->scratch, nullptr);
    g_auto(lw_builder) builder = lw_builder_for(function);
    bool changed = false;
    for (uint32_t i = 0; i < function->loops.count; i++) {
        const lw_loop *loop = function->loops.items[i];
        lw_for_each_phi (phi, loop->header) {
            lw_recurrence recurrence;
            if (!lw_match_recurrence(phi, &recurrence) || !lw_is_uniform(shapes, recurrence.step) ||
                lw_is_uniform(shapes, lw_phi_operand(phi, loop->preheader)))
                continue;
            split_induction(&builder, loop, &recurrence);
            changed = true;
        }
    }
    return changed;
}

const lw_pass lw_split_inductions_pass = {
    .name = "split_inductions",
    .summary = "induction variable splitting: a varying start plus a uniform recurrence",
    .run = split_inductions,
    .needs = LW_FORM_REDUCIBLE | LW_LOOP_FORMS,
};
