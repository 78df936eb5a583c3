"""All-pairs shortest paths in a small graph: many small launches, each with a new argument."""

import numpy as np

from harness.workload import Buffer, Case, Expected, Launch, Rng, Size


def make(size: Size, rng: Rng) -> Case:
    n = size.pick(24, 200)
    expected = rng.integers(1, 1000, (n, n), np.int32)
    np.fill_diagonal(expected, 0)
    distance = Buffer.in_place("distance", expected)
    launches = []
    for k in range(n):
        expected = np.minimum(expected, expected[:, k, None] + expected[k])
        launches.append(
            Launch("floyd_warshall", [distance, np.int32(n), np.int32(k)], (n, n), (8, 8))
        )
    return Case(launches, [Expected(distance, expected)])
