"""What the compiled module is told of an array, whichever library holds it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from . import _core
from ._errors import WrongType

HOST = -1
Shape = tuple[int, ...]

#: For each type, DLPack's code and the size in bytes.
TYPES = {
    **{f"int{8 * size}": (0, size) for size in (1, 2, 4, 8)},
    **{f"uint{8 * size}": (1, size) for size in (1, 2, 4, 8)},
    **{f"float{8 * size}": (2, size) for size in (2, 4, 8)},
    "bfloat16": (4, 2),
    "complex64": (5, 8),
    "complex128": (5, 16),
    "bool": (6, 1),
}
COMPLEX_PARTS = {"complex64": "float32", "complex128": "float64"}

_names: dict[Any, str] = {}


def type_name(dtype: Any, argument: str) -> str:
    """The key in TYPES of a NumPy or PyTorch dtype."""
    name = _names.get(dtype)
    if name is None:
        name = getattr(dtype, "name", None) or str(dtype).removeprefix("torch.")
        if name not in TYPES:
            raise WrongType(f"data type not supported: {argument} is {dtype}, and must be one of {', '.join(TYPES)}")
        _names[dtype] = name
    return name


def size_of(type: str, shape: Sequence[int]) -> int:
    return TYPES[type][1] * math.prod(shape)


def device_name(device: int) -> str:
    return "cpu" if device == HOST else f"cuda:{device}"


class Memory(NamedTuple):
    """Something else keeps it alive. Strides count bytes, and `device` is HOST or CUDA's number."""

    address: int
    type: str
    shape: Shape
    strides: Shape
    device: int

    @staticmethod
    def dense(address: int, type: str, shape: Sequence[int], device: int) -> Memory:
        strides = tuple(size_of(type, shape[axis + 1 :]) for axis in range(len(shape)))
        return Memory(address, type, tuple(shape), strides, device)

    def part(self, box: Sequence[slice]) -> Memory:
        offset = sum(span.start * stride for span, stride in zip(box, self.strides, strict=True))
        return self._replace(address=self.address + offset, shape=tuple(span.stop - span.start for span in box))

    def at(self, index: int) -> Memory:
        """One index of the first axis."""
        return Memory(self.address + index * self.strides[0], self.type, self.shape[1:], self.strides[1:], self.device)

    def last_axis_at(self, position: int) -> Memory:
        def moved(values: Shape) -> Shape:
            return (*values[:position], values[-1], *values[position:-1])

        return self._replace(shape=moved(self.shape), strides=moved(self.strides))

    def transposed(self, axes: Sequence[int]) -> Memory:
        return self._replace(shape=tuple(self.shape[a] for a in axes), strides=tuple(self.strides[a] for a in axes))

    def may_overlap(self, other: Memory) -> bool:
        return _core.may_overlap(self.real_parts()[0], other.real_parts()[0])

    def real_parts(self) -> tuple[Memory, ...]:
        """Itself, or the real and the imaginary part."""
        part = COMPLEX_PARTS.get(self.type)
        if part is None:
            return (self,)
        return self._replace(type=part), self._replace(type=part, address=self.address + TYPES[part][1])
