"""A pointer loaded from memory may alias a buffer argument: every element of `out` is 2."""

from support import build_kernel, create_buffer, np, queue, read_buffer

SOURCE = """
typedef struct { global int *data; } descriptor;
kernel void store_pointer(global descriptor *table, global int *data) { table->data = data; }
kernel void write_twice(global descriptor *table, global int *data, global int *out)
{
    size_t index = get_global_id(0);
    data[index] = 1;
    table->data[index] = 2;
    out[index] = data[index];
}"""
table, data, out = (create_buffer(np.zeros(64, np.int32)) for _ in range(3))
build_kernel(SOURCE, "store_pointer")(queue, (1,), None, table, data)
build_kernel(SOURCE, "write_twice")(queue, (64,), None, table, data, out)
observed = read_buffer(out, np.int32)
assert (observed == 2).all(), f"expected 2, observed {observed[:4]}"
