"""Byte histogram: a grid-stride loop, local atomics, then global ones to merge."""

import numpy as np

from harness.workload import Buffer, Case, Expected, Launch, Rng, Size

GROUP = 128


def make(size: Size, rng: Rng) -> Case:
    n, groups = size.pick((10_007, 16), (16_000_057, 2500))
    # Bell-shaped like the levels of a photograph, so that neighbouring work-items collide.
    data = rng.normal(rng.uniform(96, 160), 40, n).clip(0, 255).astype(np.uint8)
    bins = Buffer.in_place("bins", np.zeros(256, np.uint32))
    launch = Launch(
        "histogram", [Buffer.input("data", data), np.uint32(n), bins], (groups * GROUP,), (GROUP,)
    )
    return Case([launch], [Expected(bins, np.bincount(data, minlength=256))])
