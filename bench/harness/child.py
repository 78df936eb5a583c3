"""Runs one job on the driver that the environment selects: child.py JOB_FILE RESULT_FILE."""

from __future__ import annotations

import gc
import pickle
import sys
from pathlib import Path
from time import perf_counter

from harness import opencl, probes
from harness.check import ResultMismatch, verify_buffers
from harness.executor import Executor
from harness.job import Job, JobResult, Status
from harness.program import InputFormat
from harness.workload import Case

WARM_UP_SECONDS = 0.1
TIMED_SECONDS = 0.3
MIN_RUNS = 5
MAX_RUNS = 2000


def run_job(job: Job) -> JobResult:
    begin = perf_counter()
    device = opencl.Device()
    if job.input_format is InputFormat.SPIRV and not device.supports_spirv():
        return JobResult(Status.UNSUPPORTED)
    _time_first_result(
        Executor(device), job.input_format, job.warm_up_program, probes.make_warm_up_case()
    )
    start_up = perf_counter() - begin

    executor = Executor(device)
    cold = _time_first_result(executor, job.input_format, job.program, job.cold)
    runs = []
    if job.timed_cases:
        timed, reseeded = job.timed_cases
        _run_once(executor, timed, "before timing")
        runs = [] if job.check_only else _time_runs(executor, timed)
        _run_once(executor, reseeded, "on new inputs")

    name = f"{device.get_info(opencl.DEVICE_NAME)}, driver {device.get_info(opencl.DRIVER_VERSION)}"
    device.close()
    if job.check_only:
        return JobResult(Status.OK, device=name)
    return JobResult(Status.OK, device=name, start_up=[start_up], cold=[cold], run=runs)


def _time_first_result(
    executor: Executor, input_format: InputFormat, program: bytes, case: Case
) -> float:
    """Seconds from program text to finished results; some drivers compile at first enqueue."""
    executor.upload(case)
    begin = perf_counter()
    executor.build(input_format, program)
    executor.bind(case)
    executor.run()
    seconds = perf_counter() - begin
    _verify_results(executor, case, "on the first run")
    return seconds


def _run_once(executor: Executor, case: Case, stage: str) -> None:
    executor.upload(case)
    executor.bind(case)
    executor.run()
    _verify_results(executor, case, stage)


def _time_runs(executor: Executor, case: Case) -> list[float]:
    executor.upload(case)  # poisons the outputs: the results checked below come from these runs
    _repeat_runs(executor, case, WARM_UP_SECONDS, min_runs=1)
    runs = _repeat_runs(executor, case, TIMED_SECONDS, MIN_RUNS)
    _verify_results(executor, case, "after the timed runs")
    return runs


def _repeat_runs(executor: Executor, case: Case, seconds: float, min_runs: int) -> list[float]:
    runs: list[float] = []
    deadline = perf_counter() + seconds
    while len(runs) < min_runs or (len(runs) < MAX_RUNS and perf_counter() < deadline):
        executor.restore(case)
        begin = perf_counter()
        executor.run()
        runs.append(perf_counter() - begin)
    return runs


def _verify_results(executor: Executor, case: Case, stage: str) -> None:
    try:
        verify_buffers(case, executor.read)
    except ResultMismatch as error:
        raise ResultMismatch(f"{stage}: {error}") from None


def main(job_file: Path, result_file: Path) -> None:
    job = Job.load(job_file)
    gc.disable()  # no collector pauses inside a timing
    try:
        job_result = run_job(job)
    except ResultMismatch as error:
        job_result = JobResult(Status.MISMATCH, str(error))
    except opencl.OpenCLError as error:
        job_result = JobResult(Status.ERROR, str(error))
    result_file.write_bytes(pickle.dumps(job_result))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
