/* Command ordering: events, callbacks, queues and threads. */
#include "tests/driver/client.h"

#include <stdatomic.h>

static const char append_digit_source[] =
    "kernel void test(global int *number, int digit) { *number = *number * 10 + digit; }";

static cl_int get_event_status(cl_event event)
{
    cl_int status = CL_QUEUED;
    clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
    return status;
}

/* `dependence` may be null. */
static cl_int enqueue_append_digit(cl_command_queue queue, cl_kernel kernel, cl_mem number,
                                   cl_int digit, const cl_event *dependence, cl_event *event)
{
    clSetKernelArg(kernel, 0, sizeof number, &number);
    clSetKernelArg(kernel, 1, sizeof digit, &digit);
    return clEnqueueTask(queue, kernel, dependence != nullptr, dependence, event);
}

LW_TEST(deferred_launches_preserve_order_and_arguments)
{
    LW_WITH_CLIENT(0);
    cl_kernel kernel = lw_client_build_kernel(client, append_digit_source, nullptr);
    cl_mem number = lw_client_create_buffer(client, nullptr, 4);
    cl_event user_event = clCreateUserEvent(client->context, nullptr), last;
    enqueue_append_digit(client->queue, kernel, number, 1, nullptr, nullptr);
    enqueue_append_digit(client->queue, kernel, number, 2, &user_event, nullptr);
    enqueue_append_digit(client->queue, kernel, number, 3, nullptr, &last);
    CU_ASSERT(get_event_status(last) > CL_RUNNING);
    LW_CHECK_STATUS(clSetUserEventStatus(last, CL_COMPLETE), CL_INVALID_EVENT);
    LW_CHECK_SUCCESS(clSetUserEventStatus(user_event, CL_COMPLETE));
    LW_CHECK_STATUS(clSetUserEventStatus(user_event, -1), CL_INVALID_OPERATION);
    CU_ASSERT_EQUAL(lw_client_read_int(client, number, 0), 123);
    CU_ASSERT_EQUAL(get_event_status(last), CL_COMPLETE);
    clReleaseEvent(user_event);
    clReleaseEvent(last);
}

LW_TEST(out_of_order_commands_do_not_cross_a_barrier)
{
    LW_WITH_CLIENT(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_kernel kernel = lw_client_build_kernel(client, append_digit_source, nullptr);
    cl_mem number = lw_client_create_buffer(client, nullptr, 4);
    cl_event user_event = clCreateUserEvent(client->context, nullptr), marker;
    enqueue_append_digit(client->queue, kernel, number, 2, &user_event, nullptr);
    clEnqueueMarkerWithWaitList(client->queue, 0, nullptr, &marker);
    enqueue_append_digit(client->queue, kernel, number, 1, nullptr, nullptr);
    clEnqueueBarrierWithWaitList(client->queue, 0, nullptr, nullptr);
    enqueue_append_digit(client->queue, kernel, number, 3, nullptr, nullptr);
    CU_ASSERT(get_event_status(marker) > CL_COMPLETE);
    clSetUserEventStatus(user_event, CL_COMPLETE);
    clFinish(client->queue);
    CU_ASSERT_EQUAL(lw_client_read_int(client, number, 0), 123);
    CU_ASSERT_EQUAL(get_event_status(marker), CL_COMPLETE);
    clReleaseEvent(user_event);
    clReleaseEvent(marker);
}

static void record_status([[maybe_unused]] cl_event event, cl_int status, void *text)
{
    g_string_append_printf(text, "%d ", status);
}

LW_TEST(failed_event_terminates_dependent_commands)
{
    LW_WITH_CLIENT(0);
    g_autoptr(GString) calls = g_string_new(nullptr);
    cl_mem number = lw_client_create_buffer(client, nullptr, 4);
    cl_event user_event = clCreateUserEvent(client->context, nullptr), fill;
    clEnqueueFillBuffer(client->queue, number, "x", 1, 0, 4, 1, &user_event, &fill);
    clSetEventCallback(fill, CL_COMPLETE, record_status, calls);
    clSetUserEventStatus(user_event, -7);
    LW_CHECK_STATUS(clWaitForEvents(1, &fill), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    CU_ASSERT_STRING_EQUAL(calls->str, "-14 ");
    cl_int value;
    LW_CHECK_STATUS(
        clEnqueueReadBuffer(client->queue, number, CL_TRUE, 0, 4, &value, 1, &fill, nullptr),
        CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    CU_ASSERT_EQUAL(lw_client_read_int(client, number, 0), 0);
    clReleaseEvent(user_event);
    clReleaseEvent(fill);
}

LW_TEST(each_callback_runs_once_even_after_the_event_is_released)
{
    LW_WITH_CLIENT(0);
    g_autoptr(GString) calls = g_string_new(nullptr);
    cl_event user_event = clCreateUserEvent(client->context, nullptr), marker;
    clEnqueueMarkerWithWaitList(client->queue, 1, &user_event, &marker);
    for (cl_int status = CL_COMPLETE; status <= CL_SUBMITTED; status++)
        LW_CHECK_SUCCESS(clSetEventCallback(marker, status, record_status, calls));
    clReleaseEvent(marker);
    clSetUserEventStatus(user_event, CL_COMPLETE);
    clSetEventCallback(user_event, CL_COMPLETE, record_status, calls);
    CU_ASSERT_STRING_EQUAL(calls->str, "2 1 0 0 ");
    clReleaseEvent(user_event);
}

static void complete_user_event([[maybe_unused]] cl_event event, cl_int status, void *user_event)
{
    clSetUserEventStatus(user_event, status);
    clReleaseEvent(user_event);
}

LW_TEST(callback_can_unblock_another_queue)
{
    LW_WITH_CLIENT(0);
    cl_command_queue other_queue =
        clCreateCommandQueue(client->context, client->device, 0, nullptr);
    cl_mem number = lw_client_create_buffer(client, nullptr, 4);
    cl_event first = clCreateUserEvent(client->context, nullptr), marker;
    cl_event second = clCreateUserEvent(client->context, nullptr);
    clEnqueueFillBuffer(client->queue, number, &(cl_int){8}, 4, 0, 4, 1, &second, nullptr);
    clEnqueueMarkerWithWaitList(other_queue, 1, &first, &marker);
    clSetEventCallback(marker, CL_COMPLETE, complete_user_event, second);
    clReleaseEvent(marker);
    clReleaseCommandQueue(other_queue);
    complete_user_event(nullptr, CL_COMPLETE, first);
    CU_ASSERT_EQUAL(lw_client_read_int(client, number, 0), 8);
}

typedef struct {
    cl_command_queue queue;
    unsigned remaining_count;
} callback_chain;

static void extend_chain([[maybe_unused]] cl_event previous, [[maybe_unused]] cl_int status,
                         void *data)
{
    callback_chain *self = data;
    cl_event marker;
    if (!--self->remaining_count || clEnqueueMarkerWithWaitList(self->queue, 0, nullptr, &marker))
        return;
    clSetEventCallback(marker, CL_COMPLETE, extend_chain, self);
    clReleaseEvent(marker);
}

LW_TEST(long_callback_chain_does_not_overflow_the_stack)
{
    LW_WITH_CLIENT(0);
    callback_chain chain = {client->queue, 200000};
    extend_chain(nullptr, CL_COMPLETE, &chain);
    CU_ASSERT_EQUAL(chain.remaining_count, 0);
}

static void *complete_user_event_after_delay(void *user_event)
{
    g_usleep(5000);
    clSetUserEventStatus(user_event, CL_COMPLETE);
    return nullptr;
}

LW_TEST(a_blocking_read_waits_for_another_thread_and_profiles_the_wait)
{
    LW_WITH_CLIENT(CL_QUEUE_PROFILING_ENABLE);
    cl_mem number = lw_client_create_buffer(client, nullptr, 4);
    cl_event user_event = clCreateUserEvent(client->context, nullptr), fill;
    clEnqueueFillBuffer(client->queue, number, &(cl_int){8}, 4, 0, 4, 1, &user_event, &fill);
    cl_ulong times[4];
    LW_CHECK_STATUS(clGetEventProfilingInfo(fill, CL_PROFILING_COMMAND_END, 8, times, nullptr),
                    CL_PROFILING_INFO_NOT_AVAILABLE);
    GThread *thread = g_thread_new(nullptr, complete_user_event_after_delay, user_event);
    CU_ASSERT_EQUAL(lw_client_read_int(client, number, 0), 8);
    g_thread_join(thread);
    for (unsigned i = 0; i < G_N_ELEMENTS(times); i++)
        LW_CHECK_SUCCESS(
            clGetEventProfilingInfo(fill, CL_PROFILING_COMMAND_QUEUED + i, 8, &times[i], nullptr));
    CU_ASSERT(times[0] <= times[1] && times[0] + 5000000 <= times[2] && times[2] <= times[3]);
    clReleaseEvent(user_event);
    clReleaseEvent(fill);
}

enum {
    THREAD_COUNT = 8,
    LAUNCH_COUNT = 300
};

typedef struct {
    lw_client *client;
    cl_program program;
    cl_mem counter;
    atomic_int failure_count;
} thread_state;

static void *launch_repeatedly(void *data)
{
    thread_state *state = data;
    cl_command_queue queue = state->client->queue;
    cl_kernel kernel = clCreateKernel(state->program, "test", nullptr);
    state->failure_count +=
        clSetKernelArg(kernel, 0, sizeof(cl_mem), &state->counter) != CL_SUCCESS;
    for (cl_int i = 0; i < LAUNCH_COUNT; i++) {
        cl_event event = nullptr;
        clSetKernelArg(kernel, 1, sizeof i, &i);
        state->failure_count +=
            clEnqueueTask(queue, kernel, 0, nullptr, i % 3 ? nullptr : &event) != CL_SUCCESS;
        if (event)
            state->failure_count += clWaitForEvents(1, &event) || clReleaseEvent(event);
    }
    state->failure_count += clReleaseKernel(kernel) || clFinish(queue);
    return nullptr;
}

/* The addition is not atomic, so the sum is correct only if the launches are serialised. */
LW_TEST(threads_share_a_program_and_an_in_order_queue)
{
    LW_WITH_CLIENT(0);
    thread_state state = {
        client,
        lw_client_create_program(client, "kernel void test(global int *sum, int n) { *sum += n; }"),
        lw_client_create_buffer(client, nullptr, 4), 0};
    LW_CHECK_SUCCESS(clBuildProgram(state.program, 0, nullptr, nullptr, nullptr, nullptr));
    GThread *threads[THREAD_COUNT];
    for (unsigned i = 0; i < THREAD_COUNT; i++)
        threads[i] = g_thread_new(nullptr, launch_repeatedly, &state);
    for (unsigned i = 0; i < THREAD_COUNT; i++)
        g_thread_join(threads[i]);
    CU_ASSERT_EQUAL(state.failure_count, 0);
    CU_ASSERT_EQUAL(lw_client_read_int(client, state.counter, 0),
                    THREAD_COUNT * LAUNCH_COUNT * (LAUNCH_COUNT - 1) / 2);
}
