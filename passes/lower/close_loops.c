/* Loop-closed SSA (LCSSA): gives each live-out value a phi in an exit block. Lanes may leave a loop
 * in different iterations, so a value that is uniform inside it needs a separate SSA value, in a
 * per-lane register, outside.
 *
 *   loop:                              loop:
 *     %next = add i32 %i, 1              %next = add i32 %i, 1
 *     branch %again, loop, done   =>     branch %again, loop, done
 *   done:                              done:
 *     return %next                       %last = phi i32 [loop: %next]
 *                                        return %last
 *
 * Loops are processed innermost first, because a new phi may be live out of the parent loop. */
#include "ir/ssa.h"
#include "passes/passes.h"

typedef struct {
    lw_instruction *user;
    unsigned index;
} use;

typedef LW_LIST(use) use_list;

typedef struct {
    lw_function *function;
    lw_arena *arena;
    lw_ssa ssa;
    lw_block_list *exits;           /* by loop */
    const lw_loop **exited_loops;   /* by block: the loop left by its nearest dominating exit */
    lw_block **dominating_exits;    /* by block: that exit */
    lw_instruction **last_phi;      /* by value */
    lw_variable **variables;        /* by value */
    lw_value_list speculative_phis; /* phis that may remain unused */
} lcssa_state;

/* Collects the out-of-loop uses of values defined in the deepest loops that have any. Returns that
 * loop depth, or 0 if there are none. */
static uint32_t find_live_out_uses(const lw_function *function, lw_arena *arena,
                                   use_list *live_out_uses)
{
    uint32_t depth = 0;
    lw_for_each_block (block, function)
        lw_for_each_instruction (user, block)
            for (unsigned index = 0; index < user->operand_count; index++) {
                const lw_block *definition_block = lw_operand(user, index)->block;
                if (!definition_block || !definition_block->loop ||
                    definition_block->loop->depth < depth ||
                    lw_loop_contains(definition_block->loop, lw_block_of_use(user, index)))
                    continue;
                if (definition_block->loop->depth > depth)
                    live_out_uses->count = 0;
                depth = definition_block->loop->depth;
                lw_list_push(arena, live_out_uses, (use){user, index});
            }
    return depth;
}

/* Finds the exit blocks of the loops at `depth`. Exits are dedicated: all their predecessors are in
 * the loop. */
static void find_exits(lcssa_state *self, uint32_t depth)
{
    for (uint32_t position = 1; position < self->function->order.count; position++) {
        lw_block *block = self->function->order.items[position];
        const lw_loop *loop = block->predecessors.items[0]->loop;
        while (loop && loop->depth > depth)
            loop = loop->parent;

        if (loop && loop->depth == depth && !lw_loop_contains(loop, block)) {
            lw_list_push(self->arena, &self->exits[loop->index], block);
            self->exited_loops[block->id] = loop;
            self->dominating_exits[block->id] = block;
        } else {
            self->exited_loops[block->id] = self->exited_loops[block->dominator->id];
            self->dominating_exits[block->id] = self->dominating_exits[block->dominator->id];
        }
    }
}

static lw_instruction *get_exit_phi(lcssa_state *self, lw_value *value, lw_block *exit)
{
    lw_instruction **phi = &self->last_phi[value->id];
    if (*phi && (*phi)->block == exit)
        return *phi;
    *phi = lw_add_phi(exit, value->type);
    (*phi)->name = value->name;
    for (unsigned index = 0; index < exit->predecessors.count; index++)
        lw_set_operand(*phi, index, value);
    return *phi;
}

/* Returns the SSA variable that merges the exit phis of `value`. */
static lw_variable *get_ssa_variable(lcssa_state *self, lw_value *value)
{
    lw_variable **variable = &self->variables[value->id];
    if (*variable)
        return *variable;
    *variable = lw_ssa_add_variable(&self->ssa, value->type, value->name);
    const lw_block_list *exits = &self->exits[value->block->loop->index];
    for (unsigned index = 0; index < exits->count; index++) {
        if (!lw_dominates(value->block, exits->items[index]))
            continue;
        lw_instruction *phi = get_exit_phi(self, value, exits->items[index]);
        lw_ssa_define(&self->ssa, *variable, phi->block, phi);
        lw_list_push(self->arena, &self->speculative_phis, phi);
    }
    return *variable;
}

static void rewrite_use(lcssa_state *self, use live_out)
{
    lw_value *value = lw_operand(live_out.user, live_out.index);
    lw_block *block = lw_block_of_use(live_out.user, live_out.index);
    lw_value *exit_value =
        self->exited_loops[block->id] == value->block->loop
            ? get_exit_phi(self, value, self->dominating_exits[block->id])
            : lw_ssa_get_value_at_end(&self->ssa, get_ssa_variable(self, value), block);
    lw_set_operand(live_out.user, live_out.index, exit_value);
}

static void remove_unused_phis(lcssa_state *self)
{
    lw_users users = lw_find_users(self->function, self->arena);
    for (unsigned index = 0; index < self->speculative_phis.count; index++)
        if (!lw_use_count(&users, self->speculative_phis.items[index]))
            lw_remove(self->speculative_phis.items[index]);
}

/* Scalarised IR has no vector phis, so a vector is live out as its elements. */
static bool scalarise_live_out_vectors(lw_function *function, const use_list *live_out_uses)
{
    bool changed = false;
    g_auto(lw_builder) builder = lw_builder_for(function);
    for (const use *live_out = live_out_uses->items;
         live_out < live_out_uses->items + live_out_uses->count; live_out++) {
        lw_value *vector = lw_operand(live_out->user, live_out->index);
        if (!lw_is_vector(vector->type))
            continue;
        changed = true;
        lw_move_after(&builder, vector);
        if (live_out->user->opcode == LW_OP_EXTRACT) {
            lw_replace(live_out->user,
                       lw_build_extract(&builder, vector, lw_operand(live_out->user, 1)));
            continue;
        }
        /* Bypasses the builder, which would fold this back to the original vector. */
        unsigned count = lw_element_count(vector->type);
        lw_instruction *rebuilt = lw_new_instruction(function, LW_OP_VECTOR, vector->type, count);
        for (unsigned index = 0; index < count; index++)
            lw_set_operand(rebuilt, index, lw_build_element(&builder, vector, index));
        lw_insert(rebuilt, live_out->user->block, live_out->user);
        lw_set_operand(live_out->user, live_out->index, rebuilt);
    }
    return changed;
}

/* Instruction selection matches a widening multiply by its extended operands. So the i32 sources
 * become the live-out values, and their extensions are rematerialised at the use. */
static bool rematerialise_factor_extensions(lw_function *function, const use_list *live_out_uses)
{
    bool changed = false;
    for (const use *live_out = live_out_uses->items;
         live_out < live_out_uses->items + live_out_uses->count; live_out++) {
        const lw_value *factor = lw_operand(live_out->user, live_out->index);
        if (live_out->user->opcode != LW_OP_MULTIPLY || factor->type != LW_I64 ||
            (factor->opcode != LW_OP_SIGN_EXTEND && factor->opcode != LW_OP_ZERO_EXTEND))
            continue;
        lw_instruction *extension = lw_new_instruction(function, factor->opcode, LW_I64, 1);
        extension->location = factor->location;
        lw_set_operand(extension, 0, lw_operand(factor, 0));
        lw_insert(extension, live_out->user->block, live_out->user);
        lw_set_operand(live_out->user, live_out->index, extension);
        changed = true;
    }
    return changed;
}

static bool close_deepest_loops(lw_function *function)
{
    g_auto(lw_arena) arena = {};
    use_list live_out_uses = {};
    uint32_t depth = find_live_out_uses(function, &arena, &live_out_uses);
    if (!depth)
        return false;
    if (rematerialise_factor_extensions(function, &live_out_uses))
        return true;
    if (function->is_kernel && function->plan.layout != LW_LAYOUT_ELEMENTS &&
        function->forms & LW_FORM_SCALAR && scalarise_live_out_vectors(function, &live_out_uses))
        return true;

    lcssa_state self = {.function = function,
                        .arena = &arena,
                        .ssa = {.function = function, .arena = &arena},
                        .exits = lw_arena_new(&arena, lw_block_list, function->loops.count),
                        .exited_loops =
                            lw_arena_new(&arena, const lw_loop *, function->block_count),
                        .dominating_exits = lw_arena_new(&arena, lw_block *, function->block_count),
                        .last_phi = lw_arena_new(&arena, lw_instruction *, function->value_count),
                        .variables = lw_arena_new(&arena, lw_variable *, function->value_count)};
    find_exits(&self, depth);
    for (unsigned index = 0; index < live_out_uses.count; index++)
        rewrite_use(&self, live_out_uses.items[index]);
    if (self.speculative_phis.count) {
        lw_ssa_finish(&self.ssa);
        remove_unused_phis(&self);
    }
    return true;
}

static bool close_loops(lw_function *function, lw_pass_context *)
{
    bool changed = lw_remove_unreachable_blocks(function);
    lw_require_loops(function);
    while (function->loops.count && close_deepest_loops(function))
        changed = true;
    return changed;
}

const lw_pass lw_close_loops_pass = {
    .name = "close_loops",
    .summary = "loop-closed SSA (LCSSA): add phis in exit blocks for values that leave a loop",
    .run = close_loops,
    .needs = LW_FORM_REDUCIBLE | LW_FORM_SIMPLE_LOOPS,
    .makes = LW_FORM_CLOSED_LOOPS,
};
