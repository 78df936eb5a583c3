"""Presents the results as tables and as JSON."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from statistics import median
from typing import Any

from harness import score
from harness.job import JobResult
from harness.probes import LATENCY_NAME
from harness.program import InputFormat
from harness.runner import JobResults, Runner
from harness.score import Metric


@dataclass(frozen=True)
class Report:
    runner: Runner
    results: dict[str, JobResults]  # by workload name; may include LATENCY_NAME

    def has_subject_failed(self) -> bool:
        """True also if nothing ran, as when the subject supports none of the input formats."""
        subject_result = [
            job_result
            for _, _, name, job_result in self._iterate_results()
            if name == self._subject
        ]
        return any(o.status.failed for o in subject_result) or not any(
            o.device for o in subject_result
        )

    def format_text(self) -> str:
        sections = [self._format_drivers()]
        for input_format in self.runner.input_formats:
            if not self._metrics:
                sections.append(self._format_statuses(input_format))
            else:
                sections += [self._format_times(input_format, metric) for metric in self._metrics]
        sections += [
            f"{o.status.value}: {workload} from {input_format.value} on {name}: {o.detail}"
            for workload, input_format, name, o in self._iterate_results()
            if o.status.failed
        ]
        return "\n\n".join(sections)

    def make_json(self) -> dict[str, Any]:
        return {
            "subject": self._subject,
            "subject_failed": self.has_subject_failed(),
            "size": self.runner.size.value,
            "seed": self.runner.seed,
            "rounds": self.runner.rounds,
            "drivers": {
                d.name: {"device": self._get_device(d.name), "settings": d.settings}
                for d in self.runner.drivers
            },
            "forms": {
                input_format.value: self._make_format_json(input_format)
                for input_format in self.runner.input_formats
            },
        }

    @property
    def _metrics(self) -> list[Metric]:
        return [
            m
            for m in score.METRICS
            if any(score.get_samples(o, m) for *_, o in self._iterate_results())
        ]

    @property
    def _names(self) -> list[str]:
        return [driver.name for driver in self.runner.drivers]

    @property
    def _subject(self) -> str:
        return self._names[0]

    @property
    def _workloads(self) -> list[str]:
        return [name for name in self.results if name != LATENCY_NAME]

    def _iterate_results(self) -> Iterator[tuple[str, InputFormat, str, JobResult]]:
        for workload, job_results in self.results.items():
            for input_format, by_driver in job_results.items():
                for name, job_result in by_driver.items():
                    yield workload, input_format, name, job_result

    def _get_device(self, driver: str) -> str:
        devices = (
            o.device for _, _, name, o in self._iterate_results() if name == driver and o.device
        )
        return next(devices, "no result")

    def _compute_ratios(
        self, workload: str, input_format: InputFormat, metric: Metric
    ) -> dict[str, float]:
        return score.compute_ratios(self.results[workload][input_format], self._subject, metric)

    def _compute_means(self, input_format: InputFormat, metric: Metric) -> dict[str, score.Mean]:
        return score.compute_means(
            self._compute_ratios(name, input_format, metric) for name in self._workloads
        )

    def _format_drivers(self) -> str:
        lines = []
        for driver in self.runner.drivers:
            settings = "".join(f", {key}={value}" for key, value in driver.settings.items())
            lines.append(f"{driver.name}: {self._get_device(driver.name)}{settings}")
        return "\n".join(lines)

    def _format_statuses(self, input_format: InputFormat) -> str:
        rows = [[f"from {input_format.value}", *self._names]]
        for workload, job_results in self.results.items():
            rows.append([workload, *(o.status.value for o in job_results[input_format].values())])
        return _align_columns(rows)

    def _format_times(self, input_format: InputFormat, metric: Metric) -> str:
        peers = [*self._names[1:], score.BEST] if self._names[1:] else []

        def format_row(workload: str, scale: float = 1e3, unit: str = "") -> list[str]:
            times = (
                _format_cell(o, metric, scale)
                for o in self.results[workload][input_format].values()
            )
            ratios = self._compute_ratios(workload, input_format, metric)
            return [workload + unit, *times, *(_format_ratio(ratios.get(peer)) for peer in peers)]

        rows = [["workload", *self._names, *(f"vs {peer}" for peer in peers)]]
        rows += map(format_row, self._workloads)
        if peers:
            means = self._compute_means(input_format, metric)
            cells = (_format_mean(means.get(peer), len(self._workloads)) for peer in peers)
            rows.append(["geometric mean", *[""] * len(self._names), *cells])
        if metric == "cold":
            rows.append(
                ["start-up", *(self._format_start_up(name, input_format) for name in self._names)]
            )
        elif metric == "run" and LATENCY_NAME in self.results:
            rows.append(format_row(LATENCY_NAME, 1e6, " (us)"))

        size = self.runner.size.value if metric == "run" else "small"
        title = (
            f"{metric.capitalize()} time from {input_format.value}, {size} size: median (min) in ms"
        )
        legend = f"; vs = peer time / {self._subject} time" if peers else ""
        return f"{title}{legend}\n{_align_columns(rows)}"

    def _format_start_up(self, driver: str, input_format: InputFormat) -> str:
        seconds = [s for o in self.results.values() for s in o[input_format][driver].start_up]
        return _format_samples(seconds, 1e3) if seconds else "-"

    def _make_format_json(self, input_format: InputFormat) -> dict[str, Any]:
        workloads = {
            workload: {
                "seconds": {
                    name: {**asdict(job_result), "status": job_result.status.name.lower()}
                    for name, job_result in job_results[input_format].items()
                },
                "ratios": {
                    m: self._compute_ratios(workload, input_format, m) for m in score.METRICS
                },
            }
            for workload, job_results in self.results.items()
        }
        means = {
            metric: {
                peer: asdict(mean)
                for peer, mean in self._compute_means(input_format, metric).items()
            }
            for metric in score.METRICS
        }
        return {"workloads": workloads, "geometric_means": means}


def _format_cell(job_result: JobResult, metric: Metric, scale: float) -> str:
    seconds = score.get_samples(job_result, metric)
    return _format_samples(seconds, scale) if seconds else job_result.status.value


def _format_samples(seconds: list[float], scale: float) -> str:
    median_time, minimum_time = median(seconds) * scale, min(seconds) * scale
    digits = 1 if median_time >= 10 else 2 if median_time >= 1 else 3
    return f"{median_time:.{digits}f}" + (
        f" ({minimum_time:.{digits}f})" if len(seconds) > 1 else ""
    )


def _format_ratio(ratio: float | None) -> str:
    return "-" if ratio is None else f"{ratio:.2f}"


def _format_mean(mean: score.Mean | None, workloads: int) -> str:
    if mean is None:
        return "-"
    partial = "" if mean.workloads == workloads else f" [{mean.workloads} of {workloads}]"
    return _format_ratio(mean.ratio) + partial


def _align_columns(rows: list[list[str]]) -> str:
    widths = [max(len(row[i]) for row in rows if i < len(row)) for i in range(len(rows[0]))]
    return "\n".join(
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in rows
    )
