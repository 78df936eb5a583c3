"""Softmax by rows: neighbouring work-items are a whole row apart in memory."""

import numpy as np

from harness.workload import EPS32, Buffer, Case, Expected, Launch, Rng, Size, cover, uniform


def make(size: Size, rng: Rng) -> Case:
    rows, columns = size.pick((131, 21), (20_011, 100))
    scores = uniform(rng, -4, 4, rows, columns)
    out = Buffer.output("out", np.float32, scores.size)
    launch = Launch(
        "softmax",
        [Buffer.input("in", scores), out, np.int32(rows), np.int32(columns)],
        cover((rows,), (64,)),
        (64,),
    )
    powers = np.exp(scores.astype(float))
    expected = powers / powers.sum(axis=1, keepdims=True)
    # Each power is off by 2 ulp from its argument and 3 from exp; then the sum and the division.
    return Case([launch], [Expected(out, expected, rtol=(13 + columns / 2) * EPS32)])
