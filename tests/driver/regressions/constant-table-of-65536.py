"""A constant table with 65,536 initialisers builds and gives its values."""

import sys

from support import build_kernel, create_buffer, np, queue, read_buffer

entry_count = int(sys.argv[1]) if sys.argv[1:] else 65536
table = (np.arange(entry_count) % 251 + 1).astype(np.uint8)
kernel = build_kernel(
    f"""
constant uchar table[{entry_count}] = {{{",".join(map(str, table))}}};
kernel void look_up(global uchar *out) {{ out[get_global_id(0)] = table[get_global_id(0)]; }}""",
    "look_up",
)
out = create_buffer(np.zeros_like(table))
kernel(queue, (entry_count,), None, out)
assert (read_buffer(out, np.uint8) == table).all()
