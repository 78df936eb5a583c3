"""Minimum-cost paths down a grid: two barriers for each row, and little work between them."""

import numpy as np

from harness.workload import Buffer, Case, Expected, Launch, Rng, Size

GROUP = 256


def make(size: Size, rng: Rng) -> Case:
    columns, steps, rounds = size.pick((601, 6, 2), (30_011, 20, 5))
    grid = rng.integers(0, 10, (steps * rounds, columns), np.int32)
    expected = rng.integers(0, 10, columns, np.int32)
    costs, before = Buffer.input("costs", grid), Buffer.input("start", expected)
    groups = -(-columns // (GROUP - 2 * steps))
    launches = []
    for number in range(rounds):
        after = Buffer.output(f"totals{number}", np.int32, columns)
        scalars = [np.int32(value) for value in (columns, number * steps, steps)]
        launches.append(
            Launch("pathfinder", [costs, before, after, *scalars], (groups * GROUP,), (GROUP,))
        )
        before = after
    for row in grid:
        padded = np.pad(expected, 1, mode="edge")
        expected = row + np.minimum(np.minimum(padded[:-2], padded[2:]), expected)
    return Case(launches, [Expected(before, expected)])
