/* Register hints and biased colouring: selects the register that avoids a later move. */
#include "backend/allocator/allocator.h"

static lw_virtual_register find_root(lw_value_state *values, lw_virtual_register value)
{
    while (values[value].coalescing_class != value)
        value = values[value].coalescing_class =
            values[values[value].coalescing_class].coalescing_class;
    return value;
}

lw_value_state *lw_find_coalescing_class(lw_allocator *allocator, lw_virtual_register value)
{
    return &allocator->values[find_root(allocator->values, value)];
}

static void merge_classes(lw_allocator *allocator, lw_virtual_register one,
                          lw_virtual_register other)
{
    lw_value_state *root = lw_find_coalescing_class(allocator, one),
                   *merged = lw_find_coalescing_class(allocator, other);
    if (root != merged) {
        merged->coalescing_class = root->coalescing_class;
        root->class_undefined_count += merged->class_undefined_count;
    }
}

static void hint_collect(lw_allocator *allocator, const lw_machine_instruction *collect)
{
    unsigned offset = 0;
    for (unsigned i = 0; i < collect->operand_count; i++) {
        lw_value_state *subregister = &allocator->values[collect->operands[i].value];
        if (!subregister->subregister.aggregate && collect->operands[i].is_kill)
            subregister->subregister = (lw_subregister){collect->results[0].value, offset};
        offset += collect->operands[i].size;
    }
}

static void hint_instruction(lw_allocator *allocator, lw_machine_instruction *instruction)
{
    bool is_copy = instruction->opcode == LW_MACHINE_COLLECT && instruction->operand_count == 1;
    bool clobbers = instruction->clobbers != nullptr;
    for (unsigned i = 0; i < instruction->operand_count; i++) {
        const lw_machine_operand *operand = &instruction->operands[i];
        if (instruction->opcode == LW_MACHINE_PHI || (is_copy && operand->is_kill))
            merge_classes(allocator, instruction->results[0].value, operand->value);
        if (operand->constraint == LW_FIXED &&
            allocator->values[operand->value].hint == LW_NO_LOCATION)
            allocator->values[operand->value].hint = operand->argument;
        clobbers |= operand->constraint == LW_FIXED;
    }
    for (unsigned i = 0; i < instruction->result_count; i++) {
        const lw_machine_operand *result = &instruction->results[i];
        if (result->constraint == LW_TIED && instruction->operands[result->argument].is_kill) {
            merge_classes(allocator, result->value, instruction->operands[result->argument].value);
            allocator->values[instruction->operands[result->argument].value].tied_result =
                result->value;
        }
        clobbers |= result->constraint == LW_FIXED;
    }
    if (instruction->opcode == LW_MACHINE_COLLECT && !is_copy)
        hint_collect(allocator, instruction);
    if (clobbers)
        lw_list_push(allocator->arena, &allocator->clobbering, instruction);
}

/* A loop's phis are assigned before the collect or split that they should align with is visited. */
static void hint_classes(lw_allocator *allocator, const lw_machine_instruction *instruction)
{
    bool is_split = instruction->opcode == LW_MACHINE_SPLIT;
    if (!is_split && (instruction->opcode != LW_MACHINE_COLLECT || instruction->operand_count == 1))
        return;
    lw_virtual_register aggregate =
        (is_split ? instruction->operands : instruction->results)->value;
    const lw_machine_operand *parts = is_split ? instruction->results : instruction->operands;
    unsigned count = is_split ? instruction->result_count : instruction->operand_count;
    if (is_split)
        allocator->values[aggregate].split = instruction;
    for (unsigned i = 0, offset = 0; i < count; offset += parts[i++].size) {
        lw_value_state *coalescing_class = lw_find_coalescing_class(allocator, parts[i].value);
        if (coalescing_class->class_undefined_count > 1 &&
            !coalescing_class->class_subregister.aggregate)
            coalescing_class->class_subregister = (lw_subregister){aggregate, offset};
    }
}

void lw_collect_hints(lw_allocator *allocator)
{
    const lw_machine_function *function = allocator->function;
    for (lw_virtual_register value = 0; value < function->values.count; value++)
        allocator->values[value] = (lw_value_state){
            .location = LW_NO_LOCATION,
            .coalescing_class = value,
            .hint = LW_NO_LOCATION,
            .class_register = LW_NO_LOCATION,
            .class_undefined_count = 1,
        };
    for (uint32_t i = 0; i < function->block_count; i++)
        lw_for_each_machine_instruction (instruction, function->blocks[i])
            hint_instruction(allocator, instruction);
    for (uint32_t i = 0; i < function->block_count; i++)
        lw_for_each_machine_instruction (instruction, function->blocks[i])
            hint_classes(allocator, instruction);

    /* A coalescing class starts in the fixed register that one of its members requires. */
    for (lw_virtual_register value = 1;
         allocator->clobbering.count && value < function->values.count; value++)
        if (allocator->values[value].hint != LW_NO_LOCATION)
            lw_find_coalescing_class(allocator, value)->class_register =
                allocator->values[value].hint;
}

/* Returns the registers that the instruction clobbers, or fixes for values other than `value`. */
static lw_register_set get_clobbered_registers(const lw_machine_instruction *instruction,
                                               lw_virtual_register value, unsigned file,
                                               bool is_live_after)
{
    lw_register_set clobbered =
        is_live_after && instruction->clobbers ? instruction->clobbers[file] : 0;
    const lw_machine_operand *operands = instruction->results;
    for (unsigned i = is_live_after ? 0 : instruction->result_count;
         i < instruction->result_count + instruction->operand_count; i++)
        if (operands[i].constraint == LW_FIXED && operands[i].file == file &&
            operands[i].value != value)
            clobbered |= lw_make_register_range(operands[i].argument, operands[i].size);
    return clobbered;
}

/* Returns the registers from which the value would be evicted again. Only the next few calls and
 * fixed operands are examined, which bounds the cost. */
static lw_register_set get_registers_to_avoid(const lw_allocator *allocator,
                                              lw_virtual_register value)
{
    enum {
        MAX_LOOKAHEAD = 8
    };
    lw_machine_instruction *const *clobbering = allocator->clobbering.items;
    /* A value that is evicted for an instruction's operands must also survive that instruction. */
    uint32_t first = allocator->position +
                     (allocator->function->live_intervals[value].start >= allocator->position);
    uint32_t low = 0, count = allocator->clobbering.count;
    for (uint32_t high = count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (clobbering[middle]->position < first)
            low = middle + 1;
        else
            high = middle;
    }
    lw_virtual_register tied_result = allocator->values[value].tied_result;
    uint32_t end = MAX(allocator->function->live_intervals[value].end,
                       allocator->function->live_intervals[tied_result].end);
    lw_register_set avoid = 0;
    for (uint32_t i = low; i < count && i < low + MAX_LOOKAHEAD && clobbering[i]->position <= end;
         i++)
        avoid |= get_clobbered_registers(
            clobbering[i],
            clobbering[i]->position > allocator->function->live_intervals[value].end ? tied_result
                                                                                     : value,
            lw_get_value_info(allocator, value)->file, clobbering[i]->position < end);
    return avoid;
}

static lw_register_set prefer_registers(lw_register_set starts, lw_register_set preferred_starts)
{
    return starts & preferred_starts ? starts & preferred_starts : starts;
}

static bool is_in_set(lw_machine_location location, lw_register_set starts)
{
    return location < 64 && starts >> location & 1;
}

/* The first operand of a collect to be defined selects registers for the whole result. */
static lw_machine_location get_subregister_hint(lw_allocator *allocator, lw_subregister subregister)
{
    if (!subregister.aggregate)
        return LW_NO_LOCATION;
    const lw_machine_value *info = lw_get_value_info(allocator, subregister.aggregate);
    lw_file_state *file = &allocator->files[info->file];
    lw_value_state *coalescing_class = lw_find_coalescing_class(allocator, subregister.aggregate);
    if (coalescing_class->class_register == LW_NO_LOCATION) {
        lw_register_set starts = lw_get_legal_starts(info, file->free & ~file->reserved);
        if (!starts)
            return LW_NO_LOCATION;
        /* From the top, since single registers are taken from the bottom. */
        starts = prefer_registers(
            starts, lw_get_legal_starts(info, allocator->function->files[info->file].preferred));
        coalescing_class->class_register = lw_log2(starts);
        file->reserved |= lw_make_register_range(coalescing_class->class_register, info->size);
    }
    return coalescing_class->class_register + subregister.offset;
}

/* Returns a register at which the split's results would already be in their hinted registers. */
static lw_machine_location
get_split_hint(lw_allocator *allocator, const lw_machine_instruction *split, lw_register_set starts)
{
    for (unsigned i = 0, offset = 0; i < split->result_count; offset += split->results[i++].size) {
        lw_machine_location location =
            lw_find_coalescing_class(allocator, split->results[i].value)->class_register;
        if (location != LW_NO_LOCATION && is_in_set(location - offset, starts))
            return location - offset;
    }
    return LW_NO_LOCATION;
}

static lw_register_set prefer_unclobbered(lw_allocator *allocator, lw_virtual_register value,
                                          lw_register_set starts)
{
    if (!allocator->clobbering.count)
        return starts;
    return prefer_registers(starts, lw_get_legal_starts(lw_get_value_info(allocator, value),
                                                        ~get_registers_to_avoid(allocator, value)));
}

static lw_machine_location find_hint(lw_allocator *allocator, lw_virtual_register value,
                                     lw_register_set starts)
{
    const lw_value_state *state = &allocator->values[value],
                         *coalescing_class = lw_find_coalescing_class(allocator, value);
    lw_machine_location location =
        is_in_set(state->hint, starts) ? state->hint : coalescing_class->class_register;
    if (!is_in_set(location, starts))
        location = get_subregister_hint(allocator, state->subregister.aggregate
                                                       ? state->subregister
                                                       : coalescing_class->class_subregister);
    if (!is_in_set(location, starts) && state->split)
        location = get_split_hint(allocator, state->split, starts);
    return is_in_set(location, starts) ? location : LW_NO_LOCATION;
}

lw_machine_location lw_get_phi_hint(lw_allocator *allocator, lw_virtual_register phi,
                                    lw_machine_location inherited, lw_register_set starts)
{
    const lw_value_state *state = &allocator->values[phi];
    starts = prefer_unclobbered(allocator, phi, starts);
    if (!lw_is_loop_header(allocator->block->source))
        return is_in_set(inherited, starts) ? inherited : LW_NO_LOCATION;
    if (is_in_set(state->hint, starts))
        return state->hint;
    lw_subregister subregister = lw_find_coalescing_class(allocator, phi)->class_subregister;
    bool is_aligned = !subregister.aggregate ||
                      is_in_set(inherited - subregister.offset,
                                lw_get_value_info(allocator, subregister.aggregate)->allowed);
    return is_aligned && is_in_set(inherited, starts) ? inherited : LW_NO_LOCATION;
}

lw_machine_location lw_find_unclobbered_register(lw_allocator *allocator, lw_virtual_register value,
                                                 lw_register_set starts)
{
    lw_register_set safe = lw_get_legal_starts(lw_get_value_info(allocator, value),
                                               ~get_registers_to_avoid(allocator, value));
    if (is_in_set(allocator->values[value].location, safe) || !(starts & safe))
        return LW_NO_LOCATION;
    return lw_select_register(allocator, value, starts & safe);
}

lw_machine_location lw_select_register(lw_allocator *allocator, lw_virtual_register value,
                                       lw_register_set starts)
{
    const lw_machine_value *info = lw_get_value_info(allocator, value);
    starts = prefer_unclobbered(allocator, value, starts);
    lw_machine_location hinted = find_hint(allocator, value, starts);
    if (hinted != LW_NO_LOCATION)
        return hinted;

    const lw_register_file *file = &allocator->function->files[info->file];
    starts = prefer_registers(starts, lw_get_legal_starts(info, file->preferred | file->used));
    starts =
        prefer_registers(starts, lw_get_legal_starts(info, ~allocator->files[info->file].reserved));
    starts = prefer_registers(starts, allocator->suggested);
    starts = prefer_registers(starts, info->preferred);
    return (lw_machine_location)__builtin_ctzll(prefer_registers(starts, file->preferred));
}
