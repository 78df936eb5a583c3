"""256-bit Montgomery exponentiation: 64-bit mul_hi and carry chains."""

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

MODULUS = 0x30644E72E131A029_B85045B68181585D_2833E84879B97091_43E1F593F0000001
EXPONENT = 0xA5A5A5A5


def make(size: Size, rng: Rng) -> Case:
    element_count = size.pick(201, 20_001)
    bases = np.frombuffer(rng.bytes(32 * element_count), np.uint64).reshape(-1, 4).copy()
    bases[:, 3] >>= np.uint64(3)
    powers = Buffer.output("powers", np.uint64, bases.size)
    arguments: list[Argument] = [
        Buffer.input("bases", bases),
        powers,
        np.uint32(EXPONENT),
        np.uint32(element_count),
    ]
    launch = Launch("raise_elements", arguments, cover((element_count,), (64,)), (64,))
    indices = sample(rng, element_count, 2000)
    factor = pow(1 << 256, 1 - EXPONENT, MODULUS)
    expected = b"".join(
        (
            pow(int.from_bytes(bases[index].tobytes(), "little"), EXPONENT, MODULUS)
            * factor
            % MODULUS
        ).to_bytes(32, "little")
        for index in indices
    )
    return Case(
        [launch],
        [Expected(powers, np.frombuffer(expected, np.uint64), indices=components(indices, 4))],
    )
