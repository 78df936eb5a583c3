"""Computes ratios of peer time to subject time; above 1 the subject is faster."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from statistics import geometric_mean, median
from typing import Literal

from harness.job import JobResult

BEST = "best"  # the pseudo-peer that is fastest on each workload

Metric = Literal["run", "cold", "warm"]
METRICS: tuple[Metric, ...] = ("run", "cold", "warm")


@dataclass(frozen=True)
class Mean:
    ratio: float
    workloads: int  # how many gave a ratio; a mean over fewer than all is not comparable


def get_samples(job_result: JobResult, metric: Metric) -> list[float]:
    return {"run": job_result.run, "cold": job_result.cold, "warm": job_result.warm}[metric]


def compute_ratios(
    job_results: dict[str, JobResult], subject: str, metric: Metric
) -> dict[str, float]:
    """Ratios of medians by peer name and for BEST, where both sides were correct."""
    times = {name: median(s) for name, o in job_results.items() if (s := get_samples(o, metric))}
    subject_result = times.pop(subject, None)
    if subject_result is None or not times:
        return {}
    times[BEST] = min(times.values())
    return {name: time / subject_result for name, time in times.items()}


def compute_means(rows: Iterable[dict[str, float]]) -> dict[str, Mean]:
    """The geometric mean of each peer's ratios."""
    columns: dict[str, list[float]] = {}
    for row in rows:
        for name, ratio in row.items():
            columns.setdefault(name, []).append(ratio)
    return {name: Mean(geometric_mean(column), len(column)) for name, column in columns.items()}
