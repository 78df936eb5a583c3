/* SSA construction, like LLVM's SSAUpdater. Record each block's definition of a variable and query
 * its values, in any order. lw_ssa_finish then inserts exactly the phis that the queries need.
 *
 * Until then a query returns a placeholder: use it as an operand, and afterwards read it through
 * lw_current. Edges may change at any time before lw_ssa_finish. Where no definition reaches, the
 * value is undefined. */
#pragma once

#include <lanewise/ir.h>

typedef struct lw_variable lw_variable;

/* Start with `lw_ssa ssa = {.function = function, .arena = scratch};`. */
typedef struct {
    lw_function *function;
    lw_arena *arena;
    lw_variable *first_variable, *last_variable;
} lw_ssa;

/* `name` is given to the phis, so it must be null or live as long as the function. */
lw_variable *lw_ssa_add_variable(lw_ssa *ssa, lw_type type, const char *name);

/* Defines the variable as `value` at the end of `block`, overriding any earlier definition
 * there. */
void lw_ssa_define(lw_ssa *ssa, lw_variable *variable, lw_block *block, lw_value *value);

lw_value *lw_ssa_get_value_at_start(lw_ssa *ssa, lw_variable *variable, lw_block *block);
lw_value *lw_ssa_get_value_at_end(lw_ssa *ssa, lw_variable *variable, lw_block *block);

/* For a walk over one block at a time: returns the last definition in `block`, or else the value at
 * its start. */
lw_value *lw_ssa_get_current_value(lw_ssa *ssa, lw_variable *variable, lw_block *block);

/* Sets an operand to the variable's value at the start of the user's block, or for a phi at the
 * end of that operand's predecessor. */
void lw_ssa_rewrite_use(lw_ssa *ssa, lw_variable *variable, lw_instruction *user, unsigned index);

/* Computes dominators, resolves every placeholder, and removes all variables from `ssa`. */
void lw_ssa_finish(lw_ssa *ssa);

/* SSA repair, for values that were duplicated so that the original definition no longer dominates
 * its uses. Start with `lw_ssa_repair repair = {.ssa = {function, scratch}};`. */
typedef struct {
    lw_ssa ssa;
    LW_LIST(struct lw_repaired_value) values; /* by id */
    LW_LIST(struct lw_value_copy) copies;
} lw_ssa_repair;

/* Records that `copy` replaces `original` at the end of `block`. `original` must stay in its own
 * block until the repair. */
void lw_ssa_add_copy(lw_ssa_repair *repair, lw_instruction *original, lw_block *block,
                     lw_value *copy);

/* Rewrites every use outside an original's block to its reaching definition, in one pass. */
void lw_ssa_repair_uses(lw_ssa_repair *repair);
