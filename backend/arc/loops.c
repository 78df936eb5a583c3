/* Computes the trip count of each innermost loop in its preheader, for zero-overhead loops. An
 * induction variable that only the exit condition uses then becomes dead.
 *
 *   branch (0 < %n), before, done
 *   loop:  %next = add i32 %i, 1; branch (%next < %n), loop, done     trip count %n */
#include "backend/arc/function.h"
#include "ir/analysis/induction.h"
#include "ir/bits.h"

#include <lanewise/builder.h>

enum {
    MAX_GUARD_DEPTH = 12
};

static bool has_calls(const lw_arc_function *function, const lw_loop *loop)
{
    for (unsigned i = loop->first; i <= loop->last; i++)
        lw_for_each_instruction (instruction, function->source->order.items[i])
            if (instruction->opcode == LW_OP_CALL || lw_arc_get_libcall_name(function, instruction))
                return true;
    return false;
}

static bool match_exit_condition(const lw_loop *loop, const lw_block *block,
                                 lw_exit_condition *exit)
{
    return lw_match_exit_condition(loop, block, exit) &&
           exit->induction.increment->opcode != LW_OP_SUBTRACT &&
           (exit->bound->type == LW_I32 || lw_is_pointer(exit->bound->type));
}

static bool has_no_wrap_flag(const lw_exit_condition *exit)
{
    if (lw_is_pointer(exit->induction.increment->type))
        return true;
    if (exit->condition & LW_UNSIGNED)
        return exit->induction.constant_step > 0 &&
               exit->induction.increment->flags & LW_NO_UNSIGNED_WRAP;
    return exit->induction.increment->flags & LW_NO_SIGNED_WRAP;
}

/* Returns true if incrementing any value that satisfies the condition cannot overflow. */
static bool bound_prevents_wrap(const lw_exit_condition *exit)
{
    int64_t overshoot = ABS(exit->induction.constant_step) - !(exit->condition & LW_EQUAL);
    bool is_unsigned = exit->condition & LW_UNSIGNED;
    if (!overshoot || exit->condition == LW_NOT_EQUAL)
        return !overshoot;
    if (!lw_is_constant(exit->bound))
        return is_unsigned && exit->induction.constant_step > 0 &&
               lw_known_zeros(exit->bound) >> 31 & 1;
    int64_t bound =
        is_unsigned ? (int64_t)exit->bound->immediate.bits : lw_signed_constant(exit->bound);
    int64_t final_value = exit->induction.constant_step > 0 ? bound + overshoot : bound - overshoot;
    return is_unsigned ? final_value >= 0 && final_value <= UINT32_MAX
                       : lw_fits_signed(final_value, 32);
}

static bool is_same_comparison(const lw_value *guard_condition, bool is_true,
                               const lw_value *expected)
{
    if (guard_condition->opcode != LW_OP_COMPARE || expected->opcode != LW_OP_COMPARE)
        return false;
    lw_condition condition = guard_condition->immediate.condition;
    condition = is_true ? condition : lw_invert_condition(LW_OP_COMPARE, condition);
    for (unsigned index = 0; index < 2; index++, condition = lw_swap_condition(condition))
        if (condition == expected->immediate.condition &&
            lw_operand(guard_condition, index) == lw_operand(expected, 0) &&
            lw_operand(guard_condition, !index) == lw_operand(expected, 1))
            return true;
    return false;
}

static bool is_implied_by_guard(const lw_block *block, const lw_value *condition)
{
    for (unsigned i = 0; block && i < MAX_GUARD_DEPTH; i++, block = block->dominator) {
        const lw_block *guard =
            block->predecessors.count == 1 ? block->predecessors.items[0] : nullptr;
        if (guard && guard->last->opcode == LW_OP_BRANCH &&
            is_same_comparison(lw_operand(guard->last, 0), guard->successors.items[0] == block,
                               condition))
            return true;
    }
    return lw_is_constant_bits(condition, 1);
}

static lw_value *convert_to_integer(lw_builder *builder, lw_value *value)
{
    return lw_is_pointer(value->type) ? lw_build_pointer_to_integer(builder, LW_I32, value) : value;
}

/* Builds the number of induction values that satisfy the loop condition, given that `first` does.
 */
static lw_value *build_guarded_trip_count(lw_builder *builder, const lw_exit_condition *exit,
                                          lw_value *first)
{
    lw_value *start = convert_to_integer(builder, first),
             *end = convert_to_integer(builder, exit->bound);
    lw_value *distance = exit->induction.constant_step > 0 ? lw_build_subtract(builder, end, start)
                                                           : lw_build_subtract(builder, start, end);
    bool is_exact = exit->condition == LW_NOT_EQUAL;
    if (!is_exact && !(exit->condition & LW_EQUAL))
        distance = lw_build_with_constant(builder, LW_OP_SUBTRACT, distance, 1);
    lw_value *step_count = lw_build_with_constant(builder, LW_OP_DIVIDE_UNSIGNED, distance,
                                                  ABS(exit->induction.constant_step));
    return lw_build_with_constant(builder, LW_OP_ADD, step_count, !is_exact);
}

static lw_value *build_trip_count(lw_builder *builder, const lw_loop *loop,
                                  const lw_exit_condition *exit)
{
    bool is_no_wrap = !exit->compares_phi && has_no_wrap_flag(exit);
    if ((exit->condition != LW_NOT_EQUAL &&
         (exit->condition & LW_NOT_EQUAL) !=
             (exit->induction.constant_step > 0 ? LW_LESS : LW_GREATER)) ||
        !(is_no_wrap || bound_prevents_wrap(exit)) ||
        (exit->compares_phi && lw_is_pointer(exit->induction.phi->type)))
        return nullptr;

    /* The first iteration is unconditional, as if the preceding induction value had satisfied the
     * condition. */
    lw_move_before(builder, loop->preheader->last);
    lw_value *first = lw_phi_operand(exit->induction.phi, loop->preheader);
    if (exit->compares_phi)
        first =
            lw_build_with_constant(builder, LW_OP_SUBTRACT, first, exit->induction.constant_step);
    lw_value *is_entered = lw_build_compare(builder, exit->condition, first, exit->bound);
    if (is_implied_by_guard(loop->preheader, is_entered))
        return build_guarded_trip_count(builder, exit, first);
    if (!is_no_wrap || exit->condition == LW_NOT_EQUAL)
        return nullptr;
    return lw_build_select(builder, is_entered, build_guarded_trip_count(builder, exit, first),
                           lw_constant(builder->function, LW_I32, 1));
}

void lw_arc_compute_trip_counts(lw_arc_function *function)
{
    lw_function *source = function->source;
    function->loops = lw_arena_new(&function->arena, lw_arc_counted_loop, source->loops.count);
    g_auto(lw_builder) builder = lw_builder_for(source);
    for (unsigned i = 0; i < source->loops.count; i++) {
        const lw_loop *loop = source->loops.items[i];
        if (!loop->is_innermost || !loop->preheader || !loop->latch || has_calls(function, loop))
            continue;
        lw_block *block = loop->latch;
        if (block->last->opcode == LW_OP_JUMP && block->predecessors.count == 1)
            block = block->predecessors.items[0];
        lw_exit_condition exit;
        if (match_exit_condition(loop, block, &exit))
            function->loops[i] =
                (lw_arc_counted_loop){build_trip_count(&builder, loop, &exit), block};
    }
}
