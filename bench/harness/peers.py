"""Locates the drivers that run-time compares, in their installation directories."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from harness.driver import Driver

SUBJECT = "Lanewise"
INTEL, INTEL_SCALAR = "Intel", "Intel scalar"
POCL7, POCL3 = "PoCL 7", "PoCL 3"

_POCL_AVX2 = {
    "POCL_LLVM_CPU_NAME": "haswell",
    "POCL_KERNELLIB_NAME": "avx2",
    "POCL_VECTORIZER_PREFER_VECTOR_WIDTH": "256",
}
# Each driver reads its own settings and ignores the others'.
_AVX2 = {"LANEWISE_DEVICE": "x86-avx2", "CL_CONFIG_CPU_TARGET_ARCH": "core-avx2", **_POCL_AVX2}


def _find_peer(name: str, directory: Path, icd_name: str, **settings: str) -> Driver:
    icd = directory.resolve() / "etc/OpenCL/vendors" / icd_name
    if not icd.exists():
        raise LookupError(f"{name} is not installed in {directory}: {icd} does not exist")
    # A client written in C++ would load the system's older library first.
    if (library := directory.resolve() / "lib/libstdc++.so.6").exists():
        settings["LD_PRELOAD"] = str(library)
    return Driver(name, icd, settings)


def find_drivers(
    build: Path, intel: Path | None, pocl7: Path | None, pocl3: Path | None
) -> list[Driver]:
    """Returns Lanewise, then each peer whose directory is given."""
    subject = build.resolve() / "liblanewise-opencl.so"
    if not subject.exists():
        raise LookupError(f"{subject} does not exist; expected a build directory in --build")
    drivers = [Driver(SUBJECT, subject)]
    if intel:
        drivers += [
            _find_peer(INTEL, intel, "intel-ocl-cpu.icd"),
            _find_peer(INTEL_SCALAR, intel, "intel-ocl-cpu.icd", CL_CONFIG_CPU_VECTORIZER_MODE="1"),
        ]
    for name, directory in ((POCL7, pocl7), (POCL3, pocl3)):
        if directory:
            drivers.append(_find_peer(name, directory, "pocl.icd"))
    return drivers


def restrict_to_avx2(driver: Driver) -> Driver:
    return replace(driver, settings=driver.settings | _AVX2)
