"""One work-group for each compute unit runs concurrently, also after many short launches."""

import signal

from support import build_kernel, cl, context, create_buffer, np, queue

kernel = build_kernel(
    """
kernel void wait_for_groups(volatile global int *counter, int is_enabled)
{
    if (is_enabled && get_local_id(0) == 0) {
        atomic_inc(counter);
        while (atomic_add(counter, 0) < get_num_groups(0))
            ;
    }
}""",
    "wait_for_groups",
)
group_count = context.devices[0].max_compute_units
counter = create_buffer(np.zeros(1, np.int32))
for is_enabled in [1] + [0] * 1000 + [1]:
    signal.alarm(5)  # the timeout for one launch
    cl.enqueue_fill_buffer(queue, counter, np.int32(0), 0, 4)
    kernel(queue, (64 * group_count,), (64,), counter, np.int32(is_enabled))
    queue.finish()
