#include "tests/driver/client.h"

bool lw_client_check_status(cl_int status, cl_int expected, const char *file, unsigned line)
{
    return lw_test_check(status == expected, file, line, "expected status %d, got %d", expected,
                         status);
}

const char *lw_client_use_driver(void)
{
    g_autofree char *driver = lw_test_get_build_path("liblanewise-opencl.so");
    g_autofree char *cache = lw_test_get_build_path("tests/cache");
    g_setenv("OCL_ICD_VENDORS", driver, true);
    g_setenv("XDG_CACHE_HOME", cache, true);
    return g_intern_string(driver);
}

static void record_error_message(const char *text, [[maybe_unused]] const void *detail,
                                 [[maybe_unused]] size_t size, void *error_messages)
{
    g_string_append(error_messages, text);
}

lw_client *lw_client_open(cl_command_queue_properties flags)
{
    lw_client_use_driver();
    cl_platform_id platform;
    cl_device_id device;
    if (!LW_CHECK_SUCCESS(clGetPlatformIDs(1, &platform, nullptr)))
        return nullptr;
    if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr) != CL_SUCCESS) {
        lw_test_skip("the host cannot run the device's code");
        return nullptr;
    }
    lw_client client = {device, .error_messages = g_string_new(nullptr),
                        .buffers = g_ptr_array_new(), .programs = g_ptr_array_new(),
                        .kernels = g_ptr_array_new()};
    client.context =
        clCreateContext(nullptr, 1, &device, record_error_message, client.error_messages, nullptr);
    client.queue = clCreateCommandQueue(client.context, device, flags, nullptr);
    return g_memdup2(&client, sizeof client);
}

static void mark_destroyed([[maybe_unused]] cl_context context, void *is_destroyed)
{
    *(bool *)is_destroyed = true;
}

void lw_client_close(lw_client *client)
{
    static bool is_destroyed;
    is_destroyed = false;
    LW_CHECK_SUCCESS(
        clSetContextDestructorCallback(client->context, mark_destroyed, &is_destroyed));
    /* The context is released first, since every other object must retain it. */
    LW_CHECK_SUCCESS(clReleaseContext(client->context));
    for (unsigned i = 0; i < client->programs->len; i++)
        LW_CHECK_SUCCESS(clReleaseProgram(client->programs->pdata[i]));
    for (unsigned i = 0; i < client->buffers->len; i++)
        LW_CHECK_SUCCESS(clReleaseMemObject(client->buffers->pdata[i]));
    for (unsigned i = 0; i < client->kernels->len; i++)
        LW_CHECK_SUCCESS(clReleaseKernel(client->kernels->pdata[i]));
    LW_CHECK_SUCCESS(clReleaseCommandQueue(client->queue));
    LW_CHECK(is_destroyed, "the context is still referenced");
    g_ptr_array_unref(client->buffers);
    g_ptr_array_unref(client->programs);
    g_ptr_array_unref(client->kernels);
    g_string_free(client->error_messages, true);
    g_free(client);
}

static void *track_object(GPtrArray *list, void *object)
{
    if (LW_CHECK(object, "the object was not created"))
        g_ptr_array_add(list, object);
    return object;
}

cl_mem lw_client_create_buffer(lw_client *client, const void *contents, size_t size)
{
    g_autofree void *copy = contents ? g_memdup2(contents, size) : g_malloc0(size);
    return track_object(client->buffers,
                        clCreateBuffer(client->context, CL_MEM_COPY_HOST_PTR, size, copy, nullptr));
}

cl_program lw_client_track_program(lw_client *client, cl_program program)
{
    return track_object(client->programs, program);
}

cl_program lw_client_create_program(lw_client *client, const char *source)
{
    return lw_client_track_program(
        client, clCreateProgramWithSource(client->context, 1, &source, nullptr, nullptr));
}

cl_kernel lw_client_create_kernel(lw_client *client, cl_program program, const char *name)
{
    cl_kernel kernel = clCreateKernel(program, name, nullptr);
    g_autofree char *log = lw_client_get_build_log(client, program);
    return LW_CHECK(kernel, "no kernel %s: %s", name, log) ? track_object(client->kernels, kernel)
                                                           : nullptr;
}

cl_kernel lw_client_build_kernel(lw_client *client, const char *source, const char *options)
{
    cl_program program = lw_client_create_program(client, source);
    LW_CHECK_SUCCESS(clBuildProgram(program, 0, nullptr, options, nullptr, nullptr));
    return lw_client_create_kernel(client, program, "test");
}

cl_int lw_client_run_program(lw_client *client, cl_program program)
{
    cl_kernel kernel = clCreateKernel(program, "test", nullptr);
    cl_mem result = lw_client_create_buffer(client, nullptr, sizeof(cl_int));
    LW_CHECK_SUCCESS(clSetKernelArg(kernel, 0, sizeof result, &result));
    LW_CHECK_SUCCESS(clEnqueueTask(client->queue, kernel, 0, nullptr, nullptr));
    clReleaseKernel(kernel);
    return lw_client_read_int(client, result, 0);
}

cl_int lw_client_read_int(lw_client *client, cl_mem buffer, size_t index)
{
    cl_int value = 0;
    LW_CHECK_SUCCESS(clEnqueueReadBuffer(client->queue, buffer, CL_TRUE, index * sizeof value,
                                         sizeof value, &value, 0, nullptr, nullptr));
    return value;
}

char *lw_client_get_build_log(const lw_client *client, cl_program program)
{
    size_t size = 1;
    clGetProgramBuildInfo(program, client->device, CL_PROGRAM_BUILD_LOG, 0, nullptr, &size);
    char *log = g_malloc0(size);
    clGetProgramBuildInfo(program, client->device, CL_PROGRAM_BUILD_LOG, size, log, nullptr);
    return log;
}
