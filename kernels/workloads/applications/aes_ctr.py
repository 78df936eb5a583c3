"""AES-style T-table rounds in counter mode, with random tables: 160 table lookups per block."""

import numpy as np

from harness.workload import (
    Argument,
    Buffer,
    Case,
    Expected,
    Launch,
    Rng,
    Size,
    components,
    cover,
    sample,
)


def make(size: Size, rng: Rng) -> Case:
    block_count = size.pick(1001, 500_003)
    plaintext = rng.integers(0, 1 << 32, (block_count, 4), np.uint32)
    tables = rng.integers(0, 1 << 32, (4, 256), np.uint32)
    keys = rng.integers(0, 1 << 32, (11, 4), np.uint32)
    nonce = np.uint32(rng.integers(0, 1 << 32))
    ciphertext = Buffer.output("ciphertext", np.uint32, plaintext.size)
    arguments: list[Argument] = [
        Buffer.input("plaintext", plaintext),
        ciphertext,
        Buffer.input("tables", tables),
        Buffer.input("round_keys", keys),
        nonce,
        np.uint32(block_count),
    ]
    launch = Launch("encrypt_blocks", arguments, cover((block_count,), (256,)), (256,))
    indices = sample(rng, block_count, 20_000)
    state = np.zeros((len(indices), 4), np.uint32)
    state[:, 0], state[:, 3] = nonce, indices
    state ^= keys[0]
    for round_index in range(1, 11):
        result = np.zeros_like(state)
        for row in range(4):
            shift = 24 - 8 * row
            selector = (np.roll(state, -row, 1) >> shift) & 255
            if round_index < 10:
                result ^= tables[row][selector]
            else:
                result ^= tables[(row + 2) % 4][selector] & np.uint32(255 << shift)
        state = result ^ keys[round_index]
    expected = plaintext[indices] ^ state
    return Case([launch], [Expected(ciphertext, expected, indices=components(indices, 4))])
