/* Prints the assembly that a launch file's kernels would run, for bench/code-quality.
 *
 *   listing-probe SOURCE LAUNCH.json TARGET...
 *
 * Each listing follows a line "== TARGET KERNEL LANES". No kernel is executed, so the output
 * depends on neither the host's instruction set nor its core count. */
#include "runtime/cpu/variants.h"

#include <lanewise/lanewise.h>

#include <stdio.h>

/* The runtime specialises on a scalar argument only after it has been constant for a while. */
static constexpr unsigned REPLAY_COUNT = 4;

static bool print_listing(const char *target, const char *kernel_name, unsigned lane_count,
                          char *listing)
{
    if (!listing)
        return false;
    printf("== %s %s %u\n%s", target, kernel_name, lane_count, listing);
    g_free(listing);
    return true;
}

/* Replays the launches of `kernel` through the runtime's variant selection, as if each were
 * long-running, and prints the variant of the last one. Prints nothing if there is no launch. */
static bool print_specialised_kernel(const lw_function *kernel, const lw_launch_file *file,
                                     const char *target, GError **error)
{
    lw_variant_cache *cache =
        lw_variant_cache_new(kernel, &(lw_options){.target = target}, nullptr);
    const lw_range_limits limits = {kernel->required_local_size,
                                    .max_group_size = LW_MAX_GROUP_SIZE};
    const lw_variant *variant = nullptr;
    bool succeeded = true;
    for (unsigned i = 0; succeeded && i < REPLAY_COUNT * file->launches.count; i++) {
        const lw_kernel_launch *entry = &file->launches.items[i % file->launches.count];
        if (!g_str_equal(entry->kernel, kernel->name))
            continue;
        lw_grid grid;
        succeeded = lw_resolve_range(&entry->launch.range, &limits, &grid, error) &&
                    (variant = lw_choose_variant(cache, &grid, entry->launch.arguments, error));
        lw_record_long_launch(cache);
    }
    if (succeeded && variant)
        succeeded = print_listing(target, kernel->name, variant->info.lanes,
                                  lw_x86_list_object(lw_image_get_object(variant->image), error));
    lw_variant_cache_free(cache);
    return succeeded;
}

static bool print_generic_kernel(const lw_function *kernel, const char *target, GError **error)
{
    const lw_options options = {
        .target = target, .function = kernel->name, .uses_binding_table = true};
    g_autoptr(lw_program) program = lw_compile(kernel->module, &options, error);
    unsigned kernel_count;
    return program &&
           print_listing(target, kernel->name, lw_program_kernels(program, &kernel_count)->lanes,
                         lw_program_listing(program, error));
}

static bool print_kernels(const char *source_path, const char *launch_path, char **targets,
                          GError **error)
{
    g_autofree char *source = nullptr;
    size_t source_size;
    if (!g_file_get_contents(source_path, &source, &source_size, error))
        return false;
    g_autoptr(lw_module) module = lw_read_module(source, source_size, source_path, nullptr, error);
    g_autoptr(lw_launch_file) file = module ? lw_launch_file_read(launch_path, error) : nullptr;
    if (!file)
        return false;
    for (; *targets; targets++) {
        bool is_x86 = lw_x86_get_target_level(*targets) != LW_X86_UNSUPPORTED;
        for (unsigned i = 0; i < module->functions.count; i++) {
            const lw_function *kernel = module->functions.items[i];
            if (kernel->is_kernel &&
                !(is_x86 ? print_specialised_kernel(kernel, file, *targets, error)
                         : print_generic_kernel(kernel, *targets, error)))
                return false;
        }
    }
    return true;
}

int main(int argc, char **argv)
{
    if (argc < 4) {
        fputs("usage: listing-probe SOURCE LAUNCH.json TARGET...\n", stderr);
        return 2;
    }
    g_autoptr(GError) error = nullptr;
    if (print_kernels(argv[1], argv[2], argv + 3, &error))
        return EXIT_SUCCESS;
    fprintf(stderr, "listing-probe: %s\n", error->message);
    return EXIT_FAILURE;
}
