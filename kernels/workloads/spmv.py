"""Sparse matrix times vector: rows of uneven length, some empty, and indirect loads."""

import numpy as np

from harness.workload import EPS32, Buffer, Case, Expected, Launch, Rng, Size, cover, uniform

MAX_ROW_LENGTH = 32
BAND = 4000


def make(size: Size, rng: Rng) -> Case:
    rows = size.pick(2003, 900_001)
    lengths = rng.permutation(np.arange(rows) % (MAX_ROW_LENGTH + 1))
    row_of = np.repeat(np.arange(rows), lengths)
    columns = (row_of + rng.integers(-BAND, BAND, row_of.size)) % rows
    values, x = uniform(rng, 0, 1, row_of.size), uniform(rng, 0, 1, rows)
    y = Buffer.output("y", np.float32, rows)
    inputs = [
        Buffer.input("row_start", np.r_[0, lengths.cumsum()].astype(np.int32)),
        Buffer.input("columns", columns.astype(np.int32)),
        Buffer.input("values", values),
        Buffer.input("x", x),
    ]
    launch = Launch("spmv", [np.int32(rows), *inputs, y], cover((rows,), (128,)), (128,))
    expected = np.bincount(row_of, values.astype(float) * x[columns], rows)
    # Positive terms, with a rounding for each.
    return Case([launch], [Expected(y, expected, rtol=(MAX_ROW_LENGTH + 2) * EPS32 / 2)])
