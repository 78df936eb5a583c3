"""Matrix product through 16 x 16 tiles in local memory, with partial tiles at the edges."""

import numpy as np

from harness.workload import EPS32, Buffer, Case, Expected, Launch, Rng, Size, cover, uniform


def make(size: Size, rng: Rng) -> Case:
    m, n, k = size.pick((45, 52, 37), (600, 620, 650))
    a, b = uniform(rng, 0, 1, m, k), uniform(rng, 0, 1, k, n)
    c = Buffer.output("C", np.float32, m * n)
    launch = Launch(
        "sgemm_tiled",
        [np.int32(m), np.int32(n), np.int32(k), Buffer.input("A", a), Buffer.input("B", b), c],
        cover((n, m), (16, 16)),
        (16, 16),
    )
    # All terms are positive, and none passes through more than k roundings.
    expected = a.astype(float) @ b.astype(float)
    return Case([launch], [Expected(c, expected, rtol=(k + 2) * EPS32 / 2)])
