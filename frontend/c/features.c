/* The optional features of OpenCL C that Lanewise can run. The preprocessor defines a macro for
 * each of these names, and the driver reports the same names, so the two cannot disagree. */
#include <lanewise/input.h>

#define EXTENSIONS                                                                                 \
    "cl_khr_byte_addressable_store cl_khr_global_int32_base_atomics "                              \
    "cl_khr_global_int32_extended_atomics cl_khr_local_int32_base_atomics "                        \
    "cl_khr_local_int32_extended_atomics cl_khr_int64_base_atomics cl_khr_int64_extended_atomics"
#define FEATURES "__opencl_c_int64"

const char *lw_opencl_extensions(const lw_read_options *options)
{
    return options && options->without_doubles ? EXTENSIONS : EXTENSIONS " cl_khr_fp64";
}

const char *lw_opencl_features(const lw_read_options *options)
{
    return options && options->without_doubles ? FEATURES : FEATURES " __opencl_c_fp64";
}
