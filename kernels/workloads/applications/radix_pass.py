"""One stable 4-bit radix sort pass: per-work-item local histograms, a scan and a scatter."""

import numpy as np

from harness.workload import Buffer, Case, Expected, Launch, Rng, Size

GROUP_SIZE = 64
SHIFT = 8


def make(size: Size, rng: Rng) -> Case:
    item_count, keys_per_item = size.pick((128, 21), (1024, 4000))
    keys = rng.integers(0, 1 << 32, item_count * keys_per_item, np.uint32)
    input_keys = Buffer.input("keys", keys)
    counts = Buffer.output("counts", np.uint32, 16 * item_count)
    sorted_keys = Buffer.output("sorted_keys", np.uint32, keys.size)
    scalars = [np.int32(SHIFT), np.int32(keys_per_item)]
    launches = [
        Launch("count_digits", [input_keys, counts, *scalars], (item_count,), (GROUP_SIZE,)),
        Launch("scan_counts", [counts, np.int32(counts.count)], (1,), (1,)),
        Launch(
            "scatter_keys",
            [input_keys, sorted_keys, counts, *scalars],
            (item_count,),
            (GROUP_SIZE,),
        ),
    ]
    order = np.argsort(((keys >> SHIFT) & 15).astype(np.uint8), kind="stable")
    return Case(launches, [Expected(sorted_keys, keys[order])])
