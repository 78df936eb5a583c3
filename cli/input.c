/* The input options, and reading a module with them. */
#include "cli/cli.h"

static char *kernel, *function, *format, **definitions, **include_directories, **build_options;

const GOptionEntry cli_input_options[] = {
    CLI_TEXT("kernel", 'k', &kernel, "NAME", "Process only this kernel"),
    CLI_TEXT("function", 'f', &function, "NAME", "Process only this non-kernel function"),
    CLI_TEXT("format", 0, &format, "kir|spv|cl|c",
             "The format of FILE; the default follows its extension"),
    CLI_LIST("define", 'D', &definitions, "NAME[=VALUE]", "Define a macro for OpenCL C"),
    CLI_LIST("include", 'I', &include_directories, "DIR",
             "Add a directory to the OpenCL C include path"),
    CLI_LIST("build-option", 0, &build_options, "OPTION",
             "An OpenCL build option, such as -cl-mad-enable"),
    G_OPTION_ENTRY_NULL,
};

const char *cli_get_entry_name(void)
{
    return function ? function : kernel;
}

bool cli_is_function_entry(void)
{
    return function != nullptr;
}

static bool select_format(const char *path, GBytes *bytes, lw_format *selected_format,
                          GError **error)
{
    static const char *const names[] = {[LW_FORMAT_KIR] = "kir",
                                        [LW_FORMAT_SPIRV] = "spv",
                                        [LW_FORMAT_OPENCL] = "cl",
                                        [LW_FORMAT_C] = "c"};
    if (!format) {
        /* Text in a pipe has no extension, and is most often the output of `opt`. */
        size_t size = 0;
        const void *data = g_bytes_get_data(bytes, &size);
        bool is_text = size == 0 || !memchr(data, '\0', size);
        bool is_pipe = g_str_equal(path, "-") || g_str_has_prefix(path, "/dev/");
        *selected_format = is_text && is_pipe ? LW_FORMAT_KIR : LW_FORMAT_DETECT;
        return true;
    }
    for (*selected_format = LW_FORMAT_KIR; *selected_format < G_N_ELEMENTS(names);
         ++*selected_format)
        if (g_str_equal(format, names[*selected_format]))
            return true;
    return cli_usage_error(error, "--format is \"%s\", expected kir, spv, cl or c", format);
}

static void add_build_options(GStrvBuilder *builder, const char *flag, char **values)
{
    for (; values && *values; values++) {
        if (flag)
            g_strv_builder_add(builder, flag);
        g_strv_builder_add(builder, *values);
    }
}

/* A file, and the options to read it with. */
typedef struct {
    const void *bytes;
    size_t size;
    const char *name;
    lw_read_options options;
} input_file;

static void clear_input(input_file *input)
{
    g_strfreev((GStrv)input->options.build_options);
    if (input->options.log)
        g_string_free(input->options.log, true);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(input_file, clear_input)

static bool open_input(input_file *input, const char *path, const char *entry,
                       const lw_options *target, GError **error)
{
    GBytes *bytes = cli_read_file(path, error);
    if (!bytes)
        return false;
    const void *data = g_bytes_get_data(bytes, &input->size);
    input->name = cli_get_display_name(path);
    if (kernel && function)
        return cli_usage_error(error, "--kernel and --function are mutually exclusive");
    if (lw_is_binary(data, input->size))
        return lw_fail(error, LW_ERROR_INVALID,
                       "%s is machine code, which only `lanewise run` accepts", input->name);
    input->size = lw_golden_input_length(data, input->size);
    input->bytes = input->size ? data : "";

    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    add_build_options(builder, "-D", definitions);
    add_build_options(builder, "-I", include_directories);
    add_build_options(builder, nullptr, build_options);
    input->options =
        (lw_read_options){.entry = entry,
                          .build_options = (const char *const *)g_strv_builder_end(builder),
                          .log = g_string_new(nullptr)};
    lw_capabilities capabilities;
    if (!select_format(path, bytes, &input->options.format, error) ||
        !cli_get_capabilities(target, &capabilities, error))
        return false;
    input->options.pointer_bits = capabilities.has_32_bit_pointers ? 32 : 64;
    input->options.without_doubles = !lw_supports_doubles(&capabilities);
    return true;
}

lw_module *cli_read_module(const char *path, const char *entry, const lw_options *target,
                           GError **error)
{
    g_auto(input_file) input = {};
    if (!open_input(&input, path, entry, target, error))
        return nullptr;
    cli_trace_source(path);
    cli_begin_phase();
    g_autoptr(lw_module) module =
        lw_read_module(input.bytes, input.size, input.name, &input.options, error);
    cli_end_phase("(reading)");
    if (!module || !cli_check_reproducer_path(path, error) ||
        !cli_select_runs(cli_find_input_file(input.name), module, error))
        return nullptr;
    fputs(input.options.log->str, stderr);
    return g_steal_pointer(&module);
}

GBytes *cli_translate_source(const char *path, const lw_options *target, bool preprocesses_only,
                             GError **error)
{
    g_auto(input_file) input = {};
    if (!open_input(&input, path, cli_get_entry_name(), target, error))
        return nullptr;
    lw_format *selected = &input.options.format;
    *selected = *selected ? *selected : lw_detect_format(input.bytes, input.size, input.name);
    if (*selected != LW_FORMAT_OPENCL && *selected != LW_FORMAT_C) {
        (void)cli_usage_error(error, "%s is not source code; expected .cl, .c or --format cl|c",
                              input.name);
        return nullptr;
    }
    GBytes *result = (preprocesses_only ? lw_preprocess_source : lw_compile_opencl)(
        input.bytes, input.size, input.name, &input.options, error);
    if (result)
        fputs(input.options.log->str, stderr);
    return result;
}
