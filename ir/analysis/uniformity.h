/* Uniformity by data dependence: what each value of a kernel varies with. It changes no
 * instruction.
 *
 * It is sound once every branch is uniform, as in a masked kernel. Before that it omits the phis
 * that are control dependent on a divergent branch, which <lanewise/shapes.h> finds. */
#pragma once

#include "ir/bits.h"

#include <lanewise/analysis.h>
#include <lanewise/launch.h>

/* A variance is a set of these bits, and 0 means uniform. */
enum {
    /* Bit N: between work-items that differ in dimension N. */
    LW_VARIES_BY_ITEM = (1 << LW_DIMENSIONS) - 1,
    /* Between the lanes of one vector, whichever dimension is vectorised. */
    LW_VARIES_BY_LANE = 1 << LW_DIMENSIONS,
};

typedef struct {
    uint8_t tracked; /* the bits to compute */
    /* A phi with an undefined operand varies by item. That is how linearise marks one that depends
     * on the path that a vector took. */
    bool has_marked_phis;
} lw_uniformity_options;

/* Returns the variance of each value, by id. */
uint8_t *lw_analyse_uniformity(lw_function *function, lw_uniformity_options options,
                               lw_arena *arena);

/* Returns the set of the values, by id, that vary by lane. It is empty at a vector `width` of 1. */
lw_bitset *lw_find_varying(lw_function *function, unsigned width, lw_arena *arena);

/* The same for a block that uses no varying value of another block. The function may be
 * incomplete. */
lw_bitset *lw_find_varying_in(const lw_block *block, lw_arena *arena);
