from __future__ import annotations

import math
import threading
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _arguments, _core, _sampling
from ._errors import WrongType, WrongValue
from ._memory import COMPLEX_PARTS, HOST, Memory, Shape, device_name
from ._places import Gpu, Place, device_number, place_of

_FILTERS = ("nearest", "linear", "quadratic", "cubic", "quartic", "quintic")
_ADDRESSES = ("clamp", "wrap", "mirror", "border")
_CPP_TYPES = {
    "int8": "signed char",
    "uint8": "unsigned char",
    "int16": "short",
    "uint16": "unsigned short",
    "int32": "int",
    "uint32": "unsigned",
    "float16": "texspan::float16",
    "float32": "float",
}


def _choice(value: Any, choices: Sequence[str], argument: str) -> int:
    if not isinstance(value, str) or value not in choices:
        raise WrongValue(f"{argument} is {value!r}, and must be one of {', '.join(choices)}")
    return choices.index(value)


class Texture:
    """A copy of an array of one to three axes, made ready once to be sampled many times.

    >>> import numpy as np
    >>> field = Texture(np.array([[0, 1, 2], [10, 11, 12]], np.float32))
    >>> field.sample(np.array([[0.5, 1.5]]))
    array([6.5], dtype=float32)
    >>> field.gradient(np.array([[0.5, 1.5]]))
    array([[10.,  1.]], dtype=float32)

    filter
        'nearest', 'linear', or the spline through the values: 'quadratic', 'cubic', 'quartic' or 'quintic'.
    address
        What lies outside a b c: 'clamp' (a a | a b c), 'wrap' (b c | a b c), 'mirror' (b a | a b c) or 'border'.
    border
        The value outside, for that address.
    layered
        The first axis counts layers of one or two axes, which are never blended.
    channels
        The last axis counts channels.
    normalized
        Whether `handle` takes coordinates from 0 to 1. By default only for 'wrap' and 'mirror', where CUDA needs it.
    device
        'cpu', 'cuda' or 'cuda:N'. By default the data's GPU, else a GPU if there is one. All give the same bits.
    """

    def __init__(
        self,
        data: Any,
        *,
        filter: str = "linear",
        address: str = "clamp",
        border: float = 0.0,
        layered: bool = False,
        channels: bool = False,
        normalized: bool | None = None,
        device: str | None = None,
    ) -> None:
        order = _choice(filter, _FILTERS, "filter")
        mode = _core.Address[_ADDRESSES[_choice(address, _ADDRESSES, "address")]]
        fill = _arguments.floats(border, "border")
        if fill.size != 1 or (order > 1 and not math.isfinite(fill.item())):
            raise WrongValue(f"border is {border!r}, and must be one number, which for a spline is finite")
        repeats = address in ("wrap", "mirror")
        if repeats and normalized is not None and not normalized:
            raise WrongValue(f"normalized is False, and CUDA has the address {address!r} only for normalized ones")
        self._how = _sampling.Spline(order, mode, fill.item(), _core.Contents.coefficients)
        self._normalized = repeats if normalized is None else bool(normalized)
        self._layered, self._channels = bool(layered), bool(channels)

        place = place_of(data, "data")
        source = place.readable(data, "data")
        self._axes = len(source.shape) - self._layered - self._channels
        if not 1 <= self._axes <= 3 - self._layered or 0 in source.shape:
            raise WrongValue(
                f"data has the shape {source.shape}, and must have 1 to {3 - self._layered} axes that are not empty, "
                f"besides those of layered={self._layered} and channels={self._channels}"
            )
        if source.type in COMPLEX_PARTS or source.type == "bool":
            raise WrongType(f"data is {source.type}, and must be integers or floats")
        if device is not None:
            number = device_number(device, place.device)
        else:
            number = place.device if place.device != HOST else _core.best_device()
        self._owner = Place() if number == HOST else Gpu(number)
        self._sum_type = _core.working_type(source.type, source.type)
        self._values = self._owner.scratch(source.type, source.shape)
        self._coefficients = self._owner.scratch(self._sum_type, source.shape) if order > 1 else self._values
        self._unit_vectors = self._owner.copy_of(self._owner.readable(np.eye(self._axes), "directions"))
        self._object: _core.TextureObject | None = None
        self._lock = threading.Lock()
        self._write(source, self._values, self._worker(place, "data"))

    @property
    def shape(self) -> Shape:
        return self._values.shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(self._values.type)

    @property
    def device(self) -> str:
        """'cpu' or 'cuda:N'."""
        return device_name(self._owner.device)

    @property
    def normalized(self) -> bool:
        """Whether `handle` takes coordinates from 0 to 1."""
        return self._normalized

    @property
    def handle(self) -> np.uint64:
        """The cudaTextureObject_t, as an argument for a kernel. It is valid while the texture lives.

        The kernel follows CUDA's rules: x is the last axis, and texel i has its center at i + 0.5. A filter other than
        'nearest' is read as floats, by the hardware's linear filter. A spline's texels are its coefficients.
        """
        return np.uint64(self._texture_object().handle)

    @property
    def sampler(self) -> np.ndarray[Any, Any]:
        """A kernel's argument of the type `sampler_type`, whose sample() and gradient() have this texture's filter.

        It is valid while the texture lives. Its coordinates count texels, x first, with centers at halves.
        """
        bits = self._texture_object().sampler
        return np.frombuffer(bits, [("bytes", np.uint8, len(bits))])

    @property
    def sampler_type(self) -> str:
        """The C++ type of `sampler`, from <texspan/texspan.hpp>.

        >>> Texture(np.zeros((2, 3), np.float32)).sampler_type  # doctest: +ELLIPSIS
        'texspan::interpolator<float, texspan::array_shape::array2d, ...>'
        """
        channel, channels = self._texel()
        texel = _CPP_TYPES[channel] if channels == 1 else f"texspan::vec<{_CPP_TYPES[channel]}, {channels}>"
        shape = f"{'layered' if self._layered else 'array'}{self._axes}d"
        return (
            f"texspan::interpolator<{texel}, texspan::array_shape::{shape}, texspan::read_mode::element, "
            f"texspan::filter_mode::{_FILTERS[self._how.order]}, texspan::precision_mode::exact>"
        )

    def sample(self, points: Any, layer: int | None = None) -> Any:
        """The values at `points[..., axis]`, in the array's order of axes, with centers at whole numbers.

        The result is of the points' kind. Channels are its last axis. A layered texture gives one `layer`, or else all,
        as the first axis.

        >>> rows = Texture(np.array([[0, 2], [10, 30]], np.float32), layered=True)
        >>> rows.sample([[0.5]]), rows.sample([[0.5]], layer=1)
        (array([[ 1.],
               [20.]], dtype=float32), array([20.], dtype=float32))
        """
        return self._read(points, layer, slopes=False)

    def gradient(self, points: Any, layer: int | None = None) -> Any:
        """The derivatives of `sample` by each coordinate, as one more last axis."""
        return self._read(points, layer, slopes=True)

    def update(self, data: Any, origin: Sequence[int] | None = None) -> None:
        """Takes new values of the same dtype: all, or a box that starts at the index `origin`. `handle` stays valid.

        >>> line = Texture(np.zeros(4, np.float32))
        >>> line.update(np.ones(2, np.float32), origin=[1])
        >>> line.numpy()
        array([0., 1., 1., 0.], dtype=float32)
        """
        place = place_of(data, "data")
        source = place.readable(data, "data")
        if source.type != self._values.type:
            raise WrongType(f"data is {source.type}, and the texture {self._values.type}")
        if origin is None and source.shape != self.shape:
            raise WrongValue(f"data has the shape {source.shape}, and the texture {self.shape}: give a part an origin")
        start = (0,) * len(self.shape) if origin is None else _arguments.checked_shape(origin, "origin")
        box = [slice(first, first + length) for first, length in zip(start, source.shape, strict=False)]
        has_rank = len(start) == len(source.shape) == len(self.shape)
        if not has_rank or any(span.stop > length for span, length in zip(box, self.shape, strict=True)):
            raise WrongValue(f"data of the shape {source.shape} at the origin {start} does not lie in {self.shape}")
        self._write(source, self._values.part(box), self._worker(place, "data"))

    def numpy(self) -> np.ndarray[Any, Any]:
        """A copy of the values."""
        result = np.empty(self.shape, self.dtype)
        self._owner.copy(self._values, Place().writable(result, "result"))
        return result

    def __repr__(self) -> str:
        return f"<texspan.Texture {self.shape} {self._values.type}, {_FILTERS[self._how.order]}, on {self.device}>"

    def __reduce__(self) -> Any:
        raise TypeError("a Texture cannot be pickled or copied: send its numpy(), and make another")

    def _texel(self) -> tuple[str, int]:
        """The type and the number of channels that the texture unit reads."""
        stored = self._coefficients.type
        channel = self._sum_type if self._how.order > 0 and "int" in stored else stored
        channels = self.shape[-1] if self._channels else 1
        if channel not in _CPP_TYPES or channels not in (1, 2, 4):
            raise WrongType(
                f"the texture has {channels} channels of {self._values.type}. A kernel needs 1, 2 or 4, of float32, "
                "float16, or integers of 8 or 16 bits; with the filter 'nearest', also of 32"
            )
        return channel, channels

    def _texture_object(self) -> _core.TextureObject:
        """A second copy of the texels, in the GPU's own layout, is made only for a kernel."""
        if self._owner.device == HOST:
            raise WrongValue("this texture is on the cpu, and only one on a GPU can be passed to a kernel")
        with self._lock:
            if self._object is None:
                shape = self.shape[:-1] if self._channels else self.shape
                made = _core.TextureObject(
                    self._owner.device, shape, self._layered, *self._texel(), self._how, self._normalized
                )
                made.load(self._coefficients, self._owner)
                self._object = made
            return self._object

    def _worker(self, place: Place, argument: str) -> Place:
        if place.device not in (HOST, self._owner.device):
            raise WrongValue(f"{argument} is on {device_name(place.device)}, and the texture on {self.device}")
        return place if place.device == self._owner.device else self._owner.sibling()

    def _by_plane(self, memory: Memory) -> Memory:
        return memory.last_axis_at(int(self._layered)) if self._channels else memory

    def _write(self, source: Memory, destination: Memory, worker: Place) -> None:
        with self._lock:
            worker.copy(source, destination)
            if self._coefficients is not self._values:
                axes = list(range(len(self.shape) - self._axes, len(self.shape)))
                values, coefficients = self._by_plane(self._values), self._by_plane(self._coefficients)
                _sampling.prefilter(values, axes, coefficients, self._how, worker)
            if self._object is not None:
                self._object.load(self._coefficients, worker)
            _core.synchronize(worker)

    def _read(self, points: Any, layer: int | None, slopes: bool) -> Any:
        place = place_of(points, "points")
        worker = self._worker(place, "points")
        at = place.readable(points, "points")
        if at.shape[-1:] != (self._axes,) or at.type in COMPLEX_PARTS:
            raise WrongValue(f"points is {at.shape} of {at.type}, and its last axis must be {self._axes} real numbers")
        planes = self._by_plane(self._coefficients)
        if layer is not None:
            layers = self.shape[0] if self._layered else 0
            if not 0 <= _arguments.integer(layer, "layer") < layers:
                raise WrongValue(f"layer is {layer}, and the texture has {layers} layers")
            planes = planes.at(int(layer))
        before = self.shape[:1] if self._layered and layer is None else ()
        after = (self.shape[-1:] if self._channels else ()) + ((self._axes,) if slopes else ())
        type = self._values.type if self._how.order == 0 and not slopes else self._sum_type
        result = place.empty(before + at.shape[:-1] + after, type)
        written = place.writable(result, "result")
        at = worker.near(at).last_axis_at(0)
        for axis in range(self._axes if slopes else 1):
            part = written.last_axis_at(0).at(axis) if slopes else written
            part = part.last_axis_at(len(before)) if self._channels else part
            _sampling.sample_points(
                planes, at, part, self._how, worker, self._unit_vectors.at(axis) if slopes else None
            )
        return place.finish(result)
