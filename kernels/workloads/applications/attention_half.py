"""Decoder attention with a half-precision cache: vload_half, local reductions and a softmax."""

import numpy as np

from harness.workload import (
    Argument,
    Array,
    Buffer,
    Case,
    Expected,
    Launch,
    Local,
    Rng,
    Size,
    components,
    uniform,
)

HEAD_SIZE = 128
GROUP_SIZE = 64
SCALE = np.float32(HEAD_SIZE**-0.5)


def generate_halves(rng: Rng, *shape: int) -> Array:
    """Returns half-precision bit patterns with a random sign and a magnitude in [0.125, 2)."""
    bits = np.frombuffer(rng.bytes(2 * int(np.prod(shape))), np.uint16).reshape(shape)
    return bits & 0x8FFF | 0x3000


def make(size: Size, rng: Rng) -> Case:
    head_count, token_count = size.pick((3, 75), (64, 1500))
    queries = uniform(rng, -3, 3, head_count, HEAD_SIZE)
    keys, values = (generate_halves(rng, head_count, token_count, HEAD_SIZE) for _ in range(2))
    output = Buffer.output("output", np.float32, queries.size)
    arguments: list[Argument] = [
        Buffer.input("queries", queries),
        Buffer.input("keys", keys),
        Buffer.input("values", values),
        output,
        np.int32(token_count),
        SCALE,
        Local(4 * token_count),
    ]
    launch = Launch("attend_heads", arguments, (head_count * GROUP_SIZE,), (GROUP_SIZE,))
    heads = np.unique(np.r_[0, rng.integers(0, head_count, 6), head_count - 1])
    weights = np.exp(
        np.einsum("hd,htd->ht", queries[heads] * SCALE, keys[heads].view(np.float16).astype(float))
    )
    weights /= weights.sum(1, keepdims=True)
    expected = np.einsum("ht,htd->hd", weights, values[heads].view(np.float16).astype(float))
    return Case(
        [launch], [Expected(output, expected, atol=2e-5, indices=components(heads, HEAD_SIZE))]
    )
