/* The driver inside the application's process: threads, memory limits and fork. */
#include "tests/driver/client.h"

#include "tests/support/memory.h"

#include <signal.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    ITEM_COUNT = 1024,
    THREAD_COUNT = 8,
};

static const char source[] = "kernel void test(global int *all) {\n"
                             "    all[get_global_id(0)] = get_global_id(0) * FACTOR; }\n";

/* Creates, uses and releases a queue, a program, a kernel, a buffer and an event. It returns a
 * result instead of asserting, as CUnit supports neither threads nor child processes. */
static bool build_run_and_release(const lw_client *client, const char *text, int factor)
{
    g_autofree char *options = g_strdup_printf("-DFACTOR=%d", factor);
    cl_int results[ITEM_COUNT] = {};
    cl_event launch_event = nullptr;
    cl_command_queue queue = clCreateCommandQueue(client->context, client->device, 0, nullptr);
    cl_program program = clCreateProgramWithSource(client->context, 1, &text, nullptr, nullptr);
    cl_int status = clBuildProgram(program, 0, nullptr, options, nullptr, nullptr);
    cl_kernel kernel = clCreateKernel(program, "test", nullptr);
    cl_mem all = clCreateBuffer(client->context, 0, sizeof results, nullptr, nullptr);
    status |= clSetKernelArg(kernel, 0, sizeof all, &all);
    status |= clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &(size_t){ITEM_COUNT},
                                     &(size_t){16}, 0, nullptr, &launch_event);
    status |= clEnqueueReadBuffer(queue, all, CL_TRUE, 0, sizeof results, results, 1, &launch_event,
                                  nullptr);
    status |= clReleaseEvent(launch_event) | clReleaseMemObject(all) | clReleaseKernel(kernel) |
              clReleaseProgram(program) | clReleaseCommandQueue(queue);
    for (int i = 0; i < ITEM_COUNT; i++)
        status |= results[i] != i * factor;
    return status == CL_SUCCESS;
}

typedef struct {
    const lw_client *client;
    const char *source;
    atomic_int failure_count;
} thread_state;

static void *build_repeatedly(void *data)
{
    thread_state *state = data;
    for (int iteration = 0; iteration < 20; iteration++)
        state->failure_count += !build_run_and_release(state->client, state->source, 3);
    return nullptr;
}

LW_TEST(eight_threads_build_and_launch_at_once)
{
    LW_WITH_CLIENT(0);
    thread_state state = {client, source, 0};
    GThread *threads[THREAD_COUNT];
    for (unsigned i = 0; i < THREAD_COUNT; i++)
        threads[i] = g_thread_new(nullptr, build_repeatedly, &state);
    for (unsigned i = 0; i < THREAD_COUNT; i++)
        g_thread_join(threads[i]);
    CU_ASSERT_EQUAL(state.failure_count, 0);
}

/* Returns the wait status of a child that builds and runs `text`. */
static int run_in_child(const lw_client *client, const char *text)
{
    pid_t child = fork();
    if (child == 0) {
        alarm(60);
        _exit(!build_run_and_release(client, text, 3));
    }
    int status = -1;
    waitpid(child, &status, 0);
    return status;
}

LW_TEST(a_child_builds_and_launches_after_fork)
{
    LW_WITH_CLIENT(0);
    CU_ASSERT_TRUE(build_run_and_release(client, source, 3));
    CU_ASSERT_EQUAL(run_in_child(client, source), 0);
    CU_ASSERT_TRUE(build_run_and_release(client, source, 3));
}

#ifndef __SANITIZE_ADDRESS__ /* which quarantines freed memory, and aborts when out of memory */
LW_TEST(buffer_allocation_failure_is_reported)
{
    LW_WITH_CLIENT(0);
    struct rlimit original_limit;
    getrlimit(RLIMIT_AS, &original_limit);
    rlim_t limit = lw_test_get_mapped_bytes() + (64 << 20);
    cl_int status = CL_SUCCESS;
    setrlimit(RLIMIT_AS, &(struct rlimit){limit, original_limit.rlim_max});
    CU_ASSERT_PTR_NULL(clCreateBuffer(client->context, 0, 256 << 20, nullptr, &status));
    setrlimit(RLIMIT_AS, &original_limit);
    LW_CHECK_STATUS(status, CL_MEM_OBJECT_ALLOCATION_FAILURE);
    CU_ASSERT_PTR_NULL(clCreateBuffer(client->context, 0, SIZE_MAX, nullptr, &status));
    LW_CHECK_STATUS(status, CL_INVALID_BUFFER_SIZE);
}

/* The limit rises until the launch fits, so both translation and compilation reach it. */
LW_TEST(launch_at_memory_limit_fails_and_can_be_repeated)
{
    LW_WITH_CLIENT(0);
    cl_kernel kernel =
        lw_client_build_kernel(client,
                               "constant struct { int first, rest[2 << 20]; } table = {5};\n"
                               "kernel void test(global int *p) { *p = (&table.first)[*p]; }",
                               nullptr);
    cl_mem buffer = lw_client_create_buffer(client, nullptr, sizeof(cl_int));
    LW_CHECK_SUCCESS(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    struct rlimit original_limit;
    getrlimit(RLIMIT_AS, &original_limit);
    cl_int status = CL_OUT_OF_HOST_MEMORY;
    unsigned attempt_count = 0;
    while (status == CL_OUT_OF_HOST_MEMORY && ++attempt_count < 100) {
        rlim_t limit = lw_test_get_mapped_bytes() + attempt_count * (rlim_t)(4 << 20);
        setrlimit(RLIMIT_AS, &(struct rlimit){limit, original_limit.rlim_max});
        status = clEnqueueTask(client->queue, kernel, 0, nullptr, nullptr);
        setrlimit(RLIMIT_AS, &original_limit);
    }
    LW_CHECK_SUCCESS(status);
    CU_ASSERT_TRUE(attempt_count > 1);
    CU_ASSERT_EQUAL(lw_client_read_int(client, buffer, 0), 5);
}

static bool run_cycle(const void *client)
{
    return build_run_and_release(client, source, 3);
}

LW_TEST(memory_is_constant_over_ten_thousand_builds)
{
    LW_WITH_CLIENT(0);
    lw_test_check_no_memory_growth(run_cycle, client);
}
#endif
