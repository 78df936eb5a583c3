/* A mock of libOpenCL.so.1 for the tests of `lanewise run --device opencl`: one Intel GPU, which is
 * the Gen9 simulator of the command that loads it. There is one program and one kernel at a time.
 */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <lanewise/lanewise.h>

enum {
    MAX_ARGUMENT_COUNT = 64
};

static lw_executable *executable;
static char *kernel_name;
static lw_argument arguments[MAX_ARGUMENT_COUNT];
static uint8_t values[MAX_ARGUMENT_COUNT][2048];
static unsigned argument_count;
static GHashTable *buffers; /* the live cl_mem handles, each an lw_argument */
static char handle;         /* for the objects that have no state */

static void *return_handle(void *object, cl_int failure, cl_int *status)
{
    if (status)
        *status = object ? CL_SUCCESS : failure;
    return object;
}

cl_int clGetPlatformIDs(cl_uint, cl_platform_id *platforms, cl_uint *num_platforms)
{
    buffers = g_hash_table_new(nullptr, nullptr);
    *platforms = (void *)&handle;
    *num_platforms = 1;
    return CL_SUCCESS;
}

cl_int clGetDeviceIDs(cl_platform_id, cl_device_type, cl_uint, cl_device_id *devices,
                      cl_uint *num_devices)
{
    *devices = (void *)&handle;
    *num_devices = 1;
    return CL_SUCCESS;
}

cl_int clGetDeviceInfo(cl_device_id, cl_device_info param_name, size_t size, void *value, size_t *)
{
    if (param_name == CL_DEVICE_VENDOR_ID)
        *(cl_uint *)value = 0x8086;
    else
        g_strlcpy(value, "Simulated GPU", size);
    return CL_SUCCESS;
}

cl_context clCreateContext(const cl_context_properties *, cl_uint, const cl_device_id *,
                           void (*)(const char *, const void *, size_t, void *), void *,
                           cl_int *errcode_ret)
{
    return return_handle(&handle, 0, errcode_ret);
}

cl_command_queue clCreateCommandQueue(cl_context, cl_device_id, cl_command_queue_properties,
                                      cl_int *errcode_ret)
{
    return return_handle(&handle, 0, errcode_ret);
}

cl_program clCreateProgramWithBinary(cl_context, cl_uint, const cl_device_id *,
                                     const size_t *lengths, const unsigned char **binaries,
                                     cl_int *, cl_int *errcode_ret)
{
    g_autoptr(GBytes) binary = g_bytes_new(*binaries, *lengths);
    executable = lw_executable_from_binary(binary, "gen9", nullptr);
    return return_handle(executable, CL_INVALID_BINARY, errcode_ret);
}

cl_int clBuildProgram(cl_program, cl_uint, const cl_device_id *, const char *,
                      void (*)(cl_program, void *), void *)
{
    return CL_SUCCESS;
}

cl_kernel clCreateKernel(cl_program, const char *name, cl_int *errcode_ret)
{
    argument_count = 0;
    return return_handle(kernel_name = g_strdup(name), 0, errcode_ret);
}

cl_mem clCreateBuffer(cl_context, cl_mem_flags, size_t size, void *host_ptr, cl_int *errcode_ret)
{
    lw_argument *buffer = g_new(lw_argument, 1);
    *buffer = (lw_argument){LW_ARGUMENT_BUFFER, g_memdup2(host_ptr, size), size};
    g_hash_table_add(buffers, buffer);
    return return_handle(buffer, 0, errcode_ret);
}

cl_int clSetKernelArg(cl_kernel, cl_uint index, size_t size, const void *value)
{
    if (index >= MAX_ARGUMENT_COUNT || size > (value ? sizeof *values : SIZE_MAX))
        return CL_INVALID_ARG_VALUE;
    const lw_argument *buffer = nullptr;
    if (value && size == sizeof(cl_mem))
        memcpy((void *)&buffer, value, size);
    if (g_hash_table_contains(buffers, buffer))
        arguments[index] = *buffer;
    else if (value)
        arguments[index] =
            (lw_argument){LW_ARGUMENT_VALUE, memcpy(values[index], value, size), size};
    else
        arguments[index] = (lw_argument){LW_ARGUMENT_LOCAL, nullptr, size};
    argument_count = MAX(argument_count, index + 1);
    return CL_SUCCESS;
}

cl_int clEnqueueNDRangeKernel(cl_command_queue, cl_kernel, cl_uint work_dim, const size_t *offset,
                              const size_t *global_work_size, const size_t *local_work_size,
                              cl_uint, const cl_event *, cl_event *)
{
    lw_launch launch = {
        .range.dimensions = work_dim, .arguments = arguments, .argument_count = argument_count};
    for (unsigned axis = 0; axis < work_dim; axis++) {
        launch.range.global_offset[axis] = offset[axis];
        launch.range.global_size[axis] = global_work_size[axis];
        launch.range.local_size[axis] = local_work_size ? local_work_size[axis] : 0;
    }
    return lw_executable_launch(executable, kernel_name, &launch, nullptr, nullptr)
               ? CL_SUCCESS
               : CL_OUT_OF_RESOURCES;
}

cl_int clEnqueueReadBuffer(cl_command_queue, cl_mem buffer, cl_bool, size_t offset, size_t size,
                           void *ptr, cl_uint, const cl_event *, cl_event *)
{
    memcpy(ptr, (uint8_t *)((lw_argument *)buffer)->data + offset, size);
    return CL_SUCCESS;
}

cl_int clFinish(cl_command_queue)
{
    return CL_SUCCESS;
}

cl_int clReleaseMemObject(cl_mem memobj)
{
    g_hash_table_remove(buffers, memobj);
    g_free(((lw_argument *)memobj)->data);
    g_free(memobj);
    return CL_SUCCESS;
}

cl_int clReleaseKernel(cl_kernel)
{
    g_clear_pointer(&kernel_name, g_free);
    return CL_SUCCESS;
}

cl_int clReleaseProgram(cl_program)
{
    g_clear_pointer(&executable, lw_executable_free);
    return CL_SUCCESS;
}

cl_int clReleaseCommandQueue(cl_command_queue)
{
    return CL_SUCCESS;
}

cl_int clReleaseContext(cl_context)
{
    return CL_SUCCESS;
}
