/* Checks the structure of a function: its linked lists, its edges, and the ownership of its
 * operands. */
#include "ir/bits.h"
#include "ir/validate/validator.h"

/* Quotes nothing, since printing needs intact lists. */
static bool report_corrupt_list(lw_validator *self, const char *list_name)
{
    return lw_report_invalid(self, nullptr, "the list of %s has a corrupt link or an invalid id",
                             list_name);
}

static bool register_value(lw_validator *self, const lw_value *value)
{
    if (value->id >= self->function->value_count || self->values[value->id] ||
        value->opcode >= LW_OP_COUNT)
        return false;
    self->values[value->id] = value;
    return true;
}

static bool check_instruction_list(lw_validator *self, const lw_block *block)
{
    const lw_instruction *previous = nullptr;
    uint32_t order_index = 0;
    lw_for_each_instruction (instruction, block) {
        if (!register_value(self, instruction) || instruction->block != block ||
            instruction->previous != previous)
            return false;
        self->order_indices[instruction->id] = order_index++;
        previous = instruction;
    }
    return block->last == previous;
}

static bool check_lists(lw_validator *self)
{
    const lw_function *function = self->function;
    for (unsigned i = 0; i < function->parameters.count; i++) {
        const lw_value *parameter = function->parameters.items[i].value;
        if (!register_value(self, parameter) || parameter->opcode != LW_OP_PARAMETER ||
            parameter->immediate.index != i)
            return report_corrupt_list(self, "parameters");
    }
    for (unsigned i = 0; i < function->leaf_capacity; i++)
        if (function->leaves[i] && !register_value(self, function->leaves[i]))
            return report_corrupt_list(self, "constants");

    const lw_block *previous = nullptr;
    lw_for_each_block (block, function) {
        if (block->id >= function->block_count || self->blocks[block->id] ||
            block->function != function || block->previous != previous)
            return report_corrupt_list(self, "blocks");
        if (!check_instruction_list(self, block))
            return report_corrupt_list(self, "a block's instructions");
        self->blocks[block->id] = previous = block;
    }
    return function->last_block == previous || report_corrupt_list(self, "blocks");
}

static bool are_blocks_in_function(const lw_validator *self, const lw_block_list *list)
{
    for (unsigned i = 0; i < list->count; i++) {
        const lw_block *block = list->items[i];
        if (!block || block->id >= self->function->block_count || self->blocks[block->id] != block)
            return false;
    }
    return true;
}

static unsigned get_expected_successor_count(const lw_instruction *terminator)
{
    return terminator->opcode == LW_OP_SWITCH   ? terminator->operand_count
           : terminator->opcode == LW_OP_BRANCH ? 2
                                                : terminator->opcode == LW_OP_JUMP;
}

static bool check_operands(lw_validator *self, const lw_instruction *instruction)
{
    for (unsigned i = 0; i < instruction->operand_count; i++) {
        if (!instruction->operands[i])
            return lw_report_invalid(self, instruction, "operand %u is missing", i + 1);
        const lw_value *operand = lw_operand(instruction, i);
        if (operand->id >= self->function->value_count || self->values[operand->id] != operand)
            return lw_report_invalid(self, instruction,
                                     "operand %u was removed, or is from another function", i + 1);
        if (!lw_is_valid_type(operand->type))
            return lw_report_invalid(self, instruction, "operand %u has no valid type", i + 1);
        if (lw_is_constant(operand) &&
            (lw_is_vector(operand->type) ||
             operand->immediate.bits & ~lw_low_bits(lw_element_bits(operand->type))))
            return lw_report_invalid(self, instruction,
                                     "the constant operand %u does not fit its type", i + 1);
    }
    return true;
}

static const char *find_placement_error(const lw_instruction *instruction)
{
    if (lw_opcodes[instruction->opcode].signature == LW_SIGNATURE_LEAF)
        return "a leaf cannot be in a block";
    if (instruction->replacement)
        return "the instruction was replaced, but is still in its block";
    if (lw_has_property(instruction, LW_TERMINATOR) && instruction->next)
        return "a terminator must be the last in its block";
    if (instruction->opcode == LW_OP_STACK_SLOT && instruction->block->previous)
        return "a stack slot must be in the entry block";
    if (instruction->opcode != LW_OP_PHI)
        return nullptr;
    if (!instruction->block->previous)
        return "the entry block cannot have a phi";
    if (instruction->previous && instruction->previous->opcode != LW_OP_PHI)
        return "a phi must come before the other instructions of its block";
    if (instruction->operand_count != instruction->block->predecessors.count)
        return "a phi needs one operand for each edge into its block";
    return nullptr;
}

static bool check_block(lw_validator *self, const lw_block *block)
{
    lw_for_each_instruction (instruction, block) {
        const char *message = find_placement_error(instruction);
        if (message)
            return lw_report_invalid(self, instruction, "%s", message);
        if (!check_operands(self, instruction))
            return false;
    }
    if (!block->last || !lw_has_property(block->last, LW_TERMINATOR))
        return lw_report_invalid(self, block->last, "the block %s does not end in a terminator",
                                 lw_get_block_name(self, block));
    if (block->successors.count != get_expected_successor_count(block->last))
        return lw_report_invalid(
            self, block->last, "the terminator needs %u successors, but its block has %u",
            get_expected_successor_count(block->last), block->successors.count);
    if (!are_blocks_in_function(self, &block->successors) ||
        !are_blocks_in_function(self, &block->predecessors))
        return lw_report_invalid(self, block->last,
                                 "an edge joins %s to a block outside the function",
                                 lw_get_block_name(self, block));
    return true;
}

/* Each edge must occur equally often in the successor list and in the predecessor list. */
static bool check_edges(lw_validator *self)
{
    const lw_function *function = self->function;
    lw_block_list *sources = lw_arena_new(self->arena, lw_block_list, function->block_count);
    lw_for_each_block (block, function) {
        for (unsigned i = 0; i < block->successors.count; i++) {
            if (block->successors.items[i] == function->first_block)
                return lw_report_invalid(self, block->last,
                                         "the entry block cannot be a branch target");
            lw_list_push(self->arena, &sources[block->successors.items[i]->id], block);
        }
    }
    int *edge_balance = lw_arena_new(self->arena, int, function->block_count);
    lw_for_each_block (block, function) {
        bool is_consistent = sources[block->id].count == block->predecessors.count;
        for (unsigned i = 0; i < sources[block->id].count; i++)
            edge_balance[sources[block->id].items[i]->id]++;
        for (unsigned i = 0; i < block->predecessors.count; i++)
            is_consistent &= edge_balance[block->predecessors.items[i]->id]-- > 0;
        if (!is_consistent)
            return lw_report_invalid(
                self, nullptr, "the predecessor list of %s does not match the successor lists",
                lw_get_block_name(self, block));
    }
    return true;
}

static bool check_parallel_edges(lw_validator *self)
{
    const lw_value **incoming =
        lw_arena_new(self->arena, const lw_value *, self->function->block_count);
    lw_for_each_block (block, self->function) {
        lw_for_each_phi (phi, block) {
            lw_block *const *from = block->predecessors.items;
            for (unsigned i = 0; i < phi->operand_count; i++)
                incoming[from[i]->id] = lw_operand(phi, i);
            for (unsigned i = 0; i < phi->operand_count; i++)
                if (incoming[from[i]->id] != lw_operand(phi, i))
                    return lw_report_invalid(self, phi,
                                             "the phi has different values for edges from %s",
                                             lw_get_block_name(self, from[i]));
        }
    }
    return true;
}

bool lw_check_structure(lw_validator *self)
{
    if (!check_lists(self))
        return false;
    lw_for_each_block (block, self->function)
        if (!check_block(self, block))
            return false;
    return check_edges(self) && check_parallel_edges(self);
}
