"""Times maths functions on the driver that the environment selects: maths.py TYPES FUNCTIONS.

Both arguments are comma-separated lists. Prints a JSON object with the nanoseconds per element of
each function, or null where a result was incorrect.
"""

from __future__ import annotations

import json
import math
import sys
from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from time import perf_counter

import numpy as np

from harness import opencl
from harness.workload import Array

ELEMENT_COUNT = 1 << 18
WARM_UP_RUNS = 3
TIMED_RUNS = 20
CHECKED_ELEMENTS = 200
TYPES = {"float": np.float32, "double": np.float64}
# This only detects a driver that computes something else. The test suite checks the ulp bounds.
TOLERANCES = {"float": 2e-3, "double": 1e-11}


@dataclass(frozen=True)
class Function:
    """An OpenCL C expression in `a` and `b`, of the type T, and the int `n`, which is `b` rounded
    towards zero. `t` and `k` are a T and an int for second results."""

    expression: str
    reference: Callable[[float, float], float]
    a_range: tuple[float, float] = (-10, 10)
    b_range: tuple[float, float] = (-10, 10)
    has_double: bool = True


def _unary(name: str, reference: Callable[[float], float], low: float, high: float) -> Function:
    has_double = not name.startswith(("half_", "native_"))
    return Function(f"{name}(a)", lambda a, _: reference(a), (low, high), has_double=has_double)


def _compute_remquo(a: float, b: float) -> float:
    remainder = math.remainder(a, b)
    return remainder + round((a - remainder) / b) % 8


# Name, reference and range of the argument. These also have half_ and native_ versions.
_FAST_UNARY: list[tuple[str, Callable[[float], float], float, float]] = [
    ("cos", math.cos, -100, 100),
    ("exp", math.exp, -20, 20),
    ("exp10", lambda a: math.pow(10, a), -20, 20),
    ("exp2", math.exp2, -20, 20),
    ("log", math.log, 0.01, 100),
    ("log10", math.log10, 0.01, 100),
    ("log2", math.log2, 0.01, 100),
    ("rsqrt", lambda a: 1 / math.sqrt(a), 0.01, 100),
    ("sin", math.sin, -100, 100),
    ("sqrt", math.sqrt, 0.01, 100),
    ("tan", math.tan, -100, 100),
]
_UNARY: list[tuple[str, Callable[[float], float], float, float]] = [
    ("acos", math.acos, -1, 1),
    ("acosh", math.acosh, 1, 100),
    ("acospi", lambda a: math.acos(a) / math.pi, -1, 1),
    ("asin", math.asin, -1, 1),
    ("asinh", math.asinh, -10, 10),
    ("asinpi", lambda a: math.asin(a) / math.pi, -1, 1),
    ("atan", math.atan, -10, 10),
    ("atanh", math.atanh, -0.99, 0.99),
    ("atanpi", lambda a: math.atan(a) / math.pi, -10, 10),
    ("cbrt", math.cbrt, -100, 100),
    ("cosh", math.cosh, -10, 10),
    ("cospi", lambda a: math.cos(math.pi * a), -10, 10),
    ("erf", math.erf, -4, 4),
    ("erfc", math.erfc, -4, 8),
    ("expm1", math.expm1, -5, 5),
    ("ilogb", lambda a: math.frexp(a)[1] - 1, -100, 100),
    ("lgamma", math.lgamma, 0.01, 30),
    ("log1p", math.log1p, -0.9, 10),
    ("logb", lambda a: math.frexp(a)[1] - 1, -100, 100),
    ("round", lambda a: math.trunc(a + math.copysign(0.5, a)), -100, 100),
    ("sinh", math.sinh, -10, 10),
    ("sinpi", lambda a: math.sin(math.pi * a), -10, 10),
    ("tanh", math.tanh, -5, 5),
    ("tanpi", lambda a: math.tan(math.pi * math.remainder(a, 1)), -10, 10),
    ("tgamma", math.gamma, 0.01, 30),
]
FUNCTIONS: dict[str, Function] = {
    **{row[0]: _unary(*row) for row in _UNARY},
    **{
        prefix + name: _unary(prefix + name, reference, low, high)
        for prefix, (name, reference, low, high) in product(("", "half_", "native_"), _FAST_UNARY)
    },
    "atan2": Function("atan2(a, b)", math.atan2),
    "atan2pi": Function("atan2pi(a, b)", lambda a, b: math.atan2(a, b) / math.pi),
    "fdim": Function("fdim(a, b)", lambda a, b: max(a - b, 0)),
    "fmod": Function("fmod(a, b)", math.fmod, (-1000, 1000), (0.1, 10)),
    "fract": Function("fract(a, &t), r += t", lambda a, _: a),
    "frexp": Function("frexp(a, &k), r += k", lambda a, _: sum(math.frexp(a))),
    "half_powr": Function("half_powr(a, b)", math.pow, (0.1, 10), has_double=False),
    "hypot": Function("hypot(a, b)", math.hypot),
    "ldexp": Function("ldexp(a, n)", lambda a, b: math.ldexp(a, int(b))),
    "lgamma_negative": _unary("lgamma", math.lgamma, -20, 0),
    "maxmag": Function("maxmag(a, b)", lambda a, b: max(a, b, key=abs)),
    "modf": Function("modf(a, &t), r += t", lambda a, _: a),
    "native_powr": Function("native_powr(a, b)", math.pow, (0.1, 10), has_double=False),
    "nextafter": Function("nextafter(a, b)", math.nextafter),
    "pow": Function("pow(a, b)", math.pow, (0.1, 10)),
    "pown": Function("pown(a, n)", lambda a, b: a ** int(b), (0.1, 10)),
    "powr": Function("powr(a, b)", math.pow, (0.1, 10)),
    "remainder": Function("remainder(a, b)", math.remainder, (-1000, 1000), (0.1, 10)),
    "remquo": Function("remquo(a, b, &k), r += k & 7", _compute_remquo, (0, 1000), (0.1, 10)),
    "rootn": Function("rootn(a, n)", lambda a, b: math.pow(a, 1 / int(b)), (0.1, 100), (2, 10)),
    "sin_huge": _unary("sin", math.sin, 1e9, 1e30),
    "sincos": Function("sincos(a, &t), r += t", lambda a, _: math.sin(a) + math.cos(a)),
    "tgamma_negative": _unary("tgamma", math.gamma, -20, 0),
}


def _generate_kernel(type_name: str, name: str) -> str:
    return f"""
        kernel void {name}_{type_name}(global {type_name} *first, global {type_name} *second,
                                       global {type_name} *results) {{
            size_t i = get_global_id(0);
            {type_name} a = first[i], b = second[i], t, r;
            int n = b, k;
            r = {FUNCTIONS[name].expression};
            results[i] = r;
        }}"""


def _is_correct(function: Function, type_name: str, inputs: list[Array], results: Array) -> bool:
    pairs = zip(*(array[:CHECKED_ELEMENTS].tolist() for array in inputs), strict=True)
    expected = [function.reference(a, b) for a, b in pairs]
    tolerance = TOLERANCES[type_name]
    return bool(np.allclose(results, expected, rtol=tolerance, atol=tolerance))


def measure_type(
    device: opencl.Device, type_name: str, names: list[str]
) -> dict[str, float | None]:
    names = [name for name in names if type_name == "float" or FUNCTIONS[name].has_double]
    source = "".join(_generate_kernel(type_name, name) for name in names)
    if not source:
        return {}
    program = device.build_source(source.encode())
    results = np.empty(CHECKED_ELEMENTS, TYPES[type_name])
    buffers = [device.create_buffer(ELEMENT_COUNT * results.itemsize) for _ in range(3)]
    fractions = np.random.default_rng(1).random((2, ELEMENT_COUNT))
    nanoseconds: dict[str, float | None] = {}
    for name in names:
        function = FUNCTIONS[name]
        ranges = zip((function.a_range, function.b_range), fractions, strict=True)
        inputs = [(low + (high - low) * row).astype(results.dtype) for (low, high), row in ranges]
        kernel = device.create_kernel(program, f"{name}_{type_name}")
        for index, buffer in enumerate(buffers):
            device.set_arg(kernel, index, len(bytes(buffer)), bytes(buffer))
        for buffer, array in zip(buffers, inputs, strict=False):
            device.write(buffer, 0, array)
        enqueue = device.make_enqueuer(kernel, (ELEMENT_COUNT,), None)
        seconds = []
        for _ in range(WARM_UP_RUNS + TIMED_RUNS):
            begin = perf_counter()
            enqueue()
            device.finish()
            seconds.append(perf_counter() - begin)
        device.read(buffers[2], 0, results)
        best = min(seconds[WARM_UP_RUNS:]) * 1e9 / ELEMENT_COUNT
        is_correct = _is_correct(function, type_name, inputs, results)
        nanoseconds[f"{name} {type_name}"] = best if is_correct else None
    return nanoseconds


def main(type_names: list[str], names: list[str]) -> None:
    device = opencl.Device()
    nanoseconds: dict[str, float | None] = {}
    for type_name in type_names:
        nanoseconds |= measure_type(device, type_name, names)
    device.close()
    print(json.dumps(nanoseconds))


if __name__ == "__main__":
    main(sys.argv[1].split(","), sys.argv[2].split(","))
