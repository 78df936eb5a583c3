/* Cloning of instructions, blocks and functions. */
#include "ir/clone.h"

#include "ir/module.h"

#include <string.h>

lw_cloner lw_create_cloner(const lw_function *source, lw_function *target, lw_arena *arena)
{
    return (lw_cloner){
        .source = source,
        .target = target,
        .values = lw_arena_new(arena, lw_value *, source->value_count),
        .blocks = lw_arena_new(arena, lw_block *, source->block_count),
        .value_count = source->value_count,
        .block_count = source->block_count,
        .arena = arena,
    };
}

static lw_value *import_leaf(lw_function *target, const lw_value *leaf)
{
    if (leaf->opcode == LW_OP_CONSTANT)
        return lw_constant(target, leaf->type, leaf->immediate.bits);
    if (leaf->opcode == LW_OP_ADDRESS)
        return lw_address(target, target->module->globals.items[leaf->immediate.global->index]);
    return lw_undefined(target, leaf->type);
}

lw_value *lw_get_mapped_value(lw_cloner *cloner, lw_value *value)
{
    if (value->id < cloner->value_count && cloner->values[value->id])
        return lw_current(cloner->values[value->id]);
    if (cloner->source == cloner->target)
        return value;
    return cloner->values[value->id] = import_leaf(cloner->target, value);
}

/* The target may outlive the source function's arena. */
static const char *copy_name(const lw_cloner *cloner, const char *name)
{
    bool is_shared = !name || cloner->source == cloner->target;
    return is_shared ? name : lw_arena_string(&cloner->target->arena, name);
}

lw_value *lw_clone_folded(lw_cloner *cloner, lw_builder *builder, const lw_instruction *original)
{
    lw_value *inline_operands[LW_MAX_ELEMENTS];
    unsigned count = original->operand_count;
    lw_value **operands = count <= G_N_ELEMENTS(inline_operands)
                              ? inline_operands
                              : lw_arena_new(cloner->arena, lw_value *, count);
    for (unsigned i = 0; i < count; i++)
        operands[i] = lw_get_mapped_value(cloner, lw_operand(original, i));

    builder->location = original->location;
    lw_value *copy =
        lw_build(builder, (lw_operation){original->opcode, original->type, original->flags, count,
                                         operands, original->immediate});
    if (copy->block && !copy->name)
        copy->name = copy_name(cloner, original->name);
    lw_map_value(cloner, original, copy);
    return copy;
}

static lw_block *get_block_copy(const lw_cloner *cloner, const lw_block *block)
{
    return block->id < cloner->block_count ? cloner->blocks[block->id] : nullptr;
}

/* Operands are set in a second pass, since one may be defined in a block that is not yet cloned. */
static void copy_instructions(lw_cloner *cloner, const lw_block *block, lw_block *copy)
{
    for (unsigned i = 0; i < block->predecessors.count; i++) {
        lw_block *predecessor = get_block_copy(cloner, block->predecessors.items[i]);
        if (predecessor)
            lw_list_push(&cloner->target->arena, &copy->predecessors, predecessor);
    }
    for (const lw_instruction *original = block->first; original; original = original->next) {
        unsigned count =
            original->opcode == LW_OP_PHI ? copy->predecessors.count : original->operand_count;
        lw_instruction *new_value =
            lw_new_instruction(cloner->target, original->opcode, original->type, count);
        new_value->flags = original->flags;
        new_value->location = original->location;
        new_value->immediate = original->immediate;
        new_value->name = copy_name(cloner, original->name);
        lw_insert(new_value, copy, nullptr);
        lw_map_value(cloner, original, new_value);
    }
}

static void copy_operands(lw_cloner *cloner, const lw_block *block)
{
    for (const lw_instruction *original = block->first; original; original = original->next) {
        lw_value **operand = cloner->values[original->id]->operands;
        for (unsigned i = 0; i < original->operand_count; i++)
            if (original->opcode != LW_OP_PHI ||
                get_block_copy(cloner, block->predecessors.items[i]))
                *operand++ = lw_get_mapped_value(cloner, lw_operand(original, i));
    }
}

static void copy_successors(lw_cloner *cloner, const lw_block *block, lw_block *copy)
{
    for (unsigned i = 0; i < block->successors.count; i++) {
        lw_block *successor = block->successors.items[i];
        if (get_block_copy(cloner, successor)) {
            lw_list_push(&cloner->target->arena, &copy->successors,
                         get_block_copy(cloner, successor));
            continue;
        }
        lw_add_edge(copy, successor);
        lw_for_each_phi (phi, successor)
            lw_set_operand(phi, phi->operand_count - 1,
                           lw_get_mapped_value(cloner, lw_phi_operand(phi, block)));
    }
}

lw_block **lw_clone_blocks(lw_cloner *cloner, lw_block *const *blocks, unsigned count,
                           lw_block *previous)
{
    lw_block **copies = lw_arena_new(cloner->arena, lw_block *, count);
    for (unsigned i = 0; i < count; i++) {
        previous = previous ? lw_add_block_after(previous, blocks[i]->name)
                            : lw_add_block(cloner->target, blocks[i]->name);
        previous->unroll = blocks[i]->unroll;
        previous->is_cold = blocks[i]->is_cold;
        copies[i] = cloner->blocks[blocks[i]->id] = previous;
    }
    for (unsigned i = 0; i < count; i++)
        copy_instructions(cloner, blocks[i], copies[i]);
    for (unsigned i = 0; i < count; i++) {
        copy_operands(cloner, blocks[i]);
        copy_successors(cloner, blocks[i], copies[i]);
    }
    for (unsigned i = 0; i < count; i++)
        cloner->blocks[blocks[i]->id] = nullptr;
    return copies;
}

lw_block *lw_clone_body(lw_cloner *cloner, lw_block *previous)
{
    lw_block **blocks = lw_arena_new(cloner->arena, lw_block *, cloner->block_count);
    unsigned count = 0;
    lw_for_each_block (block, cloner->source)
        blocks[count++] = block;
    return count ? lw_clone_blocks(cloner, blocks, count, previous)[0] : nullptr;
}

lw_function *lw_copy_function(const lw_function *function)
{
    return lw_copy_function_for_module(function, function->module);
}

lw_function *lw_copy_function_for_module(const lw_function *function, lw_module *module)
{
    g_autoptr(lw_function) copy = lw_function_new(module, function->name, function->return_type);
    copy->index = function->index;
    copy->location = function->location;
    copy->is_kernel = function->is_kernel;
    copy->is_internal = function->is_internal;
    copy->returns_signed = function->returns_signed;
    copy->required_sub_group_size = function->required_sub_group_size;
    copy->forms = function->forms;
    copy->plan = function->plan;
    copy->launch = function->launch;
    memcpy(copy->required_local_size, function->required_local_size,
           sizeof copy->required_local_size);

    g_auto(lw_arena) scratch = {};
    lw_cloner cloner = lw_create_cloner(function, copy, &scratch);
    for (unsigned i = 0; i < function->parameters.count; i++) {
        const lw_parameter *original = &function->parameters.items[i];
        lw_parameter *new_value =
            lw_add_parameter(copy, original->value->type, original->value->name);
        lw_value *value = new_value->value;
        *new_value = *original;
        new_value->value = value;
        new_value->members = (lw_member_list){};
        for (unsigned j = 0; j < original->members.count; j++)
            lw_list_push(&copy->arena, &new_value->members, original->members.items[j]);
        lw_map_value(&cloner, original->value, value);
    }
    lw_clone_body(&cloner, nullptr);
    return g_steal_pointer(&copy);
}
