/* The platform. */
#include "driver/device.h"

#include <lanewise/input.h>

static GArray *create_versioned_names(const char *text, cl_version version)
{
    GArray *list = g_array_new(false, false, sizeof(cl_name_version));
    g_auto(GStrv) names = g_strsplit(text, " ", 0);
    for (char **name = names; *name; name++) {
        cl_name_version entry = {.version = version};
        g_strlcpy(entry.name, *name, sizeof entry.name);
        g_array_append_val(list, entry);
    }
    return list;
}

cl_platform_id lw_cl_get_platform(void)
{
    static struct _cl_platform_id platform = {.object = {&lw_cl_dispatch, .kind = LW_CL_PLATFORM}};
    static gsize is_initialised;
    if (g_once_init_enter(&is_initialised)) {
        cl_device_id device = lw_cl_get_device();
        const lw_read_options read_options = {.without_doubles = device && !device->has_doubles};
        platform.version = g_strconcat("OpenCL 3.0 Lanewise ", lw_version(), nullptr);
        platform.extensions = g_strconcat("cl_khr_icd cl_khr_il_program ",
                                          lw_opencl_extensions(&read_options), nullptr);
        platform.versioned_extensions =
            create_versioned_names(platform.extensions, CL_MAKE_VERSION(1, 0, 0));
        platform.language_features =
            create_versioned_names(lw_opencl_features(&read_options), CL_MAKE_VERSION(3, 0, 0));
        g_once_init_leave(&is_initialised, true);
    }
    return &platform;
}

cl_int clGetPlatformIDs(cl_uint capacity, cl_platform_id *platforms, cl_uint *count)
{
    if (platforms ? !capacity : !count)
        return CL_INVALID_VALUE;
    if (platforms)
        *platforms = lw_cl_get_platform();
    if (count)
        *count = 1;
    return CL_SUCCESS;
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info name, size_t capacity,
                         void *value, size_t *size)
{
    if (!lw_cl_is_handle(platform, LW_CL_PLATFORM))
        return CL_INVALID_PLATFORM;
    const GArray *extensions = platform->versioned_extensions;
    const lw_cl_info_entry entries[] = {
        LW_CL_TEXT(CL_PLATFORM_PROFILE, "FULL_PROFILE"),
        LW_CL_TEXT(CL_PLATFORM_VERSION, platform->version),
        LW_CL_VALUE(CL_PLATFORM_NUMERIC_VERSION, cl_version, CL_MAKE_VERSION(3, 0, 0)),
        LW_CL_TEXT(CL_PLATFORM_NAME, "Lanewise"),
        LW_CL_TEXT(CL_PLATFORM_VENDOR, "Lanewise"),
        LW_CL_TEXT(CL_PLATFORM_EXTENSIONS, platform->extensions),
        {CL_PLATFORM_EXTENSIONS_WITH_VERSION, extensions->len * sizeof(cl_name_version),
         extensions->data},
        LW_CL_VALUE(CL_PLATFORM_HOST_TIMER_RESOLUTION, cl_ulong, 1),
        LW_CL_TEXT(CL_PLATFORM_ICD_SUFFIX_KHR, "LW"),
    };
    return lw_cl_get_info(entries, G_N_ELEMENTS(entries), name, capacity, value, size);
}

/* clang runs as a child process, so there is never a compiler to unload. */
cl_int clUnloadPlatformCompiler(cl_platform_id platform)
{
    return lw_cl_is_handle(platform, LW_CL_PLATFORM) ? CL_SUCCESS : CL_INVALID_PLATFORM;
}

cl_int clUnloadCompiler(void)
{
    return CL_SUCCESS;
}
