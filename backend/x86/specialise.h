/* Specialises a kernel for the properties of a launch. */
#pragma once

#include "backend/x86/x86.h"

enum {
    LW_MAX_KNOWN_SCALARS = 16,
    LW_MAX_DISTINCT_BUFFERS = 64,
};

/* The specialisation key: everything that the code may assume. It is compared as bytes, so it has
 * no padding. */
typedef struct {
    uint64_t distinct_buffers;               /* a bit for each of the first parameters */
    uint64_t scalars[LW_MAX_KNOWN_SCALARS];  /* the first integer parameters, or 0 */
    uint32_t local_size[LW_DIMENSIONS];      /* or zeroes */
    uint16_t known_scalars;                  /* a bit for each of `scalars` */
    uint8_t flat_dimensions, lane_dimension; /* as in lw_launch_facts */
    uint8_t whole_dimensions;                /* likewise */
    uint8_t long_dimensions;                 /* a bit for each that can fill a vector */
    uint8_t has_32_bit_offsets;              /* ids and offsets into buffers fit in 31 bits */
    uint8_t is_tiled;                        /* the runtime chooses the work-group size */
    uint8_t has_unit_groups;  /* it is tiled, from a local size of 1 and a global offset of 0 */
    uint8_t max_active_lanes; /* bounds the work-items in a thread's row; a power of two */
    uint16_t exceeds_cache_size;
} lw_specialisation_key;

static inline bool lw_is_specialisable_scalar(const lw_parameter *parameter)
{
    return lw_is_integer(parameter->value->type) && !lw_is_vector(parameter->value->type);
}

/* Hints for the runtime's tiling of an NDRange. */
typedef struct {
    unsigned row_dimension;
    bool has_loops;
    bool has_spin_loop;   /* it can wait for another work-group, so its groups must be kept */
    bool rows_share_data; /* its loops load addresses that depend on the column, but not the row */
} lw_tiling_hints;

/* Returns a lowered copy of `kernel` in `module_copy`, a shallow copy of its module, and sets the
 * `capabilities` for the rest of the compilation. */
lw_function *lw_x86_specialise_kernel(lw_module *module_copy, const lw_function *kernel,
                                      const lw_specialisation_key *key, const lw_options *options,
                                      lw_capabilities *capabilities, lw_tiling_hints *hints,
                                      GError **error);
