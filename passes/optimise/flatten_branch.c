/* Part of simplify_branches: if-conversion. Speculates small pure conditional blocks, and replaces
 * the phis at their join with selects.
 *
 *     branch %odd, then, join             %more = add i32 %x, 1
 *   then:                                 %y = select i32 %odd, %more, %x
 *     %more = add i32 %x, 1         =>
 *     jump join
 *   join:
 *     %y = phi i32 [head: %x], [then: %more]
 *
 * It handles diamonds (if-then-else) and triangles (if-then). A triangle's conditional block may
 * also end in a branch to the join, as in `if (a && b)`, and then the two conditions are merged. */
#include "passes/optimise/branches.h"

/* Maximum speculated instructions, selects included. Divergent lanes execute both sides anyway, so
 * kernels allow more. */
enum {
    MAX_KERNEL_COST = 10,
    MAX_FUNCTION_COST = 4,
    INFINITE_COST = 1000,
};

static unsigned estimate_value_cost(const lw_capabilities *target, const lw_value *value)
{
    return value->type == LW_I64 && target->lacks_int64 && !value->block->function->is_kernel ? 2
                                                                                              : 1;
}

static unsigned estimate_speculation_cost(const lw_capabilities *target, const lw_block *speculated)
{
    if (speculated->predecessors.count != 1)
        return INFINITE_COST;
    unsigned cost = 0;
    for (const lw_instruction *instruction = speculated->first; instruction != speculated->last;
         instruction = instruction->next) {
        bool is_scalarised =
            speculated->function->is_kernel && lw_has_property(instruction, LW_ELEMENTWISE);
        cost += is_scalarised ? lw_element_count(instruction->type)
                              : estimate_value_cost(target, instruction);
        if (!lw_has_property(instruction, LW_PURE) || lw_has_property(instruction, LW_COSTLY) ||
            cost > MAX_KERNEL_COST)
            return INFINITE_COST;
    }
    return cost;
}

static bool is_profitable(const lw_capabilities *target, unsigned cost, const lw_block *join,
                          const lw_block *first_predecessor, const lw_block *second_predecessor)
{
    unsigned max_cost = join->function->is_kernel ? MAX_KERNEL_COST : MAX_FUNCTION_COST;
    for (const lw_instruction *phi = join->first; cost <= max_cost && phi->opcode == LW_OP_PHI;
         phi = phi->next)
        cost += lw_phi_operand(phi, first_predecessor) != lw_phi_operand(phi, second_predecessor)
                    ? estimate_value_cost(target, phi)
                    : 0;
    return cost <= max_cost;
}

/* Merges the phi operands of the edge from `bypass` into those of the edge from the speculated
 * block, successor `side` of `head`. */
static void build_selects(lw_builder *builder, lw_block *head, unsigned side, const lw_block *join,
                          const lw_block *bypass)
{
    lw_block *speculated = head->successors.items[side];
    lw_move_before(builder, speculated->last);
    lw_for_each_phi (phi, join) {
        unsigned index = lw_predecessor_index(join, speculated);
        lw_value *operands[2];
        operands[side] = lw_operand(phi, index);
        operands[!side] = lw_phi_operand(phi, bypass);
        lw_value *selected =
            lw_build_select(builder, lw_operand(head->last, 0), operands[0], operands[1]);
        lw_set_operand(phi, index, selected);
    }
}

static void merge_speculated_block(lw_block *head, unsigned side)
{
    lw_keep_only_successor(head, side);
    lw_merge_with_successor(head);
}

static bool convert_diamond(lw_builder *builder, const lw_capabilities *target, lw_block *head)
{
    lw_block *then_block = head->successors.items[0], *else_block = head->successors.items[1];
    if (then_block->last->opcode != LW_OP_JUMP || else_block->last->opcode != LW_OP_JUMP)
        return false;
    const lw_block *join = then_block->successors.items[0];
    if (join != else_block->successors.items[0] ||
        !is_profitable(target,
                       estimate_speculation_cost(target, then_block) +
                           estimate_speculation_cost(target, else_block),
                       join, then_block, else_block))
        return false;
    while (else_block->first != else_block->last)
        lw_insert(else_block->first, then_block, then_block->last);
    build_selects(builder, head, 0, join, else_block);
    merge_speculated_block(head, 0);
    lw_remove_block(else_block);
    return true;
}

/* Makes the speculated block's branch also go to the join when `head` would have bypassed it. */
static void combine_conditions(lw_builder *builder, const lw_block *head, unsigned side)
{
    const lw_block *speculated = head->successors.items[side];
    bool joins_if_true = speculated->successors.items[0] == head->successors.items[!side];
    lw_value *operands[2];
    operands[side] = lw_operand(speculated->last, 0);
    operands[!side] = lw_constant(head->function, LW_I1, joins_if_true);
    lw_set_operand(speculated->last, 0,
                   lw_build_select(builder, lw_operand(head->last, 0), operands[0], operands[1]));
}

static bool convert_triangle(lw_builder *builder, const lw_capabilities *target, lw_block *head,
                             unsigned side)
{
    const lw_block *speculated = head->successors.items[side],
                   *join = head->successors.items[!side];
    bool ends_in_branch = speculated->last->opcode == LW_OP_BRANCH;
    if (!ends_in_branch && speculated->last->opcode != LW_OP_JUMP)
        return false;
    unsigned join_edge_count = 0;
    for (unsigned i = 0; i < speculated->successors.count; i++)
        join_edge_count += speculated->successors.items[i] == join;
    if (join_edge_count != 1 ||
        !is_profitable(target, estimate_speculation_cost(target, speculated) + ends_in_branch, join,
                       speculated, head))
        return false;
    build_selects(builder, head, side, join, head);
    if (ends_in_branch)
        combine_conditions(builder, head, side);
    merge_speculated_block(head, side);
    return true;
}

bool lw_if_convert(lw_builder *builder, const lw_capabilities *target, lw_block *head)
{
    return head->last->opcode == LW_OP_BRANCH &&
           (convert_diamond(builder, target, head) || convert_triangle(builder, target, head, 0) ||
            convert_triangle(builder, target, head, 1));
}
