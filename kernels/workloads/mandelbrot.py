"""Escape counts: a loop whose trip count differs between neighbouring work-items."""

import numpy as np

from harness.workload import EPS32, Array, Buffer, Case, Expected, Launch, Rng, Size, sample


def make(size: Size, rng: Rng) -> Case:
    width, height, step, max_iter = size.pick((60, 44, 2.0**-4, 32), (1400, 1000, 2.0**-9, 256))
    # Multiples of a power of two, so that every pixel's coordinates are exact.
    left, top = np.array([-2.125, -1.0]) + rng.integers(-64, 64, 2) / 4096
    counts = Buffer.output("counts", np.int32, width * height)
    launch = Launch(
        "mandelbrot",
        [counts, np.float32(left), np.float32(top), np.float32(step), np.int32(max_iter)],
        (width, height),
    )
    pixels = sample(rng, width * height, 100_000)
    points = (left + pixels % width * step) + 1j * (top + pixels // width * step)
    expected, certain = compute_escape_counts(points, max_iter)
    return Case([launch], [Expected(counts, expected[certain], indices=pixels[certain])])


def compute_escape_counts(points: Array, max_iter: int) -> tuple[Array, Array]:
    """The counts, and which of them no legal rounding or contraction could change.

    The iteration is chaotic, so a bound on the single-precision error is propagated, and a
    point is excluded once that error could decide the test against the escape radius.
    """
    counts, certain = np.full(points.size, max_iter), np.ones(points.size, bool)
    live, c, z = np.arange(points.size), points, np.zeros_like(points)
    radius = error = np.abs(z)
    for iteration in range(1, max_iter):
        error = (2 * radius + error) * error + 2 * EPS32 * ((radius + error) ** 2 + np.abs(c))
        z = z * z + c
        radius = np.abs(z)
        doubtful, escaped = np.abs(radius - 2) <= error + 4 * EPS32, radius > 2
        certain[live[doubtful]] = False
        counts[live[escaped]] = iteration
        keep = ~(doubtful | escaped)
        live, c, z, radius, error = live[keep], c[keep], z[keep], radius[keep], error[keep]
    return counts, certain
