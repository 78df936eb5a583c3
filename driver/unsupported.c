/* Entry points of the features that the device reports as unsupported: images, samplers, pipes,
 * shared virtual memory, sub-devices, sub-groups, queues on the device, native kernels and sharing
 * with OpenGL. Each returns the error that OpenCL 3.0 prescribes for such a device. */
#include "driver/object.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

/* The first parameter is always `handle`, and is checked before anything else. */
#define WITH_CONTEXT(error) (lw_cl_is_handle(handle, LW_CL_CONTEXT) ? (error) : CL_INVALID_CONTEXT)
#define WITH_DEVICE(error) (lw_cl_is_handle(handle, LW_CL_DEVICE) ? (error) : CL_INVALID_DEVICE)
#define WITH_KERNEL(error) (lw_cl_is_handle(handle, LW_CL_KERNEL) ? (error) : CL_INVALID_KERNEL)
#define WITH_PROGRAM(error) (lw_cl_is_handle(handle, LW_CL_PROGRAM) ? (error) : CL_INVALID_PROGRAM)
#define WITH_QUEUE(error)                                                                          \
    (lw_cl_is_handle(handle, LW_CL_QUEUE) ? (error) : CL_INVALID_COMMAND_QUEUE)

#define UNSUPPORTED(name, error, ...)                                                              \
    cl_int name(__VA_ARGS__)                                                                       \
    {                                                                                              \
        return error;                                                                              \
    }

#define UNSUPPORTED_WITH_RESULT(type, name, error, ...)                                            \
    type name(__VA_ARGS__, cl_int *status)                                                         \
    {                                                                                              \
        return lw_cl_return_error(error, status);                                                  \
    }

#define UNSUPPORTED_CONSTRUCTOR(type, name, error, ...)                                            \
    UNSUPPORTED_WITH_RESULT(type, name, WITH_CONTEXT(error), cl_context handle, __VA_ARGS__)

#define EVENTS cl_uint count, const cl_event *wait_list, cl_event *event
#define QUERY cl_uint name, size_t capacity, void *value, size_t *size
#define UNSUPPORTED_COMMAND(name, ...)                                                             \
    UNSUPPORTED(name, WITH_QUEUE(CL_INVALID_OPERATION), cl_command_queue handle, __VA_ARGS__,      \
                EVENTS)

/* clang-format off */
#define IMAGE cl_mem_flags flags, const cl_image_format *format
#define REGION const size_t *origin, const size_t *region
UNSUPPORTED_CONSTRUCTOR(cl_mem, clCreateImage, CL_INVALID_OPERATION, IMAGE, const cl_image_desc *descriptor,
              void *host)
UNSUPPORTED_CONSTRUCTOR(cl_mem, clCreateImageWithProperties, CL_INVALID_OPERATION,
              const cl_mem_properties *properties, IMAGE, const cl_image_desc *descriptor, void *host)
UNSUPPORTED_CONSTRUCTOR(cl_mem, clCreateImage2D, CL_INVALID_OPERATION, IMAGE, size_t width, size_t height,
              size_t row_pitch, void *host)
UNSUPPORTED_CONSTRUCTOR(cl_mem, clCreateImage3D, CL_INVALID_OPERATION, IMAGE, size_t width, size_t height,
              size_t depth, size_t row_pitch, size_t slice_pitch, void *host)
UNSUPPORTED(clGetImageInfo, CL_INVALID_MEM_OBJECT, cl_mem image, QUERY)
UNSUPPORTED_COMMAND(clEnqueueReadImage, cl_mem image, cl_bool is_blocking, REGION, size_t row_pitch,
               size_t slice_pitch, void *host)
UNSUPPORTED_COMMAND(clEnqueueWriteImage, cl_mem image, cl_bool is_blocking, REGION, size_t row_pitch,
               size_t slice_pitch, const void *host)
UNSUPPORTED_COMMAND(clEnqueueFillImage, cl_mem image, const void *colour, REGION)
UNSUPPORTED_COMMAND(clEnqueueCopyImage, cl_mem source, cl_mem destination, const size_t *source_origin, REGION)
UNSUPPORTED_COMMAND(clEnqueueCopyImageToBuffer, cl_mem image, cl_mem buffer, REGION, size_t offset)
UNSUPPORTED_COMMAND(clEnqueueCopyBufferToImage, cl_mem buffer, cl_mem image, size_t offset, REGION)
UNSUPPORTED_WITH_RESULT(void *, clEnqueueMapImage, WITH_QUEUE(CL_INVALID_OPERATION), cl_command_queue handle,
               cl_mem image, cl_bool is_blocking, cl_map_flags flags, REGION, size_t *row_pitch,
               size_t *slice_pitch, EVENTS)

UNSUPPORTED_CONSTRUCTOR(cl_sampler, clCreateSampler, CL_INVALID_OPERATION, cl_bool is_normalised,
              cl_addressing_mode addressing, cl_filter_mode filter)
UNSUPPORTED_CONSTRUCTOR(cl_sampler, clCreateSamplerWithProperties, CL_INVALID_OPERATION,
              const cl_sampler_properties *properties)
UNSUPPORTED(clRetainSampler, CL_INVALID_SAMPLER, cl_sampler sampler)
UNSUPPORTED(clReleaseSampler, CL_INVALID_SAMPLER, cl_sampler sampler)
UNSUPPORTED(clGetSamplerInfo, CL_INVALID_SAMPLER, cl_sampler sampler, QUERY)

UNSUPPORTED_CONSTRUCTOR(cl_mem, clCreatePipe, CL_INVALID_OPERATION, cl_mem_flags flags, cl_uint packet_size,
              cl_uint packet_count, const cl_pipe_properties *properties)
UNSUPPORTED(clGetPipeInfo, CL_INVALID_MEM_OBJECT, cl_mem pipe, QUERY)

UNSUPPORTED_COMMAND(clEnqueueSVMFree, cl_uint length, void **pointers,
               void(CL_CALLBACK *release)(cl_command_queue, cl_uint, void **, void *), void *data)
UNSUPPORTED_COMMAND(clEnqueueSVMMemcpy, cl_bool is_blocking, void *destination, const void *source, size_t size)
UNSUPPORTED_COMMAND(clEnqueueSVMMemFill, void *destination, const void *pattern, size_t pattern_size, size_t size)
UNSUPPORTED_COMMAND(clEnqueueSVMMap, cl_bool is_blocking, cl_map_flags flags, void *pointer, size_t size)
UNSUPPORTED_COMMAND(clEnqueueSVMUnmap, void *pointer)
UNSUPPORTED_COMMAND(clEnqueueSVMMigrateMem, cl_uint length, const void **pointers, const size_t *sizes,
               cl_mem_migration_flags flags)
UNSUPPORTED(clSetKernelArgSVMPointer, WITH_KERNEL(CL_INVALID_OPERATION), cl_kernel handle, cl_uint index,
       const void *pointer)
UNSUPPORTED(clSetKernelExecInfo, WITH_KERNEL(CL_INVALID_OPERATION), cl_kernel handle, cl_uint name,
       size_t size, const void *value)

UNSUPPORTED(clCreateSubDevices, WITH_DEVICE(CL_INVALID_VALUE), cl_device_id handle,
       const cl_device_partition_property *properties, cl_uint capacity, cl_device_id *devices,
       cl_uint *count)
UNSUPPORTED(clGetKernelSubGroupInfo, WITH_KERNEL(CL_INVALID_OPERATION), cl_kernel handle,
       cl_device_id device, cl_uint name, size_t input_size, const void *input, size_t capacity,
       void *value, size_t *size)
UNSUPPORTED(clSetDefaultDeviceCommandQueue, WITH_CONTEXT(CL_INVALID_OPERATION), cl_context handle,
       cl_device_id device, cl_command_queue queue)
UNSUPPORTED(clSetCommandQueueProperty, WITH_QUEUE(CL_INVALID_OPERATION), cl_command_queue handle,
       cl_command_queue_properties flags, cl_bool enable, cl_command_queue_properties *old_flags)
UNSUPPORTED(clSetProgramReleaseCallback, WITH_PROGRAM(CL_INVALID_OPERATION), cl_program handle,
       void(CL_CALLBACK *notify)(cl_program, void *), void *data)
UNSUPPORTED_CONSTRUCTOR(cl_program, clCreateProgramWithBuiltInKernels, CL_INVALID_VALUE, cl_uint count,
              const cl_device_id *devices, const char *names)
UNSUPPORTED_COMMAND(clEnqueueNativeKernel, void(CL_CALLBACK *function)(void *), void *arguments,
               size_t size, cl_uint buffer_count, const cl_mem *buffers, const void **buffer_addresses)

#define TEXTURE cl_mem_flags flags, cl_GLenum target, cl_GLint level, cl_GLuint texture
UNSUPPORTED_CONSTRUCTOR(cl_mem, clCreateFromGLBuffer, CL_INVALID_CONTEXT, cl_mem_flags flags, cl_GLuint name)
UNSUPPORTED_CONSTRUCTOR(cl_mem, clCreateFromGLRenderbuffer, CL_INVALID_CONTEXT, cl_mem_flags flags,
              cl_GLuint name)
UNSUPPORTED_CONSTRUCTOR(cl_mem, clCreateFromGLTexture, CL_INVALID_CONTEXT, TEXTURE)
UNSUPPORTED_CONSTRUCTOR(cl_mem, clCreateFromGLTexture2D, CL_INVALID_CONTEXT, TEXTURE)
UNSUPPORTED_CONSTRUCTOR(cl_mem, clCreateFromGLTexture3D, CL_INVALID_CONTEXT, TEXTURE)
UNSUPPORTED(clGetGLObjectInfo, CL_INVALID_GL_OBJECT, cl_mem buffer, cl_uint *type, cl_GLuint *name)
UNSUPPORTED(clGetGLTextureInfo, CL_INVALID_GL_OBJECT, cl_mem image, QUERY)
UNSUPPORTED(clGetGLContextInfoKHR, CL_INVALID_OPERATION, const cl_context_properties *properties, QUERY)
UNSUPPORTED_COMMAND(clEnqueueAcquireGLObjects, cl_uint length, const cl_mem *buffers)
UNSUPPORTED_COMMAND(clEnqueueReleaseGLObjects, cl_uint length, const cl_mem *buffers)
/* clang-format on */

cl_int clGetSupportedImageFormats(cl_context handle, cl_mem_flags flags, cl_mem_object_type type,
                                  cl_uint capacity, cl_image_format *formats, cl_uint *count)
{
    if (count)
        *count = 0;
    return WITH_CONTEXT(formats && !capacity ? CL_INVALID_VALUE : CL_SUCCESS);
}

void *clSVMAlloc(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment)
{
    return nullptr;
}

void clSVMFree(cl_context context, void *pointer)
{
}

/* NOLINTEND(misc-unused-parameters) */
