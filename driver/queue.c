/* Command queues, markers and barriers. */
#include "driver/queue.h"

static void clear_queue(void *object)
{
    cl_command_queue queue = object;
    g_free(queue->properties.items);
    lw_cl_release(queue->context);
}

static cl_int check_flags(cl_command_queue_properties flags)
{
    const cl_bitfield on_device = CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    if (!(flags & ~(cl_bitfield)LW_CL_QUEUE_PROPERTIES))
        return CL_SUCCESS;
    flags &= ~(cl_bitfield)(CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_ON_DEVICE_DEFAULT);
    return flags == on_device ? CL_INVALID_QUEUE_PROPERTIES : CL_INVALID_VALUE;
}

/* `error_status` is the result of validating the properties. */
static cl_command_queue create_queue(cl_context context, cl_device_id device, cl_bitfield flags,
                                     cl_int error_status, cl_int *status)
{
    if (!lw_cl_is_handle(context, LW_CL_CONTEXT))
        return lw_cl_return_error(CL_INVALID_CONTEXT, status);
    if (device != context->device)
        return lw_cl_return_error(CL_INVALID_DEVICE, status);
    if (error_status)
        return lw_cl_return_error(error_status, status);
    cl_command_queue queue = lw_cl_create_object(LW_CL_QUEUE, sizeof *queue, clear_queue);
    queue->context = lw_cl_retain(context);
    queue->flags = flags;
    return lw_cl_return_success(queue, status);
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
                                      cl_command_queue_properties flags, cl_int *status)
{
    return create_queue(context, device, flags, check_flags(flags), status);
}

cl_command_queue clCreateCommandQueueWithProperties(cl_context context, cl_device_id device,
                                                    const cl_queue_properties *properties,
                                                    cl_int *status)
{
    cl_bitfield flags = 0;
    size_t length = 0;
    for (; properties && properties[length]; length += 2)
        if (properties[length] == CL_QUEUE_PROPERTIES)
            flags = properties[length + 1];
    cl_int error_status = check_flags(flags);
    /* The only other property is the size of a queue on the device. */
    if (!error_status && length && (length > 2 || properties[0] != CL_QUEUE_PROPERTIES))
        error_status = CL_INVALID_VALUE;
    cl_command_queue queue = create_queue(context, device, flags, error_status, status);
    size_t size = (length + 1) * sizeof *properties;
    if (queue && properties)
        queue->properties = (lw_cl_properties){g_memdup2(properties, size), size};
    return queue;
}

cl_int clGetCommandQueueInfo(cl_command_queue queue, cl_command_queue_info name, size_t capacity,
                             void *value, size_t *size)
{
    if (!lw_cl_is_handle(queue, LW_CL_QUEUE) || name == CL_QUEUE_SIZE)
        return CL_INVALID_COMMAND_QUEUE;
    const lw_cl_info_entry entries[] = {
        LW_CL_VALUE(CL_QUEUE_CONTEXT, cl_context, queue->context),
        LW_CL_VALUE(CL_QUEUE_DEVICE, cl_device_id, queue->context->device),
        LW_CL_VALUE(CL_QUEUE_REFERENCE_COUNT, cl_uint, queue->object.reference_count),
        LW_CL_VALUE(CL_QUEUE_PROPERTIES, cl_command_queue_properties, queue->flags),
        {CL_QUEUE_PROPERTIES_ARRAY, queue->properties.size, queue->properties.items},
        LW_CL_VALUE(CL_QUEUE_DEVICE_DEFAULT, cl_command_queue, nullptr),
    };
    return lw_cl_get_info(entries, G_N_ELEMENTS(entries), name, capacity, value, size);
}

/* A command starts as soon as it can, so there is never anything to flush. */
cl_int clFlush(cl_command_queue queue)
{
    return lw_cl_is_handle(queue, LW_CL_QUEUE) ? CL_SUCCESS : CL_INVALID_COMMAND_QUEUE;
}

static cl_int enqueue_synchronisation(cl_command_queue queue, cl_command_type type,
                                      lw_cl_event_arguments events)
{
    if (!lw_cl_is_handle(queue, LW_CL_QUEUE))
        return CL_INVALID_COMMAND_QUEUE;
    return lw_cl_enqueue_command(queue, &(lw_cl_command){.type = type}, events);
}

/* Moves the queue's deferred error, if any, to `deferred_error`. Returns whether the queue is idle.
 */
static bool poll_queue(cl_command_queue queue, cl_int *deferred_error)
{
    g_mutex_lock(&queue->context->lock);
    bool is_idle = !queue->running_count && !queue->pending.length;
    if (queue->deferred_error)
        *deferred_error = queue->deferred_error;
    queue->deferred_error = CL_SUCCESS;
    g_mutex_unlock(&queue->context->lock);
    return is_idle;
}

cl_int clFinish(cl_command_queue queue)
{
    if (!lw_cl_is_handle(queue, LW_CL_QUEUE))
        return CL_INVALID_COMMAND_QUEUE;
    cl_int deferred_error = CL_SUCCESS;
    if (!poll_queue(queue, &deferred_error)) {
        /* A marker does not wait for what other threads add after it. */
        lw_cl_enqueue_command(queue, &(lw_cl_command){CL_COMMAND_MARKER, .is_blocking = true},
                              (lw_cl_event_arguments){});
        poll_queue(queue, &deferred_error);
    }
    return deferred_error;
}

cl_int clEnqueueMarkerWithWaitList(cl_command_queue queue, cl_uint count, const cl_event *wait_list,
                                   cl_event *event)
{
    return enqueue_synchronisation(queue, CL_COMMAND_MARKER,
                                   (lw_cl_event_arguments){count, wait_list, event});
}

cl_int clEnqueueBarrierWithWaitList(cl_command_queue queue, cl_uint count,
                                    const cl_event *wait_list, cl_event *event)
{
    return enqueue_synchronisation(queue, CL_COMMAND_BARRIER,
                                   (lw_cl_event_arguments){count, wait_list, event});
}

cl_int clEnqueueMarker(cl_command_queue queue, cl_event *event)
{
    if (lw_cl_is_handle(queue, LW_CL_QUEUE) && !event)
        return CL_INVALID_VALUE;
    return clEnqueueMarkerWithWaitList(queue, 0, nullptr, event);
}

cl_int clEnqueueBarrier(cl_command_queue queue)
{
    return clEnqueueBarrierWithWaitList(queue, 0, nullptr, nullptr);
}

cl_int clEnqueueWaitForEvents(cl_command_queue queue, cl_uint count, const cl_event *wait_list)
{
    if (lw_cl_is_handle(queue, LW_CL_QUEUE) && (!count || !wait_list))
        return CL_INVALID_VALUE;
    cl_int status = clEnqueueBarrierWithWaitList(queue, count, wait_list, nullptr);
    return status == CL_INVALID_EVENT_WAIT_LIST ? CL_INVALID_EVENT : status;
}
