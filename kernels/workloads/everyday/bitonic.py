"""A sorting network in global memory, one launch per step: XOR indexing and swaps."""

import numpy as np

from harness.workload import Buffer, Case, Expected, Launch, Rng, Size


def make(size: Size, rng: Rng) -> Case:
    bits = size.pick(8, 17)
    values = rng.integers(0, 2**32, 2**bits, np.uint32)
    keys = Buffer.in_place("keys", values)
    launches = [
        Launch("bitonic", [keys, np.uint32(2**step), np.uint32(2**stage)], (keys.count,), (128,))
        for stage in range(1, bits + 1)
        for step in reversed(range(stage))
    ]
    return Case(launches, [Expected(keys, np.sort(values))])
