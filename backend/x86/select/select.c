/* The instruction selection driver: visits the blocks in reverse postorder, and dispatches each
 * instruction to the selector for its kind. */
#include "backend/x86/select/short_vectors.h"
#include "passes/vectorise/lanes.h"

static bool is_in_vector_registers(const lw_x86_selector *self, const lw_value *value)
{
    return lw_is_float(value->type) || lw_is_vector(value->type) || lw_x86_is_varying(self, value);
}

static unsigned get_register_file(const lw_x86_selector *self, const lw_value *value)
{
    if (!is_in_vector_registers(self, value))
        return LW_X86_GENERAL_FILE;
    return value->type == LW_I1 && self->has_evex ? LW_X86_MASK_FILE : LW_X86_VECTOR_FILE;
}

static lw_virtual_register *get_register_slot(const lw_x86_selector *self, const lw_value *value,
                                              unsigned part)
{
    lw_x86_value *selected = lw_x86_get_selected(self, value);
    return is_in_vector_registers(self, value) ? &selected->parts[part] : &selected->scalar;
}

/* Returns `operand` in the register class of `phi`. */
static lw_virtual_register get_phi_operand(lw_x86_selector *self, const lw_instruction *phi,
                                           const lw_value *operand, unsigned part)
{
    if (!is_in_vector_registers(self, phi))
        return lw_x86_get_gpr(self, operand);
    return phi->type == LW_I1 ? lw_x86_get_mask(self, operand)
                              : lw_x86_get_vector(self, operand, part);
}

static void select_phi(lw_x86_selector *self, const lw_instruction *phi)
{
    lw_machine_function *machine = self->cursor.function->machine;
    for (unsigned part = 0; part < lw_x86_count_parts(self, phi); part++) {
        if (phi->operand_count == 1) {
            *get_register_slot(self, phi, part) =
                get_phi_operand(self, phi, lw_operand(phi, 0), part);
            continue;
        }
        lw_machine_instruction *instruction =
            lw_new_machine_instruction(machine, LW_MACHINE_PHI, 1, phi->operand_count, 0);
        lw_machine_insert(instruction, self->cursor.block, nullptr);
        *get_register_slot(self, phi, part) =
            lw_new_virtual_register(machine, get_register_file(self, phi), 1);
        instruction->results[0] =
            lw_make_machine_operand(machine, *get_register_slot(self, phi, part));
    }
}

/* Critical edges are split, so the code for a phi operand can go at the end of the predecessor. */
static void connect_phis(lw_x86_selector *self, const lw_machine_block *block)
{
    const lw_machine_function *machine = self->cursor.function->machine;
    for (unsigned edge = 0; edge < block->predecessor_count; edge++) {
        lw_machine_instruction *instruction = block->first;
        self->cursor.block = block->predecessors[edge];
        self->block = block->source->predecessors.items[edge];
        lw_for_each_phi (phi, block->source) {
            for (unsigned part = 0; part < lw_x86_count_parts(self, phi); part++) {
                instruction->operands[edge] = lw_make_machine_operand(
                    machine, get_phi_operand(self, phi, lw_operand(phi, edge), part));
                instruction = instruction->next;
            }
        }
    }
}

static bool is_conversion(const lw_instruction *instruction)
{
    unsigned signature = lw_opcodes[instruction->opcode].signature;
    return signature >= LW_SIGNATURE_INT_NARROW && signature <= LW_SIGNATURE_BITCAST;
}

static lw_virtual_register select_part(lw_x86_selector *self, const lw_instruction *instruction,
                                       unsigned part)
{
    bool is_varying = lw_x86_is_varying(self, instruction);
    if (is_varying && instruction->type == LW_I1)
        return lw_x86_select_mask(self, instruction);
    if (is_conversion(instruction))
        return lw_x86_select_conversion(self, instruction, part);
    if (lw_is_float(instruction->type) && instruction->opcode != LW_OP_SELECT)
        return lw_x86_select_float(self, instruction, part);
    lw_virtual_register min_max =
        lw_is_float(instruction->type) ? lw_x86_select_float_blend(self, instruction, part) : 0;
    if (min_max)
        return min_max;
    return is_in_vector_registers(self, instruction)
               ? lw_x86_select_vector_integer(self, instruction, part)
               : lw_x86_select_scalar(self, instruction);
}

static bool is_condition(const lw_instruction *instruction)
{
    return instruction->opcode == LW_OP_COMPARE || instruction->opcode == LW_OP_FLOAT_COMPARE ||
           instruction->opcode == LW_OP_ANY;
}

/* Returns true if every user of `condition` is a branch or scalar select in the same loop. Each of
 * these sets the flags itself, so the condition is not materialised as 0 or 1. */
static bool is_folded_into_users(const lw_x86_selector *self, const lw_instruction *condition)
{
    for (unsigned i = 0; i < lw_use_count(&self->users, condition); i++) {
        const lw_instruction *user = lw_user(&self->users, condition, i);
        bool is_select = user->opcode == LW_OP_SELECT && user->type != LW_I1 &&
                         !is_in_vector_registers(self, user);
        is_select |= self->lanes == 1 && user->opcode == LW_OP_SELECT &&
                     condition->opcode == LW_OP_FLOAT_COMPARE && is_in_vector_registers(self, user);
        if ((user->opcode != LW_OP_BRANCH && !is_select) ||
            user->block->loop != condition->block->loop)
            return false;
    }
    return true;
}

static bool select_operation(lw_x86_selector *self, const lw_instruction *instruction)
{
    if (lw_x86_is_folded_carry(self, instruction))
        return true;
    if (is_condition(instruction) && !lw_x86_is_varying(self, instruction) &&
        is_folded_into_users(self, instruction))
        return true;
    for (unsigned part = 0; part < lw_x86_count_parts(self, instruction); part++)
        if (!(*get_register_slot(self, instruction, part) = select_part(self, instruction, part)))
            return false;
    return true;
}

static void select_branch(lw_x86_selector *self, const lw_instruction *branch)
{
    lw_x86_condition condition = lw_x86_test_condition(self, lw_operand(branch, 0));
    lw_x86_detail *detail = lw_x86_append_pseudo(&self->cursor, LW_X86_BRANCH, 0)->detail;
    detail->code.immediate = condition;
}

/* Returns the size of the largest vector among the result and the operands, or 0. */
static unsigned get_max_vector_bytes(const lw_instruction *instruction)
{
    unsigned size =
        lw_is_vector(instruction->type) ? lw_x86_get_vector_bytes(instruction->type) : 0;
    for (unsigned i = 0; i < instruction->operand_count; i++)
        if (lw_is_vector(lw_operand(instruction, i)->type))
            size = MAX(size, lw_x86_get_vector_bytes(lw_operand(instruction, i)->type));
    return size;
}

static bool select_instruction(lw_x86_selector *self, lw_instruction *instruction)
{
    unsigned vector_bytes = get_max_vector_bytes(instruction);
    if (self->lanes == 1)
        lw_x86_set_vector_size(self, vector_bytes);
    else if (vector_bytes)
        return lw_x86_select_i8x3(self, instruction);
    if (vector_bytes && instruction->opcode != LW_OP_PUSHED &&
        (lw_is_access(instruction) || lw_has_property(instruction, LW_PURE)))
        return lw_x86_select_short_vector(self, instruction);
    switch (instruction->opcode) {
    case LW_OP_PHI:
        select_phi(self, instruction);
        return true;
    case LW_OP_JUMP:
        return true;
    case LW_OP_BRANCH:
        if (lw_x86_is_varying(self, instruction))
            return false;
        select_branch(self, instruction);
        return true;
    case LW_OP_READ_LANE:
        lw_x86_select_read_lane(self, instruction);
        return true;
    case LW_OP_LOAD:
    case LW_OP_STORE:
    case LW_OP_ATOMIC:
    case LW_OP_COMPARE_EXCHANGE:
    case LW_OP_FENCE:
        if (instruction->operand_count && lw_x86_is_varying(self, lw_operand(instruction, 0)))
            lw_x86_select_varying_access(self, instruction);
        else
            lw_x86_select_uniform_access(self, instruction);
        return true;
    case LW_OP_LANE:
    case LW_OP_BALLOT:
    case LW_OP_BITCAST:
        return select_operation(self, instruction);
    default:
        return lw_has_property(instruction, LW_ELEMENTWISE)
                   ? select_operation(self, instruction)
                   : self->convention->select(self, instruction);
    }
}

bool lw_x86_select_function(lw_x86_function *function, lw_function *source, unsigned lanes,
                            const lw_x86_convention *convention, void *data, GError **error)
{
    g_auto(lw_arena) scratch = {};
    g_autoptr(lw_machine_function) machine = function->machine = lw_machine_function_new(source);
    function->cold_roots = lw_find_cold_roots(source, &machine->arena);
    lw_x86_selector self = {
        .cursor = {function, machine->blocks[0]},
        .arena = &scratch,
        .convention = convention,
        .data = data,
        .lanes = lanes,
        .size = function->vector_size,
        .has_evex = function->has_evex,
        .lacks_avx2 = function->lacks_avx2,
        .varying = lw_find_varying(source, lanes, &scratch),
        .is_in_group = lw_bitset_new(&scratch, source->value_count),
        .users = lw_find_users(source, &scratch),
        .values = lw_arena_new(&scratch, lw_x86_value, source->value_count),
        .block = source->first_block,
        .live_elements = lanes == 1 ? lw_find_live_elements(source, &scratch) : nullptr,
    };
    convention->select_parameters(&self);
    for (uint32_t i = 0; i < source->order.count; i++) {
        if (self.block->loop != source->order.items[i]->loop)
            self.prefetch_count = 0;
        self.block = source->order.items[i];
        self.cursor.block = machine->blocks_by_source_id[self.block->id];
        self.memory_epoch++;
        lw_for_each_instruction (instruction, self.block) {
            self.instruction = instruction;
            if (!select_instruction(&self, instruction))
                return lw_fail_at(error, LW_ERROR_UNSUPPORTED, source, instruction,
                                  "the x86 back end has no %s %s here",
                                  lw_opcodes[instruction->opcode].name,
                                  lw_type_name(instruction->type).text);
            self.memory_epoch += lw_has_effect(instruction);
        }
        self.instruction = nullptr;
    }
    for (uint32_t i = 0; i < source->order.count; i++)
        if (source->order.items[i]->predecessors.count > 1)
            connect_phis(&self, machine->blocks_by_source_id[source->order.items[i]->id]);
    machine = nullptr; /* the caller owns it now */
    return true;
}
