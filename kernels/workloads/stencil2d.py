"""Five-point diffusion, several steps between two grids, local size left to the driver."""

from itertools import pairwise

import numpy as np

from harness.workload import EPS32, Buffer, Case, Expected, Launch, Rng, Size, uniform


def make(size: Size, rng: Rng) -> Case:
    width, height, steps = size.pick((60, 42, 2), (1800, 1200, 36))
    rate = np.float32(rng.uniform(0.1, 0.2))
    start = uniform(rng, 0, 1, height, width)
    grids = [Buffer.output(name, np.float32, start.size) for name in ("even", "odd")]
    chain = [Buffer.input("start", start), *(grids[step % 2] for step in range(steps))]
    launches = [
        Launch("stencil2d", [old, new, np.int32(width), np.int32(height), rate], (width, height))
        for old, new in pairwise(chain)
    ]

    expected, r = start.astype(float), float(rate)
    for _ in range(steps):
        p = np.pad(expected, 1, "edge")
        expected = (1 - 4 * r) * expected + r * (
            p[1:-1, :-2] + p[1:-1, 2:] + p[:-2, 1:-1] + p[2:, 1:-1]
        )
    # A step is a positive weighted mean with at most five roundings on any path.
    return Case(launches, [Expected(chain[-1], expected, rtol=3 * steps * EPS32)])
