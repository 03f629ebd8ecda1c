"""Copies and the sampler, against the CUDA runtime."""

from functools import partial
from pathlib import Path

from . import Timing, row, run_program

# name, target, and the arguments of bench_copy
COPIES = [
    ("upload_large", 0.85, "pageable array pinned 4 512 512 512"),
    ("download_large", 0.85, "array pageable pinned 4 512 512 512"),
    ("upload_odd", 0.75, "pageable array pinned 4 511 509 503"),
    ("upload_narrow", 0.65, "pageable array pinned 4 51 1024 1024"),
    ("upload_mri", 60, "pageable array memcpy3d 1 181 217 181"),
    ("upload_mri_by_hand", 3, "pageable array by_hand 1 181 217 181"),
    ("download_mri", 50, "array pageable memcpy3d 1 181 217 181"),
    ("upload_tiny", 0.9, "pageable array memcpy3d 4 51 3 3"),
    ("upload_small", 0.9, "pageable array memcpy3d 4 64 64 64"),
    ("device_to_array", 0.95, "device array linear 4 512 512 512"),
    ("array_to_device", 0.9, "array device linear 4 512 512 512"),
    ("array_to_array", 0.9, "array array linear 4 512 512 512"),
    ("device_to_array_odd", 0.85, "device array linear 4 511 509 503"),
]


def time_copy(arguments: str, build: Path) -> Timing:
    return Timing(**run_program(build / "bin" / "bench_copy", *arguments.split()))


for name, target, copy_arguments in COPIES:
    row(name, target)(partial(time_copy, copy_arguments))


@row("sampler", 0.98)
def time_sampler(build: Path) -> Timing:
    return Timing(**run_program(build / "bin" / "bench_sampler"))


@row("sampler_cpu", 0.5)
def time_cpu_sampler(build: Path) -> Timing:
    return Timing(**run_program(build / "bin" / "bench_cpu_sampler"))
