/* Switch lowering: clusters adjacent cases with the same target into ranges, and emits a binary
 * search tree whose leaves test up to MAX_LINEAR_RANGES ranges sequentially.
 *
 *   switch i32 %x, other,           %from = subtract i32 %x, 4
 *     [4: a], [5: a], [9: b]   =>   %in = compare less_equal_unsigned i32 %from, 1
 *                                   branch %in, a, case
 *                                 case:
 *                                   %is = compare equal i32 %x, 9
 *                                   branch %is, b, other
 */
#include "ir/bits.h"
#include "ir/memory.h"
#include "passes/passes.h"

#include <stdlib.h>

enum {
    MAX_LINEAR_RANGES = 3
};

typedef struct {
    uint64_t low, high; /* unsigned and inclusive */
    lw_block *target;
} case_range;

typedef struct {
    lw_builder builder;
    lw_value *selector;
    lw_block *default_block;       /* null if the default is unreachable */
    lw_block *switch_block;        /* keeps the switch and its phi operands until it is lowered */
    uint32_t *predecessor_indices; /* by target: the predecessor index of `switch_block` */
} switch_lowering;

static int compare_ranges(const void *left_item, const void *right_item)
{
    uint64_t left = ((const case_range *)left_item)->low;
    uint64_t right = ((const case_range *)right_item)->low;
    return (left > right) - (left < right);
}

static unsigned collect_ranges(const switch_lowering *self, case_range *ranges)
{
    const lw_instruction *instruction = self->switch_block->last;
    unsigned count = 0;
    for (unsigned index = 1; index < instruction->operand_count; index++) {
        uint64_t value = lw_operand(instruction, index)->immediate.bits;
        if (self->switch_block->successors.items[index] != self->default_block)
            ranges[count++] =
                (case_range){value, value, self->switch_block->successors.items[index]};
    }
    qsort(ranges, count, sizeof *ranges, compare_ranges);

    unsigned merged_count = 0;
    for (unsigned index = 0; index < count; index++) {
        case_range *last = merged_count ? &ranges[merged_count - 1] : nullptr;
        if (last && last->target == ranges[index].target &&
            (!self->default_block || last->high + 1 == ranges[index].low))
            last->high = ranges[index].high;
        else
            ranges[merged_count++] = ranges[index];
    }
    return merged_count;
}

static void copy_phi_operands(const switch_lowering *self, const lw_block *block)
{
    for (unsigned index = 0; index < block->successors.count; index++) {
        const lw_block *target = block->successors.items[index];
        lw_for_each_phi (phi, target)
            lw_set_operand(phi, phi->operand_count - 1,
                           lw_operand(phi, self->predecessor_indices[target->id]));
    }
}

/* The remaining ranges, and the bounds on the selector that earlier comparisons imply. */
typedef struct {
    const case_range *ranges;
    unsigned count;
    uint64_t low, high;
} search_node;

static lw_block *get_single_target(const switch_lowering *self, search_node node)
{
    if (!node.count)
        return self->default_block;
    bool covers_bounds = node.ranges[0].low == node.low && node.ranges[0].high == node.high;
    return node.count == 1 && (covers_bounds || !self->default_block) ? node.ranges[0].target
                                                                      : nullptr;
}

static lw_value *build_upper_bound_check(switch_lowering *self, lw_value *value, uint64_t limit)
{
    return lw_build_compare(&self->builder, LW_LESS_EQUAL | LW_UNSIGNED, value,
                            lw_build_constant_like(&self->builder, value, limit));
}

static lw_value *build_range_check(switch_lowering *self, case_range range, uint64_t known_low)
{
    lw_builder *builder = &self->builder;
    if (range.low == range.high)
        return lw_build_compare(builder, LW_EQUAL, self->selector,
                                lw_build_constant_like(builder, self->selector, range.low));
    if (range.low == known_low)
        return build_upper_bound_check(self, self->selector, range.high);
    lw_value *biased_selector =
        lw_build_with_constant(builder, LW_OP_SUBTRACT, self->selector, range.low);
    return build_upper_bound_check(self, biased_selector, range.high - range.low);
}

/* Terminates `block` with one comparison, and recurses. The depth is logarithmic in the case count.
 */
static void build_search_tree(switch_lowering *self, lw_block *block, search_node node)
{
    const case_range *first = node.ranges;
    search_node children[2];
    lw_value *condition;
    lw_move_to_end(&self->builder, block);
    if (node.count <= MAX_LINEAR_RANGES) {
        condition = build_range_check(self, *first, node.low);
        uint64_t low = first->low == node.low ? first->high + 1 : node.low;
        children[0] = (search_node){first, 1, first->low, first->high};
        children[1] = (search_node){first + 1, node.count - 1, low, node.high};
    } else {
        unsigned half = node.count / 2;
        condition = build_upper_bound_check(self, self->selector, first[half].low - 1);
        children[0] = (search_node){first, half, node.low, first[half].low - 1};
        children[1] = (search_node){first + half, node.count - half, first[half].low, node.high};
    }

    lw_block *targets[2];
    for (unsigned child = 2; child-- > 0;) {
        targets[child] = get_single_target(self, children[child]);
        if (!targets[child])
            targets[child] = lw_add_block_after(block, "case");
    }
    if (targets[0] == targets[1])
        lw_build_jump(&self->builder, targets[0]);
    else
        lw_build_branch(&self->builder, condition, targets[0], targets[1]);
    copy_phi_operands(self, block);
    for (unsigned child = 0; child < 2; child++)
        if (!get_single_target(self, children[child]))
            build_search_tree(self, targets[child], children[child]);
}

static void lower_switch_instruction(switch_lowering *self, lw_block *block, lw_arena *arena)
{
    lw_instruction *instruction = block->last;
    lw_block *default_block = block->successors.items[0];
    bool is_exhaustive =
        default_block->first->opcode == LW_OP_UNREACHABLE && instruction->operand_count > 1;
    self->builder.location = instruction->location;
    self->selector = lw_operand(instruction, 0);
    self->default_block = is_exhaustive ? nullptr : default_block;
    self->switch_block = lw_split_block(instruction, nullptr);
    for (unsigned index = 0; index < self->switch_block->successors.count; index++) {
        const lw_block *target = self->switch_block->successors.items[index];
        self->predecessor_indices[target->id] = lw_predecessor_index(target, self->switch_block);
    }

    case_range *ranges = lw_arena_new(arena, case_range, instruction->operand_count);
    search_node root = {ranges, collect_ranges(self, ranges), 0,
                        lw_low_bits(lw_element_bits(self->selector->type))};
    if (get_single_target(self, root)) {
        lw_move_to_end(&self->builder, block);
        lw_build_jump(&self->builder, get_single_target(self, root));
        copy_phi_operands(self, block);
    } else {
        build_search_tree(self, block, root);
    }
    lw_remove_block(self->switch_block);
}

static bool lower_switch(lw_function *function, lw_pass_context *context)
{
    switch_lowering self = {.builder = lw_builder_for(function),
                            .predecessor_indices =
                                lw_arena_new(context->scratch, uint32_t, function->block_count)};
    LW_DEFER_BUILDER_CLEAR(&self.builder);
    bool changed = false;
    lw_for_each_block (block, function) {
        if (block->last->opcode != LW_OP_SWITCH)
            continue;
        lower_switch_instruction(&self, block, context->scratch);
        changed = true;
    }
    if (changed)
        lw_remove_unreachable_blocks(function);
    return changed;
}

const lw_pass lw_lower_switch_pass = {
    .name = "lower_switch",
    .summary = "switch lowering: binary search trees and chains of branches",
    .run = lower_switch,
    .makes = LW_FORM_NO_SWITCH,
    .breaks = LW_LOOP_FORMS,
};
