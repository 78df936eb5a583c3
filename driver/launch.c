/* Launching kernels. */
#include "driver/kernel.h"
#include "driver/queue.h"

#include <lanewise/memory.h>

#include <stdckdint.h>
#include <stdio.h>

static bool flush_printf_buffer(void *printf_buffer, GError **)
{
    g_autoptr(GString) text = g_string_new(nullptr);
    lw_printf_format(printf_buffer, LW_CL_PRINTF_BYTES, text);
    fwrite(text->str, 1, text->len, stdout);
    fflush(stdout);
    return true;
}

static bool launch_with_printf(const lw_cl_kernel_code *code, const char *name, lw_launch launch,
                               void *printf_buffer, GError **error)
{
    g_autofree lw_argument *arguments = g_new(lw_argument, launch.argument_count + 1);
    for (unsigned i = 0; i < launch.argument_count; i++)
        arguments[i] = launch.arguments[i];
    arguments[launch.argument_count++] =
        (lw_argument){LW_ARGUMENT_BUFFER, printf_buffer, LW_CL_PRINTF_BYTES};
    launch.arguments = arguments;
    lw_printf_prepare(printf_buffer, LW_CL_PRINTF_BYTES);
    bool has_run = lw_executable_launch(code->executable, name, &launch, nullptr, error);
    return lw_catch_out_of_memory(flush_printf_buffer, printf_buffer, error) && has_run;
}

static cl_int run_kernel(const lw_cl_command *command)
{
    cl_kernel kernel = command->kernel;
    const lw_cl_kernel_code *code = kernel->program->kernel_codes[kernel->index];
    const char *name = kernel->info->name;
    /* Unlimited, as on a hardware device. */
    const lw_launch launch = {command->range, kernel->arguments, kernel->info->argument_count,
                              .step_limit = UINT64_MAX};
    g_autofree void *printf_buffer = code->uses_printf ? g_try_malloc(LW_CL_PRINTF_BYTES) : nullptr;
    if (code->uses_printf && !printf_buffer)
        return CL_OUT_OF_HOST_MEMORY;
    g_autoptr(GError) error = nullptr;
    if (code->uses_printf ? launch_with_printf(code, name, launch, printf_buffer, &error)
                          : lw_executable_launch(code->executable, name, &launch, nullptr, &error))
        return CL_SUCCESS;
    lw_cl_report_program_error(kernel->program, error);
    return lw_cl_get_error_status(error, CL_OUT_OF_RESOURCES);
}

static cl_int read_global_size(lw_range *range, const size_t *offsets, const size_t *sizes,
                               uint64_t max_global_id_end)
{
    uint64_t item_count = 1;
    for (unsigned dimension = 0; dimension < range->dimensions; dimension++) {
        uint64_t size = range->global_size[dimension] = sizes ? sizes[dimension] : 0;
        uint64_t offset = range->global_offset[dimension] = offsets ? offsets[dimension] : 0;
        if (size > max_global_id_end || ckd_mul(&item_count, item_count, size))
            return CL_INVALID_GLOBAL_WORK_SIZE;
        if (offset > max_global_id_end - size)
            return CL_INVALID_GLOBAL_OFFSET;
    }
    return CL_SUCCESS;
}

/* The library chooses the local size if neither the application nor the kernel specifies one. */
static cl_int read_local_size(lw_range *range, const size_t *sizes, const uint32_t *required_sizes,
                              size_t max_group_size)
{
    if (!sizes && !required_sizes[0])
        return CL_SUCCESS;
    uint64_t item_count = 1;
    for (unsigned dimension = 0; dimension < LW_DIMENSIONS; dimension++) {
        uint64_t size = dimension >= range->dimensions ? 1
                        : sizes                        ? sizes[dimension]
                                                       : required_sizes[dimension];
        if (size > max_group_size)
            return CL_INVALID_WORK_ITEM_SIZE;
        if (!size || range->global_size[dimension] % size ||
            (required_sizes[0] && size != required_sizes[dimension]))
            return CL_INVALID_WORK_GROUP_SIZE;
        item_count *= range->local_size[dimension] = size;
    }
    return item_count > max_group_size ? CL_INVALID_WORK_GROUP_SIZE : CL_SUCCESS;
}

static cl_int check_kernel(cl_command_queue queue, cl_kernel kernel)
{
    if (!lw_cl_is_handle(queue, LW_CL_QUEUE))
        return CL_INVALID_COMMAND_QUEUE;
    if (!lw_cl_is_handle(kernel, LW_CL_KERNEL))
        return CL_INVALID_KERNEL;
    if (kernel->program->context != queue->context)
        return CL_INVALID_CONTEXT;
    return kernel->set_count < kernel->info->argument_count ? CL_INVALID_KERNEL_ARGS : CL_SUCCESS;
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t *offsets, const size_t *global_sizes,
                              const size_t *local_sizes, cl_uint count, const cl_event *wait_list,
                              cl_event *event)
{
    cl_int error_status = check_kernel(queue, kernel);
    if (error_status)
        return error_status;
    if (dimensions < 1 || dimensions > LW_DIMENSIONS)
        return CL_INVALID_WORK_DIMENSION;
    const lw_cl_family *family = queue->context->device->family;
    lw_cl_command command = {CL_COMMAND_NDRANGE_KERNEL, .run = run_kernel, .kernel = kernel,
                             .range.dimensions = dimensions};
    if ((error_status =
             read_global_size(&command.range, offsets, global_sizes, family->max_global_id_end)) ||
        (error_status = read_local_size(&command.range, local_sizes,
                                        kernel->info->required_local_size, family->max_group_size)))
        return error_status;
    g_autoptr(GError) error = nullptr;
    const lw_cl_kernel_code *code = lw_cl_get_kernel_code(kernel->program, kernel->index, &error);
    if (!code)
        return lw_cl_get_error_status(error, CL_INVALID_PROGRAM_EXECUTABLE);
    if (code->local_memory_size + kernel->local_memory_size > family->local_memory_size)
        return CL_OUT_OF_RESOURCES;
    return lw_cl_enqueue_command(queue, &command, (lw_cl_event_arguments){count, wait_list, event});
}

cl_int clEnqueueTask(cl_command_queue queue, cl_kernel kernel, cl_uint count,
                     const cl_event *wait_list, cl_event *event)
{
    const size_t one = 1;
    cl_int error_status =
        clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &one, &one, count, wait_list, event);
    if (!error_status && event)
        (*event)->type = CL_COMMAND_TASK;
    return error_status;
}
