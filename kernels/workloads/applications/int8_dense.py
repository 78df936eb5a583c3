"""Quantised fully connected layer: char4 dot products along a row for each work-item."""

import numpy as np

from harness.workload import Argument, Buffer, Case, Expected, Launch, Rng, Size, cover

BATCH_SIZE = 4
SHIFT = 12


def make(size: Size, rng: Rng) -> Case:
    output_channels, input_channels = size.pick((75, 200), (4000, 4608))
    weights = np.frombuffer(rng.bytes(output_channels * input_channels), np.int8).reshape(
        output_channels, -1
    )
    samples = rng.integers(-128, 128, (BATCH_SIZE, input_channels), np.int8)
    biases = rng.integers(-50000, 50000, output_channels, np.int32)
    output = Buffer.output("output", np.int8, BATCH_SIZE * output_channels)
    arguments: list[Argument] = [
        Buffer.input("weights", weights),
        Buffer.input("input", samples),
        Buffer.input("biases", biases),
        output,
        np.int32(input_channels),
        np.int32(output_channels),
        np.int32(SHIFT),
    ]
    launch = Launch(
        "apply_dense_layer", arguments, cover((output_channels, BATCH_SIZE), (64, 1)), (64, 1)
    )
    sums = np.einsum("bk,ck->bc", samples.astype(np.int32), weights.astype(np.int32)) + biases
    return Case([launch], [Expected(output, np.clip(sums >> SHIFT, 0, 127))])
