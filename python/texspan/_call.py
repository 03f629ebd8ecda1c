"""One call of texspan.ndimage: its input, its output, and the way that the work takes."""

from __future__ import annotations

from typing import Any

import numpy as np

from . import _arguments, _bricks, _sampling
from ._errors import WrongType, WrongValue
from ._memory import HOST, Memory, Shape, type_name
from ._places import check_device_name, check_writable, is_plain, is_stored, place_of, worker_for

#: The compiled module samples no longer axis at once.
_LONGEST_AXIS = 10**9


def _is_sliced(array: Any) -> bool:
    """Whether bricks reach it by slices, and not where it lies."""
    return not is_plain(array) if isinstance(array, np.ndarray) else is_stored(array)


class Call:
    def __init__(self, input: Any, device: Any) -> None:
        self.place = place_of(input, "input")
        self.input = input
        self.device = device
        self.found = None if _is_sliced(input) else self.place.readable(input, "input")
        self.shape = self.found.shape if self.found else _arguments.checked_shape(input.shape, "the input's shape")
        self.type = self.found.type if self.found else type_name(input.dtype, "input")

    def whole_input(self) -> Memory:
        return self.found or self.place.readable(self.input, "input")

    def output_array(self, output: Any, shape: Shape) -> Any:
        if output is None:
            return self.place.empty(shape, self.type)
        if _arguments.is_dtype(output):
            return self.place.empty(shape, _arguments.new_dtype(output, self.type))
        if not hasattr(output, "shape") or not hasattr(output, "dtype"):
            raise WrongType(f"output is a {type(output).__name__}, and must be an array or a dtype")
        _arguments.check_output_shape(tuple(output.shape), shape)
        _arguments.check_output_type(type_name(output.dtype, "output"), self.type)
        return output

    def resample(self, map: _sampling.LinearMap, how: _sampling.Spline, output: Any, memory: Any, progress: Any) -> Any:
        _arguments.check_ranks(self.shape, map.output_shape)
        if 0 in self.shape and 0 not in map.output_shape:
            raise WrongValue(f"the input is empty: its shape is {self.shape}, and the output's {map.output_shape}")
        if progress is not None and not callable(progress):
            raise WrongType(f"progress is {progress!r}, and must be a function of one number")
        cap = None if memory is None else _bricks.parse_memory(memory)
        if not self.found and type(self.input).__module__.startswith("dask.") and _arguments.is_dtype(output):
            return self._lazily(map, how, output, cap, progress)

        worker = worker_for(self.place, self.device)
        result = self.output_array(output, map.output_shape)
        is_whole = cap is None and progress is None and worker is self.place and max(self.shape) <= _LONGEST_AXIS
        if (
            is_whole
            and (self.found or isinstance(self.input, np.ndarray))
            and (output is None or not is_stored(output))
        ):
            written = self.place.writable(result, "output")
            shifts, origin = (0,) * len(self.shape), (0,) * len(written.shape)
            _sampling.resample(map, how, self.whole_input(), shifts, written, origin, worker)
            return self.place.finish(result)

        source = self.found or self.input
        if isinstance(result, np.ndarray):
            check_writable(result, "output")
        target = result if _is_sliced(result) and self.place.device == HOST else self.place.writable(result, "output")
        if result is self.input or _share_memory(self.input, source, result, target):
            if cap is not None or not self.found:
                raise WrongValue("output overlaps the input, which later bricks still read: write to another array")
            source = self.place.copy_of(self.found)
        output_type = target.type if isinstance(target, Memory) else type_name(target.dtype, "output")
        everything = tuple(slice(0, length) for length in map.output_shape)
        _bricks.Job(map, how, self.type, output_type, cap).run(source, target, everything, worker, progress)
        return self.place.finish(result)

    def _lazily(
        self, map: _sampling.LinearMap, how: _sampling.Spline, output: Any, cap: int | None, progress: Any
    ) -> Any:
        from . import _dask

        if progress is not None:
            raise WrongValue("progress cannot follow a lazy result: use Dask's own progress bar")
        dtype = np.dtype(_arguments.new_dtype(output, self.type))
        job = _bricks.Job(map, how, self.type, dtype.name, cap)
        return _dask.resampled(self.input, job, dtype, self.device and check_device_name(self.device))


def _share_memory(input: Any, source: Any, output: Any, target: Any) -> bool:
    if isinstance(source, Memory) and isinstance(target, Memory):
        return source.may_overlap(target)
    if isinstance(input, np.ndarray) and isinstance(output, np.ndarray):
        return bool(np.may_share_memory(input, output))
    # Two handles of one h5py dataset are equal, and so are two of one zarr array's path.
    names = ("store_path", "id")
    return any(hasattr(input, name) and getattr(input, name) == getattr(output, name, None) for name in names)
