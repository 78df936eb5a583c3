/* Compiles a kernel to an lw_cpu_kernel. Its scratch memory holds, in this order, its local
 * variables, its stack slots, and the context array of values that are live across barriers. */
#include "backend/x86/select/selector.h"
#include "backend/x86/x86.h"
#include "passes/vectorise/lanes.h"

#include <lanewise/arguments.h>

typedef struct {
    const lw_argument_layout *layout;
    uint32_t stack_start;
    lw_cpu_kernel_info *info;
    lw_virtual_register arguments, group, scratch;
} kernel_state;

static lw_x86_memory make_address(lw_virtual_register base, uint64_t offset)
{
    return (lw_x86_memory){.base = base, .displacement = (int32_t)offset};
}

static bool find_static_address(lw_x86_selector *self, const lw_value *pointer,
                                lw_x86_memory *memory)
{
    const kernel_state *state = self->data;
    const uint32_t *offsets = state->layout->offsets;
    if (pointer->opcode == LW_OP_STACK_SLOT)
        *memory = make_address(state->scratch, state->stack_start + offsets[pointer->id]);
    else if (pointer->opcode == LW_OP_CHUNK_RECORDS)
        *memory = make_address(state->scratch, state->info->fixed_bytes);
    else if (pointer->opcode == LW_OP_PARAMETER &&
             pointer->type == lw_pointer_type(LW_SPACE_ARGUMENT))
        *memory = make_address(state->arguments,
                               state->layout->places.items[pointer->immediate.index].offset);
    else if (pointer->opcode != LW_OP_ADDRESS)
        return false;
    else if (pointer->immediate.global->space == LW_SPACE_LOCAL)
        *memory = make_address(state->scratch, offsets[pointer->id]);
    else
        *memory = (lw_x86_memory){.global = pointer->immediate.global};
    return true;
}

static void select_parameters(lw_x86_selector *self)
{
    kernel_state *state = self->data;
    lw_x86_append_pseudo(&self->cursor, LW_X86_ENTRY, 3);
    state->arguments = lw_x86_add_result(&self->cursor, LW_X86_GENERAL_FILE, LW_FIXED, LW_X86_RDI);
    state->group = lw_x86_add_result(&self->cursor, LW_X86_GENERAL_FILE, LW_FIXED, LW_X86_RSI);
    state->scratch = lw_x86_add_result(&self->cursor, LW_X86_GENERAL_FILE, LW_FIXED, LW_X86_RDX);

    const lw_function *kernel = self->block->function;
    for (unsigned i = 0; i < kernel->parameters.count; i++) {
        const lw_value *parameter = kernel->parameters.items[i].value;
        lw_x86_value *selected = lw_x86_get_selected(self, parameter);
        if (parameter->type == lw_pointer_type(LW_SPACE_ARGUMENT))
            continue;
        lw_x86_load_uniform(self, parameter,
                            make_address(state->arguments, state->layout->places.items[i].offset));
        if (parameter->type != lw_pointer_type(LW_SPACE_LOCAL))
            continue;
        lw_virtual_register address =
            LW_X86(self, ADD, .size = 8, .tied = selected->scalar, .rm.value = state->scratch);
        *selected = (lw_x86_value){.scalar = address};
    }
}

static bool select_instruction(lw_x86_selector *self, lw_instruction *instruction)
{
    static const uint8_t field_offsets[LW_OP_COUNT] = {
        [LW_OP_GROUP_ID] = offsetof(lw_cpu_group, group_id),
        [LW_OP_GROUP_COUNT] = offsetof(lw_cpu_group, group_count),
        [LW_OP_LOCAL_SIZE] = offsetof(lw_cpu_group, local_size),
        [LW_OP_GLOBAL_SIZE] = offsetof(lw_cpu_group, global_size),
        [LW_OP_GLOBAL_OFFSET] = offsetof(lw_cpu_group, global_offset),
        [LW_OP_DIMENSIONS] = offsetof(lw_cpu_group, dimensions),
    };
    const kernel_state *state = self->data;
    lw_x86_memory memory;
    switch (lw_opcodes[instruction->opcode].signature) {
    case LW_SIGNATURE_WORK_ITEM:
    case LW_SIGNATURE_QUERY:
        lw_x86_load_uniform(self, instruction,
                            make_address(state->group, field_offsets[instruction->opcode] +
                                                           8 * instruction->immediate.dimension));
        return true;
    case LW_SIGNATURE_PUSHED:
        find_static_address(self, lw_operand(instruction, 0), &memory);
        memory.displacement += (int32_t)instruction->immediate.byte_offset;
        lw_x86_load_uniform(self, instruction, memory);
        return true;
    case LW_SIGNATURE_RETURN:
        lw_x86_append_pseudo(&self->cursor, LW_X86_RETURN, 0);
        return true;
    default:
        return lw_opcodes[instruction->opcode].signature == LW_SIGNATURE_STACK_SLOT;
    }
}

static bool lay_out_scratch(const lw_function *kernel, kernel_state *state, GError **error)
{
    const lw_argument_layout *layout = state->layout;
    uint64_t stack_start = lw_align_up(layout->local.size, LW_CPU_SCRATCH_ALIGNMENT);
    uint64_t end = lw_align_up(stack_start + layout->stack.size, LW_CPU_SCRATCH_ALIGNMENT);
    if (end > LW_X86_MAX_SMALL_OBJECT_BYTES)
        return lw_fail_at(error, LW_ERROR_LIMIT, kernel, nullptr,
                          "%s needs 2 GB or more of local and private memory", kernel->name);
    if (layout->local.alignment > LW_CPU_SCRATCH_ALIGNMENT)
        return lw_fail_at(error, LW_ERROR_LIMIT, kernel, nullptr,
                          "a local variable can be aligned to %d bytes at most, not %u",
                          LW_CPU_SCRATCH_ALIGNMENT, (unsigned)layout->local.alignment);
    state->stack_start = (uint32_t)stack_start;
    state->info->fixed_bytes = (uint32_t)end;
    lw_for_each_instruction (instruction, kernel->first_block)
        if (instruction->opcode == LW_OP_CHUNK_RECORDS)
            state->info->chunk_bytes = instruction->immediate.memory.size;
    return true;
}

static void add_to_program(lw_program *program, const lw_machine_function *machine,
                           lw_argument_layout layout, const lw_x86_compiled_function *compiled)
{
    /* The results of work-item queries are in the lw_cpu_group, not in the argument buffer. */
    layout.places.count = machine->source->parameters.count;
    lw_compiled_kernel kernel = {.code_size = compiled->code.size,
                                 .lanes = compiled->info.lanes,
                                 .spill_size = machine->spill_bytes,
                                 .local_size = layout.local.size};
    lw_add_compiled_kernel(program, kernel, machine->source, &layout);
}

bool lw_x86_compile_kernel(lw_function *kernel, const lw_compilation *compilation, lw_arena *arena,
                           lw_x86_compiled_function *compiled, GError **error)
{
    static const lw_x86_convention convention = {select_parameters, select_instruction,
                                                 find_static_address};
    const lw_capabilities *capabilities = compilation->capabilities;
    const lw_options *options = compilation->options;

    if (kernel->module->pointer_bits != 64)
        return lw_fail_at(error, LW_ERROR_UNSUPPORTED, kernel, nullptr,
                          "x86 needs 64-bit pointers, but pointer_bits is %u",
                          kernel->module->pointer_bits);
    *compiled =
        (lw_x86_compiled_function){.name = kernel->name, .index = kernel->index, .is_kernel = true};
    kernel_state state = {.info = &compiled->info};
    if (!lw_run_required_passes(kernel, lw_lanes_pipeline.passes, capabilities, &options->observer,
                                error) ||
        !(state.layout = lw_lay_out_arguments(kernel, capabilities, arena, error)) ||
        !lay_out_scratch(kernel, &state, error))
        return false;

    unsigned lanes = kernel->plan.width;
    compiled->info.lanes = kernel->plan.layout == LW_LAYOUT_ITEMS ? lanes : 1;
    compiled->info.lane_dimension = kernel->plan.dimension;
    lw_x86_function function = {.vector_size = MAX(4 * lanes, 16),
                                .has_evex = lanes == LW_LANES,
                                .prefetches = kernel->plan.prefetch};
    if (!lw_x86_select_function(&function, kernel, lanes, &convention, &state, error))
        return false;
    g_autoptr(lw_machine_function) machine = function.machine;
    lw_x86_describe_registers(&function, options->force_spills);
    lw_compute_machine_liveness(machine);
    if (!lw_allocate_registers(machine, options->observer.validate, error))
        return false;
    compiled->code = lw_x86_emit_function(&function, arena);
    compiled->arguments = state.layout;
    if (compilation->program)
        add_to_program(compilation->program, machine, *state.layout, compiled);
    return true;
}
