/* The fuzzer's harness for program binaries. It prepends a correct checksum,
 * since no mutated input would pass the check. */
#include <lanewise/validate.h>

#include "driver/checksum.h"
#include "driver/program.h"
#include "tests/robust/fuzz/harnesses.h"

static GBytes *add_checksum(const char *type, const uint8_t *bytes, size_t size)
{
    g_autoptr(GBytes) data = g_bytes_new(bytes, size);
    return lw_cl_serialise_with_checksum(
        g_variant_new_from_bytes(G_VARIANT_TYPE(type), data, false));
}

/* Does what the driver does next, up to translation to IR. */
static void exercise_binary(const lw_cl_binary *binary, GError **error)
{
    g_bytes_unref(lw_cl_serialise_binary(binary));
    g_bytes_unref(lw_spirv_specialise(binary->modules->pdata[0], 1, &(uint32_t){}, 4, nullptr));
    if (!lw_spirv_check_imports(binary->spirv, nullptr))
        return;
    unsigned count;
    const lw_kernel_info *kernels = lw_spirv_kernels(binary->spirv, &count);
    for (unsigned i = 0; i < count; i++) {
        g_autoptr(lw_module) module = lw_spirv_translate(binary->spirv, kernels[i].name, nullptr);
        if (!module)
            continue;
        const lw_function *kernel = lw_find_function(module, kernels[i].name);
        /* The driver builds a launch's arguments from `kernels`, and passes them to `kernel`. */
        if (!kernel ||
            kernel->parameters.count != kernels[i].argument_count + lw_kernel_prints(kernel)) {
            lw_fail(error, LW_ERROR_INTERNAL, "kernel %s does not match its lw_kernel_info",
                    kernels[i].name);
            return;
        }
        if (!lw_validate(module, error))
            return;
    }
}

static bool read_as_binary(lw_cl_binary *binary, const uint8_t *bytes, size_t size)
{
    g_autoptr(GBytes) file = add_checksum(LW_CL_BINARY_TYPE, bytes, size);
    return lw_cl_deserialise_binary(binary, file, nullptr);
}

bool lw_fuzz_program(const uint8_t *bytes, size_t size, GError **error)
{
    g_auto(lw_cl_binary) binary = {};
    if (!read_as_binary(&binary, bytes, size))
        return false;
    exercise_binary(&binary, error);
    return true;
}
