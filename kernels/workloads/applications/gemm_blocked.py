"""Register-blocked matrix product with explicit float8 accumulators and no local memory."""

import numpy as np

from harness.workload import (
    EPS32,
    Argument,
    Buffer,
    Case,
    Expected,
    Launch,
    Rng,
    Size,
    cover,
    sample,
    uniform,
)


def make(size: Size, rng: Rng) -> Case:
    m, n, k = size.pick((36, 72, 20), (800, 832, 720))
    a, b = uniform(rng, -1, 1, m, k), uniform(rng, -1, 1, k, n)
    c = Buffer.output("c", np.float32, m * n)
    arguments: list[Argument] = [
        Buffer.input("a", a),
        Buffer.input("b", b),
        c,
        np.int32(m),
        np.int32(n),
        np.int32(k),
    ]
    launch = Launch("multiply_matrices", arguments, cover((n // 8, m // 4), (8, 8)), (8, 8))
    indices = sample(rng, m * n, 3000)
    expected = (a[indices // n].astype(float) * b.T[indices % n]).sum(1)
    return Case([launch], [Expected(c, expected, atol=4 * k * EPS32, indices=indices)])
