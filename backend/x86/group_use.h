/* Finds how far a kernel can observe its work-groups, which limits how the runtime may re-tile
 * them. */
#pragma once

#include <lanewise/compile.h>

typedef enum {
    LW_GROUP_USE_NONE,
    LW_GROUP_USE_QUERIES, /* it reads ids or sizes that depend on the local size */
    LW_GROUP_USE_SHARING, /* it has a barrier or accesses local memory */
} lw_group_use;

/* Dead queries do not count. If that takes inlining and dead code elimination to decide,
 * `*simplified` receives the resulting copy of `kernel`, which the caller owns and must compile
 * instead. */
lw_group_use lw_find_group_use(const lw_function *kernel, const lw_options *options,
                               lw_function **simplified);
