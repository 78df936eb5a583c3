"""Monte Carlo integration of a polynomial by Horner's rule, in double precision."""

import numpy as np

from harness.workload import EPS64, Buffer, Case, Expected, Launch, Rng, Size, sample

DEGREE = 7


def make(size: Size, rng: Rng) -> Case:
    n, draws = size.pick((2040, 12), (200_000, 400))
    seeds, coeffs = rng.integers(0, 1 << 32, n, np.uint32), rng.random(DEGREE + 1)
    estimates = Buffer.output("estimates", np.float64, n)
    inputs = [Buffer.input("seeds", seeds), Buffer.input("coeffs", coeffs)]
    launch = Launch("monte_carlo", [*inputs, estimates, np.int32(draws)], (n,))

    chosen = sample(rng, n, 20_000)
    state, total = seeds[chosen], np.zeros(chosen.size)
    for _ in range(draws):
        state = state * np.uint32(1664525) + np.uint32(1013904223)
        total += np.polyval(coeffs, state / 2.0**32)
    # Positive terms; the kernel and this reference may each use half of the tolerance.
    rtol = (draws + 2 * DEGREE + 1) * EPS64
    return Case([launch], [Expected(estimates, total / draws, rtol=rtol, indices=chosen)])
