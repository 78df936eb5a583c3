/* Queues, the commands in them, and events. */
#pragma once

#include "driver/device.h"
#include "driver/memory.h"

struct _cl_command_queue { /* NOLINT(bugprone-reserved-identifier) */
    lw_cl_object object;
    cl_context context;
    cl_command_queue_properties flags;
    lw_cl_properties properties;

    GQueue pending; /* commands that could not start immediately, oldest first */
    unsigned running_count;
    cl_int deferred_error; /* of a deferred command, for clFinish to report */
};

struct _cl_event { /* NOLINT(bugprone-reserved-identifier) */
    lw_cl_object object;
    cl_context context;
    cl_command_queue queue; /* null for a user event */
    cl_command_type type;
    atomic_int status;                  /* only decreases, under the context's lock */
    cl_ulong timestamps[CL_QUEUED + 1]; /* when it reached each status, if its queue profiles */
    GSList *callbacks;
    bool is_awaited;
};

/* A command is on the stack of its clEnqueue function, and is copied only if it is deferred. */
typedef struct lw_cl_command lw_cl_command;
struct lw_cl_command {
    cl_command_type type;
    bool is_blocking;
    cl_int (*run)(const lw_cl_command *command); /* null if there is nothing to do */
    cl_mem buffers[2];                           /* to retain; either may be null */
    cl_kernel kernel;
    union {
        lw_cl_copy copy;
        lw_cl_fill fill;
        lw_range range;
    };
};

/* The three parameters that every clEnqueue function ends with. */
typedef struct {
    cl_uint count;
    const cl_event *wait_list;
    cl_event *result;
} lw_cl_event_arguments;

/* Validates `events`, then runs or defers `command`. `queue` and `command` must be valid. */
cl_int lw_cl_enqueue_command(cl_command_queue queue, const lw_cl_command *command,
                             lw_cl_event_arguments events);

/* Runs each pending command that has become ready. */
void lw_cl_run_ready_commands(cl_context context);

cl_event lw_cl_create_event(cl_context context, cl_command_queue queue, cl_command_type type);

/* Advances `event` to `status`, and calls the callbacks registered for it. Returns false if the
 * event has already reached that status. */
bool lw_cl_advance_event(cl_event event, cl_int status);

/* Waits for `event` to terminate, and returns its final status. */
cl_int lw_cl_wait_for_event(cl_event event);

/* `invalid_status` is returned for a handle that is not an event. */
cl_int lw_cl_check_events(cl_context context, cl_uint count, const cl_event *events,
                          cl_int invalid_status);
