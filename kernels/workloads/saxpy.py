"""y = a * x + y in place, on vectors far larger than the caches."""

import numpy as np

from harness.workload import EPS32, Buffer, Case, Expected, Launch, Rng, Size, cover, uniform


def make(size: Size, rng: Rng) -> Case:
    n = size.pick(4099, 24_000_007)
    a = np.float32(rng.uniform(1, 2))
    x, y = uniform(rng, 0, 1, n), uniform(rng, 0, 1, n)
    result = Buffer.in_place("y", y)
    launch = Launch(
        "saxpy", [np.int32(n), a, Buffer.input("x", x), result], cover((n,), (256,)), (256,)
    )
    # At most two roundings of positive terms in the kernel, and one of the reference.
    return Case([launch], [Expected(result, float(a) * x.astype(float) + y, rtol=2 * EPS32)])
