/* The buffers of a launch file: allocating them, running its launches, checking the results and
 * writing them to files. */
#include <lanewise/launch_file.h>

#include "ir/memory.h"

#include <errno.h>
#include <math.h>

enum {
    BUFFER_ALIGNMENT = 128, /* that of OpenCL's largest type */
    /* Native code has no bounds checks, so guard bytes detect stores by lanes that should be
     * inactive. */
    GUARD_SIZE = 1024,
    GUARD_BYTE = 0xcd,
    MAX_REPORTED_MISMATCHES = 4,
    MAX_NAME_LENGTH = 128,
};

lw_launch_file *lw_launch_file_new(const char *path)
{
    g_autoptr(lw_launch_file) file = g_new0(lw_launch_file, 1);
    file->path = lw_arena_string(&file->arena, path);
    return g_steal_pointer(&file);
}

void lw_launch_file_free(lw_launch_file *file)
{
    if (!file)
        return;
    for (unsigned i = 0; i < file->buffers.count; i++)
        free(file->buffers.items[i].data);
    lw_arena_clear(&file->arena);
    g_free(file);
}

lw_launch_buffer *lw_launch_file_find_buffer(const lw_launch_file *file, const char *name)
{
    for (unsigned i = 0; i < file->buffers.count; i++)
        if (g_str_equal(file->buffers.items[i].name, name))
            return &file->buffers.items[i];
    return nullptr;
}

static bool check_new_buffer(const lw_launch_file *file, const char *name,
                             const lw_number_type *type, uint64_t count, GError **error)
{
    /* The name becomes a file name, which must stay inside the output directory. */
    size_t length = strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-.");
    if (length == 0 || name[length] || length > MAX_NAME_LENGTH || name[0] == '.')
        return lw_fail(
            error, LW_ERROR_INVALID,
            "invalid buffer name \"%s\": expected up to %d letters, digits, '_', '-' and "
            "'.', not starting with '.'",
            name, MAX_NAME_LENGTH);
    if (lw_launch_file_find_buffer(file, name))
        return lw_fail(error, LW_ERROR_INVALID, "there is already a buffer named \"%s\"", name);

    uint64_t remaining_size = LW_LAUNCH_FILE_LIMIT;
    for (unsigned i = 0; i < file->buffers.count; i++)
        remaining_size -= file->buffers.items[i].size;
    if (count > remaining_size / type->size)
        return lw_fail(error, LW_ERROR_LIMIT,
                       "buffer \"%s\" takes the total size of the buffers past the limit of %u GiB",
                       name, (unsigned)(LW_LAUNCH_FILE_LIMIT >> 30));
    return true;
}

static void reset_buffer(const lw_launch_buffer *buffer)
{
    memcpy(buffer->data, buffer->initial, buffer->size);
    memset(buffer->data + buffer->size, GUARD_BYTE, GUARD_SIZE);
}

lw_launch_buffer *lw_launch_file_add_buffer(lw_launch_file *file, const char *name,
                                            const lw_number_type *type, uint64_t count,
                                            GError **error)
{
    LW_RETURN_IF_OUT_OF_MEMORY(error, nullptr);
    if (!check_new_buffer(file, name, type, count, error))
        return nullptr;

    /* One allocation holds the data, the guard and the initial contents. */
    size_t size = count * type->size;
    size_t stride = (size + GUARD_SIZE + BUFFER_ALIGNMENT - 1) & ~(size_t)(BUFFER_ALIGNMENT - 1);
    g_autofree uint8_t *memory = aligned_alloc(BUFFER_ALIGNMENT, 2 * stride);
    if (!memory) {
        lw_fail(error, LW_ERROR_LIMIT,
                "cannot allocate %zu bytes for buffer \"%s\"" LW_OUT_OF_MEMORY_SUFFIX, size, name);
        return nullptr;
    }
    lw_launch_buffer buffer = {
        .name = lw_arena_string(&file->arena, name),
        .type = type,
        .count = count,
        .size = size,
        .data = memory,
        .initial = memset(memory + stride, 0, size),
    };
    lw_list_push(&file->arena, &file->buffers, buffer);
    memory = nullptr; /* `file` owns it now */
    return &lw_list_last(&file->buffers);
}

void lw_launch_file_reset(lw_launch_file *file)
{
    for (unsigned i = 0; i < file->buffers.count; i++)
        reset_buffer(&file->buffers.items[i]);
}

bool lw_launch_file_run(lw_launch_file *file, lw_launcher launcher, void *data, GError **error)
{
    lw_launch_file_reset(file);
    for (unsigned i = 0; i < file->launches.count; i++) {
        const lw_kernel_launch *launch = &file->launches.items[i];
        if (!launcher(launch->kernel, &launch->launch, data, error))
            return false;
    }
    return true;
}

static bool is_identical(const lw_launch_buffer *buffer, const uint8_t *actual,
                         const uint8_t *expected)
{
    return memcmp(actual, expected, buffer->type->size) == 0;
}

static bool is_within_tolerance(const lw_launch_buffer *buffer, const uint8_t *actual,
                                const uint8_t *expected)
{
    if (!lw_is_float(buffer->type->type))
        return is_identical(buffer, actual, expected);
    double number = lw_number_as_double(buffer->type, actual);
    double expected_number = lw_number_as_double(buffer->type, expected);
    if (!isfinite(expected_number))
        return isnan(expected_number) ? isnan(number) : number == expected_number;
    return fabs(number - expected_number) <=
           buffer->absolute_tolerance + buffer->relative_tolerance * fabs(expected_number);
}

typedef struct {
    const uint8_t *expected, *mask;
    bool (*is_match)(const lw_launch_buffer *buffer, const uint8_t *actual,
                     const uint8_t *expected);
    const char *description, *expected_label;
} comparison;

static void report_mismatches(GString *report, const lw_launch_buffer *buffer, comparison criterion)
{
    g_autoptr(GString) examples = g_string_new(nullptr);
    size_t mismatch_count = 0;
    for (size_t i = 0; i < buffer->count; i++) {
        const uint8_t *actual = buffer->data + i * buffer->type->size;
        const uint8_t *expected = criterion.expected + i * buffer->type->size;
        if ((criterion.mask && !criterion.mask[i]) || criterion.is_match(buffer, actual, expected))
            continue;
        if (mismatch_count++ < MAX_REPORTED_MISMATCHES)
            g_string_append_printf(examples, "\n    %s[%zu] is %s, %s %s", buffer->name, i,
                                   lw_format_number(buffer->type, actual).text,
                                   criterion.expected_label,
                                   lw_format_number(buffer->type, expected).text);
    }
    if (mismatch_count)
        g_string_append_printf(report, "\n  %s: %zu of %zu elements %s%s", buffer->name,
                               mismatch_count, buffer->count, criterion.description, examples->str);
}

static void check_buffer(GString *report, const lw_launch_buffer *buffer)
{
    if (buffer->expected)
        report_mismatches(report, buffer,
                          (comparison){buffer->expected, buffer->mask, is_within_tolerance,
                                       "incorrect", "expected"});
    if (buffer->is_input)
        report_mismatches(report, buffer,
                          (comparison){buffer->initial, nullptr, is_identical,
                                       "of this input changed", "but was"});
    for (size_t i = 0; i < GUARD_SIZE; i++) {
        if (buffer->data[buffer->size + i] != GUARD_BYTE) {
            g_string_append_printf(report, "\n  %s: written past its end", buffer->name);
            break;
        }
    }
}

bool lw_launch_file_check(const lw_launch_file *file, GError **error)
{
    g_autoptr(GString) report = g_string_new(nullptr);
    for (unsigned i = 0; i < file->buffers.count; i++)
        check_buffer(report, &file->buffers.items[i]);
    return report->len == 0 ||
           lw_fail(error, LW_ERROR_FAULT, "%s: mismatched results%s", file->path, report->str);
}

bool lw_launch_file_write_buffers(const lw_launch_file *file, const char *directory, GError **error)
{
    if (g_mkdir_with_parents(directory, 0777) != 0)
        return lw_fail(error, LW_ERROR_INVALID, "%s: cannot create the directory: %s", directory,
                       g_strerror(errno));
    for (unsigned i = 0; i < file->buffers.count; i++) {
        const lw_launch_buffer *buffer = &file->buffers.items[i];
        g_autofree char *path = g_strdup_printf("%s/%s.bin", directory, buffer->name);
        if (!g_file_set_contents(path, (const char *)buffer->data, (gssize)buffer->size, error))
            return false;
    }
    return true;
}
