/* The commands that read, write, copy, fill and map buffers. A linear range is a rectangular region
 * of one row. */
#include "driver/buffer.h"
#include "driver/queue.h"

#include <stdckdint.h>

enum {
    FORBIDS_READING = CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS,
    FORBIDS_WRITING = CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS,
};

/* The source or destination of a copy, as the application specified it. */
typedef struct {
    cl_mem buffer;
    const void *host; /* if `buffer` is null */
    const size_t *origin;
    size_t pitch[2]; /* 0: tightly packed */
} copy_operand;

static cl_int check_buffer(cl_command_queue queue, cl_mem buffer)
{
    if (!lw_cl_is_handle(queue, LW_CL_QUEUE))
        return CL_INVALID_COMMAND_QUEUE;
    if (!lw_cl_is_handle(buffer, LW_CL_BUFFER))
        return CL_INVALID_MEM_OBJECT;
    return buffer->context == queue->context ? CL_SUCCESS : CL_INVALID_CONTEXT;
}

static bool compute_offset(const size_t point[3], const size_t pitch[2], size_t *offset)
{
    size_t rows, slices;
    return !ckd_mul(&rows, point[1], pitch[0]) && !ckd_mul(&slices, point[2], pitch[1]) &&
           !ckd_add(offset, rows, slices) && !ckd_add(offset, *offset, point[0]);
}

/* Returns the address of the region's first byte and stores the effective `pitch`. Returns null if
 * the region is malformed or out of bounds. */
static uint8_t *resolve_address(const copy_operand *operand, const size_t region[3],
                                size_t pitch[2])
{
    size_t slice, start, extent;
    pitch[0] = operand->pitch[0] ? operand->pitch[0] : region[0];
    if (!operand->origin || pitch[0] < region[0] || ckd_mul(&slice, pitch[0], region[1]))
        return nullptr;
    pitch[1] = operand->pitch[1] ? operand->pitch[1] : slice;
    if (pitch[1] < slice || (pitch[0] && pitch[1] % pitch[0]) ||
        !compute_offset(operand->origin, pitch, &start) ||
        !compute_offset((size_t[]){region[0], region[1] - 1, region[2] - 1}, pitch, &extent))
        return nullptr;
    if (!operand->buffer)
        return operand->host ? (uint8_t *)operand->host + start : nullptr;
    return lw_cl_is_in_bounds(operand->buffer, start, extent) ? operand->buffer->data + start
                                                              : nullptr;
}

/* The rows of each region have ascending addresses, so one merge pass finds any two that overlap.
 */
static bool has_overlap(const lw_cl_copy *copy)
{
    size_t width = copy->region[0], count = copy->region[1] * copy->region[2];
    for (size_t destination_row = 0, source_row = 0;
         destination_row < count && source_row < count;) {
        const uint8_t *destination =
            copy->destination +
            lw_cl_get_row_offset(copy, copy->destination_pitch, destination_row);
        const uint8_t *source =
            copy->source + lw_cl_get_row_offset(copy, copy->source_pitch, source_row);
        if (destination + width <= source)
            destination_row++;
        else if (source + width <= destination)
            source_row++;
        else
            return true;
    }
    return false;
}

static cl_mem get_root_buffer(cl_mem buffer)
{
    return buffer->parent ? buffer->parent : buffer;
}

static cl_int run_copy(const lw_cl_command *command)
{
    lw_cl_copy_bytes(&command->copy);
    return CL_SUCCESS;
}

/* The queue and buffers are valid. `region` is null if the application's is invalid. */
static cl_int enqueue_copy(cl_command_queue queue, cl_command_type type, bool is_blocking,
                           copy_operand destination, copy_operand source, const size_t *region,
                           lw_cl_event_arguments events)
{
    if (!region)
        return CL_INVALID_VALUE;
    lw_cl_command command = {type, is_blocking, run_copy,
                             .buffers = {destination.buffer, source.buffer}};
    lw_cl_copy *copy = &command.copy;
    memcpy(copy->region, region, sizeof copy->region);
    copy->destination = resolve_address(&destination, region, copy->destination_pitch);
    copy->source = resolve_address(&source, region, copy->source_pitch);
    if (!copy->destination || !copy->source)
        return CL_INVALID_VALUE;
    if (destination.buffer == source.buffer &&
        copy->destination_pitch[0] != copy->source_pitch[0] &&
        copy->destination_pitch[1] != copy->source_pitch[1])
        return CL_INVALID_VALUE;
    if (destination.buffer && source.buffer &&
        get_root_buffer(destination.buffer) == get_root_buffer(source.buffer) && has_overlap(copy))
        return CL_MEM_COPY_OVERLAP;
    if ((destination.host && source.buffer->flags & FORBIDS_READING) ||
        (source.host && destination.buffer->flags & FORBIDS_WRITING))
        return CL_INVALID_OPERATION;
    return lw_cl_enqueue_command(queue, &command, events);
}

static const size_t *get_region_if_nonempty(const size_t *region)
{
    return region && region[0] && region[1] && region[2] ? region : nullptr;
}

#define IN_BUFFER(memory, offset)                                                                  \
    ((copy_operand){.buffer = (memory), .origin = (size_t[3]){offset}})
#define ON_HOST(pointer) ((copy_operand){.host = (pointer), .origin = (size_t[3]){0}})
#define ONE_ROW(size) ((size_t[]){size, 1, 1})

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool is_blocking,
                           size_t offset, size_t size, void *host, cl_uint count,
                           const cl_event *wait_list, cl_event *event)
{
    cl_int error_status = check_buffer(queue, buffer);
    if (error_status)
        return error_status;
    return enqueue_copy(queue, CL_COMMAND_READ_BUFFER, is_blocking, ON_HOST(host),
                        IN_BUFFER(buffer, offset), ONE_ROW(size),
                        (lw_cl_event_arguments){count, wait_list, event});
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool is_blocking,
                            size_t offset, size_t size, const void *host, cl_uint count,
                            const cl_event *wait_list, cl_event *event)
{
    cl_int error_status = check_buffer(queue, buffer);
    if (error_status)
        return error_status;
    return enqueue_copy(queue, CL_COMMAND_WRITE_BUFFER, is_blocking, IN_BUFFER(buffer, offset),
                        ON_HOST(host), ONE_ROW(size),
                        (lw_cl_event_arguments){count, wait_list, event});
}

cl_int clEnqueueCopyBuffer(cl_command_queue queue, cl_mem source, cl_mem destination,
                           size_t source_offset, size_t destination_offset, size_t size,
                           cl_uint count, const cl_event *wait_list, cl_event *event)
{
    cl_int error_status = check_buffer(queue, source);
    if (error_status || (error_status = check_buffer(queue, destination)))
        return error_status;
    return enqueue_copy(queue, CL_COMMAND_COPY_BUFFER, false,
                        IN_BUFFER(destination, destination_offset),
                        IN_BUFFER(source, source_offset), get_region_if_nonempty(ONE_ROW(size)),
                        (lw_cl_event_arguments){count, wait_list, event});
}

cl_int clEnqueueReadBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool is_blocking,
                               const size_t *origin, const size_t *host_origin,
                               const size_t *region, size_t row_pitch, size_t slice_pitch,
                               size_t host_row_pitch, size_t host_slice_pitch, void *host,
                               cl_uint count, const cl_event *wait_list, cl_event *event)
{
    cl_int error_status = check_buffer(queue, buffer);
    if (error_status)
        return error_status;
    return enqueue_copy(
        queue, CL_COMMAND_READ_BUFFER_RECT, is_blocking,
        (copy_operand){nullptr, host, host_origin, {host_row_pitch, host_slice_pitch}},
        (copy_operand){buffer, nullptr, origin, {row_pitch, slice_pitch}},
        get_region_if_nonempty(region), (lw_cl_event_arguments){count, wait_list, event});
}

cl_int clEnqueueWriteBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool is_blocking,
                                const size_t *origin, const size_t *host_origin,
                                const size_t *region, size_t row_pitch, size_t slice_pitch,
                                size_t host_row_pitch, size_t host_slice_pitch, const void *host,
                                cl_uint count, const cl_event *wait_list, cl_event *event)
{
    cl_int error_status = check_buffer(queue, buffer);
    if (error_status)
        return error_status;
    return enqueue_copy(
        queue, CL_COMMAND_WRITE_BUFFER_RECT, is_blocking,
        (copy_operand){buffer, nullptr, origin, {row_pitch, slice_pitch}},
        (copy_operand){nullptr, host, host_origin, {host_row_pitch, host_slice_pitch}},
        get_region_if_nonempty(region), (lw_cl_event_arguments){count, wait_list, event});
}

cl_int clEnqueueCopyBufferRect(cl_command_queue queue, cl_mem source, cl_mem destination,
                               const size_t *source_origin, const size_t *destination_origin,
                               const size_t *region, size_t source_row_pitch,
                               size_t source_slice_pitch, size_t destination_row_pitch,
                               size_t destination_slice_pitch, cl_uint count,
                               const cl_event *wait_list, cl_event *event)
{
    cl_int error_status = check_buffer(queue, source);
    if (error_status || (error_status = check_buffer(queue, destination)))
        return error_status;
    return enqueue_copy(
        queue, CL_COMMAND_COPY_BUFFER_RECT, false,
        (copy_operand){destination,
                       nullptr,
                       destination_origin,
                       {destination_row_pitch, destination_slice_pitch}},
        (copy_operand){source, nullptr, source_origin, {source_row_pitch, source_slice_pitch}},
        get_region_if_nonempty(region), (lw_cl_event_arguments){count, wait_list, event});
}

static cl_int run_fill(const lw_cl_command *command)
{
    lw_cl_fill_bytes(&command->fill);
    return CL_SUCCESS;
}

cl_int clEnqueueFillBuffer(cl_command_queue queue, cl_mem buffer, const void *pattern,
                           size_t pattern_size, size_t offset, size_t size, cl_uint count,
                           const cl_event *wait_list, cl_event *event)
{
    cl_int error_status = check_buffer(queue, buffer);
    if (error_status)
        return error_status;
    if (!pattern || __builtin_popcountll(pattern_size) != 1 ||
        pattern_size > LW_CL_MAX_PATTERN_SIZE || (offset | size) % pattern_size ||
        !lw_cl_is_in_bounds(buffer, offset, size))
        return CL_INVALID_VALUE;
    lw_cl_command command = {CL_COMMAND_FILL_BUFFER, .run = run_fill, .buffers = {buffer},
                             .fill = {buffer->data + offset, size, .pattern_size = pattern_size}};
    memcpy(command.fill.pattern, pattern, pattern_size);
    return lw_cl_enqueue_command(queue, &command, (lw_cl_event_arguments){count, wait_list, event});
}

static void add_mapping(cl_mem buffer, void *pointer)
{
    g_mutex_lock(&buffer->context->lock);
    buffer->mappings = g_slist_prepend(buffer->mappings, pointer);
    g_mutex_unlock(&buffer->context->lock);
}

static bool remove_mapping(cl_mem buffer, void *pointer)
{
    g_mutex_lock(&buffer->context->lock);
    bool is_mapped = g_slist_find(buffer->mappings, pointer);
    buffer->mappings = g_slist_remove(buffer->mappings, pointer);
    g_mutex_unlock(&buffer->context->lock);
    return is_mapped;
}

static cl_int check_map(cl_mem buffer, cl_map_flags flags, size_t offset, size_t size)
{
    bool are_flags_valid = flags == CL_MAP_WRITE_INVALIDATE_REGION ||
                           !(flags & ~(cl_map_flags)(CL_MAP_READ | CL_MAP_WRITE));
    if (!are_flags_valid || !size || !lw_cl_is_in_bounds(buffer, offset, size))
        return CL_INVALID_VALUE;
    cl_mem_flags forbidding_flags = (flags & CL_MAP_READ ? FORBIDS_READING : 0) |
                                    (flags & ~(cl_map_flags)CL_MAP_READ ? FORBIDS_WRITING : 0);
    return buffer->flags & forbidding_flags ? CL_INVALID_OPERATION : CL_SUCCESS;
}

void *clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool is_blocking,
                         cl_map_flags flags, size_t offset, size_t size, cl_uint count,
                         const cl_event *wait_list, cl_event *event, cl_int *status)
{
    const lw_cl_command command = {CL_COMMAND_MAP_BUFFER, is_blocking, .buffers = {buffer}};
    cl_int error_status = check_buffer(queue, buffer);
    if (error_status || (error_status = check_map(buffer, flags, offset, size)) ||
        (error_status = lw_cl_enqueue_command(queue, &command,
                                              (lw_cl_event_arguments){count, wait_list, event})))
        return lw_cl_return_error(error_status, status);
    add_mapping(buffer, buffer->data + offset);
    return lw_cl_return_success(buffer->data + offset, status);
}

cl_int clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem buffer, void *pointer, cl_uint count,
                               const cl_event *wait_list, cl_event *event)
{
    cl_int error_status = check_buffer(queue, buffer);
    if (error_status)
        return error_status;
    if (!remove_mapping(buffer, pointer))
        return CL_INVALID_VALUE;
    const lw_cl_command command = {CL_COMMAND_UNMAP_MEM_OBJECT, .buffers = {buffer}};
    error_status =
        lw_cl_enqueue_command(queue, &command, (lw_cl_event_arguments){count, wait_list, event});
    if (error_status)
        add_mapping(buffer, pointer);
    return error_status;
}

cl_int clEnqueueMigrateMemObjects(cl_command_queue queue, cl_uint buffer_count,
                                  const cl_mem *buffers, cl_mem_migration_flags flags,
                                  cl_uint count, const cl_event *wait_list, cl_event *event)
{
    const cl_bitfield known_flags =
        CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
    if (!lw_cl_is_handle(queue, LW_CL_QUEUE))
        return CL_INVALID_COMMAND_QUEUE;
    if (!buffer_count || !buffers || flags & ~known_flags)
        return CL_INVALID_VALUE;
    for (cl_uint i = 0; i < buffer_count; i++) {
        cl_int error_status = check_buffer(queue, buffers[i]);
        if (error_status)
            return error_status;
    }
    return lw_cl_enqueue_command(queue, &(lw_cl_command){.type = CL_COMMAND_MIGRATE_MEM_OBJECTS},
                                 (lw_cl_event_arguments){count, wait_list, event});
}
