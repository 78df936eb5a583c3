/* Code emission from allocated machine IR: frame layout, prologue and epilogue, moves and branches.
 *
 * A kernel's frame is realigned for full-width vectors:
 *
 *   caller | return address | saved registers | padding | old RSP | locals | spills | <- RSP
 *
 * A plain function's frame has a fixed size:
 *
 *   incoming | return address | saved registers | padding | locals | spills | outgoing | <- RSP
 *
 * A plain function that passes an over-aligned structure has a kernel's frame, with the outgoing
 * arguments below the spills. */
#include "backend/x86/operations.h"
#include "ir/bits.h"

enum {
    CALLEE_SAVED = 1 << LW_X86_RBX | 1 << LW_X86_RBP | 0xf << LW_X86_R12,
    FRAME_ALIGNMENT = 64,
    PAGE_SIZE = 4096,
    RED_ZONE = 128, /* bytes below RSP that a leaf function may use */
};

typedef struct {
    const lw_x86_function *function;
    lw_x86_assembler assembler; /* label N is block N's */
    lw_register_set saved;
    int32_t spill_start, area_offsets[LW_X86_OUTGOING + 1]; /* from RSP, by lw_x86_frame_area */
    uint32_t frame_size;                                    /* subtracted from RSP */
    uint32_t saved_rsp_offset;                              /* 0 unless RSP is realigned */
} emitter;

static void emit_instruction(emitter *self, lw_x86_instruction instruction)
{
    lw_x86_assemble(&self->assembler, &instruction);
}

static void emit_stack_access(emitter *self, lw_x86_form form, unsigned size, unsigned reg,
                              int64_t offset)
{
    emit_instruction(
        self, (lw_x86_instruction){.form = form,
                                   .size = size,
                                   .reg = reg,
                                   .in_memory = true,
                                   .address = lw_x86_make_address(LW_X86_RSP, (int32_t)offset)});
}

static void adjust_stack(emitter *self, lw_x86_form form, int64_t number)
{
    emit_instruction(
        self, (lw_x86_instruction){.form = form, .size = 8, .rm = LW_X86_RSP, .immediate = number});
}

/* The return address and the saved registers. */
static uint32_t count_pushed_bytes(const emitter *self)
{
    return 8 + 8 * __builtin_popcountll(self->saved);
}

/* Stack probes: a large frame is touched page by page, so that it cannot skip the guard page. */
static void emit_prologue(emitter *self)
{
    lw_for_each_bit (number, self->saved)
        emit_instruction(self, (lw_x86_instruction){.form = LW_X86_PUSH, .size = 8, .rm = number});
    if (self->saved_rsp_offset)
        emit_instruction(self,
                         (lw_x86_instruction){
                             .form = LW_X86_MOV, .size = 8, .reg = LW_X86_RAX, .rm = LW_X86_RSP});
    uint32_t size = self->frame_size;
    for (; size > PAGE_SIZE / 2; size -= PAGE_SIZE / 2) {
        adjust_stack(self, LW_X86_SUB_IMMEDIATE, PAGE_SIZE / 2);
        emit_stack_access(self, LW_X86_MOV_TO, 8, LW_X86_RAX, 0);
    }
    if (size)
        adjust_stack(self, LW_X86_SUB_IMMEDIATE, size);
    if (!self->saved_rsp_offset)
        return;
    adjust_stack(self, LW_X86_AND_IMMEDIATE,
                 -(int64_t)MAX(self->function->stack_alignment, FRAME_ALIGNMENT));
    emit_stack_access(self, LW_X86_MOV_TO, 8, LW_X86_RAX, self->saved_rsp_offset);
    if (self->function->stack_alignment)
        emit_instruction(self, (lw_x86_instruction){.form = LW_X86_ADD_IMMEDIATE,
                                                    .size = 8,
                                                    .rm = LW_X86_RAX,
                                                    .immediate = count_pushed_bytes(self)});
}

static void emit_return(emitter *self)
{
    if (self->saved_rsp_offset)
        emit_stack_access(self, LW_X86_MOV, 8, LW_X86_RSP, self->saved_rsp_offset);
    else if (self->frame_size)
        adjust_stack(self, LW_X86_ADD_IMMEDIATE, self->frame_size);
    for (unsigned number = 16; number-- > 0;)
        if (self->saved >> number & 1)
            emit_instruction(self,
                             (lw_x86_instruction){.form = LW_X86_POP, .size = 8, .rm = number});
    if (self->function->vector_size > 16)
        emit_instruction(self, (lw_x86_instruction){.form = LW_X86_VZEROUPPER, .size = 16});
    emit_instruction(self, (lw_x86_instruction){.form = LW_X86_RET, .size = 4});
}

static void emit_move(emitter *self, const lw_machine_instruction *move)
{
    static const lw_x86_form forms[][2] = {
        [LW_X86_GENERAL_FILE] = {LW_X86_MOV, LW_X86_MOV_TO},
        [LW_X86_VECTOR_FILE] = {LW_X86_VMOVAPS, LW_X86_VMOVAPS_TO},
        [LW_X86_MASK_FILE] = {LW_X86_KMOVW, LW_X86_KMOVW_TO},
    };
    unsigned file = move->results[0].file;
    unsigned size = file == LW_X86_GENERAL_FILE ? 8 : self->function->vector_size;
    lw_machine_location to = move->results[0].location, from = move->operands[0].location;
    if (lw_is_spill_slot(to))
        emit_stack_access(self, forms[file][1], size, from,
                          (int64_t)self->spill_start + (to - LW_SPILL_SLOT));
    else if (lw_is_spill_slot(from))
        emit_stack_access(self, forms[file][0], size, to,
                          (int64_t)self->spill_start + (from - LW_SPILL_SLOT));
    else if (to != from)
        emit_instruction(self, (lw_x86_instruction){
                                   .form = forms[file][0], .size = size, .reg = to, .rm = from});
}

static unsigned get_field_register(const lw_machine_instruction *instruction, lw_x86_field field,
                                   unsigned fallback)
{
    unsigned source_index = ((const lw_x86_detail *)instruction->detail)->field_sources[field];
    if (!source_index)
        return fallback;
    return source_index <= LW_X86_MAX_RESULTS
               ? instruction->results[source_index - 1].location
               : instruction->operands[source_index - 1 - LW_X86_MAX_RESULTS].location;
}

static lw_x86_instruction resolve_instruction(emitter *self,
                                              const lw_machine_instruction *instruction)
{
    const lw_x86_detail *detail = instruction->detail;
    const lw_x86_memory *memory = &detail->memory;
    lw_x86_instruction code = detail->code;
    code.reg = get_field_register(instruction, LW_X86_REG, 0);
    code.vvvv = get_field_register(instruction, LW_X86_VVVV, 0);
    code.rm = get_field_register(instruction, LW_X86_RM, 0);
    code.mask = get_field_register(instruction, LW_X86_MASK, 0);
    if (detail->field_sources[LW_X86_FOURTH_REGISTER])
        code.immediate = get_field_register(instruction, LW_X86_FOURTH_REGISTER, 0);
    if (!code.in_memory)
        return code;

    unsigned base = memory->frame_area                   ? LW_X86_RSP
                    : memory->constant || memory->global ? LW_X86_RIP
                                                         : LW_X86_NO_REGISTER;
    code.address =
        (lw_x86_address){get_field_register(instruction, LW_X86_BASE, base),
                         get_field_register(instruction, LW_X86_INDEX, LW_X86_NO_REGISTER),
                         memory->shift, memory->displacement};
    code.address.displacement += self->area_offsets[memory->frame_area];
    if (memory->constant)
        code.address.displacement +=
            lw_x86_add_constant(&self->assembler, memory->constant, memory->constant_size);
    return code;
}

static void emit_native(emitter *self, const lw_machine_instruction *instruction)
{
    lw_x86_instruction code = resolve_instruction(self, instruction);
    const lw_global *global = ((const lw_x86_detail *)instruction->detail)->memory.global;
    unsigned flags = lw_x86_forms[code.form].flags;

    /* The two-byte VEX prefix can name a high register in vvvv, but not in ModRM.rm. */
    if (flags & LW_X86_COMMUTES && flags & LW_X86_VEX && !code.in_memory && code.rm > code.vvvv) {
        uint8_t high = code.rm;
        code.rm = code.vvvv;
        code.vvvv = high;
    }
    if (global && code.in_memory)
        lw_x86_assemble_with_symbol(&self->assembler, &code, global->index);
    else
        emit_instruction(self, code);
}

static void emit_atomic_loop(emitter *self, const lw_machine_instruction *instruction)
{
    lw_x86_instruction exchange = resolve_instruction(self, instruction);
    lw_x86_instruction operation = {
        .size = exchange.size, .reg = exchange.reg, .rm = exchange.vvvv};
    uint32_t retry_label = lw_x86_create_label(&self->assembler);
    lw_x86_bind_label(&self->assembler, retry_label);
    operation.form = LW_X86_MOV;
    emit_instruction(self, operation);
    operation.rm = LW_X86_RAX;
    operation.form = LW_X86_CMP;
    if (exchange.form == LW_X86_CMOV)
        emit_instruction(self, operation);
    operation.form = exchange.form;
    operation.immediate = exchange.immediate;
    emit_instruction(self, operation);

    exchange.form = LW_X86_CMPXCHG;
    exchange.vvvv = 0;
    emit_instruction(self, exchange);
    lw_x86_assemble_jump(&self->assembler, LW_X86_IF_NOT_EQUAL, retry_label);
}

static void emit_jump_unless_fallthrough(emitter *self, lw_machine_block *target,
                                         const lw_machine_block *next)
{
    if (target != next)
        lw_x86_assemble_jump(&self->assembler, LW_X86_ALWAYS, target->index);
}

static void emit_branch(emitter *self, const lw_machine_instruction *branch,
                        const lw_machine_block *next)
{
    lw_machine_block *targets[] = {lw_skip_empty_blocks(branch->block->successors[0]),
                                   lw_skip_empty_blocks(branch->block->successors[1])};
    bool is_inverted = targets[0] == next;
    lw_x86_assemble_jump(&self->assembler,
                         ((const lw_x86_detail *)branch->detail)->code.immediate ^ is_inverted,
                         targets[is_inverted]->index);
    emit_jump_unless_fallthrough(self, targets[!is_inverted], next);
}

static void emit_block(emitter *self, lw_machine_block *block, const lw_machine_block *next)
{
    lw_x86_bind_label(&self->assembler, block->index);
    lw_for_each_machine_instruction (instruction, block) {
        if (instruction->opcode == LW_MACHINE_MOVE)
            emit_move(self, instruction);
        else if (instruction->opcode == LW_X86_NATIVE)
            emit_native(self, instruction);
        else if (instruction->opcode == LW_X86_ATOMIC_LOOP)
            emit_atomic_loop(self, instruction);
        else if (instruction->opcode == LW_X86_BRANCH)
            emit_branch(self, instruction, next);
        else if (instruction->opcode == LW_X86_CALL)
            lw_x86_assemble_call(&self->assembler,
                                 ((const lw_x86_detail *)instruction->detail)->code.immediate);
        else if (instruction->opcode == LW_X86_RETURN)
            emit_return(self);
    }
    if (block->successor_count == 1)
        emit_jump_unless_fallthrough(self, lw_skip_empty_blocks(block->successors[0]), next);
}

static void lay_out_aligned_frame(emitter *self)
{
    uint32_t spill_start = lw_align_up(self->function->outgoing_bytes, FRAME_ALIGNMENT);
    uint32_t locals_start =
        spill_start + lw_align_up(self->function->machine->spill_bytes, FRAME_ALIGNMENT);
    self->spill_start = (int32_t)spill_start;
    self->area_offsets[LW_X86_LOCALS] = (int32_t)locals_start;
    self->saved_rsp_offset = lw_align_up(locals_start + self->function->frame_bytes, 8);
    self->frame_size = self->saved_rsp_offset ? self->saved_rsp_offset + 8 : 0;
}

/* RSP was a multiple of 16 before the call to this function, and must be one at each call in it. */
static void lay_out_fixed_frame(emitter *self)
{
    const lw_x86_function *function = self->function;
    uint32_t pushed = count_pushed_bytes(self);
    uint32_t spill_start = lw_align_up(function->outgoing_bytes, 16);
    uint32_t locals_start = lw_align_up(spill_start + function->machine->spill_bytes, 16);
    uint32_t size = locals_start + function->frame_bytes;
    if (size || function->makes_calls)
        size = lw_align_up(size + pushed, 16) - pushed;
    self->frame_size = function->makes_calls || size > RED_ZONE ? size : 0;
    int32_t bottom = (int32_t)self->frame_size - (int32_t)size;
    self->spill_start = bottom + (int32_t)spill_start;
    self->area_offsets[LW_X86_LOCALS] = bottom + (int32_t)locals_start;
    self->area_offsets[LW_X86_INCOMING] = (int32_t)(self->frame_size + pushed);
}

lw_x86_code lw_x86_emit_function(const lw_x86_function *function, lw_arena *arena)
{
    const lw_machine_function *machine = function->machine;
    emitter self = {
        .function = function,
        .assembler = {.arena = arena},
        .saved = machine->files[LW_X86_GENERAL_FILE].used & CALLEE_SAVED,
    };
    if (function->is_plain && !function->stack_alignment)
        lay_out_fixed_frame(&self);
    else
        lay_out_aligned_frame(&self);

    for (uint32_t i = 0; i < machine->block_count; i++)
        lw_x86_create_label(&self.assembler);

    emit_prologue(&self);
    for (const lw_x86_block_placement *entry = lw_x86_order_blocks(function, arena); entry->block;
         entry++) {
        if (entry->is_aligned)
            lw_x86_align_loop(&self.assembler);
        emit_block(&self, entry[0].block, entry[1].block);
    }
    lw_x86_code code = lw_x86_finish_assembly(&self.assembler);
    code.frame_size = self.frame_size;
    return code;
}
