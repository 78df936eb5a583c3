/* Work-item loop formation: each parallel region between barriers loops over the work-items, one
 * vector at a time. Control flow that is uniform across the work-group stays outside those loops.
 *
 *   %id = local_id i32 0                  for (x = 0; x < size; x += lanes)
 *   %v = load i32 (%in + %id)                 context[x].v = in[x + lane]
 *   barrier local                    =>   for (x = 0; x < size; x += lanes)
 *   store i32 (%out + %id), %v                out[x + lane] = context[x].v
 *
 * regions.c and iterations.c analyse the regions. This file builds the new blocks, and then removes
 * the old ones. */
#include "passes/vectorise/copy_region.h"

typedef struct {
    lw_instruction *counter;
    lw_value *limit;
    unsigned step;
} work_item_loop;

static lw_value *get_i32_constant(const lw_item_loops *self, uint64_t bits)
{
    return lw_constant(self->plan.function, LW_I32, bits);
}

static lw_block *create_block(const lw_item_loops *self, const char *name)
{
    return lw_add_block(self->plan.function, name);
}

static void continue_in(lw_item_loops *self, lw_block *block)
{
    lw_build_jump(self->builder, block);
    lw_move_to_end(self->builder, block);
}

/* Opens a loop that runs at least once, and returns its induction variable. */
static lw_value *open_loop(lw_item_loops *self, work_item_loop *loop, lw_value *start,
                           lw_value *limit, unsigned step)
{
    *loop = (work_item_loop){nullptr, limit, step};
    if (lw_is_constant(start) && lw_is_constant(limit) &&
        limit->immediate.bits <= start->immediate.bits + step)
        return start;
    continue_in(self, create_block(self, "items"));
    loop->counter = lw_add_phi(self->builder->block, LW_I32);
    loop->counter->name = "item";
    lw_set_operand(loop->counter, 0, start);
    return loop->counter;
}

static void close_loop(lw_item_loops *self, const work_item_loop *loop)
{
    if (!loop->counter)
        return;
    lw_builder *builder = self->builder;
    lw_block *latch = builder->block, *done = create_block(self, nullptr);
    lw_value *next = lw_build_with_constant(builder, LW_OP_ADD, loop->counter, loop->step);
    lw_build_branch(builder, lw_build_compare(builder, LW_LESS | LW_UNSIGNED, next, loop->limit),
                    loop->counter->block, done);
    lw_set_phi_operand(loop->counter, latch, next);
    lw_move_to_end(builder, done);
}

static unsigned get_vector_extent(const lw_item_loops *self, unsigned dimension)
{
    return self->plan.extents[dimension];
}

static unsigned get_iteration_extent(const lw_item_loops *self, const lw_item_schedule *schedule,
                                     unsigned dimension)
{
    return get_vector_extent(self, dimension) *
           (dimension == schedule->dimension ? schedule->interleave_factor : 1);
}

static bool is_multiple(const lw_item_loops *self, unsigned dimension, unsigned unit)
{
    const lw_value *size = self->sizes[dimension];
    if (lw_is_constant(size))
        return size->immediate.bits % unit == 0;
    return unit == 1 || (dimension == self->plan.lane_dimension && unit <= self->plan.lanes &&
                         self->plan.function->launch.whole_dimensions >> dimension & 1);
}

/* Whether the iteration ends within the work-group. */
static lw_value *build_fits(lw_item_loops *self, const lw_item_schedule *schedule, lw_value **first,
                            unsigned dimension)
{
    lw_builder *builder = self->builder;
    unsigned extent = get_iteration_extent(self, schedule, dimension);
    if (is_multiple(self, dimension, extent))
        return lw_constant(builder->function, LW_I1, true);
    return lw_build_compare(builder, LW_LESS_EQUAL | LW_UNSIGNED,
                            lw_build_with_constant(builder, LW_OP_ADD, first[dimension], extent),
                            self->sizes[dimension]);
}

static void build_masked_version(lw_item_loops *self, const lw_parallel_region *region,
                                 const lw_item_schedule *schedule, lw_value **first)
{
    lw_builder *builder = self->builder;
    unsigned along = schedule->dimension;
    lw_item_iteration iteration = {.region = region, .interleave_factor = 1, .dimension = along};
    iteration.needs_tail_mask = !is_multiple(self, self->plan.lane_dimension,
                                             get_vector_extent(self, self->plan.lane_dimension));
    memcpy(iteration.first, first, sizeof iteration.first);

    work_item_loop loop = {};
    if (schedule->interleave_factor > 1) {
        lw_value *end = lw_build_with_constant(builder, LW_OP_ADD, first[along],
                                               get_iteration_extent(self, schedule, along));
        iteration.first[along] = open_loop(
            self, &loop, first[along], lw_build_minimum_unsigned(builder, end, self->sizes[along]),
            get_vector_extent(self, along));
    }
    lw_copy_region(self, &iteration);
    close_loop(self, &loop);
}

static void build_guard_branch(lw_item_loops *self, lw_value *condition, bool outcome,
                               lw_block **fallback)
{
    if (lw_is_constant_bits(condition, outcome))
        return;
    lw_block *next = create_block(self, nullptr);
    *fallback = *fallback ? *fallback : create_block(self, "masked");
    lw_build_branch(self->builder, condition, outcome ? next : *fallback,
                    outcome ? *fallback : next);
    lw_move_to_end(self->builder, next);
}

static void build_iteration(lw_item_loops *self, const lw_parallel_region *region,
                            const lw_item_schedule *schedule, lw_value **first)
{
    unsigned along = self->plan.lane_dimension;
    if (!schedule->has_fast_copy ||
        lw_is_constant_bits(build_fits(self, schedule, first, along), false)) {
        build_masked_version(self, region, schedule, first);
        return;
    }
    lw_item_iteration fast = {
        region, schedule->interleave_factor, schedule->dimension, {0}, schedule, false};
    memcpy(fast.first, first, sizeof fast.first);
    lw_block *masked = nullptr;
    lw_value *failure;
    for (unsigned i = 0; i < LW_DIMENSIONS; i++)
        build_guard_branch(self, build_fits(self, schedule, first, i), true, &masked);
    build_guard_branch(self, lw_build_guards(self, &fast, &failure), true, &masked);
    build_guard_branch(self, lw_build_any(self->builder, failure), false, &masked);
    lw_copy_region(self, &fast);
    if (!masked)
        return;

    lw_block *join = create_block(self, nullptr);
    lw_build_jump(self->builder, join);
    lw_move_to_end(self->builder, masked);
    masked->is_cold = true;
    build_masked_version(self, region, schedule, first);
    continue_in(self, join);
}

static void build_item_loops(lw_item_loops *self, const lw_parallel_region *region)
{
    lw_item_schedule schedule = lw_schedule_items(&self->plan, region, self->context->capabilities);
    if (schedule.interleave_factor > 1)
        lw_remark(self->context, self->plan.function,
                  self->plan.function->order.items[region->first]->first,
                  "interleaved by a factor of %u in dimension %u", schedule.interleave_factor,
                  schedule.dimension);
    work_item_loop loops[LW_DIMENSIONS];
    lw_value *first[LW_DIMENSIONS];
    for (unsigned level = LW_DIMENSIONS; level-- > 0;) {
        unsigned dimension = (self->plan.lane_dimension + level) % LW_DIMENSIONS;
        lw_value *limit = self->sizes[dimension];
        if (level == 0 && schedule.inactive_from)
            limit = lw_build_minimum_unsigned(self->builder, limit,
                                              lw_get_group_value(self, schedule.inactive_from));
        first[dimension] = open_loop(self, &loops[level], get_i32_constant(self, 0), limit,
                                     get_iteration_extent(self, &schedule, dimension));
    }
    build_iteration(self, region, &schedule, first);
    for (unsigned level = 0; level < LW_DIMENSIONS; level++)
        close_loop(self, &loops[level]);
}

static void build_uniform_values(lw_item_loops *self, const lw_parallel_region *region)
{
    for (uint32_t position = region->first; position <= region->last; position++) {
        lw_for_each_instruction (instruction, self->old_blocks[position]) {
            const lw_item_value *info = &self->plan.values[instruction->id];
            lw_value **copy = &self->group_values[instruction->id], *operands[LW_MAX_ELEMENTS];
            if (lw_is_group_phi(&self->plan, instruction) && !info->dimensions) {
                *copy = lw_add_phi(self->builder->block, instruction->type);
                (*copy)->name = instruction->name;
            } else if (info->is_hoisted) {
                for (unsigned i = 0; i < instruction->operand_count; i++)
                    operands[i] = lw_get_group_value(self, lw_operand(instruction, i));
                self->builder->location = instruction->location;
                *copy = lw_build_like(self->builder, instruction, operands);
            }
        }
    }
}

static void leave_region(lw_item_loops *self, const lw_parallel_region *region, lw_block **entries)
{
    lw_builder *builder = self->builder;
    const lw_block *last = self->old_blocks[region->last];
    lw_block *targets[2];
    for (unsigned i = 0; i < last->successors.count; i++)
        targets[i] = entries[self->plan.region_of[last->successors.items[i]->id]];

    if (last->successors.count == 0)
        lw_build_return(builder, nullptr);
    else if (last->successors.count == 1)
        lw_build_jump(builder, targets[0]);
    else if (lw_get_group_vote(&self->plan, region))
        lw_build_branch(builder, lw_build_reload(builder, LW_I1, self->votes), targets[0],
                        targets[1]);
    else
        lw_build_branch(builder, lw_get_group_value(self, lw_operand(last->last, 0)), targets[0],
                        targets[1]);
}

static void build_region(lw_item_loops *self, const lw_parallel_region *region)
{
    build_uniform_values(self, region);
    if (lw_get_group_vote(&self->plan, region))
        lw_build_store(self->builder, self->votes, get_i32_constant(self, 0), 0);
    if (region->is_per_item)
        build_item_loops(self, region);
    else
        lw_copy_region(self, &(lw_item_iteration){.region = region, .interleave_factor = 1});

    for (unsigned i = 0; i < region->live_out.count; i++) {
        const lw_value *value = region->live_out.items[i];
        const lw_item_value *info = &self->plan.values[value->id];
        if (!info->dimensions && region->is_per_item)
            self->group_values[value->id] = lw_build_reload(
                self->builder, value->type,
                lw_build_constant_offset(self->builder, self->group_context, info->slot));
    }
}

static void connect_phis(const lw_item_loops *self, const lw_parallel_region *region,
                         lw_block **exits)
{
    const lw_block *first = self->old_blocks[region->first];
    lw_for_each_phi (phi, first)
        for (unsigned i = 0; !self->plan.values[phi->id].dimensions && i < phi->operand_count; i++)
            lw_set_phi_operand(self->group_values[phi->id],
                               exits[self->plan.region_of[first->predecessors.items[i]->id]],
                               lw_get_group_value(self, lw_operand(phi, i)));
}

/* Inserts the slot in the new entry block, before the copies of the regions. */
static lw_instruction *build_slot(lw_item_loops *self, const char *name, uint32_t size,
                                  uint32_t alignment)
{
    lw_instruction *slot = lw_build_stack_slot(self->builder, size, alignment);
    lw_insert(slot, self->builder->block, nullptr);
    slot->name = name;
    return slot;
}

/* Without barriers, only the parts of one iteration need a context. With them, every vector of the
 * work-group does. */
static void build_context_arrays(lw_item_loops *self)
{
    lw_region_plan *plan = &self->plan;
    lw_for_each_instruction (instruction, self->old_blocks[0]) {
        if (instruction->opcode != LW_OP_STACK_SLOT)
            continue;
        plan->values[instruction->id].slot = (int32_t)lw_align_up(plan->context_bytes, 64);
        plan->context_bytes =
            plan->values[instruction->id].slot + instruction->immediate.memory.size;
    }
    plan->context_bytes = lw_align_up(plan->context_bytes, 64);
    uint32_t copies = plan->regions.count > 1 ? 1 : LW_MAX_USUAL_INTERLEAVE;
    self->contexts = build_slot(self, "records", plan->context_bytes * copies, 64);
    self->contexts->opcode = plan->regions.count > 1 ? LW_OP_CHUNK_RECORDS : LW_OP_STACK_SLOT;
    self->group_context = build_slot(self, "group", plan->group_bytes, 8);
    self->votes = build_slot(self, "votes", 4, 4);
}

static void set_vector_extents(lw_region_plan *plan, bool folds_rows)
{
    unsigned along = plan->lane_dimension, across = lw_get_row_dimension(along);
    unsigned rows = folds_rows ? lw_get_rows_per_vector(plan->local_size, along, plan->lanes) : 1;
    for (unsigned i = 0; i < LW_DIMENSIONS; i++)
        plan->extents[i] = i == along ? plan->lanes / rows : i == across ? rows : 1;
    plan->vector_dimensions = 1U << along | (unsigned)(rows > 1) << across;
}

static void init_item_loops(lw_item_loops *self, lw_function *function, lw_pass_context *context)
{

    lw_region_plan *plan = &self->plan;
    *plan = (lw_region_plan){.function = function,
                             .arena = context->scratch,
                             .lanes = lw_get_items_per_vector(function, context),
                             .lane_dimension = function->plan.dimension};
    for (unsigned i = 0; i < LW_DIMENSIONS; i++)
        plan->local_size[i] =
            function->launch.flat_dimensions >> i & 1 ? 1 : function->required_local_size[i];
    set_vector_extents(plan, function->plan.fold_rows);
    unsigned rows = plan->extents[lw_get_row_dimension(plan->lane_dimension)];
    if (rows > 1)
        lw_remark(context, function, function->first_block->first, "%u rows share a vector", rows);
    lw_find_regions(plan);

    self->context = context;
    self->old_blocks = function->order.items;
    self->group_values = lw_arena_new(plan->arena, lw_value *, function->value_count);
    self->iteration_values = lw_arena_new(plan->arena, lw_iteration_value, function->value_count);
    self->block_copies = lw_arena_new(plan->arena, lw_block *, function->block_count);
}

/* The old entry block stays the function's first, and the new one is merged into it. */
static void remove_old_code(lw_item_loops *self, uint32_t old_count, lw_block *entry)
{
    for (uint32_t position = 1; position < old_count; position++)
        lw_remove_block(self->old_blocks[position]);
    lw_block *first = self->old_blocks[0];
    lw_for_each_instruction (instruction, first)
        lw_remove(instruction);
    lw_move_to_end(self->builder, first);
    lw_build_jump(self->builder, entry);
    lw_merge_with_successor(first);
}

static bool loop_over_items(lw_function *function, lw_pass_context *context)
{
    if (!function->is_kernel || function->forms & LW_FORM_WHOLE_GROUP)
        return false;
    g_auto(lw_builder) builder = lw_builder_for(function);
    lw_item_loops self = {.builder = &builder};
    init_item_loops(&self, function, context);
    const lw_region_plan *plan = &self.plan;
    lw_block **entries = lw_arena_new(plan->arena, lw_block *, plan->regions.count);
    lw_block **exits = lw_arena_new(plan->arena, lw_block *, plan->regions.count);
    for (uint32_t i = 0; i < plan->regions.count; i++)
        entries[i] = create_block(&self, "region");

    lw_move_to_end(&builder, entries[0]);
    for (unsigned i = 0; i < LW_DIMENSIONS; i++)
        self.sizes[i] = plan->local_size[i]
                            ? get_i32_constant(&self, plan->local_size[i])
                            : lw_build_work_item(&builder, LW_OP_LOCAL_SIZE, LW_I32, i);
    build_context_arrays(&self);
    for (uint32_t i = 0; i < plan->regions.count; i++) {
        lw_move_to_end(&builder, entries[i]);
        build_region(&self, &plan->regions.items[i]);
        exits[i] = builder.block;
        leave_region(&self, &plan->regions.items[i], entries);
    }
    for (uint32_t i = 0; i < plan->regions.count; i++)
        connect_phis(&self, &plan->regions.items[i], exits);
    remove_old_code(&self, function->order.count, entries[0]);
    lw_remove_unreachable_blocks(function);
    lw_sort_blocks(function);
    return true;
}

const lw_pass lw_loop_over_items_pass = {
    .name = "loop_over_items",
    .summary = "work-item loop formation: loop over each parallel region between barriers",
    .run = loop_over_items,
    .needs = LW_FORM_MASKED | LW_FORM_REDUCIBLE,
    .makes = LW_FORM_WHOLE_GROUP,
    .breaks = LW_LOOP_FORMS | LW_FORM_SINGLE_RETURN,
    .takes_masks = true,
};
