/* Expands allocated machine IR to native instructions, and inserts the prologue and epilogue. */
#include "backend/arc/function.h"
#include "ir/bits.h"

typedef struct {
    lw_arc_function *function;
    lw_arc_lines *lines;
    bool allows_tail_calls;
    uint64_t saved_registers;  /* a register set, which may include blink */
    uint32_t frame_body_size;  /* bytes of the frame below the saved registers */
    bool needs_return_address; /* blink is clobbered, by a call or as a scratch register */
} emitter;

static lw_arc_line *add_line(emitter *self, lw_arc_instruction instruction)
{
    lw_list_push(&self->function->arena, self->lines, (lw_arc_line){.instruction = instruction});
    return &lw_list_last(self->lines);
}

static lw_arc_instruction make_stack_instruction(lw_arc_opcode opcode, lw_arc_operand first,
                                                 int64_t offset)
{
    return (lw_arc_instruction){opcode, .operands = {first, lw_arc_make_register(LW_ARC_SP),
                                                     lw_arc_make_immediate(offset)}};
}

/* A store has a 9-bit offset. A larger one is added in blink, which must then be saved. */
static lw_arc_line *add_stack_line(emitter *self, lw_arc_instruction instruction)
{
    int32_t *offset = &instruction.operands[2].value;
    if (!lw_arc_is_access(&instruction) || lw_fits_signed(*offset, 9))
        return add_line(self, instruction);
    int32_t scale = (int32_t)MIN(lw_arc_get_access_size(instruction.opcode), 4);
    if (*offset % scale == 0 && lw_fits_signed(*offset / scale, 9)) {
        *offset /= scale;
        instruction.mode = LW_ARC_SCALED;
    } else if (lw_arc_get_family(&instruction) == LW_ARC_STORE) {
        add_line(self,
                 make_stack_instruction(LW_ARC_ADD, lw_arc_make_register(LW_ARC_BLINK), *offset));
        instruction.operands[1] = lw_arc_make_register(LW_ARC_BLINK);
        *offset = 0;
        self->needs_return_address = true;
    }
    return add_line(self, instruction);
}

static uint32_t get_area_offset(const emitter *self, lw_arc_frame_area area)
{
    if (area == LW_ARC_INCOMING)
        return self->frame_body_size + 4 * __builtin_popcountll(self->saved_registers);
    return area == LW_ARC_LOCALS ? self->frame_body_size - self->function->local_bytes : 0;
}

static void add_copy(emitter *self, lw_arc_condition condition, lw_arc_operand destination,
                     lw_arc_operand source, uint32_t symbol)
{
    if (!lw_arc_are_operands_equal(destination, source))
        add_line(self,
                 (lw_arc_instruction){LW_ARC_MOV, condition, .operands = {destination, source}})
            ->symbol = symbol;
}

static void emit_move(emitter *self, const lw_machine_instruction *move)
{
    lw_machine_location destination = move->results[0].location,
                        source = move->operands[0].location;
    int64_t spill_start = (int64_t)self->function->outgoing_bytes - LW_SPILL_SLOT;
    for (unsigned i = 0; i < move->results[0].size; i++) {
        if (lw_is_spill_slot(destination))
            add_stack_line(self, make_stack_instruction(LW_ARC_ST, lw_arc_make_register(source + i),
                                                        spill_start + destination + 4 * i));
        else if (lw_is_spill_slot(source))
            add_stack_line(self,
                           make_stack_instruction(LW_ARC_LD, lw_arc_make_register(destination + i),
                                                  spill_start + source + 4 * i));
        else
            add_copy(self, LW_ARC_ALWAYS, lw_arc_make_register(destination + i),
                     lw_arc_make_register(source + i), 0);
    }
}

/* Returns the detail's instruction, with physical registers substituted. */
static lw_arc_instruction substitute_registers(const emitter *self,
                                               const lw_machine_instruction *machine)
{
    const lw_arc_detail *detail = machine->detail;
    lw_arc_instruction instruction = detail->instruction;
    lw_arc_operand *operands = instruction.operands;
    for (unsigned i = 0; i < 3; i++)
        if (operands[i].kind == LW_ARC_REGISTER)
            operands[i].value = (int32_t)machine->results[operands[i].value].location;
    if (detail->area) {
        operands[1] = lw_arc_make_register(LW_ARC_SP);
        operands[2] =
            lw_arc_make_immediate((int64_t)operands[2].value + get_area_offset(self, detail->area));
    }
    if (instruction.sets_flags && machine->results[machine->result_count - 1].is_kill)
        instruction.sets_flags = false;
    if (instruction.sets_flags && machine->results[0].is_kill)
        operands[0] = (lw_arc_operand){};
    /* The 16-bit forms have the result as their first source. */
    if (lw_arc_has_property(&instruction, LW_ARC_COMMUTATIVE) &&
        lw_arc_are_operands_equal(operands[0], operands[2])) {
        operands[2] = operands[1];
        operands[1] = operands[0];
    }
    return instruction;
}

static void emit_select(emitter *self, lw_arc_instruction select, uint32_t symbol)
{
    const lw_arc_operand *operands = select.operands;
    bool is_true_value_in_result = lw_arc_are_operands_equal(operands[0], operands[1]);
    add_copy(self, LW_ARC_ALWAYS, operands[0], operands[is_true_value_in_result ? 1 : 2], symbol);
    add_copy(self,
             is_true_value_in_result ? lw_arc_invert_condition(select.condition) : select.condition,
             operands[0], operands[is_true_value_in_result ? 2 : 1], symbol);
}

typedef struct {
    uint8_t first, size;
} saved_group;

/* From the top of the frame down. With blink last, it is the first to be restored, and the return
 * can have the last load in its delay slot. */
static unsigned group_saved_registers(const emitter *self, saved_group *groups)
{
    unsigned count = 0;
    for (uint64_t remaining = self->saved_registers; remaining; count++) {
        unsigned first = __builtin_ctzll(remaining);
        bool is_pair = self->function->options.has_ll64 && first % 2 == 0 && remaining >> first & 2;
        groups[count] = (saved_group){first, is_pair ? 8 : 4};
        remaining &= ~((is_pair ? UINT64_C(3) : 1) << first);
    }
    return count;
}

static void adjust_stack_pointer(emitter *self, lw_arc_opcode opcode)
{
    if (self->frame_body_size)
        add_line(self, make_stack_instruction(opcode, lw_arc_make_register(LW_ARC_SP),
                                              self->frame_body_size));
}

static void emit_prologue(emitter *self)
{
    saved_group groups[32];
    for (unsigned i = 0, count = group_saved_registers(self, groups); i < count; i++)
        add_line(self,
                 make_stack_instruction(groups[i].size == 8 ? LW_ARC_STD : LW_ARC_ST,
                                        lw_arc_make_register(groups[i].first), -groups[i].size))
            ->instruction.mode = LW_ARC_PRE_INCREMENT;
    adjust_stack_pointer(self, LW_ARC_SUB);
}

static void emit_epilogue(emitter *self)
{
    saved_group groups[32];
    adjust_stack_pointer(self, LW_ARC_ADD);
    for (unsigned i = group_saved_registers(self, groups); i-- > 0;)
        add_line(self,
                 make_stack_instruction(groups[i].size == 8 ? LW_ARC_LDD : LW_ARC_LD,
                                        lw_arc_make_register(groups[i].first), groups[i].size))
            ->instruction.mode = LW_ARC_POST_INCREMENT;
}

static const lw_machine_instruction *
skip_pseudo_instructions(const lw_machine_instruction *instruction)
{
    while (instruction && instruction->opcode < LW_MACHINE_MOVE)
        instruction = instruction->next;
    return instruction;
}

static bool is_tail_call(const emitter *self, const lw_machine_instruction *call)
{
    const lw_machine_instruction *next = skip_pseudo_instructions(call->next);
    if (!next && call->block->successor_count == 1)
        next = skip_pseudo_instructions(lw_skip_empty_blocks(call->block->successors[0])->first);
    return self->allows_tail_calls && next && next->opcode == LW_ARC_RETURN;
}

/* Returns true if it emitted a tail call. */
static bool emit_call(emitter *self, const lw_machine_instruction *call)
{
    bool is_tail_position = is_tail_call(self, call);
    if (is_tail_position)
        emit_epilogue(self);
    self->needs_return_address |= !is_tail_position;
    lw_arc_line *line = add_line(self, (lw_arc_instruction){is_tail_position ? LW_ARC_B : LW_ARC_BL,
                                                            .operands = {{LW_ARC_RELOCATED, 0}}});
    line->symbol = ((const lw_arc_detail *)call->detail)->symbol;
    return is_tail_position;
}

static void emit_instruction(emitter *self, const lw_machine_instruction *machine,
                             lw_arc_block *block)
{
    const lw_arc_detail *detail = machine->detail;
    lw_arc_instruction instruction = substitute_registers(self, machine);
    if (machine->opcode == LW_ARC_SELECT) {
        emit_select(self, instruction, detail->symbol);
    } else if (machine->opcode == LW_ARC_START_LOOP) {
        add_copy(self, LW_ARC_ALWAYS, lw_arc_make_register(LW_ARC_LP_COUNT),
                 instruction.operands[0], detail->symbol);
    } else if (instruction.opcode == LW_ARC_MOV) {
        add_copy(self, LW_ARC_ALWAYS, instruction.operands[0], instruction.operands[1],
                 detail->symbol);
    } else if (lw_arc_is_control(&instruction)) {
        block->branch = instruction;
    } else {
        lw_arc_line *line =
            detail->area ? add_stack_line(self, instruction) : add_line(self, instruction);
        line->symbol = detail->symbol;
        line->has_effect = machine->has_effect;
    }
}

static void emit_block(emitter *self, const lw_machine_block *source)
{
    lw_arc_block *block = &self->function->blocks[source->index];
    *block = (lw_arc_block){};
    self->lines = &block->lines;
    if (source->index == 0)
        emit_prologue(self);
    for (const lw_machine_instruction *machine = skip_pseudo_instructions(source->first);
         machine && !block->is_exit; machine = skip_pseudo_instructions(machine->next)) {
        switch (machine->opcode) {
        case LW_ARC_ENTRY:
            break;
        case LW_MACHINE_MOVE:
            emit_move(self, machine);
            break;
        case LW_ARC_CALL_SITE:
            block->is_exit = emit_call(self, machine);
            break;
        case LW_ARC_END_LOOP:
            block->ends_loop = true;
            break;
        case LW_ARC_RETURN:
            emit_epilogue(self);
            add_line(self, (lw_arc_instruction){LW_ARC_J,
                                                .operands = {lw_arc_make_register(LW_ARC_BLINK)}});
            block->is_exit = true;
            break;
        default:
            emit_instruction(self, machine, block);
        }
    }
}

void lw_arc_emit_function(lw_arc_function *function)
{
    const lw_machine_function *machine = function->machine;
    function->blocks = lw_arena_new(&function->arena, lw_arc_block, machine->block_count);
    emitter self = {
        .function = function,
        .allows_tail_calls = !function->local_bytes && !function->outgoing_bytes,
        .saved_registers = machine->files[LW_ARC_CORE_FILE].used & LW_ARC_CALLEE_SAVED,
        .frame_body_size = function->outgoing_bytes + machine->spill_bytes + function->local_bytes,
    };
    /* Saving blink changes the frame layout, so emission restarts when it is first needed. */
    for (uint32_t i = 0; i < machine->block_count;) {
        emit_block(&self, machine->blocks[i++]);
        if (self.needs_return_address && !(self.saved_registers & LW_ARC_BIT(LW_ARC_BLINK))) {
            self.saved_registers |= LW_ARC_BIT(LW_ARC_BLINK);
            i = 0;
        }
    }
    for (uint32_t i = 0; i < machine->block_count; i++)
        lw_arc_run_peephole(function, &function->blocks[i].lines);
}
