/* Induction variable widening: uses i64 where a loop would otherwise extend its induction variable
 * in every iteration to index memory. Only for scalar kernels, since a vector of i64 needs twice
 * the registers.
 *
 *   %i = phi i32 [entry: %start], [loop: %next]     %wide = phi i64 [entry: %from], [loop: %more]
 *   %index = sign_extend i32 %i to i64          =>  %more = add i64 %wide, 1
 *   %next = add i32 %i, 1                           %again = compare less_signed i64 %more, %limit
 *   %again = compare less_signed i32 %next, %end
 */
#include "ir/analysis/induction.h"
#include "ir/memory.h"
#include "passes/vectorise/lanes.h"

typedef struct {
    lw_builder builder;
    lw_users users;
    const lw_loop *loop;
} widening;

static bool is_extension(const lw_instruction *user)
{
    return user->opcode == LW_OP_SIGN_EXTEND && user->type == LW_I64;
}

static bool is_profitable(const widening *self, const lw_recurrence *induction)
{
    const lw_instruction *phi = induction->phi;
    if (induction->increment->type != LW_I32 || induction->increment->opcode != LW_OP_ADD ||
        !(induction->increment->flags & LW_NO_SIGNED_WRAP) || !induction->constant_step)
        return false;
    for (unsigned i = 0; i < lw_use_count(&self->users, phi); i++)
        if (is_extension(lw_user(&self->users, phi, i)))
            return true;
    return false;
}

static lw_value *extend_in_preheader(widening *self, lw_value *invariant)
{
    lw_move_before(&self->builder, self->loop->preheader->last);
    return lw_build_resize(&self->builder, LW_I64, invariant, true);
}

/* Extending both sides keeps every order, the unsigned one too. */
static bool is_invariant_comparison(const widening *self, const lw_instruction *user)
{
    if (user->opcode != LW_OP_COMPARE)
        return false;
    const lw_block *definition_block = lw_operand(user, 1)->block;
    return !definition_block || (definition_block != self->loop->header &&
                                 lw_dominates(definition_block, self->loop->header));
}

static void replace_narrow(widening *self, lw_instruction *narrow, lw_instruction *wide)
{
    for (unsigned i = 0; i < lw_use_count(&self->users, narrow); i++) {
        lw_instruction *user = lw_user(&self->users, narrow, i);
        if (is_extension(user)) {
            lw_replace(user, wide);
        } else if (is_invariant_comparison(self, user) && lw_operand(user, 0) == narrow) {
            lw_set_operand(user, 1, extend_in_preheader(self, lw_operand(user, 1)));
            lw_set_operand(user, 0, wide);
        }
    }
    lw_move_after(&self->builder, wide);
    lw_replace(narrow, lw_build_resize(&self->builder, LW_I32, wide, true));
}

static void widen_induction(widening *self, const lw_recurrence *induction)
{
    const lw_loop *loop = self->loop;
    lw_instruction *phi = induction->phi, *next = induction->increment;
    lw_instruction *wide = lw_add_phi(loop->header, LW_I64);
    wide->name = "wide";
    lw_set_phi_operand(wide, loop->preheader,
                       extend_in_preheader(self, lw_phi_operand(phi, loop->preheader)));
    lw_value *step = extend_in_preheader(self, induction->step);
    lw_move_after(&self->builder, next);
    lw_value *wide_next = lw_build_add(&self->builder, wide, step);
    lw_set_phi_operand(wide, loop->latch, wide_next);
    replace_narrow(self, next, wide_next);
    replace_narrow(self, phi, wide);
}

static bool widen_counters(lw_function *function, lw_pass_context *context)
{
    lw_require_loops(function);
    if (!function->loops.count || !lw_has_one_lane(lw_get_layout(function, context)))
        return false;
    widening self = {lw_builder_for(function), lw_find_users(function, context->scratch), nullptr};
    LW_DEFER_BUILDER_CLEAR(&self.builder);
    bool changed = false;
    for (uint32_t i = 0; i < function->loops.count; i++) {
        self.loop = function->loops.items[i];
        lw_for_each_phi (phi, self.loop->header) {
            lw_recurrence induction;
            if (!self.loop->is_innermost || !lw_match_induction(phi, &induction) ||
                !is_profitable(&self, &induction))
                continue;
            widen_induction(&self, &induction);
            changed = true;
        }
    }
    return changed;
}

const lw_pass lw_widen_counters_pass = {
    .name = "widen_counters",
    .summary = "induction variable widening: to i64, in scalar kernels",
    .run = widen_counters,
    .needs = LW_FORM_REDUCIBLE | LW_FORM_SIMPLE_LOOPS,
};
