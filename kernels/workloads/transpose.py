"""Matrix transpose through a tile in local memory."""

import numpy as np

from harness.workload import Buffer, Case, Expected, Launch, Rng, Size, cover, uniform


def make(size: Size, rng: Rng) -> Case:
    width, height = size.pick((70, 45), (3500, 2900))
    matrix = uniform(rng, -1, 1, height, width)
    out = Buffer.output("out", np.float32, matrix.size)
    launch = Launch(
        "transpose",
        [out, Buffer.input("in", matrix), np.uint32(width), np.uint32(height)],
        cover((width, height), (16, 16)),
        (16, 16),
    )
    return Case([launch], [Expected(out, matrix.T)])
