"""Resampling, against CuPy on the GPU and SimpleITK on the CPU. The transform turns by 30 degrees about (1, 2, 3)."""

import ctypes
import importlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from rows import Timing, Unavailable, median_seconds, row, run_program, take_turns

LINEAR, CUBIC = 1, 2
INSIDE, CLAMP, MIRROR = 0, 1, 3
HARDWARE, EXACT = 0, 1

SIMPLEITK_SCRIPT = """
import math, sys
import SimpleITK as sitk
image = sitk.ReadImage(sys.argv[1])
center = image.TransformContinuousIndexToPhysicalPoint([(n - 1) / 2 for n in image.GetSize()])
turn = sitk.VersorTransform((-1, -2, 3), math.radians(-30), center)
result = sitk.Resample(image, image, turn, sitk.sitkLinear, 0.0, sitk.sitkFloat32)
sitk.WriteImage(result, sys.argv[2])
"""

SIMPLEITK_SERIES_SCRIPT = """
import pathlib, sys
import SimpleITK as sitk
run = sitk.ReadImage(sys.argv[1])
warp = sitk.DisplacementFieldTransform(sitk.ReadImage(sys.argv[3], sitk.sitkVectorFloat64))
frames = []
for i, file in enumerate(sorted(pathlib.Path(sys.argv[4]).iterdir())):
    frame = run[:, :, :, i]
    chain = sitk.CompositeTransform([sitk.ReadTransform(file), warp])
    frames.append(sitk.Resample(frame, frame, chain, sitk.sitkLinear, 0.0, sitk.sitkFloat32))
sitk.WriteImage(sitk.JoinSeries(frames), sys.argv[2])
"""


def package(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError as reason:
        raise Unavailable(f"needs the Python package {name.partition('.')[0]}") from reason


class Library:
    """The functions of bench/volume/resample.cpp, which take integers and NumPy or CuPy arrays."""

    def __init__(self, build: Path, needs_gpu: bool) -> None:
        file = build / "lib" / "libbench_volume.so"
        if not file.exists():
            raise Unavailable(f"{file.name} is not built")
        self.functions = ctypes.CDLL(str(file))
        if needs_gpu:
            try:
                self.call("find_gpu")
            except RuntimeError as reason:
                raise Unavailable("needs a GPU") from reason

    def call(self, name: str, *arguments: Any) -> None:
        def to_c(value: Any) -> Any:
            if isinstance(value, int):
                return value
            return ctypes.c_void_p(value.ctypes.data if hasattr(value, "ctypes") else value.data.ptr)

        function = self.functions[name]
        function.restype = ctypes.c_char_p
        if message := function(*map(to_c, arguments)):
            raise RuntimeError(message.decode())


def oblique(side: int) -> Any:
    """The 3 x 4 matrix from an output voxel (x, y, z) to an input voxel."""
    np = package("numpy")
    cross = np.cross(np.eye(3), np.array([1, 2, 3]) / np.sqrt(14))
    turn = np.eye(3) + np.sin(np.pi / 6) * cross + (1 - np.cos(np.pi / 6)) * cross @ cross
    center = np.full(3, (side - 1) / 2)
    return np.ascontiguousarray(np.column_stack([turn, center - turn @ center]))


def z_first(matrix: Any) -> Any:
    return matrix[::-1][:, [2, 1, 0, 3]]


def check_agreement(ours: Any, baseline: Any, share_of_range: float) -> None:
    error = float(abs(ours - baseline).max() / (baseline.max() - baseline.min()))
    assert error <= share_of_range, f"the results differ by {error:.2g} of the range"


def check_agreement_within_edges(ours: Any, baseline: Any) -> None:
    """A point within rounding of the edge may be inside for one and outside for the other."""
    on_edge = (ours == 0) != (baseline == 0)
    assert on_edge.mean() < 5e-7, f"{on_edge.sum()} voxels are outside for only one of the two"
    check_agreement(ours[~on_edge], baseline[~on_edge], 1e-4)


def against_cupy(build: Path, filter_mode: int, precision: int, on_host: bool = False, preparing: str = "") -> Timing:
    """`preparing` is "load" or "make_plan", to time that step too where the work itself would not need it."""
    library = Library(build, needs_gpu=True)
    cp, ndimage = package("cupy"), package("cupyx.scipy.ndimage")
    side = 512
    matrix = oblique(side)
    cupy_matrix = cp.asarray(z_first(matrix).copy())
    volume = cp.random.default_rng(1).random((side,) * 3, dtype=cp.float32)
    ours, theirs = cp.full_like(volume, cp.nan), cp.full_like(volume, cp.nan)
    if on_host:
        volume, ours, theirs = volume.get(), ours.get(), theirs.get()
    order, mode, address = (3, "reflect", MIRROR) if filter_mode == CUBIC else (1, "nearest", CLAMP)

    def run_cupy() -> None:
        if on_host:
            ndimage.affine_transform(cp.asarray(volume), cupy_matrix, order=order, mode=mode).get(out=theirs)
        else:
            ndimage.affine_transform(volume, cupy_matrix, output=theirs, order=order, mode=mode)
        cp.cuda.Device().synchronize()

    def run_ours() -> None:
        # The plan keeps its device memory between calls, as CuPy's pool does.
        if preparing == "make_plan":
            library.call("make_plan", volume, side, filter_mode, address, precision)
        elif preparing == "load" or on_host or filter_mode == CUBIC:
            library.call("load", volume, side)
        library.call("resample", matrix, ours, side)

    library.call("make_plan", volume, side, filter_mode, address, precision)
    repeats = 5 if on_host else 15
    timing = Timing(median_seconds(run_ours, repeats), median_seconds(run_cupy, repeats))
    library.call("drop_plan")
    # CuPy's coordinates are float32. On noise, 8-bit weights err most, and spline coefficients span more than the data.
    tolerance = 3e-4 if precision == EXACT else 0.04 if filter_mode == CUBIC else 0.012
    check_agreement(cp.asarray(ours), cp.asarray(theirs), tolerance)
    return timing


@row("resample_linear_hardware", 3.2)
def linear_hardware(build: Path) -> Timing:
    return against_cupy(build, LINEAR, HARDWARE)


@row("resample_linear_refill", None)
def linear_refill(build: Path) -> Timing:
    """As resample_linear_hardware, with the copy from a device buffer into a texture that is kept."""
    return against_cupy(build, LINEAR, HARDWARE, preparing="load")


@row("resample_linear_fresh", None)
def linear_fresh(build: Path) -> Timing:
    """The same with all of the making of the texture: each call frees one, allocates another and fills it."""
    return against_cupy(build, LINEAR, HARDWARE, preparing="make_plan")


@row("resample_linear_exact", 2.7)
def linear_exact(build: Path) -> Timing:
    return against_cupy(build, LINEAR, EXACT)


@row("resample_cubic_hardware", 6.5)
def cubic_hardware(build: Path) -> Timing:
    return against_cupy(build, CUBIC, HARDWARE)


@row("resample_cubic_exact", 6)
def cubic_exact(build: Path) -> Timing:
    return against_cupy(build, CUBIC, EXACT)


@row("resample_host_to_host", 5)
def host_to_host(build: Path) -> Timing:
    return against_cupy(build, LINEAR, EXACT, on_host=True)


def against_simpleitk(build: Path, filter_mode: int) -> Timing:
    library = Library(build, needs_gpu=False)
    np, sitk = package("numpy"), package("SimpleITK")
    sitk.ProcessObject.SetGlobalDefaultNumberOfThreads(len(os.sched_getaffinity(0)))
    side = 256
    matrix = oblique(side)
    volume = np.random.default_rng(1).random((side,) * 3, dtype=np.float32)
    ours = np.full_like(volume, np.nan)
    image = sitk.GetImageFromArray(volume)
    turn = sitk.AffineTransform(matrix[:, :3].ravel().tolist(), matrix[:, 3].tolist())
    theirs = {}

    def run_simpleitk() -> None:
        theirs["image"] = sitk.Resample(image, turn, sitk.sitkBSpline if filter_mode == CUBIC else sitk.sitkLinear)

    def run_ours() -> None:
        library.call("resample_once", volume, matrix, ours, side, filter_mode, INSIDE, 0, 0)

    timing = take_turns(run_ours, run_simpleitk, 3 if filter_mode == CUBIC else 11)
    expected = sitk.GetArrayFromImage(theirs["image"])
    check_agreement_within_edges(ours, expected)
    return timing


@row("resample_cpu_linear", 10)
def cpu_linear(build: Path) -> Timing:
    return against_simpleitk(build, LINEAR)


@row("resample_cpu_cubic", 18)
def cpu_cubic(build: Path) -> Timing:
    return against_simpleitk(build, CUBIC)


def command_seconds(*words: str | Path) -> float:
    return median_seconds(lambda: subprocess.run(words, check=True, capture_output=True), 5)


@row("resample_command", 3)
def command(build: Path) -> Timing:
    """The head MRI from .nii.gz to .nii.gz, with each program's start."""
    sitk = package("SimpleITK")
    program = build / "bin" / "texspan"
    head = Path(os.environ.get("TEXSPAN_HEAD", "/usr/share/mricron/templates/ch2.nii.gz"))
    if not program.exists() or not head.exists():
        raise Unavailable("needs the texspan command and the package mricron-data")

    with tempfile.TemporaryDirectory() as folder:
        ours, theirs = Path(folder, "ours.nii.gz"), Path(folder, "theirs.nii.gz")
        timing = Timing(
            command_seconds(program, "resample", head, ours, "--rotate", "30", "--axis", "1,2,3"),
            command_seconds(sys.executable, "-c", SIMPLEITK_SCRIPT, head, theirs),
        )
        values, expected = (sitk.GetArrayFromImage(sitk.ReadImage(file)) for file in (ours, theirs))
    check_agreement(values, expected, 1e-4)
    return timing


@row("series_command", 5)
def series_command(build: Path) -> Timing:
    """300 frames of 64 x 64 x 40 int16, each with its motion and all with one warp, from .nii to float32 .nii."""
    np, sitk = package("numpy"), package("SimpleITK")
    program = build / "bin" / "texspan"
    if not program.exists():
        raise Unavailable("needs the texspan command")
    random = np.random.default_rng(1)
    frames = sitk.GetImageFromArray(random.integers(100, 4000, (300, 40, 64, 64), np.int16), isVector=False)
    frames.SetSpacing((3, 3, 3.5, 2))
    offsets = sitk.GetImageFromArray(2 * np.sin(np.moveaxis(np.indices((48, 72, 72)), 0, -1) / 9))
    offsets.SetSpacing((3, 3, 3.5))
    offsets.SetOrigin((-11, -13, -12))
    with tempfile.TemporaryDirectory() as folder:
        run, warp, motion, ours, theirs = (Path(folder, n) for n in ("run.nii", "warp.nii", "motion", "a.nii", "b.nii"))
        sitk.WriteImage(frames, run)
        sitk.WriteImage(sitk.Cast(offsets, sitk.sitkVectorFloat32), warp)
        motion.mkdir()
        for i in range(300):
            move = sitk.Euler3DTransform((96, 96, 70), *random.normal(0, 0.02, 3), random.normal(0, 1, 3).tolist())
            sitk.WriteTransform(move, motion / f"{i:04}.txt")
        timing = Timing(
            command_seconds(program, "resample", run, ours, "--warp", warp, "--transform", motion, "--device", "cpu"),
            command_seconds(sys.executable, "-c", SIMPLEITK_SERIES_SCRIPT, run, theirs, warp, motion),
        )
        values, expected = (sitk.GetArrayFromImage(sitk.ReadImage(file)) for file in (ours, theirs))
    check_agreement_within_edges(values, expected)
    return timing


@row("resample_bricked", 0.65)
def bricked(build: Path) -> Timing:
    library = Library(build, needs_gpu=True)
    np = package("numpy")
    side = 1024
    matrix = oblique(side)
    noise = np.random.default_rng(1).random((side, side), dtype=np.float32)
    volume = noise + np.arange(side, dtype=np.float32).reshape(side, 1, 1) / side
    capped, whole = np.empty_like(volume), np.empty_like(volume)

    def seconds(output: Any, cap_in_mib: int) -> float:
        arguments = (volume, matrix, output, side, LINEAR, CLAMP, 1, cap_in_mib)
        return median_seconds(lambda: library.call("resample_once", *arguments), 3)

    timing = Timing(seconds(capped, volume.nbytes // 4 >> 20), seconds(whole, 0))
    assert all(map(np.array_equal, capped, whole)), "the bricked result differs from the unbricked one"
    return timing


@row("adjoint_affine", 1.5)
def adjoint(build: Path) -> Timing:
    return Timing(**run_program(build / "bin" / "bench_adjoint"))
