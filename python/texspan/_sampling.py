"""Calls into the compiled module, for memory that may be complex, or on another device than the work."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from . import _core
from ._errors import WrongValue
from ._memory import COMPLEX_PARTS, Memory, Shape
from ._places import Place


class Spline(NamedTuple):
    order: int
    mode: _core.Address
    fill: complex
    input: _core.Contents


class LinearMap(NamedTuple):
    """Input coordinate i is first[i] + sum((output index j + before[j]) * factors[i][j]) + last."""

    input_shape: Shape
    output_shape: Shape
    factors: Sequence[Sequence[float]]
    first: Sequence[float]
    before: Sequence[float]
    last: float = 0.0
    #: Unchanged axes that count separate images, which no filter may blend.
    images: Sequence[int] = ()


def diagonal_map(input: Shape, output: Shape, steps: Sequence[float], before: Sequence[float]) -> LinearMap:
    rank = len(steps)
    factors = [[0.0] * axis + [step] + [0.0] * (rank - 1 - axis) for axis, step in enumerate(steps)]
    return LinearMap(input, output, factors, [0.0] * rank, before)


def run_real(
    call: Callable[[Memory, Memory, Spline], None], input: Memory, output: Memory, how: Spline, place: Place
) -> None:
    """Makes the call with real numbers that lie on the place's device."""
    input = place.near(input)
    written = output if output.device == place.device else place.scratch(output.type, output.shape)
    if input.type in COMPLEX_PARTS:
        fills = how.fill.real, how.fill.imag
        for source, destination, fill in zip(input.real_parts(), written.real_parts(), fills, strict=True):
            call(source, destination, how._replace(fill=fill))
    else:
        call(input, written, how)
    if written is not output:
        place.copy(written, output)


def resampling(map: LinearMap, how: Spline, input_type: str, output_type: str) -> _core.Resampling:
    types = COMPLEX_PARTS.get(input_type, input_type), COMPLEX_PARTS.get(output_type, output_type)
    return _core.Resampling(map, how, *types)


def resample(
    map: LinearMap, how: Spline, window: Memory, shifts: Sequence[int], box: Memory, origin: Sequence[int], place: Place
) -> None:
    """Writes the box of the output that starts at `origin`, from a window of the input that has these shifts."""
    if window.device == box.device == place.device and window.type not in COMPLEX_PARTS:
        _core.Resampling(map, how, window.type, box.type).run(window, shifts, box, origin, place)
        return

    def call(source: Memory, destination: Memory, spline: Spline) -> None:
        _core.Resampling(map, spline, source.type, destination.type).run(source, shifts, destination, origin, place)

    run_real(call, window, box, how, place)


def sample_points(
    input: Memory, points: Memory, output: Memory, how: Spline, place: Place, direction: Memory | None = None
) -> None:
    """The first axis of `points` holds coordinates on the input's last axes, and its others are the output's last."""
    if 0 in input.shape and 0 not in output.shape:
        raise WrongValue(f"the input is empty: its shape is {input.shape}, and the output's {output.shape}")
    if len(points.shape) <= 4:
        near = place.near(points)
        run_real(
            lambda a, b, c: _core.sample_points(a, near, b, c, place, direction=direction), input, output, how, place
        )
        return
    flat = (math.prod(points.shape[1:-2]), *points.shape[-2:])
    batch = output.shape[: len(input.shape) - points.shape[0]]
    written = place.scratch(output.type, output.shape)
    flat_points = Memory.dense(place.copy_of(points).address, points.type, (points.shape[0], *flat), place.device)
    flat_output = Memory.dense(written.address, output.type, batch + flat, place.device)
    sample_points(input, flat_points, flat_output, how, place, direction)
    place.copy(written, output)


def prefilter(input: Memory, axes: Sequence[int], output: Memory, how: Spline, place: Place) -> None:
    run_real(lambda a, b, c: _core.prefilter(a, axes, b, c, place), input, output, how, place)
