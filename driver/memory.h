/* Allocation of buffer memory, and parallel copies and fills. */
#pragma once

#include <glib.h>
#include <stddef.h>
#include <stdint.h>

enum {
    LW_CL_PAGE_SIZE = 4096,
    LW_CL_MAX_PATTERN_SIZE = 128,
};

/* A rectangular copy of `region[0]` bytes by `region[1]` rows by `region[2]` slices. The pitches
 * are the distances between rows and between slices. */
typedef struct {
    uint8_t *destination;
    const uint8_t *source;
    size_t region[3], destination_pitch[2], source_pitch[2];
} lw_cl_copy;

/* Returns the offset of `row` for the source's or destination's `pitch`. Rows are numbered across
 * all slices. */
static inline size_t lw_cl_get_row_offset(const lw_cl_copy *copy, const size_t pitch[2], size_t row)
{
    return row / copy->region[1] * pitch[1] + row % copy->region[1] * pitch[0];
}

/* The pattern's size is a power of two that divides `size`. */
typedef struct {
    uint8_t *destination;
    size_t size, pattern_size;
    uint8_t pattern[LW_CL_MAX_PATTERN_SIZE];
} lw_cl_fill;

static inline size_t lw_cl_round_up(size_t size, size_t multiple)
{
    return (size + multiple - 1) / multiple * multiple;
}

/* Whole pages with at least one page of padding, so that the many kernels that overrun a buffer
 * slightly harm nothing, as on a GPU. */
static inline size_t lw_cl_get_padded_size(size_t size)
{
    return lw_cl_round_up(size, LW_CL_PAGE_SIZE) + LW_CL_PAGE_SIZE;
}

/* Returns a copy of `data`, or null if out of memory. */
GBytes *lw_cl_try_copy_bytes(const void *data, size_t size);

/* Allocates the padded size, to be freed with free. Returns null if out of memory. */
void *lw_cl_allocate_buffer_memory(size_t size);

void lw_cl_copy_bytes(const lw_cl_copy *copy);
void lw_cl_fill_bytes(const lw_cl_fill *fill);
