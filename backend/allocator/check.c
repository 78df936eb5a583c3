/* Verifies an allocation by abstract interpretation: each register and spill slot contains a part
 * of some value, or is unknown, and every operand must read its own value on every path. It uses
 * none of the allocator's analyses. */
#include "backend/allocator/allocator.h"

enum {
    UNKNOWN = 0
};

typedef struct {
    const lw_machine_function *function;
    /* A state has an entry for each register of each file, and then for each spill slot. */
    uint32_t file_starts[LW_MAX_REGISTER_FILES + 1], entry_count, min_slot_bytes;
    uint32_t **exits; /* by block; null until reached */
    uint32_t *state;
    const lw_machine_instruction *failed;
    const char *cause;
} checker;

static uint32_t make_part_id(lw_virtual_register value, unsigned part)
{
    return value * LW_MAX_VALUE_SIZE + part;
}

static uint32_t *get_entry(const checker *verifier, uint32_t *state,
                           const lw_machine_operand *operand, unsigned part)
{
    if (!lw_is_spill_slot(operand->location))
        return &state[verifier->file_starts[operand->file] + operand->location + part];
    uint32_t offset = (operand->location & ~LW_SPILL_SLOT) +
                      part * verifier->function->files[operand->file].slot_bytes;
    return &state[verifier->file_starts[LW_MAX_REGISTER_FILES] + offset / verifier->min_slot_bytes];
}

static void require(checker *verifier, bool condition, const lw_machine_instruction *instruction,
                    const char *cause)
{
    if (!condition && !verifier->failed) {
        verifier->failed = instruction;
        verifier->cause = cause;
    }
}

static bool contains_value(const checker *verifier, uint32_t *state,
                           const lw_machine_operand *operand, lw_virtual_register value,
                           unsigned first_part)
{
    for (unsigned part = 0; part < operand->size; part++)
        if (*get_entry(verifier, state, operand, part) != make_part_id(value, first_part + part))
            return false;
    return true;
}

static bool operands_overlap(const lw_machine_operand *one, const lw_machine_operand *other)
{
    return one->file == other->file && one->location < other->location + other->size &&
           other->location < one->location + one->size;
}

static bool is_legal_location(const checker *verifier, const lw_machine_instruction *instruction,
                              const lw_machine_operand *operand)
{
    const lw_register_file *file = &verifier->function->files[operand->file];
    if (lw_is_spill_slot(operand->location))
        return instruction->opcode <= LW_MACHINE_MOVE &&
               (operand->location & ~LW_SPILL_SLOT) + operand->size * file->slot_bytes <=
                   verifier->function->spill_bytes;
    if (file->pinned_count)
        return operand->location + operand->size <= file->pinned_used;
    if (operand->location + operand->size > 64 ||
        lw_make_register_range(operand->location, operand->size) & ~file->registers)
        return false;
    if (operand->constraint == LW_FIXED)
        return operand->location == operand->argument;
    if (operand->constraint == LW_TIED)
        return operand->location == instruction->operands[operand->argument].location;
    return instruction->opcode <= LW_MACHINE_MOVE ||
           verifier->function->values.items[operand->value].allowed >> operand->location & 1;
}

/* The dead results of a split have no location. */
static bool is_dead_split_result(const lw_machine_instruction *instruction,
                                 const lw_machine_operand *operand)
{
    return instruction->opcode == LW_MACHINE_SPLIT && operand < instruction->operands &&
           operand->is_kill;
}

static void check_constraints(checker *verifier, const lw_machine_instruction *instruction)
{
    const lw_machine_operand *operands = instruction->results;
    unsigned count = instruction->result_count + instruction->operand_count;
    for (unsigned i = 0; i < count; i++) {
        if (is_dead_split_result(instruction, &operands[i]))
            continue;
        require(verifier, is_legal_location(verifier, instruction, &operands[i]), instruction,
                "a location violates its constraint");
        unsigned conflict_end =
            operands[i].constraint == LW_EARLY_CLOBBER ? count : instruction->result_count;
        for (unsigned j = i + 1; instruction->opcode > LW_MACHINE_MOVE && j < conflict_end; j++)
            require(verifier, !operands_overlap(&operands[i], &operands[j]), instruction,
                    "a result overlaps another result, or an early-clobber result an operand");
    }
}

static void check_inputs(checker *verifier, const lw_machine_instruction *instruction)
{
    const lw_machine_operand *operands = instruction->operands, *results = instruction->results;
    if (instruction->opcode == LW_MACHINE_SPLIT) {
        for (unsigned i = 0, part = 0; i < instruction->result_count; part += results[i++].size)
            require(verifier,
                    results[i].is_kill || contains_value(verifier, verifier->state, &results[i],
                                                         operands[0].value, part),
                    instruction, "a split's result does not contain its part of the operand");
        return;
    }
    for (unsigned i = 0; instruction->opcode != LW_MACHINE_MOVE && i < instruction->operand_count;
         i++) {
        uint32_t *state = verifier->state;
        if (instruction->opcode == LW_MACHINE_PHI)
            state = verifier->exits[instruction->block->predecessors[i]->index];
        require(verifier, contains_value(verifier, state, &operands[i], operands[i].value, 0),
                instruction, "an operand's location does not contain its value");
    }
}

static void apply_instruction(checker *verifier, const lw_machine_instruction *instruction)
{
    uint32_t moved[LW_MAX_VALUE_SIZE] = {};
    bool is_move = instruction->opcode == LW_MACHINE_MOVE;
    for (unsigned part = 0; is_move && part < instruction->operands[0].size; part++)
        moved[part] = *get_entry(verifier, verifier->state, instruction->operands, part);
    for (unsigned file = 0; instruction->clobbers && file < LW_MAX_REGISTER_FILES; file++)
        lw_for_each_bit (location, instruction->clobbers[file])
            verifier->state[verifier->file_starts[file] + location] = UNKNOWN;
    for (unsigned i = 0; i < instruction->result_count; i++) {
        const lw_machine_operand *result = &instruction->results[i];
        for (unsigned part = 0; !is_dead_split_result(instruction, result) && part < result->size;
             part++)
            *get_entry(verifier, verifier->state, result, part) =
                is_move ? moved[part] : make_part_id(result->value, part);
    }
}

/* An entry keeps its contents only if all the predecessors reached so far agree on them. */
static void meet_predecessors(checker *verifier, const lw_machine_block *block)
{
    bool is_first = true;
    memset(verifier->state, UNKNOWN, verifier->entry_count * sizeof *verifier->state);
    for (unsigned i = 0; i < block->predecessor_count; i++) {
        const uint32_t *exit = verifier->exits[block->predecessors[i]->index];
        for (uint32_t j = 0; exit && j < verifier->entry_count; j++)
            verifier->state[j] = is_first || verifier->state[j] == exit[j] ? exit[j] : UNKNOWN;
        is_first &= !exit;
    }
}

/* Returns whether any block's exit state changed. */
static bool propagate_states(checker *verifier, lw_arena *arena, bool checks_inputs)
{
    bool changed = false;
    size_t bytes = verifier->entry_count * sizeof *verifier->state;
    for (uint32_t i = 0; i < verifier->function->block_count; i++) {
        meet_predecessors(verifier, verifier->function->blocks[i]);
        lw_for_each_machine_instruction (instruction, verifier->function->blocks[i]) {
            if (checks_inputs)
                check_inputs(verifier, instruction);
            apply_instruction(verifier, instruction);
        }
        if (verifier->exits[i] && memcmp(verifier->exits[i], verifier->state, bytes) == 0)
            continue;
        verifier->exits[i] =
            memcpy(verifier->exits[i] ? verifier->exits[i] : lw_arena_allocate(arena, bytes),
                   verifier->state, bytes);
        changed = true;
    }
    return changed;
}

bool lw_check_allocation(const lw_machine_function *function, GError **error)
{
    g_auto(lw_arena) arena = {};
    checker verifier = {.function = function, .min_slot_bytes = UINT32_MAX};
    for (unsigned i = 0; i < LW_MAX_REGISTER_FILES; i++) {
        const lw_register_file *file = &function->files[i];
        verifier.file_starts[i + 1] = verifier.file_starts[i] + MAX(64, file->pinned_used);
        if (file->slot_bytes)
            verifier.min_slot_bytes = MIN(verifier.min_slot_bytes, file->slot_bytes);
    }
    verifier.entry_count = verifier.file_starts[LW_MAX_REGISTER_FILES] +
                           function->spill_bytes / verifier.min_slot_bytes;
    verifier.state = lw_arena_new(&arena, uint32_t, verifier.entry_count);
    verifier.exits = lw_arena_new(&arena, uint32_t *, function->block_count);

    for (uint32_t i = 0; i < function->block_count; i++)
        lw_for_each_machine_instruction (instruction, function->blocks[i])
            check_constraints(&verifier, instruction);
    if (!verifier.failed) {
        while (propagate_states(&verifier, &arena, false))
            continue;
        propagate_states(&verifier, &arena, true);
    }
    return !verifier.failed ||
           lw_fail_at(error, LW_ERROR_INTERNAL, function->source, nullptr,
                      "invalid register allocation in block %u, at opcode %u: %s",
                      verifier.failed->block->index, verifier.failed->opcode, verifier.cause);
}
