"""Two trivial kernels that measure a driver's overhead."""

from __future__ import annotations

import numpy as np

from harness.workload import Buffer, Case, Expected, Launch

# Built and run before anything is timed, to have the driver load its compiler and threads.
WARM_UP_SOURCE = b"__kernel void warm_up(__global int *out) { out[get_global_id(0)] = 7; }"

LATENCY_NAME = "launch_latency"
LATENCY_SOURCE = b"__kernel void nothing(void) {}"


def make_warm_up_case() -> Case:
    out = Buffer.output("out", np.int32, 256)
    return Case([Launch("warm_up", [out], (256,), (64,))], [Expected(out, np.full(256, 7))])


def make_latency_case() -> Case:
    return Case([Launch("nothing", [], (64,), (64,))], [])
