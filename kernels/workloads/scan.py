"""Work-group prefix sums: barriers in loops, and strided access to local memory."""

import numpy as np

from harness.workload import Buffer, Case, Expected, Launch, Rng, Size

GROUP = 128
BLOCK = 2 * GROUP


def make(size: Size, rng: Rng) -> Case:
    n = size.pick(4001, 3_000_017)
    blocks = -(-n // BLOCK)
    values = rng.integers(0, 1 << 20, n, np.uint32)
    out, totals = Buffer.output("out", np.uint32, n), Buffer.output("totals", np.uint32, blocks)
    launch = Launch(
        "scan", [Buffer.input("in", values), out, totals, np.int32(n)], (blocks * GROUP,), (GROUP,)
    )
    rows = np.pad(values, (0, blocks * BLOCK - n)).reshape(blocks, BLOCK)
    inclusive = rows.cumsum(1)
    exclusive = (inclusive - rows).ravel()[:n]
    return Case([launch], [Expected(out, exclusive), Expected(totals, inclusive[:, -1])])
