/* Runs zebins through Intel's OpenCL driver. The ICD loader is opened on demand, so the command
 * does not depend on it. */
#include "cli/device.h"

#if __has_include(<CL/cl.h>)

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>

/* clang-format off */
#define FOR_EACH_ENTRY_POINT(X) \
    X(clGetPlatformIDs) X(clGetDeviceIDs) X(clGetDeviceInfo) \
    X(clCreateContext) X(clCreateCommandQueue) X(clCreateProgramWithBinary) \
    X(clBuildProgram) X(clCreateKernel) X(clCreateBuffer) \
    X(clSetKernelArg) X(clEnqueueNDRangeKernel) X(clEnqueueReadBuffer) \
    X(clFinish) X(clReleaseMemObject) X(clReleaseKernel) \
    X(clReleaseProgram) X(clReleaseCommandQueue) X(clReleaseContext)
/* clang-format on */

enum {
    INTEL_VENDOR_ID = 0x8086,
    MAX_PLATFORM_COUNT = 16,
    MAX_DEVICE_COUNT = 16,
};

struct cli_device {
#define DECLARE_ENTRY_POINT(name) typeof(name) *(name);
    FOR_EACH_ENTRY_POINT(DECLARE_ENTRY_POINT)
    cl_device_id id;
    cl_context context;
    cl_command_queue queue;
    cl_program program;
    char name[256];
    const char *product;
    bool has_executed_probe;
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(cli_device, cli_close_device)

static const char probe_source[] = "kernel @probe(global* %out) {\n"
                                   "entry:\n"
                                   "  store i32 %out, 1\n"
                                   "  return\n"
                                   "}\n";

static bool check_status(cl_int status, const char *function, GError **error)
{
    return status == CL_SUCCESS ||
           lw_fail(error, LW_ERROR_FAULT, "%s returned the OpenCL error %d", function, status);
}

#define CALL_CHECKED(device, error, function, ...)                                                 \
    check_status((device)->function(__VA_ARGS__), #function, error)

/* The library stays loaded, since drivers keep threads and exit handlers. */
static bool load_entry_points(cli_device *device, GError **error)
{
    void *library = dlopen("libOpenCL.so.1", RTLD_NOW);
    if (!library)
        return lw_fail(error, LW_ERROR_UNSUPPORTED, "cannot load the OpenCL ICD loader: %s",
                       dlerror());
#define ENTRY_POINT_ROW(name) {#name, offsetof(cli_device, name)},
    static const struct {
        const char *name;
        size_t offset;
    } entry_points[] = {FOR_EACH_ENTRY_POINT(ENTRY_POINT_ROW)};
    for (size_t i = 0; i < G_N_ELEMENTS(entry_points); i++) {
        void *address = dlsym(library, entry_points[i].name);
        if (!address)
            return lw_fail(error, LW_ERROR_UNSUPPORTED, "the OpenCL ICD loader has no %s",
                           entry_points[i].name);
        memcpy((char *)device + entry_points[i].offset, (const void *)&address, sizeof address);
    }
    return true;
}

static void release_objects(cli_device *device)
{
    g_clear_pointer(&device->program, device->clReleaseProgram);
    g_clear_pointer(&device->queue, device->clReleaseCommandQueue);
    g_clear_pointer(&device->context, device->clReleaseContext);
}

void cli_close_device(cli_device *device)
{
    if (device)
        release_objects(device);
    g_free(device);
}

const char *cli_get_device_product(const cli_device *device)
{
    return device->product;
}

bool cli_load_device_program(cli_device *device, GBytes *zebin, GError **error)
{
    g_clear_pointer(&device->program, device->clReleaseProgram);
    size_t size = 0;
    const unsigned char *bytes = g_bytes_get_data(zebin, &size);
    cl_int status = CL_SUCCESS;
    device->program = device->clCreateProgramWithBinary(device->context, 1, &device->id, &size,
                                                        &bytes, nullptr, &status);
    return check_status(status, "clCreateProgramWithBinary", error) &&
           CALL_CHECKED(device, error, clBuildProgram, device->program, 0, nullptr, nullptr,
                        nullptr, nullptr);
}

/* Sets `buffers[index]` if it creates a buffer. Arguments with the same data share one. */
static bool set_argument(cli_device *device, cl_kernel kernel, const lw_argument *arguments,
                         unsigned index, cl_mem *buffers, GError **error)
{
    const lw_argument *argument = &arguments[index];
    if (argument->kind != LW_ARGUMENT_BUFFER)
        return CALL_CHECKED(device, error, clSetKernelArg, kernel, index, argument->size,
                            argument->kind == LW_ARGUMENT_VALUE ? argument->data : nullptr);
    unsigned first = 0;
    while (arguments[first].kind != LW_ARGUMENT_BUFFER || arguments[first].data != argument->data)
        first++;
    cl_int status = CL_SUCCESS;
    if (first == index && argument->data && argument->size)
        buffers[index] = device->clCreateBuffer(device->context, CL_MEM_COPY_HOST_PTR,
                                                argument->size, argument->data, &status);
    return check_status(status, "clCreateBuffer", error) &&
           CALL_CHECKED(device, error, clSetKernelArg, kernel, index, sizeof(cl_mem),
                        (const void *)&buffers[first]);
}

static bool enqueue_kernel(cli_device *device, cl_kernel kernel, const lw_range *range,
                           GError **error)
{
    size_t offset[LW_DIMENSIONS], global_size[LW_DIMENSIONS], local_size[LW_DIMENSIONS];
    for (unsigned axis = 0; axis < LW_DIMENSIONS; axis++) {
        offset[axis] = range->global_offset[axis];
        global_size[axis] = range->global_size[axis];
        local_size[axis] = range->local_size[axis];
    }
    return CALL_CHECKED(device, error, clEnqueueNDRangeKernel, device->queue, kernel,
                        range->dimensions, offset, global_size,
                        local_size[0] ? local_size : nullptr, 0, nullptr, nullptr) &&
           CALL_CHECKED(device, error, clFinish, device->queue);
}

static bool run_kernel(cli_device *device, const char *name, const lw_launch *launch,
                       GError **error)
{
    cl_int status = CL_SUCCESS;
    cl_kernel kernel = device->clCreateKernel(device->program, name, &status);
    bool succeeded = check_status(status, "clCreateKernel", error);
    g_autofree cl_mem *buffers = g_new0(cl_mem, launch->argument_count);
    for (unsigned i = 0; succeeded && i < launch->argument_count; i++) {
        succeeded = set_argument(device, kernel, launch->arguments, i, buffers, error);
        g_prefix_error(error, "argument %u: ", i);
    }
    succeeded = succeeded && enqueue_kernel(device, kernel, &launch->range, error);
    for (unsigned i = 0; i < launch->argument_count; i++) {
        if (!buffers[i])
            continue;
        succeeded = succeeded && CALL_CHECKED(device, error, clEnqueueReadBuffer, device->queue,
                                              buffers[i], CL_TRUE, 0, launch->arguments[i].size,
                                              launch->arguments[i].data, 0, nullptr, nullptr);
        device->clReleaseMemObject(buffers[i]);
    }
    g_clear_pointer(&kernel, device->clReleaseKernel);
    g_prefix_error(error, "kernel %s: ", name);
    return succeeded;
}

bool cli_launch_on_device(cli_device *device, const char *kernel, const lw_launch *launch,
                          GError **error)
{
    return run_kernel(device, kernel, launch, error) &&
           (device->has_executed_probe ||
            lw_fail(error, LW_ERROR_FAULT,
                    "nothing executed: the driver accepted the launch of %s, but a probe kernel's "
                    "store did not reach memory, as when the driver only captures commands",
                    kernel));
}

/* The driver loads only zebins that name its GPU's product, so this finds it with no table of PCI
 * ids. It leaves the probe loaded. */
static bool detect_product(cli_device *device, const lw_module *probe)
{
    for (unsigned i = 0; (device->product = lw_get_product_name(i)); i++) {
        lw_options options = {.target = lw_get_product_target(device->product, nullptr),
                              .product = device->product};
        g_autoptr(lw_program) program = lw_compile(probe, &options, nullptr);
        if (program && cli_load_device_program(device, lw_program_binary(program), nullptr))
            return true;
    }
    return false;
}

/* Appends the name of an Intel GPU that it cannot use to `rejected_names`. */
static bool select_device(cli_device *device, cl_device_id id, const lw_module *probe,
                          GString *rejected_names)
{
    cl_uint vendor = 0;
    device->clGetDeviceInfo(id, CL_DEVICE_VENDOR_ID, sizeof vendor, &vendor, nullptr);
    if (vendor != INTEL_VENDOR_ID)
        return false;
    device->id = id;
    device->clGetDeviceInfo(id, CL_DEVICE_NAME, sizeof device->name - 1, device->name, nullptr);
    device->context = device->clCreateContext(nullptr, 1, &id, nullptr, nullptr, nullptr);
    if (device->context)
        device->queue = device->clCreateCommandQueue(device->context, id, 0, nullptr);
    if (device->queue && detect_product(device, probe))
        return true;
    release_objects(device);
    g_string_append_printf(rejected_names, "%s%s", rejected_names->len ? ", " : "", device->name);
    return false;
}

static bool find_device(cli_device *device, const lw_module *probe, GError **error)
{
    g_autoptr(GString) rejected_names = g_string_new(nullptr);
    cl_platform_id platforms[MAX_PLATFORM_COUNT];
    cl_uint platform_count = 0;
    device->clGetPlatformIDs(MAX_PLATFORM_COUNT, platforms, &platform_count);
    for (unsigned i = 0; i < MIN(platform_count, MAX_PLATFORM_COUNT); i++) {
        cl_device_id ids[MAX_DEVICE_COUNT];
        cl_uint count = 0;
        device->clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_GPU, MAX_DEVICE_COUNT, ids, &count);
        for (unsigned j = 0; j < MIN(count, MAX_DEVICE_COUNT); j++)
            if (select_device(device, ids[j], probe, rejected_names))
                return true;
    }
    if (rejected_names->len)
        return lw_fail(error, LW_ERROR_UNSUPPORTED,
                       "the driver of %s loads none of our zebins; expected a Gen9 or Gen12LP "
                       "product that --product accepts",
                       rejected_names->str);
    return lw_fail(error, LW_ERROR_UNSUPPORTED,
                   "no OpenCL platform has an Intel GPU; install intel-opencl-icd, and check the "
                   "permissions of /dev/dri");
}

cli_device *cli_open_device(GError **error)
{
    g_autoptr(cli_device) device = g_new0(cli_device, 1);
    g_autoptr(lw_module) probe = lw_parse_kir(probe_source, strlen(probe_source), "probe", error);
    uint32_t stored_value = 0;
    lw_argument argument = {LW_ARGUMENT_BUFFER, &stored_value, sizeof stored_value};
    lw_launch launch = {.range = {1, {1}, {1}, {0}}, .arguments = &argument, .argument_count = 1};
    if (!probe || !load_entry_points(device, error) || !find_device(device, probe, error) ||
        !run_kernel(device, "probe", &launch, error))
        return nullptr;
    device->has_executed_probe = stored_value == 1;
    fprintf(stderr, "device: %s, product %s, target %s\n", device->name, device->product,
            lw_get_product_target(device->product, nullptr));
    return g_steal_pointer(&device);
}

#else

cli_device *cli_open_device(GError **error)
{
    lw_fail(error, LW_ERROR_UNSUPPORTED, "--device requires a build with the OpenCL headers");
    return nullptr;
}

/* There is never a device to call these with. */

void cli_close_device(cli_device *)
{
}

const char *cli_get_device_product(const cli_device *)
{
    unreachable();
}

bool cli_load_device_program(cli_device *, GBytes *, GError **)
{
    unreachable();
}

bool cli_launch_on_device(cli_device *, const char *, const lw_launch *, GError **)
{
    unreachable();
}

#endif
