/* Frame layout: assigns offsets in a function's argument buffer, stack and local memory. */
#include "ir/bits.h"
#include "ir/memory.h"

#include <lanewise/arguments.h>

/* The launch-constant queries, in their order in the argument buffer. */
static const lw_opcode buffered_queries[] = {
    LW_OP_GLOBAL_OFFSET, LW_OP_LOCAL_SIZE, LW_OP_GLOBAL_SIZE, LW_OP_GROUP_COUNT, LW_OP_DIMENSIONS};

typedef struct {
    uint8_t dimension_count, size;
} query_usage;

typedef struct {
    const lw_function *function;
    lw_arena *arena;
    lw_argument_layout *layout;
    query_usage usages[G_N_ELEMENTS(buffered_queries)];
    lw_bitset *is_allocated;
    uint64_t buffer_size, stack_size, local_size;
} layout_builder;

static uint32_t allocate_offset(uint64_t *total_size, uint32_t *total_alignment, uint64_t size,
                                uint32_t alignment)
{
    uint64_t offset = lw_align_up(*total_size, MAX(alignment, 1));
    *total_size = offset + MIN(size, UINT32_MAX);
    *total_alignment = MAX(*total_alignment, alignment);
    return (uint32_t)offset;
}

static void allocate_argument(layout_builder *self, lw_argument_place entry, uint32_t alignment)
{
    entry.offset =
        allocate_offset(&self->buffer_size, &self->layout->alignment, entry.size, alignment);
    lw_list_push(self->arena, &self->layout->places, entry);
}

static void allocate_parameter(layout_builder *self, const lw_parameter *parameter)
{
    lw_type type = parameter->value->type;
    const lw_module *module = self->function->module;
    if (parameter->by_value_size) {
        lw_argument_place entry = {.kind = LW_PLACE_BY_VALUE, .size = parameter->by_value_size};
        allocate_argument(self, entry, MAX(parameter->alignment, 4));
    } else {
        lw_argument_place entry = {.kind = lw_is_pointer(type) ? LW_PLACE_POINTER : LW_PLACE_SCALAR,
                                   .size = lw_type_size(module, type)};
        if (lw_is_pointer(type))
            entry.space = lw_pointer_space(type);
        allocate_argument(self, entry, lw_type_size(module, lw_element_type(type)));
    }
}

static void record_query_use(layout_builder *self, const lw_instruction *query)
{
    for (unsigned index = 0; index < G_N_ELEMENTS(buffered_queries); index++) {
        lw_opcode buffered_query = buffered_queries[index];
        bool is_global_id_input =
            query->opcode == LW_OP_GLOBAL_ID &&
            (buffered_query == LW_OP_GLOBAL_OFFSET || buffered_query == LW_OP_LOCAL_SIZE);
        if (query->opcode != buffered_query && !is_global_id_input)
            continue;
        query_usage *usage = &self->usages[index];
        usage->dimension_count = MAX(usage->dimension_count, query->immediate.dimension + 1);
        usage->size = MAX(usage->size, lw_element_bits(query->type) / 8);
    }
}

static void allocate_queries(layout_builder *self)
{
    for (unsigned index = 0; index < G_N_ELEMENTS(buffered_queries); index++) {
        lw_argument_place entry = {.kind = LW_PLACE_QUERY,
                                   .size = self->usages[index].size,
                                   .query = buffered_queries[index]};
        for (; entry.dimension < self->usages[index].dimension_count; entry.dimension++)
            allocate_argument(self, entry, entry.size);
    }
}

static void allocate_memory(layout_builder *self, const lw_value *value, uint64_t size,
                            uint32_t alignment)
{
    if (!lw_bitset_add(self->is_allocated, value->id))
        return;
    bool is_stack = value->opcode == LW_OP_STACK_SLOT;
    lw_memory_layout *memory = is_stack ? &self->layout->stack : &self->layout->local;
    uint32_t offset = allocate_offset(is_stack ? &self->stack_size : &self->local_size,
                                      &memory->alignment, size, alignment);
    self->layout->offsets[value->id] = offset;
    lw_list_push(self->arena, &memory->places, (lw_memory_place){value, offset, (uint32_t)size});
}

static void visit_instruction(layout_builder *self, const lw_instruction *instruction)
{
    unsigned signature = lw_opcodes[instruction->opcode].signature;
    if (signature == LW_SIGNATURE_WORK_ITEM || signature == LW_SIGNATURE_QUERY)
        record_query_use(self, instruction);
    if (instruction->opcode == LW_OP_STACK_SLOT)
        allocate_memory(self, instruction, instruction->immediate.memory.size,
                        instruction->immediate.memory.alignment);
    for (unsigned index = 0; index < instruction->operand_count; index++) {
        const lw_value *operand = lw_operand(instruction, index);
        if (operand->opcode == LW_OP_ADDRESS && operand->immediate.global->space == LW_SPACE_LOCAL)
            allocate_memory(self, operand, operand->immediate.global->size,
                            operand->immediate.global->alignment);
    }
}

static bool set_checked_size(const layout_builder *self, uint32_t *size, uint64_t required_size,
                             uint32_t limit, const char *description, GError **error)
{
    *size = (uint32_t)required_size;
    return required_size <= limit ||
           lw_fail_at(error, LW_ERROR_LIMIT, self->function, nullptr,
                      "@%s needs %" G_GUINT64_FORMAT " bytes of %s, and the limit is %u",
                      self->function->name, required_size, description, limit);
}

lw_argument_layout *lw_lay_out_arguments(const lw_function *function,
                                         const lw_capabilities *capabilities, lw_arena *arena,
                                         GError **error)
{
    LW_RETURN_IF_OUT_OF_MEMORY(error, nullptr);
    lw_argument_layout *layout = lw_arena_new(arena, lw_argument_layout, 1);
    *layout = (lw_argument_layout){.alignment = 4,
                                   .stack.alignment = 1,
                                   .local.alignment = 1,
                                   .offsets = lw_arena_new(arena, uint32_t, function->value_count)};
    layout_builder self = {.function = function,
                           .arena = arena,
                           .layout = layout,
                           .is_allocated = lw_bitset_new(arena, function->value_count)};
    for (unsigned index = 0; index < function->parameters.count; index++)
        allocate_parameter(&self, &function->parameters.items[index]);
    lw_for_each_block (block, function)
        lw_for_each_instruction (instruction, block)
            visit_instruction(&self, instruction);
    allocate_queries(&self);

    uint32_t budget =
        capabilities && capabilities->push_budget ? capabilities->push_budget : INT32_MAX;
    lw_memory_layout *stack = &layout->stack, *local = &layout->local;
    bool fits =
        set_checked_size(&self, &layout->size, lw_align_up(self.buffer_size, 4), budget,
                         "arguments", error) &&
        set_checked_size(&self, &stack->size, lw_align_up(self.stack_size, stack->alignment),
                         INT32_MAX, "stack", error) &&
        set_checked_size(&self, &local->size, lw_align_up(self.local_size, local->alignment),
                         INT32_MAX, "local memory", error);
    return fits ? layout : nullptr;
}

const lw_argument_place *lw_find_query_place(const lw_argument_layout *layout, lw_opcode query,
                                             unsigned dimension)
{
    for (unsigned index = layout->places.count; index-- > 0;) {
        const lw_argument_place *entry = &layout->places.items[index];
        if (entry->kind == LW_PLACE_QUERY && entry->query == query && entry->dimension == dimension)
            return entry;
    }
    return nullptr;
}
