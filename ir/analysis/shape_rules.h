/* The transfer functions of the uniformity analysis. shapes.c adds control dependence. */
#pragma once

#include <lanewise/shapes.h>

/* `value` must not be a phi, and `assumptions` must have a non-zero lane count. */
lw_shape lw_infer_shape(const lw_shapes *shapes, const lw_function *function,
                        const lw_shape_facts *assumptions, const lw_value *value);

/* The lattice meet: the shape of a value that is either operand, chosen uniformly. */
lw_shape lw_meet_shapes(lw_shape first, lw_shape second);

static inline lw_shape lw_make_varying_shape(void)
{
    return (lw_shape){.kind = LW_SHAPE_VARYING, .maximum = UINT64_MAX};
}
