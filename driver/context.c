/* Contexts. */
#include "driver/device.h"

typedef void(CL_CALLBACK *error_callback)(const char *, const void *, size_t, void *);
typedef void(CL_CALLBACK *destructor)(cl_context, void *);

static void clear_context(void *object)
{
    cl_context context = object;
    for (const GSList *link = context->destructors; link; link = link->next) {
        const lw_cl_callback *callback = link->data;
        ((destructor)callback->function)(context, callback->data);
    }
    g_slist_free_full(context->destructors, g_free);
    g_free(context->properties.items);
    g_cond_clear(&context->event_terminated);
    g_mutex_clear(&context->lock);
}

static cl_int check_properties(const cl_context_properties *properties, size_t *size)
{
    bool has_platform = false, has_sync = false;
    const cl_context_properties *pair = properties;
    for (; pair && pair[0]; pair += 2) {
        if (pair[0] == CL_CONTEXT_PLATFORM && !has_platform) {
            if (pair[1] != (cl_context_properties)lw_cl_get_platform())
                return CL_INVALID_PLATFORM;
            has_platform = true;
        } else if (pair[0] == CL_CONTEXT_INTEROP_USER_SYNC && !has_sync &&
                   (pair[1] == CL_TRUE || pair[1] == CL_FALSE)) {
            has_sync = true;
        } else {
            return CL_INVALID_PROPERTY;
        }
    }
    *size = pair ? (size_t)(pair + 1 - properties) * sizeof *pair : 0;
    return CL_SUCCESS;
}

/* `device_status` is the result of validating or selecting the device. */
static cl_context create_context(const cl_context_properties *properties, cl_int device_status,
                                 error_callback notify, void *data, cl_int *status)
{
    size_t size;
    cl_int error_status = check_properties(properties, &size);
    if (error_status)
        return lw_cl_return_error(error_status, status);
    if (data && !notify)
        return lw_cl_return_error(CL_INVALID_VALUE, status);
    if (device_status)
        return lw_cl_return_error(device_status, status);
    cl_context context = lw_cl_create_object(LW_CL_CONTEXT, sizeof *context, clear_context);
    context->device = lw_cl_get_device();
    context->properties = (lw_cl_properties){g_memdup2(properties, size), size};
    context->notify = notify;
    context->notify_data = data;
    g_mutex_init(&context->lock);
    g_cond_init(&context->event_terminated);
    return lw_cl_return_success(context, status);
}

cl_context clCreateContext(const cl_context_properties *properties, cl_uint count,
                           const cl_device_id *devices, error_callback notify, void *data,
                           cl_int *status)
{
    return create_context(properties,
                          count ? lw_cl_check_devices(count, devices) : CL_INVALID_VALUE, notify,
                          data, status);
}

cl_context clCreateContextFromType(const cl_context_properties *properties, cl_device_type type,
                                   error_callback notify, void *data, cl_int *status)
{
    cl_uint count;
    return create_context(properties,
                          clGetDeviceIDs(lw_cl_get_platform(), type, 0, nullptr, &count), notify,
                          data, status);
}

cl_int clGetContextInfo(cl_context context, cl_context_info name, size_t capacity, void *value,
                        size_t *size)
{
    if (!lw_cl_is_handle(context, LW_CL_CONTEXT))
        return CL_INVALID_CONTEXT;
    const lw_cl_info_entry entries[] = {
        LW_CL_VALUE(CL_CONTEXT_REFERENCE_COUNT, cl_uint, context->object.reference_count),
        LW_CL_VALUE(CL_CONTEXT_NUM_DEVICES, cl_uint, 1),
        LW_CL_VALUE(CL_CONTEXT_DEVICES, cl_device_id, context->device),
        {CL_CONTEXT_PROPERTIES, context->properties.size, context->properties.items},
    };
    return lw_cl_get_info(entries, G_N_ELEMENTS(entries), name, capacity, value, size);
}

cl_int clSetContextDestructorCallback(cl_context context, destructor notify, void *data)
{
    if (!lw_cl_is_handle(context, LW_CL_CONTEXT))
        return CL_INVALID_CONTEXT;
    if (!notify)
        return CL_INVALID_VALUE;
    g_mutex_lock(&context->lock);
    lw_cl_add_callback(&context->destructors,
                       (lw_cl_callback){.function = (void (*)(void))notify, .data = data});
    g_mutex_unlock(&context->lock);
    return CL_SUCCESS;
}

void lw_cl_report_error(cl_context context, const char *message)
{
    if (context->notify)
        context->notify(message, nullptr, 0, context->notify_data);
}
