/* The reverse traversal of a kernel, and the selection of phis, terminators and the prologue. */
#include "backend/gen/select/selector.h"

static void mark_payload_induction(lw_selector *selector, const lw_value *pointer)
{
    if (pointer->opcode != LW_OP_PHI || !lw_is_loop_header(pointer->block) ||
        !lw_is_uniform_value(selector, pointer))
        return;
    const lw_value *next = lw_phi_operand(pointer, pointer->block->loop->latch);
    selector->values[pointer->id].is_payload = true;
    selector->values[next->id].is_payload |=
        next->opcode == LW_OP_OFFSET || next->opcode == LW_OP_ADD;
}

/* Numbers the instructions and counts uses. Returns whether the kernel has float arithmetic. */
static bool analyse_uses(lw_selector *selector)
{
    const lw_function *function = selector->kernel->function;
    uint32_t position = 0;
    bool has_floats = false;
    for (uint32_t i = 0; i < function->order.count; i++) {
        lw_for_each_instruction (instruction, function->order.items[i]) {
            selector->values[instruction->id].position = ++position;
            unsigned load_registers = lw_get_uniform_response_length(selector, instruction);
            selector->uniform_load_registers += load_registers;
            if (load_registers && selector->uniform_load_registers <= LW_MAX_RESPONSE_REGISTERS)
                mark_payload_induction(selector, lw_get_message_address(instruction));
            for (unsigned j = 0; j < instruction->operand_count; j++) {
                const lw_value *operand = lw_operand(instruction, j);
                selector->values[operand->id].use_count++;
                has_floats |=
                    lw_is_float(operand->type) && lw_has_property(instruction, LW_ELEMENTWISE);
            }
        }
    }
    return has_floats;
}

/* Phis are created first, because a loop's latch is selected before its header. */
static void create_phis(lw_selector *selector, lw_machine_block *block)
{
    selector->block = block;
    selector->cursor = nullptr;
    lw_for_each_phi (phi, block->source) {
        lw_machine_instruction *instruction =
            lw_emit_generic(selector, LW_MACHINE_PHI, 1, phi->operand_count);
        instruction->results[0] = lw_make_machine_operand(
            selector->machine, lw_request_result(selector, phi, LW_GEN_UD).value);
    }
}

/* A uniform phi is coalesced with its operands, so with fused EUs those must not be written by a
 * block that executes with no active lane. An addition is guarded directly; any other operand gets
 * a guarded copy. */
static lw_virtual_register select_uniform_phi_operand(lw_selector *selector,
                                                      const lw_instruction *phi,
                                                      const lw_value *operand,
                                                      lw_region_operand source)
{
    unsigned size = selector->machine->values.items[selector->values[phi->id].result_register].size;
    bool is_guarded = selector->kernel->traits->fuses_threads &&
                      lw_gen_may_have_inactive_lanes(selector->kernel, selector->block);
    bool is_addition = (operand->opcode == LW_OP_ADD || operand->opcode == LW_OP_OFFSET) &&
                       operand->block == selector->block->source &&
                       source.value == selector->values[operand->id].result_register;
    const lw_machine_value *info = &selector->machine->values.items[source.value];
    if (source.value && !source.region.offset && info->size == size &&
        (!is_guarded || is_addition)) {
        selector->values[operand->id].needs_guard |= is_guarded;
        return source.value;
    }
    lw_region_operand copy = lw_make_virtual_operand(
        selector, lw_new_virtual_register(selector->machine, LW_GEN_UNIFORM_FILE, size),
        source.region.type);
    lw_emit_move(selector, copy, source)->predicate = LW_GEN_IF_ANY_ACTIVE;
    return copy.value;
}

static lw_virtual_register select_phi_operand(lw_selector *selector, const lw_instruction *phi,
                                              const lw_value *operand)
{
    lw_gen_type type = lw_get_signed_type(phi->type);
    uint64_t bits;
    lw_region_operand source = lw_get_constant_bits(selector, operand, &bits)
                                   ? lw_make_immediate(type, bits)
                                   : lw_get_source(selector, operand, type, LW_ALLOW_STRIDE);
    return lw_is_uniform_value(selector, phi)
               ? select_uniform_phi_operand(selector, phi, operand, source)
               : lw_ensure_register(selector, source, false).value;
}

/* A uniform operand of a varying phi is broadcast before the branch, not on the edge. On a loop
 * exit edge, that preserves its value for the exiting lanes while later iterations run. */
static void select_phi_operands(lw_selector *selector, const lw_machine_block *successor,
                                const uint32_t *edge_indices)
{
    const lw_machine_block *last = successor->source ? selector->block : successor;
    const lw_machine_block *target = successor->source ? successor : successor->successors[0];
    unsigned edge = target->predecessor_count == 1 ? 0 : edge_indices[last->index];
    lw_machine_instruction *instruction = target->first;
    lw_for_each_phi (phi, target->source) {
        instruction->operands[edge] = lw_make_machine_operand(
            selector->machine, select_phi_operand(selector, phi, lw_operand(phi, edge)));
        instruction = instruction->next;
    }
}

static void select_terminator(lw_selector *selector, const lw_instruction *terminator)
{
    if (terminator->opcode == LW_OP_JUMP)
        return;
    lw_predicate branch_predicate = {};
    if (terminator->opcode == LW_OP_BRANCH) {
        branch_predicate = lw_set_flag(selector, lw_operand(terminator, 0), false);
        if (!lw_branch_diverges(selector->kernel->shapes, terminator->block))
            lw_set_flag_in_all_lanes(selector);
    }
    lw_machine_instruction *instruction = lw_emit_instruction(
        selector, LW_GEN_GOTO, LW_NO_SOURCE, LW_NO_SOURCE, LW_NO_SOURCE, LW_NO_SOURCE);
    instruction->opcode = terminator->opcode == LW_OP_BRANCH ? LW_GEN_BRANCH : LW_GEN_END_OF_THREAD;
    lw_gen_instruction *detail = instruction->detail;
    detail->flag = branch_predicate.flag;
    detail->invert_predicate = branch_predicate.inverted;
}

static void select_instruction(lw_selector *selector, const lw_instruction *instruction)
{
    switch (instruction->opcode) {
    case LW_OP_LOAD:
        lw_select_load(selector, instruction);
        break;
    case LW_OP_STORE:
        lw_select_store(selector, instruction);
        break;
    case LW_OP_ATOMIC:
    case LW_OP_COMPARE_EXCHANGE:
        lw_select_atomic(selector, instruction);
        break;
    case LW_OP_BARRIER:
    case LW_OP_FENCE:
        lw_select_fence(selector, instruction);
        break;
    default:
        if (lw_has_property(instruction, LW_PURE) && !lw_is_vector(instruction->type))
            lw_select_pure(
                selector, instruction,
                lw_request_result(selector, instruction, lw_get_natural_type(instruction->type)));
        else
            lw_report_unsupported(selector, "instruction for this operation");
    }
}

/* Moves the insertion point to the start of the block, after its phis. */
static void move_cursor_to_block_start(lw_selector *selector,
                                       const lw_machine_instruction *last_phi)
{
    selector->cursor = last_phi ? last_phi->next : selector->block->first;
}

static void select_block(lw_selector *selector, lw_machine_block *block,
                         const uint32_t *edge_indices)
{
    const lw_machine_instruction *last_phi = nullptr;
    lw_for_each_machine_phi (phi, block)
        last_phi = phi;
    selector->block = block;
    selector->flag.condition = nullptr;
    selector->current = block->source->last;
    move_cursor_to_block_start(selector, last_phi);
    select_terminator(selector, selector->current);

    move_cursor_to_block_start(selector, last_phi);
    for (unsigned i = 0; i < block->successor_count; i++)
        select_phi_operands(selector, block->successors[i], edge_indices);

    LW_WALK (lw_instruction, instruction, selector->current->previous, previous,
             instruction->opcode != LW_OP_PHI) {
        const lw_selection_state *selection = &selector->values[instruction->id];
        if (selection->result_register ||
            (selection->loaded_register && instruction->opcode == LW_OP_LOAD) ||
            lw_has_effect(instruction)) {
            selector->current = instruction;
            move_cursor_to_block_start(selector, last_phi);
            select_instruction(selector, instruction);
            if (selection->needs_guard)
                ((lw_gen_instruction *)selector->machine->values.items[selection->result_register]
                     .definition->detail)
                    ->predicate = LW_GEN_IF_ANY_ACTIVE;
        }
    }
}

static void select_prologue(lw_selector *selector, bool has_floats)
{
    enum {
        PRESERVE_DENORMALS = 0x4c0,
        PRESERVE_F32_DENORMALS = 0x80,
    };
    selector->cursor = selector->block->first;
    if (has_floats) {
        lw_region_operand control = {
            lw_gen_make_arf(lw_gen_make_scalar(LW_GEN_UD, LW_GEN_CONTROL, 0)), 0};
        unsigned flushed =
            selector->kernel->module->options->flush_denormals ? PRESERVE_F32_DENORMALS : 0;
        lw_emit_alu(selector, LW_GEN_OR, control, control,
                    lw_make_immediate(LW_GEN_UW, PRESERVE_DENORMALS & ~flushed))
            ->thread_switch = true;
    }
    lw_select_memory_prologue(selector);
}

bool lw_gen_select_instructions(lw_gen_kernel *kernel)
{
    g_auto(lw_arena) scratch = {};
    lw_machine_function *machine = kernel->machine;
    lw_selector selector = {.kernel = kernel, .machine = machine};
    selector.values = lw_arena_new(&scratch, lw_selection_state, kernel->function->value_count);
    selector.hoisted =
        lw_arena_allocate(&scratch, kernel->function->loops.count * sizeof *selector.hoisted);
    bool has_floats = analyse_uses(&selector);
    const uint32_t *edge_indices = lw_compute_edge_indices(machine, &scratch);

    for (uint32_t i = 0; i < machine->block_count; i++)
        if (machine->blocks[i]->source)
            create_phis(&selector, machine->blocks[i]);
    for (uint32_t i = machine->block_count; i-- > 0;)
        if (machine->blocks[i]->source)
            select_block(&selector, machine->blocks[i], edge_indices);
    select_prologue(&selector, has_floats);
    return !*kernel->error;
}
