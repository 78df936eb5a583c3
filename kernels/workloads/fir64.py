"""Fixed-point FIR filter: 32 x 32 -> 64-bit multiply-accumulate."""

import numpy as np

from harness.workload import Buffer, Case, Expected, Launch, Rng, Size, cover


def make(size: Size, rng: Rng) -> Case:
    n, taps = size.pick((3001, 15), (2_000_003, 63))
    samples = rng.integers(-(1 << 31), 1 << 31, n + taps - 1, np.int32)
    # A total gain just under 2: the accumulator cannot overflow, but the output can saturate.
    shape = rng.laplace(size=taps) ** 3
    coeffs = (shape / np.abs(shape).sum() * 1.9).clip(-0.99, 0.99)
    fixed = (coeffs * 2**31).astype(np.int32)
    out = Buffer.output("out", np.int32, n)
    buffers = [Buffer.input("samples", samples), Buffer.input("coeffs", fixed), out]
    launch = Launch("fir64", [*buffers, np.int32(taps), np.int32(n)], cover((n,), (64,)), (64,))

    sums = np.correlate(samples.astype(np.int64), fixed.astype(np.int64))
    expected = ((sums + (1 << 30)) >> 31).clip(-(1 << 31), (1 << 31) - 1)
    return Case([launch], [Expected(out, expected)])
