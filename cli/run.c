/* `lanewise run`: a launch file, one launch from options, or one call of a non-kernel function. */
#include "cli/cli.h"
#include "cli/device.h"

enum {
    PRINTF_BUFFER_SIZE = 1 << 20
};

static char *target, *launch_path, *global_size, *local_size, *global_offset, **argument_options;
static char *result_type_name, *output_directory, *statistics_path, *device_name;
static gint64 step_limit;

static const GOptionEntry command_options[] = {
    CLI_TEXT("target", 't', &target, "T", "The target; the default is " LW_INTERPRETER),
    CLI_TEXT("device", 0, &device_name, "opencl",
             "Run on a GPU through Intel's OpenCL driver, which determines the target"),
    CLI_TEXT("launch", 'l', &launch_path, "FILE.json",
             "Run this launch file and check its results"),
    CLI_TEXT("global", 0, &global_size, "X[,Y[,Z]]", "The global size, in work-items"),
    CLI_TEXT("local", 0, &local_size, "X[,Y[,Z]]", "The work-group size"),
    CLI_TEXT("offset", 0, &global_offset, "X[,Y[,Z]]", "The global offset"),
    CLI_LIST("arg", 'a', &argument_options, "ARG", "The next argument; a bare ARG does the same"),
    CLI_TEXT("returns", 0, &result_type_name, "TYPE", "The type of the function's result"),
    CLI_TEXT("out", 0, &output_directory, "DIR", "Write each buffer's final bytes as DIR/NAME.bin"),
    CLI_TEXT("stats", 0, &statistics_path, "OUT.json", "Write the counters of a simulated run"),
    {"step-limit", 0, 0, G_OPTION_ARG_INT64, &step_limit,
     "Stop a simulated launch after N instructions", "N"},
    G_OPTION_ENTRY_NULL,
};

typedef struct {
    lw_launch_file *file; /* owns the buffers in all three modes */
    lw_module *module;    /* null for a binary */
    lw_executable *executable;
    cli_device *device; /* in place of the executable */
    lw_statistics statistics;
} run_state;

static void clear_run_state(run_state *state)
{
    g_clear_pointer(&state->executable, lw_executable_free);
    g_clear_pointer(&state->device, cli_close_device);
    g_clear_pointer(&state->module, lw_module_free);
    g_clear_pointer(&state->file, lw_launch_file_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(run_state, clear_run_state)

static bool check_options(char **operands, GError **error)
{
    bool has_arguments = operands[1] || argument_options;
    if ((launch_path != nullptr) + (global_size != nullptr) + cli_is_function_entry() != 1)
        return cli_usage_error(error,
                               "expected exactly one of --launch FILE.json, --global SIZE and "
                               "--function NAME");
    if (device_name && !g_str_equal(device_name, "opencl"))
        return cli_usage_error(error, "--device is \"%s\", expected opencl", device_name);
    if (device_name && (target || statistics_path || step_limit || cli_is_function_entry()))
        return cli_usage_error(error,
                               "--device excludes --target, --function, --stats and --step-limit");
    if ((local_size || global_offset) && !global_size)
        return cli_usage_error(error, "--local and --offset require --global");
    if (result_type_name && !cli_is_function_entry())
        return cli_usage_error(error, "--returns requires --function");
    if (launch_path && (has_arguments || cli_get_entry_name()))
        return cli_usage_error(
            error, "--launch excludes --kernel and arguments, which the launch file specifies");
    if (launch_path && g_str_equal(launch_path, "-") && g_str_equal(operands[0], "-"))
        return cli_usage_error(error, "only one of FILE and --launch can be standard input");
    if (operands[1] && argument_options)
        return cli_usage_error(error, "--arg cannot be mixed with bare arguments");
    if (cli_is_same_file(statistics_path, operands[0]) ||
        cli_is_same_file(statistics_path, launch_path))
        return cli_usage_error(error, "--stats %s would overwrite an input", statistics_path);
    return step_limit >= 0 ||
           cli_usage_error(error,
                           "--step-limit is %" G_GINT64_FORMAT ", expected a non-negative number",
                           step_limit);
}

static bool load_device_program(run_state *state, const char *path, const char *entry,
                                GError **error)
{
    GBytes *bytes = cli_read_file(path, error);
    if (!bytes || !(state->device = cli_open_device(error)))
        return false;
    if (lw_is_binary(g_bytes_get_data(bytes, nullptr), g_bytes_get_size(bytes)))
        return cli_load_device_program(state->device, bytes, error);

    const char *product = cli_get_device_product(state->device);
    lw_options options;
    if (!cli_get_compiler_options(lw_get_product_target(product, nullptr), &options, error) ||
        !(state->module = cli_read_module(path, entry, &options, error)) ||
        !cli_show_arguments(path, nullptr, &options, error))
        return false;
    options.function = entry;
    options.product = product;
    options.uses_portable_printf = true;
    g_autoptr(lw_program) program = lw_compile(state->module, &options, error);
    return program && cli_load_device_program(state->device, lw_program_binary(program), error);
}

static bool load_program(run_state *state, const char *path, const char *entry, GError **error)
{
    if (device_name)
        return load_device_program(state, path, entry, error);
    lw_options options;
    if (!cli_get_compiler_options(target ? target : LW_INTERPRETER, &options, error))
        return false;
    GBytes *bytes = cli_read_file(path, error);
    if (!bytes)
        return false;
    if (lw_is_binary(g_bytes_get_data(bytes, nullptr), g_bytes_get_size(bytes))) {
        state->executable = lw_executable_from_binary(bytes, target, error);
        g_prefix_error(error, "%s: ", cli_get_display_name(path));
    } else if ((state->module = cli_read_module(path, entry, &options, error)) &&
               cli_show_arguments(path, nullptr, &options, error)) {
        state->executable = lw_executable_from_module(state->module, &options, error);
    }
    return state->executable != nullptr;
}

static bool uses_printf(const lw_function *function)
{
    return function && function->is_kernel && lw_kernel_prints(function);
}

static bool launch_with_progress(run_state *state, const char *kernel, const lw_launch *launch,
                                 GError **error)
{
    if (state->device)
        return cli_launch_on_device(state->device, kernel, launch, error);
    cli_start_progress(kernel, &state->statistics);
    cli_set_checked_launch(kernel, launch);
    bool has_run =
        lw_executable_launch(state->executable, kernel, launch, &state->statistics, error);
    cli_set_checked_launch(nullptr, nullptr);
    cli_stop_progress();
    return has_run;
}

static bool call_with_progress(run_state *state, const char *name, const lw_call *call,
                               GError **error)
{
    cli_start_progress(name, &state->statistics);
    lw_launch launch = {.arguments = call->arguments,
                        .argument_count = call->argument_count,
                        .step_limit = call->step_limit};
    cli_set_checked_launch(name, &launch);
    bool has_run = lw_executable_call(state->executable, name, call, &state->statistics, error);
    cli_set_checked_launch(nullptr, nullptr);
    cli_stop_progress();
    return has_run;
}

/* A kernel that calls printf takes one more buffer, last. */
static bool launch_kernel(const char *kernel, const lw_launch *original, void *data, GError **error)
{
    run_state *state = data;
    lw_launch launch = *original;
    launch.step_limit = step_limit;
    if (!state->module || !uses_printf(lw_find_function(state->module, kernel)))
        return launch_with_progress(state, kernel, &launch, error);

    g_autofree void *printf_buffer = g_malloc0(PRINTF_BUFFER_SIZE);
    lw_printf_prepare(printf_buffer, PRINTF_BUFFER_SIZE);
    g_autofree lw_argument *arguments = g_new(lw_argument, original->argument_count + 1);
    for (unsigned i = 0; i < original->argument_count; i++)
        arguments[i] = original->arguments[i];
    arguments[launch.argument_count++] =
        (lw_argument){LW_ARGUMENT_BUFFER, printf_buffer, PRINTF_BUFFER_SIZE};
    launch.arguments = arguments;
    bool has_run = launch_with_progress(state, kernel, &launch, error);
    g_autoptr(GString) text = g_string_new(nullptr);
    lw_printf_format(printf_buffer, PRINTF_BUFFER_SIZE, text);
    fwrite(text->str, 1, text->len, stdout);
    return has_run;
}

static void print_numbers(const lw_number_type *type, const uint8_t *bytes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        printf("%s%s", i ? " " : "", lw_format_number(type, bytes + i * type->size).text);
    putchar('\n');
}

/* Does nothing if --out writes the buffers to files. */
static void print_buffers(const lw_launch_file *file)
{
    for (unsigned i = 0; !output_directory && i < file->buffers.count; i++) {
        const lw_launch_buffer *buffer = &file->buffers.items[i];
        printf("%s: ", buffer->name);
        print_numbers(buffer->type, buffer->data, buffer->count);
    }
}

/* Returns the kernel that all launches use, or null if they differ. No other needs translating. */
static const char *find_only_kernel(const lw_launch_file *file)
{
    const char *kernel = file->launches.items[0].kernel;
    for (unsigned i = 1; i < file->launches.count; i++)
        if (!g_str_equal(file->launches.items[i].kernel, kernel))
            return nullptr;
    return kernel;
}

static bool run_launch_file(run_state *state, const char *path, GError **error)
{
    GBytes *json = cli_read_file(launch_path, error);
    if (!json)
        return false;
    size_t size = g_bytes_get_size(json);
    state->file = lw_launch_file_parse(cli_get_display_name(launch_path),
                                       size ? g_bytes_get_data(json, nullptr) : "", size, error);
    return state->file && load_program(state, path, find_only_kernel(state->file), error) &&
           lw_launch_file_run(state->file, launch_kernel, state, error);
}

static bool parse_sizes(const char *option_name, const char *text, lw_range *range, uint64_t *sizes,
                        GError **error)
{
    if (!text)
        return true;
    g_auto(GStrv) parts = g_strsplit_set(text, ",x", -1);
    unsigned count = g_strv_length(parts);
    if (count < 1 || count > LW_DIMENSIONS)
        return cli_usage_error(error, "%s has %u sizes, expected 1 to 3, as in 64,8", option_name,
                               count);
    if (range->dimensions && count != range->dimensions)
        return cli_usage_error(error, "%s has %u sizes, expected %u as for --global", option_name,
                               count, range->dimensions);
    range->dimensions = count;
    for (unsigned i = 0; i < count; i++)
        if (!g_ascii_string_to_unsigned(parts[i], 10, 0, UINT64_MAX, &sizes[i], nullptr))
            return cli_usage_error(error, "%s has the size \"%s\", expected a non-negative integer",
                                   option_name, parts[i]);
    return true;
}

/* Returns the value of --kernel, or else the name of the module's only kernel. */
static const char *select_kernel(const lw_module *module, GError **error)
{
    if (cli_get_entry_name())
        return cli_get_entry_name();
    g_autoptr(GString) names = g_string_new(nullptr);
    const char *last = nullptr;
    unsigned count = 0;
    for (unsigned i = 0; module && i < module->functions.count; i++) {
        if (module->functions.items[i]->is_kernel) {
            last = module->functions.items[i]->name;
            g_string_append_printf(names, "%s%s", count++ ? ", " : ": ", last);
        }
    }
    if (count == 1)
        return last;
    if (module && count == 0)
        lw_fail(error, LW_ERROR_INVALID, "%s has no kernel; --function calls a non-kernel function",
                module->source_name);
    else
        (void)cli_usage_error(error, "select a kernel with --kernel%s", names->str);
    return nullptr;
}

static const lw_function *find_function(const run_state *state, const char *name)
{
    return state->module ? lw_find_function(state->module, name) : nullptr;
}

static const lw_argument *parse_arguments(run_state *state, const char *name, char **words,
                                          GError **error)
{
    const lw_function *function = find_function(state, name);
    unsigned argument_count = g_strv_length(words);
    unsigned expected_count =
        function ? function->parameters.count - uses_printf(function) : argument_count;
    if (argument_count != expected_count) {
        lw_fail_at(error, LW_ERROR_INVALID, function, nullptr, "%s takes %u argument%s, not %u",
                   name, expected_count, expected_count == 1 ? "" : "s", argument_count);
        return nullptr;
    }
    state->file = lw_launch_file_new(name);
    const lw_argument *arguments = cli_parse_arguments(state->file, words, function, error);
    lw_launch_file_reset(state->file);
    return arguments;
}

static bool run_from_options(run_state *state, const char *path, char **words, GError **error)
{
    lw_launch launch = {.argument_count = g_strv_length(words)};
    lw_range *range = &launch.range;
    if (!parse_sizes("--global", global_size, range, range->global_size, error) ||
        !parse_sizes("--local", local_size, range, range->local_size, error) ||
        !parse_sizes("--offset", global_offset, range, range->global_offset, error) ||
        !load_program(state, path, cli_get_entry_name(), error))
        return false;
    const char *kernel = select_kernel(state->module, error);
    launch.arguments = kernel ? parse_arguments(state, kernel, words, error) : nullptr;
    if (!launch.arguments || !launch_kernel(kernel, &launch, state, error))
        return false;
    print_buffers(state->file);
    return true;
}

/* `printed_type` is null for a pointer and for void. */
static bool select_result_type(const lw_function *function, lw_type *type,
                               const lw_number_type **printed_type, GError **error)
{
    *type = function ? function->return_type : LW_I32;
    *printed_type = lw_number_type_of(lw_element_type(*type));
    if (!result_type_name)
        return true;
    const lw_number_type *requested_type = nullptr;
    if (!g_str_equal(result_type_name, "void") &&
        !(requested_type = lw_find_number_type(result_type_name, error)))
        return false;
    if (function && requested_type &&
        (!*printed_type || requested_type->size != (*printed_type)->size))
        return cli_usage_error(error, "--returns %s does not have the size of %s", result_type_name,
                               lw_type_name(*type).text);
    if (!function)
        *type = requested_type ? requested_type->type : LW_VOID;
    *printed_type = requested_type;
    return true;
}

static bool run_function(run_state *state, const char *path, char **words, GError **error)
{
    const char *name = cli_get_entry_name();
    uint64_t result[LW_MAX_ELEMENTS] = {};
    lw_call call = {
        .argument_count = g_strv_length(words), .result = result, .step_limit = step_limit};
    const lw_number_type *printed_type = nullptr;
    if (!load_program(state, path, name, error) ||
        !select_result_type(find_function(state, name), &call.result_type, &printed_type, error) ||
        !(call.arguments = parse_arguments(state, name, words, error)) ||
        !call_with_progress(state, name, &call, error))
        return false;
    if (printed_type)
        print_numbers(printed_type, call.result, lw_element_count(call.result_type));
    else if (lw_is_pointer(call.result_type))
        printf("0x%" G_GINT64_MODIFIER "x\n", result[0]);
    print_buffers(state->file);
    return true;
}

static bool write_statistics(const lw_statistics *statistics, GError **error)
{
    g_autofree char *json = g_strdup_printf(
        "{\n  \"executed_instructions\": %" G_GUINT64_FORMAT
        ",\n  \"executed_sends\": %" G_GUINT64_FORMAT ",\n  \"modelled_cycles\": %" G_GUINT64_FORMAT
        "\n}\n",
        statistics->executed_instructions, statistics->executed_sends, statistics->modelled_cycles);
    return cli_write_file(statistics_path, json, strlen(json), error);
}

/* On standard error, which leaves standard output to the kernel and to `--stats -`. */
static void report_success(const lw_launch_file *file)
{
    g_autoptr(GString) checked_names = g_string_new(nullptr);
    for (unsigned i = 0; i < file->buffers.count; i++)
        if (file->buffers.items[i].expected)
            g_string_append_printf(checked_names, "%s%s", checked_names->len ? ", " : "",
                                   file->buffers.items[i].name);
    if (checked_names->len)
        fprintf(stderr, "%s: correct results in %s\n", file->path, checked_names->str);
    else
        fprintf(stderr, "%s: ran, with no expected results to check\n", file->path);
}

static bool run_program(char **operands, GError **error)
{
    if (!check_options(operands, error))
        return false;
    g_auto(run_state) state = {};
    char **words = argument_options ? argument_options : operands + 1;
    bool has_run = launch_path   ? run_launch_file(&state, operands[0], error)
                   : global_size ? run_from_options(&state, operands[0], words, error)
                                 : run_function(&state, operands[0], words, error);

    /* Incorrect results are written too, for inspection. */
    if (!has_run ||
        (output_directory && !lw_launch_file_write_buffers(state.file, output_directory, error)) ||
        (statistics_path && !write_statistics(&state.statistics, error)) ||
        !lw_launch_file_check(state.file, error))
        return false;
    if (launch_path)
        report_success(state.file);
    return true;
}

const cli_command cli_run = {
    .name = "run",
    .operands = "FILE [ARG...]",
    .summary = "Run kernels or call a function",
    .details = "FILE may also be a binary from any compiler. An ARG is one of:\n"
               "  3  -2.5  1,2,3,4     a number or a vector, of the parameter's type\n"
               "  int=1..16            numbers of a given type, such as a structure's members\n"
               "  float[64]            a buffer of zeroes\n"
               "  float[64]=1,2        a buffer in which these numbers repeat\n"
               "  float[]=1..64        a buffer of exactly these numbers\n"
               "  local[256]           256 bytes of local memory\n"
               "  null                 a null pointer\n"
               "\n"
               "Examples:\n"
               "  lanewise run saxpy.cl --target gen9 --launch launch.json --stats stats.json\n"
               "  lanewise run saxpy.cl --global 16 -a 16 -a 2.5 -a 'float[]=1..16' -a "
               "'float[16]'\n"
               "  lanewise run maths.kir --function power -3 5\n",
    .options = {command_options, cli_input_options, cli_hardware_options, CLI_PASS_OPTIONS},
    .min_operands = 1,
    .max_operands = UINT_MAX,
    .run = run_program,
};
