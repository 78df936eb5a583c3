/* Converts divergent branches to masks, and keeps the uniform ones: partial control flow
 * linearisation, after Moll and Hack (PLDI 2018).
 *
 *     branch %odd, then, join                 %some = any i1 %odd
 *   then:                                     branch %some, then, join
 *     %x = load i32 %p                =>    then:
 *     jump join                               %x = load i32 %p if %odd
 *   join:                                     %chosen = select i32 %odd, %x, 0
 *     %y = phi i32 [then: %x], [entry: 0]   join:
 *                                             %y = phi i32 [then: %chosen], [entry: 0]
 *
 * The block order keeps each loop and each dominator subtree contiguous. Each new edge carries a
 * list of the inactive lanes: their target block, their mask, and the values for its phis. An edge
 * always leads to the first block on its list, and where edges join, their lists merge in phis.
 * Uniform here means equal across a whole work-group, so that later passes may map work-items to
 * lanes in any way. */
#include <lanewise/shapes.h>

#include "passes/vectorise/lanes.h"

/* A branch around inactive code is profitable from about this many instructions. */
enum {
    MIN_SKIP_COST = 12,
    ACCESS_COST = 4,
};

/* Lists are immutable and share their tails, so equal pointers mean equal sets of lanes. */
typedef struct pending_lanes {
    struct node *target;
    lw_value *mask;
    lw_value **values;
    bool has_lanes; /* the mask is known to be non-zero */
    const struct pending_lanes *next;
} pending_lanes;

/* The active and the inactive lanes of a block. */
typedef struct {
    lw_value *mask;
    bool has_lanes;
    const pending_lanes *inactive;
} lane_state;

typedef struct {
    lw_block *from;
    const pending_lanes *list;
} incoming_edge;

typedef struct node {
    lw_block *block;
    lw_block *entry_block; /* the block, or one before it that may skip it */
    lw_loop *loop;
    struct node *parent, *first_child, *next_sibling;
    uint32_t order_index;
    uint32_t cost; /* of the subtree, saturated */
    bool is_partial, heads_divergent_loop;

    /* The original phis and edges. */
    lw_value_list phis;
    bool *phi_is_uniform;
    lw_value *condition;
    bool diverges;
    unsigned successor_count;
    struct node *successors[2];
    lw_value **phi_operands[2];
    LW_LIST(struct node *) exits; /* of the loop that it heads */

    LW_LIST(incoming_edge) incoming_edges;
    lane_state before, inside;    /* these differ in the header of a divergent loop */
    const pending_lanes *carried; /* a header's phis, for itself and for the exits */
} node;

typedef struct {
    lw_function *function;
    lw_arena *arena;
    const lw_shapes *shapes;
    lw_builder *builder;
    node *nodes; /* by block id */
    node **order;
    uint32_t count;
    lw_value *all, *none;
} lineariser;

/* Recording the original control flow. */

static bool is_uniform_load(const lineariser *self, const lw_instruction *instruction)
{
    return instruction->opcode == LW_OP_LOAD && lw_is_uniform(self->shapes, instruction);
}

/* Uniform loads and loops must be skipped if no lane is active: their addresses and bounds may be
 * invalid. */
static uint32_t estimate_cost(const lineariser *self, const lw_block *block)
{
    uint32_t cost = lw_is_loop_header(block) ? MIN_SKIP_COST : 0;
    lw_for_each_instruction (instruction, block) {
        if (is_uniform_load(self, instruction) ||
            lw_has_property(instruction, LW_COSTLY | LW_WRITES_MEMORY))
            return MIN_SKIP_COST;
        cost += lw_is_access(instruction) ? ACCESS_COST : 1;
    }
    return cost;
}

static void record_edge(lineariser *self, node *from, unsigned index)
{
    lw_block *target = from->block->successors.items[index];
    node *to = from->successors[index] = &self->nodes[target->id];
    lw_value **values = lw_arena_new(self->arena, lw_value *, to->phis.count);
    from->phi_operands[index] = values;
    for (unsigned i = 0; i < to->phis.count; i++) {
        values[i] = lw_phi_operand(to->phis.items[i], from->block);
        /* From here on, an undefined operand marks a phi that is control-dependent on a divergent
         * branch. */
        if (values[i]->opcode == LW_OP_UNDEFINED && to->phi_is_uniform[i])
            values[i] = lw_constant(self->function, values[i]->type, 0);
    }
    for (lw_loop *loop = from->loop; loop && !lw_loop_contains(loop, target); loop = loop->parent)
        lw_list_push(self->arena, &self->nodes[loop->header->id].exits, to);
}

static void record_block(lineariser *self, lw_block *block)
{
    node *this = &self->nodes[block->id];
    *this = (node){
        .block = block,
        .loop = block->loop,
        .cost = estimate_cost(self, block),
        .is_partial = lw_block_is_partial(self->shapes, block),
        .heads_divergent_loop =
            lw_is_loop_header(block) && lw_loop_diverges(self->shapes, block->loop),
        .condition = block->successors.count > 1 ? lw_operand(block->last, 0) : nullptr,
        .diverges = lw_branch_diverges(self->shapes, block),
        .successor_count = block->successors.count,
    };
    lw_for_each_phi (phi, block)
        lw_list_push(self->arena, &this->phis, phi);
    this->phi_is_uniform = lw_arena_new(self->arena, bool, this->phis.count);
    for (unsigned i = 0; i < this->phis.count; i++)
        this->phi_is_uniform[i] = lw_is_uniform(self->shapes, this->phis.items[i]);
}

/* The immediate dominator, except that a block after a loop is a child of its header. */
static lw_block *get_order_parent(const lw_block *block)
{
    lw_block *parent = block->dominator;
    for (lw_loop *loop = parent->loop; loop && !lw_loop_contains(loop, block); loop = loop->parent)
        parent = loop->header;
    return parent;
}

static void find_order(lineariser *self)
{
    const lw_block_list *blocks = &self->function->order;
    for (uint32_t i = blocks->count; i-- > 1;) {
        node *child = &self->nodes[blocks->items[i]->id];
        node *parent = child->parent = &self->nodes[get_order_parent(child->block)->id];
        child->next_sibling = parent->first_child;
        parent->first_child = child;
        parent->cost = MIN(parent->cost + child->cost, MIN_SKIP_COST);
    }
    self->order = lw_arena_new(self->arena, node *, blocks->count);
    for (node *current = &self->nodes[blocks->items[0]->id]; current;) {
        current->order_index = self->count;
        self->order[self->count++] = current;
        node *next = current->first_child;
        for (; current && !next; current = current->parent)
            next = current->next_sibling;
        current = next;
    }
}

/* Lists. */

static pending_lanes *create_entry(lineariser *self, node *target, const pending_lanes *next)
{
    pending_lanes *entry = lw_arena_new(self->arena, pending_lanes, 1);
    *entry = (pending_lanes){.target = target, .mask = self->none, .next = next};
    entry->values = lw_arena_new(self->arena, lw_value *, target->phis.count);
    for (unsigned i = 0; i < target->phis.count; i++) {
        lw_type type = target->phis.items[i]->type;
        entry->values[i] = target->phi_is_uniform[i] ? lw_constant(self->function, type, 0)
                                                     : lw_undefined(self->function, type);
    }
    return entry;
}

/* Returns `list` with more lanes pending for `target`: those of `from` for which `condition` is
 * true. `values` is null if there are none. The values are selected for all lanes of `from`, which
 * saves a mask: any other lane overwrites them if it reaches `target`. */
static const pending_lanes *add_pending_lanes(lineariser *self, const pending_lanes *list,
                                              node *target, const lane_state *from,
                                              lw_value *condition, lw_value **values)
{
    lw_value *mask = lw_build_and(self->builder, from->mask, condition);
    const pending_lanes *head = nullptr, **link = &head;
    for (; list && list->target->order_index < target->order_index; list = list->next) {
        pending_lanes *copy = lw_arena_copy(self->arena, list, sizeof *list);
        *link = copy;
        link = &copy->next;
    }
    const pending_lanes *old = list && list->target == target ? list : nullptr;
    pending_lanes *entry = create_entry(self, target, old ? old->next : list);
    entry->mask = old ? lw_build_or(self->builder, old->mask, mask) : mask;
    entry->has_lanes = (from->has_lanes && condition == self->all) || (old && old->has_lanes);
    for (unsigned i = 0; i < target->phis.count; i++) {
        if (values && old && !target->phi_is_uniform[i])
            entry->values[i] =
                lw_build_select(self->builder, from->mask, values[i], old->values[i]);
        else if (values || old)
            entry->values[i] = values ? values[i] : old->values[i];
    }
    *link = entry;
    return head;
}

/* Field 0 is the entry's mask, and the others are its values. */
static lw_value **get_field(const pending_lanes *entry, unsigned index)
{
    return index ? &entry->values[index - 1] : (lw_value **)&entry->mask;
}

static lw_value *merge_field(const node *current, const pending_lanes *const *entries,
                             unsigned field)
{
    lw_value *first = lw_current(*get_field(entries[0], field));
    unsigned same = 1;
    while (same < current->incoming_edges.count &&
           lw_current(*get_field(entries[same], field)) == first)
        same++;
    if (same == current->incoming_edges.count)
        return first;
    lw_instruction *phi = lw_add_phi(current->entry_block, first->type);
    phi->name = field ? entries[0]->target->phis.items[field - 1]->name : "mask";
    for (unsigned i = 0; i < current->incoming_edges.count; i++)
        lw_set_operand(phi, i, *get_field(entries[i], field));
    return phi;
}

/* Returns the first target on any incoming list, or null once all those lists are equal. */
static node *find_next_difference(const node *current)
{
    node *first = nullptr;
    bool differ = false;
    for (unsigned i = 0; i < current->incoming_edges.count; i++) {
        const pending_lanes *list = current->incoming_edges.items[i].list;
        differ |= list != current->incoming_edges.items[0].list;
        if (list && (!first || list->target->order_index < first->order_index))
            first = list->target;
    }
    return differ ? first : nullptr;
}

static const pending_lanes *merge_incoming_edges(lineariser *self, node *current)
{
    const pending_lanes *head = nullptr, **link = &head;
    const pending_lanes **entries =
        lw_arena_new(self->arena, const pending_lanes *, current->incoming_edges.count);
    for (node *target; (target = find_next_difference(current));) {
        pending_lanes *merged = create_entry(self, target, nullptr);
        const pending_lanes *empty_entry = create_entry(self, target, nullptr);
        merged->has_lanes = true;
        for (unsigned i = 0; i < current->incoming_edges.count; i++) {
            const pending_lanes **list = &current->incoming_edges.items[i].list;
            entries[i] = *list && (*list)->target == target ? *list : empty_entry;
            *list = entries[i] == empty_entry ? *list : (*list)->next;
            merged->has_lanes &= entries[i]->has_lanes;
        }
        for (unsigned field = 0; field <= target->phis.count; field++)
            *get_field(merged, field) = merge_field(current, entries, field);
        *link = merged;
        link = &merged->next;
    }
    *link = current->incoming_edges.items[0].list;
    return head;
}

/* Loops. */

static lw_value *add_header_phi(const node *header, lw_value *initial, const char *name)
{
    lw_instruction *phi = lw_add_phi(header->block, initial->type);
    phi->name = name;
    lw_set_operand(phi, 0, initial);
    return phi;
}

/* The header's own values are loop-carried. In a divergent loop, so are its mask and all entries
 * that are pending at its exits. */
static const pending_lanes *add_loop_carried_phis(lineariser *self, node *header,
                                                  const pending_lanes *list)
{
    uint32_t last_index = header->order_index;
    for (unsigned i = 0; header->heads_divergent_loop && i < header->exits.count; i++) {
        list = add_pending_lanes(self, list, header->exits.items[i], &header->before, self->none,
                                 nullptr);
        last_index = MAX(last_index, header->exits.items[i]->order_index);
    }
    const pending_lanes **link = &header->carried;
    for (; list && list->target->order_index <= last_index; list = list->next) {
        const node *target = list->target;
        pending_lanes *entry = create_entry(self, list->target, nullptr);
        entry->has_lanes = list->has_lanes;
        entry->mask =
            header->heads_divergent_loop ? add_header_phi(header, list->mask, "mask") : list->mask;
        for (unsigned i = 0; i < target->phis.count; i++)
            entry->values[i] = add_header_phi(header, list->values[i], target->phis.items[i]->name);
        *link = entry;
        link = &entry->next;
    }
    *link = list;
    return header->carried;
}

/* An entry that the iteration has not changed is in both lists, and its phis carry themselves. */
static void close_loop(const node *header, const lw_block *latch, const pending_lanes *list)
{
    for (const pending_lanes *entry = header->carried; entry; entry = entry->next) {
        for (unsigned field = 0; field <= entry->target->phis.count; field++) {
            lw_value *carried = *get_field(entry, field);
            if (carried->opcode == LW_OP_PHI && carried->block == header->block)
                lw_set_phi_operand(carried, latch, *get_field(list, field));
        }
        list = list->next;
    }
}

/* Rebuilding the edges. */

static lw_block *add_incoming_edge(lineariser *self, lw_block *from, const pending_lanes *list)
{
    lw_list_push(self->arena, &list->target->incoming_edges, (incoming_edge){from, list});
    return list->target->entry_block;
}

static const pending_lanes *take_edge(lineariser *self, const node *from, unsigned index,
                                      const pending_lanes *list, lw_value *condition)
{
    return add_pending_lanes(self, list, from->successors[index], &from->inside, condition,
                             from->phi_operands[index]);
}

static void build_uniform_branch(lineariser *self, const node *from, const lane_state *active)
{
    lw_block *branch_blocks[2];
    for (unsigned i = 0; i < 2; i++) {
        branch_blocks[i] = lw_add_block_after(from->block, nullptr);
        lw_move_to_end(self->builder, branch_blocks[i]);
        const pending_lanes *list = take_edge(self, from, i, active->inactive, self->all);
        lw_build_jump(self->builder, add_incoming_edge(self, branch_blocks[i], list));
    }
    lw_move_to_end(self->builder, from->block);
    lw_build_branch(self->builder, from->condition, branch_blocks[0], branch_blocks[1]);
}

static void build_back_edge(lineariser *self, const node *latch, const lane_state *active)
{
    const node *header = latch->successors[0];
    const pending_lanes *list = take_edge(self, latch, 0, active->inactive, self->all);
    if (active->has_lanes || !header->heads_divergent_loop)
        lw_build_jump(self->builder, header->block);
    else
        lw_build_branch(self->builder, lw_build_any(self->builder, active->mask), header->block,
                        add_incoming_edge(self, latch->block, active->inactive));
    close_loop(header, latch->block, list);
}

static void build_terminator(lineariser *self, const node *from)
{
    lw_builder *builder = self->builder;
    const lane_state *active = &from->inside;
    const pending_lanes *list = active->inactive;
    lw_move_to_end(builder, from->block);
    if (from->diverges) {
        lw_value *inverted = lw_build_not(builder, from->condition);
        list = take_edge(self, from, 1, list, inverted);
        list = take_edge(self, from, 0, list, from->condition);
        lw_build_jump(builder, add_incoming_edge(self, from->block, list));
    } else if (from->successor_count == 2) {
        build_uniform_branch(self, from, active);
    } else if (from->successor_count == 1 &&
               from->successors[0]->order_index <= from->order_index) {
        build_back_edge(self, from, active);
    } else if (from->successor_count == 1) {
        list = take_edge(self, from, 0, list, self->all);
        lw_build_jump(builder, add_incoming_edge(self, from->block, list));
    }
}

/* Every lane is active or pending, so equal pending lists imply equal active masks. */
static lane_state find_lanes(const lineariser *self, const node *current, const pending_lanes *list)
{
    if (!list->next)
        return (lane_state){self->all, true, nullptr};
    const node *parent = current->parent;
    bool follows_loop = parent->loop && parent->loop->header == parent->block &&
                        current->order_index > self->nodes[parent->loop->latch->id].order_index;
    const lane_state *earlier = follows_loop ? &parent->before : &parent->inside;
    if (earlier->inactive == list->next)
        return *earlier;
    const lane_state *iteration =
        current->loop ? &self->nodes[current->loop->header->id].inside : nullptr;
    if (iteration && iteration->inactive == list->next)
        return *iteration;
    return (lane_state){list->mask, list->has_lanes, list->next};
}

static void build_block_entry(lineariser *self, node *current)
{
    const pending_lanes *list = merge_incoming_edges(self, current);
    current->before = current->inside = find_lanes(self, current, list);
    if (current->loop && current->loop->header == current->block) {
        pending_lanes own = *list;
        own.mask = current->before.mask;
        list = add_loop_carried_phis(self, current, &own);
        current->inside = (lane_state){list->mask, true, list->next};
    }
    for (unsigned i = 0; i < current->phis.count; i++)
        lw_replace(current->phis.items[i], list->values[i]);
    if (current->entry_block == current->block)
        return;

    lw_move_to_end(self->builder, current->entry_block);
    if (current->inside.has_lanes)
        lw_build_jump(self->builder, current->block);
    else
        lw_build_branch(self->builder, lw_build_any(self->builder, current->inside.mask),
                        current->block,
                        add_incoming_edge(self, current->entry_block, current->inside.inactive));
    current->inside.has_lanes = true;
}

static void predicate_accesses(const lineariser *self, const node *current)
{
    lw_for_each_instruction (instruction, current->block)
        if (lw_is_access(instruction) && !is_uniform_load(self, instruction))
            lw_set_predicate(instruction, current->inside.mask);
}

static void remove_phis_and_terminator(node *current)
{
    if (current->successor_count)
        lw_remove(current->block->last);
    bool is_header = current->loop && current->loop->header == current->block;
    current->entry_block = current->block;
    if (current->is_partial && current->cost >= MIN_SKIP_COST && !is_header)
        current->entry_block = lw_add_block_after(current->block->previous, nullptr);
    for (unsigned i = 0; i < current->phis.count; i++)
        lw_remove(current->phis.items[i]);
}

/* An iteration must end in a dedicated latch, where all its lanes have reconverged. */
static void add_dedicated_latches(lw_function *function)
{
    lw_require_loops(function);
    for (uint32_t i = 0; i < function->loops.count; i++) {
        const lw_loop *loop = function->loops.items[i];
        if (loop->latch->successors.count > 1)
            lw_split_edge(loop->latch, loop->latch->successors.items[1] == loop->header);
    }
}

static bool linearise(lw_function *function, lw_pass_context *context)
{
    if (!function->is_kernel || lw_is_unmasked_scalar(function, context))
        return false;
    lw_remove_unreachable_blocks(function);
    lw_for_each_block (block, function)
        lw_for_each_instruction (instruction, block)
            if (instruction->opcode == LW_OP_COPY)
                return lw_fail_at(context->error, LW_ERROR_INVALID, function, instruction,
                                  "a copy cannot be masked: run lower_copies first");
    add_dedicated_latches(function);
    g_auto(lw_builder) builder = lw_builder_for(function);
    lineariser self = {
        .function = function,
        .arena = context->scratch,
        .shapes = lw_analyse_shapes(function, context->scratch, nullptr),
        .builder = &builder,
        .nodes = lw_arena_new(context->scratch, node, function->block_count),
        .all = lw_constant(function, LW_I1, true),
        .none = lw_constant(function, LW_I1, false),
    };
    lw_for_each_block (block, function)
        record_block(&self, block);
    lw_for_each_block (block, function)
        for (unsigned i = 0; i < block->successors.count; i++)
            record_edge(&self, &self.nodes[block->id], i);
    find_order(&self);

    for (uint32_t i = 0; i < self.count; i++)
        remove_phis_and_terminator(self.order[i]);
    self.order[0]->inside = (lane_state){self.all, true, nullptr};
    for (uint32_t i = 0; i < self.count; i++) {
        if (i > 0)
            build_block_entry(&self, self.order[i]);
        predicate_accesses(&self, self.order[i]);
        build_terminator(&self, self.order[i]);
    }
    return true;
}

const lw_pass lw_linearise_pass = {
    .name = "linearise",
    .summary = "partial control flow linearisation: predicate divergent branches",
    .run = linearise,
    .needs = LW_FORM_NO_CALLS | LW_FORM_SINGLE_RETURN | LW_FORM_NO_SWITCH | LW_FORM_REDUCIBLE |
             LW_LOOP_FORMS,
    .makes = LW_FORM_MASKED,
    .breaks = LW_LOOP_FORMS | LW_FORM_SINGLE_RETURN,
};
