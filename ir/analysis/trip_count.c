/* Computes trip counts by brute force, like LLVM's computeExitCountExhaustively: evaluates the
 * backward slice of an exit condition for each iteration. That handles any recurrence, such as
 * halving, and wraps exactly. */
#include "ir/analysis/trip_count.h"

#include "ir/evaluate.h"

enum {
    MAX_NODES = 24,
    MAX_EXITS_TRIED = 4,
    NO_NODE = MAX_NODES,
};

typedef struct {
    const lw_value *value;
    uint8_t operands[3]; /* indices of earlier nodes; for a phi, of its back edge value */
    uint64_t bits;
} slice_node;

typedef struct {
    const lw_loop *loop;
    slice_node nodes[MAX_NODES];
    unsigned count;
} condition_slice;

static unsigned add_node(condition_slice *slice, const lw_value *value, unsigned depth)
{
    for (unsigned i = 0; i < slice->count; i++)
        if (slice->nodes[i].value == value)
            return i;
    slice_node added = {.value = value};
    if (value->opcode == LW_OP_PHI && value->block == slice->loop->header)
        value = lw_phi_operand(value, slice->loop->preheader);
    if (lw_is_constant(value)) {
        added.bits = value->immediate.bits;
    } else if (added.value == value && depth < MAX_NODES &&
               lw_has_property(value, LW_ELEMENTWISE) && !lw_has_property(value, LW_APPROXIMATE) &&
               value->type <= LW_F64) {
        for (unsigned i = 0; i < value->operand_count; i++)
            if ((added.operands[i] = add_node(slice, lw_operand(value, i), depth + 1)) == NO_NODE)
                return NO_NODE;
    } else {
        return NO_NODE;
    }
    if (slice->count == MAX_NODES)
        return NO_NODE;
    slice->nodes[slice->count] = added;
    return slice->count++;
}

/* Returns the index of the condition's node, or NO_NODE. */
static unsigned build_slice(condition_slice *slice, const lw_value *condition)
{
    unsigned result = add_node(slice, condition, 0);
    for (unsigned i = 0; result != NO_NODE && i < slice->count; i++) {
        const lw_value *phi = slice->nodes[i].value;
        if (phi->opcode != LW_OP_PHI)
            continue;
        slice->nodes[i].operands[0] = add_node(slice, lw_phi_operand(phi, slice->loop->latch), 0);
        if (slice->nodes[i].operands[0] == NO_NODE)
            return NO_NODE;
    }
    return result;
}

static void evaluate_iteration(condition_slice *slice)
{
    for (slice_node *node = slice->nodes; node < slice->nodes + slice->count; node++) {
        const lw_value *value = node->value;
        if (!lw_has_property(value, LW_ELEMENTWISE))
            continue;
        lw_scalar_operation operation = {value->opcode, value->immediate.condition, value->type,
                                         lw_operand(value, value->operand_count - 1)->type,
                                         value->flags & LW_PS2};
        node->bits =
            lw_evaluate(operation, slice->nodes[node->operands[0]].bits,
                        slice->nodes[node->operands[1]].bits, slice->nodes[node->operands[2]].bits);
    }
}

static void advance_phis(condition_slice *slice)
{
    uint64_t next[MAX_NODES];
    for (unsigned i = 0; i < slice->count; i++) {
        const slice_node *current = &slice->nodes[i];
        next[i] = slice->nodes[current->value->opcode == LW_OP_PHI ? current->operands[0] : i].bits;
    }
    for (unsigned i = 0; i < slice->count; i++)
        slice->nodes[i].bits = next[i];
}

static lw_trip_count compute_exit_count(const lw_loop *loop, const lw_block *exiting,
                                        uint32_t limit)
{
    bool exits_if_true = !lw_loop_contains(loop, exiting->successors.items[0]);
    condition_slice slice = {.loop = loop};
    unsigned condition = build_slice(&slice, lw_operand(exiting->last, 0));
    for (uint32_t count = 0; condition != NO_NODE && count <= limit; count++) {
        evaluate_iteration(&slice);
        if (slice.nodes[condition].bits == exits_if_true)
            return (lw_trip_count){exiting, exits_if_true, count};
        advance_phis(&slice);
    }
    return (lw_trip_count){};
}

lw_trip_count lw_find_trip_count(const lw_loop *loop, uint32_t limit)
{
    lw_trip_count found = {};
    const lw_block_list *order = &loop->header->function->order;
    unsigned tried_count = 0;
    for (unsigned i = loop->first;
         i <= loop->last && !found.exiting && tried_count < MAX_EXITS_TRIED; i++) {
        const lw_block *block = order->items[i];
        if (block->loop != loop) {
            i = block->loop->last;
        } else if (block->last->opcode == LW_OP_BRANCH && lw_dominates(block, loop->latch) &&
                   lw_loop_contains(loop, block->successors.items[0]) !=
                       lw_loop_contains(loop, block->successors.items[1])) {
            found = compute_exit_count(loop, block, limit);
            tried_count++;
        }
    }
    return found;
}
