/* What a GPU driver does with Lanewise: compile a program, load it, and prepare a dispatch of each
 * kernel. Host memory and invented addresses stand for the GPU's.
 *
 *   embed_in_driver FILE TARGET
 */
#include <lanewise/lanewise.h>

#include <stdio.h>

static lw_program *compile_file(const char *path, const char *target, GError **error)
{
    g_autofree char *bytes = nullptr;
    size_t size = 0;
    if (!g_file_get_contents(path, &bytes, &size, error))
        return nullptr;
    g_autoptr(lw_module) module = lw_read_module(bytes, size, path, nullptr, error);
    lw_options options = {
        .target = target, .uses_binding_table = true, .uses_portable_printf = true};
    return module ? lw_compile(module, &options, error) : nullptr;
}

static void print_field(const lw_argument_place *field, unsigned index)
{
    printf("  bytes %2u to %2u: ", field->offset, field->offset + field->size - 1);
    if (field->kind == LW_PLACE_QUERY)
        printf("%s %u\n", lw_opcodes[field->query].name, field->dimension);
    else if (field->kind == LW_PLACE_POINTER)
        printf("argument %u, a %s pointer\n", index, lw_space_name(field->space));
    else
        printf("argument %u, by value\n", index);
}

static void print_kernel(const lw_compiled_kernel *kernel)
{
    printf("%s: SIMD%u, %u bytes of code\n", kernel->name, kernel->lanes, kernel->code_size);
    printf("  stack %u, spills %u, local memory %u\n", kernel->stack_size, kernel->spill_size,
           kernel->local_size);
    for (unsigned i = 0; i < kernel->place_count; i++)
        print_field(&kernel->places[i], i);
}

static const lw_zebin_addresses addresses = {.sections = {0x100000, 0x200000, 0x300000}};

static void load_data(const lw_zebin *zebin)
{
    for (lw_zebin_data_kind kind = 0; kind < LW_ZEBIN_DATA_KIND_COUNT; kind++) {
        g_autofree void *section = g_malloc(lw_zebin_get_data_size(zebin, kind));
        lw_zebin_load_data(zebin, kind, &addresses, section);
    }
}

/* A driver takes these from clSetKernelArg. Here each value is zero, and each buffer has 4 KiB. */
static lw_zebin_argument make_argument(const lw_argument_place *field, unsigned index)
{
    static const uint8_t zeroes[2048];
    if (field->kind != LW_PLACE_POINTER)
        return (lw_zebin_argument){LW_ARGUMENT_VALUE, field->size, .data = zeroes};
    if (field->space == LW_SPACE_LOCAL)
        return (lw_zebin_argument){LW_ARGUMENT_LOCAL, .size = 4096};
    return (lw_zebin_argument){LW_ARGUMENT_BUFFER, 4096, .address = 0x400000 + 4096 * index};
}

static bool dispatch_kernel(const lw_zebin *zebin, const lw_compiled_kernel *compiled,
                            GError **error)
{
    const lw_zebin_kernel *kernel = lw_zebin_find_kernel(zebin, compiled->name, error);
    g_autofree void *code = g_malloc(lw_zebin_get_code_size(kernel));
    lw_zebin_load_code(zebin, kernel, &addresses, code);

    g_autofree lw_zebin_argument *arguments = g_new(lw_zebin_argument, compiled->argument_count);
    for (unsigned i = 0; i < compiled->argument_count; i++)
        arguments[i] = make_argument(&compiled->places[i], i);
    lw_zebin_launch launch = {.range = {LW_DIMENSIONS, .global_size = {1024, 1, 1}},
                              .arguments = arguments,
                              .argument_count = compiled->argument_count};
    for (unsigned i = 0; compiled->required_local_size[0] && i < LW_DIMENSIONS; i++)
        launch.range.global_size[i] = compiled->required_local_size[i];

    lw_zebin_dispatch dispatch;
    if (!lw_zebin_prepare_dispatch(kernel, &launch, &dispatch, error))
        return false;
    g_autofree void *payload = g_malloc(dispatch.payload_size);
    lw_zebin_fill_payload(&dispatch, payload);
    g_autofree lw_zebin_surface *surfaces = g_new(lw_zebin_surface, dispatch.surface_count);
    lw_zebin_fill_binding_table(&dispatch, surfaces);

    printf("  %u groups of %u threads, %u bytes of payload, %u surfaces\n", dispatch.group_count[0],
           dispatch.thread_count, dispatch.payload_size, dispatch.surface_count);
    return true;
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("usage: embed_in_driver FILE TARGET\n", stderr);
        return 2;
    }
    g_autoptr(GError) error = nullptr;
    g_autoptr(lw_program) program = compile_file(argv[1], argv[2], &error);
    if (!program) {
        fprintf(stderr, "%s\n", error->message);
        return 1;
    }
    unsigned kernel_count = 0;
    const lw_compiled_kernel *kernels = lw_program_kernels(program, &kernel_count);
    const lw_zebin *zebin = lw_program_get_zebin(program);
    if (zebin)
        load_data(zebin);
    for (unsigned i = 0; i < kernel_count; i++) {
        print_kernel(&kernels[i]);
        if (zebin && !dispatch_kernel(zebin, &kernels[i], &error)) {
            fprintf(stderr, "%s\n", error->message);
            return 1;
        }
    }
    return 0;
}
