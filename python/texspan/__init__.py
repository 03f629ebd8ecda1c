"""Textures, and SciPy's interpolation, on the CPU and on NVIDIA GPUs.

>>> import numpy as np
>>> from texspan import ndimage
>>> ndimage.shift(np.array([1.0, 2.0, 4.0]), -0.5, order=1)
array([1.5, 3. , 0. ])
"""

import importlib
import os
from dataclasses import dataclass
from types import ModuleType

from . import _arguments, _core, ndimage
from ._resize import resize, resize_argmax, resize_labels
from ._texture import Texture

__all__ = [
    "Device",
    "Texture",
    "devices",
    "get_include",
    "get_num_threads",
    "ndimage",
    "resize",
    "resize_argmax",
    "resize_labels",
    "set_num_threads",
]
__version__: str = _core.version


def __dir__() -> list[str]:
    # Without "torch", which help() would import.
    return [*__all__, "__version__"]


def __getattr__(name: str) -> ModuleType:
    """texspan.torch imports PyTorch, and so waits until it is asked for."""
    if name != "torch":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return importlib.import_module(".torch", __name__)


@dataclass(frozen=True)
class Device:
    """`name` is what a `device` argument takes, and `memory` counts bytes."""

    name: str
    description: str
    memory: int


def devices() -> list[Device]:
    """The CPU, then each GPU that can be used. This starts CUDA.

    >>> devices()[0].name
    'cpu'
    """
    return [Device(*found) for found in _core.devices()]


def get_include() -> str:
    """The folder to give a compiler with -I, for kernels that include texspan's headers.

    >>> os.path.exists(os.path.join(get_include(), "texspan", "sampler.hpp"))
    True
    """
    return os.path.join(os.path.dirname(os.path.abspath(__file__)), "include")


def get_num_threads() -> int:
    """The most threads that work on one call, the caller's included."""
    return _core.thread_count()


def set_num_threads(count: int) -> None:
    """Sets that number for the whole process. 0, the default, is one for each core that the process may use.

    >>> set_num_threads(1)
    >>> get_num_threads()
    1
    >>> set_num_threads(0)
    """
    if not 0 <= _arguments.integer(count, "count") <= 4096:
        raise ValueError(f"count is {count}, and must be from 0 to 4096")
    _core.set_thread_count(count)
