/* Register pressure scheduling: reorders long arithmetic sequences whose independent dependence
 * chains do not all fit in registers, as after splitting wide vectors. A few chains at a time run
 * to completion.
 *
 *   %a1 = f %a0;  %b1 = f %b0;  %c1 = f %c0        %a1, %b1, %a2, %b2 = ...
 *   %a2 = f %a1;  %b2 = f %b1;  %c2 = f %c1   =>   %c1, %c2 = ...
 */
#include "passes/vectorise/lanes.h"

enum {
    MIN_LENGTH_PER_REGISTER = 4, /* instructions for each register */
};

typedef struct {
    lw_instruction *instruction;
    uint32_t leader;   /* union-find parent, as an index */
    uint32_t last_use; /* the index of the last user in the sequence */
    uint32_t freed;    /* registers whose last use in the sequence is here */
    /* Of a leader. */
    uint32_t length, live; /* of its chain: instructions, and registers in use */
    uint64_t pressure_sum; /* the sum of `live` over its length */
    uint32_t group;
} chain_node;

typedef struct {
    lw_arena *arena;
    const lw_bitset *varying;
    unsigned registers;
    uint32_t *indices; /* by id: the index in its sequence */
    LW_LIST(chain_node) nodes;
} chain_scheduler;

static uint32_t find_leader(chain_node *nodes, uint32_t index)
{
    while (nodes[index].leader != index)
        index = nodes[index].leader = nodes[nodes[index].leader].leader;
    return index;
}

static chain_node *find_node(const chain_scheduler *self, const lw_value *value)
{
    uint32_t index = self->indices[value->id];
    return index < self->nodes.count && self->nodes.items[index].instruction == value
               ? &self->nodes.items[index]
               : nullptr;
}

static unsigned count_registers(const chain_scheduler *self, const lw_value *value)
{
    return lw_bitset_has(self->varying, value->id) ? 1 + (lw_element_bits(value->type) == 64) : 0;
}

static void add_node(chain_scheduler *self, lw_instruction *instruction)
{
    uint32_t index = self->indices[instruction->id] = self->nodes.count;
    lw_list_push(self->arena, &self->nodes, (chain_node){instruction, .leader = index});
    chain_node *nodes = self->nodes.items;
    for (unsigned i = 0; i < instruction->operand_count; i++) {
        chain_node *source = find_node(self, lw_operand(instruction, i));
        if (!source)
            continue;
        source->last_use = index;
        uint32_t one = find_leader(nodes, source - nodes), other = find_leader(nodes, index);
        nodes[MAX(one, other)].leader = MIN(one, other);
    }
}

static void measure_chains(const chain_scheduler *self)
{
    chain_node *nodes = self->nodes.items;
    for (uint32_t i = 0; i < self->nodes.count; i++) {
        chain_node *chain = &nodes[find_leader(nodes, i)];
        unsigned size = count_registers(self, nodes[i].instruction);
        chain->live += size - nodes[i].freed;
        chain->pressure_sum += chain->live;
        chain->length++;
        nodes[nodes[i].last_use].freed += nodes[i].last_use ? size : 0;
    }
}

/* Returns the number of groups, which are numbered from 1. */
static uint32_t form_groups(const chain_scheduler *self)
{
    uint32_t count = 1, used = 0;
    for (uint32_t i = 0; i < self->nodes.count; i++) {
        chain_node *chain = &self->nodes.items[i];
        if (chain->leader != i)
            continue;
        /* Uses the mean pressure: a spill at a brief peak costs less than too few chains would. */
        uint32_t mean_pressure = (chain->pressure_sum + chain->length / 3) / chain->length;
        bool is_full = used && used + mean_pressure > self->registers;
        used = (is_full ? 0 : used) + mean_pressure;
        chain->group = count += is_full;
    }
    return count;
}

static bool reorder_sequence(const chain_scheduler *self, lw_instruction *end)
{
    if (self->nodes.count < MIN_LENGTH_PER_REGISTER * self->registers)
        return false;
    measure_chains(self);
    uint32_t count = form_groups(self);
    if (count == 1)
        return false;

    chain_node *nodes = self->nodes.items;
    lw_value_list *groups = lw_arena_new(self->arena, lw_value_list, count + 1);
    for (uint32_t i = 0; i < self->nodes.count; i++)
        lw_list_push(self->arena, &groups[nodes[find_leader(nodes, i)].group],
                     nodes[i].instruction);
    for (uint32_t group = 1; group <= count; group++)
        for (uint32_t i = 0; i < groups[group].count; i++)
            lw_insert(groups[group].items[i], end->block, end);
    return true;
}

static bool group_chains(lw_function *function, lw_pass_context *context)
{
    if (!function->is_kernel || lw_get_items_per_vector(function, context) == 1 ||
        !context->capabilities->registers)
        return false;
    chain_scheduler self = {
        context->scratch,
        lw_find_varying(function, lw_get_items_per_vector(function, context), context->scratch),
        context->capabilities->registers,
        .indices = lw_arena_new(context->scratch, uint32_t, function->value_count)};
    bool changed = false;
    lw_for_each_block (block, function) {
        lw_for_each_instruction (instruction, block) {
            if (lw_has_property(instruction, LW_PURE)) {
                add_node(&self, instruction);
                continue;
            }
            changed |= reorder_sequence(&self, instruction);
            self.nodes.count = 0;
        }
    }
    return changed;
}

const lw_pass lw_group_chains_pass = {
    .name = "group_chains",
    .summary = "register pressure scheduling of independent dependence chains",
    .run = group_chains,
    .takes_masks = true,
};
