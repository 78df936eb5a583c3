/* Buffers. Host and device share memory, so a map or a launch never copies. */
#pragma once

#include "driver/device.h"

struct _cl_mem { /* NOLINT(bugprone-reserved-identifier) */
    lw_cl_object object;
    cl_context context;
    cl_mem parent; /* of a sub-buffer */
    cl_mem_flags flags;
    uint8_t *data;
    size_t size;
    size_t padded_size;     /* with the padding that a kernel may access */
    bool has_property_list; /* which can only be empty */
    GSList *mappings;       /* the currently mapped pointers */
    GSList *destructors;
};

/* Returns the offset of a sub-buffer in its parent, or 0. */
static inline size_t lw_cl_get_buffer_origin(cl_mem buffer)
{
    return buffer->parent ? (size_t)(buffer->data - buffer->parent->data) : 0;
}

static inline bool lw_cl_is_in_bounds(cl_mem buffer, size_t offset, size_t size)
{
    return offset <= buffer->size && size <= buffer->size - offset;
}
