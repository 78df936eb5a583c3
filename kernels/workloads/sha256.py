"""SHA-256 of many short messages: 32-bit logic and rotates over a private array."""

import hashlib

import numpy as np

from harness.workload import Buffer, Case, Expected, Launch, Rng, Size, components, sample


def make(size: Size, rng: Rng) -> Case:
    n = size.pick(1000, 400_000)
    messages = rng.integers(0, 1 << 32, (n, 8), np.uint32)
    digests = Buffer.output("digests", np.uint32, 8 * n)
    launch = Launch("sha256", [Buffer.input("messages", messages), digests], (n,))

    chosen = sample(rng, n, 100_000)
    hashes = (hashlib.sha256(row.tobytes()).digest() for row in messages[chosen].astype(">u4"))
    expected = np.frombuffer(b"".join(hashes), ">u4")
    return Case([launch], [Expected(digests, expected, indices=components(chosen, 8))])
