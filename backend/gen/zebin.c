/* Tables and queries shared by the zebin writer, the reader and the simulator. */
#include "backend/elf.h"
#include "backend/gen/zebin_format.h"

const lw_zebin_field_keywords lw_zebin_keyword_table[] = {
    [LW_ZEBIN_VALUE] = {.type = "arg_byvalue"},
    [LW_ZEBIN_GLOBAL_POINTER] = {"arg_bypointer", "stateless", "global"},
    [LW_ZEBIN_CONSTANT_POINTER] = {"arg_bypointer", "stateless", "constant"},
    [LW_ZEBIN_LOCAL_POINTER] = {"arg_bypointer", "slm", "local"},
    [LW_ZEBIN_SURFACE] = {"arg_bypointer", "stateful", "global"},
    [LW_ZEBIN_BUFFER_ADDRESS] = {.type = "buffer_address"},
    [LW_ZEBIN_BUFFER_OFFSET] = {.type = "buffer_offset"},
    [LW_ZEBIN_GLOBAL_OFFSET] = {.type = "global_id_offset"},
    [LW_ZEBIN_LOCAL_SIZE] = {.type = "local_size"},
    [LW_ZEBIN_ENQUEUED_LOCAL_SIZE] = {.type = "enqueued_local_size"},
    [LW_ZEBIN_GROUP_COUNT] = {.type = "group_count"},
    [LW_ZEBIN_GLOBAL_SIZE] = {.type = "global_size"},
    [LW_ZEBIN_DIMENSIONS] = {.type = "work_dimensions"},
    [LW_ZEBIN_PRIVATE_BASE] = {.type = "private_base_stateless"},
    [LW_ZEBIN_PRINTF_BUFFER] = {.type = "printf_buffer"},
};

const char *const lw_zebin_data_sections[] = {
    [LW_ZEBIN_CONSTANTS] = ".data.const",
    [LW_ZEBIN_VARIABLES] = ".data.global",
    [LW_ZEBIN_STRINGS] = ".data.const.string",
};

bool lw_is_zebin(const void *bytes, size_t size)
{
    const uint8_t *file = bytes;
    size_t machine = offsetof(Elf64_Ehdr, e_machine);
    return lw_elf_has_magic(bytes, size) && size >= machine + 2 &&
           (file[machine] | file[machine + 1] << 8) == LW_ZEBIN_MACHINE;
}

uint32_t lw_zebin_get_scratch_size(const lw_zebin_kernel *kernel)
{
    constexpr uint32_t min_size = 1024;
    return kernel->scratch_size ? 2U << lw_log2(MAX(kernel->scratch_size, min_size) - 1) : 0;
}

uint64_t lw_zebin_get_argument_count(const lw_zebin_kernel *kernel)
{
    uint64_t count = 0;
    for (uint32_t i = 0; i < kernel->fields.count; i++)
        if (lw_zebin_field_has_argument(&kernel->fields.items[i]))
            count = MAX(count, kernel->fields.items[i].argument + UINT64_C(1));
    return count;
}

bool lw_zebin_has_field(const lw_zebin_kernel *kernel, lw_zebin_field_kind kind)
{
    for (uint32_t i = 0; i < kernel->fields.count; i++)
        if (kernel->fields.items[i].kind == kind)
            return true;
    return false;
}

const lw_zebin_kernel *lw_zebin_find_kernel(const lw_zebin *zebin, const char *name, GError **error)
{
    for (uint32_t i = 0; i < zebin->kernels.count; i++)
        if (!strcmp(zebin->kernels.items[i].name, name))
            return &zebin->kernels.items[i];
    lw_fail(error, LW_ERROR_INVALID, "the zebin has no kernel named %s", name);
    return nullptr;
}
