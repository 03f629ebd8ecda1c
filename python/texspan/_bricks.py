"""Resampling a box of the output at a time, with only the window of the input that it needs in memory."""

from __future__ import annotations

import itertools
import math
import os
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from . import _core, _sampling
from ._errors import WrongValue
from ._memory import COMPLEX_PARTS, HOST, Memory, Shape, size_of
from ._places import Place

DEFAULT_MEMORY = 2 << 30
#: zarr codes up to ten chunks at once, in a pool of threads. The heap of each thread keeps the most that it has held.
_CHUNKS_AT_ONCE = 10
_CODING_THREADS = min(32, (os.cpu_count() or 1) + 4)

Box = tuple[slice, ...]


def parse_memory(memory: Any) -> int:
    found = re.fullmatch(r"([0-9]{1,20}(?:\.[0-9]*)?) ?(?:([KMGT])I?)?B?", str(memory).upper())
    if not found:
        raise WrongValue(f"memory is {memory!r}, and must be a number of bytes, or a size such as '512M' or '2G'")
    return int(float(found[1]) * 1024 ** " KMGT".index(found[2] or " "))


def chunks_of(array: Any) -> Shape | None:
    """The boxes that a stored array writes whole."""
    chunks = getattr(array, "shards", None) or getattr(array, "chunks", None)
    return tuple(int(np.max(lengths)) or 1 for lengths in chunks) if isinstance(chunks, tuple) else None


def shape_of(box: Box) -> Shape:
    return tuple(span.stop - span.start for span in box)


def _tiles(region: Box, shape: Shape) -> Iterator[Box]:
    spans = [
        [slice(start, min(start + step, span.stop)) for start in range(span.start, span.stop, step)]
        for span, step in zip(region, shape, strict=True)
    ]
    return itertools.product(*spans)


def relative(part: Sequence[slice], whole: Box) -> Box:
    return tuple(slice(a.start - b.start, a.stop - b.start) for a, b in zip(part, whole, strict=True))


def _coding_memory(array: Any, type: str) -> int:
    """What a stored array's library takes for each chunk that it is asked for at once, coded and decoded."""
    return 2 * _CODING_THREADS * size_of(type, chunks_of(array) or [0])


def _pieces(array: Any, type: str, box: Box, allowance: int) -> Iterator[Box]:
    """The box, or if its chunks would take too much memory at once, runs of few enough chunks."""
    chunks = chunks_of(array)
    if chunks is None or _CHUNKS_AT_ONCE * _coding_memory(array, type) <= allowance:
        yield box
        return
    run = (*chunks[:-1], chunks[-1] * max(allowance // _coding_memory(array, type), 1))
    aligned = tuple(slice(span.start - span.start % step, span.stop) for span, step in zip(box, chunks, strict=True))
    for tile in _tiles(aligned, run):
        yield tuple(slice(max(a.start, b.start), a.stop) for a, b in zip(tile, box, strict=True))


class Job(NamedTuple):
    """It can be pickled. Its input and output are Memory, or anything that can be sliced."""

    map: _sampling.LinearMap
    how: _sampling.Spline
    input_type: str
    output_type: str
    memory: int | None

    def plan(self) -> _core.Resampling:
        return _sampling.resampling(self.map, self.how._replace(fill=self.how.fill.real), *self.types())

    def types(self) -> tuple[str, str]:
        return self.input_type, self.output_type

    def run(
        self, input: Any, output: Any, region: Box, place: Place, progress: Callable[[float], object] | None = None
    ) -> None:
        """`output` holds only `region`."""
        plan = self.plan()
        total = math.prod(shape_of(region))
        done = 0
        for box in _tiles(region, self._brick_shape(plan, input, output, shape_of(region), place)) if total else ():
            self._run_brick(plan, input, output, box, relative(box, region), place.sibling())
            done += math.prod(shape_of(box))
            if progress is not None:
                progress(done / total)

    def _run_brick(self, plan: _core.Resampling, input: Any, output: Any, box: Box, local: Box, place: Place) -> None:
        origin = [span.start for span in box]
        ranges, shifts = plan.window(origin, shape_of(box))
        window = self._read(input, ranges, place)
        if isinstance(output, Memory):
            _sampling.resample(self.map, self.how, window, shifts, output.part(local), origin, place)
            return
        brick = np.empty(shape_of(box), self.output_type)
        _sampling.resample(self.map, self.how, window, shifts, place.readable(brick, "output"), origin, place)
        place.held.clear()
        for piece in _pieces(output, self.output_type, local, self._coding_allowance()):
            output[piece] = brick[relative(piece, local)]

    def _read(self, input: Any, ranges: Sequence[Sequence[tuple[int, int]]], place: Place) -> Memory:
        def piece(box: Box, holder: Place) -> Memory:
            if isinstance(input, Memory):
                return input.part(box)
            found = holder.readable(np.asarray(input[box]), "input")
            if (found.shape, found.type) != (shape_of(box), self.input_type):
                raise WrongValue(f"input gave {found.shape} of {found.type} for {shape_of(box)} of {self.input_type}")
            return found

        shape = tuple(sum(stop - start for start, stop in axis) for axis in ranges)
        parts = [
            part
            for spans in itertools.product(*ranges)
            for part in _pieces(input, self.input_type, tuple(slice(*s) for s in spans), self._coding_allowance())
        ]
        if len(parts) == 1:
            return piece(parts[0], place)
        window = place.scratch(self.input_type, shape)
        for part in parts:
            # An axis' first range starts the window, and its last ends it.
            starts = [
                axis[0][0] if span.start < axis[0][1] else axis[-1][1] - length
                for span, axis, length in zip(part, ranges, shape, strict=True)
            ]
            holder = Place()
            place.copy(piece(part, holder), window.part(relative(part, tuple(slice(s, s) for s in starts))))
        return window

    def _coding_allowance(self) -> int:
        return (DEFAULT_MEMORY if self.memory is None else self.memory) // 2

    def _brick_shape(self, plan: _core.Resampling, input: Any, output: Any, whole: Shape, place: Place) -> Shape:
        """Halves the axis that saves most, in whole chunks of the output while there are several, until it fits."""
        is_stored = not isinstance(input, Memory) or not isinstance(output, Memory)
        cap = DEFAULT_MEMORY if self.memory is None else self.memory
        if place.device != HOST:
            usable = _core.usable_memory(place.device)
            cap = usable if self.memory is None and not is_stored else min(cap, usable)
        in_flight = _CHUNKS_AT_ONCE * max(map(_coding_memory, (input, output), self.types()))
        budget = cap - min(in_flight, cap // 2)

        def cost(shape: Shape) -> int:
            window = Memory.dense(0, self.input_type, plan.largest_window(shape), HOST)
            brick = Memory.dense(0, self.output_type, shape, HOST)
            workspace = plan.workspace(window.real_parts()[0], brick.real_parts()[0], place.device)
            return (
                (1 if isinstance(input, Memory) else 2) * size_of(window.type, window.shape)
                + size_of(brick.type, shape)
                + (2 if window.type in COMPLEX_PARTS else 1) * workspace
            )

        voxel = (1,) * len(whole)
        shape = whole
        unit = chunks_of(output) or voxel
        while cost(shape) > budget:
            halves = [
                (*shape[:axis], -(-length // (2 * step)) * step, *shape[axis + 1 :])
                for axis, (length, step) in enumerate(zip(shape, unit, strict=True))
                if length > step
            ]
            if not halves and unit == voxel:
                least = cost(shape) + min(in_flight, cost(shape))
                raise WrongValue(f"memory is {cap} bytes, and the smallest brick needs {least}")
            shape, unit = (min(halves, key=cost), unit) if halves else (shape, voxel)
        return shape
