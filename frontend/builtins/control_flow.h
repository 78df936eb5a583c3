/* Branches and loops in expansions. The reader's current block cannot be split, so they are built
 * in helper functions, which kernels inline like any other. */
#pragma once

#include "frontend/builtins/builtins.h"
#include "ir/expression.h"

/* Calls the helper function for this built-in and type, and defines it with `expand` on first use.
 * All arguments are scalars, and only the last may be a pointer. */
lw_value *lw_expand_in_helper(const lw_builtin_call *call,
                              lw_value *(*expand)(const lw_builtin_call *call));

/* A cold `if` without an `else`. */
typedef struct {
    lw_builder *builder;
    lw_block *fast_predecessor, *slow_predecessor, *join;
} lw_slow_path;

lw_slow_path lw_begin_slow_path(expr condition);
void lw_end_slow_path(lw_slow_path *path);
/* After lw_end_slow_path: a phi of a value from before the path and one from inside it. */
expr lw_merge_paths(const lw_slow_path *path, expr fast, expr slow);

enum {
    LW_MAX_LOOP_PHIS = 3
};

/* A `while` loop. Build its condition after lw_begin_while, and its body after lw_test_while. */
typedef struct {
    lw_builder *builder;
    lw_block *header, *exit;
    unsigned phi_count;
    expr phis[LW_MAX_LOOP_PHIS];
} lw_while_loop;

lw_while_loop lw_begin_while(const expr *initial_values, unsigned count);
void lw_test_while(lw_while_loop *loop, expr condition);
void lw_end_while(const lw_while_loop *loop, const expr *next_values);
