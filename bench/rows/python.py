"""texspan.ndimage, timed from Python, against CuPy, SciPy and OpenCV. Each side makes its own result."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from rows import Timing, Unavailable, median_seconds, row
from rows.volume import check_agreement, oblique, package, z_first

#: The baselines' zoom can round its last sample out of the volume.
ALL_BUT_LAST = (slice(-1),) * 3


def our_ndimage(build: Path) -> Any:
    sys.path.insert(0, str(build / "python"))
    return package("texspan.ndimage")


def gpu_noise(build: Path, side: int) -> Any:
    our_ndimage(build)
    if len(package("texspan").devices()) == 1:
        raise Unavailable("needs a GPU")
    cp = package("cupy")
    return cp.random.default_rng(1).random((side,) * 3, dtype=cp.float32)


def host_noise(*shape: int) -> Any:
    return package("numpy").random.default_rng(1).random(shape, dtype="float32")


def gpu_seconds(work: Callable[[], Any], repeats: int = 15) -> float:
    wait = package("cupy").cuda.Device().synchronize
    return median_seconds(lambda: (work(), wait()), repeats)


def against_cupy(build: Path, name: str, *arguments: Any, repeats: int = 15, **options: Any) -> Timing:
    """A matrix lies where each side reads it: on the GPU for CuPy, and on the host for texspan."""
    cp = package("cupy")
    on_gpu = [cp.asarray(each) if hasattr(each, "shape") else each for each in arguments]
    ours, theirs = getattr(our_ndimage(build), name), getattr(package("cupyx.scipy.ndimage"), name)
    # CuPy's coordinates are float32.
    check_agreement(ours(*arguments, **options)[ALL_BUT_LAST], theirs(*on_gpu, **options)[ALL_BUT_LAST], 3e-4)
    return Timing(
        gpu_seconds(lambda: ours(*arguments, **options), repeats),
        gpu_seconds(lambda: theirs(*on_gpu, **options), repeats),
    )


@row("py_affine", 2.5)
def affine(build: Path) -> Timing:
    volume, matrix = gpu_noise(build, 512), z_first(oblique(512)).copy()
    timing = against_cupy(build, "affine_transform", volume, matrix, order=1, mode="nearest")
    cp, theirs = package("cupy"), package("cupyx.scipy.ndimage")
    square = cp.vstack([cp.asarray(matrix), cp.eye(4)[3]]).astype(cp.float32)
    textured = gpu_seconds(
        lambda: theirs.affine_transform(volume, square, order=1, mode="nearest", texture_memory=True)
    )
    return Timing(timing.ours, min(timing.baseline, textured))


@row("py_affine_order5", 4)
def affine_order5(build: Path) -> Timing:
    volume, matrix = gpu_noise(build, 512), z_first(oblique(512)).copy()
    return against_cupy(build, "affine_transform", volume, matrix, repeats=5, order=5, mode="mirror")


def warp(build: Path, order: int) -> Timing:
    """Waves of up to 8 voxels and a few periods, which fade toward the faces, and so stay inside."""
    volume = gpu_noise(build, 512)
    cp = package("cupy")
    points = cp.indices(volume.shape, cp.float32)
    phase = points * cp.float32(cp.pi / 511)
    for axis in range(3):
        points[axis] += 8 * cp.sin(phase[axis]) * cp.sin(6 * phase[axis - 1] + 1) * cp.cos(4 * phase[axis - 2])
    return against_cupy(build, "map_coordinates", volume, points.clip(0, 511), order=order)


@row("py_map_linear", 1.9)
def map_linear(build: Path) -> Timing:
    return warp(build, 1)


@row("py_map_cubic", 4)
def map_cubic(build: Path) -> Timing:
    return warp(build, 3)


@row("py_zoom_linear", 4)
def zoom_linear(build: Path) -> Timing:
    return against_cupy(build, "zoom", gpu_noise(build, 256), 2, repeats=101, order=1)


@row("py_zoom_cubic", 8)
def zoom_cubic(build: Path) -> Timing:
    return against_cupy(build, "zoom", gpu_noise(build, 256), 2, order=3)


@row("py_call", 3)
def call(build: Path) -> Timing:
    volume, matrix = gpu_noise(build, 8), z_first(oblique(8)).copy()
    return against_cupy(build, "affine_transform", volume, matrix, repeats=2000, order=1)


def on_two_cores(work: Callable[[], Any], repeats: int) -> float:
    texspan = package("texspan")
    texspan.set_num_threads(min(2, len(os.sched_getaffinity(0))))
    seconds = median_seconds(work, repeats)
    texspan.set_num_threads(0)
    return seconds


def against_scipy(build: Path, name: str, *arguments: Any, **options: Any) -> Timing:
    ours, theirs = getattr(our_ndimage(build), name), getattr(package("scipy.ndimage"), name)
    results = []
    timing = Timing(
        on_two_cores(lambda: ours(*arguments, **options), 9),
        median_seconds(lambda: results.append(theirs(*arguments, **options)), 1),
    )
    values, expected = ours(*arguments, **options)[ALL_BUT_LAST], results[0][ALL_BUT_LAST]
    # A point within rounding of the edge may be inside for one and outside for the other.
    on_edge = (values == 0) != (expected == 0)
    assert on_edge.sum() < 10, f"{on_edge.sum()} voxels are outside for only one of the two"
    check_agreement(values[~on_edge], expected[~on_edge], 1e-5)
    return timing


@row("py_cpu_linear", 15)
def cpu_linear(build: Path) -> Timing:
    return against_scipy(build, "affine_transform", host_noise(256, 256, 256), z_first(oblique(256)), order=1)


@row("py_cpu_cubic", 15)
def cpu_cubic(build: Path) -> Timing:
    return against_scipy(build, "affine_transform", host_noise(256, 256, 256), z_first(oblique(256)), order=3)


@row("py_cpu_zoom", 50)
def cpu_zoom(build: Path) -> Timing:
    return against_scipy(build, "zoom", host_noise(128, 128, 128), 2, order=3)


@row("py_cpu_image", 1)
def cpu_image(build: Path) -> Timing:
    ndimage, cv2 = our_ndimage(build), package("cv2")
    cv2.setNumThreads(min(2, len(os.sched_getaffinity(0))))
    image = host_noise(4096, 4096)
    x_first = cv2.getRotationMatrix2D((2047.5, 2047.5), 30, 1)
    y_first = x_first[::-1][:, [1, 0, 2]]

    def ours() -> Any:
        return ndimage.affine_transform(image, y_first, order=1, mode="grid-constant")

    def theirs() -> Any:
        return cv2.warpAffine(image, x_first, image.shape, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)

    # Before version 5, OpenCV's weights have five bits.
    check_agreement(ours(), theirs(), 0.04)
    return Timing(on_two_cores(ours, 15), median_seconds(theirs, 15))
