/* Replaces the SPIR-V reader in a build without spirv-headers: every entry point reports an
 * error. */
#include <lanewise/input.h>

#include "config.h"
#include "frontend/c/compile.h"

#if !LW_HAVE_SPIRV
static bool report_unsupported(GError **error)
{
    return lw_fail(error, LW_ERROR_UNSUPPORTED,
                   "built without spirv-headers, so SPIR-V and OpenCL C cannot be read");
}

#pragma GCC diagnostic ignored "-Wunused-parameter"

GBytes *lw_c_compile(const char *source, size_t size, const char *name,
                     const lw_read_options *options, bool must_run, GError **error)
{
    report_unsupported(error);
    return nullptr;
}

GBytes *lw_compile_opencl(const char *source, size_t size, const char *name,
                          const lw_read_options *options, GError **error)
{
    report_unsupported(error);
    return nullptr;
}

GBytes *lw_preprocess_source(const char *source, size_t size, const char *name,
                             const lw_read_options *options, GError **error)
{
    report_unsupported(error);
    return nullptr;
}

lw_spirv *lw_spirv_open(GBytes *const *modules, unsigned count, const char *name, GError **error)
{
    report_unsupported(error);
    return nullptr;
}

void lw_spirv_free(lw_spirv *spirv)
{
}

const lw_kernel_info *lw_spirv_kernels(const lw_spirv *spirv, unsigned *count)
{
    *count = 0;
    return nullptr;
}

bool lw_spirv_check_imports(const lw_spirv *spirv, GError **error)
{
    return report_unsupported(error);
}

lw_module *lw_spirv_translate(const lw_spirv *spirv, const char *entry, GError **error)
{
    report_unsupported(error);
    return nullptr;
}

lw_module *lw_spirv_translate_entries(const lw_spirv *spirv, const char *const *entries,
                                      GError **error)
{
    report_unsupported(error);
    return nullptr;
}

GBytes *lw_spirv_specialise(GBytes *module, uint32_t id, const void *value, size_t size,
                            GError **error)
{
    report_unsupported(error);
    return nullptr;
}
#endif
