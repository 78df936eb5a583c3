/* Points-to and escape analysis of by-value arguments, then a forward dataflow analysis of which
 * may have been written before each use. Both compute monotonically growing sets with a worklist.
 */
#include "passes/lower/argument_uses.h"
#include "ir/bits.h"

static bool derives_pointer(const lw_instruction *instruction)
{
    return instruction->opcode == LW_OP_OFFSET || instruction->opcode == LW_OP_SELECT ||
           instruction->opcode == LW_OP_PHI;
}

static void propagate_targets(lw_argument_uses *analysis, const lw_users *users,
                              lw_value_list *worklist, lw_arena *arena)
{
    while (worklist->count) {
        const lw_value *pointer = lw_list_pop(worklist);
        for (unsigned index = 0; index < lw_use_count(users, pointer); index++) {
            lw_instruction *user = lw_user(users, pointer, index);
            lw_argument_set *targets = &analysis->targets[user->id];
            if (!derives_pointer(user) || !(analysis->targets[pointer->id] & ~*targets))
                continue;
            if (!*targets)
                lw_list_push(arena, &analysis->derived, user);
            *targets |= analysis->targets[pointer->id];
            lw_list_push(arena, worklist, user);
        }
    }
}

static bool has_non_argument_operand(const lw_argument_uses *analysis,
                                     const lw_instruction *derived)
{
    for (unsigned index = 0; index < derived->operand_count; index++) {
        const lw_value *operand = lw_operand(derived, index);
        if (lw_is_pointer(operand->type) && !analysis->targets[operand->id] &&
            operand->opcode != LW_OP_UNDEFINED)
            return true;
    }
    return false;
}

static void find_targets(lw_argument_uses *analysis, const lw_function *function, lw_arena *arena)
{
    lw_users users = lw_find_users(function, arena);
    lw_value_list worklist = {};
    analysis->targets = lw_arena_new(arena, lw_argument_set, function->value_count);
    for (unsigned index = 0; index < analysis->count; index++) {
        analysis->targets[analysis->arguments[index]->value->id] = UINT64_C(1) << index;
        lw_list_push(arena, &worklist, analysis->arguments[index]->value);
    }
    propagate_targets(analysis, &users, &worklist, arena);

    for (unsigned index = 0; index < analysis->derived.count; index++) {
        lw_instruction *derived = analysis->derived.items[index];
        if (has_non_argument_operand(analysis, derived)) {
            analysis->targets[derived->id] |= LW_OTHER_MEMORY;
            lw_list_push(arena, &worklist, derived);
        }
    }
    propagate_targets(analysis, &users, &worklist, arena);
}

static bool points_only_into_arguments(const lw_argument_uses *analysis, const lw_value *pointer)
{
    return analysis->targets[pointer->id] && !(analysis->targets[pointer->id] & LW_OTHER_MEMORY);
}

static lw_use_kind classify_use(const lw_argument_uses *analysis, const lw_instruction *user,
                                unsigned operand)
{
    if (user->flags & LW_VOLATILE)
        return LW_USE_ESCAPE;
    switch (user->opcode) {
    case LW_OP_LOAD:
        return LW_USE_READ;
    case LW_OP_STORE:
        return operand == 0 ? LW_USE_WRITE : LW_USE_ESCAPE;
    case LW_OP_COPY:
        return operand == 0 ? LW_USE_WRITE : LW_USE_READ;
    case LW_OP_COMPARE:
        return points_only_into_arguments(analysis, lw_operand(user, 0)) &&
                       points_only_into_arguments(analysis, lw_operand(user, 1))
                   ? LW_USE_COMPARE
                   : LW_USE_ESCAPE;
    default:
        return LW_USE_ESCAPE;
    }
}

bool lw_is_constant_access(const lw_instruction *access, const lw_parameter *parameter,
                           uint32_t *offset)
{
    int64_t byte_offset = 0;
    const lw_value *base = lw_strip_constant_offsets(lw_operand(access, 0), &byte_offset);
    int64_t size = lw_type_size(access->block->function->module, lw_accessed_type(access));
    *offset = (uint32_t)byte_offset;
    return base == parameter->value && byte_offset >= 0 &&
           byte_offset <= parameter->by_value_size - size;
}

static void collect_uses(lw_argument_uses *analysis, lw_instruction *user, lw_arena *arena)
{
    for (unsigned index = 0; index < user->operand_count; index++) {
        lw_argument_set targets = analysis->targets[lw_operand(user, index)->id];
        if (!targets)
            continue;
        lw_argument_use use = {.user = user,
                               .operand = index,
                               .kind = classify_use(analysis, user, index),
                               .targets = targets};
        if (use.kind != LW_USE_ESCAPE &&
            (user->opcode == LW_OP_LOAD || user->opcode == LW_OP_STORE))
            use.is_constant = lw_is_constant_access(
                user, analysis->arguments[__builtin_ctzll(targets)], &use.offset);
        lw_list_push(arena, &analysis->uses, use);
    }
}

typedef struct {
    lw_argument_set written, clobbered;
} write_state;

static void apply_use(write_state *state, const lw_argument_use *use)
{
    if (use->kind == LW_USE_WRITE && use->is_constant)
        state->written |= use->targets;
    else if (use->kind == LW_USE_WRITE || use->kind == LW_USE_ESCAPE)
        state->clobbered |= use->targets;
}

static bool merge_write_state(write_state *destination, write_state source)
{
    bool changed =
        source.written & ~destination->written || source.clobbered & ~destination->clobbered;
    *destination = (write_state){destination->written | source.written,
                                 destination->clobbered | source.clobbered};
    return changed;
}

/* Returns, indexed by block id, the arguments that may have been written on entry to the block. */
static write_state *propagate_writes(const lw_argument_uses *analysis, const lw_function *function,
                                     lw_arena *arena)
{
    write_state *entry_states = lw_arena_new(arena, write_state, function->block_count);
    write_state *exit_states = lw_arena_new(arena, write_state, function->block_count);
    lw_block_list worklist = {};
    for (unsigned index = 0; index < analysis->uses.count; index++) {
        lw_block *block = analysis->uses.items[index].user->block;
        apply_use(&exit_states[block->id], &analysis->uses.items[index]);
        if (!worklist.count || lw_list_last(&worklist) != block)
            lw_list_push(arena, &worklist, block);
    }
    while (worklist.count) {
        const lw_block *block = lw_list_pop(&worklist);
        for (unsigned index = 0; index < block->successors.count; index++) {
            lw_block *successor = block->successors.items[index];
            merge_write_state(&entry_states[successor->id], exit_states[block->id]);
            if (merge_write_state(&exit_states[successor->id], exit_states[block->id]))
                lw_list_push(arena, &worklist, successor);
        }
    }
    return entry_states;
}

void lw_find_argument_uses(lw_argument_uses *analysis, lw_function *function, lw_arena *arena)
{
    find_targets(analysis, function, arena);
    lw_require_dominators(function);
    for (uint32_t position = 0; position < function->order.count; position++)
        lw_for_each_instruction (instruction, function->order.items[position])
            if (!derives_pointer(instruction))
                collect_uses(analysis, instruction, arena);

    write_state *block_states = propagate_writes(analysis, function, arena);
    for (unsigned index = 0; index < analysis->uses.count; index++) {
        lw_argument_use *use = &analysis->uses.items[index];
        write_state *state = &block_states[use->user->block->id];
        use->written = state->written;
        use->clobbered = state->clobbered;
        apply_use(state, use);
    }
}
