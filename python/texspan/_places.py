"""Where a call runs: the device, the stream and the allocator of the library that holds its input."""

from __future__ import annotations

import functools
import re
import sys
from typing import Any

import numpy as np

from . import _core
from ._errors import WrongType, WrongValue
from ._memory import HOST, TYPES, Memory, Shape, device_name, size_of, type_name

_DLPACK_HOSTS = (1, 3)
_DLPACK_GPUS = (2, 13)
_LEGACY_DEFAULT_STREAM = 1
_HOST_VALUES = (np.ndarray, list, tuple, float, int)
_parsed_dtype = functools.cache(np.dtype)


def is_plain(array: np.ndarray[Any, Any]) -> bool:
    """Whether the compiled module can read it as it lies."""
    return array.dtype.isnative and array.flags.aligned


def is_stored(array: Any) -> bool:
    """Whether it lies elsewhere than in memory, and is reached by slices, as zarr's and h5py's arrays are."""
    return (
        hasattr(array, "shape")
        and not hasattr(array, "__dlpack__")
        and not isinstance(array, np.generic | type)
        and hasattr(array, "dtype")
        and hasattr(array, "__getitem__")
    )


class Place:
    """The host, with NumPy's arrays. A place serves one call, and keeps alive all memory that it has described."""

    device = HOST
    stream = 0

    def __init__(self) -> None:
        self.held: list[Any] = []
        self.write_backs: list[tuple[Any, Any]] = []

    def own_memory(self, array: Any, argument: str) -> Memory | None:
        """None for an array of another library."""
        return None

    def empty(self, shape: Shape, dtype: Any) -> Any:
        """`dtype` is NumPy's, or a type's name."""
        return np.empty(shape, dtype)

    def allocate(self, size: int) -> int:
        self.held.append(block := np.empty(size, np.uint8))
        return block.ctypes.data

    def finish(self, result: Any) -> Any:
        """What the caller gets for an output that has been written."""
        for output, written in self.write_backs:
            output[...] = written
        return result

    def sibling(self) -> Place:
        """The same place, holding nothing."""
        other = object.__new__(type(self))
        other.__dict__.update(self.__dict__, held=[], write_backs=[])
        return other

    def scratch(self, type: str, shape: Shape) -> Memory:
        return Memory.dense(self.allocate(size_of(type, shape)), type, shape, self.device)

    def readable(self, array: Any, argument: str) -> Memory:
        """Any array that is on this device or on the host, where it lies."""
        memory = self.own_memory(array, argument)
        if memory is None:
            is_foreign = not isinstance(array, np.ndarray) and hasattr(array, "__dlpack__")
            memory = self._dlpack_memory(array, argument) if is_foreign else self._numpy_memory(array, argument)
        if memory.device != self.device and memory.device != HOST:
            raise self._elsewhere(argument, memory.device)
        return memory

    def writable(self, array: Any, argument: str) -> Memory:
        memory = self.own_memory(array, argument)
        if memory is not None:
            if memory.device != self.device:
                raise self._elsewhere(argument, memory.device)
            return memory
        if self.device != HOST or not (isinstance(array, np.ndarray) or is_stored(array)):
            kind = f"{type(array).__module__}.{type(array).__name__}"
            raise WrongType(f"{argument} is a {kind}, and must be a dtype, or an array of the input's library")
        if isinstance(array, np.ndarray):
            check_writable(array, argument)
            if is_plain(array):
                return self._numpy_memory(array, argument)
        written = np.empty(array.shape, type_name(array.dtype, argument))
        self.write_backs.append((array, written))
        return self._numpy_memory(written, argument)

    def copy(self, source: Memory, destination: Memory) -> None:
        for pair in zip(source.real_parts(), destination.real_parts(), strict=True):
            _core.copy(*pair, self)
        if source.device != destination.device:
            _core.synchronize(self)  # a copy of pinned memory is only queued

    def copy_of(self, memory: Memory) -> Memory:
        self.copy(memory, result := self.scratch(memory.type, memory.shape))
        return result

    def near(self, memory: Memory) -> Memory:
        """The memory if it is on this device, and else a copy there."""
        return memory if memory.device == self.device else self.copy_of(memory)

    def _elsewhere(self, argument: str, device: int) -> WrongValue:
        return WrongValue(f"{argument} is on {device_name(device)}, and the call runs on {device_name(self.device)}")

    def _numpy_memory(self, array: Any, argument: str) -> Memory:
        array = np.asarray(array)
        name = type_name(array.dtype, argument)
        self.held.append(array := array if is_plain(array) else array.astype(name))
        return Memory(array.ctypes.data, name, array.shape, array.strides, HOST)

    def _dlpack_memory(self, array: Any, argument: str) -> Memory:
        device = dlpack_device(array, argument)
        if device != HOST and device != self.device:
            raise self._elsewhere(argument, device)
        stream = None if device == HOST else self.stream or _LEGACY_DEFAULT_STREAM
        self.held.append(capsule := array.__dlpack__(stream=stream))
        address, code, bits, shape, strides = _core.read_dlpack(capsule)
        name = next((name for name, kind in TYPES.items() if kind == (code, bits / 8)), None)
        if name is None:
            raise WrongType(f"data type not supported: {argument} has DLPack's type {code}, of {bits} bits")
        memory = Memory.dense(address, name, shape, device)
        return memory._replace(strides=tuple(stride * bits // 8 for stride in strides)) if strides else memory


class Gpu(Place):
    """A GPU, with texspan's own memory and the default stream."""

    def __init__(self, device: int) -> None:
        super().__init__()
        self.device = device

    def allocate(self, size: int) -> int:
        self.held.append(block := _core.Buffer(self.device, size))
        return block.address


class CuPy(Place):
    def __init__(self, array: Any) -> None:
        super().__init__()
        self.cupy = sys.modules["cupy"]
        self.device = array.data.device_id
        self.stream = self.cupy.cuda.get_current_stream(self.device).ptr

    def own_memory(self, array: Any, argument: str) -> Memory | None:
        if not isinstance(array, self.cupy.ndarray):
            return None
        data = array.data
        return Memory(data.ptr, type_name(array.dtype, argument), array.shape, array.strides, data.device_id)

    def empty(self, shape: Shape, dtype: Any) -> Any:
        dtype = _parsed_dtype(dtype)
        if self.cupy.cuda.runtime.getDevice() == self.device:
            return self.cupy.ndarray(shape, dtype)
        with self.cupy.cuda.Device(self.device):
            return self.cupy.ndarray(shape, dtype)

    def allocate(self, size: int) -> int:
        self.held.append(block := self.empty((size,), np.uint8))
        return int(block.data.ptr)


class Torch(Place):
    def __init__(self, tensor: Any) -> None:
        super().__init__()
        self.torch = sys.modules["torch"]
        self.owner = tensor.device
        if tensor.is_cuda:
            self.device = self.owner.index
            self.stream = self.torch._C._cuda_getCurrentRawStream(self.device)

    def own_memory(self, array: Any, argument: str) -> Memory | None:
        if not isinstance(array, self.torch.Tensor):
            return None
        if array.device.type not in ("cpu", "cuda") or array.layout != self.torch.strided or array.is_nested:
            raise WrongValue(f"{argument} is {array.layout} on {array.device}, and must be dense, on cpu or cuda")
        if array.requires_grad and self.torch.is_grad_enabled():
            raise WrongValue(f"{argument} requires a gradient, which this call would lose: pass {argument}.detach()")
        name = type_name(array.dtype, argument)
        self.held.append(array := array.resolve_conj().resolve_neg())
        if array.data_ptr() == 0 and array.numel() > 0:
            raise WrongValue(f"{argument} is a {type(array).__name__} with no memory")
        strides = tuple(stride * TYPES[name][1] for stride in array.stride())
        return Memory(
            array.data_ptr(), name, tuple(array.shape), strides, array.device.index if array.is_cuda else HOST
        )

    def writable(self, array: Any, argument: str) -> Memory:
        if isinstance(array, self.torch.Tensor):
            if array.is_conj() or array.is_neg():
                raise WrongValue(f"{argument} is a lazily conjugated or negated view, and cannot be written")
            if not array.is_inference():
                self.torch.autograd.graph.increment_version(array)
        return super().writable(array, argument)

    def empty(self, shape: Shape, dtype: Any) -> Any:
        name = dtype if isinstance(dtype, str) else dtype.name
        return self.torch.empty(shape, dtype=getattr(self.torch, name), device=self.owner)

    def allocate(self, size: int) -> int:
        self.held.append(block := self.torch.empty(size, dtype=self.torch.uint8, device=self.owner))
        return int(block.data_ptr())


class ForeignHost(Place):
    """For another DLPack library. Results go back through its namespace, or stay NumPy's if it has none."""

    def __init__(self, array: Any) -> None:
        super().__init__()
        self.example = array
        self.made: Any = None

    def empty(self, shape: Shape, dtype: Any) -> Any:
        self.made = super().empty(shape, dtype)
        return self.made

    def finish(self, result: Any) -> Any:
        return _in_library_of(self.example, result) if result is self.made else super().finish(result)


class _GpuResult:
    def __init__(self, device: int, shape: Shape, type: str) -> None:
        self.shape = shape
        self.buffer = _core.Buffer(device, size_of(type, shape))
        self.memory = Memory.dense(self.buffer.address, type, shape, device)


class ForeignGpu(Gpu):
    """For another DLPack library, whose stream is unknown: results are complete before they are handed over."""

    def __init__(self, array: Any, device: int) -> None:
        super().__init__(device)
        self.example = array
        _core.synchronize(self)

    def own_memory(self, array: Any, argument: str) -> Memory | None:
        return array.memory if isinstance(array, _GpuResult) else None

    def empty(self, shape: Shape, dtype: Any) -> Any:
        return _GpuResult(self.device, shape, dtype if isinstance(dtype, str) else dtype.name)

    def finish(self, result: Any) -> Any:
        _core.synchronize(self)
        code, size = TYPES[result.memory.type]
        return _in_library_of(self.example, _core.export_dlpack(result.buffer, result.shape, code, 8 * size))


def _in_library_of(example: Any, array: Any) -> Any:
    return example.__array_namespace__().from_dlpack(array) if hasattr(example, "__array_namespace__") else array


def check_writable(array: np.ndarray[Any, Any], argument: str) -> None:
    if not array.flags.writeable:
        raise WrongValue(f"{argument} is read-only")


def dlpack_device(array: Any, argument: str) -> int:
    kind, number = array.__dlpack_device__()
    if kind not in _DLPACK_HOSTS + _DLPACK_GPUS:
        raise WrongValue(f"{argument} is on DLPack's device type {int(kind)}, and must be on the host or a CUDA GPU")
    return HOST if kind in _DLPACK_HOSTS else int(number)


def is_tensor(array: Any) -> bool:
    return "torch" in sys.modules and isinstance(array, sys.modules["torch"].Tensor)


def place_of(array: Any, argument: str) -> Place:
    if isinstance(array, np.ndarray):
        return Place()
    if (cupy := sys.modules.get("cupy")) and isinstance(array, cupy.ndarray):
        return CuPy(array)
    if is_tensor(array):
        return Torch(array)
    if not hasattr(array, "__dlpack__"):
        return Place()
    device = dlpack_device(array, argument)
    return ForeignHost(array) if device == HOST else ForeignGpu(array, device)


def check_device_name(device: Any) -> str:
    if not re.fullmatch(r"cpu|cuda(:[0-9]{1,4})?", str(device)):
        raise WrongValue(f"device is {device!r}, and must be 'cpu', 'cuda' or 'cuda:N'")
    return str(device)


def device_number(device: Any, of_data: int) -> int:
    """Plain 'cuda' is the data's GPU if it has one."""
    kind, _, number = check_device_name(device).partition(":")
    if kind == "cpu":
        return HOST
    return int(number) if number else of_data if of_data != HOST else max(_core.best_device(), 0)


def worker_for(place: Place, device: Any) -> Place:
    """Where the work runs, for data in `place` and the caller's `device` argument."""
    number = place.device if device is None else device_number(device, place.device)
    if number == place.device:
        return place
    if place.device != HOST:
        raise WrongValue(f"device is {str(device)!r}, and the input is on {device_name(place.device)}: move it first")
    return Gpu(number)


def on_host(values: Any) -> Any:
    """A few numbers, such as a matrix, as something that NumPy can read."""
    if isinstance(values, _HOST_VALUES) or not hasattr(values, "__dlpack__"):
        return values
    place = place_of(values, "an argument")
    source = place.readable(values, "an argument")
    result = np.empty(source.shape, source.type if source.type.startswith("complex") else np.float64)
    place.copy(source, place.readable(result, "an argument"))
    return result
