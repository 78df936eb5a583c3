/* Handles, reference counting and clGet...Info queries. */
#include "driver/object.h"

void *lw_cl_create_object(lw_cl_kind kind, size_t size, void (*clear)(void *object))
{
    lw_cl_object *object = g_malloc0(size);
    *object = (lw_cl_object){&lw_cl_dispatch, kind, 1, clear};
    return object;
}

void *lw_cl_retain(void *object)
{
    lw_cl_object *header = object;
    if (header)
        atomic_fetch_add_explicit(&header->reference_count, 1, memory_order_relaxed);
    return object;
}

void lw_cl_release(void *object)
{
    lw_cl_object *header = object;
    if (!header || atomic_fetch_sub(&header->reference_count, 1) > 1)
        return;
    header->kind = 0;
    header->clear(object);
    g_free(object);
}

static cl_int retain_checked(void *handle, lw_cl_kind kind, cl_int invalid_status)
{
    if (!lw_cl_is_handle(handle, kind))
        return invalid_status;
    lw_cl_retain(handle);
    return CL_SUCCESS;
}

static cl_int release_checked(void *handle, lw_cl_kind kind, cl_int invalid_status)
{
    if (!lw_cl_is_handle(handle, kind))
        return invalid_status;
    lw_cl_release(handle);
    return CL_SUCCESS;
}

#define DEFINE_RETAIN_AND_RELEASE(Name, type, kind, invalid_status)                                \
    cl_int clRetain##Name(type handle)                                                             \
    {                                                                                              \
        return retain_checked(handle, kind, invalid_status);                                       \
    }                                                                                              \
    cl_int clRelease##Name(type handle)                                                            \
    {                                                                                              \
        return release_checked(handle, kind, invalid_status);                                      \
    }

DEFINE_RETAIN_AND_RELEASE(Context, cl_context, LW_CL_CONTEXT, CL_INVALID_CONTEXT)
DEFINE_RETAIN_AND_RELEASE(CommandQueue, cl_command_queue, LW_CL_QUEUE, CL_INVALID_COMMAND_QUEUE)
DEFINE_RETAIN_AND_RELEASE(MemObject, cl_mem, LW_CL_BUFFER, CL_INVALID_MEM_OBJECT)
DEFINE_RETAIN_AND_RELEASE(Program, cl_program, LW_CL_PROGRAM, CL_INVALID_PROGRAM)
DEFINE_RETAIN_AND_RELEASE(Kernel, cl_kernel, LW_CL_KERNEL, CL_INVALID_KERNEL)
DEFINE_RETAIN_AND_RELEASE(Event, cl_event, LW_CL_EVENT, CL_INVALID_EVENT)

void *lw_cl_return_success(void *result, cl_int *status)
{
    if (status)
        *status = CL_SUCCESS;
    return result;
}

void *lw_cl_return_error(cl_int error_status, cl_int *status)
{
    if (status)
        *status = error_status;
    return nullptr;
}

void lw_cl_add_callback(GSList **list, lw_cl_callback callback)
{
    *list = g_slist_prepend(*list, g_memdup2(&callback, sizeof callback));
}

cl_int lw_cl_get_info(const lw_cl_info_entry *entries, size_t count, cl_uint name, size_t capacity,
                      void *value, size_t *size)
{
    const lw_cl_info_entry *entry = entries;
    while (entry < entries + count && entry->name != name)
        entry++;
    if (entry == entries + count || (value && capacity < entry->size))
        return CL_INVALID_VALUE;
    if (value && entry->size)
        memcpy(value, entry->value, entry->size);
    if (size)
        *size = entry->size;
    return CL_SUCCESS;
}
