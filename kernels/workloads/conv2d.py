"""Image convolution with clamped edges; the filter is a struct passed by value."""

import numpy as np

from harness.workload import EPS32, Buffer, Case, Expected, Launch, Rng, Size, cover, uniform

FILTER = np.dtype([("radius", np.int32), ("bias", np.float32), ("weights", np.float32, 49)])


def make(size: Size, rng: Rng) -> Case:
    width, height, radius = size.pick((61, 43, 1), (1500, 1001, 2))
    image, weights = uniform(rng, 0, 1, height, width), uniform(rng, 0.01, 0.1, 49)
    bias = np.float32(rng.random())
    packed = np.array([(radius, bias, weights)], FILTER)[0]
    dst = Buffer.output("dst", np.float32, image.size)
    launch = Launch(
        "conv2d",
        [Buffer.input("src", image), dst, np.int32(width), np.int32(height), packed],
        cover((width, height), (16, 16)),
        (16, 16),
    )

    side = 2 * radius + 1
    padded, expected = (
        np.pad(image.astype(float), radius, "edge"),
        np.full(image.shape, float(bias)),
    )
    for tap, (dy, dx) in enumerate(np.ndindex(side, side)):
        expected += weights[tap] * padded[dy : dy + height, dx : dx + width]
    # Positive terms, with a rounding for each tap.
    return Case([launch], [Expected(dst, expected, rtol=(side * side + 3) * EPS32 / 2)])
