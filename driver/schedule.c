/* The command scheduler.
 *
 * Queues have no threads. A ready command runs synchronously, inside its clEnqueue call. Any other
 * is copied to its queue, and run by the thread that resolves its last dependence, by setting a
 * user event or completing another command. */
#include "driver/kernel.h"
#include "driver/queue.h"

typedef struct {
    lw_cl_command command;
    cl_event event;
    cl_uint wait_count;
    cl_event wait_list[];
} pending_command;

static bool is_in_order(cl_command_queue queue)
{
    return !(queue->flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
}

static bool can_start(cl_command_queue queue, cl_command_type type, bool is_oldest, cl_uint count,
                      const cl_event *wait_list)
{
    bool depends_on_all_earlier =
        is_in_order(queue) || (!count && (type == CL_COMMAND_MARKER || type == CL_COMMAND_BARRIER));
    if (depends_on_all_earlier && (!is_oldest || queue->running_count))
        return false;
    for (cl_uint i = 0; i < count; i++)
        if (wait_list[i]->status > CL_COMPLETE)
            return false;
    return true;
}

static cl_int execute_command(const lw_cl_command *command, cl_uint count,
                              const cl_event *wait_list, cl_event event)
{
    cl_int status = CL_COMPLETE;
    for (cl_uint i = 0; i < count; i++)
        if (wait_list[i]->status < CL_COMPLETE)
            status = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    if (event && !status)
        lw_cl_advance_event(event, CL_RUNNING);
    if (command->run && !status)
        status = command->run(command);
    if (event)
        lw_cl_advance_event(event, status);
    return status;
}

/* An error in the wait list is not the command's own. */
static cl_int get_own_error(cl_int status)
{
    return status == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST ? CL_SUCCESS : status;
}

/* Returns whether the context has pending commands. */
static bool complete_command(cl_command_queue queue, cl_int deferred_error)
{
    cl_context context = queue->context;
    g_mutex_lock(&context->lock);
    queue->running_count--;
    if (deferred_error)
        queue->deferred_error = deferred_error;
    bool has_pending = context->blocked_queues.length;
    g_mutex_unlock(&context->lock);
    return has_pending;
}

static pending_command *dequeue_ready_command(cl_command_queue queue)
{
    for (GList *link = queue->pending.head; link; link = link->next) {
        pending_command *pending = link->data;
        cl_command_type type = pending->command.type;
        if (can_start(queue, type, !link->prev, pending->wait_count, pending->wait_list)) {
            g_queue_delete_link(&queue->pending, link);
            if (!queue->pending.length)
                g_queue_remove(&queue->context->blocked_queues, queue);
            queue->running_count++;
            return pending;
        }
        if (is_in_order(queue) || type == CL_COMMAND_BARRIER)
            break;
    }
    return nullptr;
}

static pending_command *dequeue_from_any_queue(cl_context context)
{
    pending_command *pending = nullptr;
    g_mutex_lock(&context->lock);
    for (const GList *link = context->blocked_queues.head; link; link = link->next)
        if ((pending = dequeue_ready_command(link->data)))
            break;
    g_mutex_unlock(&context->lock);
    return pending;
}

/* Copies or retains everything that `command` uses, since the application may change or release it
 * before the command runs. */
static pending_command *create_pending_command(const lw_cl_command *command,
                                               lw_cl_event_arguments events, cl_event event)
{
    pending_command *pending = g_malloc(sizeof *pending + events.count * sizeof(cl_event));
    *pending = (pending_command){*command, lw_cl_retain(event), events.count};
    for (cl_uint i = 0; i < events.count; i++)
        pending->wait_list[i] = lw_cl_retain(events.wait_list[i]);
    for (unsigned i = 0; i < G_N_ELEMENTS(command->buffers); i++)
        lw_cl_retain(command->buffers[i]);
    if (command->kernel)
        pending->command.kernel = lw_cl_snapshot_kernel(command->kernel);
    return pending;
}

static void free_pending_command(pending_command *pending)
{
    for (cl_uint i = 0; i < pending->wait_count; i++)
        lw_cl_release(pending->wait_list[i]);
    for (unsigned i = 0; i < G_N_ELEMENTS(pending->command.buffers); i++)
        lw_cl_release(pending->command.buffers[i]);
    lw_cl_release(pending->command.kernel);
    g_free(pending);
}

void lw_cl_run_ready_commands(cl_context context)
{
    lw_cl_retain(context); /* a callback may release the application's last reference */
    for (pending_command *pending; (pending = dequeue_from_any_queue(context));) {
        cl_event event = pending->event;
        cl_int status =
            execute_command(&pending->command, pending->wait_count, pending->wait_list, event);
        free_pending_command(pending);
        complete_command(event->queue, get_own_error(status));
        lw_cl_release(event);
    }
    lw_cl_release(context);
}

static void defer_command(cl_command_queue queue, pending_command *pending)
{
    cl_context context = queue->context;
    g_mutex_lock(&context->lock);
    if (!queue->pending.length)
        g_queue_push_tail(&context->blocked_queues, queue);
    g_queue_push_tail(&queue->pending, pending);
    g_mutex_unlock(&context->lock);
    lw_cl_run_ready_commands(context);
}

static bool try_start_command(cl_command_queue queue, cl_command_type type,
                              lw_cl_event_arguments events)
{
    g_mutex_lock(&queue->context->lock);
    bool is_started =
        !queue->pending.length && can_start(queue, type, true, events.count, events.wait_list);
    queue->running_count += is_started;
    g_mutex_unlock(&queue->context->lock);
    return is_started;
}

cl_int lw_cl_enqueue_command(cl_command_queue queue, const lw_cl_command *command,
                             lw_cl_event_arguments events)
{
    cl_context context = queue->context;
    if (!events.count != !events.wait_list)
        return CL_INVALID_EVENT_WAIT_LIST;
    cl_int status =
        lw_cl_check_events(context, events.count, events.wait_list, CL_INVALID_EVENT_WAIT_LIST);
    if (status)
        return status;

    bool is_started = try_start_command(queue, command->type, events);
    cl_event event =
        events.result || !is_started ? lw_cl_create_event(context, queue, command->type) : nullptr;
    if (is_started) {
        status = execute_command(command, events.count, events.wait_list, event);
        if (complete_command(queue, CL_SUCCESS))
            lw_cl_run_ready_commands(context);
    } else {
        defer_command(queue, create_pending_command(command, events, event));
        if (command->is_blocking)
            status = lw_cl_wait_for_event(event);
    }

    if (!command->is_blocking)
        status = get_own_error(status);
    if (events.result && !status)
        *events.result = event;
    else
        lw_cl_release(event);
    return status;
}

cl_int clSetUserEventStatus(cl_event event, cl_int status)
{
    if (!lw_cl_is_handle(event, LW_CL_EVENT) || event->queue)
        return CL_INVALID_EVENT;
    if (status > CL_COMPLETE)
        return CL_INVALID_VALUE;
    lw_cl_retain(event); /* a thread that it wakes may release it */
    bool is_first = lw_cl_advance_event(event, status);
    lw_cl_run_ready_commands(event->context);
    lw_cl_release(event);
    return is_first ? CL_SUCCESS : CL_INVALID_OPERATION;
}
