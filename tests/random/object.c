#include "tests/random/object.h"

#include "ir/bits.h"
#include "ir/range.h"

#include <string.h>

/* Allocates the local arguments from offset `scratch_size`, and advances it past them. */
static uint8_t *pack_arguments(const lw_compiled_kernel *kernel, const lw_launch *launch,
                               uint64_t *scratch_size)
{
    uint8_t *argument_buffer = g_malloc0(kernel->block_size);
    for (unsigned i = 0; i < launch->argument_count; i++) {
        const lw_argument *argument = &launch->arguments[i];
        uint64_t slot_value = (uintptr_t)argument->data;
        if (argument->kind == LW_ARGUMENT_LOCAL) {
            slot_value = lw_align_up(*scratch_size, LW_CPU_SCRATCH_ALIGNMENT);
            *scratch_size = slot_value + argument->size;
        }
        bool is_value = argument->kind == LW_ARGUMENT_VALUE;
        memcpy(argument_buffer + kernel->places[i].offset, is_value ? argument->data : &slot_value,
               MIN(kernel->places[i].size, is_value ? argument->size : sizeof slot_value));
    }
    return argument_buffer;
}

static void run_groups(const lw_image *image, const lw_compiled_kernel *kernel,
                       const lw_launch *launch, const lw_grid *grid)
{
    lw_cpu_group group = {.dimensions = grid->dimensions};
    for (unsigned i = 0; i < LW_DIMENSIONS; i++) {
        group.group_count[i] = grid->group_count[i];
        group.local_size[i] = grid->local_size[i];
        group.global_size[i] = grid->global_size[i];
        group.global_offset[i] = grid->global_offset[i];
    }
    g_autofree char *info_name = g_strconcat(kernel->name, "_info", nullptr);
    uint64_t size = lw_cpu_scratch_size(lw_image_symbol(image, info_name), group.local_size);
    g_autofree uint8_t *arguments = pack_arguments(kernel, launch, &size);
    void *scratch = g_aligned_alloc(1, size, LW_CPU_SCRATCH_ALIGNMENT);
    lw_cpu_kernel *entry = (lw_cpu_kernel *)lw_image_symbol(image, kernel->name);
    for (uint64_t i = 0; i < grid->groups; i++) {
        lw_delinearise_index(i, grid->group_count, group.group_id);
        entry(arguments, &group, scratch);
    }
    g_aligned_free(scratch);
}

bool lw_launch_from_object(const lw_module *module, const lw_options *options,
                           const lw_launch *launch, GError **error)
{
    g_autoptr(lw_program) program = lw_compile(module, options, error);
    g_autoptr(lw_image) image = program ? lw_image_from_program(program, error) : nullptr;
    if (!image)
        return false;
    unsigned count = 0;
    const lw_compiled_kernel *kernel = lw_program_kernels(program, &count);
    const lw_range_limits limits = {kernel->required_local_size, LW_MAX_GROUP_SIZE, 0};
    lw_grid grid;
    if (!lw_resolve_range(&launch->range, &limits, &grid, error))
        return false;
    run_groups(image, kernel, launch, &grid);
    return true;
}
