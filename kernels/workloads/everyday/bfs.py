"""Breadth-first search of a random graph: few active work-items, and irregular gathers."""

import numpy as np

from harness.workload import Buffer, Case, Expected, Launch, Rng, Size, cover

MAX_DEGREE = 12


def make(size: Size, rng: Rng) -> Case:
    vertices, depths = size.pick((1009, 6), (300_007, 12))
    degrees = rng.permutation(1 + np.arange(vertices) % MAX_DEGREE)
    sources = np.repeat(np.arange(vertices), degrees)
    targets = rng.integers(0, vertices, sources.size, np.int32)
    expected = np.full(vertices, -1, np.int32)
    expected[rng.integers(vertices)] = 0
    level = Buffer.in_place("level", expected.copy())
    edge_start = Buffer.input("edge_start", np.r_[0, degrees.cumsum()].astype(np.int32))
    edges = Buffer.input("edges", targets)
    launches = []
    for depth in range(depths):
        reached = targets[expected[sources] == depth]
        expected[reached[expected[reached] < 0]] = depth + 1
        launches.append(
            Launch(
                "bfs",
                [edge_start, edges, level, np.int32(vertices), np.int32(depth)],
                cover((vertices,), (256,)),
                (256,),
            )
        )
    return Case(launches, [Expected(level, expected)])
