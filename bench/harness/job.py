"""The job that the parent process sends to a child, and its result."""

from __future__ import annotations

import enum
import pickle
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from harness.program import InputFormat
from harness.workload import Case


@dataclass(frozen=True)
class Job:
    input_format: InputFormat
    warm_up_program: bytes
    program: bytes
    cold: Case  # run first, immediately after the build
    # The case to time, then one of the same size with other inputs. None stops after `cold`.
    timed_cases: tuple[Case, Case] | None
    check_only: bool

    def save(self, path: Path) -> Path:
        """Writes each array to its own file next to `path`, so that `load` can map it."""
        arrays: list[pickle.PickleBuffer] = []
        body = pickle.dumps(self, 5, buffer_callback=arrays.append)
        for number, array in enumerate(arrays):
            path.with_suffix(f".{number}").write_bytes(array.raw())
        path.write_bytes(pickle.dumps((body, len(arrays))))
        return path

    @staticmethod
    def load(path: Path) -> Job:
        body, count = pickle.loads(path.read_bytes())
        arrays = (np.memmap(path.with_suffix(f".{number}"), mode="r") for number in range(count))
        job: Job = pickle.loads(body, buffers=arrays)
        return job


class Status(enum.Enum):
    OK = "ok"
    UNSUPPORTED = "n/a"  # the driver does not support this input format
    MISMATCH = "MISMATCH"
    ERROR = "ERROR"
    CRASH = "CRASH"
    TIMEOUT = "TIMEOUT"

    @property
    def failed(self) -> bool:
        return self not in (Status.OK, Status.UNSUPPORTED)


@dataclass(frozen=True)
class JobResult:
    """Samples are in seconds, and there are none unless the status is OK."""

    status: Status
    detail: str = ""
    device: str = ""
    start_up: list[float] = field(default_factory=list)
    cold: list[float] = field(default_factory=list)
    warm: list[float] = field(default_factory=list)  # as `cold`, with the disk cache filled
    run: list[float] = field(default_factory=list)

    def merge(self, other: JobResult) -> JobResult:
        """Pools the samples of two rounds of one job; a failure in either takes precedence."""
        if self.status is not Status.OK:
            return self
        if other.status is not Status.OK:
            return other
        return JobResult(
            Status.OK,
            device=self.device,
            start_up=self.start_up + other.start_up,
            cold=self.cold + other.cold,
            warm=self.warm + other.warm,
            run=self.run + other.run,
        )
