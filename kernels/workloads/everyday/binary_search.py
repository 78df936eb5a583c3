"""Binary search: a chain of dependent loads."""

import numpy as np

from harness.workload import Buffer, Case, Expected, Launch, Rng, Size, cover, uniform


def make(size: Size, rng: Rng) -> Case:
    entries, count = size.pick((301, 1003), (100_003, 250_007))
    table, keys = np.sort(uniform(rng, 0, 1, entries)), uniform(rng, -0.01, 1.01, count)
    places = Buffer.output("places", np.int32, count)
    launch = Launch(
        "binary_search",
        [
            Buffer.input("table", table),
            np.int32(entries),
            Buffer.input("keys", keys),
            places,
            np.int32(count),
        ],
        cover((count,), (128,)),
        (128,),
    )
    return Case([launch], [Expected(places, np.searchsorted(table, keys))])
