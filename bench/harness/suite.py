"""Finds the workloads of a set, and builds their cases."""

from __future__ import annotations

import argparse
import runpy
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from harness.workload import Case, Size

WORKLOADS = Path(__file__).resolve().parents[2] / "kernels" / "workloads"

SETS = {
    "classic": WORKLOADS,
    "everyday": WORKLOADS / "everyday",
    "applications": WORKLOADS / "applications",
}


@dataclass(frozen=True)
class Workload:
    kernel_file: Path

    @property
    def name(self) -> str:
        return self.kernel_file.stem

    def supports_target(self, target: str) -> bool:
        """Gen12LP has no double precision."""
        return target != "gen12lp" or "double" not in self.kernel_file.read_text()

    def make_case(self, size: Size, seed: int) -> Case:
        description = runpy.run_path(str(self.kernel_file.with_suffix(".py")))
        case: Case = description["make"](size, np.random.default_rng(seed))
        return case


def add_set_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--set", choices=list(SETS), help="the workload set; default: all")


def get_set_directories(set_name: str | None) -> list[Path]:
    return [SETS[set_name]] if set_name else list(SETS.values())


def find_workloads(directories: list[Path], only: list[str] | None) -> list[Workload]:
    """Returns the workloads in `directories`, or those named in `only`; raises LookupError."""
    paths = (path for directory in directories for path in sorted(directory.glob("*.cl")))
    found = {path.stem: Workload(path) for path in paths}
    if not found:
        raise LookupError(f"no workloads in {', '.join(map(str, directories))}")
    if only is None:
        return list(found.values())
    if unknown := [name for name in only if name not in found]:
        raise LookupError(f"unknown workload {', '.join(unknown)}; known: {', '.join(found)}")
    return [found[name] for name in only]
