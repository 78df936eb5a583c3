"""Fixed-point audio mixing: short8, widening multiplication and saturating addition."""

import numpy as np

from harness.workload import Argument, Buffer, Case, Expected, Launch, Rng, Size, cover

TRACK_COUNT = 12


def make(size: Size, rng: Rng) -> Case:
    vector_count = size.pick(301, 360_000)
    tracks = np.frombuffer(rng.bytes(TRACK_COUNT * vector_count * 16), np.int16).reshape(
        TRACK_COUNT, -1
    )
    gains = rng.integers(1000, 20000, TRACK_COUNT, np.int16)
    output = Buffer.output("output", np.int16, 8 * vector_count)
    arguments: list[Argument] = [
        Buffer.input("tracks", tracks),
        Buffer.input("gains", gains),
        output,
        np.int32(TRACK_COUNT),
        np.int32(vector_count),
    ]
    launch = Launch("mix_tracks", arguments, cover((vector_count,), (64,)), (64,))
    expected = np.zeros(8 * vector_count, np.int32)
    for track, gain in zip(tracks, gains, strict=True):
        scaled = (track.astype(np.int32) * int(gain) + (1 << 13)) >> 14
        expected = np.clip(expected + np.clip(scaled, -32768, 32767), -32768, 32767)
    return Case([launch], [Expected(output, expected)])
