"""Edge detection on an image of bytes, with no work-group size given."""

import numpy as np

from harness.workload import Buffer, Case, Expected, Launch, Rng, Size, cover


def make(size: Size, rng: Rng) -> Case:
    width, height = size.pick((61, 27), (2556, 1438))
    image = rng.integers(0, 256, (height, width), np.uint8)
    out = Buffer.output("out", np.uint8, image.size)
    launch = Launch(
        "sobel",
        [Buffer.input("in", image), out, np.int32(width), np.int32(height)],
        cover((width, height), (16, 16)),
    )
    padded = np.pad(image.astype(np.int16), 1, mode="edge")
    columns = padded[:-2] + 2 * padded[1:-1] + padded[2:]
    rows = padded[:, :-2] + 2 * padded[:, 1:-1] + padded[:, 2:]
    strength = np.abs(columns[:, 2:] - columns[:, :-2]) + np.abs(rows[2:] - rows[:-2])
    return Case([launch], [Expected(out, np.minimum(strength // 2, 255))])
