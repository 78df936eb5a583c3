"""CPU-style transform and reduction: 8 work-items, local size 1, one long contiguous loop each."""

import numpy as np

from harness.workload import Buffer, Case, Expected, Launch, Rng, Size

CHUNK_COUNT = 8
LOW, HIGH, THRESHOLD = -900_000, 900_000, 1234


def make(size: Size, rng: Rng) -> Case:
    element_count = size.pick(5003, 8_000_009)
    samples = rng.integers(-1_000_000, 1_000_000, element_count, np.int32)
    input_samples = Buffer.input("samples", samples)
    clamped = Buffer.output("clamped", np.int32, element_count)
    summaries = Buffer.output("summaries", np.int32, 3 * CHUNK_COUNT)
    launches = [
        Launch(
            "clamp_samples",
            [input_samples, clamped, np.int32(LOW), np.int32(HIGH), np.uint32(element_count)],
            (CHUNK_COUNT,),
            (1,),
        ),
        Launch(
            "summarise_samples",
            [input_samples, summaries, np.int32(THRESHOLD), np.uint32(element_count)],
            (CHUNK_COUNT,),
            (1,),
        ),
    ]
    chunk_size = -(-element_count // CHUNK_COUNT)
    chunks = [samples[start : start + chunk_size] for start in range(0, element_count, chunk_size)]
    expected = np.array(
        [[chunk.min(), chunk.max(), np.count_nonzero(chunk > THRESHOLD)] for chunk in chunks]
    )
    return Case(
        launches, [Expected(clamped, np.clip(samples, LOW, HIGH)), Expected(summaries, expected)]
    )
