/* clGetDeviceInfo. */
#include "driver/device.h"

#define FLOAT_FEATURES (CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST | CL_FP_FMA)

static const cl_name_version languages[] = {
    {CL_MAKE_VERSION(1, 0, 0), "OpenCL C"},
    {CL_MAKE_VERSION(1, 1, 0), "OpenCL C"},
    {CL_MAKE_VERSION(1, 2, 0), "OpenCL C"},
    {CL_MAKE_VERSION(3, 0, 0), "OpenCL C"},
};

static const cl_name_version intermediate_languages[] = {
    {CL_MAKE_VERSION(1, 0, 0), "SPIR-V"}, {CL_MAKE_VERSION(1, 1, 0), "SPIR-V"},
    {CL_MAKE_VERSION(1, 2, 0), "SPIR-V"}, {CL_MAKE_VERSION(1, 3, 0), "SPIR-V"},
    {CL_MAKE_VERSION(1, 4, 0), "SPIR-V"},
};

/* Kernels are vectorised across work-items, so explicit vector types gain nothing. */
#define VECTOR_WIDTH(TYPE, width)                                                                  \
    LW_CL_VALUE(CL_DEVICE_PREFERRED_VECTOR_WIDTH_##TYPE, cl_uint, width),                          \
        LW_CL_VALUE(CL_DEVICE_NATIVE_VECTOR_WIDTH_##TYPE, cl_uint, width)

static const lw_cl_info_entry common_entries[] = {
    LW_CL_ARRAY(CL_DEVICE_VENDOR, "Lanewise"),
    LW_CL_VALUE(CL_DEVICE_VENDOR_ID, cl_uint, 0),
    LW_CL_ARRAY(CL_DEVICE_PROFILE, "FULL_PROFILE"),
    LW_CL_VALUE(CL_DEVICE_NUMERIC_VERSION, cl_version, CL_MAKE_VERSION(3, 0, 0)),
    LW_CL_ARRAY(CL_DEVICE_OPENCL_C_VERSION, "OpenCL C 1.2 Lanewise"),
    LW_CL_ARRAY(CL_DEVICE_OPENCL_C_ALL_VERSIONS, languages),
    LW_CL_ARRAY(CL_DEVICE_IL_VERSION, "SPIR-V_1.0 SPIR-V_1.1 SPIR-V_1.2 SPIR-V_1.3 SPIR-V_1.4"),
    LW_CL_ARRAY(CL_DEVICE_ILS_WITH_VERSION, intermediate_languages),
    LW_CL_ARRAY(CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED, "v0000-01-01-00"), /* none */
    LW_CL_VALUE(CL_DEVICE_AVAILABLE, cl_bool, CL_TRUE),
    LW_CL_VALUE(CL_DEVICE_COMPILER_AVAILABLE, cl_bool, CL_TRUE),
    LW_CL_VALUE(CL_DEVICE_LINKER_AVAILABLE, cl_bool, CL_TRUE),
    LW_CL_VALUE(CL_DEVICE_REFERENCE_COUNT, cl_uint, 1),
    LW_CL_VALUE(CL_DEVICE_ADDRESS_BITS, cl_uint, 64),
    LW_CL_VALUE(CL_DEVICE_ENDIAN_LITTLE, cl_bool, CL_TRUE),
    LW_CL_VALUE(CL_DEVICE_HOST_UNIFIED_MEMORY, cl_bool, CL_TRUE),
    LW_CL_VALUE(CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS, cl_uint, LW_DIMENSIONS),
    LW_CL_VALUE(CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, size_t, LW_LANES),
    LW_CL_VALUE(CL_DEVICE_MAX_PARAMETER_SIZE, size_t, 1024),
    LW_CL_VALUE(CL_DEVICE_MAX_CONSTANT_ARGS, cl_uint, 1024 / sizeof(cl_mem)),
    LW_CL_VALUE(CL_DEVICE_MEM_BASE_ADDR_ALIGN, cl_uint, 8 * LW_CL_BUFFER_ALIGNMENT),
    LW_CL_VALUE(CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE, cl_uint, LW_CL_BUFFER_ALIGNMENT),
    LW_CL_VALUE(CL_DEVICE_GLOBAL_MEM_CACHE_TYPE, cl_device_mem_cache_type, CL_READ_WRITE_CACHE),
    LW_CL_VALUE(CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE, cl_uint, 64),
    LW_CL_VALUE(CL_DEVICE_EXECUTION_CAPABILITIES, cl_device_exec_capabilities, CL_EXEC_KERNEL),
    LW_CL_VALUE(CL_DEVICE_QUEUE_ON_HOST_PROPERTIES, cl_bitfield, LW_CL_QUEUE_PROPERTIES),
    LW_CL_VALUE(CL_DEVICE_PROFILING_TIMER_RESOLUTION, size_t, 1),
    LW_CL_VALUE(CL_DEVICE_PRINTF_BUFFER_SIZE, size_t, LW_CL_PRINTF_BYTES),
    LW_CL_VALUE(CL_DEVICE_PREFERRED_INTEROP_USER_SYNC, cl_bool, CL_TRUE),
    LW_CL_VALUE(CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES, cl_bitfield,
                CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP),
    LW_CL_VALUE(CL_DEVICE_ATOMIC_FENCE_CAPABILITIES, cl_bitfield,
                CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_ORDER_ACQ_REL |
                    CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP),
    VECTOR_WIDTH(CHAR, 1),
    VECTOR_WIDTH(SHORT, 1),
    VECTOR_WIDTH(INT, 1),
    VECTOR_WIDTH(LONG, 1),
    VECTOR_WIDTH(FLOAT, 1),
};

#define ZERO(name, type) LW_CL_VALUE(CL_DEVICE_##name, type, 0)

static const lw_cl_info_entry unsupported_feature_entries[] = {
    VECTOR_WIDTH(HALF, 0),
    ZERO(HALF_FP_CONFIG, cl_device_fp_config),
    ZERO(ERROR_CORRECTION_SUPPORT, cl_bool),
    ZERO(IMAGE_SUPPORT, cl_bool),
    ZERO(MAX_READ_IMAGE_ARGS, cl_uint),
    ZERO(MAX_WRITE_IMAGE_ARGS, cl_uint),
    ZERO(MAX_READ_WRITE_IMAGE_ARGS, cl_uint),
    ZERO(IMAGE2D_MAX_WIDTH, size_t),
    ZERO(IMAGE2D_MAX_HEIGHT, size_t),
    ZERO(IMAGE3D_MAX_WIDTH, size_t),
    ZERO(IMAGE3D_MAX_HEIGHT, size_t),
    ZERO(IMAGE3D_MAX_DEPTH, size_t),
    ZERO(IMAGE_MAX_BUFFER_SIZE, size_t),
    ZERO(IMAGE_MAX_ARRAY_SIZE, size_t),
    ZERO(IMAGE_PITCH_ALIGNMENT, cl_uint),
    ZERO(IMAGE_BASE_ADDRESS_ALIGNMENT, cl_uint),
    ZERO(MAX_SAMPLERS, cl_uint),
    ZERO(PIPE_SUPPORT, cl_bool),
    ZERO(MAX_PIPE_ARGS, cl_uint),
    ZERO(PIPE_MAX_ACTIVE_RESERVATIONS, cl_uint),
    ZERO(PIPE_MAX_PACKET_SIZE, cl_uint),
    ZERO(MAX_GLOBAL_VARIABLE_SIZE, size_t),
    ZERO(GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE, size_t),
    ZERO(DEVICE_ENQUEUE_CAPABILITIES, cl_bitfield),
    ZERO(QUEUE_ON_DEVICE_PROPERTIES, cl_bitfield),
    ZERO(QUEUE_ON_DEVICE_PREFERRED_SIZE, cl_uint),
    ZERO(QUEUE_ON_DEVICE_MAX_SIZE, cl_uint),
    ZERO(MAX_ON_DEVICE_QUEUES, cl_uint),
    ZERO(MAX_ON_DEVICE_EVENTS, cl_uint),
    ZERO(SVM_CAPABILITIES, cl_bitfield),
    ZERO(PREFERRED_PLATFORM_ATOMIC_ALIGNMENT, cl_uint),
    ZERO(PREFERRED_GLOBAL_ATOMIC_ALIGNMENT, cl_uint),
    ZERO(PREFERRED_LOCAL_ATOMIC_ALIGNMENT, cl_uint),
    ZERO(MAX_NUM_SUB_GROUPS, cl_uint),
    ZERO(SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS, cl_bool),
    ZERO(NON_UNIFORM_WORK_GROUP_SUPPORT, cl_bool),
    ZERO(WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT, cl_bool),
    ZERO(GENERIC_ADDRESS_SPACE_SUPPORT, cl_bool),
    ZERO(PARENT_DEVICE, cl_device_id),
    ZERO(PARTITION_MAX_SUB_DEVICES, cl_uint),
    ZERO(PARTITION_PROPERTIES, cl_device_partition_property),
    ZERO(PARTITION_AFFINITY_DOMAIN, cl_bitfield),
    LW_CL_EMPTY(CL_DEVICE_PARTITION_TYPE),
    LW_CL_ARRAY(CL_DEVICE_BUILT_IN_KERNELS, ""),
    LW_CL_EMPTY(CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION),
};

static cl_int get_target_info(cl_device_id device, cl_device_info name, size_t capacity,
                              void *value, size_t *size)
{
    cl_platform_id platform = lw_cl_get_platform();
    const GArray *extensions = platform->versioned_extensions;
    const lw_cl_family *family = device->family;
    const size_t sizes[] = {family->max_group_size, family->max_group_size, family->max_group_size};
    const lw_cl_info_entry entries[] = {
        LW_CL_VALUE(CL_DEVICE_PLATFORM, cl_platform_id, platform),
        LW_CL_VALUE(CL_DEVICE_TYPE, cl_device_type, family->type),
        LW_CL_TEXT(CL_DEVICE_NAME, device->name),
        LW_CL_TEXT(CL_DEVICE_VERSION, platform->version),
        LW_CL_TEXT(CL_DRIVER_VERSION, lw_version()),
        LW_CL_TEXT(CL_DEVICE_EXTENSIONS, platform->extensions),
        {CL_DEVICE_EXTENSIONS_WITH_VERSION, extensions->len * sizeof(cl_name_version),
         extensions->data},
        LW_CL_VALUE(CL_DEVICE_MAX_COMPUTE_UNITS, cl_uint,
                    family->is_parallel ? lw_thread_pool_size(device->pool) : 1),
        LW_CL_VALUE(CL_DEVICE_MAX_CLOCK_FREQUENCY, cl_uint, device->megahertz),
        LW_CL_VALUE(CL_DEVICE_MAX_WORK_GROUP_SIZE, size_t, family->max_group_size),
        LW_CL_ARRAY(CL_DEVICE_MAX_WORK_ITEM_SIZES, sizes),
        LW_CL_VALUE(CL_DEVICE_GLOBAL_MEM_SIZE, cl_ulong, device->memory_size),
        LW_CL_VALUE(CL_DEVICE_GLOBAL_MEM_CACHE_SIZE, cl_ulong, device->cache_size),
        LW_CL_VALUE(CL_DEVICE_MAX_MEM_ALLOC_SIZE, cl_ulong, device->max_buffer_size),
        LW_CL_VALUE(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, cl_ulong, device->max_buffer_size),
        LW_CL_VALUE(CL_DEVICE_LOCAL_MEM_SIZE, cl_ulong, family->local_memory_size),
        LW_CL_VALUE(CL_DEVICE_LOCAL_MEM_TYPE, cl_device_local_mem_type,
                    family->type == CL_DEVICE_TYPE_GPU ? CL_LOCAL : CL_GLOBAL),
        LW_CL_VALUE(CL_DEVICE_SINGLE_FP_CONFIG, cl_device_fp_config,
                    FLOAT_FEATURES | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT),
        LW_CL_VALUE(CL_DEVICE_DOUBLE_FP_CONFIG, cl_device_fp_config,
                    device->has_doubles ? FLOAT_FEATURES | CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF
                                        : 0),
        VECTOR_WIDTH(DOUBLE, device->has_doubles),
        {CL_DEVICE_OPENCL_C_FEATURES, platform->language_features->len * sizeof(cl_name_version),
         platform->language_features->data},
    };
    return lw_cl_get_info(entries, G_N_ELEMENTS(entries), name, capacity, value, size);
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t capacity, void *value,
                       size_t *size)
{
    if (!lw_cl_is_handle(device, LW_CL_DEVICE))
        return CL_INVALID_DEVICE;
    bool is_found =
        !get_target_info(device, name, capacity, value, size) ||
        !lw_cl_get_info(common_entries, G_N_ELEMENTS(common_entries), name, capacity, value,
                        size) ||
        !lw_cl_get_info(unsupported_feature_entries, G_N_ELEMENTS(unsupported_feature_entries),
                        name, capacity, value, size);
    return is_found ? CL_SUCCESS : CL_INVALID_VALUE;
}
