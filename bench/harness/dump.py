"""Writes a workload as plain files, for replay by a tool that has no OpenCL API.

A workload's directory holds kernel.cl, kernel.spv, raw little-endian buffers, and a launch.json
as docs/command.md describes it. A mask leaves out the elements that depend on rounding.
"""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import numpy as np

from harness.program import InputFormat, convert_source
from harness.suite import Workload
from harness.workload import Argument, Array, Buffer, Case, Expected, Local, Size

_FILE_NAMES = {InputFormat.SOURCE: "kernel.cl", InputFormat.SPIRV: "kernel.spv"}


def write_workload(
    workload: Workload, input_formats: list[InputFormat], seed: int, directory: Path
) -> None:
    directory.mkdir(parents=True, exist_ok=True)
    source = workload.kernel_file.read_bytes()
    for input_format in input_formats:
        (directory / _FILE_NAMES[input_format]).write_bytes(convert_source(source, input_format))

    case = workload.make_case(Size.SMALL, seed)
    contents = {
        buffer: {"initial": _save_array(buffer.initial(), directory / f"{buffer.name}.initial.bin")}
        for buffer in case.buffers
    }
    for expected in case.expected:
        contents[expected.buffer] |= _write_expected(expected, directory)
    _write_launch_file(case, contents, directory / "launch.json")


def write_full_size_launches(workload: Workload, path: Path) -> None:
    """Writes a launch file for the full-size case, without buffer contents."""
    _write_launch_file(workload.make_case(Size.FULL, seed=1), {}, path)


def _write_launch_file(case: Case, contents: dict[Buffer, dict[str, Any]], path: Path) -> None:
    buffers = [_describe_buffer(buffer) | contents.get(buffer, {}) for buffer in case.buffers]
    launches = [
        {
            "kernel": launch.kernel,
            "global_size": launch.global_size,
            "local_size": launch.local_size,
            "args": [_describe_argument(arg) for arg in launch.args],
        }
        for launch in case.launches
    ]
    path.write_text(json.dumps({"buffers": buffers, "launches": launches}, indent=2) + "\n")


def _describe_buffer(buffer: Buffer) -> dict[str, Any]:
    return {
        "name": buffer.name,
        "role": buffer.role.value,
        "type": buffer.dtype.name,
        "count": buffer.count,
    }


def _write_expected(expected: Expected, directory: Path) -> dict[str, Any]:
    buffer = expected.buffer
    values, mask = np.zeros(buffer.count, buffer.dtype), np.zeros(buffer.count, np.uint8)
    covered = slice(None) if expected.indices is None else expected.indices
    values[covered], mask[covered] = expected.values, 1
    entry = {
        "expected": _save_array(values, directory / f"{buffer.name}.expected.bin"),
        "atol": expected.atol,
        "rtol": expected.rtol,
    }
    if not mask.all():
        entry["mask"] = _save_array(mask, directory / f"{buffer.name}.mask.bin")
    return entry


def _describe_argument(arg: Argument) -> dict[str, Any]:
    if isinstance(arg, Buffer):
        return {"kind": "buffer", "name": arg.name}
    if isinstance(arg, Local):
        return {"kind": "local", "bytes": arg.nbytes}
    type_name = "struct" if arg.dtype.names else arg.dtype.name
    return {"kind": "value", "type": type_name, "hex": arg.tobytes().hex()}


def _save_array(array: Array, path: Path) -> str:
    path.write_bytes(array.tobytes())
    return path.name
