"""Kernels and frames inside a program of several streams, against plain CUDA."""

from functools import partial
from pathlib import Path

from . import Timing, row, run_program

# frame_texture has 8-bit frames.
TARGETS = {
    "sampler_fetch": 0.95,
    "frame_texture": 0.9,
    "frame_texture_float": 0.9,
    "frame_beside_busy": 0.5,
    "variable_check": 0.9,
}


def time_row(name: str, build: Path) -> Timing:
    return Timing(**run_program(build / "bin" / "bench_guest", name))


for name, target in TARGETS.items():
    row(name, target)(partial(time_row, name))
