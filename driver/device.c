/* The device: the host's processor, or the target that $LANEWISE_DEVICE names. */
#include "driver/device.h"

#include <lanewise/input.h>

#include <stdio.h>
#include <time.h>
#include <unistd.h>

static const lw_cl_family families[] = {
    {"gen", "simulated on", CL_DEVICE_TYPE_GPU, .max_group_size = 1024,
     .local_memory_size = 64 << 10, .max_global_id_end = UINT32_MAX},
    {LW_INTERPRETER, "on", CL_DEVICE_TYPE_CPU, .has_exact_bounds = true,
     .max_group_size = LW_MAX_GROUP_SIZE, .local_memory_size = 256 << 10,
     .max_global_id_end = UINT64_MAX},
    {"", "on", CL_DEVICE_TYPE_CPU, .is_parallel = true, .max_group_size = LW_MAX_GROUP_SIZE,
     .local_memory_size = 256 << 10, .max_global_id_end = UINT64_MAX},
};

/* Returns the value of `key` for the first processor only: reading all of /proc/cpuinfo is slow on
 * a large machine. */
static char *read_cpuinfo_field(const char *key)
{
    FILE *file = fopen("/proc/cpuinfo", "re");
    char line[256], *colon = nullptr;
    while (file && !colon && fgets(line, sizeof line, file))
        colon = g_str_has_prefix(line, key) ? strchr(line, ':') : nullptr;
    if (file)
        fclose(file);
    return g_strdup(colon ? g_strstrip(colon + 1) : "");
}

static bool has_doubles(const char *target)
{
    lw_capabilities capabilities;
    return g_str_equal(target, LW_INTERPRETER) ||
           (lw_target_capabilities(&(lw_options){.target = target}, &capabilities, nullptr) &&
            lw_supports_doubles(&capabilities));
}

static cl_device_id create_device(const char *target)
{
    if (!lw_target_runs_kernels(target))
        return nullptr;
    const lw_cl_family *family = families;
    while (!g_str_has_prefix(target, family->prefix))
        family++;
    g_autofree char *processor = read_cpuinfo_field("model name");
    g_autofree char *megahertz = read_cpuinfo_field("cpu MHz");
    cl_device_id device = lw_cl_create_object(LW_CL_DEVICE, sizeof *device, nullptr);
    device->target = g_strdup(target);
    device->name =
        g_strdup_printf("Lanewise %s %s %s", target, family->execution_phrase, processor);
    device->family = family;
    device->pool = lw_thread_pool_new(0);
    device->megahertz = (cl_uint)g_ascii_strtoull(megahertz, nullptr, 10);
    device->memory_size = (cl_ulong)sysconf(_SC_PHYS_PAGES) * (cl_ulong)sysconf(_SC_PAGESIZE);
    device->cache_size = (cl_ulong)MAX(sysconf(_SC_LEVEL2_CACHE_SIZE), 0);
    device->max_buffer_size = device->memory_size / 2;
    device->has_doubles = has_doubles(target);
    return device;
}

cl_device_id lw_cl_get_device(void)
{
    static cl_device_id device;
    static gsize is_initialised;
    if (g_once_init_enter(&is_initialised)) {
        const char *target = g_getenv("LANEWISE_DEVICE");
        device = create_device(target && *target ? target : "host");
        g_once_init_leave(&is_initialised, true);
    }
    return device;
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint capacity,
                      cl_device_id *devices, cl_uint *count)
{
    const cl_device_type known_types = CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_CPU |
                                       CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_ACCELERATOR |
                                       CL_DEVICE_TYPE_CUSTOM;
    if (!lw_cl_is_handle(platform, LW_CL_PLATFORM))
        return CL_INVALID_PLATFORM;
    if (type != CL_DEVICE_TYPE_ALL && (!type || type & ~known_types))
        return CL_INVALID_DEVICE_TYPE;
    if (devices ? !capacity : !count)
        return CL_INVALID_VALUE;
    cl_device_id device = lw_cl_get_device();
    bool is_found = device && type & (device->family->type | CL_DEVICE_TYPE_DEFAULT);
    if (count)
        *count = is_found;
    if (devices && is_found)
        *devices = device;
    return is_found ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
}

cl_int lw_cl_check_devices(cl_uint count, const cl_device_id *devices)
{
    if (!count != !devices)
        return CL_INVALID_VALUE;
    for (cl_uint i = 0; i < count; i++)
        if (!lw_cl_is_handle(devices[i], LW_CL_DEVICE))
            return CL_INVALID_DEVICE;
    return CL_SUCCESS;
}

/* References to a root device are not counted. */
cl_int clRetainDevice(cl_device_id device)
{
    return lw_cl_check_devices(1, &device);
}

cl_int clReleaseDevice(cl_device_id device)
{
    return lw_cl_check_devices(1, &device);
}

cl_ulong lw_cl_get_timestamp(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (cl_ulong)now.tv_sec * 1000000000 + (cl_ulong)now.tv_nsec;
}

cl_int clGetDeviceAndHostTimer(cl_device_id device, cl_ulong *device_time, cl_ulong *host_time)
{
    if (!lw_cl_is_handle(device, LW_CL_DEVICE))
        return CL_INVALID_DEVICE;
    if (!device_time || !host_time)
        return CL_INVALID_VALUE;
    *device_time = *host_time = lw_cl_get_timestamp();
    return CL_SUCCESS;
}

cl_int clGetHostTimer(cl_device_id device, cl_ulong *host_time)
{
    return clGetDeviceAndHostTimer(device, host_time, host_time);
}
