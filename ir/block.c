/* Editing the control-flow graph: creating, splitting, merging and removing blocks and edges. */
#include <lanewise/analysis.h>

#include "ir/edges.h"

#include <string.h>

static void link_block(lw_block *block, lw_block *previous)
{
    lw_function *function = block->function;
    block->previous = previous;
    block->next = previous ? previous->next : function->first_block;
    *(previous ? &previous->next : &function->first_block) = block;
    *(block->next ? &block->next->previous : &function->last_block) = block;
}

static void unlink_block(lw_block *block)
{
    lw_function *function = block->function;
    *(block->previous ? &block->previous->next : &function->first_block) = block->next;
    *(block->next ? &block->next->previous : &function->last_block) = block->previous;
}

static lw_block *create_block(lw_function *function, lw_block *previous, const char *name)
{
    lw_block *block = lw_arena_new(&function->arena, lw_block, 1);
    block->id = function->block_count++;
    block->name = lw_arena_string(&function->arena, name);
    block->function = function;
    block->position = LW_UNREACHABLE;
    link_block(block, previous);
    lw_invalidate_analyses(function);
    return block;
}

lw_block *lw_add_block(lw_function *function, const char *name)
{
    return create_block(function, function->last_block, name);
}

lw_block *lw_add_block_after(lw_block *previous, const char *name)
{
    return create_block(previous->function, previous, name);
}

void lw_move_block_after(lw_block *block, lw_block *previous)
{
    if (block == previous)
        return;
    unlink_block(block);
    link_block(block, previous);
}

static void append_operand(lw_instruction *phi, lw_value *value)
{
    unsigned count = phi->operand_count;
    if (count == lw_get_phi_capacity(count)) {
        lw_value **operands = lw_arena_new(&phi->block->function->arena, lw_value *, 2 * count);
        phi->operands = memcpy(operands, phi->operands, count * sizeof *operands);
    }
    phi->operands[phi->operand_count++] = value;
}

static void add_predecessor(lw_block *block, lw_block *predecessor)
{
    lw_list_push(&block->function->arena, &block->predecessors, predecessor);
    lw_for_each_phi (phi, block)
        if (phi->operand_count < block->predecessors.count)
            append_operand(phi, lw_undefined(block->function, phi->type));
    lw_invalidate_analyses(block->function);
}

void lw_add_edge(lw_block *from, lw_block *to)
{
    lw_list_push(&from->function->arena, &from->successors, to);
    add_predecessor(to, from);
}

void lw_set_successor(lw_block *block, unsigned index, lw_block *target)
{
    if (block->successors.items[index] == target)
        return;
    lw_remove_predecessor(block->successors.items[index], block);
    block->successors.items[index] = target;
    add_predecessor(target, block);
}

static void discard_block(lw_block *block)
{
    unlink_block(block);
    lw_invalidate_analyses(block->function);
    block->function = nullptr;
    block->position = LW_UNREACHABLE;
}

void lw_remove_block(lw_block *block)
{
    lw_remove_outgoing_edges(block);
    lw_for_each_instruction (instruction, block)
        lw_remove(instruction);
    discard_block(block);
}

bool lw_remove_unreachable_blocks(lw_function *function)
{
    bool changed = false;
    lw_require_dominators(function);
    lw_for_each_block (block, function) {
        if (block->position == LW_UNREACHABLE) {
            lw_remove_block(block);
            changed = true;
        }
    }
    function->has_dominators = true; /* unreachable blocks were not in the dominator tree */
    return changed;
}

static void append_jump(lw_block *block, lw_location location)
{
    lw_instruction *jump = lw_new_instruction(block->function, LW_OP_JUMP, LW_VOID, 0);
    jump->location = location;
    lw_insert(jump, block, nullptr);
}

lw_block *lw_split_edge(lw_block *block, unsigned index)
{
    lw_arena *arena = &block->function->arena;
    lw_block *target = block->successors.items[index];
    lw_block *middle = lw_add_block_after(block, nullptr);
    append_jump(middle, block->last->location);
    lw_list_push(arena, &middle->predecessors, block);
    lw_list_push(arena, &middle->successors, target);
    block->successors.items[index] = middle;
    target->predecessors.items[lw_predecessor_index(target, block)] = middle;
    return middle;
}

/* Moves the instructions from `first` on, and the outgoing edges, to the end of `to`. */
static void move_instructions_and_edges(lw_block *from, lw_instruction *first, lw_block *to)
{
    LW_WALK (lw_instruction, instruction, first, next, true) {
        lw_insert(instruction, to, nullptr);
    }
    to->successors = from->successors;
    from->successors = (lw_block_list){};
    for (unsigned i = 0; i < to->successors.count; i++) {
        lw_block *successor = to->successors.items[i];
        successor->predecessors.items[lw_predecessor_index(successor, from)] = to;
    }
}

lw_block *lw_split_block(lw_instruction *first, const char *name)
{
    lw_block *head = first->block, *tail = lw_add_block_after(head, name);
    move_instructions_and_edges(head, first, tail);
    if (head == head->function->first_block)
        lw_for_each_instruction (instruction, tail)
            if (instruction->opcode == LW_OP_STACK_SLOT)
                lw_insert(instruction, head, nullptr);
    return tail;
}

void lw_merge_with_successor(lw_block *block)
{
    lw_block *successor = block->successors.items[0];
    lw_for_each_phi (phi, successor)
        lw_replace(phi, lw_operand(phi, 0));
    lw_remove(block->last);
    move_instructions_and_edges(successor, successor->first, block);
    discard_block(successor);
}

/* Removes the selected operands from `phi`, and returns the value that merges them. */
static lw_value *merge_selected_operands(lw_instruction *phi, const bool *is_selected,
                                         lw_block *merge_block)
{
    lw_value *merged_value = nullptr;
    bool operands_differ = false;
    for (unsigned i = 0; i < phi->operand_count; i++) {
        if (is_selected[i]) {
            operands_differ |= merged_value && merged_value != lw_operand(phi, i);
            merged_value = lw_operand(phi, i);
        }
    }
    if (operands_differ) {
        merged_value = lw_add_phi(merge_block, phi->type);
        merged_value->name = phi->name;
        lw_insert(merged_value, merge_block, merge_block->last);
    }

    unsigned kept_count = 0, moved_count = 0;
    for (unsigned i = 0; i < phi->operand_count; i++) {
        if (!is_selected[i])
            phi->operands[kept_count++] = phi->operands[i];
        else if (operands_differ)
            merged_value->operands[moved_count++] = phi->operands[i];
    }
    phi->operand_count = kept_count;
    return merged_value ? merged_value : lw_undefined(merge_block->function, phi->type);
}

lw_block *lw_gather_edges(lw_block *block, const bool *is_selected, const char *name)
{
    lw_arena *arena = &block->function->arena;
    lw_block *merge_block = lw_add_block_after(block->previous ? block->previous : block, name);
    append_jump(merge_block, block->first->location);

    unsigned kept_count = 0;
    for (unsigned i = 0; i < block->predecessors.count; i++) {
        lw_block *predecessor = block->predecessors.items[i];
        if (!is_selected[i]) {
            block->predecessors.items[kept_count++] = predecessor;
            continue;
        }
        lw_list_push(arena, &merge_block->predecessors, predecessor);
        lw_block **edge = predecessor->successors.items;
        while (*edge != block)
            edge++;
        *edge = merge_block;
    }
    block->predecessors.count = kept_count;

    lw_for_each_phi (phi, block)
        append_operand(phi, merge_selected_operands(phi, is_selected, merge_block));
    lw_add_edge(merge_block, block);
    return merge_block;
}
