/* Instruction selection specific to plain functions: stack slots, and parameters, calls and returns
 * under the System V convention. calling.c assigns the argument locations. */
#include "backend/x86/calling.h"
#include "backend/x86/select/short_vectors.h"

enum {
    MAX_UNROLLED_COPY_BYTES = 256,
    MAX_REGISTER_ARGUMENTS = LW_X86_GENERAL_ARGUMENTS + LW_X86_VECTOR_ARGUMENTS,
};

static const uint8_t general_argument_registers[LW_X86_GENERAL_ARGUMENTS] = {
    LW_X86_RDI, LW_X86_RSI, LW_X86_RDX, LW_X86_RCX, LW_X86_R8, LW_X86_R9};
static const uint8_t general_result_registers[LW_X86_MAX_PARTS] = {LW_X86_RAX, LW_X86_RDX};

static const lw_register_set caller_saved[LW_MAX_REGISTER_FILES] = {
    [LW_X86_GENERAL_FILE] = LW_X86_CALLER_SAVED,
    [LW_X86_VECTOR_FILE] = 0xffff,
};

typedef struct {
    lw_x86_signature signature;
    /* By value id: the address of each stack slot or aggregate parameter that has a constant
     * offset in the frame. */
    lw_x86_memory *frame_addresses;
    uint64_t slot_bytes;
} function_state;

static unsigned get_register_file(lw_x86_register_part part)
{
    return part.register_class == LW_X86_CLASS_SSE ? LW_X86_VECTOR_FILE : LW_X86_GENERAL_FILE;
}

static unsigned get_register(lw_x86_register_part part, const uint8_t *general_registers)
{
    return part.register_class == LW_X86_CLASS_SSE ? part.index : general_registers[part.index];
}

static lw_x86_memory make_frame_address(lw_x86_frame_area area, uint64_t offset)
{
    return (lw_x86_memory){.frame_area = area, .displacement = (int32_t)offset};
}

static bool find_static_address(lw_x86_selector *self, const lw_value *pointer,
                                lw_x86_memory *memory)
{
    const function_state *state = self->data;
    if (pointer->opcode == LW_OP_ADDRESS)
        *memory = (lw_x86_memory){.global = pointer->immediate.global};
    else if (state->frame_addresses[pointer->id].frame_area)
        *memory = state->frame_addresses[pointer->id];
    else
        return false;
    return true;
}

/* RSP is only aligned to 16 bytes, so an over-aligned slot is rounded up within a larger one. */
static void allocate_stack_slot(lw_x86_selector *self, const lw_value *pointer, uint32_t size,
                                uint32_t alignment)
{
    function_state *state = self->data;
    uint64_t start = lw_align_up(state->slot_bytes, MIN(alignment, LW_X86_STACK_ALIGNMENT));
    uint32_t padding = MAX(alignment, LW_X86_STACK_ALIGNMENT) - LW_X86_STACK_ALIGNMENT;
    state->slot_bytes = start + padding + size;
    lw_x86_memory memory = make_frame_address(LW_X86_LOCALS, start + padding);
    if (padding)
        lw_x86_get_selected(self, pointer)->scalar =
            LW_X86(self, AND_IMMEDIATE, .size = 8, .immediate = -(int64_t)alignment,
                   .tied = LW_X86(self, LEA, .size = 8, .rm = lw_x86_make_memory_source(memory)));
    else
        state->frame_addresses[pointer->id] = memory;
}

/* Gives a by-value or result parameter its own stack slot, and returns the slot's address. */
static lw_x86_memory allocate_aggregate(lw_x86_selector *self, const lw_parameter *parameter)
{
    allocate_stack_slot(self, parameter->value,
                        MAX(parameter->by_value_size, parameter->result_size),
                        MAX(parameter->alignment, LW_X86_STACK_ALIGNMENT));
    return lw_x86_select_address(self, parameter->value);
}

static void copy_bytes(lw_x86_selector *self, lw_x86_memory to, lw_x86_memory from, uint32_t size)
{
    if (size > MAX_UNROLLED_COPY_BYTES) {
        lw_virtual_register target =
            LW_X86(self, LEA, .size = 8, .rm = lw_x86_make_memory_source(to));
        lw_virtual_register source =
            LW_X86(self, LEA, .size = 8, .rm = lw_x86_make_memory_source(from));
        lw_virtual_register count = lw_x86_build_integer(self, size);
        static const lw_register_set clobbers[LW_MAX_REGISTER_FILES] = {
            [LW_X86_GENERAL_FILE] = 1 << LW_X86_RDI | 1 << LW_X86_RSI | 1 << LW_X86_RCX};
        LW_X86(self, REP_MOVSB, .size = 4);
        lw_x86_add_fixed_operand(&self->cursor, target, LW_X86_RDI);
        lw_x86_add_fixed_operand(&self->cursor, source, LW_X86_RSI);
        lw_x86_add_fixed_operand(&self->cursor, count, LW_X86_RCX);
        self->cursor.block->last->clobbers = clobbers;
        return;
    }
    for (uint32_t offset = 0; offset < size; offset += LW_XMM_BYTES) {
        unsigned chunk_size = MIN(size - offset, LW_XMM_BYTES);
        lw_x86_store_vector(self, to, chunk_size, lw_x86_load_vector(self, from, chunk_size));
        to.displacement += LW_XMM_BYTES;
        from.displacement += LW_XMM_BYTES;
    }
}

/* Scalars, vectors and the parts of aggregates in registers. */

/* Defines `value` from the register in which it was passed or returned. */
static void receive_value(lw_x86_selector *self, const lw_value *value,
                          lw_virtual_register incoming)
{
    lw_x86_value *selected = lw_x86_get_selected(self, value);
    if (lw_x86_classify_type(value->type) == LW_X86_CLASS_SSE)
        selected->parts[0] = incoming;
    else if (lw_is_vector(value->type))
        selected->parts[0] = LW_X86(self, VMOVD, .rm.value = incoming);
    else
        selected->scalar = value->type == LW_I1
                               ? LW_X86(self, MOVZX_BYTE, .size = 4, .rm.value = incoming)
                               : incoming;
}

/* Returns `value` in a register of its class. A narrow integer is extended to 32 bits. The psABI
 * leaves those bits undefined, but GCC and clang extend arguments, and code from clang relies on
 * it. */
static lw_virtual_register prepare_value(lw_x86_selector *self, const lw_value *value,
                                         bool is_signed)
{
    if (lw_x86_classify_type(value->type) == LW_X86_CLASS_SSE)
        return lw_x86_get_vector(self, value, 0);
    if (lw_is_vector(value->type))
        return LW_X86(self, VMOVD_TO, .reg = lw_x86_get_vector(self, value, 0));
    return lw_x86_extend_scalar(self, value, is_signed && value->type != LW_I1,
                                lw_x86_get_operand_size(value));
}

/* This and store_part access no byte beyond the end of the aggregate at `memory`. */
static lw_virtual_register load_part(lw_x86_selector *self, lw_x86_memory memory,
                                     lw_x86_register_part part)
{
    memory.displacement += part.offset;
    if (part.register_class == LW_X86_CLASS_SSE)
        return lw_x86_load_vector(self, memory, part.size);
    if (part.size % 4 == 0)
        return LW_X86(self, MOV, .size = part.size, .rm = lw_x86_make_memory_source(memory));
    return LW_X86(self, VMOVQ_TO, .reg = lw_x86_load_vector(self, memory, part.size));
}

static void store_part(lw_x86_selector *self, lw_x86_memory memory, lw_x86_register_part part,
                       lw_virtual_register value)
{
    memory.displacement += part.offset;
    if (part.register_class == LW_X86_CLASS_SSE)
        lw_x86_store_vector(self, memory, part.size, value);
    else if (part.size % 4 == 0)
        LW_X86(self, MOV_TO, .size = part.size, .reg = value,
               .rm = lw_x86_make_memory_source(memory));
    else
        lw_x86_store_vector(self, memory, part.size, LW_X86(self, VMOVQ, .rm.value = value));
}

static void load_parts(lw_x86_selector *self, const lw_value *pointer,
                       const lw_x86_location *location, lw_virtual_register *values)
{
    for (unsigned i = 0; i < location->part_count; i++)
        values[i] = load_part(self, lw_x86_select_address(self, pointer), location->parts[i]);
}

static void store_parts(lw_x86_selector *self, const lw_value *pointer,
                        const lw_x86_location *location, const lw_virtual_register *values)
{
    for (unsigned i = 0; i < location->part_count; i++)
        store_part(self, lw_x86_select_address(self, pointer), location->parts[i], values[i]);
}

/* These two add the registers of `location` to the last instruction. */
static void add_fixed_results(lw_x86_selector *self, const lw_x86_location *location,
                              const uint8_t *general_registers, lw_virtual_register *values)
{
    for (unsigned i = 0; i < location->part_count; i++)
        values[i] =
            lw_x86_add_result(&self->cursor, get_register_file(location->parts[i]), LW_FIXED,
                              get_register(location->parts[i], general_registers));
}

static void add_fixed_operands(lw_x86_selector *self, const lw_x86_location *location,
                               const uint8_t *general_registers, const lw_virtual_register *values)
{
    for (unsigned i = 0; i < location->part_count; i++)
        lw_x86_add_fixed_operand(&self->cursor, values[i],
                                 get_register(location->parts[i], general_registers));
}

/* Parameters. */

typedef struct {
    lw_virtual_register parts[LW_X86_MAX_PARTS];
} part_values;

static void receive_from_stack(lw_x86_selector *self, const lw_parameter *parameter,
                               lw_x86_memory memory, uint32_t size)
{
    function_state *state = self->data;
    const lw_value *value = parameter->value;
    if (parameter->by_value_size) {
        if (parameter->alignment > LW_X86_STACK_ALIGNMENT || !memory.frame_area)
            copy_bytes(self, allocate_aggregate(self, parameter), memory, size);
        else
            state->frame_addresses[value->id] = memory;
    } else if (lw_is_vector(value->type)) {
        lw_x86_get_selected(self, value)->parts[0] = lw_x86_load_vector(self, memory, size);
    } else if (value->type == LW_I1) {
        lw_x86_get_selected(self, value)->scalar =
            LW_X86(self, MOVZX_BYTE, .size = 4, .rm = lw_x86_make_memory_source(memory));
    } else {
        lw_x86_load_uniform(self, value, memory);
    }
}

static void select_parameters(lw_x86_selector *self)
{
    function_state *state = self->data;
    const lw_function *function = self->block->function;
    unsigned count = function->parameters.count;
    state->signature = lw_x86_assign_locations(function, self->arena);
    state->frame_addresses = lw_arena_new(self->arena, lw_x86_memory, function->value_count);

    const lw_x86_location *locations = state->signature.parameters;
    part_values *incoming = lw_arena_new(self->arena, part_values, count);
    lw_x86_append_pseudo(&self->cursor, LW_X86_ENTRY, MAX_REGISTER_ARGUMENTS + 1);
    for (unsigned i = 0; i < count; i++)
        add_fixed_results(self, &locations[i], general_argument_registers, incoming[i].parts);
    lw_x86_memory stack_arguments = make_frame_address(LW_X86_INCOMING, 0);
    if (self->cursor.function->stack_alignment)
        stack_arguments = (lw_x86_memory){
            .base = lw_x86_add_result(&self->cursor, LW_X86_GENERAL_FILE, LW_FIXED, LW_X86_RAX)};

    for (unsigned i = 0; i < count; i++) {
        const lw_parameter *parameter = &function->parameters.items[i];
        if (locations[i].is_on_stack) {
            stack_arguments.displacement = (int32_t)locations[i].stack_offset;
            receive_from_stack(self, parameter, stack_arguments, locations[i].size);
        } else if (parameter->by_value_size || !locations[i].part_count) {
            allocate_aggregate(self, parameter);
            store_parts(self, parameter->value, &locations[i], incoming[i].parts);
        } else {
            receive_value(self, parameter->value, incoming[i].parts[0]);
        }
    }
}

/* Calls and returns. */

static void pass_on_stack(lw_x86_selector *self, const lw_parameter *parameter,
                          const lw_value *argument, const lw_x86_location *location)
{
    lw_x86_memory memory = make_frame_address(LW_X86_OUTGOING, location->stack_offset);
    if (parameter->by_value_size)
        copy_bytes(self, memory, lw_x86_select_address(self, argument), location->size);
    else if (lw_x86_classify_type(argument->type) == LW_X86_CLASS_SSE)
        lw_x86_store_vector(self, memory, location->size, prepare_value(self, argument, false));
    else
        LW_X86(self, MOV_TO, .size = 8, .reg = prepare_value(self, argument, parameter->is_signed),
               .rm = lw_x86_make_memory_source(memory));
}

static void select_call(lw_x86_selector *self, const lw_instruction *call)
{
    const lw_function *callee = call->immediate.callee;
    const lw_parameter *parameters = callee->parameters.items;
    lw_x86_signature signature = lw_x86_assign_locations(callee, self->arena);
    const lw_x86_location *locations = signature.parameters;
    part_values *outgoing = lw_arena_new(self->arena, part_values, call->operand_count);
    /* Stack arguments come first, so that no register argument is live across a copy. */
    for (unsigned i = 0; i < call->operand_count; i++)
        if (locations[i].is_on_stack)
            pass_on_stack(self, &parameters[i], lw_operand(call, i), &locations[i]);
    for (unsigned i = 0; i < call->operand_count; i++) {
        if (parameters[i].by_value_size)
            load_parts(self, lw_operand(call, i), &locations[i], outgoing[i].parts);
        else if (locations[i].part_count)
            outgoing[i].parts[0] =
                prepare_value(self, lw_operand(call, i), parameters[i].is_signed);
    }

    lw_x86_function *function = self->cursor.function;
    function->makes_calls = true;
    function->outgoing_bytes = MAX(function->outgoing_bytes, (uint32_t)signature.stack_bytes);
    lw_machine_instruction *instruction =
        lw_x86_append_pseudo(&self->cursor, LW_X86_CALL, MAX_REGISTER_ARGUMENTS + LW_X86_MAX_PARTS);
    ((lw_x86_detail *)instruction->detail)->code.immediate = callee->index;
    instruction->has_effect = true;
    instruction->clobbers = caller_saved;
    for (unsigned i = 0; i < call->operand_count; i++)
        add_fixed_operands(self, &locations[i], general_argument_registers, outgoing[i].parts);

    part_values result = {};
    add_fixed_results(self, &signature.result, general_result_registers, result.parts);
    if (signature.result_kind == LW_X86_RESULT_VALUE)
        receive_value(self, call, result.parts[0]);
    else if (signature.result_kind == LW_X86_RESULT_AGGREGATE)
        store_parts(self, lw_operand(call, 0), &signature.result, result.parts);
}

static void select_return(lw_x86_selector *self, const lw_instruction *instruction)
{
    const lw_x86_signature *signature = &((const function_state *)self->data)->signature;
    const lw_function *function = self->block->function;
    part_values result = {};
    if (signature->result_kind == LW_X86_RESULT_VALUE)
        result.parts[0] = prepare_value(self, lw_operand(instruction, 0), function->returns_signed);
    else if (signature->result_kind == LW_X86_RESULT_ADDRESS)
        result.parts[0] = lw_x86_get_gpr(self, function->parameters.items[0].value);
    else if (signature->result_kind == LW_X86_RESULT_AGGREGATE)
        load_parts(self, function->parameters.items[0].value, &signature->result, result.parts);
    lw_x86_append_pseudo(&self->cursor, LW_X86_RETURN, LW_X86_MAX_PARTS);
    add_fixed_operands(self, &signature->result, general_result_registers, result.parts);
}

static bool select_instruction(lw_x86_selector *self, lw_instruction *instruction)
{
    switch (instruction->opcode) {
    case LW_OP_STACK_SLOT:
        allocate_stack_slot(self, instruction, instruction->immediate.memory.size,
                            instruction->immediate.memory.alignment);
        return true;
    case LW_OP_CALL:
        select_call(self, instruction);
        return true;
    case LW_OP_RETURN:
        select_return(self, instruction);
        return true;
    default:
        return false;
    }
}

/* Returns the alignment of RSP that the calls in `source` need, or 0 if 16 bytes are enough. */
static uint32_t find_call_alignment(const lw_function *source)
{
    g_auto(lw_arena) scratch = {};
    uint32_t alignment = 0;
    lw_for_each_block (block, source) {
        lw_for_each_instruction (call, block) {
            if (call->opcode != LW_OP_CALL)
                continue;
            lw_x86_signature signature = lw_x86_assign_locations(call->immediate.callee, &scratch);
            alignment = MAX(alignment, signature.stack_alignment);
        }
    }
    return alignment > LW_X86_STACK_ALIGNMENT ? alignment : 0;
}

bool lw_x86_select_plain_function(lw_x86_function *function, lw_function *source,
                                  uint64_t *slot_bytes, GError **error)
{
    static const lw_x86_convention convention = {select_parameters, select_instruction,
                                                 find_static_address};
    function_state state = {};
    function->stack_alignment = find_call_alignment(source);
    bool is_selected = lw_x86_select_function(function, source, 1, &convention, &state, error);
    *slot_bytes = state.slot_bytes;
    return is_selected;
}
