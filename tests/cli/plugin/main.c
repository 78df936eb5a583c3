/* A plugin of deliberately faulty passes, for the tests of the tools that find such faults. */
#include <lanewise/lanewise.h>

#include <signal.h>
#include <unistd.h>

static bool is_upper_bound(const lw_value *value)
{
    return value->opcode == LW_OP_COMPARE && value->immediate.condition == LW_LESS &&
           lw_is_constant(lw_operand(value, 1));
}

/* Takes `x < C + 1` to imply `x < C`. */
static lw_value *fold_implied_bound(lw_builder *builder, lw_instruction *compare, void *)
{
    const lw_block_list *predecessors = &compare->block->predecessors;
    if (!is_upper_bound(compare) || predecessors->count != 1 ||
        predecessors->items[0]->last->opcode != LW_OP_BRANCH)
        return nullptr;
    const lw_value *guard = lw_operand(predecessors->items[0]->last, 0);
    bool is_implied =
        is_upper_bound(guard) && lw_operand(guard, 0) == lw_operand(compare, 0) &&
        lw_signed_constant(lw_operand(guard, 1)) <= lw_signed_constant(lw_operand(compare, 1)) + 1;
    return is_implied ? lw_constant(builder->function, LW_I1, true) : nullptr;
}

static bool fold_implied_bounds(lw_function *function, lw_pass_context *)
{
    return lw_rewrite_each(function, fold_implied_bound, nullptr);
}

/* The other passes fail only on a function with a signed right shift. */
static lw_instruction *find_signed_shift(const lw_function *function)
{
    lw_for_each_block (block, function)
        lw_for_each_instruction (instruction, block)
            if (instruction->opcode == LW_OP_SHIFT_RIGHT_SIGNED)
                return instruction;
    return nullptr;
}

static bool make_shift_unsigned(lw_function *function, lw_pass_context *)
{
    lw_instruction *shift = find_signed_shift(function);
    if (shift)
        shift->opcode = LW_OP_SHIFT_RIGHT;
    return shift != nullptr;
}

static bool remove_used_shift(lw_function *function, lw_pass_context *)
{
    lw_instruction *shift = find_signed_shift(function);
    if (shift)
        lw_remove(shift);
    return shift != nullptr;
}

static bool crash_on_shift(lw_function *function, lw_pass_context *)
{
    if (find_signed_shift(function))
        raise(SIGABRT);
    return false;
}

static bool hang_on_shift(lw_function *function, lw_pass_context *)
{
    while (find_signed_shift(function))
        pause();
    return false;
}

static const lw_pass off_by_one = {.name = "off_by_one", .run = fold_implied_bounds};
static const lw_pass miscompile = {.name = "miscompile", .run = make_shift_unsigned};
static const lw_pass invalidate = {.name = "invalidate", .run = remove_used_shift};
static const lw_pass crash = {.name = "crash", .run = crash_on_shift};
static const lw_pass hang = {.name = "hang", .run = hang_on_shift};

LW_PLUGIN(&off_by_one, &miscompile, &invalidate, &crash, &hang);
