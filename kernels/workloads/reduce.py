"""Tree reduction in local memory, launched again on its own sums until one is left."""

import numpy as np

from harness.workload import EPS32, Buffer, Case, Expected, Launch, Local, Rng, Size, uniform

GROUP = 256


def make(size: Size, rng: Rng) -> Case:
    values = uniform(rng, 0, 1, size.pick(5003, 12_000_017))
    source, reference = Buffer.input("values", values), values.astype(float)
    launches: list[Launch] = []
    expected = []
    while source.count > 1:
        reference = np.add.reduceat(reference, np.arange(0, reference.size, 2 * GROUP))
        sums = Buffer.output(f"sums{len(launches)}", np.float32, reference.size)
        launches.append(
            Launch(
                "reduce",
                [source, sums, Local(4 * GROUP), np.uint32(source.count)],
                (sums.count * GROUP,),
                (GROUP,),
            )
        )
        # Positive terms, and nine levels of rounded additions in each launch.
        expected.append(Expected(sums, reference, rtol=5 * len(launches) * EPS32))
        source = sums
    return Case(launches, expected)
