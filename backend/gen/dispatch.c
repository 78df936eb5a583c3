/* Dispatching: the thread payload, the binding table and the command parameters of a launch, by the
 * conventions of Intel's runtime. */
#include "backend/gen/isa/messages.h"
#include "backend/gen/zebin.h"
#include "ir/bits.h"
#include "ir/memory.h"
#include "ir/range.h"

enum {
    DEFAULT_MAX_GROUP_SIZE = 256,
    SURFACE_ALIGNMENT = 4,
};

static bool has_buffer_offset(const lw_zebin_kernel *kernel, uint32_t argument_index)
{
    for (uint32_t i = 0; i < kernel->fields.count; i++)
        if (kernel->fields.items[i].kind == LW_ZEBIN_BUFFER_OFFSET &&
            kernel->fields.items[i].argument == argument_index)
            return true;
    return false;
}

/* Returns the offset of a buffer argument in its surface. */
static uint64_t get_buffer_offset(const lw_zebin_dispatch *dispatch, uint32_t argument_index)
{
    const lw_zebin_argument *argument = &dispatch->launch.arguments[argument_index];
    if (!has_buffer_offset(dispatch->kernel, argument_index))
        return 0;
    uint64_t start = argument->address - MIN(argument->allocation_offset, argument->address);
    return argument->address - (start - start % SURFACE_ALIGNMENT);
}

static bool check_argument(const lw_zebin_dispatch *dispatch, const lw_zebin_field *field,
                           GError **error)
{
    static const char *const kinds[] = {
        [LW_ARGUMENT_BUFFER] = "a buffer",
        [LW_ARGUMENT_LOCAL] = "local memory",
        [LW_ARGUMENT_VALUE] = "a value",
    };
    const lw_zebin_argument *argument = &dispatch->launch.arguments[field->argument];
    const char *kernel = dispatch->kernel->name;
    lw_argument_kind kind = field->kind == LW_ZEBIN_VALUE           ? LW_ARGUMENT_VALUE
                            : field->kind == LW_ZEBIN_LOCAL_POINTER ? LW_ARGUMENT_LOCAL
                                                                    : LW_ARGUMENT_BUFFER;
    if (argument->kind != kind)
        return lw_fail(error, LW_ERROR_INVALID, "argument %u of kernel %s must be %s",
                       field->argument, kernel, kinds[kind]);
    if (field->kind == LW_ZEBIN_SURFACE && argument->address &&
        (argument->size > UINT32_MAX ||
         get_buffer_offset(dispatch, field->argument) > UINT32_MAX - argument->size))
        return lw_fail(error, LW_ERROR_LIMIT,
                       "argument %u of kernel %s is in an allocation of 4 GiB or more; compile the "
                       "kernel without a binding table",
                       field->argument, kernel);
    /* Intel's compiler rounds the size of a small value up to a dword. */
    uint64_t size = argument->data ? argument->size : 0;
    uint64_t required_size = (uint64_t)field->source_offset + field->size;
    if (kind == LW_ARGUMENT_VALUE &&
        (size <= field->source_offset || lw_align_up(size, 4) < required_size))
        return lw_fail(error, LW_ERROR_INVALID,
                       "argument %u of kernel %s has %" G_GUINT64_FORMAT
                       " bytes, but the kernel reads %" G_GUINT64_FORMAT,
                       field->argument, kernel, size, required_size);
    return true;
}

static bool check_arguments(const lw_zebin_dispatch *dispatch, GError **error)
{
    const lw_zebin_kernel *kernel = dispatch->kernel;
    uint64_t count = lw_zebin_get_argument_count(kernel);
    if (count != dispatch->launch.argument_count)
        return lw_fail(error, LW_ERROR_INVALID,
                       "kernel %s takes %" G_GUINT64_FORMAT " arguments, not %u", kernel->name,
                       count, dispatch->launch.argument_count);
    if (lw_zebin_has_printf_buffer(kernel) && !dispatch->launch.printf_buffer)
        return lw_fail(error, LW_ERROR_INVALID, "kernel %s calls printf, but printf_buffer is 0",
                       kernel->name);
    for (uint32_t i = 0; i < kernel->fields.count; i++)
        if (lw_zebin_field_has_argument(&kernel->fields.items[i]) &&
            !check_argument(dispatch, &kernel->fields.items[i], error))
            return false;
    return true;
}

static bool resolve_range(lw_zebin_dispatch *dispatch, GError **error)
{
    lw_zebin_launch *launch = &dispatch->launch;
    uint32_t max_group_size =
        launch->max_group_size ? launch->max_group_size : DEFAULT_MAX_GROUP_SIZE;
    lw_range_limits limits = {dispatch->kernel->required_local_size,
                              MIN(max_group_size, LW_MAX_GROUP_SIZE), UINT32_MAX};
    lw_grid grid;
    if (!lw_resolve_range(&launch->range, &limits, &grid, error))
        return false;
    for (unsigned axis = 0; axis < LW_DIMENSIONS; axis++) {
        launch->range.global_size[axis] = grid.global_size[axis];
        launch->range.local_size[axis] = grid.local_size[axis];
        launch->range.global_offset[axis] = grid.global_offset[axis];
        dispatch->group_count[axis] = grid.group_count[axis];
    }
    dispatch->thread_count = (grid.group_size + dispatch->simd_size - 1) / dispatch->simd_size;
    dispatch->last_thread_mask = lw_low_bits((grid.group_size - 1) % dispatch->simd_size + 1);
    return true;
}

/* Returns the offset of a local pointer argument, and adds it to `total_size`. Offsets start at 0:
 * the kernel adds the size of its own local memory. */
static uint64_t allocate_local_memory(const lw_zebin_dispatch *dispatch,
                                      const lw_zebin_field *field, uint64_t *total_size)
{
    uint64_t alignment = lw_is_power_of_two(field->alignment) ? field->alignment : 1;
    uint64_t offset = lw_align_up(*total_size, alignment);
    *total_size = offset + MIN(dispatch->launch.arguments[field->argument].size, UINT32_MAX);
    return offset;
}

static bool compute_sizes(lw_zebin_dispatch *dispatch, GError **error)
{
    const lw_zebin_kernel *kernel = dispatch->kernel;
    unsigned first_register = lw_zebin_get_payload_register(kernel);
    uint64_t cross_thread_size = 0, local_size = 0;
    for (uint32_t i = 0; i < kernel->fields.count; i++) {
        const lw_zebin_field *field = &kernel->fields.items[i];
        cross_thread_size = MAX(cross_thread_size, (uint64_t)field->offset + field->size);
        if (field->kind == LW_ZEBIN_SURFACE)
            dispatch->surface_count = MAX(dispatch->surface_count, field->surface + 1);
        if (field->kind == LW_ZEBIN_LOCAL_POINTER)
            allocate_local_memory(dispatch, field, &local_size);
    }
    if (cross_thread_size > (LW_GEN_REGISTER_COUNT - first_register) * LW_GEN_REGISTER_BYTES ||
        dispatch->surface_count > LW_GEN_SURFACE_LOCAL)
        return lw_fail(error, LW_ERROR_LIMIT,
                       "the payload of kernel %s exceeds the register file or the binding table",
                       kernel->name);
    local_size += kernel->local_memory_size;
    if (local_size > LW_ZEBIN_MAX_LOCAL_MEMORY_SIZE)
        return lw_fail(error, LW_ERROR_LIMIT,
                       "kernel %s needs %" G_GUINT64_FORMAT
                       " bytes of local memory; the maximum is %d",
                       kernel->name, local_size, LW_ZEBIN_MAX_LOCAL_MEMORY_SIZE);
    dispatch->local_memory_size = local_size;
    dispatch->cross_thread_size = lw_align_up(cross_thread_size, LW_GEN_REGISTER_BYTES);
    dispatch->per_thread_size = (first_register - 1) * LW_GEN_REGISTER_BYTES;
    dispatch->payload_size =
        dispatch->cross_thread_size + dispatch->thread_count * dispatch->per_thread_size;
    return true;
}

bool lw_zebin_prepare_dispatch(const lw_zebin_kernel *kernel, const lw_zebin_launch *launch,
                               lw_zebin_dispatch *dispatch, GError **error)
{
    LW_RETURN_IF_OUT_OF_MEMORY(error, false);
    *dispatch = (lw_zebin_dispatch){.kernel = kernel,
                                    .launch = *launch,
                                    .simd_size = kernel->simd_size,
                                    .has_barrier = kernel->has_barrier,
                                    .scratch_size = lw_zebin_get_scratch_size(kernel)};
    return resolve_range(dispatch, error) && check_arguments(dispatch, error) &&
           compute_sizes(dispatch, error);
}

static uint32_t get_axis_value(const lw_zebin_dispatch *dispatch, lw_zebin_field_kind kind,
                               unsigned axis)
{
    const lw_range *range = &dispatch->launch.range;
    return kind == LW_ZEBIN_GROUP_COUNT     ? dispatch->group_count[axis]
           : kind == LW_ZEBIN_GLOBAL_OFFSET ? range->global_offset[axis]
           : kind == LW_ZEBIN_GLOBAL_SIZE   ? range->global_size[axis]
                                            : range->local_size[axis];
}

static void fill_field(const lw_zebin_dispatch *dispatch, const lw_zebin_field *field,
                       uint64_t *local_size, uint8_t *bytes)
{
    const lw_zebin_launch *launch = &dispatch->launch;
    uint64_t value = 0;
    switch (field->kind) {
    case LW_ZEBIN_VALUE: {
        const lw_zebin_argument *argument = &launch->arguments[field->argument];
        memcpy(bytes, (const uint8_t *)argument->data + field->source_offset,
               MIN(field->size, argument->size - field->source_offset));
        return;
    }
    case LW_ZEBIN_SURFACE:
        return;
    case LW_ZEBIN_GLOBAL_POINTER:
    case LW_ZEBIN_CONSTANT_POINTER:
    case LW_ZEBIN_BUFFER_ADDRESS:
        value = launch->arguments[field->argument].address;
        break;
    case LW_ZEBIN_BUFFER_OFFSET:
        value = get_buffer_offset(dispatch, field->argument);
        break;
    case LW_ZEBIN_LOCAL_POINTER:
        value = allocate_local_memory(dispatch, field, local_size);
        break;
    case LW_ZEBIN_DIMENSIONS:
        value = launch->range.dimensions;
        break;
    case LW_ZEBIN_PRINTF_BUFFER:
        value = launch->printf_buffer;
        break;
    case LW_ZEBIN_PRIVATE_BASE:
        value = launch->private_base;
        break;
    default:
        for (unsigned axis = 0; axis < MIN(field->size / 4, LW_DIMENSIONS); axis++)
            memcpy(bytes + 4 * axis, &(uint32_t){get_axis_value(dispatch, field->kind, axis)}, 4);
        return;
    }
    memcpy(bytes, &value, MIN(field->size, sizeof value));
}

static void fill_local_ids(const lw_zebin_dispatch *dispatch, uint8_t *per_thread_data)
{
    const uint64_t *local_size = dispatch->launch.range.local_size;
    unsigned axis_size = lw_zebin_get_local_id_size(dispatch->kernel);
    for (uint32_t item = 0; item < local_size[0] * local_size[1] * local_size[2]; item++) {
        uint64_t id[LW_DIMENSIONS];
        lw_delinearise_index(item, local_size, id);
        uint8_t *lane = per_thread_data + item / dispatch->simd_size * dispatch->per_thread_size +
                        item % dispatch->simd_size * sizeof(uint16_t);
        for (unsigned axis = 0; axis < dispatch->kernel->local_id_axes; axis++)
            memcpy(lane + axis * axis_size, &(uint16_t){id[axis]}, sizeof(uint16_t));
    }
}

void lw_zebin_fill_payload(const lw_zebin_dispatch *dispatch, void *payload)
{
    uint64_t local_size = 0;
    for (uint32_t i = 0; i < dispatch->kernel->fields.count; i++) {
        const lw_zebin_field *field = &dispatch->kernel->fields.items[i];
        fill_field(dispatch, field, &local_size, (uint8_t *)payload + field->offset);
    }
    fill_local_ids(dispatch, (uint8_t *)payload + dispatch->cross_thread_size);
}

void lw_zebin_fill_binding_table(const lw_zebin_dispatch *dispatch, lw_zebin_surface *surfaces)
{
    for (uint32_t i = 0; i < dispatch->surface_count; i++)
        surfaces[i] = (lw_zebin_surface){};
    for (uint32_t i = 0; i < dispatch->kernel->fields.count; i++) {
        const lw_zebin_field *field = &dispatch->kernel->fields.items[i];
        if (field->kind != LW_ZEBIN_SURFACE)
            continue;
        const lw_zebin_argument *argument = &dispatch->launch.arguments[field->argument];
        uint64_t offset = get_buffer_offset(dispatch, field->argument);
        if (argument->address)
            surfaces[field->surface] =
                (lw_zebin_surface){argument->address - offset, argument->size + offset};
    }
}
