"""Times a library on the driver that the environment selects.

    python3 -m harness.clients arrays
    python3 -m harness.clients sgemm "MWG=32 NWG=32 ..."

Prints seconds by row name as JSON. An incorrect result ends the process with a message.
"""

from __future__ import annotations

import ctypes
import json
import sys
import time
from collections.abc import Callable
from ctypes import byref, c_char_p, c_float, c_size_t, c_void_p
from importlib import import_module
from statistics import median
from typing import Any

import numpy as np

from harness.workload import EPS32, Array

# PyOpenCL has no type annotations.
cl, cl_array, cl_elementwise, cl_reduction, cl_scan = (
    import_module(f"pyopencl{part}")
    for part in ("", ".array", ".elementwise", ".reduction", ".scan")
)

ELEMENT_COUNT = 4_000_000
MATRIX_ORDER = 1024

# CLBlast chooses these by the vendor's name, so they are pinned to give every driver one source.
HELPER_KERNEL_PARAMETERS = {
    "Copy": "COPY_DIMX=16 COPY_DIMY=16 COPY_VW=4 COPY_WPT=2",
    "Pad": "PAD_DIMX=32 PAD_DIMY=8 PAD_WPTX=2 PAD_WPTY=1",
    "Transpose": "TRA_DIM=8 TRA_PAD=0 TRA_SHUFFLE=1 TRA_WPT=4",
    "Padtranspose": "PADTRA_PAD=0 PADTRA_TILE=8 PADTRA_WPT=4",
    "XgemmDirect": "KWID=2 MDIMAD=8 MDIMCD=8 NDIMBD=8 NDIMCD=8 PADA=1 PADB=1 VWMD=1 VWND=1 WGD=16",
    "GemmRoutine": "XGEMM_MIN_INDIRECT_SIZE=896",
}
XGEMM = "GEMMK=0 KREG=1 KWG=32 KWI=2 MDIMA=8 MDIMC=8 STRM=0 STRN=0 VWM=4"


def _time_once(queue: Any, operation: Callable[[], object]) -> float:
    begin = time.perf_counter()
    operation()
    queue.finish()
    return time.perf_counter() - begin


def _time_warm(queue: Any, operation: Callable[[], object]) -> float:
    """The median of at least three runs and 0.3 s."""
    runs: list[float] = []
    while len(runs) < 3 or sum(runs) < 0.3:
        runs.append(_time_once(queue, operation))
    return median(runs)


def _check_result(name: str, actual: Array, reference: Array, rtol: float = 0.0) -> None:
    if not np.allclose(actual, reference, rtol=rtol, atol=0):
        sys.exit(f"{name} differs from the reference by more than rtol={rtol}")


def _override_parameters(library: ctypes.CDLL, device: Any, kernel: str, parameters: str) -> None:
    names, values = zip(*(assignment.split("=") for assignment in parameters.split()), strict=True)
    single_precision = 32
    status = library.CLBlastOverrideParameters(
        c_void_p(device.int_ptr),
        kernel.encode(),
        single_precision,
        c_size_t(len(names)),
        (c_char_p * len(names))(*map(str.encode, names)),
        (c_size_t * len(names))(*map(int, values)),
    )
    if status:
        sys.exit(f"CLBlast rejected the parameters of {kernel} with status {status}")


def time_sgemm(queue: Any, tiling: str) -> dict[str, float]:
    library = ctypes.CDLL("libclblast.so.1")
    for kernel, parameters in (HELPER_KERNEL_PARAMETERS | {"Xgemm": f"{XGEMM} {tiling}"}).items():
        _override_parameters(library, queue.device, kernel, parameters)
    host = np.random.default_rng(1).random((3, MATRIX_ORDER, MATRIX_ORDER), np.float32)
    matrices = [cl_array.to_device(queue, matrix) for matrix in host]
    order, row_major, no_transpose = c_size_t(MATRIX_ORDER), 101, 111
    a, b, c = ((c_void_p(matrix.data.int_ptr), c_size_t(0), order) for matrix in matrices)
    shape = (row_major, no_transpose, no_transpose, order, order, order)

    def multiply() -> None:
        queue_handle = byref(c_void_p(queue.int_ptr))
        if status := library.CLBlastSgemm(
            *shape, c_float(1), *a, *b, c_float(0), *c, queue_handle, None
        ):
            sys.exit(f"sgemm failed with status {status}")

    first, warm = _time_once(queue, multiply), _time_warm(queue, multiply)
    reference = host[0, ::61].astype(float) @ host[1].astype(float)
    _check_result("sgemm", matrices[2].get()[::61], reference, rtol=MATRIX_ORDER * EPS32 / 2)
    return {"warm": warm, "first": first}


def time_arrays(queue: Any) -> dict[str, float]:
    rng = np.random.default_rng(1)
    host_x, host_y = rng.random((2, ELEMENT_COUNT), np.float32)
    host_counts = rng.integers(0, 100, ELEMENT_COUNT, np.int32)
    x, y, counts = (cl_array.to_device(queue, data) for data in (host_x, host_y, host_counts))
    z, sums = cl_array.empty_like(x), cl_array.empty_like(counts)
    combine = cl_elementwise.ElementwiseKernel(
        queue.context, "float a, float *x, float *y, float *z", "z[i] = a * x[i] + y[i]"
    )
    dot = cl_reduction.ReductionKernel(
        queue.context, np.float32, "0", "a + b", "x[i] * y[i]", "float *x, float *y"
    )
    scan = cl_scan.InclusiveScanKernel(queue.context, np.int32, "a + b", neutral="0")
    tasks: dict[str, Callable[[], object]] = {
        "element-wise": lambda: combine(3, x, y, z),
        "reduction": lambda: dot(x, y),
        "scan": lambda: scan(counts, sums),
    }
    for task in tasks.values():
        _time_once(queue, task)
    seconds = {name: _time_warm(queue, task) for name, task in tasks.items()}
    _check_result("element-wise", z.get(), 3 * host_x.astype(float) + host_y, rtol=2 * EPS32)
    _check_result("reduction", dot(x, y).get(), np.dot(host_x.astype(float), host_y), rtol=1e-4)
    _check_result("scan", sums.get(), host_counts.cumsum())

    # Workers may spin briefly after a launch, so the measurement starts 0.1 s later.
    time.sleep(0.1)
    begin = time.process_time()
    time.sleep(0.5)
    return seconds | {"idle": (time.process_time() - begin) / 0.5}


def main(name: str, *parameters: str) -> None:
    context = cl.Context(cl.get_platforms()[0].get_devices()[:1])  # Intel's queue does not keep it
    queue = cl.CommandQueue(context)
    print(json.dumps(time_arrays(queue) if name == "arrays" else time_sgemm(queue, *parameters)))


if __name__ == "__main__":
    main(*sys.argv[1:])
