/* Creation, arguments and queries of kernel objects. */
#include "driver/kernel.h"
#include "driver/buffer.h"
#include "driver/memory.h"

static cl_kernel_arg_address_qualifier get_address_qualifier(const lw_argument_info *argument)
{
    static const cl_kernel_arg_address_qualifier spaces[LW_SPACE_COUNT] = {
        [LW_SPACE_PRIVATE] = CL_KERNEL_ARG_ADDRESS_PRIVATE,
        [LW_SPACE_GLOBAL] = CL_KERNEL_ARG_ADDRESS_GLOBAL,
        [LW_SPACE_CONSTANT] = CL_KERNEL_ARG_ADDRESS_CONSTANT,
        [LW_SPACE_LOCAL] = CL_KERNEL_ARG_ADDRESS_LOCAL,
    };
    return spaces[lw_is_pointer(argument->type) ? lw_pointer_space(argument->type)
                                                : LW_SPACE_PRIVATE];
}

static void clear_kernel(void *object)
{
    cl_kernel kernel = object;
    for (unsigned i = 0; i < kernel->info->argument_count; i++) {
        if (kernel->arguments[i].kind == LW_ARGUMENT_VALUE)
            g_free(kernel->arguments[i].data);
        if (kernel->retains_buffers)
            lw_cl_release(kernel->buffers[i]);
    }
    g_free(kernel->arguments);
    g_free(kernel->buffers);
    g_free(kernel->is_set);
    kernel->program->kernel_object_count--;
    lw_cl_release(kernel->program);
}

static cl_kernel create_kernel(cl_program program, unsigned index, const lw_kernel_info *info)
{
    cl_kernel kernel = lw_cl_create_object(LW_CL_KERNEL, sizeof *kernel, clear_kernel);
    kernel->program = lw_cl_retain(program);
    kernel->index = index;
    kernel->info = info;
    kernel->arguments = g_new0(lw_argument, info->argument_count);
    kernel->buffers = g_new0(cl_mem, info->argument_count);
    kernel->is_set = g_new0(bool, info->argument_count);
    program->kernel_object_count++;
    return kernel;
}

/* The caller holds the program's lock. */
static bool is_executable(cl_program program)
{
    return program->status == CL_BUILD_SUCCESS &&
           program->binary.type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
}

cl_kernel clCreateKernel(cl_program program, const char *name, cl_int *status)
{
    if (!lw_cl_is_handle(program, LW_CL_PROGRAM))
        return lw_cl_return_error(CL_INVALID_PROGRAM, status);
    [[maybe_unused]] g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&program->lock);
    if (!is_executable(program))
        return lw_cl_return_error(CL_INVALID_PROGRAM_EXECUTABLE, status);
    if (!name)
        return lw_cl_return_error(CL_INVALID_VALUE, status);
    unsigned count;
    const lw_kernel_info *infos = lw_spirv_kernels(program->binary.spirv, &count);
    for (unsigned i = 0; i < count; i++)
        if (g_str_equal(infos[i].name, name))
            return lw_cl_return_success(create_kernel(program, i, &infos[i]), status);
    return lw_cl_return_error(CL_INVALID_KERNEL_NAME, status);
}

cl_int clCreateKernelsInProgram(cl_program program, cl_uint capacity, cl_kernel *kernels,
                                cl_uint *created_count)
{
    if (!lw_cl_is_handle(program, LW_CL_PROGRAM))
        return CL_INVALID_PROGRAM;
    [[maybe_unused]] g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&program->lock);
    if (!is_executable(program))
        return CL_INVALID_PROGRAM_EXECUTABLE;
    unsigned count;
    const lw_kernel_info *infos = lw_spirv_kernels(program->binary.spirv, &count);
    if (kernels && capacity < count)
        return CL_INVALID_VALUE;
    for (unsigned i = 0; kernels && i < count; i++)
        kernels[i] = create_kernel(program, i, &infos[i]);
    if (created_count)
        *created_count = count;
    return CL_SUCCESS;
}

static cl_kernel copy_kernel(cl_kernel kernel)
{
    cl_kernel copy = create_kernel(kernel->program, kernel->index, kernel->info);
    for (unsigned i = 0; i < kernel->info->argument_count; i++) {
        lw_argument argument = kernel->arguments[i];
        if (argument.kind == LW_ARGUMENT_VALUE)
            argument.data = g_memdup2(argument.data, argument.size);
        copy->arguments[i] = argument;
        copy->buffers[i] = kernel->buffers[i];
        copy->is_set[i] = kernel->is_set[i];
    }
    copy->set_count = kernel->set_count;
    copy->local_memory_size = kernel->local_memory_size;
    return copy;
}

cl_kernel clCloneKernel(cl_kernel kernel, cl_int *status)
{
    if (!lw_cl_is_handle(kernel, LW_CL_KERNEL))
        return lw_cl_return_error(CL_INVALID_KERNEL, status);
    return lw_cl_return_success(copy_kernel(kernel), status);
}

cl_kernel lw_cl_snapshot_kernel(cl_kernel kernel)
{
    cl_kernel copy = copy_kernel(kernel);
    copy->retains_buffers = true;
    for (unsigned i = 0; i < kernel->info->argument_count; i++)
        lw_cl_retain(copy->buffers[i]);
    return copy;
}

static cl_int set_value_argument(cl_kernel kernel, unsigned index, size_t size, const void *value)
{
    lw_argument *argument = &kernel->arguments[index];
    if (size != kernel->info->arguments[index].size)
        return CL_INVALID_ARG_SIZE;
    if (!value)
        return CL_INVALID_ARG_VALUE;
    void *data = argument->data ? argument->data : g_try_malloc(MAX(size, 1));
    if (!data)
        return CL_OUT_OF_HOST_MEMORY;
    *argument = (lw_argument){LW_ARGUMENT_VALUE, data, size};
    memcpy(argument->data, value, size);
    return CL_SUCCESS;
}

static cl_int set_local_argument(cl_kernel kernel, unsigned index, size_t size, const void *value)
{
    if (value)
        return CL_INVALID_ARG_VALUE;
    if (!size)
        return CL_INVALID_ARG_SIZE;
    size = MIN(size, UINT32_MAX); /* too large to launch, but cannot overflow the sum */
    if (!kernel->program->context->device->family->has_exact_bounds)
        size = lw_cl_round_up(size, LW_CL_BUFFER_ALIGNMENT);
    kernel->local_memory_size += size - kernel->arguments[index].size;
    kernel->arguments[index] = (lw_argument){LW_ARGUMENT_LOCAL, nullptr, size};
    return CL_SUCCESS;
}

static cl_int set_buffer_argument(cl_kernel kernel, unsigned index, size_t size, const void *value)
{
    cl_mem buffer = nullptr;
    if (size != sizeof buffer)
        return CL_INVALID_ARG_SIZE;
    if (value)
        memcpy(&buffer, value, sizeof buffer);
    if (buffer &&
        (!lw_cl_is_handle(buffer, LW_CL_BUFFER) || buffer->context != kernel->program->context))
        return CL_INVALID_MEM_OBJECT;
    kernel->buffers[index] = buffer;
    kernel->arguments[index] = (lw_argument){LW_ARGUMENT_BUFFER, buffer ? buffer->data : nullptr,
                                             buffer ? buffer->padded_size : 0};
    return CL_SUCCESS;
}

/* Neither can be created, so no handle is valid. */
static cl_int reject_image_or_sampler(const lw_argument_info *info, size_t size)
{
    if (size != sizeof(cl_mem))
        return CL_INVALID_ARG_SIZE;
    return g_strcmp0(info->type_name, "sampler_t") ? CL_INVALID_MEM_OBJECT : CL_INVALID_SAMPLER;
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    if (!lw_cl_is_handle(kernel, LW_CL_KERNEL))
        return CL_INVALID_KERNEL;
    if (index >= kernel->info->argument_count)
        return CL_INVALID_ARG_INDEX;
    const lw_argument_info *info = &kernel->info->arguments[index];
    if (info->type == LW_VOID)
        return reject_image_or_sampler(info, size);
    cl_kernel_arg_address_qualifier space = get_address_qualifier(info);
    cl_int error_status =
        space == CL_KERNEL_ARG_ADDRESS_PRIVATE ? set_value_argument(kernel, index, size, value)
        : space == CL_KERNEL_ARG_ADDRESS_LOCAL ? set_local_argument(kernel, index, size, value)
                                               : set_buffer_argument(kernel, index, size, value);
    if (!error_status && !kernel->is_set[index]) {
        kernel->is_set[index] = true;
        kernel->set_count++;
    }
    return error_status;
}

cl_int clGetKernelInfo(cl_kernel kernel, cl_kernel_info name, size_t capacity, void *value,
                       size_t *size)
{
    if (!lw_cl_is_handle(kernel, LW_CL_KERNEL))
        return CL_INVALID_KERNEL;
    const char *attributes = kernel->program->il ? "" : kernel->info->attributes;
    const lw_cl_info_entry entries[] = {
        LW_CL_TEXT(CL_KERNEL_FUNCTION_NAME, kernel->info->name),
        LW_CL_VALUE(CL_KERNEL_NUM_ARGS, cl_uint, kernel->info->argument_count),
        LW_CL_VALUE(CL_KERNEL_REFERENCE_COUNT, cl_uint, kernel->object.reference_count),
        LW_CL_VALUE(CL_KERNEL_CONTEXT, cl_context, kernel->program->context),
        LW_CL_VALUE(CL_KERNEL_PROGRAM, cl_program, kernel->program),
        LW_CL_TEXT(CL_KERNEL_ATTRIBUTES, attributes),
    };
    return lw_cl_get_info(entries, G_N_ELEMENTS(entries), name, capacity, value, size);
}

cl_int clGetKernelArgInfo(cl_kernel kernel, cl_uint index, cl_kernel_arg_info name, size_t capacity,
                          void *value, size_t *size)
{
    if (!lw_cl_is_handle(kernel, LW_CL_KERNEL))
        return CL_INVALID_KERNEL;
    if (index >= kernel->info->argument_count)
        return CL_INVALID_ARG_INDEX;
    const lw_argument_info *argument = &kernel->info->arguments[index];
    if (!kernel->program->binary.has_argument_info || !argument->name || !argument->type_name)
        return CL_KERNEL_ARG_INFO_NOT_AVAILABLE;
    const lw_cl_info_entry entries[] = {
        LW_CL_VALUE(CL_KERNEL_ARG_ADDRESS_QUALIFIER, cl_uint, get_address_qualifier(argument)),
        LW_CL_VALUE(CL_KERNEL_ARG_ACCESS_QUALIFIER, cl_uint, CL_KERNEL_ARG_ACCESS_NONE),
        LW_CL_TEXT(CL_KERNEL_ARG_TYPE_NAME, argument->type_name),
        LW_CL_VALUE(CL_KERNEL_ARG_TYPE_QUALIFIER, cl_kernel_arg_type_qualifier,
                    argument->is_const * CL_KERNEL_ARG_TYPE_CONST |
                        argument->is_restrict * CL_KERNEL_ARG_TYPE_RESTRICT |
                        argument->is_volatile * CL_KERNEL_ARG_TYPE_VOLATILE),
        LW_CL_TEXT(CL_KERNEL_ARG_NAME, argument->name),
    };
    return lw_cl_get_info(entries, G_N_ELEMENTS(entries), name, capacity, value, size);
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device,
                                cl_kernel_work_group_info name, size_t capacity, void *value,
                                size_t *size)
{
    if (!lw_cl_is_handle(kernel, LW_CL_KERNEL))
        return CL_INVALID_KERNEL;
    if (lw_cl_check_devices(device != nullptr, device ? &device : nullptr))
        return CL_INVALID_DEVICE;
    cl_ulong local_memory_size = kernel->local_memory_size;
    if (name == CL_KERNEL_LOCAL_MEM_SIZE) {
        g_autoptr(GError) error = nullptr;
        const lw_cl_kernel_code *code =
            lw_cl_get_kernel_code(kernel->program, kernel->index, &error);
        if (!code)
            return lw_cl_get_error_status(error, CL_OUT_OF_RESOURCES);
        local_memory_size += code->local_memory_size;
    }
    const uint32_t *sizes = kernel->info->required_local_size;
    const size_t required[] = {sizes[0], sizes[1], sizes[2]};
    const lw_cl_info_entry entries[] = {
        LW_CL_VALUE(CL_KERNEL_WORK_GROUP_SIZE, size_t,
                    kernel->program->context->device->family->max_group_size),
        LW_CL_ARRAY(CL_KERNEL_COMPILE_WORK_GROUP_SIZE, required),
        LW_CL_VALUE(CL_KERNEL_LOCAL_MEM_SIZE, cl_ulong, local_memory_size),
        LW_CL_VALUE(CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, size_t, LW_LANES),
        /* OpenCL asks for a lower bound. The actual size is determined at each launch. */
        LW_CL_VALUE(CL_KERNEL_PRIVATE_MEM_SIZE, cl_ulong, 0),
    };
    return lw_cl_get_info(entries, G_N_ELEMENTS(entries), name, capacity, value, size);
}
