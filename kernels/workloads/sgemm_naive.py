"""Matrix product with one work-item per element and the sum kept in global memory."""

import numpy as np

from harness.workload import EPS32, Buffer, Case, Expected, Launch, Rng, Size, cover, uniform


def make(size: Size, rng: Rng) -> Case:
    m, n, k = size.pick((45, 52, 19), (500, 520, 450))
    alpha, beta = uniform(rng, 0.5, 1.5, 2)
    a, b, c = uniform(rng, 0, 1, m, k), uniform(rng, 0, 1, k, n), uniform(rng, 0, 1, m, n)
    result = Buffer.in_place("C", c)
    buffers = [Buffer.input("A", a), Buffer.input("B", b), result]
    launch = Launch(
        "sgemm_naive",
        [*buffers, alpha, beta, np.int32(m), np.int32(n), np.int32(k)],
        cover((n, m), (32, 8)),
        (32, 8),
    )
    expected = alpha * (a.astype(float) @ b.astype(float)) + beta * c.astype(float)
    # All terms are positive, and none passes through more than k + 3 roundings.
    return Case([launch], [Expected(result, expected, rtol=(k + 4) * EPS32 / 2)])
