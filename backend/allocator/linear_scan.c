/* Linear scan, for locations that a value keeps throughout its live interval: the registers of a
 * pinned file, and spill slots. The scan uses positions only, and ignores control flow. */
#include "backend/allocator/allocator.h"

enum {
    SIZE_CLASSES = 6, /* the powers of two up to LW_MAX_VALUE_SIZE */
    TEMPORARY_ALIGNMENT = 8,
};

typedef struct {
    struct lw_interval interval;
    lw_virtual_register value;
    uint32_t offset; /* or LW_NO_LOCATION if it did not fit */
    uint8_t size_class;
} live_interval;

typedef LW_LIST(live_interval) interval_list;

typedef struct {
    lw_arena *arena;
    LW_LIST(uint32_t) free_lists[SIZE_CLASSES];
    uint32_t used, limit;
} offset_allocator;

static uint32_t allocate_offset(offset_allocator *pool, unsigned size_class)
{
    if (pool->free_lists[size_class].count)
        return lw_list_pop(&pool->free_lists[size_class]);
    uint32_t size = 1U << size_class;
    if (lw_align_up(pool->used, size) + size > pool->limit)
        return LW_NO_LOCATION;
    while (pool->used % size) {
        unsigned gap_class = (unsigned)__builtin_ctz(pool->used);
        lw_list_push(pool->arena, &pool->free_lists[gap_class], pool->used);
        pool->used += 1U << gap_class;
    }
    pool->used += size;
    return pool->used - size;
}

/* Assigns each live interval an offset below `limit`, and returns the total size. An offset is
 * freed at the position after its interval's end. Positions are dense, so events are
 * bucket-sorted. */
static uint32_t assign_interval_offsets(lw_allocator *allocator, interval_list *intervals,
                                        uint32_t limit)
{
    const lw_machine_function *function = allocator->function;
    uint32_t position_count = function->blocks[function->block_count - 1]->end + 2;
    uint32_t *first_event = lw_arena_new(allocator->arena, uint32_t, position_count);
    uint32_t *next_event = lw_arena_new(allocator->arena, uint32_t, 2 * intervals->count + 1);
    /* Events are numbered from 1: starts, then ends, which therefore come first in each bucket. */
    for (uint32_t event = 1; event <= 2 * intervals->count; event++) {
        bool is_start = event <= intervals->count;
        struct lw_interval interval = intervals->items[(event - 1) % intervals->count].interval;
        uint32_t *head = &first_event[is_start ? interval.start : interval.end + 1];
        next_event[event] = *head;
        *head = event;
    }

    offset_allocator pool = {.arena = allocator->arena, .limit = limit};
    for (uint32_t position = 0; position < position_count; position++) {
        for (uint32_t event = first_event[position]; event; event = next_event[event]) {
            live_interval *current = &intervals->items[(event - 1) % intervals->count];
            if (event <= intervals->count)
                current->offset = allocate_offset(&pool, current->size_class);
            else if (current->offset != LW_NO_LOCATION)
                lw_list_push(pool.arena, &pool.free_lists[current->size_class], current->offset);
        }
    }
    return pool.used;
}

static void add_interval(lw_allocator *allocator, interval_list *intervals,
                         lw_virtual_register value, struct lw_interval interval)
{
    unsigned size_class = lw_log2(2U * lw_get_value_info(allocator, value)->size - 1);
    lw_list_push(allocator->arena, intervals,
                 (live_interval){interval, value, LW_NO_LOCATION, size_class});
}

static void extend_interval(struct lw_interval *interval, struct lw_interval other)
{
    *interval =
        (struct lw_interval){MIN(interval->start, other.start), MAX(interval->end, other.end)};
}

/* A phi's location is written at the end of each predecessor. */
static struct lw_interval get_interval_with_edges(const lw_allocator *allocator,
                                                  lw_virtual_register value)
{
    struct lw_interval interval = allocator->function->live_intervals[value];
    const lw_machine_instruction *definition = lw_get_value_info(allocator, value)->definition;
    for (unsigned i = 0; definition->opcode == LW_MACHINE_PHI && i < definition->operand_count;
         i++) {
        uint32_t end = definition->block->predecessors[i]->end;
        extend_interval(&interval, (struct lw_interval){end, end});
    }
    return interval;
}

/* A coalescing class: pinned values that share a register, and so need no move between them. */
typedef struct {
    lw_virtual_register parent; /* the union-find parent, or 0 for a root */
    struct lw_interval interval;
} pinned_class;

static lw_virtual_register find_class_root(pinned_class *classes, lw_virtual_register value)
{
    while (classes[value].parent) {
        lw_virtual_register parent_value = classes[value].parent;
        if (classes[parent_value].parent)
            classes[value].parent = classes[parent_value].parent;
        value = parent_value;
    }
    return value;
}

/* An operand can be coalesced with its phi if it ends at its edge, and is live neither with the phi
 * nor while another edge writes the phi. */
static bool can_coalesce(const lw_allocator *allocator, const lw_machine_instruction *phi,
                         unsigned edge, struct lw_interval interval)
{
    enum {
        MAX_COALESCED_EDGES = 8
    }; /* keeps this linear */
    struct lw_interval phi_interval = allocator->function->live_intervals[phi->results[0].value];
    if (phi->operand_count > MAX_COALESCED_EDGES ||
        interval.end != phi->block->predecessors[edge]->end ||
        (interval.start <= phi_interval.end && phi_interval.start <= interval.end))
        return false;
    for (unsigned i = 0; i < phi->operand_count; i++) {
        uint32_t end = phi->block->predecessors[i]->end;
        if (i != edge && end >= interval.start && end <= interval.end)
            return false;
    }
    return true;
}

static void coalesce_phi(const lw_allocator *allocator, pinned_class *classes,
                         const lw_machine_instruction *phi)
{
    lw_virtual_register value = phi->results[0].value;
    if (classes[value].parent)
        return;
    for (unsigned edge = 0; edge < phi->operand_count; edge++) {
        lw_virtual_register operand = find_class_root(classes, phi->operands[edge].value);
        if (operand != value && can_coalesce(allocator, phi, edge, classes[operand].interval)) {
            classes[operand].parent = value;
            extend_interval(&classes[value].interval, classes[operand].interval);
        }
    }
}

static bool is_defined_in_file(const lw_allocator *allocator, lw_virtual_register value,
                               unsigned file)
{
    const lw_machine_value *info = lw_get_value_info(allocator, value);
    return info->file == file && info->definition && info->definition->block;
}

static void assign_pinned_file(lw_allocator *allocator, unsigned file)
{
    lw_machine_function *function = allocator->function;
    pinned_class *classes = lw_arena_new(allocator->arena, pinned_class, allocator->first_spare);
    for (lw_virtual_register value = 1; value < allocator->first_spare; value++)
        if (is_defined_in_file(allocator, value, file))
            classes[value].interval = get_interval_with_edges(allocator, value);
    for (uint32_t i = 0; i < function->block_count; i++)
        lw_for_each_machine_phi (phi, function->blocks[i])
            if (phi->results[0].file == file)
                coalesce_phi(allocator, classes, phi);

    interval_list intervals = {};
    for (lw_virtual_register value = 1; value < allocator->first_spare; value++)
        if (is_defined_in_file(allocator, value, file) && !classes[value].parent)
            add_interval(allocator, &intervals, value, classes[value].interval);
    lw_register_file *registers = &function->files[file];
    uint32_t used = assign_interval_offsets(allocator, &intervals, registers->pinned_count);

    bool all_assigned = true;
    for (uint32_t i = 0; i < intervals.count; i++) {
        allocator->values[intervals.items[i].value].location = intervals.items[i].offset;
        all_assigned &= intervals.items[i].offset != LW_NO_LOCATION;
    }
    /* The temporaries follow directly. If nothing spilled, one is still needed to break move
     * cycles. */
    registers->pinned_count =
        all_assigned ? MAX(used, 1) : lw_align_up(MAX(used, 1), TEMPORARY_ALIGNMENT);
    registers->pinned_used = registers->pinned_count + (all_assigned ? 1 : LW_PINNED_TEMPORARIES);
    for (lw_virtual_register value = 1; value < allocator->first_spare; value++)
        allocator->values[value].location =
            allocator->values[find_class_root(classes, value)].location;
}

void lw_assign_pinned_registers(lw_allocator *allocator)
{
    for (unsigned file = 0; file < LW_MAX_REGISTER_FILES; file++)
        if (lw_is_pinned(allocator, file))
            assign_pinned_file(allocator, file);
}

lw_machine_location lw_get_pinned_temporary(lw_allocator *allocator, unsigned file, unsigned offset,
                                            unsigned size)
{
    const lw_register_file *registers = &allocator->function->files[file];
    allocator->out_of_registers |= registers->pinned_count + offset + size > registers->pinned_used;
    return registers->pinned_count + offset;
}

void lw_coalesce_phi_spill_slot(lw_allocator *allocator, const lw_machine_instruction *phi)
{
    unsigned back_edge = phi->block->predecessors[0]->index < phi->block->index;
    lw_virtual_register value = phi->results[0].value, next = phi->operands[back_edge].value;
    const struct lw_interval *spans = allocator->function->live_intervals;
    const lw_machine_instruction *definition = lw_get_value_info(allocator, next)->definition;
    /* An instruction's result is stored after it has read its operands. */
    uint32_t first_write = get_interval_with_edges(allocator, next).start;
    if (phi->operand_count != 2 || allocator->values[value].slot_owner ||
        allocator->values[next].slot_owner || definition->block->loop != phi->block->loop ||
        first_write < spans[value].end + (definition->opcode == LW_MACHINE_PHI) ||
        first_write <= phi->block->start)
        return;
    allocator->values[next].slot_owner = value;
}

/* Files do not share spill slots, so that each lane owns the same bytes in a slot as in a
 * register. */
static void assign_slots_in_file(lw_allocator *allocator, unsigned file, uint32_t *offsets)
{
    lw_machine_function *function = allocator->function;
    struct lw_interval entire_function = {0, function->blocks[function->block_count - 1]->end};
    interval_list intervals = {};
    uint32_t *interval_indices = offsets; /* reused until offsets are assigned */
    for (lw_virtual_register value = 1; value < function->values.count; value++) {
        const lw_value_state *state = &allocator->values[value];
        if (!state->needs_slot || state->slot_owner ||
            lw_get_value_info(allocator, value)->file != file)
            continue;
        interval_indices[value] = intervals.count;
        add_interval(allocator, &intervals, value,
                     value < allocator->first_spare ? get_interval_with_edges(allocator, value)
                                                    : entire_function);
    }
    if (!intervals.count)
        return;
    for (lw_virtual_register value = 1; value < allocator->first_spare; value++) {
        lw_virtual_register owner = allocator->values[value].slot_owner;
        if (owner && lw_get_value_info(allocator, value)->file == file)
            extend_interval(&intervals.items[interval_indices[owner]].interval,
                            function->live_intervals[value]);
    }

    uint32_t bytes = function->files[file].slot_bytes, largest_class = 0;
    for (uint32_t i = 0; i < intervals.count; i++)
        largest_class = MAX(largest_class, intervals.items[i].size_class);
    uint32_t base = lw_align_up(function->spill_bytes, (uint64_t)bytes << largest_class);
    function->spill_bytes =
        base + bytes * assign_interval_offsets(allocator, &intervals, UINT32_MAX);
    for (uint32_t i = 0; i < intervals.count; i++)
        offsets[intervals.items[i].value] = base + bytes * intervals.items[i].offset;
}

static void resolve_spill_slots(const lw_machine_function *function,
                                lw_machine_instruction *instruction, const uint32_t *offsets)
{
    for (unsigned i = 0; i < instruction->result_count + instruction->operand_count; i++) {
        lw_machine_operand *operand = &instruction->results[i];
        if (operand->location == LW_NO_LOCATION || !lw_is_spill_slot(operand->location))
            continue;
        uint32_t slot_id = operand->location & ~LW_SPILL_SLOT, part = slot_id % LW_MAX_VALUE_SIZE;
        operand->location = LW_SPILL_SLOT | (offsets[slot_id / LW_MAX_VALUE_SIZE] +
                                             part * function->files[operand->file].slot_bytes);
    }
}

void lw_assign_spill_slots(lw_allocator *allocator)
{
    lw_machine_function *function = allocator->function;
    uint32_t *offsets = lw_arena_new(allocator->arena, uint32_t, function->values.count);
    for (unsigned file = 0; file < LW_MAX_REGISTER_FILES; file++)
        assign_slots_in_file(allocator, file, offsets);
    for (uint32_t i = 0; function->spill_bytes && i < function->block_count; i++)
        lw_for_each_machine_instruction (instruction, function->blocks[i])
            resolve_spill_slots(function, instruction, offsets);
}
