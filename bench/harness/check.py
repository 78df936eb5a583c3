"""Compares the buffers of a finished case with its expected results."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from harness.workload import POISON_BYTE, Array, Buffer, Case, Expected, Role

# Follows every buffer on the device, to catch stores by lanes that should be masked off.
GUARD = np.full(1024, POISON_BYTE, np.uint8)


class ResultMismatch(Exception):
    pass


def verify_buffers(case: Case, read: Callable[[Buffer], tuple[Array, Array]]) -> None:
    """Raises ResultMismatch on any mismatch; `read` returns a buffer's contents and guard."""
    expectations = {expected.buffer: expected for expected in case.expected}
    for buffer in case.buffers:
        contents, guard = read(buffer)
        if not np.array_equal(guard, GUARD):
            raise ResultMismatch(f"{buffer.name} was written past its end")
        if buffer.role is Role.INPUT and not np.array_equal(contents, buffer.initial()):
            raise ResultMismatch(f"the input {buffer.name} was modified")
        if buffer in expectations:
            _compare_elements(contents, expectations[buffer])


def _compare_elements(contents: Array, expected: Expected) -> None:
    buffer, reference, indices = expected.buffer, expected.values, expected.indices
    actual = contents if indices is None else contents[indices]
    if expected.atol or expected.rtol:
        with np.errstate(all="ignore"):  # a NaN compares false, and so is a mismatch
            is_correct = np.abs(actual - reference) <= expected.atol + expected.rtol * np.abs(
                reference
            )
    else:
        is_correct = actual == reference
    if not is_correct.all():
        first = int(np.argmin(is_correct))
        index = first if indices is None else indices[first]
        raise ResultMismatch(
            f"{buffer.name}[{index}] is {actual[first]!s}, expected {reference[first]!s} "
            f"({np.count_nonzero(~is_correct)} of {is_correct.size} elements differ)"
        )
    if indices is not None and buffer.role is Role.OUTPUT:
        is_unwritten = contents == buffer.initial()
        is_unwritten[indices] = False
        # One hash in a large output may equal the poison pattern by chance.
        if np.count_nonzero(is_unwritten) > 1:
            raise ResultMismatch(f"{buffer.name}[{np.argmax(is_unwritten)}] was never written")
