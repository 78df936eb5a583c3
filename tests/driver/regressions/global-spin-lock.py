"""Work-groups of one work-item acquire a global spin lock in turn and terminate."""

from support import build_kernel, create_buffer, np, queue, read_buffer

SOURCE = """kernel void count(volatile global int *state) {
    while (atomic_cmpxchg(&state[0], 0, 1) != 0) {}
    state[1] += 1;
    atomic_xchg(&state[0], 0);
}"""
state = create_buffer(np.zeros(2, np.int32))
build_kernel(SOURCE, "count")(queue, (64,), (1,), state)
counter = read_buffer(state, np.int32)[1]
assert counter == 64, f"counter is {counter}, expected 64"
