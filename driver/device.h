/* The one platform, its one device, and contexts on it. */
#pragma once

#include "driver/object.h"

#include <lanewise/cpu.h>
#include <lanewise/run.h>

enum {
    LW_CL_BUFFER_ALIGNMENT = sizeof(cl_long16), /* of sub-buffers and local arguments */
    LW_CL_PRINTF_BYTES = 1 << 20,
    LW_CL_QUEUE_PROPERTIES = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE,
};

struct _cl_platform_id { /* NOLINT(bugprone-reserved-identifier): OpenCL names these structures */
    lw_cl_object object;
    char *version;
    char *extensions;
    GArray *versioned_extensions, *language_features; /* of cl_name_version */
};

/* The properties that a family of targets shares. */
typedef struct {
    const char *prefix;           /* of the targets' names */
    const char *execution_phrase; /* in the device name, before the processor */
    cl_device_type type;
    bool is_parallel;
    /* Kernels may access only the requested size of a buffer, not its padding. */
    bool has_exact_bounds;
    size_t max_group_size, local_memory_size;
    uint64_t max_global_id_end; /* on a global offset plus size */
} lw_cl_family;

struct _cl_device_id { /* NOLINT(bugprone-reserved-identifier) */
    lw_cl_object object;
    char *target, *name;
    const lw_cl_family *family;
    lw_thread_pool *pool; /* for all kernels, copies and fills */
    cl_uint megahertz;
    cl_ulong memory_size, cache_size, max_buffer_size;
    bool has_doubles;
};

struct _cl_context { /* NOLINT(bugprone-reserved-identifier) */
    lw_cl_object object;
    cl_device_id device;
    lw_cl_properties properties;
    void(CL_CALLBACK *notify)(const char *text, const void *detail, size_t size, void *data);
    void *notify_data;

    /* Guards the mutable state in the context and in its queues, events and buffers. It is never
     * held while a command or a callback runs. */
    GMutex lock;
    GCond event_terminated; /* signalled when an awaited event terminates */
    GQueue blocked_queues;  /* the queues that have pending commands */
    GSList *destructors;
};

/* Both are immutable singletons. The device is null if $LANEWISE_DEVICE cannot run kernels. */
cl_platform_id lw_cl_get_platform(void);
cl_device_id lw_cl_get_device(void);

/* Validates an optional list of devices. */
cl_int lw_cl_check_devices(cl_uint count, const cl_device_id *devices);

/* Nanoseconds on the clock that the host and the device share. */
cl_ulong lw_cl_get_timestamp(void);

/* Passes `message` to the context's error callback, if it has one. */
void lw_cl_report_error(cl_context context, const char *message);
