/* Uniformity (divergence) analysis. This file finds where lanes diverge and reconverge, and
 * shape_rules.c has the transfer functions for values.
 *
 * A divergent branch opens a divergent region: a range of the block order in which some lanes are
 * inactive. It ends at the furthest target of any edge inside it, because only there are all its
 * lanes certain to have reconverged. Regions nest, so one pass with a stack computes everything:
 *
 *   a block is partial    if a region is open across it;
 *   a block is a join     if a region that opened at or after its dominator reaches it;
 *   a loop diverges       if a region that opened inside it is still open after it.
 *
 * The analysis is optimistic: values start from their loop-entry operands and only descend in the
 * lattice. Changes on a back edge propagate by a worklist, and only a newly divergent branch needs
 * another pass over the loop nest. */
#include "ir/analysis/shape_rules.h"
#include "ir/bits.h"

/* After this many passes over a loop nest, all its branches are assumed divergent, which terminates
 * it. */
enum {
    MAX_ITERATIONS = 16
};

typedef struct {
    bool diverges, is_partial, is_join;
} block_info;

struct lw_shapes {
    const lw_function *function;
    lw_shape_facts assumptions;
    uint32_t value_count;
    lw_shape *values;
    block_info *blocks;
    bool *loop_diverges;
};

/* A point in the block order: the start of a block, or the end of an iteration, where a loop's back
 * edges join. */
typedef uint64_t program_point;

typedef struct {
    uint32_t start; /* a block position */
    program_point end;
} divergent_region;

typedef struct {
    lw_shapes *shapes;
    lw_function *function;
    lw_arena *arena;
    uint32_t visited_count; /* the values in blocks before this position have shapes */
    LW_LIST(divergent_region) open_regions;
    program_point *max_loop_targets; /* by loop: the furthest target of an edge from inside it */
    lw_users users;                  /* computed on first use */
    lw_value_list worklist;
    bool needs_iteration, assumes_divergence;
} uniformity_analysis;

static program_point get_start_point(const lw_block *block)
{
    return (program_point)block->position << 32;
}

/* After the loop's last block, and before the ends of outer loops that finish with it. */
static program_point get_end_point(const lw_loop *loop)
{
    return (program_point)loop->last << 32 | (UINT32_MAX - loop->depth);
}

static bool is_back_edge(const lw_block *from, const lw_block *to)
{
    return from->position >= to->position;
}

/* Values. */

static lw_shape compute_phi_shape(const uniformity_analysis *self, const lw_instruction *phi)
{
    const lw_block *block = phi->block;
    if (self->shapes->blocks[block->id].is_join)
        return lw_make_varying_shape();

    lw_shape shape = lw_make_varying_shape();
    bool is_first = true;
    for (unsigned index = 0; index < phi->operand_count; index++) {
        if (block->predecessors.items[index]->position >= self->visited_count)
            continue;
        lw_shape incoming = lw_shape_of(self->shapes, lw_operand(phi, index));
        shape = is_first ? incoming : lw_meet_shapes(shape, incoming);
        is_first = false;
    }
    /* Widening: an induction variable's range would otherwise grow by one step per round. */
    if (lw_is_loop_header(block))
        shape.maximum = UINT64_MAX;
    return shape;
}

static lw_shape compute_shape(const uniformity_analysis *self, const lw_instruction *instruction)
{
    if (instruction->opcode == LW_OP_PHI)
        return compute_phi_shape(self, instruction);
    return lw_infer_shape(self->shapes, self->function, &self->shapes->assumptions, instruction);
}

static bool are_shapes_equal(lw_shape first, lw_shape second)
{
    return first.kind == second.kind && first.alignment_log2 == second.alignment_log2 &&
           first.no_signed_wrap == second.no_signed_wrap &&
           first.no_unsigned_wrap == second.no_unsigned_wrap && first.maximum == second.maximum;
}

static void meet_into(uniformity_analysis *self, lw_instruction *instruction, lw_shape shape)
{
    lw_shape *current = &self->shapes->values[instruction->id];
    shape = lw_meet_shapes(*current, shape);
    if (are_shapes_equal(*current, shape))
        return;
    if (shape.maximum != current->maximum)
        shape.maximum = UINT64_MAX;
    *current = shape;
    lw_list_push(self->arena, &self->worklist, instruction);
}

static void revisit_user(uniformity_analysis *self, lw_instruction *user, const lw_value *changed)
{
    lw_shape shape = self->shapes->values[changed->id];
    if (user->opcode == LW_OP_PHI)
        meet_into(self, user, shape); /* ignoring its other operands, which may be many */
    else if (user->type != LW_VOID)
        meet_into(self, user, compute_shape(self, user));
    else if (user->block->successors.count > 1 && user == user->block->last)
        self->needs_iteration |=
            shape.kind != LW_SHAPE_UNIFORM && !self->shapes->blocks[user->block->id].diverges;
}

/* Re-evaluates the phis of a visited block, and transitively their users. */
static void revisit_phis(uniformity_analysis *self, lw_block *block)
{
    lw_for_each_phi (phi, block)
        meet_into(self, phi, compute_phi_shape(self, phi));
    if (self->worklist.count && !self->users.starts)
        self->users = lw_find_users(self->function, self->arena);

    while (self->worklist.count) {
        const lw_value *changed = lw_list_pop(&self->worklist);
        for (unsigned index = 0; index < lw_use_count(&self->users, changed); index++) {
            lw_instruction *user = lw_user(&self->users, changed, index);
            if (user->block->position < self->visited_count)
                revisit_user(self, user, changed);
        }
    }
}

/* Control flow. */

static void close_regions_before(uniformity_analysis *self, program_point limit)
{
    while (self->open_regions.count && lw_list_last(&self->open_regions).end < limit)
        self->open_regions.count--;
}

static bool has_open_region_since(const uniformity_analysis *self, uint32_t position)
{
    return self->open_regions.count && lw_list_last(&self->open_regions).start >= position;
}

/* Outer regions need no update, since they cannot close while an inner one is open. */
static void extend_region(uniformity_analysis *self, const lw_loop *loop,
                          program_point target_point)
{
    if (self->open_regions.count)
        lw_list_last(&self->open_regions).end =
            MAX(lw_list_last(&self->open_regions).end, target_point);
    if (loop)
        self->max_loop_targets[loop->index] =
            MAX(self->max_loop_targets[loop->index], target_point);
}

static bool is_reconvergence_point(const uniformity_analysis *self, const lw_block *block)
{
    unsigned forward_edge_count = 0;
    for (unsigned index = 0; index < block->predecessors.count; index++) {
        const lw_block *from = block->predecessors.items[index];
        if (is_back_edge(from, block))
            continue;
        bool leaves_loop = from->loop && !lw_loop_contains(from->loop, block);
        if (leaves_loop && has_open_region_since(self, from->position))
            return true;
        forward_edge_count++;
    }
    return forward_edge_count > 1 && has_open_region_since(self, block->dominator->position);
}

static program_point get_furthest_successor(const lw_block *block)
{
    program_point target_point = block->successors.count ? 0 : UINT64_MAX;
    for (unsigned index = 0; index < block->successors.count; index++) {
        const lw_block *to = block->successors.items[index];
        target_point = MAX(target_point,
                           is_back_edge(block, to) ? get_end_point(to->loop) : get_start_point(to));
    }
    return target_point;
}

static void visit_block(uniformity_analysis *self, lw_block *block)
{
    block_info *info = &self->shapes->blocks[block->id];
    bool was_join = info->is_join;
    close_regions_before(self, get_start_point(block));
    info->is_join |= is_reconvergence_point(self, block);
    close_regions_before(self, get_start_point(block) + 1);
    info->is_partial |= self->open_regions.count > 0;

    if (block->position == self->visited_count) {
        lw_for_each_instruction (instruction, block)
            self->shapes->values[instruction->id] = compute_shape(self, instruction);
        self->visited_count++;
    } else if (info->is_join != was_join) {
        revisit_phis(self, block);
    }

    info->diverges =
        block->successors.count > 1 &&
        (self->assumes_divergence || !lw_is_uniform(self->shapes, lw_operand(block->last, 0)));
    if (info->diverges)
        lw_list_push(self->arena, &self->open_regions,
                     (divergent_region){.start = block->position});
    extend_region(self, block->loop, get_furthest_successor(block));
}

static void finish_loop(uniformity_analysis *self, const lw_loop *loop)
{
    close_regions_before(self, get_end_point(loop));
    bool has_own_latch = loop->latch && loop->latch->loop == loop;
    if (!has_own_latch && has_open_region_since(self, loop->first))
        self->shapes->blocks[loop->header->id].is_join = true;
    revisit_phis(self, loop->header);

    close_regions_before(self, get_end_point(loop) + 1);
    program_point target_point = self->max_loop_targets[loop->index];
    if (has_open_region_since(self, loop->first)) {
        /* Every exit now has inactive lanes, even one that precedes the divergent exit. */
        self->shapes->loop_diverges[loop->index] = true;
        lw_list_push(self->arena, &self->open_regions,
                     (divergent_region){loop->last, target_point});
    }
    if (loop->parent)
        self->max_loop_targets[loop->parent->index] =
            MAX(self->max_loop_targets[loop->parent->index], target_point);
}

/* Iterates over an outermost loop until the divergence of its branches reaches a fixed point. */
static void analyse_loop_nest(uniformity_analysis *self, const lw_loop *nest)
{
    unsigned iteration_count = 0;
    do {
        self->needs_iteration = false;
        self->assumes_divergence = ++iteration_count > MAX_ITERATIONS;
        for (uint32_t position = nest->first; position <= nest->last; position++) {
            lw_block *block = self->function->order.items[position];
            visit_block(self, block);
            for (lw_loop *loop = block->loop; loop && loop->last == position; loop = loop->parent)
                finish_loop(self, loop);
        }
        while (self->needs_iteration && has_open_region_since(self, nest->first)) {
            program_point end = lw_list_pop(&self->open_regions).end;
            extend_region(self, nullptr, end);
        }
    } while (self->needs_iteration);
    self->assumes_divergence = false;
}

/* After its first iteration, a divergent loop may run with the lanes that have exited inactive. */
static void mark_divergent_loops_partial(lw_shapes *shapes, const lw_function *function)
{
    uint32_t marked_end = 0;
    for (uint32_t index = 0; index < function->order.count; index++) {
        const lw_block *block = function->order.items[index];
        if (lw_is_loop_header(block) && shapes->loop_diverges[block->loop->index])
            marked_end = MAX(marked_end, block->loop->last + 1);
        shapes->blocks[block->id].is_partial |= index < marked_end;
    }
}

static void infer_leaves(lw_shapes *shapes, const lw_function *function)
{
    for (uint32_t index = 0; index < function->leaf_capacity; index++) {
        const lw_value *leaf = function->leaves[index];
        if (leaf)
            shapes->values[leaf->id] = lw_infer_shape(shapes, function, &shapes->assumptions, leaf);
    }
    for (uint32_t index = 0; index < function->parameters.count; index++) {
        const lw_value *value = function->parameters.items[index].value;
        shapes->values[value->id] = lw_infer_shape(shapes, function, &shapes->assumptions, value);
    }
}

lw_shapes *lw_analyse_shapes(lw_function *function, lw_arena *arena,
                             const lw_shape_facts *assumptions)
{
    lw_require_loops(function);
    lw_shapes *shapes = lw_arena_new(arena, lw_shapes, 1);
    *shapes = (lw_shapes){.function = function,
                          .assumptions = assumptions ? *assumptions : (lw_shape_facts){},
                          .value_count = function->value_count,
                          .values = lw_arena_new(arena, lw_shape, function->value_count),
                          .blocks = lw_arena_new(arena, block_info, function->block_count),
                          .loop_diverges = lw_arena_new(arena, bool, function->loops.count)};
    if (!shapes->assumptions.lane_count)
        shapes->assumptions.lane_count = 16;
    infer_leaves(shapes, function);

    uniformity_analysis self = {.shapes = shapes,
                                .function = function,
                                .arena = arena,
                                .max_loop_targets =
                                    lw_arena_new(arena, program_point, function->loops.count)};
    while (self.visited_count < function->order.count) {
        lw_block *block = function->order.items[self.visited_count];
        if (block->loop)
            analyse_loop_nest(&self, block->loop);
        else
            visit_block(&self, block);
    }
    mark_divergent_loops_partial(shapes, function);
    return shapes;
}

lw_shape lw_shape_of(const lw_shapes *shapes, const lw_value *value)
{
    if (value->id < shapes->value_count)
        return shapes->values[value->id];
    if (lw_opcodes[value->opcode].signature == LW_SIGNATURE_LEAF)
        return lw_infer_shape(shapes, shapes->function, &shapes->assumptions, value);
    return lw_make_varying_shape();
}

bool lw_branch_diverges(const lw_shapes *shapes, const lw_block *block)
{
    return shapes->blocks[block->id].diverges;
}

bool lw_block_is_partial(const lw_shapes *shapes, const lw_block *block)
{
    return shapes->blocks[block->id].is_partial;
}

bool lw_loop_diverges(const lw_shapes *shapes, const lw_loop *loop)
{
    return shapes->loop_diverges[loop->index];
}
