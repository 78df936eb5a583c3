"""Converts OpenCL C to the input format of a driver: source or SPIR-V.

As a program, it turns OpenCL C into SPIR-V: python3 -m harness.program SOURCE OUTPUT
"""

from __future__ import annotations

import enum
import subprocess
import sys
from pathlib import Path

# The SPIR-V is unoptimised, without the noinline attributes that -O0 would add: optimising is the
# driver's work, and the translator rejects some of what LLVM's passes make (freeze, for one).
_CLANG = "clang-15 -c -x cl -cl-std=CL1.2 -target spir64 -emit-llvm"
_UNOPTIMISED = "-O2 -Xclang -disable-llvm-passes"
_TRANSLATOR = "llvm-spirv-15 --spirv-max-version=1.4"  # the first to carry no-wrap flags


class InputFormat(enum.Enum):
    SOURCE = "source"
    SPIRV = "spirv"


class ToolError(Exception):
    pass


def convert_source(source: bytes, input_format: InputFormat) -> bytes:
    """Returns the OpenCL C program `source` in `input_format`."""
    if input_format is InputFormat.SOURCE:
        return source
    return _run_filter(_TRANSLATOR, _run_filter(f"{_CLANG} {_UNOPTIMISED}", source))


def _run_filter(tool: str, data: bytes) -> bytes:
    command = [*tool.split(), "-", "-o", "-"]
    try:
        return subprocess.run(command, input=data, capture_output=True, check=True).stdout
    except FileNotFoundError:
        raise ToolError(f"{command[0]} is not installed; generating SPIR-V requires it") from None
    except subprocess.CalledProcessError as error:
        raise ToolError(f"{command[0]} failed:\n{error.stderr.decode()}") from None


if __name__ == "__main__":
    Path(sys.argv[2]).write_bytes(convert_source(Path(sys.argv[1]).read_bytes(), InputFormat.SPIRV))
