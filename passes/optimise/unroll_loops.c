/* Loop unrolling. Fully unrolls a loop with a constant trip count if the result is small, if that
 * makes the indices of a private array or a constant table constant, or if a pragma requests it.
 * Unrolls partially only by pragma.
 *
 *   loop:                                        %first = load i32 %p
 *     %i = phi i32 [entry: 0], [loop: %next]     %at = offset global* %p, 4
 *     %at = offset global* %p, %i            =>  %second = load i32 %at
 *     %x = load i32 %at
 *     %next = add i32 %i, 4
 *     %more = compare less_signed i32 %next, 8
 *     branch %more, loop, done
 *
 * Each round unrolls the innermost loops that qualify. Their size is then exact when the next round
 * estimates the enclosing loops, and the copies of an inner loop may gain constant trip counts. */
#include "passes/optimise/unroller.h"
#include "passes/passes.h"

/* Sizes are in instructions, not counting those that will fold. */
enum {
    KERNEL_THRESHOLD = 320,
    FUNCTION_THRESHOLD = 48,
    KERNEL_ARRAY_THRESHOLD = 8192,
    FUNCTION_ARRAY_THRESHOLD = 256,
    TABLE_THRESHOLD_DIVISOR =
        4, /* for a table, since unrolling removes only loads from it, and no stores */
    PRAGMA_THRESHOLD = 32768,
    MAX_GROWTH = 200000, /* of one function, beyond GROWTH_FACTOR times its size */
    GROWTH_FACTOR = 8,
    MAX_TRIP_COUNT = 1024,
    MAX_ROUNDS = 8,
};

/* What a value becomes if all its enclosing loops are unrolled. */
typedef enum {
    VARIABLE,
    CONSTANT,
    ARRAY_ADDRESS, /* a constant offset into a stack slot or by-value parameter */
    TABLE_ADDRESS, /* or into a constant global */
} unrolled_kind;

typedef struct {
    uint8_t kind;
    const lw_loop *varies_in; /* the innermost loop whose induction variables it depends on */
} value_info;

typedef struct {
    uint32_t size; /* of one iteration */
    bool indexes_array, indexes_table;
    bool has_unrolled_child;
} loop_info;

typedef struct {
    lw_function *function;
    value_info *values; /* by id */
    loop_info *loops;   /* by index */
} unroll_analysis;

static value_info get_value_info(const unroll_analysis *state, const lw_value *value)
{
    if (lw_is_constant(value))
        return (value_info){CONSTANT, nullptr};
    if (value->opcode == LW_OP_STACK_SLOT ||
        (value->opcode == LW_OP_PARAMETER &&
         state->function->parameters.items[value->immediate.index].by_value_size))
        return (value_info){ARRAY_ADDRESS, nullptr};
    if (value->opcode == LW_OP_ADDRESS && value->immediate.global->space == LW_SPACE_CONSTANT)
        return (value_info){TABLE_ADDRESS, nullptr};
    return state->values[value->id];
}

/* Recognises an induction variable that starts at a constant or at a known address, and has a
 * simple constant step. */
static value_info analyse_phi(const unroll_analysis *state, const lw_instruction *phi)
{
    const lw_loop *loop = phi->block->loop;
    if (!lw_is_loop_header(phi->block) || !loop->preheader || !loop->latch)
        return (value_info){VARIABLE, nullptr};
    const lw_value *next = lw_phi_operand(phi, loop->latch);
    for (unsigned depth = 0; depth < 4 && lw_has_property(next, LW_ELEMENTWISE); depth++) {
        if (next->operand_count > 1 && lw_operand(next, 1) != phi &&
            get_value_info(state, lw_operand(next, 1)).kind != CONSTANT)
            break;
        next = lw_operand(next, 0);
    }
    unrolled_kind start = get_value_info(state, lw_phi_operand(phi, loop->preheader)).kind;
    return (value_info){next == phi ? start : VARIABLE, loop};
}

static value_info analyse_pure_instruction(const unroll_analysis *state,
                                           const lw_instruction *instruction)
{
    value_info result = {instruction->operand_count ? CONSTANT : VARIABLE, nullptr};
    for (unsigned i = 0; i < instruction->operand_count; i++) {
        value_info operand = get_value_info(state, lw_operand(instruction, i));
        if (i == 0 && instruction->opcode == LW_OP_OFFSET)
            result.kind = operand.kind;
        else if (operand.kind != CONSTANT)
            return (value_info){VARIABLE, nullptr};
        if (operand.varies_in &&
            (!result.varies_in || operand.varies_in->depth > result.varies_in->depth))
            result.varies_in = operand.varies_in;
    }
    return result;
}

static value_info analyse_access(unroll_analysis *state, const lw_instruction *access)
{
    value_info address = get_value_info(state, lw_operand(access, 0));
    if (address.varies_in) {
        loop_info *info = &state->loops[address.varies_in->index];
        info->indexes_array |= address.kind == ARRAY_ADDRESS;
        info->indexes_table |= address.kind == TABLE_ADDRESS;
    }
    address.kind = address.kind == TABLE_ADDRESS ? CONSTANT : VARIABLE;
    return address;
}

static void analyse_block(unroll_analysis *state, const lw_block *block)
{
    lw_for_each_instruction (instruction, block) {
        value_info *info = &state->values[instruction->id];
        if (instruction->opcode == LW_OP_PHI)
            *info = analyse_phi(state, instruction);
        else if (lw_has_property(instruction, LW_PURE))
            *info = analyse_pure_instruction(state, instruction);
        else if (instruction->opcode == LW_OP_LOAD || instruction->opcode == LW_OP_STORE)
            *info = analyse_access(state, instruction);

        bool is_free = info->kind != VARIABLE || instruction->opcode == LW_OP_PHI ||
                       instruction->opcode == LW_OP_JUMP;
        /* In a plain function an extracted element usually folds into a shuffle. */
        is_free |= instruction->opcode == LW_OP_EXTRACT && !state->function->is_kernel;
        if (block->loop && !is_free)
            state->loops[block->loop->index].size +=
                state->function->is_kernel ? lw_element_count(instruction->type) : 1;
    }
}

static unroll_analysis analyse_function(lw_function *function, lw_arena *arena)
{
    unroll_analysis state = {function, lw_arena_new(arena, value_info, function->value_count),
                             lw_arena_new(arena, loop_info, function->loops.count)};
    for (unsigned i = 0; i < function->order.count; i++)
        analyse_block(&state, function->order.items[i]);
    return state;
}

static uint32_t get_threshold(const lw_loop *loop, const loop_info *info)
{
    bool is_kernel = loop->header->function->is_kernel;
    uint32_t array_threshold = is_kernel ? KERNEL_ARRAY_THRESHOLD : FUNCTION_ARRAY_THRESHOLD;
    if (loop->header->unroll == LW_UNROLL_FULLY)
        return PRAGMA_THRESHOLD;
    if (info->indexes_array)
        return array_threshold;
    if (!loop->is_innermost)
        return 0;
    return info->indexes_table ? array_threshold / TABLE_THRESHOLD_DIVISOR
                               : (is_kernel ? KERNEL_THRESHOLD : FUNCTION_THRESHOLD);
}

typedef struct {
    const lw_loop *loop;
    lw_trip_count trip_count;
    unsigned factor; /* 0 to unroll fully */
} unroll_plan;

static uint32_t count_instructions(const lw_loop *loop)
{
    uint32_t count = 0;
    for (unsigned i = loop->first; i <= loop->last; i++)
        lw_for_each_instruction (instruction, loop->header->function->order.items[i])
            count++;
    return count;
}

/* `remaining_growth` is the number of instructions that may still be cloned, before folding. */
static unroll_plan plan_unrolling(const lw_loop *loop, const loop_info *info,
                                  uint64_t *remaining_growth)
{
    unsigned hint = loop->header->unroll;
    if (hint == LW_UNROLL_NEVER || !loop->preheader || !loop->latch)
        return (unroll_plan){};
    uint32_t size = MAX(info->size, 1);
    bool has_factor = hint != LW_UNROLL_DEFAULT && hint != LW_UNROLL_FULLY;
    unsigned factor = has_factor ? MIN(hint, PRAGMA_THRESHOLD / size) : 0;
    uint32_t limit =
        has_factor ? MAX_TRIP_COUNT : MIN(get_threshold(loop, info) / size, MAX_TRIP_COUNT);

    /* A loop with a single iteration is unrolled whatever its size. */
    unroll_plan result = {loop, lw_find_trip_count(loop, MAX(limit, 1)), factor};
    if (result.trip_count.exiting && (!has_factor || result.trip_count.count <= factor))
        result.factor = 0;
    else if (factor < 2)
        return (unroll_plan){};

    uint64_t iteration_count = result.factor ? result.factor : result.trip_count.count + 1;
    uint64_t growth = iteration_count * count_instructions(loop);
    if (growth > *remaining_growth)
        return (unroll_plan){};
    *remaining_growth -= growth;
    return result;
}

/* Returns whether it unrolled anything. */
static bool run_unroll_round(lw_function *function, lw_arena *arena, uint64_t *remaining_growth)
{
    unroll_analysis state = analyse_function(function, arena);
    LW_LIST(unroll_plan) plans = {};
    for (unsigned i = function->loops.count; i-- > 0;) {
        const lw_loop *loop = function->loops.items[i];
        loop_info *info = &state.loops[i];
        unroll_plan plan = info->has_unrolled_child ? (unroll_plan){}
                                                    : plan_unrolling(loop, info, remaining_growth);
        if (plan.loop)
            lw_list_push(arena, &plans, plan);
        if (loop->parent) {
            state.loops[loop->parent->index].size += info->size;
            state.loops[loop->parent->index].has_unrolled_child |=
                info->has_unrolled_child || plan.loop;
        }
    }
    if (!plans.count)
        return false;

    g_autoptr(lw_unroller) unroller = lw_unroller_new(function, arena);
    while (plans.count) {
        unroll_plan plan = lw_list_pop(&plans);
        if (plan.factor)
            lw_unroll_partially(unroller, plan.loop, plan.trip_count, plan.factor);
        else
            lw_unroll_fully(unroller, plan.loop, plan.trip_count);
    }
    lw_unroller_finish(unroller);
    return true;
}

static bool unroll_loops(lw_function *function, lw_pass_context *context)
{
    bool changed = false;
    uint64_t remaining_growth = MAX_GROWTH + (uint64_t)GROWTH_FACTOR * function->value_count;
    for (unsigned round = 0; round < MAX_ROUNDS; round++) {
        lw_require_loops(function);
        if (!function->loops.count || function->is_irreducible ||
            !run_unroll_round(function, context->scratch, &remaining_growth))
            break;
        changed = true;
    }
    return changed;
}

const lw_pass lw_unroll_loops_pass = {
    .name = "unroll_loops",
    .summary = "loop unrolling: constant trip counts, and unroll pragmas",
    .run = unroll_loops,
    .needs = LW_FORM_SIMPLE_LOOPS,
    .breaks = LW_LOOP_FORMS | LW_FORM_SCALAR,
};
