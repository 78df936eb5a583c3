"""Runs Lanewise and Intel's GPU compiler, and prints Markdown tables."""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.program import ToolError

BENCH = Path(__file__).resolve().parents[1]

# Intel's name for a device of each target.
DEVICES = {"gen9": "skl", "gen12lp": "tgllp"}

Command = Sequence[str | Path]


def run_command(command: Command) -> str:
    """Returns the standard output of `command`; raises ToolError if it fails."""
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode:
        arguments = " ".join(map(str, command))
        raise ToolError(
            f"exit status {result.returncode} from {arguments}\n{result.stderr.strip()}"
        )
    return result.stdout


@dataclass(frozen=True)
class Zebin:
    """A zebin and its igc-stats report."""

    path: Path
    report: dict[str, Any]

    @property
    def instructions(self) -> int:
        return sum(kernel["instructions"] for kernel in self.report["kernels"])

    @property
    def simd(self) -> str:
        return "/".join(dict.fromkeys(str(kernel["simd"]) for kernel in self.report["kernels"]))


def _run_igc_stats(target: str, *arguments: str | Path) -> dict[str, Any]:
    command = [sys.executable, BENCH / "igc-stats", "--json", "--device", DEVICES[target]]
    report: dict[str, Any] = json.loads(run_command([*map(str, command), *arguments]))[0]
    return report


def compile_with_intel(
    spirv: Path,
    target: str,
    directory: Path,
    *,
    runs: int = 0,
    stateful: bool = False,
    simd: str = "16",
) -> Zebin:
    """`stateful` allows binding tables. `simd` is a width, or "auto"."""
    mode = ["--simd", simd, *(["--stateful"] if stateful else [])]
    report = _run_igc_stats(target, "--out", directory, "--runs", str(runs), *mode, spirv)
    return Zebin(directory / f"{spirv.stem}.zebin", report)


def make_compile_command(build: Path, spirv: Path, target: str, zebin: Path) -> Command:
    return [build / "lanewise", "compile", spirv, "--target", target, "-o", zebin]


def compile_with_lanewise(build: Path, spirv: Path, target: str) -> Zebin:
    """Raises ToolError unless Intel's tools accept the zebin."""
    zebin = spirv.with_suffix(".lanewise.zebin")
    run_command(make_compile_command(build, spirv, target, zebin))
    return Zebin(zebin, _run_igc_stats(target, "--zebin", zebin))


def make_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add(
        "--build",
        type=Path,
        default=BENCH.parent / "build",
        metavar="DIR",
        help="the build directory",
    )
    add("--target", choices=list(DEVICES), default="gen9", help="default: gen9")
    add("--only", type=lambda text: text.split(","), metavar="A,B", help="only these kernels")
    return parser


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_heading(title: str, first: str, *columns: str) -> None:
    print(f"\n### {title}\n")
    print_row(first, *columns)
    print("|---|" + "--:|" * len(columns))


def run_main(main: Callable[[], None]) -> None:
    try:
        main()
    except (OSError, LookupError, ToolError) as failure:
        sys.exit(f"{Path(sys.argv[0]).name}: {failure}")
