/* `lanewise compile`: a binary or a listing for one target. */
#include "cli/cli.h"

static char *target, *product, *emit, *output;
static gboolean preprocesses_only;

static const GOptionEntry command_options[] = {
    CLI_TEXT("target", 't', &target, "T", "The target; `lanewise --help` lists them"),
    CLI_TEXT("product", 0, &product, "NAME",
             "The Intel GPU to compile for, such as kbl or adlp; implies --target"),
    CLI_TEXT("emit", 0, &emit, "binary|asm|spirv",
             "A zebin or ELF object (the default), a listing, or SPIR-V from source"),
    {"preprocess", 'E', 0, G_OPTION_ARG_NONE, &preprocesses_only,
     "Write the source after preprocessing", nullptr},
    CLI_TEXT("output", 'o', &output, "OUT", "The output file; - is standard output"),
    G_OPTION_ENTRY_NULL,
};

static bool is_listing_requested(void)
{
    return g_strcmp0(emit, "asm") == 0;
}

static bool stops_after_front_end(void)
{
    return preprocesses_only || g_strcmp0(emit, "spirv") == 0;
}

static bool check_options(const char *path, GError **error)
{
    bool writes_text = preprocesses_only || is_listing_requested();
    if (!target && !product && !stops_after_front_end())
        return cli_usage_error(error, "missing --target, such as %s", lw_target_name_at(0));
    if (emit && preprocesses_only)
        return cli_usage_error(error, "-E and --emit are mutually exclusive");
    if (emit && !g_strv_contains((const char *[]){"binary", "asm", "spirv", nullptr}, emit))
        return cli_usage_error(error, "--emit is \"%s\", expected binary, asm or spirv", emit);
    if (!writes_text && !output)
        return cli_usage_error(error, "missing -o OUT for the binary, or --emit asm for a listing");
    if (!writes_text && cli_is_terminal(output))
        return cli_usage_error(error, "-o is a terminal, expected a file or a pipe for the binary");
    if (cli_is_same_file(path, output))
        return cli_usage_error(error, "-o %s would overwrite the input", output);
    return true;
}

static bool write_bytes(GBytes *bytes, GError **error)
{
    size_t size;
    const void *data = g_bytes_get_data(bytes, &size);
    return cli_write_file(output, size ? data : "", size, error);
}

static bool write_program(const lw_program *program, GError **error)
{
    if (is_listing_requested()) {
        g_autofree char *listing = lw_program_listing(program, error);
        return listing && cli_write_file(output, listing, strlen(listing), error);
    }
    return write_bytes(lw_program_binary(program), error);
}

static bool run_compile(char **operands, GError **error)
{
    const char *path = operands[0];
    lw_options options;
    if (!check_options(path, error))
        return false;
    const char *target_name = target || !product ? target : lw_get_product_target(product, error);
    if ((product && !target_name) || !cli_get_compiler_options(target_name, &options, error))
        return false;
    options.product = product;
    if (stops_after_front_end()) {
        g_autoptr(GBytes) result = cli_translate_source(path, &options, preprocesses_only, error);
        return result && write_bytes(result, error);
    }
    g_autoptr(lw_module) module = cli_read_module(path, options.function, &options, error);
    if (!module)
        return false;
    cli_begin_phase();
    g_autoptr(lw_program) program = lw_compile(module, &options, error);
    cli_end_phase("(code generation)");
    cli_trace_program(program);
    return program && cli_show_arguments(path, nullptr, &options, error) &&
           write_program(program, error);
}

const cli_command cli_compile = {
    .name = "compile",
    .operands = "FILE --target T -o OUT",
    .summary = "Compile to a binary or a listing",
    .details = "Examples:\n"
               "  lanewise compile kernel.spv --target gen9 -o kernel.zebin\n"
               "  lanewise compile kernel.cl --product kbl -o kernel.zebin\n"
               "  lanewise compile kernel.cl -DTILE=16 --target gen9 --emit asm\n"
               "  lanewise compile kernel.cl --emit spirv -o kernel.spv\n",
    .options = {command_options, cli_input_options, cli_hardware_options, CLI_PASS_OPTIONS,
                cli_run_line_options},
    .min_operands = 1,
    .max_operands = 1,
    .run = run_compile,
};
