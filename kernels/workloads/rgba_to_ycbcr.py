"""Colour conversion on uchar4 pixels, with widening and saturating conversions."""

import numpy as np

from harness.workload import Buffer, Case, Expected, Launch, Rng, Size


def make(size: Size, rng: Rng) -> Case:
    width, height = size.pick((70, 45), (5000, 3000))
    pixels = rng.integers(0, 256, (width * height, 4), np.uint8)
    gain = np.int32(rng.integers(280, 400))
    dst = Buffer.output("dst", np.uint8, pixels.size)
    launch = Launch("rgba_to_ycbcr", [Buffer.input("src", pixels), dst, gain], (width, height))

    r, g, b = (pixels[:, channel].astype(np.int32) for channel in range(3))
    y = (77 * r + 150 * g + 29 * b + 128) >> 8
    cb = ((-43 * r - 85 * g + 128 * b + 128) >> 8) + 128
    cr = ((128 * r - 107 * g - 21 * b + 128) >> 8) + 128
    expected = pixels.copy()
    for channel, plane in enumerate(((y * gain) >> 8, cb, cr)):
        expected[:, channel] = plane.clip(0, 255)
    return Case([launch], [Expected(dst, expected)])
