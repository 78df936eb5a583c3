/* Versioning: an instruction has a cheaper fast path if a uniform runtime check is true. */
#pragma once

#include "passes/vectorise/lanes.h"

typedef struct {
    lw_instruction *original;
    lw_value *condition; /* built before the original */
    /* The fast path of an access has this address or, if it is null, no predicate. That of a
     * comparison is the constant true. */
    lw_value *address;
    bool may_often_fail; /* so the original does not become cold */
} lw_fast_path;

typedef LW_LIST(lw_fast_path) lw_fast_path_list;

/* Puts fast paths and originals on the two sides of a branch, which adjacent ones share. `versions`
 * is in program order. */
void lw_insert_fast_paths(lw_function *function, const lw_fast_path_list *versions,
                          lw_arena *arena);
