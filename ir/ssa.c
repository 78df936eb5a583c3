/* SSA construction and SSA repair. A variable may need a phi on the iterated dominance frontier of
 * its definitions (Cytron and others, TOPLAS 1991). Those join blocks and the definition blocks are
 * the variable's nodes, and its reaching definition in any block comes from the nearest node that
 * dominates the block. A binary search finds that node, so a variable costs nothing in the blocks
 * that it is only live through. */
#include "ir/ssa.h"

#include <lanewise/analysis.h>

#include <stdlib.h>

/* A definition, or a use with its placeholder value. */
typedef struct occurrence {
    struct occurrence *previous;
    lw_block *block;
    lw_value *value;
    bool at_end;
} occurrence;

struct lw_variable {
    lw_variable *next;
    lw_type type;
    const char *name;
    occurrence *definitions, *uses; /* most recent first */
};

typedef struct ssa_node {
    lw_block *block;
    const lw_variable *variable; /* the other fields are stale unless this is being resolved */
    lw_value *definition_value;
    bool is_join;
    lw_instruction *phi; /* created on first use */
    struct ssa_node *parent;
} ssa_node;

/* `nearest` is the nearest dominating node for the dominator-tree preorder numbers from `start` up
 * to the next interval's. */
typedef struct {
    uint32_t start;
    ssa_node *nearest;
} interval;

typedef struct {
    lw_function *function;
    lw_arena *arena;
    lw_block_list *frontiers; /* by block id */
    ssa_node *nodes_by_block; /* by block id */

    const lw_variable *variable;
    LW_LIST(ssa_node *) nodes;
    LW_LIST(interval) intervals;
    lw_value_list incomplete_phis;
} ssa_solver;

lw_variable *lw_ssa_add_variable(lw_ssa *ssa, lw_type type, const char *name)
{
    lw_variable *variable = lw_arena_new(ssa->arena, lw_variable, 1);
    *variable = (lw_variable){.type = type, .name = name};
    *(ssa->last_variable ? &ssa->last_variable->next : &ssa->first_variable) = variable;
    ssa->last_variable = variable;
    return variable;
}

static occurrence *add_occurrence(lw_ssa *ssa, occurrence **list, lw_block *block, bool at_end)
{
    if (*list && (*list)->block == block && (*list)->at_end == at_end)
        return *list;
    occurrence *added = lw_arena_new(ssa->arena, occurrence, 1);
    *added = (occurrence){.previous = *list, .block = block, .at_end = at_end};
    return *list = added;
}

void lw_ssa_define(lw_ssa *ssa, lw_variable *variable, lw_block *block, lw_value *value)
{
    add_occurrence(ssa, &variable->definitions, block, true)->value = value;
}

static lw_value *get_placeholder(lw_ssa *ssa, lw_variable *variable, lw_block *block, bool at_end)
{
    occurrence *use = add_occurrence(ssa, &variable->uses, block, at_end);
    /* The placeholder is a parameter, about which the builder assumes nothing. */
    if (!use->value)
        use->value = lw_new_instruction(ssa->function, LW_OP_PARAMETER, variable->type, 0);
    return use->value;
}

lw_value *lw_ssa_get_value_at_start(lw_ssa *ssa, lw_variable *variable, lw_block *block)
{
    return get_placeholder(ssa, variable, block, false);
}

lw_value *lw_ssa_get_value_at_end(lw_ssa *ssa, lw_variable *variable, lw_block *block)
{
    return get_placeholder(ssa, variable, block, true);
}

lw_value *lw_ssa_get_current_value(lw_ssa *ssa, lw_variable *variable, lw_block *block)
{
    if (variable->definitions && variable->definitions->block == block)
        return lw_current(variable->definitions->value);
    return get_placeholder(ssa, variable, block, false);
}

void lw_ssa_rewrite_use(lw_ssa *ssa, lw_variable *variable, lw_instruction *user, unsigned index)
{
    bool is_phi = user->opcode == LW_OP_PHI;
    lw_block *block = is_phi ? user->block->predecessors.items[index] : user->block;
    lw_set_operand(user, index, get_placeholder(ssa, variable, block, is_phi));
}

static bool is_reachable(const lw_block *block)
{
    return block->function && block->position != LW_UNREACHABLE;
}

static void compute_dominance_frontiers(ssa_solver *solver)
{
    const lw_function *function = solver->function;
    solver->frontiers = lw_arena_new(solver->arena, lw_block_list, function->block_count);
    for (unsigned position = 0; position < function->order.count; position++) {
        lw_block *join = function->order.items[position];
        for (unsigned i = 0; i < join->predecessors.count; i++) {
            lw_block *block = join->predecessors.items[i];
            for (; is_reachable(block) && block != join->dominator; block = block->dominator) {
                lw_block_list *frontier = &solver->frontiers[block->id];
                if (frontier->count && lw_list_last(frontier) == join)
                    break;
                lw_list_push(solver->arena, frontier, join);
            }
        }
    }
}

static ssa_node *add_node(ssa_solver *solver, lw_block *block)
{
    ssa_node *added = &solver->nodes_by_block[block->id];
    if (added->variable != solver->variable) {
        *added = (ssa_node){.block = block, .variable = solver->variable};
        lw_list_push(solver->arena, &solver->nodes, added);
    }
    return added;
}

/* Returns a definition block that dominates every use, or null. The variable is dead outside that
 * block's subtree, so pruning there keeps a deeply nested variable from visiting every enclosing
 * join. */
static const lw_block *find_dominating_definition(const ssa_solver *solver)
{
    const lw_block *root = nullptr;
    for (unsigned i = 0; i < solver->nodes.count; i++) {
        const lw_block *block = solver->nodes.items[i]->block;
        if (!root || block->tree_entry < root->tree_entry)
            root = block;
    }
    for (const occurrence *use = solver->variable->uses; root && use; use = use->previous) {
        if (is_reachable(use->block) &&
            (use->block == root ? !use->at_end : !lw_dominates(root, use->block)))
            return nullptr;
    }
    return root;
}

static void collect_nodes(ssa_solver *solver)
{
    solver->nodes.count = 0;
    for (occurrence *definition = solver->variable->definitions; definition;
         definition = definition->previous) {
        if (!is_reachable(definition->block))
            continue;
        ssa_node *added = add_node(solver, definition->block);
        if (!added->definition_value)
            added->definition_value = definition->value;
    }
    const lw_block *root = find_dominating_definition(solver);
    if (root && solver->nodes.count == 1)
        return;
    if (!solver->frontiers)
        compute_dominance_frontiers(solver);
    for (unsigned i = 0; i < solver->nodes.count; i++) {
        const lw_block_list *frontier = &solver->frontiers[solver->nodes.items[i]->block->id];
        for (unsigned j = 0; j < frontier->count; j++) {
            lw_block *join = frontier->items[j];
            if (!root || (join != root && lw_dominates(root, join)))
                add_node(solver, join)->is_join = true;
        }
    }
}

static int compare_nodes(const void *left, const void *right)
{
    uint32_t left_number = (*(ssa_node *const *)left)->block->tree_entry;
    uint32_t right_number = (*(ssa_node *const *)right)->block->tree_entry;
    return (left_number > right_number) - (left_number < right_number);
}

/* Closes the intervals of `open_node` and its ancestors that end before `preorder_number`. */
static ssa_node *close_intervals(ssa_solver *solver, ssa_node *open_node, uint32_t preorder_number)
{
    for (; open_node && open_node->block->tree_exit < preorder_number;
         open_node = open_node->parent)
        lw_list_push(solver->arena, &solver->intervals,
                     (interval){open_node->block->tree_exit + 1, open_node->parent});
    return open_node;
}

static void compute_intervals(ssa_solver *solver)
{
    if (solver->nodes.count > 1)
        qsort(solver->nodes.items, solver->nodes.count, sizeof(ssa_node *), compare_nodes);
    solver->intervals.count = 0;
    lw_list_push(solver->arena, &solver->intervals, (interval){0, nullptr});
    ssa_node *open_node = nullptr;
    for (unsigned i = 0; i < solver->nodes.count; i++) {
        ssa_node *next = solver->nodes.items[i];
        next->parent = close_intervals(solver, open_node, next->block->tree_entry);
        lw_list_push(solver->arena, &solver->intervals, (interval){next->block->tree_entry, next});
        open_node = next;
    }
    close_intervals(solver, open_node, UINT32_MAX);
}

static ssa_node *find_nearest_node(const ssa_solver *solver, const lw_block *block)
{
    unsigned low = 0;
    for (unsigned high = solver->intervals.count; high - low > 1;) {
        unsigned middle = (low + high) / 2;
        *(solver->intervals.items[middle].start <= block->tree_entry ? &low : &high) = middle;
    }
    return solver->intervals.items[low].nearest;
}

static lw_value *get_phi(ssa_solver *solver, ssa_node *join)
{
    if (!join->phi) {
        join->phi = lw_add_phi(join->block, solver->variable->type);
        join->phi->name = solver->variable->name;
        lw_list_push(solver->arena, &solver->incomplete_phis, join->phi);
    }
    return join->phi;
}

static lw_value *find_reaching_definition(ssa_solver *solver, const lw_block *block, bool at_end)
{
    ssa_node *nearest = is_reachable(block) ? find_nearest_node(solver, block) : nullptr;
    if (nearest && nearest->block == block && !at_end) {
        if (nearest->is_join)
            return get_phi(solver, nearest);
        nearest = nearest->parent;
    }
    if (!nearest)
        return lw_undefined(solver->function, solver->variable->type);
    return nearest->definition_value ? lw_current(nearest->definition_value)
                                     : get_phi(solver, nearest);
}

static void resolve_variable(ssa_solver *solver, const lw_variable *variable)
{
    solver->variable = variable;
    collect_nodes(solver);
    compute_intervals(solver);
    for (occurrence *use = variable->uses; use; use = use->previous) {
        lw_value *reaching_value = find_reaching_definition(solver, use->block, use->at_end);
        /* This happens only if the variable is defined as its own final value. */
        if (reaching_value == use->value)
            reaching_value = lw_undefined(solver->function, variable->type);
        use->value->replacement = reaching_value;
    }
    while (solver->incomplete_phis.count) {
        lw_instruction *phi = lw_list_pop(&solver->incomplete_phis);
        for (unsigned i = 0; i < phi->operand_count; i++)
            lw_set_operand(
                phi, i, find_reaching_definition(solver, phi->block->predecessors.items[i], true));
    }
}

void lw_ssa_finish(lw_ssa *ssa)
{
    ssa_solver solver = {.function = ssa->function, .arena = ssa->arena};
    for (const lw_variable *variable = ssa->first_variable; variable; variable = variable->next) {
        if (!variable->uses)
            continue;
        if (!solver.nodes_by_block) {
            lw_require_dominators(ssa->function);
            solver.nodes_by_block = lw_arena_new(ssa->arena, ssa_node, ssa->function->block_count);
        }
        resolve_variable(&solver, variable);
    }
    ssa->first_variable = ssa->last_variable = nullptr;
}

struct lw_repaired_value {
    lw_variable *variable;
};

struct lw_value_copy {
    lw_variable *variable;
    lw_block *block;
    lw_value *value;
};

void lw_ssa_add_copy(lw_ssa_repair *repair, lw_instruction *original, lw_block *block,
                     lw_value *copy)
{
    lw_ssa *ssa = &repair->ssa;
    while (repair->values.count <= original->id)
        lw_list_push(ssa->arena, &repair->values, (struct lw_repaired_value){nullptr});
    lw_variable **variable = &repair->values.items[original->id].variable;
    if (!*variable) {
        *variable = lw_ssa_add_variable(ssa, original->type, original->name);
        lw_ssa_define(ssa, *variable, original->block, original);
    }
    lw_list_push(ssa->arena, &repair->copies, (struct lw_value_copy){*variable, block, copy});
}

/* Returns the variable that supplies `value` in `block`, or null if `value` needs no repair
 * there. */
static lw_variable *get_repair_variable(const lw_ssa_repair *repair, const lw_value *value,
                                        const lw_block *block)
{
    bool may_differ = value->id < repair->values.count && value->block != block;
    return may_differ ? repair->values.items[value->id].variable : nullptr;
}

static void repair_operands(lw_ssa_repair *repair, lw_instruction *user)
{
    for (unsigned i = 0; i < user->operand_count; i++) {
        const lw_block *block =
            user->opcode == LW_OP_PHI ? user->block->predecessors.items[i] : user->block;
        lw_variable *variable = get_repair_variable(repair, lw_operand(user, i), block);
        if (variable)
            lw_ssa_rewrite_use(&repair->ssa, variable, user, i);
    }
}

void lw_ssa_repair_uses(lw_ssa_repair *repair)
{
    if (!repair->copies.count)
        return;
    lw_ssa *ssa = &repair->ssa;
    for (unsigned i = 0; i < repair->copies.count; i++) {
        const struct lw_value_copy *copy = &repair->copies.items[i];
        /* A phi's copy is one of its operands, which may have copies of its own. */
        lw_value *value = lw_current(copy->value);
        lw_variable *source = get_repair_variable(repair, value, copy->block);
        lw_ssa_define(ssa, copy->variable, copy->block,
                      source ? lw_ssa_get_value_at_end(ssa, source, copy->block) : value);
    }
    lw_for_each_block (block, ssa->function)
        lw_for_each_instruction (instruction, block)
            repair_operands(repair, instruction);
    lw_ssa_finish(ssa);
    repair->values.count = repair->copies.count = 0;
}
