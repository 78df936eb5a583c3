/* Events: execution status, callbacks and profiling timestamps. */
#include "driver/queue.h"

typedef void(CL_CALLBACK *event_callback)(cl_event, cl_int, void *);

static void clear_event(void *object)
{
    cl_event event = object;
    g_slist_free_full(event->callbacks, g_free);
    lw_cl_release(event->queue);
    lw_cl_release(event->context);
}

static bool is_profiled(cl_event event)
{
    return event->queue && event->queue->flags & CL_QUEUE_PROFILING_ENABLE;
}

cl_event lw_cl_create_event(cl_context context, cl_command_queue queue, cl_command_type type)
{
    cl_event event = lw_cl_create_object(LW_CL_EVENT, sizeof *event, clear_event);
    event->context = lw_cl_retain(context);
    event->queue = lw_cl_retain(queue);
    event->type = type;
    atomic_init(&event->status, CL_SUBMITTED);
    if (is_profiled(event))
        event->timestamps[CL_QUEUED] = event->timestamps[CL_SUBMITTED] = lw_cl_get_timestamp();
    return event;
}

typedef struct {
    lw_cl_callback callback;
    cl_event event;
} due_callback;

/* Moves the callbacks whose status the event has reached to the end of `due`, oldest first. */
static void take_due_callbacks(cl_event event, GQueue *due)
{
    GList *last = due->tail;
    for (GSList **link = &event->callbacks; *link;) {
        lw_cl_callback *callback = (*link)->data;
        if (event->status > callback->status) {
            link = &(*link)->next;
            continue;
        }
        due_callback call = {*callback, lw_cl_retain(event)};
        if (event->status < CL_COMPLETE)
            call.callback.status = event->status;
        g_queue_insert_after(due, last, g_memdup2(&call, sizeof call));
        *link = g_slist_delete_link(*link, *link);
        g_free(callback);
    }
}

/* Unlocks the context, and calls the callbacks that are due. Those that a callback triggers are
 * deferred until it returns, so that a chain of any length uses constant stack space. */
static void unlock_and_notify(cl_event event)
{
    static thread_local GQueue *outermost_queue;
    if (!event->callbacks) {
        g_mutex_unlock(&event->context->lock);
        return;
    }
    GQueue due = G_QUEUE_INIT;
    take_due_callbacks(event, outermost_queue ? outermost_queue : &due);
    g_mutex_unlock(&event->context->lock);
    for (due_callback *call; (call = g_queue_pop_head(&due)); g_free(call)) {
        outermost_queue = &due;
        ((event_callback)call->callback.function)(call->event, call->callback.status,
                                                  call->callback.data);
        outermost_queue = nullptr;
        lw_cl_release(call->event);
    }
}

bool lw_cl_advance_event(cl_event event, cl_int status)
{
    cl_ulong now = is_profiled(event) ? lw_cl_get_timestamp() : 0;
    g_mutex_lock(&event->context->lock);
    bool is_advanced = event->status > MAX(status, CL_COMPLETE);
    if (is_advanced) {
        event->timestamps[MAX(status, CL_COMPLETE)] = now;
        event->status = status;
    }
    if (status <= CL_COMPLETE && event->is_awaited) /* a broadcast is a system call */
        g_cond_broadcast(&event->context->event_terminated);
    unlock_and_notify(event);
    return is_advanced;
}

cl_int lw_cl_wait_for_event(cl_event event)
{
    if (event->status > CL_COMPLETE) {
        g_mutex_lock(&event->context->lock);
        event->is_awaited = true;
        while (event->status > CL_COMPLETE)
            g_cond_wait(&event->context->event_terminated, &event->context->lock);
        g_mutex_unlock(&event->context->lock);
    }
    return event->status;
}

cl_int lw_cl_check_events(cl_context context, cl_uint count, const cl_event *events,
                          cl_int invalid_status)
{
    for (cl_uint i = 0; i < count; i++) {
        if (!lw_cl_is_handle(events[i], LW_CL_EVENT))
            return invalid_status;
        if (events[i]->context != context)
            return CL_INVALID_CONTEXT;
    }
    return CL_SUCCESS;
}

cl_int clWaitForEvents(cl_uint count, const cl_event *events)
{
    if (!count || !events)
        return CL_INVALID_VALUE;
    if (!lw_cl_is_handle(events[0], LW_CL_EVENT))
        return CL_INVALID_EVENT;
    cl_int status = lw_cl_check_events(events[0]->context, count, events, CL_INVALID_EVENT);
    if (status)
        return status;
    for (cl_uint i = 0; i < count; i++)
        if (lw_cl_wait_for_event(events[i]) < CL_COMPLETE)
            status = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    return status;
}

cl_event clCreateUserEvent(cl_context context, cl_int *status)
{
    if (!lw_cl_is_handle(context, LW_CL_CONTEXT))
        return lw_cl_return_error(CL_INVALID_CONTEXT, status);
    return lw_cl_return_success(lw_cl_create_event(context, nullptr, CL_COMMAND_USER), status);
}

cl_int clSetEventCallback(cl_event event, cl_int status, event_callback notify, void *data)
{
    if (!lw_cl_is_handle(event, LW_CL_EVENT))
        return CL_INVALID_EVENT;
    if (!notify || status < CL_COMPLETE || status > CL_SUBMITTED)
        return CL_INVALID_VALUE;
    g_mutex_lock(&event->context->lock);
    lw_cl_add_callback(&event->callbacks, (lw_cl_callback){(void (*)(void))notify, data, status});
    unlock_and_notify(event);
    return CL_SUCCESS;
}

cl_int clGetEventInfo(cl_event event, cl_event_info name, size_t capacity, void *value,
                      size_t *size)
{
    if (!lw_cl_is_handle(event, LW_CL_EVENT))
        return CL_INVALID_EVENT;
    const lw_cl_info_entry entries[] = {
        LW_CL_VALUE(CL_EVENT_COMMAND_EXECUTION_STATUS, cl_int, event->status),
        LW_CL_VALUE(CL_EVENT_COMMAND_QUEUE, cl_command_queue, event->queue),
        LW_CL_VALUE(CL_EVENT_CONTEXT, cl_context, event->context),
        LW_CL_VALUE(CL_EVENT_COMMAND_TYPE, cl_command_type, event->type),
        LW_CL_VALUE(CL_EVENT_REFERENCE_COUNT, cl_uint, event->object.reference_count),
    };
    return lw_cl_get_info(entries, G_N_ELEMENTS(entries), name, capacity, value, size);
}

cl_int clGetEventProfilingInfo(cl_event event, cl_profiling_info name, size_t capacity, void *value,
                               size_t *size)
{
    if (!lw_cl_is_handle(event, LW_CL_EVENT))
        return CL_INVALID_EVENT;
    if (!is_profiled(event) || event->status != CL_COMPLETE)
        return CL_PROFILING_INFO_NOT_AVAILABLE;
    const lw_cl_info_entry entries[] = {
        LW_CL_VALUE(CL_PROFILING_COMMAND_QUEUED, cl_ulong, event->timestamps[CL_QUEUED]),
        LW_CL_VALUE(CL_PROFILING_COMMAND_SUBMIT, cl_ulong, event->timestamps[CL_SUBMITTED]),
        LW_CL_VALUE(CL_PROFILING_COMMAND_START, cl_ulong, event->timestamps[CL_RUNNING]),
        LW_CL_VALUE(CL_PROFILING_COMMAND_END, cl_ulong, event->timestamps[CL_COMPLETE]),
        LW_CL_VALUE(CL_PROFILING_COMMAND_COMPLETE, cl_ulong, event->timestamps[CL_COMPLETE]),
    };
    return lw_cl_get_info(entries, G_N_ELEMENTS(entries), name, capacity, value, size);
}
