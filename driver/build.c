/* clBuildProgram, clCompileProgram and clLinkProgram. All three are synchronous. */
#include "driver/options.h"
#include "driver/program.h"

typedef void(CL_CALLBACK *build_callback)(cl_program, void *);

/* The state of one call. Meanwhile the program has the status CL_BUILD_IN_PROGRESS, and is not
 * locked. */
typedef struct {
    cl_program program;
    GStrv options;
    GBytes *il;
    lw_cl_binary binary;
    GString *log;
    GError *error;
} build_state;

static cl_int check_build_arguments(cl_uint count, const cl_device_id *devices,
                                    build_callback notify, const void *data)
{
    return data && !notify ? CL_INVALID_VALUE : lw_cl_check_devices(count, devices);
}

static bool begin_build(build_state *self, cl_program program, const char *options)
{
    [[maybe_unused]] g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&program->lock);
    if (program->status == CL_BUILD_IN_PROGRESS || program->kernel_object_count)
        return false;
    program->status = CL_BUILD_IN_PROGRESS;
    g_free(program->options);
    program->options = g_strdup(options ? options : "");
    *self = (build_state){program, .log = g_string_new(nullptr)};
    self->options = lw_cl_split_options(program->options, &self->error);
    self->il = program->specialised_il ? g_bytes_ref(program->specialised_il) : nullptr;
    return true;
}

/* A program created from SPIR-V or a binary keeps its modules even if the build fails. */
static void install_binary(build_state *self, cl_program_binary_type type)
{
    cl_program program = self->program;
    lw_cl_free_kernel_codes(program);
    if (self->binary.spirv || program->source) {
        lw_cl_clear_binary(&program->binary);
        program->binary = self->binary;
        self->binary = (lw_cl_binary){};
    }
    if (!self->error && type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE)
        lw_spirv_check_imports(program->binary.spirv, &self->error);
    if (self->error)
        return;
    program->binary.type = type;
    program->binary.flushes_denormals =
        g_strv_contains((const char *const *)self->options, "-cl-denorms-are-zero");
    if (type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE) {
        unsigned count;
        lw_spirv_kernels(program->binary.spirv, &count);
        program->kernel_codes = g_malloc0_n(count + 1, sizeof *program->kernel_codes);
    }
}

/* Returns CL_SUCCESS, CL_OUT_OF_HOST_MEMORY or `failure_status`. */
static cl_int finish_build(build_state *self, cl_program_binary_type type, cl_int failure_status,
                           build_callback notify, void *data)
{
    cl_program program = self->program;
    g_mutex_lock(&program->lock);
    install_binary(self, type);
    cl_int status = self->error ? lw_cl_get_error_status(self->error, failure_status) : CL_SUCCESS;
    if (self->error && !strstr(self->log->str, self->error->message))
        g_string_append_printf(self->log, "%s\n", self->error->message);
    g_string_assign(program->log, self->log->str);
    program->status = status ? CL_BUILD_ERROR : CL_BUILD_SUCCESS;
    g_mutex_unlock(&program->lock);

    g_strfreev(self->options);
    g_bytes_unref(self->il);
    lw_cl_clear_binary(&self->binary);
    g_string_free(self->log, true);
    g_clear_error(&self->error);
    if (notify)
        notify(program, data);
    return status;
}

/* Returns whether the options are valid. */
static bool compile_program(build_state *self, lw_read_options read_options)
{
    const char *const *options = (const char *const *)self->options;
    const char *source = self->program->source;
    if (!options || !lw_check_build_options(options, &self->error))
        return false;
    read_options.build_options = options;
    read_options.without_doubles = !self->program->context->device->has_doubles;
    read_options.log = self->log;
    if (source)
        self->il = lw_compile_opencl(source, strlen(source), nullptr, &read_options, &self->error);
    if (self->il) {
        self->binary.has_argument_info = source && g_strv_contains(options, "-cl-kernel-arg-info");
        lw_cl_add_module(&self->binary, self->il);
        lw_cl_index_binary(&self->binary, &self->error);
    }
    return true;
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices,
                      const char *options, build_callback notify, void *data)
{
    if (!lw_cl_is_handle(program, LW_CL_PROGRAM))
        return CL_INVALID_PROGRAM;
    cl_int error_status = check_build_arguments(count, devices, notify, data);
    if (error_status || program->is_linked)
        return error_status ? error_status : CL_INVALID_OPERATION;
    build_state self;
    if (!begin_build(&self, program, options))
        return CL_INVALID_OPERATION;
    error_status = compile_program(&self, (lw_read_options){.is_whole_program = true})
                       ? CL_BUILD_PROGRAM_FAILURE
                       : CL_INVALID_BUILD_OPTIONS;
    return finish_build(&self, CL_PROGRAM_BINARY_TYPE_EXECUTABLE, error_status, notify, data);
}

cl_int clCompileProgram(cl_program program, cl_uint count, const cl_device_id *devices,
                        const char *options, cl_uint header_count,
                        const cl_program *header_programs, const char **header_names,
                        build_callback notify, void *data)
{
    if (!lw_cl_is_handle(program, LW_CL_PROGRAM))
        return CL_INVALID_PROGRAM;
    if (!header_count != !header_programs || !header_count != !header_names)
        return CL_INVALID_VALUE;
    cl_int error_status = check_build_arguments(count, devices, notify, data);
    if (error_status || program->is_linked)
        return error_status ? error_status : CL_INVALID_OPERATION;
    g_autofree lw_header *headers = g_new(lw_header, header_count);
    for (cl_uint i = 0; i < header_count; i++) {
        if (!lw_cl_is_handle(header_programs[i], LW_CL_PROGRAM) || !header_programs[i]->source)
            return CL_INVALID_PROGRAM;
        if (!header_names[i])
            return CL_INVALID_VALUE;
        headers[i] = (lw_header){header_names[i], header_programs[i]->source};
    }
    build_state self;
    if ((!program->source && !program->il) || !begin_build(&self, program, options))
        return CL_INVALID_OPERATION;
    error_status =
        compile_program(&self, (lw_read_options){.headers = headers, .header_count = header_count})
            ? CL_COMPILE_PROGRAM_FAILURE
            : CL_INVALID_COMPILER_OPTIONS;
    return finish_build(&self, CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT, error_status, notify, data);
}

/* Returns the requested binary type, or CL_PROGRAM_BINARY_TYPE_NONE if an option is invalid. */
static cl_program_binary_type parse_link_options(const char *text)
{
    static const char *const maths_options[] = {
        "-cl-denorms-are-zero",
        "-cl-no-signed-zeros",
        "-cl-unsafe-math-optimizations",
        "-cl-finite-math-only",
        "-cl-fast-relaxed-math",
        "-cl-no-subgroup-ifp",
        nullptr,
    };
    g_auto(GStrv) options = lw_cl_split_options(text ? text : "", nullptr);
    if (!options)
        return CL_PROGRAM_BINARY_TYPE_NONE;
    bool is_library = g_strv_contains((const char *const *)options, "-create-library");
    for (char **option = options; *option; option++)
        if (!g_strv_contains(maths_options, *option) && !g_str_equal(*option, "-create-library") &&
            !(is_library && g_str_equal(*option, "-enable-link-options")))
            return CL_PROGRAM_BINARY_TYPE_NONE;
    return is_library ? CL_PROGRAM_BINARY_TYPE_LIBRARY : CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
}

static cl_int add_link_input(lw_cl_binary *binary, cl_program input)
{
    if (!lw_cl_is_handle(input, LW_CL_PROGRAM))
        return CL_INVALID_PROGRAM;
    [[maybe_unused]] g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&input->lock);
    cl_program_binary_type type = input->binary.type;
    if (input->status == CL_BUILD_IN_PROGRESS ||
        (type != CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT && type != CL_PROGRAM_BINARY_TYPE_LIBRARY))
        return CL_INVALID_OPERATION;
    binary->has_argument_info &= input->binary.has_argument_info;
    for (unsigned i = 0; i < input->binary.modules->len; i++)
        lw_cl_add_module(binary, input->binary.modules->pdata[i]);
    return CL_SUCCESS;
}

cl_program clLinkProgram(cl_context context, cl_uint count, const cl_device_id *devices,
                         const char *options, cl_uint input_count, const cl_program *inputs,
                         build_callback notify, void *data, cl_int *status)
{
    if (!lw_cl_is_handle(context, LW_CL_CONTEXT))
        return lw_cl_return_error(CL_INVALID_CONTEXT, status);
    cl_int error_status = input_count && inputs
                              ? check_build_arguments(count, devices, notify, data)
                              : CL_INVALID_VALUE;
    cl_program_binary_type type = parse_link_options(options);
    if (!error_status && type == CL_PROGRAM_BINARY_TYPE_NONE)
        error_status = CL_INVALID_LINKER_OPTIONS;
    g_auto(lw_cl_binary) linked = {.has_argument_info = true};
    for (cl_uint i = 0; i < input_count && !error_status; i++)
        error_status = add_link_input(&linked, inputs[i]);
    if (error_status)
        return lw_cl_return_error(error_status, status);

    cl_program program = lw_cl_create_program(context);
    program->is_linked = true;
    build_state self;
    begin_build(&self, program, options);
    self.binary = linked;
    linked.modules = nullptr;
    lw_cl_index_binary(&self.binary, &self.error);
    /* A failed link also returns a program, so that its log can be read. */
    lw_cl_return_error(finish_build(&self, type, CL_LINK_PROGRAM_FAILURE, notify, data), status);
    return program;
}
