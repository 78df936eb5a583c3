/* A program's list of SPIR-V modules, and its serialisation. */
#include "driver/checksum.h"
#include "driver/program.h"

#define BINARY_FORMAT "Lanewise program 1"

void lw_cl_add_module(lw_cl_binary *binary, GBytes *module)
{
    if (!binary->modules)
        binary->modules = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_ptr_array_add(binary->modules, g_bytes_ref(module));
}

bool lw_cl_index_binary(lw_cl_binary *binary, GError **error)
{
    binary->spirv = lw_spirv_open((GBytes *const *)binary->modules->pdata, binary->modules->len,
                                  "<program>", error);
    return binary->spirv;
}

void lw_cl_clear_binary(lw_cl_binary *binary)
{
    lw_spirv_free(binary->spirv);
    g_clear_pointer(&binary->modules, g_ptr_array_unref);
    *binary = (lw_cl_binary){};
}

GBytes *lw_cl_serialise_binary(const lw_cl_binary *binary)
{
    if (binary->type == CL_PROGRAM_BINARY_TYPE_NONE)
        return g_bytes_new(nullptr, 0);
    GVariantBuilder modules = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("aay"));
    for (unsigned i = 0; i < binary->modules->len; i++)
        g_variant_builder_add_value(
            &modules,
            g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING, binary->modules->pdata[i], true));
    return lw_cl_serialise_with_checksum(
        g_variant_new(LW_CL_BINARY_TYPE, BINARY_FORMAT, binary->type, &modules));
}

bool lw_cl_deserialise_binary(lw_cl_binary *binary, GBytes *bytes, GError **error)
{
    g_autoptr(GVariant) value = lw_cl_verify_and_deserialise(LW_CL_BINARY_TYPE, bytes);
    if (!value)
        return false;
    g_autofree char *format;
    g_autoptr(GVariantIter) modules;
    g_variant_get(value, LW_CL_BINARY_TYPE, &format, &binary->type, &modules);
    for (GVariant *module; g_variant_iter_loop(modules, "@ay", &module);) {
        g_autoptr(GBytes) spirv = g_variant_get_data_as_bytes(module);
        lw_cl_add_module(binary, spirv);
    }
    bool is_known_type = binary->type == CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT ||
                         binary->type == CL_PROGRAM_BINARY_TYPE_LIBRARY ||
                         binary->type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
    return g_str_equal(format, BINARY_FORMAT) && is_known_type && binary->modules &&
           lw_cl_index_binary(binary, error);
}
