"""Arrays, reduction, scan and random numbers through PyOpenCL, each checked against numpy."""

import numpy as np
import pyopencl as cl
from pyopencl import array, clmath, clrandom, scan

queue = cl.CommandQueue(cl.create_some_context(interactive=False))

numbers = clrandom.rand(queue, 100_003, np.float32)
host_numbers = numbers.get()
assert host_numbers.min() >= 0 and host_numbers.max() <= 1 and abs(host_numbers.mean() - 0.5) < 0.01
assert np.allclose(clmath.sin(2 * numbers + 1).get(), np.sin(2 * host_numbers + 1), atol=1e-6)
assert np.isclose(array.sum(numbers).get(), host_numbers.sum(dtype=np.float64), rtol=1e-4)
assert array.max(numbers).get() == host_numbers.max()

sequence = array.arange(queue, 50_001, dtype=np.int32)
prefix_sum = scan.InclusiveScanKernel(queue.context, np.int32, "a+b", neutral="0")
assert np.array_equal(prefix_sum(sequence).get(), np.arange(50_001).cumsum())
print("all checks passed")
