/* Makes irreducible control flow reducible: gives every cycle one entry. All edges to the entries
 * of a cycle that has several are redirected to a new dispatch block, where a phi identifies their
 * original target. No code is duplicated.
 *
 *   entry: branch %c, a, b        entry: branch %c, to_a, to_b     (which jump to dispatch)
 *   a:     jump b            =>   dispatch:
 *   b:     jump a                   %target = phi i32 [to_a: 0], [to_b: 1], [a: 1], [b: 0]
 *                                   switch i32 %target, a, [1: b]
 *
 * The entries' phis move to the dispatch block. Every other value still dominates its uses, as the
 * entries could already reach one another. Cycles are the strongly connected components of a
 * subgraph; each component without its entries is processed recursively (Steensgaard's loop nesting
 * forest). */
#include "ir/memory.h"
#include "passes/passes.h"

typedef struct {
    lw_block *block;
    uint32_t next_edge;
} search_frame;

typedef struct {
    lw_builder builder;
    lw_arena *arena;
    /* By block id: blocks of one colour form a subgraph or component. New blocks have colour 0. */
    uint32_t *colours;
    uint32_t coloured_block_count, last_colour;
    LW_LIST(lw_block_list) subgraphs;
    LW_LIST(search_frame) stack;
} reducer;

static uint32_t get_colour(const reducer *self, const lw_block *block)
{
    return block->id < self->coloured_block_count ? self->colours[block->id] : 0;
}

/* Appends to `postorder` the blocks of `old_colour` that are reachable from `start`, and gives them
 * `new_colour`. */
static void search_depth_first(reducer *self, lw_block *start, bool backward, uint32_t old_colour,
                               uint32_t new_colour, lw_block_list *postorder)
{
    self->colours[start->id] = new_colour;
    lw_list_push(self->arena, &self->stack, (search_frame){start, 0});
    while (self->stack.count) {
        search_frame *frame = &lw_list_last(&self->stack);
        lw_block_list *edges = backward ? &frame->block->predecessors : &frame->block->successors;
        if (frame->next_edge == edges->count) {
            lw_list_push(self->arena, postorder, frame->block);
            self->stack.count--;
            continue;
        }
        lw_block *next = edges->items[frame->next_edge++];
        if (get_colour(self, next) == old_colour) {
            self->colours[next->id] = new_colour;
            lw_list_push(self->arena, &self->stack, (search_frame){next, 0});
        }
    }
}

static bool is_entry(const reducer *self, const lw_block *block, uint32_t colour)
{
    for (unsigned index = 0; index < block->predecessors.count; index++)
        if (get_colour(self, block->predecessors.items[index]) != colour)
            return true;
    return false;
}

/* Merges the edges to `entry` from inside the component, or those from outside, in one new block.
 */
static void merge_entry_edges(reducer *self, lw_block *entry, uint32_t colour, bool from_inside)
{
    bool *is_selected = lw_arena_new(self->arena, bool, entry->predecessors.count);
    for (unsigned index = 0; index < entry->predecessors.count; index++)
        is_selected[index] =
            (get_colour(self, entry->predecessors.items[index]) == colour) == from_inside;
    lw_gather_edges(entry, is_selected, from_inside ? "continue" : "enter");
}

/* An entry's phi and its incoming values, saved while the edges are redirected. */
typedef struct {
    lw_instruction *phi;
    lw_block *incoming_blocks[2];
    lw_value *operands[2];
} saved_phi;

static void add_dispatch(reducer *self, const lw_block_list *entries, uint32_t colour)
{
    lw_function *function = self->builder.function;
    for (unsigned index = 0; index < entries->count; index++) {
        merge_entry_edges(self, entries->items[index], colour, false);
        merge_entry_edges(self, entries->items[index], colour, true);
    }

    lw_block *dispatch = lw_add_block_after(entries->items[0]->previous, "dispatch");
    lw_instruction *target = lw_add_phi(dispatch, LW_I32);
    target->name = "target";
    uint64_t *case_values = lw_arena_new(self->arena, uint64_t, entries->count);
    LW_LIST(saved_phi) saved = {};
    for (unsigned index = 0; index < entries->count; index++) {
        lw_block *entry = entries->items[index];
        lw_block *incoming_blocks[2] = {entry->predecessors.items[0], entry->predecessors.items[1]};
        lw_for_each_phi (phi, entry)
            lw_list_push(self->arena, &saved,
                         (saved_phi){phi,
                                     {incoming_blocks[0], incoming_blocks[1]},
                                     {lw_operand(phi, 0), lw_operand(phi, 1)}});
        case_values[index] = index;
        for (unsigned edge = 0; edge < 2; edge++) {
            lw_set_successor(incoming_blocks[edge], 0, dispatch);
            lw_set_phi_operand(target, incoming_blocks[edge], lw_constant(function, LW_I32, index));
        }
    }

    for (unsigned index = 0; index < saved.count; index++) {
        const saved_phi *original = &saved.items[index];
        lw_instruction *phi = lw_add_phi(dispatch, original->phi->type);
        phi->name = original->phi->name;
        for (unsigned edge = 0; edge < 2; edge++)
            lw_set_phi_operand(phi, original->incoming_blocks[edge], original->operands[edge]);
        lw_replace(original->phi, phi);
    }
    lw_move_to_end(&self->builder, dispatch);
    lw_build_switch(&self->builder, target, entries->items[0], case_values + 1, entries->items + 1,
                    entries->count - 1);
}

static void reduce_component(reducer *self, const lw_block_list *component, uint32_t colour)
{
    lw_block_list entries = {};
    lw_block_list interior = {};
    for (unsigned index = 0; index < component->count; index++) {
        lw_block *block = component->items[index];
        lw_block_list *list = is_entry(self, block, colour) ? &entries : &interior;
        lw_list_push(self->arena, list, block);
    }
    if (entries.count > 1)
        add_dispatch(self, &entries, colour);
    if (interior.count > 1)
        lw_list_push(self->arena, &self->subgraphs, interior);
}

/* Kosaraju's algorithm: a forward depth-first search, then backward searches in reverse postorder.
 */
static void reduce_subgraph(reducer *self, lw_block_list subgraph)
{
    uint32_t unvisited = ++self->last_colour;
    uint32_t visited = ++self->last_colour;
    for (unsigned index = 0; index < subgraph.count; index++)
        self->colours[subgraph.items[index]->id] = unvisited;

    lw_block_list postorder = {};
    for (unsigned index = 0; index < subgraph.count; index++)
        if (get_colour(self, subgraph.items[index]) == unvisited)
            search_depth_first(self, subgraph.items[index], false, unvisited, visited, &postorder);

    lw_block_list component = {};
    while (postorder.count) {
        lw_block *block = lw_list_pop(&postorder);
        if (get_colour(self, block) != visited)
            continue;
        component.count = 0;
        search_depth_first(self, block, true, visited, ++self->last_colour, &component);
        if (component.count > 1)
            reduce_component(self, &component, self->last_colour);
    }
}

static bool make_reducible(lw_function *function, lw_pass_context *context)
{
    lw_require_loops(function);
    if (!function->is_irreducible)
        return false;
    lw_remove_unreachable_blocks(function);

    reducer self = {.builder = lw_builder_for(function),
                    .arena = context->scratch,
                    .colours = lw_arena_new(context->scratch, uint32_t, function->block_count),
                    .coloured_block_count = function->block_count};
    LW_DEFER_BUILDER_CLEAR(&self.builder);
    lw_block_list all_blocks = {};
    lw_for_each_block (block, function)
        lw_list_push(self.arena, &all_blocks, block);
    lw_list_push(self.arena, &self.subgraphs, all_blocks);
    while (self.subgraphs.count)
        reduce_subgraph(&self, lw_list_pop(&self.subgraphs));
    return true;
}

const lw_pass lw_make_reducible_pass = {
    .name = "make_reducible",
    .summary = "irreducible control flow removal: give each cycle a single header",
    .run = make_reducible,
    .makes = LW_FORM_REDUCIBLE,
    .breaks = LW_LOOP_FORMS | LW_FORM_NO_SWITCH,
};
