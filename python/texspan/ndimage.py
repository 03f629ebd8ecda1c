"""The interpolation of scipy.ndimage, with its signatures, on the CPU and on NVIDIA GPUs.

>>> import numpy as np
>>> from texspan import ndimage
>>> ndimage.zoom(np.array([0.0, 3.0]), 2, order=1)
array([0., 1., 2., 3.])

The input is an array of NumPy, CuPy, PyTorch or any DLPack library. The work runs where it lies, and the result is of
its kind. These arguments are SciPy's:

output
    An array to write, or the result's dtype. By default the result has the input's.
order
    The spline's order, from 0 (nearest) and 1 (linear) to 5.
mode
    What lies outside: 'constant', 'grid-constant', 'nearest', 'reflect', 'grid-mirror', 'mirror', 'grid-wrap', 'wrap'.
cval
    The value outside, for the first two modes.
prefilter
    False if the input already holds the coefficients that `spline_filter` gives.

These are added:

device
    'cuda' or 'cuda:N' sends a host array through that GPU.
memory
    The most working memory, in bytes or as in '512M' and '2G'. The work is then done in bricks, with the same bits.
    The input and `output` may be zarr or h5py arrays of any size. A Dask array gives a lazy Dask array.
progress
    Is called after each brick with the share that is done, from 0 to 1.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from . import _arguments, _sampling
from ._call import Call
from ._core import Address, Contents
from ._errors import WrongType, WrongValue
from ._memory import COMPLEX_PARTS, Shape
from ._places import worker_for
from ._sampling import LinearMap, Spline

__all__ = ["affine_transform", "map_coordinates", "rotate", "shift", "spline_filter", "spline_filter1d", "zoom"]

_Progress = Callable[[float], object] | None


def __dir__() -> list[str]:
    return __all__


def map_coordinates(
    input: Any,
    coordinates: Any,
    output: Any = None,
    order: int = 3,
    mode: str = "constant",
    cval: complex = 0.0,
    prefilter: bool = True,
    *,
    device: str | None = None,
) -> Any:
    """Samples an input of one to three axes at points. `coordinates[k]` holds their coordinates on axis k.

    >>> image = np.arange(12.0).reshape(4, 3)
    >>> map_coordinates(image, [[0.5, 2], [0.5, 1]], order=1)
    array([2., 7.])
    """
    call = Call(input, device)
    how = _arguments.spline_of(order, mode, cval, prefilter, call.type)
    points = call.place.readable(coordinates, "coordinates")
    if points.type in COMPLEX_PARTS:
        raise WrongType(f"Complex type not supported: coordinates is {points.type}")
    _arguments.check_ranks(call.shape, points.shape[1:])
    if points.shape[0] != len(call.shape):
        raise WrongValue(
            f"invalid shape for coordinate array: coordinates is {points.shape}, "
            f"and its first length must be the input's rank, {len(call.shape)}"
        )
    if len(call.shape) > 3:
        raise WrongValue(f"the input's shape is {call.shape}, and at most three axes can mix: sample each volume")
    worker = worker_for(call.place, device)
    result = call.output_array(output, points.shape[1:])
    _sampling.sample_points(call.whole_input(), points, call.place.writable(result, "output"), how, worker)
    return call.place.finish(result)


def affine_transform(
    input: Any,
    matrix: Any,
    offset: float | Sequence[float] | Any = 0.0,
    output_shape: Sequence[int] | None = None,
    output: Any = None,
    order: int = 3,
    mode: str = "constant",
    cval: complex = 0.0,
    prefilter: bool = True,
    *,
    device: str | None = None,
    memory: int | str | None = None,
    progress: _Progress = None,
) -> Any:
    """Gives output voxel `o` the input's value at `matrix @ o + offset`. At most three axes may mix.

    `matrix` may also be a diagonal alone, or have the offset as a last column, with or without a last row of 0, ..., 1.

    >>> image = np.arange(6.0).reshape(2, 3)
    >>> affine_transform(image, [[0, 1], [1, 0]], output_shape=(3, 2), order=1)
    array([[0., 3.],
           [1., 4.],
           [2., 5.]])
    """
    call = Call(input, device)
    how = _arguments.spline_of(order, mode, cval, prefilter, call.type)
    if output_shape is not None:
        shape = _arguments.checked_shape(output_shape, "output_shape")
    else:
        shape = call.shape if _arguments.is_dtype(output) else tuple(getattr(output, "shape", call.shape))
    _arguments.check_ranks(call.shape, shape)
    return call.resample(_affine_map(call.shape, shape, matrix, offset), how, output, memory, progress)


def shift(
    input: Any,
    shift: float | Sequence[float] | Any,
    output: Any = None,
    order: int = 3,
    mode: str = "constant",
    cval: complex = 0.0,
    prefilter: bool = True,
    *,
    device: str | None = None,
    memory: int | str | None = None,
    progress: _Progress = None,
) -> Any:
    """Moves the input by one distance on all axes, or one on each.

    >>> shift(np.array([2.0, 4.0, 8.0]), 0.5, order=1, mode="nearest")
    array([2., 3., 6.])
    """
    call = Call(input, device)
    how = _arguments.spline_of(order, mode, cval, prefilter, call.type)
    before = [-distance for distance in _arguments.per_axis(shift, len(call.shape), "shift")]
    map = _sampling.diagonal_map(call.shape, call.shape, [1.0] * len(before), before)
    return call.resample(map, how, output, memory, progress)


def zoom(
    input: Any,
    zoom: float | Sequence[float] | Any,
    output: Any = None,
    order: int = 3,
    mode: str = "constant",
    cval: complex = 0.0,
    prefilter: bool = True,
    *,
    grid_mode: bool = False,
    device: str | None = None,
    memory: int | str | None = None,
    progress: _Progress = None,
) -> Any:
    """Scales the input by one factor on all axes, or one on each.

    The centers of the outer voxels stay in place, or with `grid_mode` their outer edges.

    >>> zoom(np.array([1, 2, 3]), 2, order=0, mode="nearest", grid_mode=True)
    array([1, 1, 2, 2, 3, 3])
    """
    call = Call(input, device)
    how = _arguments.spline_of(order, mode, cval, prefilter, call.type)
    factors = _arguments.per_axis(zoom, len(call.shape), "zoom")
    if not all(0 <= factor < 2**56 for factor in factors):
        raise WrongValue(f"zoom is {factors}, and each factor must be from 0 to 2**56")
    lengths = [round(length * factor) for length, factor in zip(call.shape, factors, strict=True)]
    shape = _arguments.checked_shape(lengths, "the zoomed shape")
    if mode in ("constant", "wrap") and not grid_mode:
        # Every place is inside, though rounding may put the last one just beyond.
        how = how._replace(mode=Address.center_clamp)
    elif mode in ("constant", "wrap") and not (prefilter and set(factors) == {1}):
        _arguments.warn(f"It is recommended to use mode = grid-{mode} instead of {mode} when grid_mode is True.")
    lost, half = (0, 0.5) if grid_mode else (1, 0.0)
    steps = [(old - lost) / (new - lost) if new != lost else 1.0 for old, new in zip(call.shape, shape, strict=True)]
    map = _sampling.diagonal_map(call.shape, shape, steps, [half] * len(shape))._replace(last=-half)
    return call.resample(map, how, output, memory, progress)


def rotate(
    input: Any,
    angle: float,
    axes: Sequence[int] = (1, 0),
    reshape: bool = True,
    output: Any = None,
    order: int = 3,
    mode: str = "constant",
    cval: complex = 0.0,
    prefilter: bool = True,
    *,
    device: str | None = None,
    memory: int | str | None = None,
    progress: _Progress = None,
) -> Any:
    """Turns the input by `angle` degrees in the plane of two axes. With `reshape`, the result holds all of it.

    >>> rotate(np.array([[1, 2, 3], [4, 5, 6]]), 90)
    array([[3, 6],
           [2, 5],
           [1, 4]])
    """
    call = Call(input, device)
    how = _arguments.spline_of(order, mode, cval, prefilter, call.type)
    rank = len(call.shape)
    plane = _plane_of(axes, rank)
    cosine, sine = _cosine_and_sine(angle)
    turn = np.array([[cosine, sine], [-sine, cosine]])
    old = np.array([call.shape[axis] for axis in plane])
    new = (np.ptp(turn @ ([[0, 0, 1, 1], [0, 1, 0, 1]] * old[:, None]), axis=1) + 0.5).astype(int) if reshape else old
    shape, factors, first = np.array(call.shape), np.eye(rank), np.zeros(rank)
    shape[plane] = new
    factors[np.ix_(plane, plane)] = turn
    first[plane] = (old - 1) / 2 - turn @ ((new - 1) / 2)
    map = LinearMap(call.shape, tuple(shape.tolist()), factors.tolist(), first.tolist(), [0.0] * rank)
    return call.resample(
        map._replace(images=[axis for axis in range(rank) if axis not in plane]), how, output, memory, progress
    )


def spline_filter(
    input: Any, order: int = 3, output: Any = np.float64, mode: str = "mirror", *, device: str | None = None
) -> Any:
    """The coefficients of the spline of order 2 to 5 through the input, for calls with `prefilter=False`.

    >>> coefficients = spline_filter(np.array([0.0, 1.0, 0.0]))
    >>> coefficients.round(6)
    array([-1.,  2., -1.])
    """
    call = Call(input, device)
    return _filtered(call, range(len(call.shape)), _arguments.checked_order(order, least=2), output, mode)


def spline_filter1d(
    input: Any,
    order: int = 3,
    axis: int = -1,
    output: Any = np.float64,
    mode: str = "mirror",
    *,
    device: str | None = None,
) -> Any:
    """The same along one axis. Orders 0 and 1 copy the input.

    >>> spline_filter1d(np.array([[0.0, 1.0, 0.0], [2.0, 2.0, 2.0]]), axis=1).round(6)
    array([[-1.,  2., -1.],
           [ 2.,  2.,  2.]])
    """
    call = Call(input, device)
    if _arguments.checked_order(order) < 2:
        return _filtered(call, [], order, output, mode)
    rank = len(call.shape)
    if not -rank <= _arguments.integer(axis, "axis") < rank:
        raise np.exceptions.AxisError(axis, rank)
    return _filtered(call, [axis % rank], order, output, mode)


def _filtered(call: Call, axes: Sequence[int], order: int, output: Any, mode: str) -> Any:
    # SciPy's filter knows three boundaries, and takes one of them for each other mode.
    nearest_known = {Address.wrap: Address.wrap, Address.reflect: Address.reflect, Address.clamp: Address.reflect}
    how = Spline(order, nearest_known.get(_arguments.address_of(mode), Address.center_mirror), 0.0, Contents.values)
    worker = worker_for(call.place, call.device)
    result = call.output_array(output, call.shape)
    _sampling.prefilter(call.whole_input(), list(axes), call.place.writable(result, "output"), how, worker)
    return call.place.finish(result)


def _affine_map(input: Shape, output: Shape, matrix: Any, offset: Any) -> LinearMap:
    rank = len(input)
    entries = _arguments.floats(matrix, "matrix")
    shape = entries.shape
    if len(shape) not in (1, 2) or shape[0] == 0:
        raise WrongValue(f"no proper affine matrix provided: matrix has the shape {shape}, and must have 1 or 2 axes")
    rows = entries.tolist()
    if shape in ((rank, rank + 1), (rank + 1, rank + 1)):
        if shape[0] > rank and rows[rank] != [0] * rank + [1]:
            raise WrongValue(f"matrix is homogeneous, so its last row must be {[0] * rank + [1]}, and is {rows[rank]}")
        del rows[rank:]
        first = [row.pop() for row in rows]
    elif shape[0] != rank:
        raise WrongValue(f"affine matrix has wrong number of rows: matrix is {shape}, and the input {input}")
    else:
        first = _arguments.per_axis(offset, rank, "offset")
    if (len(rows[0]) if len(shape) == 2 else rank) != len(output):
        raise WrongValue(f"affine matrix has wrong number of columns: matrix is {shape}, and the output {output}")
    if len(shape) == 2:
        return LinearMap(input, output, rows, first, [0.0] * len(output))
    if 0 in rows:
        return _sampling.diagonal_map(input, output, rows, [0.0] * rank)._replace(first=first)
    # SciPy shifts before it scales, which decides how ties round.
    return _sampling.diagonal_map(input, output, rows, [start / step for start, step in zip(first, rows, strict=True)])


def _plane_of(axes: Any, rank: int) -> list[int]:
    if rank < 2:
        raise WrongValue(f"input array should be at least 2D, and has {rank} axes")
    numbers = _arguments.floats(axes, "axes")
    if numbers.shape != (2,) or not all(number.is_integer() and -rank <= number < rank for number in numbers.tolist()):
        raise WrongValue(f"invalid rotation plane specified: axes is {axes!r}, and must be two of the input's {rank}")
    plane = sorted(int(number) % rank for number in numbers)
    if plane[0] == plane[1]:
        raise WrongValue(f"invalid rotation plane specified: axes is {axes!r}, which names one axis twice")
    return plane


def _cosine_and_sine(degrees: Any) -> tuple[float, float]:
    """Exact at multiples of 90."""
    number = _arguments.floats(degrees, "angle")
    if number.size != 1 or not math.isfinite(number.item()):
        raise WrongValue(f"angle is {degrees!r}, and must be one finite number")
    size = math.fmod(abs(number.item()), 360)
    quarters = int(size + 45) // 90
    cosine, sine = math.cos(math.radians(size - 90 * quarters)), math.sin(math.radians(size - 90 * quarters))
    for _ in range(quarters):
        cosine, sine = -sine, cosine
    return cosine, sine if number.item() >= 0 else -sine
