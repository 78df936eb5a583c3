/* Creation and queries of buffers and sub-buffers. */
#include "driver/buffer.h"
#include "driver/memory.h"

#include <stdlib.h>

enum {
    KERNEL_ACCESS_FLAGS = CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY,
    HOST_ACCESS_FLAGS = CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS,
    HOST_POINTER_FLAGS = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR,
};

typedef void(CL_CALLBACK *destructor)(cl_mem, void *);

static void clear_buffer(void *object)
{
    cl_mem buffer = object;
    for (const GSList *link = buffer->destructors; link; link = link->next) {
        const lw_cl_callback *callback = link->data;
        ((destructor)callback->function)(buffer, callback->data);
    }
    g_slist_free_full(buffer->destructors, g_free);
    g_slist_free(buffer->mappings);
    if (!buffer->parent && !(buffer->flags & CL_MEM_USE_HOST_PTR))
        free(buffer->data);
    lw_cl_release(buffer->parent);
    lw_cl_release(buffer->context);
}

static cl_mem create_buffer(cl_context context, cl_mem_flags flags, void *data, size_t size)
{
    cl_mem buffer = lw_cl_create_object(LW_CL_BUFFER, sizeof *buffer, clear_buffer);
    buffer->context = lw_cl_retain(context);
    buffer->flags = flags;
    buffer->data = data;
    buffer->size = buffer->padded_size = size;
    return buffer;
}

static bool are_flags_valid(cl_mem_flags flags)
{
    return !(flags &
             ~(cl_mem_flags)(KERNEL_ACCESS_FLAGS | HOST_ACCESS_FLAGS | HOST_POINTER_FLAGS)) &&
           __builtin_popcountll(flags & KERNEL_ACCESS_FLAGS) <= 1 &&
           __builtin_popcountll(flags & HOST_ACCESS_FLAGS) <= 1 &&
           (!(flags & CL_MEM_USE_HOST_PTR) || (flags & HOST_POINTER_FLAGS) == CL_MEM_USE_HOST_PTR);
}

cl_mem clCreateBufferWithProperties(cl_context context, const cl_mem_properties *properties,
                                    cl_mem_flags flags, size_t size, void *host_pointer,
                                    cl_int *status)
{
    if (!lw_cl_is_handle(context, LW_CL_CONTEXT))
        return lw_cl_return_error(CL_INVALID_CONTEXT, status);
    if (properties && properties[0])
        return lw_cl_return_error(CL_INVALID_PROPERTY, status);
    if (!are_flags_valid(flags))
        return lw_cl_return_error(CL_INVALID_VALUE, status);
    if (!size || size > context->device->max_buffer_size)
        return lw_cl_return_error(CL_INVALID_BUFFER_SIZE, status);
    if (!host_pointer != !(flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)))
        return lw_cl_return_error(CL_INVALID_HOST_PTR, status);

    void *data = flags & CL_MEM_USE_HOST_PTR ? host_pointer : lw_cl_allocate_buffer_memory(size);
    if (!data)
        return lw_cl_return_error(CL_MEM_OBJECT_ALLOCATION_FAILURE, status);
    if (flags & CL_MEM_COPY_HOST_PTR)
        lw_cl_copy_bytes(
            &(lw_cl_copy){.destination = data, .source = host_pointer, .region = {size, 1, 1}});
    cl_mem buffer = create_buffer(context, flags ? flags : CL_MEM_READ_WRITE, data, size);
    if (data != host_pointer && !context->device->family->has_exact_bounds)
        buffer->padded_size = lw_cl_get_padded_size(size);
    buffer->has_property_list = properties != nullptr;
    return lw_cl_return_success(buffer, status);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host_pointer,
                      cl_int *status)
{
    return clCreateBufferWithProperties(context, nullptr, flags, size, host_pointer, status);
}

/* A sub-buffer's flags may restrict the access that its parent allows, but not extend it. */
static bool are_sub_buffer_flags_valid(cl_mem_flags flags, cl_mem_flags parent)
{
    cl_mem_flags forbidden = HOST_POINTER_FLAGS;
    if (parent & (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY))
        forbidden |= KERNEL_ACCESS_FLAGS & ~parent;
    if (parent & HOST_ACCESS_FLAGS)
        forbidden |= (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY) & ~parent;
    return are_flags_valid(flags) && !(flags & forbidden);
}

cl_mem clCreateSubBuffer(cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type,
                         const void *create_info, cl_int *status)
{
    const cl_buffer_region *region = create_info;
    if (!lw_cl_is_handle(parent, LW_CL_BUFFER) || parent->parent)
        return lw_cl_return_error(CL_INVALID_MEM_OBJECT, status);
    if (!are_sub_buffer_flags_valid(flags, parent->flags) || type != CL_BUFFER_CREATE_TYPE_REGION ||
        !region || !lw_cl_is_in_bounds(parent, region->origin, region->size))
        return lw_cl_return_error(CL_INVALID_VALUE, status);
    if (!region->size)
        return lw_cl_return_error(CL_INVALID_BUFFER_SIZE, status);
    if (region->origin % LW_CL_BUFFER_ALIGNMENT)
        return lw_cl_return_error(CL_MISALIGNED_SUB_BUFFER_OFFSET, status);

    cl_mem_flags inherited = HOST_POINTER_FLAGS |
                             (flags & KERNEL_ACCESS_FLAGS ? 0 : KERNEL_ACCESS_FLAGS) |
                             (flags & HOST_ACCESS_FLAGS ? 0 : HOST_ACCESS_FLAGS);
    cl_mem buffer = create_buffer(parent->context, flags | (parent->flags & inherited),
                                  parent->data + region->origin, region->size);
    buffer->parent = lw_cl_retain(parent);
    return lw_cl_return_success(buffer, status);
}

cl_int clGetMemObjectInfo(cl_mem buffer, cl_mem_info name, size_t capacity, void *value,
                          size_t *size)
{
    if (!lw_cl_is_handle(buffer, LW_CL_BUFFER))
        return CL_INVALID_MEM_OBJECT;
    g_mutex_lock(&buffer->context->lock);
    cl_uint map_count = g_slist_length(buffer->mappings);
    g_mutex_unlock(&buffer->context->lock);
    const cl_mem_properties terminator = 0;
    const lw_cl_info_entry entries[] = {
        LW_CL_VALUE(CL_MEM_TYPE, cl_mem_object_type, CL_MEM_OBJECT_BUFFER),
        LW_CL_VALUE(CL_MEM_FLAGS, cl_mem_flags, buffer->flags),
        LW_CL_VALUE(CL_MEM_SIZE, size_t, buffer->size),
        LW_CL_VALUE(CL_MEM_HOST_PTR, void *,
                    buffer->flags &CL_MEM_USE_HOST_PTR ? buffer->data : nullptr),
        LW_CL_VALUE(CL_MEM_MAP_COUNT, cl_uint, map_count),
        LW_CL_VALUE(CL_MEM_REFERENCE_COUNT, cl_uint, buffer->object.reference_count),
        LW_CL_VALUE(CL_MEM_CONTEXT, cl_context, buffer->context),
        LW_CL_VALUE(CL_MEM_ASSOCIATED_MEMOBJECT, cl_mem, buffer->parent),
        LW_CL_VALUE(CL_MEM_OFFSET, size_t, lw_cl_get_buffer_origin(buffer)),
        LW_CL_VALUE(CL_MEM_USES_SVM_POINTER, cl_bool, CL_FALSE),
        {CL_MEM_PROPERTIES, buffer->has_property_list ? sizeof terminator : 0, &terminator},
    };
    return lw_cl_get_info(entries, G_N_ELEMENTS(entries), name, capacity, value, size);
}

cl_int clSetMemObjectDestructorCallback(cl_mem buffer, destructor notify, void *data)
{
    if (!lw_cl_is_handle(buffer, LW_CL_BUFFER))
        return CL_INVALID_MEM_OBJECT;
    if (!notify)
        return CL_INVALID_VALUE;
    g_mutex_lock(&buffer->context->lock);
    lw_cl_add_callback(&buffer->destructors,
                       (lw_cl_callback){.function = (void (*)(void))notify, .data = data});
    g_mutex_unlock(&buffer->context->lock);
    return CL_SUCCESS;
}
