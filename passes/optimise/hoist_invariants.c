/* Loop-invariant code motion (LICM), limited by register pressure, and scalar promotion: a memory
 * location that a loop stores to, and that nothing else in the loop may clobber, is kept in a
 * register. Its stores sink to the exits, unless another access in the loop may read it. A location
 * that only one conditional store may clobber is reloaded after that store instead of in every
 * iteration.
 *
 *   loop:                                 %step = multiply i32 %a, %b
 *     %step = multiply i32 %a, %b         %start = load i32 %total
 *     %old = load i32 %total          =>  loop:
 *     %new = add i32 %old, %step            %old = phi i32 [entry: %start], [loop: %new]
 *     store i32 %total, %new                %new = add i32 %old, %step
 *     branch %more, loop, done              branch %more, loop, done
 *   done:                                 done:
 *                                           store i32 %total, %new
 */
#include "ir/analysis/aliases.h"
#include "ir/ssa.h"
#include "passes/passes.h"

enum {
    MAX_HOIST_DEPTH = 8,    /* the number of loops that one value is hoisted out of */
    MAX_LOOP_ACCESSES = 96, /* compared pairwise; beyond that, only by alias class */
};

typedef struct {
    const lw_block *last_guaranteed; /* it and its dominators run in every iteration */
    lw_block_list exits;
    int32_t pressure; /* dwords live throughout the loop: its phis and the hoisted values */
} loop_info;

typedef struct {
    lw_function *function;
    lw_arena *scratch;
    lw_aliases aliases;
    loop_info *loops;             /* by index */
    int32_t max_pressure;         /* in dwords, for each loop */
    uint32_t *remaining_uses;     /* by id: uses not yet hoisted; null if registers are unlimited */
    const lw_loop **hoisted_from; /* by id: the outermost loop that it was hoisted out of */
    bool changed;
} hoister;

static int32_t count_dwords(const lw_value *value)
{
    return lw_element_count(value->type) * (lw_element_bits(value->type) > 32 ? 2 : 1);
}

/* A null `target` means a call, which counts as an exit because it may not return. */
static void record_exit(hoister *state, lw_block *block, lw_block *target)
{
    for (const lw_loop *loop = block->loop; loop && !(target && lw_loop_contains(loop, target));
         loop = loop->parent) {
        loop_info *info = &state->loops[loop->index];
        while (!lw_dominates(info->last_guaranteed, block))
            info->last_guaranteed = info->last_guaranteed->dominator;
        if (target && target->predecessors.items[0] == block &&
            !(info->exits.count && lw_list_last(&info->exits) == target))
            lw_list_push(state->scratch, &info->exits, target);
    }
}

static void analyse_loops(hoister *state)
{
    const lw_function *function = state->function;
    for (unsigned i = 0; i < function->loops.count; i++) {
        state->loops[i].last_guaranteed = function->loops.items[i]->latch;
        lw_for_each_phi (phi, function->loops.items[i]->header)
            state->loops[i].pressure += count_dwords(phi);
    }
    lw_for_each_block (block, function)
        for (unsigned i = 0; i < block->successors.count; i++)
            record_exit(state, block, block->successors.items[i]);
    for (unsigned i = 0; i < state->aliases.accesses.count; i++) {
        const lw_instruction *call = state->aliases.accesses.items[i].instruction;
        if (call->opcode == LW_OP_CALL && call->block->loop) {
            record_exit(state, call->block, nullptr);
            for (const lw_loop *loop = call->block->loop; loop; loop = loop->parent)
                if (state->loops[loop->index].last_guaranteed == call->block)
                    state->loops[loop->index].last_guaranteed = call->block->dominator;
        }
    }
}

static void count_uses(hoister *state)
{
    state->remaining_uses = lw_arena_new(state->scratch, uint32_t, state->function->value_count);
    lw_for_each_block (block, state->function)
        lw_for_each_instruction (user, block)
            for (unsigned i = 0; i < user->operand_count; i++)
                state->remaining_uses[lw_operand(user, i)->id]++;
}

static bool is_defined_outside(const lw_loop *loop, const lw_value *value)
{
    return !value->block || !lw_loop_contains(loop, value->block);
}

/* A constant offset folds into an addressing mode, so it is hoisted only together with a user. */
static bool is_displacement(const lw_value *value)
{
    return value->opcode == LW_OP_OFFSET && lw_is_constant(lw_operand(value, 1));
}

static bool has_invariant_operands(const lw_loop *loop, const lw_instruction *instruction)
{
    for (unsigned i = 0; i < instruction->operand_count; i++) {
        const lw_value *operand = lw_operand(instruction, i);
        if (!is_defined_outside(loop, is_displacement(operand) ? lw_operand(operand, 0) : operand))
            return false;
    }
    return true;
}

static bool is_guaranteed_to_execute(const hoister *state, const lw_loop *loop,
                                     const lw_block *block)
{
    return lw_dominates(block, state->loops[loop->index].last_guaranteed);
}

typedef struct {
    lw_access *begin, *end;
} access_range;

static access_range get_loop_accesses(const hoister *state, const lw_loop *loop)
{
    const lw_aliases *aliases = &state->aliases;
    return (access_range){aliases->accesses.items + aliases->first_access[loop->first],
                          aliases->accesses.items + aliases->first_access[loop->last + 1]};
}

/* `block` is where the load is after being hoisted out of the inner loops. */
static bool can_hoist_load(const hoister *state, const lw_loop *loop, const lw_access *load,
                           const lw_block *block)
{
    if (!is_guaranteed_to_execute(state, loop, block) &&
        !lw_is_safe_to_speculate(state->function, load))
        return false;
    if (!(state->aliases.loop_writes[loop->index] & load->reads))
        return true;
    access_range range = get_loop_accesses(state, loop);
    if (range.end - range.begin > MAX_LOOP_ACCESSES)
        return false;
    for (const lw_access *other = range.begin; other < range.end; other++)
        if (lw_may_clobber(other, load))
            return false;
    return true;
}

/* The result is live throughout the loop, but ends the live ranges of operands that were hoisted
 * only for it. Expensive instructions are hoisted regardless, since even a spill is cheaper. */
static bool reserve_registers(hoister *state, const lw_loop *loop, const lw_instruction *value)
{
    if (!state->remaining_uses)
        return true;
    int32_t pressure_increase = count_dwords(value),
            *pressure = &state->loops[loop->index].pressure;
    for (unsigned i = 0; i < value->operand_count; i++) {
        const lw_value *operand = lw_operand(value, i);
        const lw_loop *outermost = state->hoisted_from[operand->id];
        if (outermost && lw_loop_contains(outermost, loop->header) &&
            state->remaining_uses[operand->id] == 1)
            pressure_increase -= count_dwords(operand);
    }
    if (pressure_increase > 0 && *pressure + pressure_increase > state->max_pressure &&
        !lw_has_property(value, LW_COSTLY))
        return false;
    *pressure += pressure_increase;
    return true;
}

static void hoist_instruction(hoister *state, lw_instruction *instruction, const lw_access *load)
{
    const lw_loop *outermost = nullptr, *loop = instruction->block->loop;
    for (unsigned level = 0; loop && level < MAX_HOIST_DEPTH; level++, loop = loop->parent) {
        const lw_block *block = outermost ? outermost->preheader : instruction->block;
        if (!has_invariant_operands(loop, instruction) ||
            (load && !can_hoist_load(state, loop, load, block)) ||
            !reserve_registers(state, loop, instruction))
            break;
        outermost = loop;
    }
    if (!outermost)
        return;
    for (unsigned i = 0; i < instruction->operand_count; i++) {
        lw_value *operand = lw_operand(instruction, i);
        if (!is_defined_outside(outermost, operand))
            lw_insert(operand, outermost->preheader, outermost->preheader->last);
        if (state->remaining_uses)
            state->remaining_uses[operand->id]--;
    }
    lw_insert(instruction, outermost->preheader, outermost->preheader->last);
    state->hoisted_from[instruction->id] = outermost;
    state->changed = true;
}

static void hoist_from_block(hoister *state, const lw_block *block)
{
    const lw_access *next_access =
        state->aliases.accesses.items + state->aliases.first_access[block->position];
    lw_for_each_instruction (instruction, block) {
        const lw_access *access = lw_has_property(instruction, LW_READS_MEMORY | LW_WRITES_MEMORY)
                                      ? next_access++
                                      : nullptr;
        if (access ? access->base && instruction->opcode == LW_OP_LOAD
                   : lw_has_property(instruction, LW_PURE) && !is_displacement(instruction))
            hoist_instruction(state, instruction, access);
    }
}

static lw_type get_access_type(const lw_access *access)
{
    const lw_instruction *instruction = access->instruction;
    return (instruction->opcode == LW_OP_LOAD ? instruction : lw_operand(instruction, 1))->type;
}

typedef enum {
    PROMOTE_NOTHING,
    PROMOTE_LOADS,
    PROMOTE_LOADS_AND_STORES
} promotion_kind;

/* A conditional store must not be speculated to memory that other work-items can observe. */
static promotion_kind choose_promotion(const hoister *state, const lw_loop *loop,
                                       const lw_access *store)
{
    if (!store->base || !store->instruction->block || store->instruction->opcode != LW_OP_STORE ||
        !is_defined_outside(loop, store->base))
        return PROMOTE_NOTHING;
    bool is_safe_to_speculate =
        store->base->opcode == LW_OP_STACK_SLOT && lw_is_safe_to_speculate(state->function, store);
    if (!is_safe_to_speculate && !is_guaranteed_to_execute(state, loop, store->instruction->block))
        return PROMOTE_NOTHING;
    bool is_loaded = false, may_be_read = false;
    access_range range = get_loop_accesses(state, loop);
    for (const lw_access *other = range.begin; other < range.end; other++) {
        if (!other->instruction->block)
            continue;
        bool is_same = lw_must_alias(other, store);
        if (is_same ? get_access_type(other) != get_access_type(store)
                    : lw_may_clobber(other, store))
            return PROMOTE_NOTHING;
        is_loaded |= is_same && other->instruction->opcode == LW_OP_LOAD;
        may_be_read |= !is_same && lw_may_read(other, store);
    }
    return !may_be_read ? PROMOTE_LOADS_AND_STORES : is_loaded ? PROMOTE_LOADS : PROMOTE_NOTHING;
}

static void promote_location(hoister *state, const lw_loop *loop, const lw_access *store,
                             promotion_kind promotion, lw_ssa *ssa)
{
    g_auto(lw_builder) builder = lw_builder_for(state->function);
    lw_type type = get_access_type(store);
    unsigned alignment = store->instruction->immediate.memory.alignment;
    lw_variable *variable = lw_ssa_add_variable(ssa, type, nullptr);
    lw_move_before(&builder, loop->preheader->last);
    builder.location = store->instruction->location;
    lw_value *pointer = lw_build_constant_offset(&builder, store->base, store->offset);
    lw_ssa_define(ssa, variable, loop->preheader,
                  lw_build_load(&builder, type, pointer, alignment));

    access_range range = get_loop_accesses(state, loop);
    for (const lw_access *access = range.begin; access < range.end; access++) {
        lw_instruction *instruction = access->instruction;
        if (is_defined_outside(loop, instruction) || !lw_must_alias(access, store))
            continue;
        if (instruction->opcode == LW_OP_LOAD) {
            lw_replace(instruction, lw_ssa_get_current_value(ssa, variable, instruction->block));
        } else {
            lw_ssa_define(ssa, variable, instruction->block, lw_operand(instruction, 1));
            if (promotion == PROMOTE_LOADS_AND_STORES)
                lw_remove(instruction);
        }
    }

    const lw_block_list *exits = &state->loops[loop->index].exits;
    for (unsigned i = 0; promotion == PROMOTE_LOADS_AND_STORES && i < exits->count; i++) {
        lw_move_before(&builder, lw_first_after_phis(exits->items[i]));
        lw_build_store(&builder, pointer, lw_ssa_get_value_at_start(ssa, variable, exits->items[i]),
                       alignment);
    }
    state->changed = true;
}

/* Returns the only store that may clobber the invariant `load`, if it is conditional; or else
 * null. */
static lw_instruction *find_conditional_clobber(const hoister *state, const lw_loop *loop,
                                                const lw_access *load)
{
    const lw_instruction *instruction = load->instruction;
    if (!load->base || !instruction->block || instruction->opcode != LW_OP_LOAD ||
        instruction->block->loop != loop || !is_defined_outside(loop, load->base) ||
        !is_guaranteed_to_execute(state, loop, instruction->block))
        return nullptr;
    lw_instruction *clobber = nullptr;
    access_range range = get_loop_accesses(state, loop);
    for (const lw_access *other = range.begin; other < range.end; other++) {
        if (!other->instruction->block || !lw_may_clobber(other, load))
            continue;
        const lw_block *block = other->instruction->block;
        if (clobber || other->instruction->opcode != LW_OP_STORE || block->loop != loop ||
            lw_dominates(block, loop->latch))
            return nullptr;
        clobber = other->instruction;
    }
    return clobber;
}

/* Loads in the preheader, and again only after `clobber`. Loop bounds often qualify. */
static void reload_after_clobber(hoister *state, const lw_loop *loop, const lw_access *load,
                                 lw_instruction *clobber, lw_ssa *ssa)
{
    g_auto(lw_builder) builder = lw_builder_for(state->function);
    lw_instruction *old = load->instruction;
    unsigned alignment = old->immediate.memory.alignment;
    lw_variable *variable = lw_ssa_add_variable(ssa, old->type, nullptr);
    lw_move_before(&builder, loop->preheader->last);
    lw_value *pointer = lw_build_constant_offset(&builder, load->base, load->offset);
    lw_ssa_define(ssa, variable, loop->preheader,
                  lw_build_load(&builder, old->type, pointer, alignment));
    lw_move_after(&builder, clobber);
    lw_ssa_define(ssa, variable, clobber->block,
                  lw_build_load(&builder, old->type, pointer, alignment));
    lw_replace(old, lw_ssa_get_value_at_start(ssa, variable, old->block));
    state->changed = true;
}

/* Outer loops first, so that the accesses inserted around a loop are never inside one that is still
 * to be visited. */
static void promote_locations(hoister *state, bool allows_reloads)
{
    lw_ssa ssa = {.function = state->function, .arena = state->scratch};
    for (unsigned i = 0; i < state->function->loops.count; i++) {
        const lw_loop *loop = state->function->loops.items[i];
        access_range range = get_loop_accesses(state, loop);
        if (range.end - range.begin > MAX_LOOP_ACCESSES || !state->loops[i].exits.count)
            continue;
        for (const lw_access *access = range.begin; access < range.end; access++) {
            promotion_kind promotion = choose_promotion(state, loop, access);
            if (promotion != PROMOTE_NOTHING)
                promote_location(state, loop, access, promotion, &ssa);
        }
        for (const lw_access *access = range.begin;
             allows_reloads && loop->is_innermost && access < range.end; access++) {
            lw_instruction *clobber = find_conditional_clobber(state, loop, access);
            if (clobber)
                reload_after_clobber(state, loop, access, clobber, &ssa);
        }
    }
    lw_ssa_finish(&ssa);
}

static bool hoist_invariants(lw_function *function, lw_pass_context *context)
{
    hoister state = {.function = function, .scratch = context->scratch};
    state.changed = lw_remove_unreachable_blocks(function);
    lw_require_loops(function);
    if (!function->loops.count)
        return state.changed;
    state.aliases = lw_find_aliases(function, state.scratch);
    state.loops = lw_arena_new(state.scratch, loop_info, function->loops.count);
    state.hoisted_from = lw_arena_new(state.scratch, const lw_loop *, function->value_count);
    analyse_loops(&state);
    /* The remaining third is for the loop's temporaries and for values that are live across it. */
    state.max_pressure = context->capabilities->registers * 2 / 3;
    if (context->capabilities->registers)
        count_uses(&state);

    for (unsigned i = 0; i < function->order.count; i++)
        if (function->order.items[i]->loop)
            hoist_from_block(&state, function->order.items[i]);
    /* In a vectorised kernel, a masked reload would make a uniform value varying. */
    promote_locations(&state, !context->capabilities->lanes.count);
    return state.changed;
}

const lw_pass lw_hoist_invariants_pass = {
    .name = "hoist_invariants",
    .summary = "loop-invariant code motion (LICM) and scalar promotion",
    .run = hoist_invariants,
    .needs = LW_FORM_SIMPLE_LOOPS,
    .breaks = LW_FORM_CLOSED_LOOPS | LW_FORM_SCALAR,
};
