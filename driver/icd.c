/* The ICD loader's interface: two exported functions, and the dispatch table in every handle. */
#include "driver/object.h"

#define EXPORTED __attribute__((visibility("default")))
#define ENTRY(name) .name = name

/* clang-format off */
const cl_icd_dispatch lw_cl_dispatch = {
    ENTRY(clGetPlatformIDs), ENTRY(clGetPlatformInfo), ENTRY(clGetDeviceIDs),
    ENTRY(clGetDeviceInfo), ENTRY(clCreateContext), ENTRY(clCreateContextFromType),
    ENTRY(clRetainContext), ENTRY(clReleaseContext), ENTRY(clGetContextInfo),
    ENTRY(clCreateCommandQueue), ENTRY(clRetainCommandQueue), ENTRY(clReleaseCommandQueue),
    ENTRY(clGetCommandQueueInfo), ENTRY(clSetCommandQueueProperty), ENTRY(clCreateBuffer),
    ENTRY(clCreateImage2D), ENTRY(clCreateImage3D), ENTRY(clRetainMemObject),
    ENTRY(clReleaseMemObject), ENTRY(clGetSupportedImageFormats), ENTRY(clGetMemObjectInfo),
    ENTRY(clGetImageInfo), ENTRY(clCreateSampler), ENTRY(clRetainSampler), ENTRY(clReleaseSampler),
    ENTRY(clGetSamplerInfo), ENTRY(clCreateProgramWithSource), ENTRY(clCreateProgramWithBinary),
    ENTRY(clRetainProgram), ENTRY(clReleaseProgram), ENTRY(clBuildProgram), ENTRY(clUnloadCompiler),
    ENTRY(clGetProgramInfo), ENTRY(clGetProgramBuildInfo), ENTRY(clCreateKernel),
    ENTRY(clCreateKernelsInProgram), ENTRY(clRetainKernel), ENTRY(clReleaseKernel),
    ENTRY(clSetKernelArg), ENTRY(clGetKernelInfo), ENTRY(clGetKernelWorkGroupInfo),
    ENTRY(clWaitForEvents), ENTRY(clGetEventInfo), ENTRY(clRetainEvent), ENTRY(clReleaseEvent),
    ENTRY(clGetEventProfilingInfo), ENTRY(clFlush), ENTRY(clFinish), ENTRY(clEnqueueReadBuffer),
    ENTRY(clEnqueueWriteBuffer), ENTRY(clEnqueueCopyBuffer), ENTRY(clEnqueueReadImage),
    ENTRY(clEnqueueWriteImage), ENTRY(clEnqueueCopyImage), ENTRY(clEnqueueCopyImageToBuffer),
    ENTRY(clEnqueueCopyBufferToImage), ENTRY(clEnqueueMapBuffer), ENTRY(clEnqueueMapImage),
    ENTRY(clEnqueueUnmapMemObject), ENTRY(clEnqueueNDRangeKernel), ENTRY(clEnqueueTask),
    ENTRY(clEnqueueNativeKernel), ENTRY(clEnqueueMarker), ENTRY(clEnqueueWaitForEvents),
    ENTRY(clEnqueueBarrier), ENTRY(clGetExtensionFunctionAddress), ENTRY(clCreateFromGLBuffer),
    ENTRY(clCreateFromGLTexture2D), ENTRY(clCreateFromGLTexture3D),
    ENTRY(clCreateFromGLRenderbuffer), ENTRY(clGetGLObjectInfo), ENTRY(clGetGLTextureInfo),
    ENTRY(clEnqueueAcquireGLObjects), ENTRY(clEnqueueReleaseGLObjects),
    ENTRY(clGetGLContextInfoKHR), ENTRY(clSetEventCallback), ENTRY(clCreateSubBuffer),
    ENTRY(clSetMemObjectDestructorCallback), ENTRY(clCreateUserEvent), ENTRY(clSetUserEventStatus),
    ENTRY(clEnqueueReadBufferRect), ENTRY(clEnqueueWriteBufferRect), ENTRY(clEnqueueCopyBufferRect),
    ENTRY(clCreateSubDevices), ENTRY(clRetainDevice), ENTRY(clReleaseDevice), ENTRY(clCreateImage),
    ENTRY(clCreateProgramWithBuiltInKernels), ENTRY(clCompileProgram), ENTRY(clLinkProgram),
    ENTRY(clUnloadPlatformCompiler), ENTRY(clGetKernelArgInfo), ENTRY(clEnqueueFillBuffer),
    ENTRY(clEnqueueFillImage), ENTRY(clEnqueueMigrateMemObjects),
    ENTRY(clEnqueueMarkerWithWaitList), ENTRY(clEnqueueBarrierWithWaitList),
    ENTRY(clGetExtensionFunctionAddressForPlatform), ENTRY(clCreateFromGLTexture),
    ENTRY(clCreateCommandQueueWithProperties), ENTRY(clCreatePipe), ENTRY(clGetPipeInfo),
    ENTRY(clSVMAlloc), ENTRY(clSVMFree), ENTRY(clEnqueueSVMFree), ENTRY(clEnqueueSVMMemcpy),
    ENTRY(clEnqueueSVMMemFill), ENTRY(clEnqueueSVMMap), ENTRY(clEnqueueSVMUnmap),
    ENTRY(clCreateSamplerWithProperties), ENTRY(clSetKernelArgSVMPointer),
    ENTRY(clSetKernelExecInfo), ENTRY(clCloneKernel), ENTRY(clCreateProgramWithIL),
    ENTRY(clEnqueueSVMMigrateMem), ENTRY(clGetDeviceAndHostTimer), ENTRY(clGetHostTimer),
    ENTRY(clGetKernelSubGroupInfo), ENTRY(clSetDefaultDeviceCommandQueue),
    ENTRY(clSetProgramReleaseCallback), ENTRY(clSetProgramSpecializationConstant),
    ENTRY(clCreateBufferWithProperties), ENTRY(clCreateImageWithProperties),
    ENTRY(clSetContextDestructorCallback),
    .clGetKernelSubGroupInfoKHR = clGetKernelSubGroupInfo,
};
/* clang-format on */

EXPORTED cl_int clIcdGetPlatformIDsKHR(cl_uint capacity, cl_platform_id *platforms, cl_uint *count)
{
    return clGetPlatformIDs(capacity, platforms, count);
}

EXPORTED void *clGetExtensionFunctionAddress(const char *name)
{
    static const struct {
        const char *name;
        void *function;
    } functions[] = {
        {"clIcdGetPlatformIDsKHR", clIcdGetPlatformIDsKHR},
        {"clGetPlatformInfo", clGetPlatformInfo}, /* loaders ask for it before they have a handle */
        {"clCreateProgramWithILKHR", clCreateProgramWithIL},
    };
    for (unsigned i = 0; i < G_N_ELEMENTS(functions); i++)
        if (g_strcmp0(name, functions[i].name) == 0)
            return functions[i].function;
    return nullptr;
}

void *clGetExtensionFunctionAddressForPlatform(cl_platform_id platform, const char *name)
{
    return lw_cl_is_handle(platform, LW_CL_PLATFORM) ? clGetExtensionFunctionAddress(name)
                                                     : nullptr;
}
