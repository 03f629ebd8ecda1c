"""A lazy resampling: each block of the output is a task that depends on the input's blocks under its window."""

from __future__ import annotations

import bisect
import functools
import itertools
import math
from collections.abc import Sequence
from typing import Any

import dask.array.core
import numpy as np
from dask.base import tokenize
from dask.highlevelgraph import HighLevelGraph

from ._bricks import Box, Job, relative, shape_of
from ._errors import WrongValue
from ._places import Place, worker_for

_MOST_BLOCKS = 10**7


class _Blocks:
    """Some blocks of an array, sliced as the whole would be."""

    def __init__(self, boxes: Sequence[Box], blocks: Sequence[Any], type: str) -> None:
        self.parts = list(zip(boxes, blocks, strict=True))
        self.type = type

    def __getitem__(self, wanted: Box) -> Any:
        result = np.empty(shape_of(wanted), self.type)
        for box, block in self.parts:
            common = [slice(max(a.start, b.start), min(a.stop, b.stop)) for a, b in zip(box, wanted, strict=True)]
            if all(span.start < span.stop for span in common):
                result[relative(common, wanted)] = block[relative(common, box)]
        return result


def _edges(chunks: Sequence[Sequence[int]]) -> list[list[int]]:
    return [[0, *itertools.accumulate(lengths)] for lengths in chunks]


def _box_of(index: Sequence[int], edges: Sequence[Sequence[int]]) -> Box:
    return tuple(slice(axis[k], axis[k + 1]) for k, axis in zip(index, edges, strict=True))


def _blocks_under(ranges: Sequence[tuple[int, int]], edges: Sequence[int]) -> list[int]:
    spans = (range(bisect.bisect_right(edges, start) - 1, bisect.bisect_left(edges, stop)) for start, stop in ranges)
    return sorted(set(itertools.chain(*spans)))


def _compute(job: Job, device: str | None, dtype: Any, region: Box, boxes: Sequence[Box], *blocks: Any) -> Any:
    place = Place()
    result = np.empty(shape_of(region), dtype)
    job.run(_Blocks(boxes, blocks, job.input_type), place.writable(result, "output"), region, worker_for(place, device))
    return place.finish(result)


def resampled(input: Any, job: Job, dtype: Any, device: str | None) -> Any:
    """The output has the input's size of block, where it has its rank."""
    shape = job.map.output_shape
    sizes = tuple(max(length, 1) for length in input.chunksize) if input.ndim == len(shape) else "auto"
    count = math.prod(shape) // (2**24 if isinstance(sizes, str) else math.prod(sizes))
    if count > _MOST_BLOCKS:
        raise WrongValue(
            f"an output of {shape} has about {count} blocks, and the most is {_MOST_BLOCKS}: use larger chunks"
        )
    untyped: Any = dask.array.core
    chunks = untyped.normalize_chunks(sizes, shape, dtype=dtype)
    input_edges, output_edges = _edges(input.chunks), _edges(chunks)
    name = f"texspan-{tokenize(input, repr(job), dtype, device)}"
    plan = job.plan()
    tasks: dict[Any, Any] = {}
    for index in np.ndindex(*map(len, chunks)):
        region = _box_of(index, output_edges)
        ranges, _ = plan.window([span.start for span in region], shape_of(region))
        # A brick's window lies within its block's, but for the few voxels that stand in where the brick is all fill.
        needed = list(itertools.product(*map(_blocks_under, ranges, input_edges)))
        boxes = [_box_of(block, input_edges) for block in needed]
        work = functools.partial(_compute, job, device, dtype, region, boxes)
        tasks[name, *index] = (work, *((input.name, *block) for block in needed))
    graph = HighLevelGraph.from_collections(name, tasks, dependencies=[input])
    return untyped.Array(graph, name, chunks, meta=np.empty((0,) * len(shape), dtype))
