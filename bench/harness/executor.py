"""Runs cases of one program on a device."""

from __future__ import annotations

from collections.abc import Callable
from ctypes import c_void_p

import numpy as np

from harness.check import GUARD
from harness.opencl import Device
from harness.program import InputFormat
from harness.workload import Argument, Array, Buffer, Case, Local, Role


class Executor:
    """Reuses buffer and kernel objects across cases, to expose stale state in a driver."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._program = c_void_p()
        self._memory: dict[tuple[str, int], c_void_p] = {}
        self._kernels: dict[tuple[int, str], c_void_p] = {}
        self._enqueuers: list[Callable[[], None]] = []
        self._staging = np.empty(0, np.uint8)  # reused: page faults cost more than the copy

    def build(self, input_format: InputFormat, program: bytes) -> None:
        build = (
            self._device.build_source
            if input_format is InputFormat.SOURCE
            else self._device.build_spirv
        )
        self._program = build(program)

    def upload(self, case: Case) -> None:
        for buffer in case.buffers:
            self._device.write(self._get_memory(buffer), 0, buffer.initial())
            self._device.write(self._get_memory(buffer), buffer.nbytes, GUARD)
        self._device.finish()

    def restore(self, case: Case) -> None:
        """Restores the initial contents of the in-place buffers."""
        for buffer in case.buffers:
            if buffer.role is Role.IN_PLACE:
                self._device.write(self._get_memory(buffer), 0, buffer.initial())
        self._device.finish()

    def bind(self, case: Case) -> None:
        """Gives each launch a kernel object of its own, so that `run` only has to enqueue."""
        self._enqueuers = []
        for launch_index, launch in enumerate(case.launches):
            key = (launch_index, launch.kernel)
            if key not in self._kernels:
                self._kernels[key] = self._device.create_kernel(self._program, launch.kernel)
            kernel = self._kernels[key]
            for index, arg in enumerate(launch.args):
                self._device.set_arg(kernel, index, *self._marshal_argument(arg))
            enqueue = self._device.make_enqueuer(kernel, launch.global_size, launch.local_size)
            self._enqueuers.append(enqueue)

    def run(self) -> None:
        for enqueue in self._enqueuers:
            enqueue()
        self._device.finish()

    def read(self, buffer: Buffer) -> tuple[Array, Array]:
        """Returns the contents of `buffer` and its guard, valid until the next call."""
        nbytes = buffer.nbytes + GUARD.nbytes
        if self._staging.size < nbytes:
            self._staging = np.empty(nbytes, np.uint8)
        raw = self._staging[:nbytes]
        raw.fill(0)
        self._device.read(self._get_memory(buffer), 0, raw)
        return raw[: buffer.nbytes].view(buffer.dtype), raw[buffer.nbytes :]

    def _get_memory(self, buffer: Buffer) -> c_void_p:
        key = (buffer.name, buffer.nbytes)
        if key not in self._memory:
            self._memory[key] = self._device.create_buffer(buffer.nbytes + GUARD.nbytes)
        return self._memory[key]

    def _marshal_argument(self, arg: Argument) -> tuple[int, bytes | None]:
        if isinstance(arg, Local):
            return arg.nbytes, None
        value = bytes(self._get_memory(arg)) if isinstance(arg, Buffer) else arg.tobytes()
        return len(value), value
