/* Part of simplify_branches: folds branch conditions that a dominating branch implies (correlated
 * branch elimination).
 *
 *     branch %below, inside, done         branch %below, inside, done
 *   inside:                         =>  inside:
 *     branch %below, again, done          branch true, again, done
 */
#include <lanewise/analysis.h>

#include "passes/optimise/branches.h"

enum {
    MAX_DEPTH = 3,       /* of and, or and not in a condition */
    MAX_ASSUMPTIONS = 6, /* searched for each value, so that long chains stay linear */
};

/* In `block` and the blocks that it dominates, `condition` has the value `outcome`. */
typedef struct assumption {
    struct assumption *previous;
    const lw_block *block;
    const lw_value *condition;
    bool outcome;
} assumption;

typedef struct {
    assumption **assumptions; /* by the id of a comparison's first operand, or of the condition */
    lw_arena *scratch;
    const lw_block *block;
} assumption_table;

typedef enum {
    KNOWN_FALSE,
    KNOWN_TRUE,
    UNKNOWN,
} implication;

static bool is_comparison(const lw_value *value)
{
    return value->opcode == LW_OP_COMPARE || value->opcode == LW_OP_FLOAT_COMPARE;
}

static assumption **get_assumption_list(const assumption_table *table, const lw_value *condition)
{
    return &table->assumptions[(is_comparison(condition) ? lw_operand(condition, 0) : condition)
                                   ->id];
}

static void add_assumption(assumption_table *table, const lw_value *condition, bool outcome,
                           unsigned depth)
{
    assumption *added = lw_arena_new(table->scratch, assumption, 1),
               **list = get_assumption_list(table, condition);
    *added = (assumption){*list, table->block, condition, outcome};
    *list = added;
    bool is_negation = condition->opcode == LW_OP_NOT;
    if (depth && (is_negation || condition->opcode == (outcome ? LW_OP_AND : LW_OP_OR)))
        for (unsigned i = 0; i < condition->operand_count; i++)
            add_assumption(table, lw_operand(condition, i), outcome != is_negation, depth - 1);
}

/* `premise` is from the assumption list of `condition`. */
static implication check_implication(const assumption *premise, const lw_value *condition)
{
    const lw_value *assumed = premise->condition;
    if (assumed == condition)
        return premise->outcome ? KNOWN_TRUE : KNOWN_FALSE;
    if (!is_comparison(assumed) || assumed->opcode != condition->opcode ||
        lw_operand(assumed, 1) != lw_operand(condition, 1))
        return UNKNOWN;

    lw_condition assumed_relation = assumed->immediate.condition,
                 queried_relation = condition->immediate.condition;
    if (!premise->outcome)
        assumed_relation = lw_invert_condition(assumed->opcode, assumed_relation);
    bool are_inequalities = lw_swap_condition(assumed_relation) != assumed_relation &&
                            lw_swap_condition(queried_relation) != queried_relation;
    if (are_inequalities && (assumed_relation ^ queried_relation) & LW_UNSIGNED)
        return UNKNOWN;
    assumed_relation &= ~LW_UNSIGNED;
    return !(assumed_relation & ~queried_relation)  ? KNOWN_TRUE
           : !(assumed_relation & queried_relation) ? KNOWN_FALSE
                                                    : UNKNOWN;
}

static implication evaluate_condition(const assumption_table *table, const lw_value *condition)
{
    const assumption *premise = *get_assumption_list(table, condition);
    for (unsigned i = 0; premise && i < MAX_ASSUMPTIONS; i++, premise = premise->previous) {
        if (!lw_dominates(premise->block, table->block))
            continue;
        implication result = check_implication(premise, condition);
        if (result != UNKNOWN)
            return result;
    }
    return UNKNOWN;
}

/* Returns the only predecessor of `block`, ignoring back edges; or null. */
static const lw_block *find_unique_entry(const lw_block *block)
{
    const lw_block *entry = nullptr;
    for (unsigned i = 0; i < block->predecessors.count; i++) {
        const lw_block *predecessor = block->predecessors.items[i];
        if (predecessor->position == LW_UNREACHABLE || lw_dominates(block, predecessor))
            continue;
        if (entry)
            return nullptr;
        entry = predecessor;
    }
    return entry;
}

bool lw_fold_implied_conditions(lw_function *function, lw_arena *scratch)
{
    bool changed = false;
    lw_value *constants[] = {lw_constant(function, LW_I1, false),
                             lw_constant(function, LW_I1, true)};
    assumption_table table = {lw_arena_new(scratch, assumption *, function->value_count), scratch,
                              nullptr};
    lw_require_dominators(function);
    for (unsigned i = 0; i < function->order.count; i++) {
        const lw_block *block = table.block = function->order.items[i];
        const lw_block *predecessor = find_unique_entry(block);
        if (predecessor && predecessor->last->opcode == LW_OP_BRANCH)
            add_assumption(&table, lw_operand(predecessor->last, 0),
                           predecessor->successors.items[0] == block, MAX_DEPTH);

        if (block->last->opcode != LW_OP_BRANCH || lw_is_constant(lw_operand(block->last, 0)))
            continue;
        implication result = evaluate_condition(&table, lw_operand(block->last, 0));
        if (result != UNKNOWN) {
            lw_set_operand(block->last, 0, constants[result]);
            changed = true;
        }
    }
    return changed;
}
