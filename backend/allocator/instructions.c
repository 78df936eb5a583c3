/* Assigns registers to one instruction's operands and results, according to their constraints.
 *
 * An operand's registers stay locked until the instruction is complete, even if its value is killed
 * or evicted: moves are inserted before the instruction, so they must not write there. A result
 * may. */
#include "backend/allocator/allocator.h"

typedef struct {
    lw_allocator *allocator;
    lw_machine_instruction *instruction;
    lw_register_set fixed[LW_MAX_REGISTER_FILES];     /* required by fixed operands */
    lw_register_set clobbered[LW_MAX_REGISTER_FILES]; /* including fixed results */
    lw_register_set written[LW_MAX_REGISTER_FILES];   /* by the results assigned so far */
    unsigned temporaries;
} instruction_state;

static lw_register_set get_register_range(const lw_machine_operand *operand)
{
    return lw_make_register_range(operand->location, operand->size);
}

static void lock_operand(instruction_state *state, lw_machine_operand *operand,
                         lw_machine_location location)
{
    operand->location = location;
    state->allocator->files[operand->file].locked |= get_register_range(operand);
    state->allocator->function->files[operand->file].used |= get_register_range(operand);
}

static void find_fixed_registers(instruction_state *state)
{
    const lw_machine_instruction *instruction = state->instruction;
    for (unsigned file = 0; instruction->clobbers && file < LW_MAX_REGISTER_FILES; file++)
        state->clobbered[file] = instruction->clobbers[file];
    for (unsigned i = 0; i < instruction->result_count + instruction->operand_count; i++) {
        lw_machine_operand *operand = &instruction->results[i];
        operand->location = LW_NO_LOCATION;
        if (operand->constraint == LW_FIXED)
            (i < instruction->result_count ? state->clobbered : state->fixed)[operand->file] |=
                lw_make_register_range(operand->argument, operand->size);
    }
}

/* Releases a killed value's register early, once all its operands have been assigned. */
static void release_if_killed(instruction_state *state, const lw_machine_operand *operand)
{
    for (unsigned i = 0; i < state->instruction->operand_count; i++)
        if (state->instruction->operands[i].value == operand->value &&
            state->instruction->operands[i].location == LW_NO_LOCATION)
            return;
    if (operand->is_kill)
        lw_release_register(state->allocator, operand->value);
}

/* Operands whose fixed register is already correct, or free, go first: each may free another's. */
static lw_machine_operand *select_fixed_operand(instruction_state *state)
{
    lw_machine_operand *blocked = nullptr;
    for (unsigned i = 0; i < state->instruction->operand_count; i++) {
        lw_machine_operand *operand = &state->instruction->operands[i];
        if (operand->constraint != LW_FIXED || operand->location != LW_NO_LOCATION)
            continue;
        lw_register_set range = lw_make_register_range(operand->argument, operand->size);
        if (state->allocator->values[operand->value].location == operand->argument ||
            !(range & ~state->allocator->files[operand->file].free))
            return operand;
        blocked = operand;
    }
    return blocked;
}

static void assign_fixed_operands(instruction_state *state)
{
    lw_allocator *allocator = state->allocator;
    for (lw_machine_operand *operand; (operand = select_fixed_operand(state));) {
        unsigned file = operand->file;
        if (allocator->values[operand->value].location != operand->argument) {
            lw_evict_registers(allocator, file,
                               lw_make_register_range(operand->argument, operand->size),
                               state->fixed[file]);
            lw_load_value(allocator, operand->value, operand->argument);
        }
        lock_operand(state, operand, operand->argument);
        release_if_killed(state, operand);
    }
}

/* Returns whether the value is spilled, and so uses a temporary. */
static bool assign_pinned(instruction_state *state, lw_machine_operand *operand)
{
    operand->location = state->allocator->values[operand->value].location;
    if (operand->location != LW_NO_LOCATION)
        return false;
    unsigned offset = lw_align_up(state->temporaries, operand->size);
    operand->location =
        lw_get_pinned_temporary(state->allocator, operand->file, offset, operand->size);
    state->temporaries = offset + operand->size;
    return true;
}

static void assign_other_operands(instruction_state *state)
{
    lw_allocator *allocator = state->allocator;
    lw_machine_operand *operands = state->instruction->operands;
    bool all_assigned = true;
    /* Lock the operands that are in registers first, so that a reload cannot evict one. */
    for (unsigned i = 0; i < state->instruction->operand_count; i++) {
        lw_machine_location location = allocator->values[operands[i].value].location;
        if (lw_is_pinned(allocator, operands[i].file)) {
            if (assign_pinned(state, &operands[i]))
                lw_load_value(allocator, operands[i].value, operands[i].location);
        } else if (operands[i].location == LW_NO_LOCATION && location != LW_NO_LOCATION) {
            lock_operand(state, &operands[i], location);
        }
        all_assigned &= operands[i].location != LW_NO_LOCATION;
    }
    for (unsigned i = 0; !all_assigned && i < state->instruction->operand_count; i++) {
        lw_virtual_register value = operands[i].value;
        if (operands[i].location != LW_NO_LOCATION)
            continue;
        if (allocator->values[value].location == LW_NO_LOCATION) {
            lw_machine_location location = lw_find_or_evict_register(
                allocator, value, allocator->files[operands[i].file].locked);
            lw_load_value(allocator, value, location);
            lw_assign_register(allocator, value, location);
        }
        lock_operand(state, &operands[i], allocator->values[value].location);
    }
}

static void define_result(instruction_state *state, lw_machine_operand *result,
                          lw_machine_location location)
{
    lock_operand(state, result, location);
    state->written[result->file] |= get_register_range(result);
    lw_assign_register(state->allocator, result->value, location);
    lw_value_state *coalescing_class = lw_find_coalescing_class(state->allocator, result->value);
    coalescing_class->class_undefined_count--;
    if (coalescing_class->class_register == LW_NO_LOCATION)
        coalescing_class->class_register = location;
}

/* The result overwrites its operand if that is killed here, and otherwise a copy of it. */
static void assign_tied_result(instruction_state *state, lw_machine_operand *result)
{
    lw_allocator *allocator = state->allocator;
    lw_machine_operand *operand = &state->instruction->operands[result->argument];
    lw_file_state *file = &allocator->files[result->file];
    lw_register_set unavailable = state->written[result->file] | state->clobbered[result->file];
    bool is_legal = lw_get_value_info(allocator, result->value)->allowed >> operand->location & 1 &&
                    !(get_register_range(operand) & unavailable);
    if (operand->constraint == LW_FIXED || (is_legal && operand->is_kill)) {
        lw_evict_registers(allocator, result->file, get_register_range(operand), unavailable);
        define_result(state, result, operand->location);
        return;
    }

    lw_machine_location location =
        lw_find_or_evict_register(allocator, result->value, file->locked | unavailable);
    lw_insert_move(allocator, result->file, operand->size, location, operand->location);
    operand->location = location;
    define_result(state, result, location);
}

static lw_register_set get_first_killed_range(const instruction_state *state, unsigned file)
{
    const lw_machine_operand *operands = state->instruction->operands;
    for (unsigned i = 0; i < state->instruction->operand_count; i++)
        if (operands[i].is_kill && operands[i].file == file)
            return get_register_range(&operands[i]);
    return 0;
}

static void assign_result(instruction_state *state, lw_machine_operand *result)
{
    lw_allocator *allocator = state->allocator;
    unsigned file = result->file;
    lw_register_set excluded = state->written[file] | state->clobbered[file];
    if (lw_is_pinned(allocator, file)) {
        assign_pinned(state, result);
    } else if (result->constraint == LW_FIXED) {
        define_result(state, result, result->argument);
    } else if (result->constraint == LW_TIED) {
        assign_tied_result(state, result);
    } else {
        excluded |= result->constraint == LW_EARLY_CLOBBER ? allocator->files[file].locked : 0;
        if (allocator->function->files[file].reuses_operands)
            allocator->suggested = get_first_killed_range(state, file);
        define_result(state, result, lw_find_or_evict_register(allocator, result->value, excluded));
        allocator->suggested = 0;
    }
}

static void release_killed(lw_allocator *allocator, const lw_machine_operand *operands,
                           unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        if (operands[i].is_kill && !lw_is_pinned(allocator, operands[i].file))
            lw_release_register(allocator, operands[i].value);
}

static void assign_results(instruction_state *state)
{
    static const lw_constraint order[] = {LW_TIED, LW_FIXED, LW_EARLY_CLOBBER, LW_ANY_REGISTER};
    lw_machine_instruction *instruction = state->instruction;
    for (unsigned file = 0; file < LW_MAX_REGISTER_FILES; file++)
        if (state->clobbered[file])
            lw_evict_registers(state->allocator, file, state->clobbered[file], 0);

    if (instruction->result_count == 1) {
        assign_result(state, instruction->results);
        return;
    }
    for (unsigned pass = 0; pass < G_N_ELEMENTS(order); pass++)
        for (unsigned i = 0; i < instruction->result_count; i++)
            if (instruction->results[i].constraint == order[pass])
                assign_result(state, &instruction->results[i]);
}

/* Assigns a result of a collect or split: to `source`, where its data already is, if that is
 * free. */
static lw_machine_location assign_part(instruction_state *state, lw_machine_operand *result,
                                       lw_machine_location source)
{
    lw_allocator *allocator = state->allocator;
    if (lw_is_pinned(allocator, result->file)) {
        allocator->values[result->value].is_defined_in_slot = true;
        return result->location = lw_get_value_location(allocator, result->value);
    }
    lw_register_set starts = lw_get_legal_starts(lw_get_value_info(allocator, result->value),
                                                 allocator->files[result->file].free);
    if (source >= 64 || !(starts >> source & 1))
        source = lw_find_or_evict_register(allocator, result->value, state->written[result->file]);
    define_result(state, result, source);
    return source;
}

/* Each operand of a collect or split is read from its current location, even a spill slot. */
static void locate_operands(instruction_state *state)
{
    for (unsigned i = 0; i < state->instruction->operand_count; i++) {
        lw_machine_operand *operand = &state->instruction->operands[i];
        operand->location = lw_get_value_location(state->allocator, operand->value);
        if (!lw_is_spill_slot(operand->location) && !lw_is_pinned(state->allocator, operand->file))
            lock_operand(state, operand, operand->location);
    }
    release_killed(state->allocator, state->instruction->operands,
                   state->instruction->operand_count);
}

static void assign_collect(instruction_state *state)
{
    lw_machine_operand *operands = state->instruction->operands;
    lw_machine_location aggregate =
        assign_part(state, state->instruction->results, operands[0].location);
    for (unsigned i = 0; i < state->instruction->operand_count; aggregate += operands[i++].size) {
        lw_add_parallel_move(state->allocator, operands[i].file, operands[i].size, aggregate,
                             operands[i].location);
        operands[i].location = aggregate;
    }
}

static void assign_split(instruction_state *state)
{
    lw_machine_operand *results = state->instruction->results;
    lw_machine_location part_location = state->instruction->operands[0].location;
    for (unsigned i = 0; i < state->instruction->result_count; part_location += results[i++].size)
        if (!results[i].is_kill)
            lw_add_parallel_move(state->allocator, results[i].file, results[i].size,
                                 assign_part(state, &results[i], part_location), part_location);
}

static void assign_collect_or_split(instruction_state *state)
{
    locate_operands(state);
    if (state->instruction->opcode == LW_MACHINE_COLLECT)
        assign_collect(state);
    else
        assign_split(state);
    lw_register_set spare[LW_MAX_REGISTER_FILES];
    for (unsigned file = 0; file < LW_MAX_REGISTER_FILES; file++)
        spare[file] = state->allocator->files[file].free & ~state->allocator->files[file].locked;
    lw_emit_parallel_moves(state->allocator, spare);
}

void lw_allocate_instruction(lw_allocator *allocator, lw_machine_instruction *instruction)
{
    instruction_state state = {.allocator = allocator, .instruction = instruction};
    allocator->cursor = instruction;
    allocator->position = instruction->position;
    find_fixed_registers(&state);

    if (instruction->opcode < LW_MACHINE_MOVE) {
        assign_collect_or_split(&state);
    } else {
        assign_fixed_operands(&state);
        assign_other_operands(&state);
        release_killed(allocator, instruction->operands, instruction->operand_count);
        assign_results(&state);
    }
    release_killed(allocator, instruction->results, instruction->result_count);
    for (unsigned file = 0; file < LW_MAX_REGISTER_FILES; file++)
        allocator->files[file].locked = 0;
}
