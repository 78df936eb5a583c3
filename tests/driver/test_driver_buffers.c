/* Buffers, and the commands that transfer their contents. */
#include "tests/driver/client.h"

static guint8 *map_buffer(lw_client *client, cl_mem buffer, size_t size)
{
    return clEnqueueMapBuffer(client->queue, buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, size,
                              0, nullptr, nullptr, nullptr);
}

static guint8 *create_test_data(size_t size)
{
    guint8 *bytes = g_malloc(size);
    for (size_t i = 0; i < size; i++)
        bytes[i] = (guint8)(i * 2654435761U >> 13);
    return bytes;
}

static cl_mem create_sub_buffer(cl_mem parent, cl_mem_flags flags, size_t origin, size_t size,
                                cl_int *status)
{
    return clCreateSubBuffer(parent, flags, CL_BUFFER_CREATE_TYPE_REGION,
                             &(cl_buffer_region){origin, size}, status);
}

LW_TEST(mapping_is_zero_copy_and_page_aligned)
{
    LW_WITH_CLIENT(0);
    cl_mem buffer = lw_client_create_buffer(client, nullptr, 40);
    guint8 *bytes = map_buffer(client, buffer, 40);
    CU_ASSERT_EQUAL((uintptr_t)bytes % 4096, 0);
    CU_ASSERT_PTR_EQUAL(map_buffer(client, buffer, 8), bytes);
    bytes[4] = 9;
    LW_CHECK_STATUS(clEnqueueUnmapMemObject(client->queue, buffer, bytes + 1, 0, nullptr, nullptr),
                    CL_INVALID_VALUE);
    for (int remaining_maps = 1; remaining_maps >= -1; remaining_maps--)
        LW_CHECK_STATUS(clEnqueueUnmapMemObject(client->queue, buffer, bytes, 0, nullptr, nullptr),
                        remaining_maps >= 0 ? CL_SUCCESS : CL_INVALID_VALUE);
    CU_ASSERT_EQUAL(lw_client_read_int(client, buffer, 1), 9);
}

LW_TEST(overrun_of_one_page_stays_in_the_padding)
{
    LW_WITH_CLIENT(0);
    cl_kernel kernel = lw_client_build_kernel(
        client, "kernel void test(global int *all) { all[get_global_id(0)] = -1; }", nullptr);
    static const size_t sizes[] = {4, 4092, 4096, 8192};
    cl_mem buffers[2 * G_N_ELEMENTS(sizes)];
    for (unsigned i = 0; i < G_N_ELEMENTS(buffers); i++)
        buffers[i] = lw_client_create_buffer(client, nullptr, sizes[i / 2]);
    for (unsigned i = 0; i < G_N_ELEMENTS(buffers); i += 2) {
        size_t item_count = (sizes[i / 2] + 4096) / sizeof(cl_int);
        LW_CHECK_SUCCESS(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffers[i]));
        LW_CHECK_SUCCESS(clEnqueueNDRangeKernel(client->queue, kernel, 1, nullptr, &item_count,
                                                nullptr, 0, nullptr, nullptr));
    }
    for (unsigned i = 0; i < G_N_ELEMENTS(buffers); i++)
        CU_ASSERT_EQUAL(lw_client_read_int(client, buffers[i], 0), i % 2 ? 0 : -1);
}

LW_TEST(fills_of_every_pattern_size_stay_in_their_range)
{
    LW_WITH_CLIENT(0);
    const size_t size = (3 << 19) + 5 * 128, margin = 128;
    g_autofree guint8 *pattern = create_test_data(256);
    for (size_t pattern_size = 1; pattern_size <= 128; pattern_size *= 2) {
        cl_mem buffer = lw_client_create_buffer(client, nullptr, size + 2 * margin);
        LW_CHECK_SUCCESS(clEnqueueFillBuffer(client->queue, buffer, pattern + 1, pattern_size,
                                             margin, size, 0, nullptr, nullptr));
        const guint8 *bytes = map_buffer(client, buffer, size + 2 * margin);
        size_t mismatch_count = 0;
        for (size_t i = 0; i < size + 2 * margin; i++)
            mismatch_count +=
                bytes[i] != (i - margin < size ? pattern[1 + (i & (pattern_size - 1))] : 0);
        LW_CHECK(!mismatch_count, "%zu bytes mismatch with pattern size %zu", mismatch_count,
                 pattern_size);
    }
}

LW_TEST(parallel_rectangular_copy_is_exact)
{
    LW_WITH_CLIENT(0);
    enum {
        ROW_PITCH = 1100,
        SLICE_PITCH = ROW_PITCH * 300,
        SIZE = SLICE_PITCH * 6
    };
    const size_t origin[] = {7, 3, 1}, zero[3] = {}, region[] = {1001, 290, 4};
    g_autofree guint8 *source = create_test_data(SIZE), *packed = g_malloc0(SIZE);
    cl_mem source_buffer = lw_client_create_buffer(client, source, SIZE),
           destination_buffer = lw_client_create_buffer(client, nullptr, SIZE);
    LW_CHECK_SUCCESS(clEnqueueCopyBufferRect(client->queue, source_buffer, destination_buffer,
                                             origin, zero, region, ROW_PITCH, SLICE_PITCH, 0, 0, 0,
                                             nullptr, nullptr));
    LW_CHECK_SUCCESS(clEnqueueReadBuffer(client->queue, destination_buffer, CL_TRUE, 0, SIZE,
                                         packed, 0, nullptr, nullptr));
    size_t mismatch_count = 0;
    for (size_t slice = 0; slice < region[2]; slice++)
        for (size_t row = 0; row < region[1]; row++)
            mismatch_count += memcmp(packed + (slice * region[1] + row) * region[0],
                                     source + (slice + 1) * SLICE_PITCH + (row + 3) * ROW_PITCH + 7,
                                     region[0]) != 0;
    CU_ASSERT_EQUAL(mismatch_count, 0);
    CU_ASSERT_EQUAL(packed[region[0] * region[1] * region[2]], 0);
}

LW_TEST(non_temporal_copy_is_exact_at_any_alignment)
{
    LW_WITH_CLIENT(0);
    enum {
        SIZE = (64 << 20) + 21,
        CAPACITY = SIZE + 32
    };
    g_autofree guint8 *source = create_test_data(CAPACITY);
    cl_mem buffer = lw_client_create_buffer(client, source, CAPACITY);
    for (size_t start = 15; start <= 16; start++) {
        g_autofree guint8 *copy = g_malloc0(CAPACITY);
        LW_CHECK_SUCCESS(clEnqueueReadBuffer(client->queue, buffer, CL_TRUE, 3, SIZE, copy + start,
                                             0, nullptr, nullptr));
        CU_ASSERT_EQUAL(memcmp(copy + start, source + 3, SIZE), 0);
        CU_ASSERT_EQUAL(copy[start - 1] | copy[start + SIZE], 0);
    }
}

LW_TEST(rectangular_write_and_read_use_separate_pitches)
{
    LW_WITH_CLIENT(0);
    const size_t buffer_origin[] = {1, 1, 0}, host_origin[] = {2, 0, 0}, region[] = {2, 2, 1};
    cl_mem buffer = lw_client_create_buffer(client, "............", 13);
    LW_CHECK_SUCCESS(clEnqueueWriteBufferRect(client->queue, buffer, CL_TRUE, buffer_origin,
                                              host_origin, region, 4, 0, 5, 0, "abcdefghij", 0,
                                              nullptr, nullptr));
    CU_ASSERT_STRING_EQUAL(map_buffer(client, buffer, 13), ".....cd..hi.");
    char readback[] = "---------";
    LW_CHECK_SUCCESS(clEnqueueReadBufferRect(client->queue, buffer, CL_TRUE, buffer_origin,
                                             host_origin, region, 4, 0, 3, 0, readback, 0, nullptr,
                                             nullptr));
    CU_ASSERT_STRING_EQUAL(readback, "--cd-hi--");
}

LW_TEST(rectangular_copy_detects_overlapping_rows)
{
    LW_WITH_CLIENT(0);
    static const struct {
        size_t origin[3];
        cl_int status;
    } cases[] = {
        {{4, 0, 0}, CL_SUCCESS},          {{3, 1, 0}, CL_MEM_COPY_OVERLAP},
        {{7, 0, 0}, CL_MEM_COPY_OVERLAP}, {{0, 3, 0}, CL_SUCCESS},
        {{0, 8, 0}, CL_INVALID_VALUE},    {{0, SIZE_MAX / 5, 0}, CL_INVALID_VALUE},
    };
    const size_t zero[3] = {}, region[] = {4, 3, 1};
    cl_mem buffer = lw_client_create_buffer(client, nullptr, 100);
    for (unsigned i = 0; i < G_N_ELEMENTS(cases); i++)
        LW_CHECK_STATUS(clEnqueueCopyBufferRect(client->queue, buffer, buffer, zero,
                                                cases[i].origin, region, 10, 0, 10, 0, 0, nullptr,
                                                nullptr),
                        cases[i].status);
}

LW_TEST(sub_buffers_alias_the_parent_and_inherit_its_flags)
{
    LW_WITH_CLIENT(0);
    cl_int host[128] = {[33] = 5}, status;
    const cl_mem_flags parent_flags =
        CL_MEM_USE_HOST_PTR | CL_MEM_READ_ONLY | CL_MEM_HOST_READ_ONLY;
    cl_mem parent = clCreateBuffer(client->context, parent_flags, sizeof host, host, nullptr);
    create_sub_buffer(parent, 0, 100, 4, &status);
    LW_CHECK_STATUS(status, CL_MISALIGNED_SUB_BUFFER_OFFSET);
    create_sub_buffer(parent, 0, 128, SIZE_MAX, &status);
    LW_CHECK_STATUS(status, CL_INVALID_VALUE);
    create_sub_buffer(parent, CL_MEM_READ_WRITE, 0, 4, &status);
    LW_CHECK_STATUS(status, CL_INVALID_VALUE);

    cl_mem sub_buffer = create_sub_buffer(parent, 0, 128, 64, nullptr);
    LW_CHECK_STATUS(
        clEnqueueCopyBuffer(client->queue, parent, sub_buffer, 120, 0, 9, 0, nullptr, nullptr),
        CL_MEM_COPY_OVERLAP);
    clReleaseMemObject(parent);
    cl_mem_flags flags;
    clGetMemObjectInfo(sub_buffer, CL_MEM_FLAGS, sizeof flags, &flags, nullptr);
    CU_ASSERT_EQUAL(flags, parent_flags);
    CU_ASSERT_EQUAL(lw_client_read_int(client, sub_buffer, 1), 5);
    LW_CHECK_STATUS(
        clEnqueueWriteBuffer(client->queue, sub_buffer, CL_TRUE, 0, 4, host, 0, nullptr, nullptr),
        CL_INVALID_OPERATION);
    clReleaseMemObject(sub_buffer);
}

static void append_one([[maybe_unused]] cl_mem buffer, void *text)
{
    g_string_append_c(text, '1');
}

static void append_two([[maybe_unused]] cl_mem buffer, void *text)
{
    g_string_append_c(text, '2');
}

LW_TEST(destructors_run_in_reverse_order_after_the_last_command)
{
    LW_WITH_CLIENT(0);
    g_autoptr(GString) calls = g_string_new(nullptr);
    cl_mem buffer = clCreateBuffer(client->context, 0, 4, nullptr, nullptr);
    cl_event user_event = clCreateUserEvent(client->context, nullptr);
    clSetMemObjectDestructorCallback(buffer, append_one, calls);
    clSetMemObjectDestructorCallback(buffer, append_two, calls);
    LW_CHECK_SUCCESS(
        clEnqueueFillBuffer(client->queue, buffer, "", 1, 0, 4, 1, &user_event, nullptr));
    clReleaseMemObject(buffer);
    CU_ASSERT_STRING_EQUAL(calls->str, "");
    clSetUserEventStatus(user_event, CL_COMPLETE);
    clFinish(client->queue);
    CU_ASSERT_STRING_EQUAL(calls->str, "21");
    clReleaseEvent(user_event);
}
