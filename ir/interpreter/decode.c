/* Pre-decodes a function for the interpreter, resolving each operand and edge once. */
#include "ir/bits.h"
#include "ir/interpreter/machine.h"

typedef struct {
    lw_interpreter *interpreter;
    lw_decoded_function *code;
    uint32_t *registers;                   /* by value id */
    lw_decoded_instruction **block_starts; /* by block id */
} decoder;

/* A pointer is evaluated as an integer of the same width. */
static lw_type get_scalar_type(const lw_module *module, lw_type type)
{
    return lw_is_pointer(type) ? lw_integer_type(module->pointer_bits) : lw_element_type(type);
}

static uint64_t get_leaf_bits(const lw_interpreter *interpreter, const lw_value *leaf)
{
    if (leaf->opcode == LW_OP_ADDRESS)
        return lw_address_map_get_address(&interpreter->map, interpreter->first_global_range +
                                                                 leaf->immediate.global->index);
    if (leaf->opcode == LW_OP_CONSTANT)
        return leaf->immediate.bits;
    uint64_t poison = UINT64_MAX / 0xff * lw_get_poison_byte(interpreter);
    return poison & lw_low_bits(lw_element_bits(get_scalar_type(interpreter->module, leaf->type)));
}

static uint32_t assign_registers(decoder *self, const lw_value *value)
{
    self->registers[value->id] = self->code->register_count;
    self->code->register_count += lw_element_count(value->type) << (value->opcode == LW_OP_PHI);
    return self->registers[value->id];
}

static void decode_instruction(decoder *self, lw_decoded_instruction *decoded,
                               const lw_instruction *source)
{
    const lw_module *module = self->interpreter->module;
    unsigned count = source->operand_count;
    *decoded = (lw_decoded_instruction){
        .operation = {source->opcode, source->immediate.condition,
                      get_scalar_type(module, source->type),
                      count ? get_scalar_type(module, lw_operand(source, count - 1)->type)
                            : LW_VOID,
                      source->flags & LW_PS2},
        .count = lw_element_count(source->type),
        .is_elementwise = lw_has_property(source, LW_ELEMENTWISE),
        .result = self->registers[source->id],
        .operands = lw_arena_new(&self->interpreter->arena, uint32_t, MAX(count, 3)),
        .source = source,
    };
    for (unsigned i = 0; count && i < MAX(count, 3); i++)
        decoded->operands[i] = self->registers[lw_operand(source, MIN(i, count - 1))->id];
    if (source->next)
        return;

    const lw_block_list *successors = &source->block->successors;
    decoded->edges = lw_arena_new(&self->interpreter->arena, lw_decoded_edge, successors->count);
    for (unsigned i = 0; i < successors->count; i++) {
        const lw_block *target = successors->items[i];
        decoded->edges[i].target = self->block_starts[target->id];
        if (target->first->opcode == LW_OP_PHI)
            decoded->edges[i].predecessor = lw_predecessor_index(target, source->block);
    }
}

const lw_decoded_function *lw_decode_function(lw_interpreter *interpreter,
                                              const lw_function *function)
{
    lw_arena *arena = &interpreter->arena;
    lw_decoded_function *code = lw_arena_new(arena, lw_decoded_function, 1);
    decoder self = {interpreter, code, lw_arena_new(arena, uint32_t, function->value_count),
                    lw_arena_new(arena, lw_decoded_instruction *, function->block_count)};
    code->function = function;

    for (unsigned i = 0; i < function->leaf_capacity; i++) {
        const lw_value *leaf = function->leaves[i];
        if (leaf)
            assign_registers(&self, leaf);
        while (code->leaves.count < code->register_count)
            lw_list_push(arena, &code->leaves, get_leaf_bits(interpreter, leaf));
    }
    code->parameters = lw_arena_new(arena, uint32_t, function->parameters.count);
    for (unsigned i = 0; i < function->parameters.count; i++)
        code->parameters[i] = assign_registers(&self, function->parameters.items[i].value);

    lw_for_each_block (block, function) {
        unsigned count = 0;
        lw_for_each_instruction (instruction, block) {
            assign_registers(&self, instruction);
            count++;
        }
        self.block_starts[block->id] = lw_arena_new(arena, lw_decoded_instruction, count);
    }
    lw_for_each_block (block, function) {
        lw_decoded_instruction *decoded = self.block_starts[block->id];
        lw_for_each_instruction (instruction, block)
            decode_instruction(&self, decoded++, instruction);
    }
    code->instructions = self.block_starts[function->first_block->id];
    return code;
}
