"""Generated kernels that each scale in one dimension, for measuring compile time.

Every statement depends on memory or on the one before, so that no compiler can fold it away.
"""

from __future__ import annotations

import random
from collections.abc import Callable
from dataclasses import dataclass


def _make_kernel(lines: list[str]) -> str:
    return "\n".join(
        [
            "kernel void generated(global uint *out, global const uint *in, uint n) {",
            "uint id = get_global_id(0), a = in[id], b = in[id + n], c = id, d = n;",
            *lines,
            "out[id] = a ^ b ^ c ^ d;",
            "}\n",
        ]
    )


def _make_update(rng: random.Random, step: int) -> str:
    """Returns a statement that updates variable `step` modulo 4."""
    x, y, z = ("abcd"[(step + i) % 4] for i in (0, 3, 2))
    constant, count = rng.randrange(3, 1 << 15) | 1, rng.randrange(1, 31)
    return rng.choice(
        [
            f"{x} += {y} ^ ({z} >> {count});",
            f"{x} = ({x} ^ {y}) * {constant}u + {z};",
            f"{x} ^= ({y} << {count}) + ({z} & {constant}u);",
        ]
    )


def _generate_integers(rng: random.Random, size: int) -> list[str]:
    return [_make_update(rng, i) for i in range(size)]


def _generate_floats(rng: random.Random, size: int) -> list[str]:
    steps = [
        f"f{i % 8} = f{i % 8} * f{(i + 3) % 8} + f{(i + 7) % 8} * {rng.random():.6f}f;"
        for i in range(size)
    ]
    return [
        *(f"float f{i} = as_float(in[id + {i} * n]);" for i in range(8)),
        *steps,
        *(f"a += as_uint(f{i});" for i in range(8)),
    ]


def _generate_accesses(rng: random.Random, size: int) -> list[str]:
    return [
        f"a += in[(a >> {rng.randrange(1, 20)}) + {i}]; out[id + {i + 1} * n] = a;"
        for i in range(size)
    ]


def _generate_branches(rng: random.Random, size: int) -> list[str]:
    return [
        f"if (({'abcd'[i % 4]} & 255) < {rng.randrange(1, 255)}) "
        f"{{ {_make_update(rng, i + 1)} out[b] = c; }} else {{ {_make_update(rng, i + 2)} }}"
        for i in range(size)
    ]


def _generate_loops(rng: random.Random, size: int) -> list[str]:
    return [
        f"for (uint i = {'abcd'[i % 4]} & 7; i < n; i++) {{ a += in[i]; {_make_update(rng, i)} }}"
        for i in range(size)
    ]


def _generate_live_values(rng: random.Random, size: int) -> list[str]:
    """Values are used in reverse order of definition, so all are live at once."""
    definitions = [f"{_make_update(rng, i)} uint v{i} = {'abcd'[i % 4]};" for i in range(size)]
    return definitions + [f"a = (a >> 1) + (a ^ v{i});" for i in reversed(range(size))]


@dataclass(frozen=True)
class StressKernel:
    name: str
    body: Callable[[random.Random, int], list[str]]
    large_size: int  # a size that gives at least 5,000 Gen instructions

    def generate_source(self, size: int) -> str:
        return _make_kernel(self.body(random.Random(self.name), size))


STRESS_KERNELS = [
    StressKernel("integers", _generate_integers, 2000),
    StressKernel("floats", _generate_floats, 2800),
    StressKernel("memory", _generate_accesses, 600),
    StressKernel("blocks", _generate_branches, 400),
    StressKernel("loops", _generate_loops, 350),
    StressKernel("live-values", _generate_live_values, 800),
]
