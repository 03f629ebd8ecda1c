"""A frame that a kernel writes and Vulkan takes, against the same in plain CUDA."""

from pathlib import Path

from . import Timing, row, run_program


@row("vulkan_frame", target=0.95)
def frame_with_a_handover(build: Path) -> Timing:
    return Timing(**run_program(build / "bin" / "bench_vulkan_frame"))


@row("vulkan_frame_queue", target=0.95)
def frame_in_the_queues_order(build: Path) -> Timing:
    return Timing(**run_program(build / "bin" / "bench_vulkan_frame", "queue"))
