"""Runs each workload on each driver in a child process, which may crash or hang."""

from __future__ import annotations

import os
import pickle
import signal
import subprocess
import sys
import tempfile
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from statistics import median

from harness import probes
from harness.driver import Driver
from harness.job import Job, JobResult, Status
from harness.program import InputFormat, convert_source
from harness.suite import Workload
from harness.workload import Case, Size

_BENCH = Path(__file__).resolve().parents[1]

# One workload's results, by input format and then by driver name.
JobResults = dict[InputFormat, dict[str, JobResult]]


@dataclass(frozen=True)
class Runner:
    drivers: list[Driver]
    input_formats: list[InputFormat]
    size: Size
    seed: int
    rounds: int
    timeout: float
    check_only: bool
    cold_only: bool
    keep_cache: bool
    drop_slower: float

    def measure_workload(self, workload: Workload) -> JobResults:
        timed_cases = None
        if not self.cold_only:
            timed_cases = (
                workload.make_case(self.size, self.seed + 1),
                workload.make_case(self.size, self.seed + 2),
            )
        cold = workload.make_case(Size.SMALL, self.seed)
        return self._measure_program(workload.kernel_file.read_bytes(), cold, timed_cases)

    def measure_latency(self) -> JobResults:
        case = probes.make_latency_case()
        return self._measure_program(probes.LATENCY_SOURCE, case, (case, case))

    def _measure_program(
        self, source: bytes, cold: Case, timed_cases: tuple[Case, Case] | None
    ) -> JobResults:
        job_results: JobResults = {}
        for input_format in self.input_formats:
            warm_up, program = (
                convert_source(probes.WARM_UP_SOURCE, input_format),
                convert_source(source, input_format),
            )
            job = Job(input_format, warm_up, program, cold, timed_cases, self.check_only)
            with tempfile.TemporaryDirectory(prefix="clbench-") as directory:
                job_results[input_format] = self._run_rounds(job, Path(directory))
        return job_results

    def _run_rounds(self, job: Job, directory: Path) -> dict[str, JobResult]:
        """Drivers alternate within a round, so that varying load affects them equally."""
        full_job = job.save(directory / "full")
        cold_only = replace(job, timed_cases=None).save(directory / "cold")

        def get_home_directory(driver: Driver, round_number: int) -> Path:
            return directory / f"{self.drivers.index(driver)}-{round_number}"

        job_results = {
            d.name: self._run_child(d, full_job, get_home_directory(d, 0)) for d in self.drivers
        }
        dropped = self._find_slow_peers(job_results)
        for round_number, driver in product(range(1, self.rounds), self.drivers):
            accumulated = job_results[driver.name]
            if accumulated.status is not Status.OK or (driver.name in dropped and round_number > 1):
                continue
            job_file = cold_only if driver.name in dropped else full_job
            if self.keep_cache:
                job_result = self._run_child(driver, job_file, get_home_directory(driver, 0))
                job_result = replace(job_result, start_up=[], cold=[], warm=job_result.cold)
            else:
                job_result = self._run_child(
                    driver, job_file, get_home_directory(driver, round_number)
                )
            job_results[driver.name] = accumulated.merge(job_result)
        return job_results

    def _find_slow_peers(self, job_results: dict[str, JobResult]) -> list[str]:
        """The peers whose fastest run took `drop_slower` times the best peer's median."""
        runs = {d.name: run for d in self.drivers[1:] if (run := job_results[d.name].run)}
        best = min((median(run) for run in runs.values()), default=0.0)
        return [name for name, run in runs.items() if min(run) > self.drop_slower * best]

    def _run_child(self, driver: Driver, job_file: Path, home_directory: Path) -> JobResult:
        home_directory.mkdir(exist_ok=True)
        result_file = home_directory.with_suffix(".result")
        result_file.unlink(missing_ok=True)
        with subprocess.Popen(
            [sys.executable, "-B", "-m", "harness.child", job_file, result_file],
            env=driver.make_environment(home_directory) | {"PYTHONPATH": str(_BENCH)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            process_group=0,  # so that a timeout also ends a linker the driver started
        ) as child:
            try:
                output, _ = child.communicate(timeout=self.timeout)
            except subprocess.TimeoutExpired:
                return JobResult(Status.TIMEOUT, f"not finished after {self.timeout:g} s")
            finally:
                if child.returncode is None:
                    os.killpg(child.pid, signal.SIGKILL)
        if child.returncode or not result_file.exists():
            return JobResult(Status.CRASH, _describe_crash(child.wait(), output))
        job_result: JobResult = pickle.loads(result_file.read_bytes())
        return job_result


def _describe_crash(returncode: int, output: bytes) -> str:
    cause = signal.strsignal(-returncode) if returncode < 0 else f"exit status {returncode}"
    return "\n".join([str(cause), *output.decode(errors="replace").splitlines()[-10:]])
