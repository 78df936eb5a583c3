/* Creation and queries of programs, and lazy translation of their kernels. */
#include "driver/program.h"
#include "driver/memory.h"

static void free_code(lw_cl_kernel_code *code)
{
    if (!code)
        return;
    if (code->module)
        lw_executable_free(code->executable);
    lw_module_free(code->module);
    g_free(code);
}

static const lw_kernel_info *get_kernels(cl_program program, unsigned *count)
{
    *count = 0;
    return program->kernel_codes ? lw_spirv_kernels(program->binary.spirv, count) : nullptr;
}

void lw_cl_free_kernel_codes(cl_program program)
{
    unsigned count;
    get_kernels(program, &count);
    for (unsigned i = 0; i < count; i++)
        free_code(program->kernel_codes[i]);
    free_code(atomic_exchange(&program->shared_code, nullptr));
    g_clear_pointer(&program->kernel_codes, g_free);
}

static void clear_program(void *object)
{
    cl_program program = object;
    lw_cl_free_kernel_codes(program);
    lw_cl_clear_binary(&program->binary);
    g_free(program->source);
    g_free(program->options);
    g_bytes_unref(program->il);
    g_bytes_unref(program->specialised_il);
    g_string_free(program->log, true);
    g_mutex_clear(&program->lock);
    lw_cl_release(program->context);
}

cl_program lw_cl_create_program(cl_context context)
{
    cl_program program = lw_cl_create_object(LW_CL_PROGRAM, sizeof *program, clear_program);
    program->context = lw_cl_retain(context);
    program->status = CL_BUILD_NONE;
    program->options = g_strdup("");
    program->log = g_string_new(nullptr);
    g_mutex_init(&program->lock);
    return program;
}

/* Applications often count the terminator in a length. */
static size_t get_string_length(const char **strings, const size_t *lengths, cl_uint index)
{
    return lengths && lengths[index] ? strnlen(strings[index], lengths[index])
                                     : strlen(strings[index]);
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **strings,
                                     const size_t *lengths, cl_int *status)
{
    if (!lw_cl_is_handle(context, LW_CL_CONTEXT))
        return lw_cl_return_error(CL_INVALID_CONTEXT, status);
    if (!count || !strings)
        return lw_cl_return_error(CL_INVALID_VALUE, status);
    size_t source_size = 1;
    for (cl_uint i = 0; i < count; i++) {
        if (!strings[i])
            return lw_cl_return_error(CL_INVALID_VALUE, status);
        source_size += get_string_length(strings, lengths, i);
    }
    char *source = g_try_malloc(source_size), *end = source;
    if (!source)
        return lw_cl_return_error(CL_OUT_OF_HOST_MEMORY, status);
    for (cl_uint i = 0; i < count; i++) {
        size_t length = get_string_length(strings, lengths, i);
        memcpy(end, strings[i], length);
        end += length;
    }
    *end = '\0';
    cl_program program = lw_cl_create_program(context);
    program->source = source;
    return lw_cl_return_success(program, status);
}

cl_program clCreateProgramWithIL(cl_context context, const void *il, size_t size, cl_int *status)
{
    if (!lw_cl_is_handle(context, LW_CL_CONTEXT))
        return lw_cl_return_error(CL_INVALID_CONTEXT, status);
    if (!il || !size)
        return lw_cl_return_error(CL_INVALID_VALUE, status);
    GBytes *copy = lw_cl_try_copy_bytes(il, size);
    if (!copy)
        return lw_cl_return_error(CL_OUT_OF_HOST_MEMORY, status);
    cl_program program = lw_cl_create_program(context);
    program->il = copy;
    lw_cl_add_module(&program->binary, program->il);
    g_autoptr(GError) error = nullptr;
    if (lw_cl_index_binary(&program->binary, &error))
        return lw_cl_return_success(program, status);
    lw_cl_report_error(context, error->message);
    lw_cl_release(program);
    return lw_cl_return_error(lw_cl_get_error_status(error, CL_INVALID_VALUE), status);
}

static cl_int load_binary(lw_cl_binary *binary, const void *data, size_t size)
{
    if (!size || !data)
        return CL_INVALID_VALUE;
    g_autoptr(GBytes) bytes = lw_cl_try_copy_bytes(data, size);
    if (!bytes)
        return CL_OUT_OF_HOST_MEMORY;
    g_autoptr(GError) error = nullptr;
    return lw_cl_deserialise_binary(binary, bytes, &error)
               ? CL_SUCCESS
               : lw_cl_get_error_status(error, CL_INVALID_BINARY);
}

cl_program clCreateProgramWithBinary(cl_context context, cl_uint count, const cl_device_id *devices,
                                     const size_t *sizes, const unsigned char **binaries,
                                     cl_int *binary_statuses, cl_int *status)
{
    if (!lw_cl_is_handle(context, LW_CL_CONTEXT))
        return lw_cl_return_error(CL_INVALID_CONTEXT, status);
    cl_int error_status =
        count && sizes && binaries ? lw_cl_check_devices(count, devices) : CL_INVALID_VALUE;
    if (error_status)
        return lw_cl_return_error(error_status, status);
    cl_program program = lw_cl_create_program(context);
    for (cl_uint i = 0; i < count; i++) {
        lw_cl_clear_binary(&program->binary);
        cl_int result = load_binary(&program->binary, binaries[i], sizes[i]);
        if (binary_statuses)
            binary_statuses[i] = result;
        error_status = error_status ? error_status : result;
    }
    if (!error_status)
        return lw_cl_return_success(program, status);
    lw_cl_release(program);
    return lw_cl_return_error(error_status, status);
}

cl_int clSetProgramSpecializationConstant(cl_program program, cl_uint id, size_t size,
                                          const void *value)
{
    if (!lw_cl_is_handle(program, LW_CL_PROGRAM) || !program->il)
        return CL_INVALID_PROGRAM;
    [[maybe_unused]] g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&program->lock);
    g_autoptr(GError) error = nullptr;
    GBytes *previous_il = program->specialised_il;
    GBytes *specialised_il =
        lw_spirv_specialise(previous_il ? previous_il : program->il, id, value, size, &error);
    if (!specialised_il)
        return lw_cl_get_error_status(error, error->code == LW_ERROR_INVALID ? CL_INVALID_VALUE
                                                                             : CL_INVALID_SPEC_ID);
    program->specialised_il = specialised_il;
    g_bytes_unref(previous_il);
    return CL_SUCCESS;
}

void lw_cl_report_program_error(cl_program program, const GError *error)
{
    g_mutex_lock(&program->lock);
    if (error->code != LW_ERROR_FAULT && !strstr(program->log->str, error->message))
        g_string_append_printf(program->log, "%s\n", error->message);
    g_mutex_unlock(&program->lock);
    lw_cl_report_error(program->context, error->message);
}

static lw_executable *create_executable(cl_program program, const lw_module *module, GError **error)
{
    cl_device_id device = program->context->device;
    const lw_options options = {.target = device->target,
                                .pool = device->pool,
                                .flush_denormals = program->binary.flushes_denormals};
    return lw_executable_from_module(module, &options, error);
}

/* Stores `code` in `slot` unless another thread already has stored one, and returns the winner. */
static const lw_cl_kernel_code *publish_code(_Atomic(lw_cl_kernel_code *) *slot,
                                             lw_cl_kernel_code *code)
{
    lw_cl_kernel_code *expected = nullptr;
    if (code && !atomic_compare_exchange_strong(slot, &expected, code))
        free_code(code);
    return *slot;
}

static bool uses_program_variables(const lw_module *module)
{
    for (unsigned i = 0; i < module->globals.count; i++)
        if (module->globals.items[i]->space == LW_SPACE_GLOBAL)
            return true;
    return false;
}

/* Leaves out the kernels that cannot be translated: each fails at its own launch. */
static lw_module *translate_kernels_with_variables(cl_program program, GError **error)
{
    unsigned kernel_count, name_count = 0;
    const lw_kernel_info *kernels = get_kernels(program, &kernel_count);
    g_autofree const char **names = g_new0(const char *, kernel_count + 1);
    for (unsigned i = 0; i < kernel_count; i++) {
        g_autoptr(GError) kernel_error = nullptr;
        g_autoptr(lw_module) module =
            lw_spirv_translate(program->binary.spirv, kernels[i].name, &kernel_error);
        if (lw_is_out_of_memory(kernel_error)) {
            g_propagate_error(error, g_steal_pointer(&kernel_error));
            return nullptr;
        }
        if (module && uses_program_variables(module))
            names[name_count++] = kernels[i].name;
    }
    return lw_spirv_translate_entries(program->binary.spirv, names, error);
}

static lw_executable *get_shared_executable(cl_program program, GError **error)
{
    if (!program->shared_code) {
        g_autoptr(lw_module) module = translate_kernels_with_variables(program, error);
        lw_cl_kernel_code code = {.executable =
                                      module ? create_executable(program, module, error) : nullptr};
        if (!code.executable)
            return nullptr;
        code.module = g_steal_pointer(&module);
        publish_code(&program->shared_code, g_memdup2(&code, sizeof code));
    }
    return program->shared_code->executable;
}

static lw_cl_kernel_code *translate_kernel(cl_program program, const char *name, GError **error)
{
    g_autoptr(lw_module) module = lw_spirv_translate(program->binary.spirv, name, error);
    if (!module)
        return nullptr;
    if (module->pointer_bits != 64) {
        lw_fail(error, LW_ERROR_UNSUPPORTED, "%s: the device needs 64-bit SPIR-V", name);
        return nullptr;
    }
    lw_cl_kernel_code code = {.uses_printf = lw_kernel_prints(lw_find_function(module, name))};
    bool uses_variables = uses_program_variables(module);
    for (unsigned i = 0; i < module->globals.count; i++) {
        const lw_global *global = module->globals.items[i];
        code.local_memory_size += global->space == LW_SPACE_LOCAL ? global->size : 0;
    }
    code.local_memory_size = lw_cl_round_up(code.local_memory_size, LW_CL_BUFFER_ALIGNMENT);
    code.executable = uses_variables ? get_shared_executable(program, error)
                                     : create_executable(program, module, error);
    if (!code.executable)
        return nullptr;
    code.module = uses_variables ? nullptr : g_steal_pointer(&module);
    return g_memdup2(&code, sizeof code);
}

const lw_cl_kernel_code *lw_cl_get_kernel_code(cl_program program, unsigned kernel, GError **error)
{
    lw_cl_kernel_code *existing = program->kernel_codes[kernel];
    if (existing)
        return existing;
    unsigned count;
    lw_cl_kernel_code *code =
        translate_kernel(program, get_kernels(program, &count)[kernel].name, error);
    if (!code)
        lw_cl_report_program_error(program, *error);
    return publish_code(&program->kernel_codes[kernel], code);
}

static cl_int get_binary_info(cl_program program, cl_program_info name, size_t capacity,
                              void *value, size_t *size)
{
    g_autoptr(GBytes) bytes = lw_cl_serialise_binary(&program->binary);
    if (!bytes)
        return CL_OUT_OF_HOST_MEMORY;
    size_t binary_size = g_bytes_get_size(bytes);
    /* `value` is an array of destination pointers, which is left unchanged. */
    void *destination = nullptr;
    if (name == CL_PROGRAM_BINARIES && value && capacity >= sizeof destination)
        memcpy(&destination, value, sizeof destination);
    if (destination && binary_size)
        memcpy(destination, g_bytes_get_data(bytes, nullptr), binary_size);
    const lw_cl_info_entry entries[] = {
        LW_CL_VALUE(CL_PROGRAM_BINARY_SIZES, size_t, binary_size),
        LW_CL_VALUE(CL_PROGRAM_BINARIES, void *, destination),
    };
    return lw_cl_get_info(entries, G_N_ELEMENTS(entries), name, capacity, value, size);
}

static cl_int get_kernel_list_info(cl_program program, cl_program_info name, size_t capacity,
                                   void *value, size_t *size)
{
    if (!program->kernel_codes)
        return CL_INVALID_PROGRAM_EXECUTABLE;
    unsigned count;
    const lw_kernel_info *kernels = get_kernels(program, &count);
    g_autoptr(GString) names = g_string_new(nullptr);
    for (unsigned i = 0; i < count; i++)
        g_string_append_printf(names, "%s%s", i ? ";" : "", kernels[i].name);
    const lw_cl_info_entry entries[] = {
        LW_CL_VALUE(CL_PROGRAM_NUM_KERNELS, size_t, count),
        LW_CL_TEXT(CL_PROGRAM_KERNEL_NAMES, names->str),
    };
    return lw_cl_get_info(entries, G_N_ELEMENTS(entries), name, capacity, value, size);
}

cl_int clGetProgramInfo(cl_program program, cl_program_info name, size_t capacity, void *value,
                        size_t *size)
{
    if (!lw_cl_is_handle(program, LW_CL_PROGRAM))
        return CL_INVALID_PROGRAM;
    [[maybe_unused]] g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&program->lock);
    if (name == CL_PROGRAM_BINARY_SIZES || name == CL_PROGRAM_BINARIES)
        return get_binary_info(program, name, capacity, value, size);
    if (name == CL_PROGRAM_NUM_KERNELS || name == CL_PROGRAM_KERNEL_NAMES)
        return get_kernel_list_info(program, name, capacity, value, size);
    size_t il_size = 0;
    const void *il = program->il ? g_bytes_get_data(program->il, &il_size) : nullptr;
    const char *source = program->source ? program->source : "";
    const lw_cl_info_entry entries[] = {
        LW_CL_VALUE(CL_PROGRAM_REFERENCE_COUNT, cl_uint, program->object.reference_count),
        LW_CL_VALUE(CL_PROGRAM_CONTEXT, cl_context, program->context),
        LW_CL_VALUE(CL_PROGRAM_NUM_DEVICES, cl_uint, 1),
        LW_CL_VALUE(CL_PROGRAM_DEVICES, cl_device_id, program->context->device),
        LW_CL_TEXT(CL_PROGRAM_SOURCE, source),
        {CL_PROGRAM_IL, il_size, il},
        LW_CL_VALUE(CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT, cl_bool, CL_FALSE),
        LW_CL_VALUE(CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT, cl_bool, CL_FALSE),
    };
    return lw_cl_get_info(entries, G_N_ELEMENTS(entries), name, capacity, value, size);
}

cl_int clGetProgramBuildInfo(cl_program program, cl_device_id device, cl_program_build_info name,
                             size_t capacity, void *value, size_t *size)
{
    if (!lw_cl_is_handle(program, LW_CL_PROGRAM))
        return CL_INVALID_PROGRAM;
    if (device != program->context->device)
        return CL_INVALID_DEVICE;
    [[maybe_unused]] g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&program->lock);
    const lw_cl_info_entry entries[] = {
        LW_CL_VALUE(CL_PROGRAM_BUILD_STATUS, cl_build_status, program->status),
        LW_CL_TEXT(CL_PROGRAM_BUILD_OPTIONS, program->options),
        LW_CL_TEXT(CL_PROGRAM_BUILD_LOG, program->log->str),
        LW_CL_VALUE(CL_PROGRAM_BINARY_TYPE, cl_program_binary_type, program->binary.type),
        LW_CL_VALUE(CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE, size_t, 0),
    };
    return lw_cl_get_info(entries, G_N_ELEMENTS(entries), name, capacity, value, size);
}
