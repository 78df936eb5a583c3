"""The few OpenCL calls the benchmark needs: version 1.2, plus clCreateProgramWithIL."""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from ctypes import byref, c_char_p, c_int32, c_size_t, c_uint32, c_uint64, c_void_p
from functools import partial
from typing import Any

from harness.workload import Array

DEVICE_NAME = 0x102B
DRIVER_VERSION = 0x102D
_DEVICE_IL_VERSION = 0x105B
_DEVICE_TYPE_ALL = 0xFFFFFFFF
_MEM_READ_WRITE = 1
_PROGRAM_BUILD_LOG = 0x1183

# Result type, then parameter types: p pointer or handle, i cl_int, u cl_uint, z size_t,
# b bit field. A function that returns a handle reports errors through its last parameter.
_TYPES = {"p": c_void_p, "i": c_int32, "u": c_uint32, "z": c_size_t, "b": c_uint64}
_SIGNATURES = {
    "clGetPlatformIDs": "i upp",
    "clGetDeviceIDs": "i pbupp",
    "clGetDeviceInfo": "i puzpp",
    "clCreateContext": "p pupppp",
    "clCreateCommandQueue": "p ppbp",
    "clCreateBuffer": "p pbzpp",
    "clCreateProgramWithSource": "p puppp",
    "clCreateProgramWithIL": "p ppzp",
    "clBuildProgram": "i pupppp",
    "clGetProgramBuildInfo": "i ppuzpp",
    "clCreateKernel": "p ppp",
    "clSetKernelArg": "i puzp",
    "clEnqueueWriteBuffer": "i ppuzzpupp",
    "clEnqueueReadBuffer": "i ppuzzpupp",
    "clEnqueueNDRangeKernel": "i ppupppupp",
    "clFinish": "i p",
    "clReleaseKernel": "i p",
    "clReleaseProgram": "i p",
    "clReleaseMemObject": "i p",
    "clReleaseCommandQueue": "i p",
    "clReleaseContext": "i p",
}


class OpenCLError(Exception):
    pass


class Device:
    """The first device of the only platform, with a context and an in-order queue."""

    def __init__(self) -> None:
        self._library = ctypes.CDLL("libOpenCL.so.1")
        for name, signature in _SIGNATURES.items():
            result, parameters = signature.split()
            function = getattr(self._library, name)
            function.restype = _TYPES[result]
            function.argtypes = [_TYPES[code] for code in parameters]
        self._owned: list[tuple[str, c_void_p]] = []

        platform, platforms = c_void_p(), c_uint32()
        self._library.clGetPlatformIDs(1, byref(platform), byref(platforms))
        if platforms.value != 1:
            raise OpenCLError(f"the loader found {platforms.value} platforms, expected 1")
        self._id = c_void_p()
        self._call("clGetDeviceIDs", platform, _DEVICE_TYPE_ALL, 1, byref(self._id), None)
        self._context = self._create(
            "clCreateContext", "clReleaseContext", None, 1, byref(self._id), None, None
        )
        self._queue = self._create(
            "clCreateCommandQueue", "clReleaseCommandQueue", self._context, self._id, 0
        )

    def close(self) -> None:
        while self._owned:
            self._call(*self._owned.pop())

    def get_info(self, parameter: int) -> str:
        return self._query_string("clGetDeviceInfo", self._id, parameter)

    def supports_spirv(self) -> bool:
        try:
            return "SPIR-V" in self.get_info(_DEVICE_IL_VERSION)
        except OpenCLError:  # the query is newer than OpenCL 1.2
            return False

    def build_source(self, source: bytes) -> c_void_p:
        return self._build("clCreateProgramWithSource", 1, byref(c_char_p(source)), None)

    def build_spirv(self, module: bytes) -> c_void_p:
        return self._build("clCreateProgramWithIL", module, len(module))

    def create_kernel(self, program: c_void_p, name: str) -> c_void_p:
        return self._create("clCreateKernel", "clReleaseKernel", program, name.encode())

    def create_buffer(self, nbytes: int) -> c_void_p:
        return self._create(
            "clCreateBuffer", "clReleaseMemObject", self._context, _MEM_READ_WRITE, nbytes, None
        )

    def set_arg(self, kernel: c_void_p, index: int, nbytes: int, value: bytes | None) -> None:
        self._call("clSetKernelArg", kernel, index, nbytes, value)

    def write(self, memory: c_void_p, offset: int, data: Array) -> None:
        self._transfer("clEnqueueWriteBuffer", memory, offset, data)

    def read(self, memory: c_void_p, offset: int, destination: Array) -> None:
        self._transfer("clEnqueueReadBuffer", memory, offset, destination)

    def make_enqueuer(
        self, kernel: c_void_p, global_size: tuple[int, ...], local_size: tuple[int, ...] | None
    ) -> Callable[[], None]:
        """Returns a function that enqueues `kernel`, so that marshalling is not timed."""
        sizes = c_size_t * len(global_size)
        local = None if local_size is None else sizes(*local_size)
        ndrange = (len(global_size), None, sizes(*global_size), local)
        return partial(
            self._call, "clEnqueueNDRangeKernel", self._queue, kernel, *ndrange, 0, None, None
        )

    def finish(self) -> None:
        self._call("clFinish", self._queue)

    def _call(self, name: str, *args: Any) -> None:
        if status := getattr(self._library, name)(*args):
            raise OpenCLError(f"{name} returned {status}")

    def _create(self, name: str, release: str, *args: Any) -> c_void_p:
        status = c_int32()
        handle = c_void_p(getattr(self._library, name)(*args, byref(status)))
        if status.value or not handle:
            raise OpenCLError(f"{name} returned {status.value}")
        self._owned.append((release, handle))
        return handle

    def _query_string(self, name: str, *args: Any) -> str:
        length = c_size_t()
        self._call(name, *args, 0, None, byref(length))
        text = ctypes.create_string_buffer(length.value + 1)
        self._call(name, *args, len(text), text, None)
        return text.value.decode(errors="replace").strip()

    def _build(self, create: str, *args: Any) -> c_void_p:
        program = self._create(create, "clReleaseProgram", self._context, *args)
        try:
            self._call("clBuildProgram", program, 1, byref(self._id), b"", None, None)
        except OpenCLError as error:
            log = self._query_string("clGetProgramBuildInfo", program, self._id, _PROGRAM_BUILD_LOG)
            raise OpenCLError(f"{error}\n{log}") from None
        return program

    def _transfer(self, name: str, memory: c_void_p, offset: int, array: Array) -> None:
        blocking = True
        region = (offset, array.nbytes, array.ctypes.data)
        self._call(name, self._queue, memory, blocking, *region, 0, None, None)
