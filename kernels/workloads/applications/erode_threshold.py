"""Grey-scale erosion and threshold on uchar16 vectors with unaligned loads."""

import numpy as np

from harness.workload import Argument, Buffer, Case, Expected, Launch, Rng, Size, cover


def make(size: Size, rng: Rng) -> Case:
    columns, rows = size.pick((208, 21), (6000, 4000))
    image = np.frombuffer(rng.bytes((rows + 4) * (columns + 4)), np.uint8).reshape(rows + 4, -1)
    threshold = int(rng.integers(8, 20))
    output = Buffer.output("output", np.uint8, rows * columns)
    arguments: list[Argument] = [
        Buffer.input("input", image),
        np.int32(columns + 4),
        output,
        np.int32(columns),
        np.int32(rows),
        np.int32(columns),
        np.uint8(threshold),
        np.uint8(255),
    ]
    launch = Launch(
        "erode_and_threshold", arguments, cover((columns // 16, rows), (16, 4)), (16, 4)
    )
    horizontal = image[:, :columns].copy()
    for dx in range(1, 5):
        np.minimum(horizontal, image[:, dx : dx + columns], out=horizontal)
    minimum = horizontal[:rows].copy()
    for dy in range(1, 5):
        np.minimum(minimum, horizontal[dy : dy + rows], out=minimum)
    expected = np.where(minimum > threshold, np.uint8(255), minimum)
    return Case([launch], [Expected(output, expected)])
