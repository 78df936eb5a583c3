/* Finds the parallel regions between barriers, and the storage of each value that is live across
 * them: a uniform one is stored once for the work-group, a cheap one is rematerialised, and any
 * other is saved in a context array. */
#include "passes/vectorise/regions.h"

enum {
    MAX_REMATERIALISATION_COST = 24,
    GATHER_LATENCY = 8,
};

static lw_block *get_block(const lw_region_plan *plan, uint32_t position)
{
    return plan->function->order.items[position];
}

bool lw_is_group_phi(const lw_region_plan *plan, const lw_value *value)
{
    return value->opcode == LW_OP_PHI &&
           plan->regions.items[plan->region_of[value->block->id]].first == value->block->position;
}

bool lw_region_defines(const lw_region_plan *plan, const lw_parallel_region *region,
                       const lw_value *value)
{
    return value->block && value->block->position >= region->first &&
           value->block->position <= region->last && !lw_is_group_phi(plan, value);
}

/* Region formation. */

/* Afterwards a barrier can only be first in a block. */
static void split_at_barriers(lw_region_plan *plan)
{
    lw_for_each_block (block, plan->function) {
        lw_for_each_instruction_backward (instruction, block) {
            if (instruction->opcode != LW_OP_BARRIER)
                continue;
            g_auto(lw_builder) builder = lw_builder_for(plan->function);
            lw_block *rest = lw_split_block(instruction, nullptr);
            lw_move_to_end(&builder, block);
            lw_build_jump(&builder, rest);
            plan->has_barrier = true;
        }
    }
}

/* An `any` covers only one iteration of the work-item loops, so a later region cannot reuse it. */
static void clone_any_at_branches(lw_function *function)
{
    g_auto(lw_builder) builder = lw_builder_for(function);
    lw_for_each_block (block, function) {
        lw_instruction *branch = block->last;
        if (branch->opcode != LW_OP_BRANCH || lw_operand(branch, 0)->opcode != LW_OP_ANY)
            continue;
        lw_move_before(&builder, branch);
        lw_set_operand(branch, 0, lw_build_any(&builder, lw_operand(lw_operand(branch, 0), 0)));
    }
}

/* Splits critical edges, so that there is a block in which to store the operands of a phi outside
 * the regions. */
static void split_edges_to_phis(lw_function *function)
{
    lw_for_each_block (block, function)
        for (unsigned i = 0; block->successors.count > 1 && i < block->successors.count; i++)
            if (block->successors.items[i]->first->opcode == LW_OP_PHI)
                lw_split_edge(block, i);
}

static uint32_t find_region_end(const lw_region_plan *plan, uint32_t first)
{
    uint32_t last = first, furthest_target = first;
    for (uint32_t position = first + 1; position < plan->function->order.count; position++) {
        const lw_block *previous = get_block(plan, position - 1),
                       *block = get_block(plan, position);
        for (unsigned i = 0; i < previous->successors.count; i++) {
            uint32_t target = previous->successors.items[i]->position;
            if (target <= first)
                return last;
            furthest_target = MAX(furthest_target, target);
        }
        if (block->first->opcode == LW_OP_BARRIER || !previous->successors.count)
            return last;
        for (unsigned i = 0; i < block->predecessors.count; i++) {
            uint32_t source = block->predecessors.items[i]->position;
            if (source < first)
                return last;
            furthest_target = MAX(furthest_target, source + 1);
        }
        last = furthest_target <= position ? position : last;
    }
    return last;
}

static void form_regions(lw_region_plan *plan)
{
    uint32_t count = plan->function->order.count;
    plan->region_of = lw_arena_new(plan->arena, uint32_t, plan->function->block_count);
    for (uint32_t first = 0, last; first < count; first = last + 1) {
        last = find_region_end(plan, first);
        for (uint32_t position = first; position <= last; position++)
            plan->region_of[get_block(plan, position)->id] = plan->regions.count;
        lw_list_push(plan->arena, &plan->regions,
                     (lw_parallel_region){.first = first, .last = last});
    }
}

/* Dependence on the work-item. */

static void find_dimensions(lw_region_plan *plan)
{
    lw_uniformity_options options = {LW_VARIES_BY_ITEM, .has_marked_phis = plan->has_barrier};
    const uint8_t *variances = lw_analyse_uniformity(plan->function, options, plan->arena);
    for (uint32_t id = 0; id < plan->function->value_count; id++)
        plan->values[id].dimensions = variances[id];
}

static bool preserves_polynomial(lw_opcode opcode)
{
    static const bool table[LW_OP_COUNT] = {
        [LW_OP_LOCAL_ID] = true,    [LW_OP_GLOBAL_ID] = true,   [LW_OP_ADD] = true,
        [LW_OP_SUBTRACT] = true,    [LW_OP_MULTIPLY] = true,    [LW_OP_SHIFT_LEFT] = true,
        [LW_OP_SIGN_EXTEND] = true, [LW_OP_ZERO_EXTEND] = true, [LW_OP_TRUNCATE] = true,
        [LW_OP_COMPARE] = true,
    };
    return table[opcode];
}

static void measure_chain(lw_region_plan *plan, const lw_parallel_region *region,
                          const lw_instruction *instruction)
{
    unsigned chain = 0;
    for (unsigned i = 0; i < instruction->operand_count; i++) {
        const lw_value *operand = lw_operand(instruction, i);
        if (plan->values[operand->id].dimensions && lw_region_defines(plan, region, operand) &&
            operand->block->loop == instruction->block->loop && !operand->block->is_cold)
            chain = MAX(chain, plan->values[operand->id].chain + 1U + lw_is_float(operand->type));
    }
    if (lw_is_access(instruction))
        chain = lw_is_gather(plan->affine, instruction, plan->lane_dimension)
                    ? chain + GATHER_LATENCY
                    : 0;
    plan->values[instruction->id].chain = MIN(chain, UINT8_MAX);
}

static void classify_value(lw_region_plan *plan, const lw_parallel_region *region,
                           const lw_instruction *instruction)
{
    lw_item_value *value = &plan->values[instruction->id];
    bool is_pure = lw_has_property(instruction, LW_PURE) && instruction->opcode != LW_OP_ANY;
    unsigned cost = lw_has_property(instruction, LW_COSTLY) ? MAX_REMATERIALISATION_COST / 2 : 1;
    bool is_cheap = is_pure || instruction->opcode == LW_OP_STACK_SLOT;
    value->slot = LW_NO_SLOT;
    value->is_hoisted = is_pure && !value->dimensions;
    value->is_polynomial = preserves_polynomial(instruction->opcode);
    for (unsigned i = 0; is_pure && i < instruction->operand_count; i++) {
        const lw_value *operand = lw_operand(instruction, i);
        const lw_item_value *input = &plan->values[operand->id];
        bool is_ready = input->is_hoisted || !lw_region_defines(plan, region, operand);
        value->is_hoisted &= is_ready;
        value->is_polynomial &= input->dimensions ? input->is_polynomial : is_ready;
        is_cheap &= !input->dimensions || input->cost;
        cost += input->cost;
    }
    measure_chain(plan, region, instruction);
    value->cost = value->dimensions && is_cheap && cost <= MAX_REMATERIALISATION_COST ? cost : 0;
    value->is_polynomial &= value->cost > 0;
}

/* Values that are live out of their region. */

lw_value *lw_get_group_vote(const lw_region_plan *plan, const lw_parallel_region *region)
{
    const lw_instruction *terminator = get_block(plan, region->last)->last;
    if (terminator->opcode != LW_OP_BRANCH)
        return nullptr;
    lw_value *condition = lw_operand(terminator, 0);
    if (condition->opcode == LW_OP_ANY)
        return lw_operand(condition, 0);
    return plan->values[condition->id].dimensions ? condition : nullptr;
}

static const lw_parallel_region *region_of(const lw_region_plan *plan, const lw_block *block)
{
    return &plan->regions.items[plan->region_of[block->id]];
}

/* `user` is the region that reads the value, or null for the group. */
static void record_use(lw_region_plan *plan, uint32_t *last_uses, const lw_value *value,
                       const lw_parallel_region *user)
{
    if (!user || !lw_region_defines(plan, user, value))
        plan->values[value->id].escapes = true;
    if (user)
        last_uses[value->id] = MAX(last_uses[value->id], user->last);
}

static void record_uses(lw_region_plan *plan, uint32_t *last_uses,
                        const lw_instruction *instruction)
{
    const lw_block *block = instruction->block;
    const lw_parallel_region *region = region_of(plan, block);
    const lw_item_value *value = &plan->values[instruction->id];
    bool leaves_region = instruction == block->last && block->position == region->last;
    if (leaves_region && lw_get_group_vote(plan, region)) {
        record_use(plan, last_uses, lw_get_group_vote(plan, region), region);
        return;
    }
    for (unsigned i = 0; i < instruction->operand_count; i++) {
        const lw_parallel_region *user =
            leaves_region || (value->escapes && value->cost) ? nullptr : region;
        if (lw_is_group_phi(plan, instruction))
            user = value->dimensions ? region_of(plan, block->predecessors.items[i]) : nullptr;
        record_use(plan, last_uses, lw_operand(instruction, i), user);
    }
}

static int32_t allocate_slot(lw_region_plan *plan, const lw_value *value)
{
    unsigned dimensions = plan->values[value->id].dimensions;
    uint32_t *end = dimensions ? &plan->context_bytes : &plan->group_bytes;
    uint32_t size = lw_type_size(plan->function->module, lw_get_saved_type(value)) *
                    (dimensions & plan->vector_dimensions ? plan->lanes : 1);
    uint32_t slot = lw_align_up(*end, MIN(size, 64));
    *end = slot + size;
    return (int32_t)slot;
}

/* The next value of a loop's phi can share its slot, if nothing later in the loop reads the phi. */
static void coalesce_with_next_value(lw_region_plan *plan, const uint32_t *last_uses,
                                     const lw_instruction *phi)
{
    const lw_loop *loop = phi->block->loop;
    if (!lw_is_loop_header(phi->block) || !loop->latch)
        return;
    const lw_value *next = lw_phi_operand(phi, loop->latch);
    lw_item_value *shared = &plan->values[next->id];
    if (!next->block || lw_is_group_phi(plan, next) || shared->cost || shared->slot != LW_NO_SLOT ||
        shared->dimensions != plan->values[phi->id].dimensions)
        return;
    const lw_parallel_region *region = region_of(plan, next->block);
    if (get_block(plan, region->first)->loop == loop && last_uses[phi->id] <= region->last)
        shared->slot = plan->values[phi->id].slot;
}

static void assign_storage(lw_region_plan *plan, const uint32_t *last_uses,
                           lw_parallel_region *region, lw_instruction *instruction)
{
    lw_item_value *value = &plan->values[instruction->id];
    if (lw_is_group_phi(plan, instruction)) {
        if (!value->dimensions)
            return;
        value->slot = allocate_slot(plan, instruction);
        coalesce_with_next_value(plan, last_uses, instruction);
        return;
    }
    if (value->escapes && !value->cost && !value->is_hoisted) {
        value->slot = value->slot == LW_NO_SLOT ? allocate_slot(plan, instruction) : value->slot;
        lw_list_push(plan->arena, &region->live_out, instruction);
        region->is_per_item |= value->dimensions != 0;
    }
    region->is_per_item |=
        instruction->opcode == LW_OP_ANY || (value->dimensions && lw_has_effect(instruction));
}

bool lw_needs_phi_copy(const lw_region_plan *plan, const lw_instruction *phi, const lw_block *from)
{
    const lw_value *incoming = lw_phi_operand(phi, from);
    const lw_item_value *source = &plan->values[incoming->id], *target = &plan->values[phi->id];
    return target->dimensions && incoming->opcode != LW_OP_UNDEFINED &&
           !(source->dimensions && source->escapes && source->slot == target->slot);
}

static bool feeds_phi(const lw_region_plan *plan, const lw_parallel_region *region)
{
    const lw_block *last = get_block(plan, region->last);
    if (last->successors.count == 1)
        lw_for_each_phi (phi, last->successors.items[0])
            if (lw_needs_phi_copy(plan, phi, last))
                return true;
    return false;
}

void lw_find_regions(lw_region_plan *plan)
{
    lw_function *function = plan->function;
    split_at_barriers(plan);
    if (plan->has_barrier) {
        clone_any_at_branches(function);
        split_edges_to_phis(function);
    }
    lw_remove_unreachable_blocks(function);
    lw_sort_blocks(function);
    form_regions(plan);
    plan->values = lw_arena_new(plan->arena, lw_item_value, function->value_count);
    find_dimensions(plan);
    plan->affine = lw_analyse_affine(function, plan->arena);
    lw_for_each_block (block, function)
        lw_for_each_instruction (instruction, block)
            classify_value(plan, region_of(plan, block), instruction);

    /* Rematerialising a value extends the live ranges of its operands, so uses are visited before
     * definitions. */
    uint32_t *last_uses = lw_arena_new(plan->arena, uint32_t, function->value_count);
    lw_for_each_block (block, function)
        lw_for_each_phi (phi, block)
            record_uses(plan, last_uses, phi);
    for (lw_block *block = function->last_block; block; block = block->previous)
        lw_for_each_instruction_backward (instruction, block)
            record_uses(plan, last_uses, instruction);

    lw_for_each_block (block, function)
        lw_for_each_instruction (instruction, block)
            assign_storage(plan, last_uses, &plan->regions.items[plan->region_of[block->id]],
                           instruction);
    for (uint32_t i = 0; i < plan->regions.count; i++) {
        lw_parallel_region *region = &plan->regions.items[i];
        region->is_per_item |= feeds_phi(plan, region) || lw_get_group_vote(plan, region);
    }
}
