"""Many short Fourier transforms: pairs of floats, shuffles in local memory, sines and cosines."""

import numpy as np

from harness.workload import EPS32, Buffer, Case, Expected, Launch, Rng, Size, uniform

POINTS = 256
STEPS = 8


def make(size: Size, rng: Rng) -> Case:
    count = size.pick(3, 2003)
    signals = uniform(rng, -1, 1, count, 2 * POINTS)
    out = Buffer.output("out", np.float32, signals.size)
    group = POINTS // 2
    launch = Launch("fft", [Buffer.input("in", signals), out], (count * group,), (group,))
    expected = np.fft.fft(signals.astype(float).view(complex)).view(float)
    # Each step adds 10 ulp of the largest result: the angle, its sine, the product and the sum.
    return Case(
        [launch], [Expected(out, expected, atol=10 * STEPS * EPS32 * np.abs(expected).max())]
    )
