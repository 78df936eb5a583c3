/* A kernel's ABI: the layout of its thread payload, and the sizes of its local and private
 * memory. */
#include "backend/gen/kernel.h"
#include "backend/gen/printf.h"
#include "ir/printf.h"

#include <lanewise/builder.h>

static const uint8_t query_fields[LW_OP_COUNT] = {
    [LW_OP_GLOBAL_OFFSET] = LW_ZEBIN_GLOBAL_OFFSET, [LW_OP_LOCAL_SIZE] = LW_ZEBIN_LOCAL_SIZE,
    [LW_OP_GROUP_COUNT] = LW_ZEBIN_GROUP_COUNT,     [LW_OP_GLOBAL_SIZE] = LW_ZEBIN_GLOBAL_SIZE,
    [LW_OP_DIMENSIONS] = LW_ZEBIN_DIMENSIONS,
};

static lw_zebin_field make_parameter_field(const lw_parameter *parameter,
                                           const lw_argument_place *slot)
{
    static const uint8_t pointer_fields[LW_SPACE_COUNT] = {
        [LW_SPACE_GLOBAL] = LW_ZEBIN_GLOBAL_POINTER,
        [LW_SPACE_CONSTANT] = LW_ZEBIN_CONSTANT_POINTER,
        [LW_SPACE_LOCAL] = LW_ZEBIN_LOCAL_POINTER,
    };
    lw_zebin_field field = {LW_ZEBIN_VALUE, slot->offset, slot->size,
                            .argument = parameter->value->immediate.index};
    if (slot->kind == LW_PLACE_POINTER)
        field.kind = pointer_fields[lw_pointer_space(parameter->value->type)];
    if (field.kind == LW_ZEBIN_LOCAL_POINTER)
        field.alignment = CLAMP(parameter->alignment, 16, 128);
    return field;
}

static bool is_address_of(const lw_value *value, const char *global_name)
{
    return value->opcode == LW_OP_ADDRESS &&
           g_str_equal(value->immediate.global->name, global_name);
}

/* Returns false if the kernel writes the portable layout, because its printf helpers were not
 * replaced or were inlined earlier. The buffer is then an ordinary argument. */
static bool uses_runtime_printf_buffer(const lw_gen_kernel *kernel)
{
    const lw_function *function = kernel->function;
    if (!lw_has_printf_parameter(function) || kernel->module->options->uses_portable_printf ||
        lw_list_last(&function->parameters).value->type != lw_pointer_type(LW_SPACE_GLOBAL))
        return false;
    bool is_used = false;
    lw_for_each_block (block, function) {
        lw_for_each_instruction (instruction, block) {
            for (unsigned i = 0; i < instruction->operand_count; i++) {
                const lw_value *operand = lw_operand(instruction, i);
                if (is_address_of(operand, LW_GEN_STRING_BASE))
                    return true;
                is_used |= operand == lw_list_last(&function->parameters).value;
            }
        }
    }
    return !is_used;
}

static void add_argument_info(lw_gen_kernel *kernel, const lw_zebin_field *field)
{
    const lw_parameter *parameter = &kernel->function->parameters.items[field->argument];
    lw_arena *arena = &kernel->module->arena;
    lw_zebin_argument_info info = {
        .name = parameter->value->name,
        .type_name = parameter->type_name,
        .kind = field->kind,
        .size = field->size,
        .is_const = parameter->is_const,
        .is_restrict = parameter->is_restrict,
        .is_volatile = parameter->is_volatile,
    };
    lw_list_push(arena, &kernel->description.arguments, info);
}

/* Intel's runtime takes an argument to be stateless if its last field is, so these come first. */
static void add_surface_fields(lw_gen_kernel *kernel)
{
    lw_arena *arena = &kernel->module->arena;
    unsigned surface_count = 0;
    for (unsigned i = 0; i < kernel->function->parameters.count; i++) {
        lw_gen_binding *binding = &kernel->bindings[i];
        if (!binding->is_bound)
            continue;
        binding->surface = surface_count++;
        lw_list_push(
            arena, &kernel->description.fields,
            (lw_zebin_field){LW_ZEBIN_SURFACE, .argument = i, .surface = binding->surface});
        if (!binding->has_buffer_offset)
            continue;
        binding->buffer_offset_field = kernel->layout->size;
        kernel->layout->size += sizeof(uint32_t);
        lw_list_push(arena, &kernel->description.fields,
                     (lw_zebin_field){LW_ZEBIN_BUFFER_OFFSET, binding->buffer_offset_field,
                                      sizeof(uint32_t), .argument = i});
    }
}

static void add_payload_fields(lw_gen_kernel *kernel)
{
    lw_zebin_kernel *description = &kernel->description;
    unsigned explicit_count =
        kernel->function->parameters.count - uses_runtime_printf_buffer(kernel);
    for (unsigned i = 0; i < kernel->layout->places.count; i++) {
        const lw_argument_place *slot = &kernel->layout->places.items[i];
        lw_zebin_field field = {query_fields[slot->query], slot->offset, slot->size, 0, 0, 0, 0};
        if (i < explicit_count) {
            field = make_parameter_field(&kernel->function->parameters.items[i], slot);
            add_argument_info(kernel, &field);
        } else if (slot->kind != LW_PLACE_QUERY) {
            field.kind = LW_ZEBIN_PRINTF_BUFFER;
        }
        if (slot->kind == LW_PLACE_QUERY && slot->dimension > 0)
            lw_list_last(&description->fields).size += slot->size;
        else
            lw_list_push(&kernel->module->arena, &description->fields, field);
    }
}

/* Returns the pointer whose numeric value `instruction` makes observable, or null. */
static const lw_value *get_exposed_pointer(const lw_instruction *instruction)
{
    if (instruction->opcode == LW_OP_POINTER_TO_INTEGER)
        return lw_operand(instruction, 0);
    bool exposes =
        instruction->opcode == LW_OP_STORE ||
        (instruction->opcode == LW_OP_COMPARE &&
         lw_swap_condition(instruction->immediate.condition) == instruction->immediate.condition);
    return exposes && lw_is_pointer(lw_operand(instruction, 1)->type) ? lw_operand(instruction, 1)
                                                                      : nullptr;
}

static bool is_uniform_dword_access(const lw_gen_kernel *kernel, const lw_instruction *access)
{
    lw_type type = lw_accessed_type(access);
    return lw_is_uniform(kernel->shapes, lw_operand(access, 0)) && lw_element_bits(type) == 32 &&
           access->immediate.memory.alignment >= 4;
}

static void analyse_instruction(lw_gen_kernel *kernel, const lw_instruction *instruction)
{
    lw_zebin_kernel *description = &kernel->description;
    const lw_value *exposed = get_exposed_pointer(instruction);
    if (exposed)
        kernel->null_padding[lw_pointer_space(exposed->type)] =
            MAX(MAX(kernel->layout->stack.alignment, kernel->layout->local.alignment), 4);
    if (instruction->opcode == LW_OP_SURFACE_ADDRESS ||
        instruction->opcode == LW_OP_BUFFER_OFFSET) {
        lw_gen_binding *binding = &kernel->bindings[lw_operand(instruction, 0)->immediate.index];
        binding->is_bound = true;
        binding->has_buffer_offset |= instruction->opcode == LW_OP_BUFFER_OFFSET;
    }
    if (instruction->opcode == LW_OP_LOCAL_ID)
        description->local_id_axes = LW_DIMENSIONS; /* like IGC, request all axes or none */
    if ((instruction->opcode == LW_OP_LOAD || instruction->opcode == LW_OP_STORE) &&
        lw_operand(instruction, 0)->type == lw_pointer_type(LW_SPACE_PRIVATE))
        kernel->has_register_stack &= is_uniform_dword_access(kernel, instruction);
    description->has_barrier |= instruction->opcode == LW_OP_BARRIER;
    description->has_global_atomics |=
        (instruction->opcode == LW_OP_ATOMIC || instruction->opcode == LW_OP_COMPARE_EXCHANGE) &&
        lw_pointer_space(lw_operand(instruction, 0)->type) == LW_SPACE_GLOBAL;
}

static bool compute_memory_sizes(lw_gen_kernel *kernel)
{
    const lw_argument_layout *layout = kernel->layout;
    uint64_t local = (uint64_t)layout->local.size + kernel->null_padding[LW_SPACE_LOCAL];
    /* The memory of local pointer arguments follows, and must keep its alignment. */
    for (unsigned i = 0; i < kernel->description.fields.count; i++)
        local = lw_align_up(local, MAX(kernel->description.fields.items[i].alignment, 1));
    uint64_t stack =
        lw_align_up((uint64_t)layout->stack.size + kernel->null_padding[LW_SPACE_PRIVATE], 4);
    if (local > LW_ZEBIN_MAX_LOCAL_MEMORY_SIZE)
        return lw_fail_at(kernel->error, LW_ERROR_LIMIT, kernel->function, nullptr,
                          "%s needs %" G_GUINT64_FORMAT " bytes of local memory; the maximum is %d",
                          kernel->function->name, local, LW_ZEBIN_MAX_LOCAL_MEMORY_SIZE);

    kernel->description.local_memory_size = local;
    kernel->stack_bytes = layout->stack.size ? stack : 0;
    return true;
}

static bool is_local_pointer_parameter(const lw_value *value)
{
    return value->opcode == LW_OP_PARAMETER && value->type == lw_pointer_type(LW_SPACE_LOCAL);
}

/* Intel's runtime allocates local pointer arguments from offset 0, and the kernel must move them
 * past its own local memory. An embedder may instead pass final offsets. Raising the first to at
 * least the size of that memory, and the others by the same amount, is correct for both.
 * Returns whether the function changed. */
static bool rebase_local_arguments(lw_function *function, uint32_t static_size, lw_arena *arena)
{
    g_auto(lw_builder) builder = lw_builder_for(function);
    lw_instruction *first_original = function->first_block->first;
    while (first_original->opcode == LW_OP_STACK_SLOT)
        first_original = first_original->next;
    lw_move_before(&builder, first_original);

    uint32_t original_value_count = function->value_count;
    lw_value **rebased = lw_arena_new(arena, lw_value *, function->parameters.count);
    lw_value *displacement = nullptr;
    for (unsigned i = 0; i < function->parameters.count; i++) {
        lw_value *parameter = function->parameters.items[i].value;
        if (!is_local_pointer_parameter(parameter))
            continue;
        if (displacement) {
            rebased[i] = lw_build_offset(&builder, parameter, displacement);
            continue;
        }
        lw_value *given = lw_build_pointer_to_integer(&builder, LW_I32, parameter);
        lw_value *raised =
            lw_build_with_constant(&builder, LW_OP_MAXIMUM_UNSIGNED, given, static_size);
        rebased[i] = lw_build_integer_to_pointer(&builder, parameter->type, raised);
        displacement = lw_build_subtract(&builder, raised, given);
    }
    if (!displacement)
        return false;

    lw_for_each_block (block, function) {
        lw_for_each_instruction (instruction, block) {
            if (instruction->id >= original_value_count)
                continue;
            for (unsigned i = 0; i < instruction->operand_count; i++) {
                const lw_value *operand = lw_operand(instruction, i);
                if (is_local_pointer_parameter(operand))
                    lw_set_operand(instruction, i, rebased[operand->immediate.index]);
            }
        }
    }
    return true;
}

bool lw_gen_lay_out_payload(lw_gen_kernel *kernel)
{
    lw_function *function = kernel->function;
    kernel->layout =
        lw_lay_out_arguments(function, kernel->module->capabilities, &kernel->arena, kernel->error);
    if (!kernel->layout)
        return false;

    kernel->description.name = function->name;
    kernel->description.simd_size = LW_LANES;
    memcpy(kernel->description.required_local_size, function->required_local_size,
           sizeof function->required_local_size);
    kernel->description.required_sub_group_size = function->required_sub_group_size;
    kernel->bindings = lw_arena_new(&kernel->arena, lw_gen_binding, function->parameters.count);
    kernel->has_register_stack = kernel->layout->stack.size > 0;
    lw_for_each_block (block, function)
        lw_for_each_instruction (instruction, block)
            analyse_instruction(kernel, instruction);
    add_surface_fields(kernel);
    add_payload_fields(kernel);
    kernel->first_stack_register =
        lw_gen_count_registers(lw_gen_get_payload_byte(kernel, kernel->layout->size));
    if (!compute_memory_sizes(kernel))
        return false;
    uint32_t static_size = kernel->description.local_memory_size;
    if (static_size && rebase_local_arguments(function, static_size, &kernel->arena))
        kernel->shapes = lw_analyse_shapes(function, &kernel->arena, nullptr);
    return true;
}

unsigned lw_gen_get_payload_byte(const lw_gen_kernel *kernel, uint32_t offset)
{
    return lw_zebin_get_payload_register(&kernel->description) * LW_GEN_REGISTER_BYTES + offset;
}
