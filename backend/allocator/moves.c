/* Inserts moves, reloads and rematerialisations, and sequentialises parallel moves. */
#include "backend/allocator/allocator.h"

#include <stdlib.h>

void lw_insert_move(lw_allocator *allocator, unsigned file, unsigned size, lw_machine_location to,
                    lw_machine_location from)
{
    lw_machine_instruction *move =
        lw_new_machine_instruction(allocator->function, LW_MACHINE_MOVE, 1, 1, 0);
    move->results[0] = (lw_machine_operand){.location = to, .file = file, .size = size};
    move->operands[0] = (lw_machine_operand){.location = from, .file = file, .size = size};
    lw_machine_insert(move, allocator->block, allocator->cursor);
    if (!lw_is_spill_slot(to) && !lw_is_pinned(allocator, file))
        allocator->function->files[file].used |= lw_make_register_range(to, size);
}

lw_machine_location lw_get_value_location(lw_allocator *allocator, lw_virtual_register value)
{
    lw_machine_location location = allocator->values[value].location;
    return location == LW_NO_LOCATION ? lw_require_spill_slot(allocator, value) : location;
}

bool lw_can_rematerialise(const lw_allocator *allocator, lw_virtual_register value,
                          lw_machine_location to)
{
    const lw_machine_value *info = lw_get_value_info(allocator, value);
    return allocator->values[value].location == LW_NO_LOCATION &&
           info->definition->is_rematerialisable && !lw_is_spill_slot(to) &&
           (lw_is_pinned(allocator, info->file) || info->allowed >> to & 1);
}

bool lw_is_rematerialised_at_phi(const lw_allocator *allocator, lw_virtual_register value)
{
    const lw_machine_function *function = allocator->function;
    const lw_machine_value *info = lw_get_value_info(allocator, value);
    uint32_t first_use = function->use_starts[value];
    return info->definition->is_rematerialisable && info->allowed == UINT64_MAX &&
           !lw_is_pinned(allocator, info->file) &&
           function->use_starts[value + 1] == first_use + 1 &&
           function->uses[first_use].position == info->definition->block->end;
}

void lw_load_value(lw_allocator *allocator, lw_virtual_register value, lw_machine_location to)
{
    const lw_machine_value *info = lw_get_value_info(allocator, value);
    if (!lw_can_rematerialise(allocator, value, to)) {
        lw_insert_move(allocator, info->file, info->size, to,
                       lw_get_value_location(allocator, value));
        return;
    }
    lw_machine_instruction *copy =
        lw_new_machine_instruction(allocator->function, info->definition->opcode, 1, 0, 0);
    copy->detail = info->definition->detail;
    copy->is_rematerialisable = true;
    copy->results[0] = lw_make_machine_operand(allocator->function, value);
    copy->results[0].location = to;
    lw_machine_insert(copy, allocator->block, allocator->cursor);
}

void lw_add_parallel_move(lw_allocator *allocator, unsigned file, unsigned size,
                          lw_machine_location to, lw_machine_location from)
{
    for (unsigned i = 0; to != from && i < size; i++)
        lw_list_push(allocator->arena, &allocator->moves, (lw_move){to + i, from + i, file});
}

/* The moves of one file, sorted by destination. */
typedef struct {
    lw_allocator *allocator;
    unsigned file;
    lw_move *moves;
    uint32_t count;
    uint32_t *readers; /* for each move, the pending moves that read its destination */
    lw_register_set spare;
} parallel_move;

static int compare_moves(const void *left, const void *right)
{
    const lw_move *one = left, *other = right;
    if (one->file != other->file)
        return one->file - other->file;
    return (one->to > other->to) - (one->to < other->to);
}

static lw_move *find_move_to(const parallel_move *parallel, lw_machine_location location)
{
    lw_move key = {.to = location, .file = parallel->file};
    return bsearch(&key, parallel->moves, parallel->count, sizeof key, compare_moves);
}

/* Temporary 0 breaks a cycle; temporary 1 is for a move between two spill slots. */
static lw_machine_location get_temporary_register(const parallel_move *parallel,
                                                  unsigned temporary_index)
{
    if (lw_is_pinned(parallel->allocator, parallel->file))
        return lw_get_pinned_temporary(parallel->allocator, parallel->file, temporary_index, 1);
    /* An unused register might be callee-saved, which is too expensive for one move. */
    const lw_register_file *file = &parallel->allocator->function->files[parallel->file];
    lw_register_set cheap = parallel->spare & (file->preferred | file->used);
    lw_register_set spare =
        __builtin_popcountll(cheap) > (int)temporary_index ? cheap : parallel->spare;
    if (temporary_index == 0)
        return spare ? (lw_machine_location)__builtin_ctzll(spare) : LW_NO_LOCATION;
    return spare & (spare - 1) ? lw_log2(spare) : LW_NO_LOCATION;
}

static lw_machine_location get_temporary_slot(const parallel_move *parallel,
                                              unsigned temporary_index)
{
    return lw_require_spill_slot(parallel->allocator, parallel->allocator->first_spare +
                                                          2 * parallel->file + temporary_index);
}

static void emit_move(const parallel_move *parallel, lw_machine_location to,
                      lw_machine_location from)
{
    lw_allocator *allocator = parallel->allocator;
    if (!lw_is_spill_slot(to) || !lw_is_spill_slot(from)) {
        lw_insert_move(allocator, parallel->file, 1, to, from);
        return;
    }
    lw_machine_location temporary = get_temporary_register(parallel, 1);
    bool needs_save = temporary == LW_NO_LOCATION;
    if (needs_save) {
        temporary = (lw_machine_location)__builtin_ctzll(
            allocator->function->files[parallel->file].registers);
        lw_insert_move(allocator, parallel->file, 1, get_temporary_slot(parallel, 1), temporary);
    }
    lw_insert_move(allocator, parallel->file, 1, temporary, from);
    lw_insert_move(allocator, parallel->file, 1, to, temporary);
    if (needs_save)
        lw_insert_move(allocator, parallel->file, 1, temporary, get_temporary_slot(parallel, 1));
}

/* Emits a move whose destination has no pending reader, then the move that this unblocks, and so
 * on. */
static void emit_move_chain(const parallel_move *parallel, lw_move *move)
{
    while (move && move->from != LW_NO_LOCATION && parallel->readers[move - parallel->moves] == 0) {
        lw_machine_location from = move->from;
        emit_move(parallel, move->to, from);
        move->from = LW_NO_LOCATION;
        move = find_move_to(parallel, from);
        if (move)
            parallel->readers[move - parallel->moves]--;
    }
}

/* Copies one value to a temporary, which turns the cycle into a chain. */
static void break_cycle(const parallel_move *parallel, lw_move *move)
{
    lw_machine_location temporary = get_temporary_register(parallel, 0);
    if (temporary == LW_NO_LOCATION)
        temporary = get_temporary_slot(parallel, 0);
    lw_move *first = find_move_to(parallel, move->from);
    emit_move(parallel, temporary, move->from);
    move->from = temporary;
    parallel->readers[first - parallel->moves]--;
    emit_move_chain(parallel, first);
}

static void sequentialise_moves(parallel_move *parallel)
{
    parallel->readers = lw_arena_new(parallel->allocator->arena, uint32_t, parallel->count);
    for (uint32_t i = 0; i < parallel->count; i++) {
        const lw_move *writer = find_move_to(parallel, parallel->moves[i].from);
        if (writer)
            parallel->readers[writer - parallel->moves]++;
    }
    for (uint32_t i = 0; i < parallel->count; i++)
        emit_move_chain(parallel, &parallel->moves[i]);
    for (uint32_t i = 0; i < parallel->count; i++)
        if (parallel->moves[i].from != LW_NO_LOCATION)
            break_cycle(parallel, &parallel->moves[i]);
}

void lw_emit_parallel_moves(lw_allocator *allocator, const lw_register_set *spare)
{
    lw_move *moves = allocator->moves.items;
    uint32_t count = allocator->moves.count;
    if (count > 1)
        qsort(moves, count, sizeof *moves, compare_moves);
    for (uint32_t first = 0, end = 0; first < count; first = end) {
        unsigned file = moves[first].file;
        while (end < count && moves[end].file == file)
            end++;
        parallel_move parallel = {allocator,   file,    moves + first,
                                  end - first, nullptr, spare[file]};
        sequentialise_moves(&parallel);
    }
    allocator->moves.count = 0;
}
