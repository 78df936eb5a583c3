"""A kernel with 4,000 live values runs when it is enqueued from a thread with a 128 KiB stack."""

import sys
import threading

from support import build_kernel, create_buffer, np, queue

VALUE_COUNT = 4000
definitions = "".join(f"uint v{i} = x = x * x + {i};\n" for i in range(VALUE_COUNT))
uses = "".join(f"x = x * 3 ^ v{i};\n" for i in range(VALUE_COUNT))
kernel = build_kernel(
    f"""kernel void mix_values(global uint *data) {{
    uint x = data[get_global_id(0)]; {definitions} {uses} data[get_global_id(0)] = x; }}""",
    "mix_values",
)
data = create_buffer(np.zeros(64, np.uint32))
kernel(queue, (64,), None, data)  # compiles on the main thread, so that only the frame is tested
threading.stack_size(int(sys.argv[1] if sys.argv[1:] else 128) << 10)
thread = threading.Thread(target=kernel, args=(queue, (64,), None, data))
thread.start()
thread.join()
queue.finish()
