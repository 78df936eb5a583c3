/* An OpenCL application for tests. It reaches the built driver through the real ICD loader. */
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>

#include "tests/support/runner.h"

#include <string.h>

/* Asserts that a call returns this status. */
#define LW_CHECK_STATUS(call, expected)                                                            \
    lw_client_check_status((call), (expected), __FILE__, __LINE__)
#define LW_CHECK_SUCCESS(call) LW_CHECK_STATUS(call, CL_SUCCESS)

bool lw_client_check_status(cl_int status, cl_int expected, const char *file, unsigned line);

/* Owns every object that the lw_client_ functions create. */
typedef struct {
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
    GString *error_messages; /* the messages passed to the context's error callback */
    GPtrArray *buffers, *programs, *kernels;
} lw_client;

/* Points the loader, here and in child processes, at the built driver, and clients' caches at the
 * build tree. Returns the driver's path. */
const char *lw_client_use_driver(void);

/* Skips the test and returns null if this machine lacks the device or clang. */
lw_client *lw_client_open(cl_command_queue_properties flags);
void lw_client_close(lw_client *client);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lw_client, lw_client_close)

/* Starts a test that has a `client`. */
#define LW_WITH_CLIENT(flags)                                                                      \
    g_autoptr(lw_client) client = lw_client_open(flags);                                           \
    if (!client)                                                                                   \
    return

/* The buffer is zeroed if `contents` is null. */
cl_mem lw_client_create_buffer(lw_client *client, const void *contents, size_t size);
cl_program lw_client_track_program(lw_client *client, cl_program program);
cl_program lw_client_create_program(lw_client *client, const char *source);
cl_kernel lw_client_create_kernel(lw_client *client, cl_program program, const char *name);

/* Builds the source, and returns its kernel `test`. */
cl_kernel lw_client_build_kernel(lw_client *client, const char *source, const char *options);

/* Runs one work-item of the built program's `test(global int *)`, and returns what it stores. */
cl_int lw_client_run_program(lw_client *client, cl_program program);

cl_int lw_client_read_int(lw_client *client, cl_mem buffer, size_t index);
char *lw_client_get_build_log(const lw_client *client, cl_program program);
