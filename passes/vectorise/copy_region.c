/* Clones a parallel region for one iteration of the work-item loops (unroll-and-jam). Each
 * instruction is built once for each interleaved part, or only once if all parts share it. The
 * builder folds the comparisons that the iteration's guards decide. */
#include "passes/vectorise/copy_region.h"

#include "passes/vectorise/affine_expression.h"

typedef struct {
    lw_item_loops *loops;
    const lw_region_plan *plan;
    const lw_item_iteration *iteration;
    lw_builder *builder;
    lw_builder *head; /* where values from other regions are reloaded */
    uint32_t copy_index;
    bool builds_guards;
    lw_value *group_mask; /* the lanes that are in the group, or null for all */
} copier;

static const lw_item_value *get_info(const copier *self, const lw_value *old)
{
    return &self->plan->values[old->id];
}

static bool is_in_lanes(const copier *self, const lw_value *old)
{
    return get_info(self, old)->dimensions & self->plan->vector_dimensions;
}

static unsigned get_part_count(const copier *self, const lw_value *old)
{
    return get_info(self, old)->dimensions >> self->iteration->dimension & 1
               ? self->iteration->interleave_factor
               : 1;
}

static lw_value **get_copy_slot(const copier *self, const lw_value *old, unsigned part)
{
    lw_iteration_value *entry = &self->loops->iteration_values[old->id];
    if (entry->copy != self->copy_index)
        *entry = (lw_iteration_value){.copy = self->copy_index};
    return &entry->parts[part % get_part_count(self, old)];
}

/* Work-item ids and context arrays. */

/* The local id of the first work-item of `part`. */
static lw_value *build_first_id(const copier *self, lw_builder *builder, unsigned dimension,
                                unsigned part)
{
    unsigned extent = self->plan->extents[dimension];
    return lw_build_with_constant(builder, LW_OP_ADD, self->iteration->first[dimension],
                                  dimension == self->iteration->dimension ? part * extent : 0);
}

static lw_value *build_id(const copier *self, lw_builder *builder, lw_opcode query, lw_type type,
                          unsigned dimension, unsigned part)
{
    lw_value *id =
        lw_build_resize(builder, type, build_first_id(self, builder, dimension, part), false);
    if (query == LW_OP_GLOBAL_ID) {
        lw_value *size = lw_build_resize(builder, type, self->loops->sizes[dimension], false);
        lw_value *group = lw_build_work_item(builder, LW_OP_GROUP_ID, type, dimension);
        lw_value *offset = lw_build_work_item(builder, LW_OP_GLOBAL_OFFSET, type, dimension);
        id = lw_build_add(
            builder, lw_build_add(builder, lw_build_multiply(builder, group, size), offset), id);
    }
    const lw_region_plan *plan = self->plan;
    if (plan->extents[dimension] == 1)
        return id;
    lw_value *lane = lw_build_lane(builder);
    unsigned row = plan->extents[plan->lane_dimension];
    if (dimension != plan->lane_dimension)
        lane = lw_build_with_constant(builder, LW_OP_SHIFT_RIGHT, lane, lw_log2(row));
    else if (row < plan->lanes)
        lane = lw_build_with_constant(builder, LW_OP_AND, lane, row - 1);
    return lw_build_add(builder, id, lw_build_resize(builder, type, lane, false));
}

static lw_value *build_context_address(const copier *self, lw_builder *builder, unsigned part)
{
    const lw_region_plan *plan = self->plan;
    if (plan->regions.count == 1)
        return lw_build_constant_offset(builder, self->loops->contexts,
                                        (int64_t)part * plan->context_bytes);
    /* An iteration starts at a multiple of the vector's extent, which divides the context's
     * size. */
    unsigned lane_dimension = plan->lane_dimension;
    lw_value *row_offset = lw_build_with_constant(
        builder, LW_OP_MULTIPLY, build_first_id(self, builder, lane_dimension, part),
        plan->context_bytes / plan->extents[lane_dimension]);
    lw_value *index = lw_constant(builder->function, LW_I32, 0);
    for (unsigned level = LW_DIMENSIONS; level-- > 0;) {
        unsigned dimension = (plan->lane_dimension + level) % LW_DIMENSIONS;
        lw_value *count = self->loops->sizes[dimension];
        lw_value *position = build_first_id(self, builder, dimension, part);
        unsigned shift = lw_log2(plan->extents[dimension]);
        count = lw_build_with_constant(builder, LW_OP_ADD, count, plan->extents[dimension] - 1);
        count = lw_build_with_constant(builder, LW_OP_SHIFT_RIGHT, count, shift);
        position = lw_build_with_constant(builder, LW_OP_SHIFT_RIGHT, position, shift);
        index = lw_build_multiply(builder, index, count);
        index = level ? lw_build_add(builder, index, position) : index;
    }
    index = lw_build_with_constant(builder, LW_OP_MULTIPLY, index, plan->context_bytes);
    return lw_build_offset(builder, self->loops->contexts,
                           lw_build_add(builder, index, row_offset));
}

static lw_value *build_slot_address(const copier *self, lw_builder *builder, const lw_value *old,
                                    unsigned part)
{
    const lw_item_value *info = get_info(self, old);
    lw_value *context =
        info->dimensions ? build_context_address(self, builder, part) : self->loops->group_context;
    lw_value *address = lw_build_constant_offset(builder, context, info->slot);
    if (!is_in_lanes(self, old) || old->opcode == LW_OP_STACK_SLOT || self->plan->lanes == 1)
        return address;
    return lw_build_strided_address(
        builder, address, (int32_t)lw_type_size(builder->function->module, lw_get_saved_type(old)));
}

lw_value *lw_build_reload(lw_builder *builder, lw_type type, lw_value *address)
{
    if (type != LW_I1)
        return lw_build_load(builder, type, address, 0);
    return lw_build_compare(builder, LW_NOT_EQUAL, lw_build_load(builder, LW_I32, address, 0),
                            lw_constant(builder->function, LW_I32, 0));
}

static void save_value(const copier *self, const lw_value *old, unsigned part, lw_value *value)
{
    if (value->type == LW_I1)
        value = lw_build_sign_extend(self->builder, LW_I32, value);
    lw_build_store(self->builder, build_slot_address(self, self->builder, old, part), value, 0);
}

/* Values. */

static lw_value *get_copy(copier *self, lw_value *old, unsigned part);

static lw_value *build_pure(copier *self, lw_builder *builder, lw_instruction *old, unsigned part)
{
    int outcome = old->opcode == LW_OP_COMPARE && self->iteration->guards && !self->builds_guards
                      ? lw_get_guarded_outcome(self->iteration->guards, old)
                      : -1;
    if (outcome >= 0)
        return lw_constant(builder->function, LW_I1, outcome);
    if (old->opcode == LW_OP_LOCAL_ID || old->opcode == LW_OP_GLOBAL_ID)
        return build_id(self, builder, old->opcode, old->type, old->immediate.dimension, part);
    if (old->opcode == LW_OP_STACK_SLOT)
        return build_slot_address(self, builder, old, part);
    if (old->opcode == LW_OP_LANE && self->plan->lanes == 1)
        return lw_constant(builder->function, old->type, 0);

    lw_value *operands[LW_MAX_ELEMENTS];
    for (unsigned i = 0; i < old->operand_count; i++)
        operands[i] = get_copy(self, lw_operand(old, i), part);
    return lw_build_like(builder, old, operands);
}

/* The recursion depth is bounded by the cost of a rematerialisable value. */
static lw_value *get_copy(copier *self, lw_value *old, unsigned part)
{
    if (!old->block)
        return old;
    lw_value **slot = get_copy_slot(self, old, part);
    if (*slot)
        return *slot;
    const lw_item_value *info = get_info(self, old);
    if (!info->dimensions)
        return lw_get_group_value(self->loops, old);
    part %= get_part_count(self, old);
    *slot = info->cost ? build_pure(self, self->head, old, part)
                       : lw_build_reload(self->head, old->type,
                                         build_slot_address(self, self->head, old, part));
    return *slot;
}

static lw_value *limit_to_group(const copier *self, const lw_value *old, lw_value *mask)
{
    return self->group_mask && is_in_lanes(self, old)
               ? lw_build_and(self->builder, self->group_mask, mask)
               : mask;
}

static lw_value *build_any(copier *self, lw_value *old_mask)
{
    lw_value *mask = get_copy(self, old_mask, 0);
    for (unsigned part = 1; part < get_part_count(self, old_mask); part++)
        mask = lw_build_or(self->builder, mask, get_copy(self, old_mask, part));
    return lw_build_any(self->builder, limit_to_group(self, old_mask, mask));
}

static lw_value *build_access(copier *self, lw_instruction *old, unsigned part)
{
    lw_function *function = self->builder->function;
    lw_value *operands[4], *mask = lw_constant(function, LW_I1, true);
    for (unsigned i = 0; i < old->operand_count; i++)
        operands[i] = get_copy(self, lw_operand(old, i), part);
    mask =
        limit_to_group(self, old, lw_predicate_of(old) ? operands[old->operand_count - 1] : mask);
    if (lw_is_constant_bits(mask, false))
        return old->type == LW_VOID ? nullptr : lw_undefined(function, old->type);

    /* Parts that differed only in their masks may now load the same address. */
    lw_value *first = part ? *get_copy_slot(self, old, 0) : nullptr;
    if (first && first->opcode == LW_OP_LOAD && !lw_predicate_of(first) &&
        lw_operand(first, 0) == operands[0])
        return first;
    lw_instruction *access = lw_build_like(self->builder, old, operands);
    lw_set_predicate(access, self->plan->lanes == 1 && lw_is_constant(mask) ? nullptr : mask);
    return access;
}

static void copy_instruction(copier *self, lw_instruction *old)
{
    const lw_item_value *info = get_info(self, old);
    bool is_per_item = self->iteration->region->is_per_item;
    if (info->is_hoisted || old->opcode == LW_OP_BARRIER || (info->dimensions && !is_per_item))
        return;
    self->builder->location = old->location;
    for (unsigned part = 0; part < get_part_count(self, old); part++) {
        lw_value *copy = old->opcode == LW_OP_ANY ? build_any(self, lw_operand(old, 0))
                         : lw_is_access(old)      ? build_access(self, old, part)
                                                  : build_pure(self, self->builder, old, part);
        *get_copy_slot(self, old, part) = copy;
        if (copy && copy->block && !copy->name)
            copy->name = old->name;
    }
}

/* Blocks. Only reachable ones are copied. */

static lw_block *get_block_copy(const copier *self, const lw_block *old)
{
    lw_block **copy = &self->loops->block_copies[old->id];
    if (!*copy) {
        *copy = lw_add_block(self->builder->function, old->name);
        (*copy)->is_cold = old->is_cold;
    }
    return *copy;
}

static void copy_terminator(copier *self, const lw_block *old)
{
    lw_block *const *targets = old->successors.items;
    lw_value *condition =
        old->successors.count == 2 ? get_copy(self, lw_operand(old->last, 0), 0) : nullptr;
    if (condition && !lw_is_constant(condition))
        lw_build_branch(self->builder, condition, get_block_copy(self, targets[0]),
                        get_block_copy(self, targets[1]));
    else
        lw_build_jump(self->builder,
                      get_block_copy(self, targets[condition && !condition->immediate.bits]));
}

static bool has_edge(const lw_block *from, const lw_block *to)
{
    return from && from->successors.count &&
           (from->successors.items[0] == to || lw_list_last(&from->successors) == to);
}

static bool is_copied_phi(const copier *self, const lw_instruction *old)
{
    return !lw_is_group_phi(self->plan, old) &&
           (self->iteration->region->is_per_item || !get_info(self, old)->dimensions);
}

/* A phi with one remaining predecessor is replaced by its incoming value. */
static void copy_phi(copier *self, lw_instruction *old, lw_block *block)
{
    lw_value *single_value = nullptr;
    for (unsigned i = 0; i < old->operand_count; i++)
        if (block->predecessors.count == 1 && !lw_is_loop_header(old->block) &&
            has_edge(self->loops->block_copies[old->block->predecessors.items[i]->id], block))
            single_value = lw_operand(old, i);
    for (unsigned part = 0; part < get_part_count(self, old); part++) {
        lw_value *copy =
            single_value ? get_copy(self, single_value, part) : lw_add_phi(block, old->type);
        *get_copy_slot(self, old, part) = copy;
        if (!single_value)
            copy->name = old->name;
    }
}

static void connect_phi(copier *self, lw_instruction *old, const lw_block *block)
{
    for (unsigned part = 0; part < get_part_count(self, old); part++) {
        lw_instruction *phi = get_copy(self, old, part);
        for (unsigned i = 0; phi->block == block && i < old->operand_count; i++) {
            lw_block *from = self->loops->block_copies[old->block->predecessors.items[i]->id];
            if (has_edge(from, block))
                lw_set_phi_operand(phi, from, get_copy(self, lw_operand(old, i), part));
        }
    }
}

static void copy_blocks(copier *self)
{
    const lw_parallel_region *region = self->iteration->region;
    lw_block **old_blocks = self->loops->old_blocks, **copies = self->loops->block_copies;
    for (uint32_t position = region->first; position <= region->last; position++) {
        lw_block *old = old_blocks[position], *block = copies[old->id];
        if (!block)
            continue;
        lw_move_to_end(self->builder, block);
        lw_for_each_phi (phi, old)
            if (is_copied_phi(self, phi))
                copy_phi(self, phi, block);
        for (lw_instruction *next = lw_first_after_phis(old); next != old->last; next = next->next)
            copy_instruction(self, next);
        if (position < region->last)
            copy_terminator(self, old);
    }
    for (uint32_t position = region->first; position <= region->last; position++)
        lw_for_each_phi (phi, old_blocks[position])
            if (copies[phi->block->id] && is_copied_phi(self, phi))
                connect_phi(self, phi, copies[phi->block->id]);
}

/* The end of an iteration. Every part's context is written, even with a value that they share. */

static void save_each_part(copier *self, const lw_value *destination, lw_value *old)
{
    unsigned count =
        get_info(self, destination)->dimensions ? self->iteration->interleave_factor : 1;
    for (unsigned part = 0; part < count; part++)
        save_value(self, destination, part, get_copy(self, old, part));
}

static void save_live_values(copier *self)
{
    const lw_parallel_region *region = self->iteration->region;
    const lw_block *last = self->loops->old_blocks[region->last];
    for (unsigned i = 0; i < region->live_out.count; i++) {
        lw_value *old = region->live_out.items[i];
        if (region->is_per_item)
            save_each_part(self, old, old);
        else
            self->loops->group_values[old->id] = get_copy(self, old, 0);
    }
    if (last->successors.count == 1 && region->is_per_item)
        lw_for_each_phi (phi, last->successors.items[0])
            if (lw_needs_phi_copy(self->plan, phi, last))
                save_each_part(self, phi, lw_phi_operand(phi, last));

    lw_value *vote = lw_get_group_vote(self->plan, region);
    if (vote) {
        lw_builder *builder = self->builder;
        lw_value *any_active = lw_build_zero_extend(builder, LW_I32, build_any(self, vote));
        lw_value *previous_votes = lw_build_load(builder, LW_I32, self->loops->votes, 0);
        lw_build_store(builder, self->loops->votes,
                       lw_build_or(builder, previous_votes, any_active), 0);
    }
}

static copier create_copier(lw_item_loops *loops, const lw_item_iteration *iteration,
                            lw_builder *head)
{
    return (copier){loops, &loops->plan,        iteration, loops->builder,
                    head,  ++loops->copy_count, false,     nullptr};
}

/* Adjacent parts are checked as one vector, by their first and last lane where possible. Otherwise
 * `failure` accumulates the per-lane comparisons. */
static void build_lane_guard(copier *self, lw_affine_expression *sum, const lw_guard *guard,
                             lw_value **failure)
{
    const lw_region_plan *plan = self->plan;
    unsigned copies = get_part_count(self, guard->compare);
    bool is_one_row = self->iteration->dimension == plan->lane_dimension &&
                      plan->extents[plan->lane_dimension] == plan->lanes;
    for (unsigned part = 0; part < copies; part++) {
        lw_value *outcome_value = get_copy(self, guard->compare, part);
        sum->varying = lw_find_varying_in(self->builder->block, plan->arena);
        sum->lanes = plan->lanes * (is_one_row ? copies : 1);
        bool has_scalar_check = outcome_value->opcode == LW_OP_COMPARE && plan->lanes > 1 &&
                                (!is_one_row || part == 0) &&
                                lw_require_in_all_lanes(sum, outcome_value, guard->outcome);
        if (has_scalar_check && is_one_row)
            return;
        if (!has_scalar_check)
            *failure = lw_build_or(self->builder, *failure,
                                   guard->outcome ? lw_build_not(self->builder, outcome_value)
                                                  : outcome_value);
    }
}

lw_value *lw_build_guards(lw_item_loops *loops, const lw_item_iteration *iteration,
                          lw_value **failure)
{
    lw_builder *builder = loops->builder;
    copier self = create_copier(loops, iteration, builder);
    self.builds_guards = true;

    lw_affine_expression sum = {.builder = builder,
                                .condition = lw_constant(builder->function, LW_I1, true)};
    const lw_guard *guards = iteration->guards->guards;
    for (const lw_guard *guard = guards; guard < guards + iteration->guards->guard_count; guard++) {
        for (unsigned part = 0;
             !is_in_lanes(&self, guard->compare) && part < get_part_count(&self, guard->compare);
             part++) {
            lw_value *outcome_value = get_copy(&self, guard->compare, part);
            sum.condition =
                lw_build_and(builder, sum.condition,
                             guard->outcome ? outcome_value : lw_build_not(builder, outcome_value));
        }
    }
    *failure = lw_constant(builder->function, LW_I1, false);
    for (const lw_guard *guard = guards; guard < guards + iteration->guards->guard_count; guard++)
        if (is_in_lanes(&self, guard->compare))
            build_lane_guard(&self, &sum, guard, failure);
    return lw_build_affine_check(&sum);
}

void lw_copy_region(lw_item_loops *loops, const lw_item_iteration *iteration)
{
    const lw_parallel_region *region = iteration->region;
    g_auto(lw_builder) head = lw_builder_for(loops->plan.function);
    copier self = create_copier(loops, iteration, &head);
    for (uint32_t position = region->first; position <= region->last; position++)
        loops->block_copies[loops->old_blocks[position]->id] = nullptr;
    lw_build_jump(loops->builder, get_block_copy(&self, loops->old_blocks[region->first]));
    lw_move_before(&head, loops->builder->block->last);
    if (iteration->needs_tail_mask) {
        unsigned dimension = loops->plan.lane_dimension;
        self.group_mask = lw_build_compare(
            &head, LW_LESS, build_id(&self, &head, LW_OP_LOCAL_ID, LW_I32, dimension, 0),
            loops->sizes[dimension]);
    }
    copy_blocks(&self);

    /* The guards may have made a loop infinite, and the region's last block unreachable. */
    const lw_block *last = loops->old_blocks[region->last];
    if (loops->block_copies[last->id]) {
        save_live_values(&self);
        return;
    }
    lw_move_to_end(loops->builder, get_block_copy(&self, last));
    for (unsigned i = 0; !region->is_per_item && i < region->live_out.count; i++)
        loops->group_values[region->live_out.items[i]->id] =
            lw_undefined(loops->plan.function, region->live_out.items[i]->type);
}
