/* Assigns and releases registers, and evicts values by next-use distance. */
#include "backend/allocator/allocator.h"

void lw_assign_register(lw_allocator *allocator, lw_virtual_register value,
                        lw_machine_location location)
{
    const lw_machine_value *info = lw_get_value_info(allocator, value);
    lw_file_state *file = &allocator->files[info->file];
    lw_register_set range = lw_make_register_range(location, info->size);
    for (unsigned i = 0; i < info->size; i++)
        file->occupants[location + i] = value;
    file->free &= ~range;
    file->reserved &= ~range;
    allocator->function->files[info->file].used |= range;
    allocator->values[value].location = location;
}

void lw_release_register(lw_allocator *allocator, lw_virtual_register value)
{
    lw_value_state *state = &allocator->values[value];
    if (state->location == LW_NO_LOCATION)
        return;
    const lw_machine_value *info = lw_get_value_info(allocator, value);
    lw_file_state *file = &allocator->files[info->file];
    lw_register_set range = lw_make_register_range(state->location, info->size);
    file->free |= range;
    const lw_value_state *coalescing_class = lw_find_coalescing_class(allocator, value);
    if (coalescing_class->class_undefined_count &&
        coalescing_class->class_register == state->location)
        file->reserved |= range;
    state->location = LW_NO_LOCATION;
}

lw_machine_location lw_find_free_register(lw_allocator *allocator, lw_virtual_register value,
                                          lw_register_set excluded)
{
    const lw_machine_value *info = lw_get_value_info(allocator, value);
    lw_register_set starts =
        lw_get_legal_starts(info, allocator->files[info->file].free & ~excluded);
    return starts ? lw_select_register(allocator, value, starts) : LW_NO_LOCATION;
}

/* Returns eviction targets that keep a register pair together, so that one instruction moves
 * both. */
static lw_register_set get_paired_eviction_targets(const lw_allocator *allocator,
                                                   lw_virtual_register occupant,
                                                   lw_machine_location previous_target)
{
    const lw_register_set even = UINT64_MAX / 3;
    lw_register_set free = allocator->files[lw_get_value_info(allocator, occupant)->file].free;
    if (allocator->values[occupant].location % 2 == 0)
        return even & free >> 1;
    return previous_target < 63 ? lw_make_register_range(previous_target + 1, 1) : 0;
}

void lw_evict_registers(lw_allocator *allocator, unsigned file_index, lw_register_set range,
                        lw_register_set excluded)
{
    lw_file_state *file = &allocator->files[file_index];
    range &= allocator->function->files[file_index].registers;
    lw_register_set suggested = allocator->suggested;
    for (lw_machine_location eviction_target = LW_NO_LOCATION; range & ~file->free;) {
        lw_virtual_register occupant = file->occupants[__builtin_ctzll(range & ~file->free)];
        const lw_machine_value *info = lw_get_value_info(allocator, occupant);
        if (allocator->function->files[file_index].moves_pairs)
            allocator->suggested =
                get_paired_eviction_targets(allocator, occupant, eviction_target);
        eviction_target = LW_NO_LOCATION;
        if (!info->definition->is_rematerialisable)
            eviction_target =
                lw_find_free_register(allocator, occupant, range | excluded | file->locked);
        if (eviction_target != LW_NO_LOCATION)
            lw_load_value(allocator, occupant, eviction_target);
        lw_release_register(allocator, occupant);
        if (eviction_target != LW_NO_LOCATION)
            lw_assign_register(allocator, occupant, eviction_target);
    }
    allocator->suggested = suggested;
}

/* Returns the value's next-use distance. A use in the current loop, even in the next iteration, is
 * nearer than any use after the loop. */
static uint64_t get_next_use_distance(const lw_allocator *allocator, lw_virtual_register value)
{
    const uint64_t loop_exit_penalty = UINT64_C(1) << 32;
    const lw_machine_function *function = allocator->function;
    uint32_t position = allocator->position, next = lw_find_next_use(function, value, position + 1);
    uint64_t distance = 0;
    for (const lw_loop *loop = allocator->block->loop; loop; loop = loop->parent) {
        struct lw_interval interval = lw_get_loop_interval(function, loop);
        if (next <= interval.end)
            break;
        uint32_t first_use_in_loop = lw_find_next_use(function, value, interval.start);
        if (function->live_intervals[value].start < interval.start &&
            first_use_in_loop <= interval.end)
            return distance + (interval.end - position) + (first_use_in_loop - interval.start);
        distance += loop_exit_penalty;
    }
    distance += next - position;
    /* A rematerialisable value needs no store, so it is evicted sooner. */
    return lw_get_value_info(allocator, value)->definition->is_rematerialisable ? 4 * distance
                                                                                : distance;
}

/* Scores `range` for eviction; higher is cheaper. If all its occupants can move to free registers,
 * fewer occupants are better. */
static uint64_t compute_eviction_score(const lw_allocator *allocator, const lw_file_state *file,
                                       lw_register_set range, bool can_move)
{
    uint64_t score = UINT64_MAX;
    if (can_move)
        return score - (unsigned)__builtin_popcountll(range & ~file->free);
    lw_for_each_bit (index, range & ~file->free) {
        uint64_t distance = get_next_use_distance(allocator, file->occupants[index]);
        score = MIN(score, distance);
    }
    return score;
}

lw_machine_location lw_find_or_evict_register(lw_allocator *allocator, lw_virtual_register value,
                                              lw_register_set excluded)
{
    lw_machine_location best = lw_find_free_register(allocator, value, excluded);
    if (best != LW_NO_LOCATION)
        return best;

    const lw_machine_value *info = lw_get_value_info(allocator, value);
    const lw_file_state *file = &allocator->files[info->file];
    lw_register_set usable = allocator->function->files[info->file].registers & ~excluded;
    bool can_move = __builtin_popcountll(file->free & usable & ~file->locked) >= info->size;
    uint64_t best_score = 0;
    lw_for_each_bit (start, lw_get_legal_starts(info, usable)) {
        uint64_t score = compute_eviction_score(
            allocator, file, lw_make_register_range(start, info->size), can_move);
        if (best == LW_NO_LOCATION || score > best_score) {
            best = start;
            best_score = score;
        }
    }
    if (best == LW_NO_LOCATION) {
        allocator->out_of_registers = true;
        best = 0;
    }
    lw_evict_registers(allocator, info->file, lw_make_register_range(best, info->size), excluded);
    return best;
}
