/* The builder's core: the insertion point, and on-the-fly constant folding and hash-based value
 * numbering (CSE) of each pure operation. */
#include <lanewise/analysis.h>
#include <lanewise/builder.h>

#include "ir/fold/fold.h"
#include "ir/memory.h"

/* An entry from an earlier epoch counts as empty, so moving the insertion point clears the table in
 * constant time. */
struct lw_numbered_value {
    lw_instruction *value;
    uint32_t hash, epoch;
};

lw_builder lw_builder_for(lw_function *function)
{
    return (lw_builder){.function = function, .epoch = 1};
}

void lw_builder_clear(lw_builder *builder)
{
    g_clear_pointer(&builder->table, g_free);
    builder->capacity = builder->count = 0;
}

static void set_insertion_point(lw_builder *builder, lw_block *block, lw_instruction *before)
{
    builder->block = block;
    builder->before = before;
    builder->epoch++;
    builder->count = 0;
}

void lw_move_to_end(lw_builder *builder, lw_block *block)
{
    set_insertion_point(builder, block, nullptr);
}

void lw_move_before(lw_builder *builder, lw_instruction *instruction)
{
    set_insertion_point(builder, instruction->block, instruction);
    builder->location = instruction->location;
}

void lw_move_after(lw_builder *builder, lw_instruction *instruction)
{
    lw_instruction *next = instruction->next;
    while (next && next->opcode == LW_OP_PHI)
        next = next->next;
    set_insertion_point(builder, instruction->block, next);
    builder->location = instruction->location;
}

void lw_advance_to(lw_builder *builder, lw_instruction *instruction)
{
    builder->block = instruction->block;
    builder->before = instruction;
    builder->location = instruction->location;
}

static uint32_t hash_operation(const lw_operation *operation)
{
    const uint64_t multiplier = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t hash = (operation->immediate.bits << 24) + (operation->type << 8) + operation->opcode;
    for (unsigned i = 0; i < operation->operand_count; i++) {
        /* The hash is symmetric in the first two operands, so that a + b matches b + a. */
        uint64_t id = (operation->operands[i]->id + 1) * multiplier;
        hash = (i == 1 ? hash : hash * multiplier) + (id ^ id >> 29);
    }
    return (uint32_t)(hash * multiplier >> 32);
}

static bool is_same_operation(const lw_instruction *value, const lw_operation *operation)
{
    if (value->opcode != operation->opcode || value->type != operation->type ||
        value->immediate.bits != operation->immediate.bits ||
        value->operand_count != operation->operand_count ||
        (value->flags ^ operation->flags) & LW_PS2)
        return false;
    unsigned first_index = 0;
    if (lw_has_property(value, LW_COMMUTATIVE) && lw_operand(value, 0) == operation->operands[1] &&
        lw_operand(value, 1) == operation->operands[0])
        first_index = 2;
    for (unsigned i = first_index; i < operation->operand_count; i++)
        if (lw_operand(value, i) != operation->operands[i])
            return false;
    return true;
}

static void grow_table(lw_builder *builder)
{
    uint32_t old_capacity = builder->capacity;
    uint32_t capacity = MAX(old_capacity * (old_capacity < 4096 ? 4 : 2), 64);
    struct lw_numbered_value *table = lw_allocate_array(struct lw_numbered_value, capacity);
    g_autofree struct lw_numbered_value *old_table = builder->table;
    builder->table = table;
    builder->capacity = capacity;
    for (uint32_t i = 0; i < old_capacity; i++) {
        if (old_table[i].epoch != builder->epoch)
            continue;
        uint32_t index = old_table[i].hash;
        while (builder->table[index & (builder->capacity - 1)].epoch)
            index++;
        builder->table[index & (builder->capacity - 1)] = old_table[i];
    }
}

/* Returns the operation's entry, whose value is null if it is new. One entry per operation
 * suffices: in a preorder walk of the dominator tree, a value that is no longer available never
 * becomes available again. */
static struct lw_numbered_value *find_or_add_entry(lw_builder *builder,
                                                   const lw_operation *operation)
{
    if (2 * builder->count >= builder->capacity)
        grow_table(builder);
    uint32_t hash = hash_operation(operation);
    for (uint32_t index = hash;; index++) {
        struct lw_numbered_value *entry = &builder->table[index & (builder->capacity - 1)];
        if (entry->epoch != builder->epoch) {
            *entry = (struct lw_numbered_value){nullptr, hash, builder->epoch};
            builder->count++;
            return entry;
        }
        if (entry->hash == hash && is_same_operation(entry->value, operation))
            return entry;
    }
}

static bool is_available(const lw_builder *builder, const lw_instruction *value)
{
    if (!value || !value->block)
        return false;
    return value->block == builder->block ||
           (builder->function->has_dominators && builder->block->position != LW_UNREACHABLE &&
            value->block->position != LW_UNREACHABLE && lw_dominates(value->block, builder->block));
}

static lw_instruction *create_instruction(lw_builder *builder, const lw_operation *operation)
{
    lw_instruction *instruction = lw_new_instruction(builder->function, operation->opcode,
                                                     operation->type, operation->operand_count);
    instruction->flags = operation->flags;
    instruction->immediate = operation->immediate;
    instruction->location = builder->location;
    for (unsigned i = 0; i < operation->operand_count; i++)
        instruction->operands[i] = operation->operands[i];
    lw_insert(instruction, builder->block, builder->before);
    return instruction;
}

/* `existing` is the instruction that `operation` describes, or null to create one if needed. */
static lw_value *fold_and_value_number(lw_builder *builder, lw_operation *operation,
                                       lw_instruction *existing)
{
    lw_value *folded = lw_fold(builder, operation);
    if (existing)
        existing->immediate = operation->immediate; /* it depends on the operand order */
    if (folded)
        return folded;

    struct lw_numbered_value *entry = find_or_add_entry(builder, operation);
    if (is_available(builder, entry->value))
        entry->value->flags &= operation->flags; /* keep only the flags that are valid for both */
    else
        entry->value = existing ? existing : create_instruction(builder, operation);
    return entry->value;
}

lw_value *lw_build(lw_builder *builder, lw_operation operation)
{
    for (unsigned i = 0; i < operation.operand_count; i++)
        operation.operands[i] = lw_current(operation.operands[i]);
    if (builder->is_ps2 && operation.operand_count &&
        lw_has_ps2_form(operation.opcode, operation.type, operation.operands[0]->type))
        operation.flags = LW_PS2;
    if (lw_opcodes[operation.opcode].properties & LW_PURE)
        return fold_and_value_number(builder, &operation, nullptr);
    return create_instruction(builder, &operation);
}

lw_value *lw_rebuild(lw_builder *builder, lw_instruction *instruction)
{
    for (unsigned i = 0; i < instruction->operand_count; i++)
        instruction->operands[i] = lw_operand(instruction, i);
    if (!lw_has_property(instruction, LW_PURE))
        return instruction;
    lw_operation operation = {
        .opcode = instruction->opcode,
        .type = instruction->type,
        .flags = instruction->flags,
        .operand_count = instruction->operand_count,
        .operands = instruction->operands,
        .immediate = instruction->immediate,
    };
    return fold_and_value_number(builder, &operation, instruction);
}

static bool rewrite_block(lw_builder *builder, lw_block *block, lw_rewrite *rewrite, void *data)
{
    bool changed = false;
    lw_for_each_instruction (instruction, block) {
        lw_advance_to(builder, instruction);
        lw_value *replacement = rewrite(builder, instruction, data);
        if (!replacement || replacement == instruction)
            continue;
        if (instruction->type == LW_VOID)
            lw_remove(instruction);
        else
            lw_replace(instruction, replacement);
        changed = true;
    }
    return changed;
}

bool lw_rewrite_each(lw_function *function, lw_rewrite *rewrite, void *data)
{
    bool changed = lw_remove_unreachable_blocks(function);
    g_auto(lw_builder) builder = lw_builder_for(function);
    for (lw_block *block = function->first_block; block; block = lw_next_in_dominator_tree(block))
        changed |= rewrite_block(&builder, block, rewrite, data);
    return changed;
}
