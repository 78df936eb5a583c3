/* The selector's traversal: type checks, dispatch by opcode, and phis. */
#include "backend/arc/select/selector.h"

enum {
    MAX_BY_VALUE_BYTES = 1 << 16,
    MAX_LOCAL_BYTES = 1 << 28,
};

static bool check_type(const selector *self, lw_type type, const lw_value *error_value)
{
    const lw_function *source = self->function->source;
    if (lw_is_float(type))
        return lw_fail_at(self->function->error, LW_ERROR_UNSUPPORTED, source, error_value,
                          "%s uses %s, and arcv2 compiles only integers and pointers", source->name,
                          lw_type_name(type).text);
    if (lw_is_pointer(type) && source->module->pointer_bits != 32)
        return lw_fail_at(self->function->error, LW_ERROR_UNSUPPORTED, source, error_value,
                          "%s uses pointers, and arcv2 needs a module in which they have 32 bits",
                          source->name);
    return !lw_is_vector(type) ||
           lw_fail_at(self->function->error, LW_ERROR_UNSUPPORTED, source, error_value,
                      "arcv2 cannot pass or return the vector %s", lw_type_name(type).text);
}

static bool check_signature(const selector *self, const lw_function *function,
                            const lw_value *error_value)
{
    for (unsigned i = 0; i < function->parameters.count; i++) {
        if (!check_type(self, function->parameters.items[i].value->type, error_value))
            return false;
        if (function->parameters.items[i].by_value_size > MAX_BY_VALUE_BYTES)
            return lw_fail_at(
                self->function->error, LW_ERROR_LIMIT, self->function->source, error_value,
                "parameter %u of %s has %u bytes by value; the maximum on arcv2 is %d", i,
                function->name, function->parameters.items[i].by_value_size, MAX_BY_VALUE_BYTES);
    }
    return check_type(self, function->return_type, error_value);
}

static bool check_instruction(const selector *self, const lw_instruction *instruction)
{
    for (unsigned i = 0; i <= instruction->operand_count; i++) {
        lw_type type = (i ? lw_operand(instruction, i - 1) : instruction)->type;
        if (!check_type(self, lw_element_type(type), instruction))
            return false;
    }
    return instruction->opcode != LW_OP_CALL ||
           check_signature(self, instruction->immediate.callee, instruction);
}

/* Conversions that change at most the upper bits of a narrow value. */
static void select_conversion(selector *self, const lw_instruction *conversion, value_state *state)
{
    const lw_value *value = lw_operand(conversion, 0);
    bool is_signed = conversion->opcode == LW_OP_SIGN_EXTEND;
    if (conversion->opcode == LW_OP_TRUNCATE || conversion->opcode == LW_OP_POINTER_TO_INTEGER) {
        state->words[0] = lw_arc_get_word(self, value, 0);
        if (conversion->type == LW_I1)
            state->words[0] =
                lw_arc_build_binary(self, LW_ARC_BMSK, state->words[0], make_immediate(0));
    } else {
        state->words[0] = lw_arc_extend_value(self, value, is_signed);
        state->extension = is_signed ? SIGN_EXTENDED : ZERO_EXTENDED;
    }
    if (conversion->type == LW_I64)
        state->words[1] = make_immediate(0);
}

/* The only remaining vector type is i32x2, through which an i64 is joined, split, loaded or stored.
 */
static bool select_pair_operation(selector *self, const lw_instruction *instruction,
                                  value_state *state)
{
    const lw_type pair = lw_vector_type(LW_I32, 2);
    const lw_value *first = lw_operand(instruction, 0);
    if (instruction->opcode == LW_OP_EXTRACT) {
        state->words[0] =
            lw_arc_get_word(self, first, lw_operand(instruction, 1)->immediate.bits & 1);
        return first->type == pair;
    }
    for (unsigned i = 0; i < 2; i++)
        state->words[i] = instruction->opcode == LW_OP_VECTOR
                              ? get_operand_word(self, instruction, i)
                              : lw_arc_get_word(self, first, i);
    return instruction->type == pair || first->type == pair;
}

/* Returns the header phi that is the back-edge operand of `phi`, or null. */
static const lw_value *get_source_phi(const lw_loop *loop, const lw_value *phi)
{
    const lw_value *next = lw_phi_operand(phi, loop->latch);
    return next->opcode == LW_OP_PHI && next->block == loop->header && next != phi ? next : nullptr;
}

/* Copies a chain of phis, such as x2 = x1, x1 = x, before the exit test. Otherwise the old values
 * would be live on the exit edge, and the copies on the back edge would prevent a hardware loop. */
static void copy_phi_chains(selector *self, const lw_loop *loop)
{
    lw_for_each_phi (phi, loop->header)
        if (get_source_phi(loop, phi))
            get_value_state(self, get_source_phi(loop, phi))->feeds_phi = true;
    lw_for_each_phi (chain_end, loop->header) {
        const lw_value *phi =
            get_value_state(self, chain_end)->feeds_phi ? nullptr : get_source_phi(loop, chain_end);
        for (;
             phi && get_word_count(phi->type) == 1 && !get_value_state(self, phi)->latch_copy.kind;
             phi = get_source_phi(loop, phi))
            get_value_state(self, phi)->latch_copy =
                lw_arc_build_unary(self, LW_ARC_MOV, lw_arc_get_word(self, phi, 0));
    }
}

static void select_terminator(selector *self, const lw_instruction *terminator)
{
    const lw_block *block = terminator->block;
    const lw_arc_counted_loop *loops = self->function->loops;
    if (terminator->opcode == LW_OP_JUMP) {
        const lw_loop *loop = block->successors.items[0]->loop;
        if (loop && loop->preheader == block && loops[loop->index].trip_count) {
            word count = lw_arc_get_word(self, loops[loop->index].trip_count, 0);
            lw_arc_build_instruction(
                self, (instruction_spec){LW_ARC_J, {count}, .machine_opcode = LW_ARC_START_LOOP});
        }
    } else if (terminator->opcode != LW_OP_BRANCH) {
        lw_arc_select_return(self, terminator);
    } else if (block->loop && loops[block->loop->index].trip_count &&
               loops[block->loop->index].exiting_block == block) {
        copy_phi_chains(self, block->loop);
        lw_arc_append_instruction(self, LW_ARC_END_LOOP, 0, 0);
    } else {
        lw_arc_select_branch(self, terminator);
    }
}

static bool select_instruction(selector *self, const lw_instruction *instruction)
{
    value_state *state = get_value_state(self, instruction);
    switch (instruction->opcode) {
    case LW_OP_TRUNCATE:
    case LW_OP_ZERO_EXTEND:
    case LW_OP_SIGN_EXTEND:
    case LW_OP_POINTER_TO_INTEGER:
    case LW_OP_INTEGER_TO_POINTER:
        select_conversion(self, instruction, state);
        return true;
    case LW_OP_VECTOR:
    case LW_OP_EXTRACT:
    case LW_OP_BITCAST:
        return select_pair_operation(self, instruction, state);
    case LW_OP_CARRY:
    case LW_OP_BORROW:
        lw_arc_select_carry(self, instruction);
        return true;
    case LW_OP_MULTIPLY:
        state->words[0] = lw_arc_select_multiply(self, instruction);
        return true;
    case LW_OP_MULTIPLY_HIGH_SIGNED:
    case LW_OP_MULTIPLY_HIGH_UNSIGNED:
        lw_arc_select_high_product(self, instruction);
        return true;
    case LW_OP_MULTIPLY_ADD_SIGNED:
    case LW_OP_MULTIPLY_ADD_UNSIGNED:
        lw_arc_select_multiply_add(self, instruction);
        return true;
    case LW_OP_COMPARE:
        state->words[0] = lw_arc_select_compare(self, instruction);
        return true;
    case LW_OP_SELECT:
        state->words[0] = lw_arc_select_conditional(self, instruction);
        return true;
    case LW_OP_STACK_SLOT:
        state->words[0] = lw_arc_reserve_local(self, instruction->immediate.memory.size,
                                               instruction->immediate.memory.alignment);
        return true;
    case LW_OP_LOAD:
    case LW_OP_STORE:
        lw_arc_select_access(self, instruction);
        return true;
    case LW_OP_CALL:
        lw_arc_select_call(self, instruction);
        return true;
    case LW_OP_JUMP:
    case LW_OP_BRANCH:
    case LW_OP_RETURN:
    case LW_OP_UNREACHABLE:
        select_terminator(self, instruction);
        return true;
    default:
        /* An earlier instruction may have defined it, as an access with writeback defines a pointer
         * increment. */
        if (!state->words[0].kind && lw_has_property(instruction, LW_ELEMENTWISE) &&
            get_word_count(instruction->type) == 1)
            state->words[0] = lw_arc_select_arithmetic(self, instruction);
        return state->words[0].kind;
    }
}

static void create_machine_phis(selector *self, const lw_instruction *phi)
{
    for (unsigned i = 0; i < get_word_count(phi->type); i++) {
        lw_machine_instruction *machine_phi =
            lw_arc_append_instruction(self, LW_MACHINE_PHI, 1, phi->operand_count);
        machine_phi->results[0] = lw_make_machine_operand(self->machine, lw_arc_new_value(self, 1));
        get_value_state(self, phi)->words[i] = get_result(machine_phi, 0);
    }
}

static bool select_block(selector *self, const lw_block *block)
{
    self->block = self->machine->blocks_by_source_id[block->id];
    self->flags_value = nullptr;
    lw_for_each_instruction (instruction, block) {
        self->current = instruction;
        const char *libcall = lw_arc_get_libcall_name(self->function, instruction);
        if (!check_instruction(self, instruction))
            return false;
        if (instruction->opcode == LW_OP_PHI) {
            create_machine_phis(self, instruction);
        } else if (libcall) {
            lw_arc_select_libcall(self, instruction, libcall);
        } else if (!select_instruction(self, instruction)) {
            return lw_fail_at(self->function->error, LW_ERROR_UNSUPPORTED, self->function->source,
                              instruction, "arcv2 does not support %s",
                              lw_opcodes[instruction->opcode].name);
        }
    }
    return true;
}

static word get_incoming_word(selector *self, const lw_instruction *phi, unsigned edge,
                              unsigned half)
{
    const lw_value *value = lw_operand(phi, edge);
    word copy = get_value_state(self, value)->latch_copy;
    if (copy.kind && lw_dominates(self->function->loops[value->block->loop->index].exiting_block,
                                  phi->block->predecessors.items[edge]))
        return copy;
    return lw_arc_get_word(self, value, half);
}

static lw_machine_operand materialise_in_predecessor(selector *self, lw_machine_block *block,
                                                     word incoming)
{
    self->block = block;
    lw_machine_instruction *branch = block->successor_count > 1 ? block->last : nullptr;
    lw_virtual_register value = lw_arc_materialise_word(self, incoming);
    if (branch) {
        lw_machine_remove(branch);
        lw_machine_insert(branch, block, nullptr);
    }
    return lw_make_machine_operand(self->machine, value);
}

static void set_phi_operands(selector *self, const lw_machine_block *block)
{
    lw_machine_instruction *machine_phi = block->first;
    lw_for_each_phi (phi, block->source)
        for (unsigned half = 0; half < get_word_count(phi->type);
             half++, machine_phi = machine_phi->next)
            for (unsigned i = 0; i < phi->operand_count; i++)
                machine_phi->operands[i] = materialise_in_predecessor(
                    self, block->predecessors[i], get_incoming_word(self, phi, i, half));
}

bool lw_arc_select_instructions(lw_arc_function *function)
{
    lw_function *source = function->source;
    selector self = {
        .function = function,
        .machine = function->machine,
        .block = function->machine->blocks[0],
        .users = lw_find_users(source, &function->arena),
        .values = lw_arena_new(&function->arena, value_state, source->value_count),
    };
    if (!check_signature(&self, source, nullptr))
        return false;
    if (function->options.strategy >= LW_ARC_WITH_MAC)
        lw_arc_plan_accumulator(&self);
    for (unsigned i = 0; i < source->loops.count; i++)
        lw_arc_plan_writebacks(&self, source->loops.items[i]);

    lw_arc_select_parameters(&self);
    for (unsigned i = 0; i < source->order.count; i++)
        if (!select_block(&self, source->order.items[i]))
            return false;
    for (unsigned i = 0; i < source->order.count; i++)
        set_phi_operands(&self, self.machine->blocks_by_source_id[source->order.items[i]->id]);
    return function->local_bytes <= MAX_LOCAL_BYTES ||
           lw_fail_at(function->error, LW_ERROR_LIMIT, source, nullptr,
                      "the stack frame of %s exceeds the maximum of %d bytes", source->name,
                      MAX_LOCAL_BYTES);
}
