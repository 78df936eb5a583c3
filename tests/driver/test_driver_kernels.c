/* Launching kernels. CTest runs this suite once for each value of LANEWISE_DEVICE. */
#include "tests/driver/client.h"
#include "tests/support/corpus.h"
#include "tests/support/files.h"

#include <lanewise/launch_file.h>

#include <fcntl.h>
#include <unistd.h>

static cl_int enqueue_1d(lw_client *client, cl_kernel kernel, size_t global, size_t local)
{
    return clEnqueueNDRangeKernel(client->queue, kernel, 1, nullptr, &global,
                                  local ? &local : nullptr, 0, nullptr, nullptr);
}

typedef struct {
    lw_client *client;
    cl_program program;
} built_program;

static bool launch_through_driver(const char *name, const lw_launch *launch, void *data,
                                  GError **error)
{
    const built_program *built = data;
    lw_client *client = built->client;
    cl_kernel kernel = lw_client_create_kernel(client, built->program, name);
    for (unsigned i = 0; i < launch->argument_count; i++) {
        lw_argument argument = launch->arguments[i];
        cl_mem buffer = nullptr;
        if (argument.kind == LW_ARGUMENT_BUFFER && argument.data) {
            buffer = clCreateBuffer(client->context, CL_MEM_USE_HOST_PTR, argument.size,
                                    argument.data, nullptr);
            g_ptr_array_add(client->buffers, buffer);
        }
        LW_CHECK_SUCCESS(argument.kind == LW_ARGUMENT_BUFFER
                             ? clSetKernelArg(kernel, i, sizeof buffer, &buffer)
                             : clSetKernelArg(kernel, i, argument.size, argument.data));
    }
    const lw_range *range = &launch->range;
    cl_int status = clEnqueueNDRangeKernel(
        client->queue, kernel, range->dimensions, range->global_offset, range->global_size,
        range->local_size[0] ? range->local_size : nullptr, 0, nullptr, nullptr);
    return (!status && !clFinish(client->queue)) ||
           lw_fail(error, LW_ERROR_FAULT, "status %d: %s", status, client->error_messages->str);
}

LW_TEST(kernel_cases_give_expected_results)
{
    LW_WITH_CLIENT(0);
    for (const lw_corpus_entry *entry = lw_test_get_corpus(); entry->name; entry++) {
        if (entry->is_workload)
            continue;
        g_autofree char *source = lw_test_read_file(entry->source, nullptr);
        built_program built = {client, lw_client_create_program(client, source)};
        LW_CHECK_SUCCESS(clBuildProgram(built.program, 0, nullptr, nullptr, nullptr, nullptr));
        for (char **path = entry->launch_files; *path; path++) {
            g_autoptr(GError) error = nullptr;
            g_autoptr(lw_launch_file) file = lw_launch_file_read(*path, &error);
            bool has_passed = file &&
                              lw_launch_file_run(file, launch_through_driver, &built, &error) &&
                              lw_launch_file_check(file, &error);
            LW_CHECK(has_passed, "%s: %s", *path, has_passed ? "" : error->message);
        }
    }
}

LW_TEST(maximum_work_group_can_use_all_local_memory)
{
    LW_WITH_CLIENT(0);
    cl_kernel kernel = lw_client_build_kernel(
        client,
        "kernel void test(global int *result, local int *rest, int count) {"
        "    local int own[64];"
        "    int id = get_local_id(0);"
        "    if (id < 64) own[id] = id;"
        "    rest[count - 1 - id] = id;"
        "    barrier(CLK_LOCAL_MEM_FENCE);"
        "    if (id == 0) *result = own[63] + rest[count - get_local_size(0)];"
        "}",
        nullptr);
    size_t group_size;
    cl_ulong limit, static_size;
    clGetDeviceInfo(client->device, CL_DEVICE_LOCAL_MEM_SIZE, sizeof limit, &limit, nullptr);
    clGetKernelWorkGroupInfo(kernel, nullptr, CL_KERNEL_WORK_GROUP_SIZE, sizeof group_size,
                             &group_size, nullptr);
    clGetKernelWorkGroupInfo(kernel, nullptr, CL_KERNEL_LOCAL_MEM_SIZE, sizeof static_size,
                             &static_size, nullptr);
    CU_ASSERT(static_size >= 256 && group_size >= 1024);
    cl_mem result = lw_client_create_buffer(client, nullptr, 4);
    clSetKernelArg(kernel, 0, sizeof result, &result);
    clSetKernelArg(kernel, 1, limit - static_size + 1, nullptr);
    LW_CHECK_STATUS(enqueue_1d(client, kernel, group_size, group_size), CL_INVALID_KERNEL_ARGS);
    clSetKernelArg(kernel, 2, 4, &(cl_int){(cl_int)(limit - static_size) / 4});
    LW_CHECK_STATUS(enqueue_1d(client, kernel, group_size, group_size), CL_OUT_OF_RESOURCES);
    clSetKernelArg(kernel, 1, limit - static_size, nullptr);
    LW_CHECK_SUCCESS(enqueue_1d(client, kernel, group_size, group_size));
    CU_ASSERT_EQUAL(lw_client_read_int(client, result, 0), 63 + (cl_int)group_size - 1);
}

LW_TEST(ranges_are_checked_against_the_kernel_and_the_device)
{
    LW_WITH_CLIENT(0);
    cl_kernel unconstrained_kernel =
        lw_client_build_kernel(client, "kernel void test() {}", nullptr);
    cl_kernel fixed_size_kernel = lw_client_build_kernel(
        client, "kernel __attribute__((reqd_work_group_size(8, 1, 1))) void test() {}", nullptr);
    LW_CHECK_SUCCESS(enqueue_1d(client, unconstrained_kernel, 0, 0));
    LW_CHECK_STATUS(enqueue_1d(client, unconstrained_kernel, 10, 3), CL_INVALID_WORK_GROUP_SIZE);
    LW_CHECK_STATUS(enqueue_1d(client, unconstrained_kernel, 1 << 20, 1 << 20),
                    CL_INVALID_WORK_ITEM_SIZE);
    const size_t large_sizes[] = {128, 128}, max_offset = SIZE_MAX;
    LW_CHECK_STATUS(clEnqueueNDRangeKernel(client->queue, unconstrained_kernel, 2, nullptr,
                                           large_sizes, large_sizes, 0, nullptr, nullptr),
                    CL_INVALID_WORK_GROUP_SIZE);
    LW_CHECK_STATUS(clEnqueueNDRangeKernel(client->queue, unconstrained_kernel, 1, &max_offset,
                                           large_sizes, nullptr, 0, nullptr, nullptr),
                    CL_INVALID_GLOBAL_OFFSET);
    LW_CHECK_STATUS(clEnqueueNDRangeKernel(client->queue, unconstrained_kernel, 4, nullptr,
                                           large_sizes, nullptr, 0, nullptr, nullptr),
                    CL_INVALID_WORK_DIMENSION);
    LW_CHECK_SUCCESS(enqueue_1d(client, fixed_size_kernel, 16, 0));
    LW_CHECK_STATUS(enqueue_1d(client, fixed_size_kernel, 16, 4), CL_INVALID_WORK_GROUP_SIZE);
}

LW_TEST(overlapping_sub_buffers_alias)
{
    LW_WITH_CLIENT(0);
    cl_kernel kernel = lw_client_build_kernel(
        client,
        "kernel void test(global int *whole, global int *part, global int *none) {"
        "    int i = get_global_id(0);"
        "    whole[32 + i] = i; part[i] += 100; whole[32 + i] *= none ? 0 : 2;"
        "}",
        nullptr);
    cl_mem parent = lw_client_create_buffer(client, nullptr, 1024);
    cl_mem sub_buffer = clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                          &(cl_buffer_region){128, 512}, nullptr);
    clSetKernelArg(kernel, 0, sizeof parent, &parent);
    clSetKernelArg(kernel, 1, sizeof sub_buffer, &sub_buffer);
    clSetKernelArg(kernel, 2, sizeof sub_buffer, nullptr);
    cl_kernel clone = clCloneKernel(kernel, nullptr);
    clSetKernelArg(kernel, 2, sizeof sub_buffer, &sub_buffer);
    LW_CHECK_SUCCESS(enqueue_1d(client, clone, 100, 0));
    CU_ASSERT_EQUAL(lw_client_read_int(client, sub_buffer, 99), 398);
    clReleaseKernel(clone);
    clReleaseMemObject(sub_buffer);
}

static bool is_interpreted(void)
{
    return g_strcmp0(g_getenv("LANEWISE_DEVICE"), "interpreter") == 0;
}

LW_TEST(small_overrun_faults_only_on_the_interpreter)
{
    LW_WITH_CLIENT(0);
    cl_kernel kernel = lw_client_build_kernel(
        client, "kernel void test(global int *all) { all[get_global_id(0)] = 7; }", nullptr);
    cl_mem all = lw_client_create_buffer(client, nullptr, 40);
    clSetKernelArg(kernel, 0, sizeof all, &all);
    LW_CHECK_STATUS(enqueue_1d(client, kernel, 1024, 0),
                    is_interpreted() ? CL_OUT_OF_RESOURCES : CL_SUCCESS);
    LW_CHECK(is_interpreted() == (strstr(client->error_messages->str, "<source>:1:") != nullptr),
             "reported: %s", client->error_messages->str);
    CU_ASSERT_EQUAL(lw_client_read_int(client, all, 9), 7);
}

/* Half precision has denormals of its own, which must be preserved in both modes. */
LW_TEST(denormals_are_flushed_only_on_request)
{
    LW_WITH_CLIENT(0);
    static const char source[] =
        "kernel void test(global float *n) {"
        "    n[0] += n[0];"
        "    vstore_half(2 * vload_half(2, (global half *)n), 4, (global half *)n);"
        "}";
    for (int flushes = 0; flushes < 2; flushes++) {
        cl_kernel kernel =
            lw_client_build_kernel(client, source, flushes ? "-cl-denorms-are-zero" : "");
        cl_mem numbers = lw_client_create_buffer(client, (cl_int[]){3, 5, 0}, 12);
        clSetKernelArg(kernel, 0, sizeof numbers, &numbers);
        LW_CHECK_SUCCESS(enqueue_1d(client, kernel, 1, 0));
        CU_ASSERT_EQUAL(lw_client_read_int(client, numbers, 0),
                        flushes && !is_interpreted() ? 0 : 6);
        CU_ASSERT_EQUAL(lw_client_read_int(client, numbers, 2), 10);
    }
}

LW_TEST(compiler_and_device_agree_on_double_support)
{
    LW_WITH_CLIENT(0);
    cl_device_fp_config features;
    char extensions[1024];
    clGetDeviceInfo(client->device, CL_DEVICE_DOUBLE_FP_CONFIG, sizeof features, &features,
                    nullptr);
    clGetDeviceInfo(client->device, CL_DEVICE_EXTENSIONS, sizeof extensions, extensions, nullptr);
    CU_ASSERT_EQUAL(!features, !strstr(extensions, "cl_khr_fp64"));
    cl_program program = lw_client_create_program(
        client, "kernel void test(global int *n) { *n = (*n + 2) * 0.5 * sizeof(0.5); }");
    LW_CHECK_SUCCESS(clBuildProgram(program, 0, nullptr, nullptr, nullptr, nullptr));
    CU_ASSERT_EQUAL(lw_client_run_program(client, program), features ? 8 : 4);
}

/* On Gen such an address has 32 bits, and its integer 64. */
LW_TEST(private_and_local_addresses_compare_and_subtract)
{
    LW_WITH_CLIENT(0);
    cl_kernel kernel = lw_client_build_kernel(
        client,
        "kernel void test(global int *result) {"
        "    int i = get_global_id(0), own[8];"
        "    local int shared[64];"
        "    for (volatile int *p = own; p != own + 8; p++) *p = i;"
        "    volatile ulong near = (ulong)(shared + i), far = (ulong)(own + i % 8);"
        "    result[i] = own[i % 8] + (near - (ulong)shared == 4 * i) + (far - (ulong)own < 32);"
        "}",
        nullptr);
    cl_mem result = lw_client_create_buffer(client, nullptr, 256);
    clSetKernelArg(kernel, 0, sizeof result, &result);
    LW_CHECK_SUCCESS(enqueue_1d(client, kernel, 37, 37));
    for (int i = 0; i < 37; i++)
        CU_ASSERT_EQUAL(lw_client_read_int(client, result, i), i + 2);
}

LW_TEST(printf_reaches_the_standard_output)
{
    LW_WITH_CLIENT(0);
    cl_kernel kernel =
        lw_client_build_kernel(client,
                               "kernel void test(float3 v) { if (get_global_id(0) == 5) "
                               "printf(\"%s %.1v3hlf\\n\", \"is\", v); }",
                               nullptr);
    LW_CHECK_SUCCESS(clSetKernelArg(kernel, 0, sizeof(cl_float3), &(cl_float3){{1, 2, 3}}));
    g_autofree char *path = lw_test_write_file("output", "");
    fflush(stdout);
    int saved_stdout = dup(STDOUT_FILENO), file = open(path, O_WRONLY);
    dup2(file, STDOUT_FILENO);
    cl_int status = enqueue_1d(client, kernel, 20, 0);
    clFinish(client->queue);
    dup2(saved_stdout, STDOUT_FILENO);
    close(saved_stdout);
    close(file);
    LW_CHECK_SUCCESS(status);
    g_autofree char *output = lw_test_read_file(path, nullptr);
    CU_ASSERT_STRING_EQUAL(output, "is 1.0,2.0,3.0\n");
}

LW_TEST(unsupported_feature_fails_only_the_kernels_that_use_it)
{
    LW_WITH_CLIENT(0);
    cl_kernel kernel = lw_client_build_kernel(client,
                                              "void use(sampler_t s) {}\n"
                                              "kernel void test() { use(0); }\n"
                                              "kernel void other() {}",
                                              nullptr);
    cl_program program = client->programs->pdata[0];
    g_autofree char *log = lw_client_get_build_log(client, program);
    LW_CHECK(strstr(log, "<source>:2:26: warning: unsupported: images and samplers"),
             "build log: %s", log);
    LW_CHECK_STATUS(enqueue_1d(client, kernel, 1, 0), CL_INVALID_PROGRAM_EXECUTABLE);
    CU_ASSERT_PTR_NOT_NULL(strstr(client->error_messages->str, "samplers"));
    LW_CHECK_SUCCESS(enqueue_1d(client, lw_client_create_kernel(client, program, "other"), 1, 0));
}
