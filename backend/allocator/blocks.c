/* The main pass: computes each block's entry assignment, allocates its instructions, and resolves
 * the edges with parallel moves. */
#include "backend/allocator/allocator.h"

typedef struct {
    lw_allocator allocator;
    lw_assignment_list *entries, *exits; /* by block; a phi's location is in its result */
} allocation_pass;

static lw_assignment_list take_snapshot(lw_allocator *allocator)
{
    unsigned bound = 0;
    const lw_register_file *files = allocator->function->files;
    for (unsigned file = 0; file < LW_MAX_REGISTER_FILES; file++)
        bound +=
            (unsigned)__builtin_popcountll(files[file].registers & ~allocator->files[file].free);

    lw_assignment_list assignments = {lw_arena_new(allocator->arena, lw_assignment, bound), 0};
    for (unsigned file = 0; file < LW_MAX_REGISTER_FILES; file++) {
        lw_for_each_bit (location, files[file].registers & ~allocator->files[file].free) {
            lw_virtual_register value = allocator->files[file].occupants[location];
            if (allocator->values[value].location == location)
                assignments.items[assignments.count++] = (lw_assignment){value, location};
        }
    }
    return assignments;
}

static void assign_all(lw_allocator *allocator, lw_assignment_list assignments)
{
    for (uint32_t i = 0; i < assignments.count; i++)
        lw_assign_register(allocator, assignments.items[i].value, assignments.items[i].location);
}

static void release_all(lw_allocator *allocator, lw_assignment_list assignments)
{
    for (uint32_t i = 0; i < assignments.count; i++)
        lw_release_register(allocator, assignments.items[i].value);
}

/* Returns the edge whose exit assignment the block inherits: the last visited predecessor that is
 * neither an edge block nor cold. It is the likeliest to execute, so the other edges get the
 * moves. */
static unsigned select_primary_edge(const lw_machine_block *block)
{
    unsigned best = 0;
    uint64_t best_rank = 0;
    for (unsigned i = 0; i < block->predecessor_count; i++) {
        const lw_machine_block *from = block->predecessors[i];
        uint64_t weight = lw_is_cold(from) ? 0 : from->source ? 2 : 1;
        uint64_t rank = (weight << 32) + from->index + 1;
        if (from->index < block->index && rank > best_rank) {
            best = i;
            best_rank = rank;
        }
    }
    return best;
}

static void release_dead_values(lw_allocator *allocator, lw_assignment_list inherited)
{
    const lw_virtual_register_list *live_in = &allocator->block->live_in;
    uint32_t mark = ++allocator->last_mark;
    for (uint32_t i = 0; i < live_in->count; i++)
        allocator->values[live_in->items[i]].mark = mark;
    for (uint32_t i = 0; i < inherited.count; i++)
        if (allocator->values[inherited.items[i].value].mark != mark)
            lw_release_register(allocator, inherited.items[i].value);
}

static void compute_excess_pressure(const lw_allocator *allocator, struct lw_interval interval,
                                    int64_t *excess)
{
    const lw_machine_function *function = allocator->function;
    for (unsigned file = 0; file < LW_MAX_REGISTER_FILES; file++) {
        int64_t capacity = __builtin_popcountll(function->files[file].registers);
        excess[file] = -capacity;
        if (lw_is_pinned(allocator, file) || function->files[file].max_pressure <= capacity)
            continue;
        for (uint32_t i = allocator->block->index;
             i < function->block_count && function->blocks[i]->end <= interval.end; i++)
            excess[file] = MAX(excess[file], function->blocks[i]->max_pressure[file] - capacity);
    }
}

/* If a loop's register pressure is too high, spills live-through values that it does not use. */
static void spill_values_unused_in_loop(lw_allocator *allocator, struct lw_interval interval)
{
    int64_t excess[LW_MAX_REGISTER_FILES];
    compute_excess_pressure(allocator, interval, excess);
    const lw_virtual_register_list *live_in = &allocator->block->live_in;
    for (unsigned is_in_register = 0; is_in_register < 2; is_in_register++) {
        for (uint32_t i = 0; i < live_in->count; i++) {
            lw_virtual_register value = live_in->items[i];
            const lw_machine_value *info = lw_get_value_info(allocator, value);
            if (excess[info->file] > 0 &&
                (allocator->values[value].location != LW_NO_LOCATION) == is_in_register &&
                lw_find_next_use(allocator->function, value, interval.start) > interval.end) {
                lw_release_register(allocator, value);
                excess[info->file] -= info->size;
            }
        }
    }
}

/* Reloads the values that the loop uses before it, rather than in it. */
static void reload_values_used_in_loop(lw_allocator *allocator, struct lw_interval interval)
{
    const lw_virtual_register_list *live_in = &allocator->block->live_in;
    for (uint32_t i = 0; i < live_in->count; i++) {
        lw_virtual_register value = live_in->items[i];
        if (allocator->values[value].location != LW_NO_LOCATION ||
            lw_is_pinned(allocator, lw_get_value_info(allocator, value)->file) ||
            lw_find_next_use(allocator->function, value, interval.start) > interval.end)
            continue;
        lw_machine_location location = lw_find_free_register(allocator, value, 0);
        if (location != LW_NO_LOCATION)
            lw_assign_register(allocator, value, location);
    }
}

/* Moves a value that a call in the loop would clobber once, before the loop. */
static void move_clobbered_values_before_loop(lw_allocator *allocator)
{
    const lw_virtual_register_list *live_in = &allocator->block->live_in;
    for (uint32_t i = 0; allocator->clobbering.count && i < live_in->count; i++) {
        lw_virtual_register value = live_in->items[i];
        const lw_machine_value *info = lw_get_value_info(allocator, value);
        if (allocator->values[value].location == LW_NO_LOCATION ||
            lw_is_pinned(allocator, info->file))
            continue;
        lw_machine_location location = lw_find_unclobbered_register(
            allocator, value, lw_get_legal_starts(info, allocator->files[info->file].free));
        if (location != LW_NO_LOCATION) {
            lw_release_register(allocator, value);
            lw_assign_register(allocator, value, location);
        }
    }
}

/* A phi reuses its operand's register if that is free. In the final round it takes any free
 * register, or else is defined in its spill slot. */
static void assign_phi(lw_allocator *allocator, lw_machine_operand *result, bool is_final_round)
{
    lw_virtual_register value = result->value;
    if (allocator->values[value].location == LW_NO_LOCATION &&
        !lw_is_pinned(allocator, result->file)) {
        lw_register_set starts = lw_get_legal_starts(lw_get_value_info(allocator, value),
                                                     allocator->files[result->file].free);
        lw_machine_location location = result->location;
        if (starts)
            location = lw_get_phi_hint(allocator, value, location, starts);
        if (location >= 64 || !(starts >> location & 1))
            location = is_final_round ? lw_find_free_register(allocator, value, 0) : LW_NO_LOCATION;
        if (location != LW_NO_LOCATION) {
            lw_assign_register(allocator, value, location);
            lw_find_coalescing_class(allocator, value)->class_register = location;
        }
    }
    if (is_final_round) {
        result->location = lw_get_value_location(allocator, value);
        allocator->values[value].is_defined_in_slot = lw_is_spill_slot(result->location);
        lw_find_coalescing_class(allocator, value)->class_undefined_count--;
    }
}

static void enter_block(allocation_pass *pass, lw_machine_block *block)
{
    lw_allocator *allocator = &pass->allocator;
    allocator->block = block;
    allocator->position = block->start;
    if (!block->predecessor_count)
        return;

    unsigned edge = select_primary_edge(block);
    lw_assignment_list inherited = pass->exits[block->predecessors[edge]->index];
    assign_all(allocator, inherited);
    lw_for_each_machine_phi (phi, block) {
        lw_virtual_register operand = phi->operands[edge].value;
        phi->results[0].location = lw_is_rematerialised_at_phi(allocator, operand)
                                       ? LW_NO_LOCATION
                                       : allocator->values[operand].location;
    }
    release_dead_values(allocator, inherited);

    bool is_header = block->source && lw_is_loop_header(block->source);
    struct lw_interval interval = is_header ? lw_get_loop_interval(allocator->function, block->loop)
                                            : (struct lw_interval){0};
    if (is_header) {
        spill_values_unused_in_loop(allocator, interval);
        move_clobbered_values_before_loop(allocator);
    }
    for (unsigned is_final_round = 0; is_final_round < 2; is_final_round++)
        lw_for_each_machine_phi (phi, block)
            assign_phi(allocator, phi->results, is_final_round);
    if (is_header) {
        lw_for_each_machine_phi (phi, block)
            if (allocator->values[phi->results[0].value].is_defined_in_slot)
                lw_coalesce_phi_spill_slot(allocator, phi);
        reload_values_used_in_loop(allocator, interval);
    }
    pass->entries[block->index] = take_snapshot(allocator);
}

static void allocate_block(allocation_pass *pass, lw_machine_block *block)
{
    enter_block(pass, block);
    lw_for_each_machine_instruction (instruction, block)
        if (instruction->opcode != LW_MACHINE_PHI)
            lw_allocate_instruction(&pass->allocator, instruction);
    pass->exits[block->index] = take_snapshot(&pass->allocator);
    release_all(&pass->allocator, pass->exits[block->index]);
}

static bool is_phi_of(const lw_allocator *allocator, lw_virtual_register value,
                      const lw_machine_block *block)
{
    const lw_machine_instruction *definition = lw_get_value_info(allocator, value)->definition;
    return definition->opcode == LW_MACHINE_PHI && definition->block == block;
}

typedef LW_LIST(lw_assignment) rematerialisation_list;

/* A rematerialised value needs no spill slot, but must be emitted after the parallel move. */
static void add_edge_move(lw_allocator *allocator, lw_virtual_register value,
                          lw_machine_location to, rematerialisation_list *rematerialised)
{
    const lw_machine_value *info = lw_get_value_info(allocator, value);
    if (lw_can_rematerialise(allocator, value, to))
        lw_list_push(allocator->arena, rematerialised, (lw_assignment){value, to});
    else
        lw_add_parallel_move(allocator, info->file, info->size, to,
                             lw_get_value_location(allocator, value));
}

static void resolve_edge(allocation_pass *pass, lw_machine_block *to, unsigned edge)
{
    lw_allocator *allocator = &pass->allocator;
    lw_machine_block *from = to->predecessors[edge];
    lw_assignment_list entry = pass->entries[to->index];
    allocator->block = from;
    allocator->cursor = nullptr;
    assign_all(allocator, pass->exits[from->index]);

    lw_register_set spare[LW_MAX_REGISTER_FILES];
    for (unsigned file = 0; file < LW_MAX_REGISTER_FILES; file++)
        spare[file] = allocator->files[file].free;
    rematerialisation_list rematerialised = {};
    for (uint32_t i = 0; i < entry.count; i++) {
        const lw_machine_value *info = lw_get_value_info(allocator, entry.items[i].value);
        spare[info->file] &= ~lw_make_register_range(entry.items[i].location, info->size);
        if (!is_phi_of(allocator, entry.items[i].value, to))
            add_edge_move(allocator, entry.items[i].value, entry.items[i].location,
                          &rematerialised);
    }
    lw_for_each_machine_phi (phi, to) {
        lw_virtual_register operand = phi->operands[edge].value;
        if (lw_is_rematerialised_at_phi(allocator, operand) &&
            !lw_is_spill_slot(phi->results[0].location)) {
            lw_machine_remove(lw_get_value_info(allocator, operand)->definition);
            lw_release_register(allocator, operand);
        }
        add_edge_move(allocator, operand, phi->results[0].location, &rematerialised);
        phi->operands[edge].location = phi->results[0].location;
    }

    lw_emit_parallel_moves(allocator, spare);
    for (uint32_t i = 0; i < rematerialised.count; i++)
        lw_load_value(allocator, rematerialised.items[i].value, rematerialised.items[i].location);
    release_all(allocator, pass->exits[from->index]);
}

static bool overwrites_registers(const lw_machine_operand *result, unsigned file,
                                 lw_machine_location location, unsigned size)
{
    return result->file == file && result->location < location + size &&
           location < result->location + result->size;
}

/* Whether an edge's move can also execute on the path to the branch's other successor. */
static bool can_hoist_move(const allocation_pass *pass, const lw_machine_instruction *move,
                           const lw_machine_instruction *branch, const lw_machine_block *other)
{
    const lw_machine_operand *result = move->results;
    if (move->opcode != LW_MACHINE_MOVE || lw_is_spill_slot(result->location) ||
        (lw_is_spill_slot(move->operands[0].location) &&
         move->block->successors[0]->index > branch->block->index) ||
        lw_is_pinned(&pass->allocator, result->file))
        return false;
    for (unsigned i = 0; i < branch->operand_count; i++)
        if (overwrites_registers(result, branch->operands[i].file, branch->operands[i].location,
                                 branch->operands[i].size))
            return false;
    lw_assignment_list entry = pass->entries[other->index];
    for (uint32_t i = 0; i < entry.count; i++) {
        const lw_machine_value *info = lw_get_value_info(&pass->allocator, entry.items[i].value);
        if (overwrites_registers(result, info->file, entry.items[i].location, info->size))
            return false;
    }
    return true;
}

/* A non-empty edge block costs a jump, so a few moves, or all of a back edge's, are hoisted above
 * the branch. Only one edge of a branch is hoisted: the back edge, if there is one. */
static void hoist_edge_moves(const allocation_pass *pass, lw_machine_block *block)
{
    enum {
        MAX_HOISTED_MOVES = 4
    };
    lw_machine_instruction *branch = block->last;
    if (block->successor_count != 2 || branch->result_count || branch->clobbers)
        return;
    unsigned nearer = block->successors[1]->index < block->successors[0]->index;
    for (unsigned attempt = 0; attempt < 2; attempt++) {
        lw_machine_block *edge = block->successors[nearer ^ attempt];
        unsigned count = 0;
        bool can_hoist = !edge->source && edge->first;
        lw_for_each_machine_instruction (move, edge)
            can_hoist =
                can_hoist &&
                (++count <= MAX_HOISTED_MOVES || edge->successors[0]->index <= block->index) &&
                can_hoist_move(pass, move, branch, block->successors[!(nearer ^ attempt)]);
        if (!can_hoist)
            continue;
        lw_for_each_machine_instruction (move, edge) {
            lw_machine_remove(move);
            lw_machine_insert(move, block, branch);
        }
        return;
    }
}

static void insert_spill_stores(lw_allocator *allocator, lw_machine_block *block)
{
    lw_machine_instruction *after_phis = block->first;
    while (after_phis && after_phis->opcode == LW_MACHINE_PHI)
        after_phis = after_phis->next;
    allocator->block = block;
    lw_for_each_machine_instruction (instruction, block) {
        allocator->cursor = instruction->opcode == LW_MACHINE_PHI ? after_phis : instruction->next;
        for (unsigned i = 0; i < instruction->result_count; i++) {
            const lw_machine_operand *result = &instruction->results[i];
            const lw_value_state *state = &allocator->values[result->value];
            if (state->needs_slot && !state->is_defined_in_slot &&
                lw_get_value_info(allocator, result->value)->definition == instruction)
                lw_insert_move(allocator, result->file, result->size,
                               lw_require_spill_slot(allocator, result->value), result->location);
        }
    }
}

static void initialise_pass(allocation_pass *pass, lw_machine_function *function, lw_arena *arena)
{
    lw_allocator *allocator = &pass->allocator;
    *allocator = (lw_allocator){function, arena, .first_spare = function->values.count};
    for (unsigned file = 0; file < LW_MAX_REGISTER_FILES; file++) {
        lw_new_virtual_register(function, file, 1);
        lw_new_virtual_register(function, file, 1);
    }
    allocator->values = lw_arena_new(arena, lw_value_state, function->values.count);
    pass->entries = lw_arena_new(arena, lw_assignment_list, function->block_count);
    pass->exits = lw_arena_new(arena, lw_assignment_list, function->block_count);
    lw_collect_hints(allocator);
    lw_assign_pinned_registers(allocator);
    if (function->divide_registers)
        function->divide_registers(function, function->data);
    for (unsigned file = 0; file < LW_MAX_REGISTER_FILES; file++)
        allocator->files[file].free = function->files[file].registers;
}

bool lw_allocate_registers(lw_machine_function *function, bool check, GError **error)
{
    if (function->live_in_count > LW_MAX_LIVE_INS)
        return lw_fail_at(error, LW_ERROR_LIMIT, function->source, nullptr,
                          "%s has too many live values across too many blocks: the limit on "
                          "their product is %d",
                          function->source->name, LW_MAX_LIVE_INS);
    g_auto(lw_arena) arena = {};
    allocation_pass pass;
    initialise_pass(&pass, function, &arena);
    lw_machine_block **blocks = function->blocks;

    for (uint32_t i = 0; i < function->block_count; i++)
        allocate_block(&pass, blocks[i]);
    if (pass.allocator.out_of_registers)
        return lw_fail_at(error, LW_ERROR_INTERNAL, function->source, nullptr,
                          "an instruction needs more registers than its register file has");

    for (uint32_t i = 0; i < function->block_count; i++)
        for (unsigned edge = 0; edge < blocks[i]->predecessor_count; edge++)
            if (blocks[i]->predecessors[edge]->successor_count == 1)
                resolve_edge(&pass, blocks[i], edge);
    for (uint32_t i = 0; i < function->block_count; i++)
        hoist_edge_moves(&pass, blocks[i]);
    if (pass.allocator.uses_slots) {
        for (uint32_t i = 0; i < function->block_count; i++)
            insert_spill_stores(&pass.allocator, blocks[i]);
        lw_assign_spill_slots(&pass.allocator);
    }
    return !check || lw_check_allocation(function, error);
}
