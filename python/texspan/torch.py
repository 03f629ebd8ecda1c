"""Differentiable sampling for PyTorch, with the same bits in every run.

>>> import torch
>>> from texspan.torch import grid_sample  # was: from torch.nn.functional import grid_sample
>>> image = torch.tensor([[[[0.0, 4.0]]]])
>>> grid_sample(image, torch.tensor([[[[0.25, 0.0]]]]))
tensor([[[[3.]]]])

Inputs are (N, C, H, W) or (N, C, D, H, W), with any strides. All functions share these arguments:

- `mode`: "bilinear", "nearest", "bicubic", "bspline2" to "bspline5", or "label".
- `padding_mode`: "zeros", "border", "reflection" or "wrap".
- `fill`: the value that "zeros" puts outside, and the result at a coordinate that is not finite.

The operators in `torch.ops.texspan` are not public, and may change in any release.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from . import _operators
from ._errors import WrongType, WrongValue

__all__ = ["affine_sample", "grid_sample", "splat", "warp"]

_MODES = ("bilinear", "nearest", "bicubic", "bspline2", "bspline3", "bspline4", "bspline5", "label")
_PADDINGS = ("zeros", "border", "reflection", "wrap")


def __dir__() -> list[str]:
    return __all__


def _axes_of(values: Any, name: str, places: Any, places_name: str) -> int:
    """Checks what the tensors of all functions have in common."""
    if not isinstance(values, Tensor) or not isinstance(places, Tensor):
        other, argument = (places, places_name) if isinstance(values, Tensor) else (values, name)
        raise WrongType(f"{argument} is a {type(other).__name__}, and must be a tensor")
    if values.is_complex() or not places.is_floating_point():
        raise WrongType(f"{name} is {values.dtype} and {places_name} {places.dtype}: they must be real, and floats")
    if values.device != places.device:
        raise WrongValue(f"{name} is on {values.device} and {places_name} on {places.device}: move one of them")
    if values.ndim not in (4, 5):
        raise WrongValue(f"{name} has the shape {tuple(values.shape)}, and must be (N, C, H, W) or (N, C, D, H, W)")
    return int(values.ndim - 2)


def _wrong_shape(places: Tensor, name: str, *wanted: int | str) -> WrongValue:
    return WrongValue(f"{name} has the shape {tuple(places.shape)}, and must be ({', '.join(map(str, wanted))})")


def _spatial_size(size: Sequence[int], values: Tensor) -> Sequence[int]:
    axes = values.ndim - 2
    if len(size) not in (axes, axes + 2) or min(size) < 0 or (len(size) > axes and size[0] != values.shape[0]):
        raise WrongValue(
            f"size is {tuple(size)}, and must be {axes} lengths, alone or after N = {values.shape[0]} and C"
        )
    return size[-axes:]


def _how(kind: str, mode: str, padding_mode: str, align_corners: bool | None) -> str:
    if mode not in _MODES:
        raise WrongValue(f"mode is {mode!r}, and must be one of {', '.join(_MODES)}")
    if padding_mode not in _PADDINGS:
        raise WrongValue(f"padding_mode is {padding_mode!r}, and must be one of {', '.join(_PADDINGS)}")
    return f"{kind} {mode} {padding_mode} {'True' if align_corners else 'False'}"


def _float_type(values: Tensor, places: Tensor) -> torch.dtype:
    if values.dtype == places.dtype:
        return values.dtype
    if not values.is_floating_point():
        return torch.float64 if places.dtype == torch.float64 else torch.float32
    promotes = torch.is_autocast_enabled("cuda" if values.is_cuda else "cpu")
    return torch.promote_types(values.dtype, places.dtype) if promotes else values.dtype


def _sample(input: Tensor, places: Tensor, size: Sequence[int], mode: str, how: str, fill: float) -> Tensor:
    if mode == "label":
        input, places = input.detach(), places.detach()
    keeps_type = mode == "label" or (mode == "nearest" and not input.is_floating_point())
    if keeps_type and input.dtype == torch.bool and fill not in (0, 1):
        raise WrongValue(f"fill is {fill}, and must be 0 or 1 for a boolean input")
    dtype = input.dtype if keeps_type else _float_type(input, places)
    return _operators.gather(input, places, None, *_operators.size_of(size), dtype, how, float(fill))


def grid_sample(
    input: Tensor,
    grid: Tensor,
    mode: str = "bilinear",
    padding_mode: str = "zeros",
    align_corners: bool | None = None,
    *,
    fill: float = 0.0,
) -> Tensor:
    """PyTorch's `grid_sample`: `grid` is (N, H, W, 2) or (N, D, H, W, 3), x first, with the input from -1 to 1."""
    axes = _axes_of(input, "input", grid, "grid")
    shape = tuple(grid.shape)
    if len(shape) != axes + 2 or shape[0] != input.shape[0] or shape[-1] != axes:
        raise _wrong_shape(grid, "grid", input.shape[0], *"*" * axes, axes)
    return _sample(input, grid, shape[1:-1], mode, _how("grid", mode, padding_mode, align_corners), fill)


def affine_sample(
    input: Tensor,
    theta: Tensor,
    size: Sequence[int] | None = None,
    mode: str = "bilinear",
    padding_mode: str = "zeros",
    align_corners: bool | None = None,
    *,
    fill: float = 0.0,
) -> Tensor:
    """`grid_sample` of `affine_grid(theta, size)`, with no grid in memory.

    `size` may leave out N and C, and is the input's by default.

    >>> affine_sample(torch.tensor([[[[1.0, 2.0]]]]), torch.tensor([[[-1.0, 0, 0], [0, 1, 0]]]))
    tensor([[[[2., 1.]]]])
    """
    axes = _axes_of(input, "input", theta, "theta")
    if theta.shape != (input.shape[0], axes, axes + 1):
        raise _wrong_shape(theta, "theta", input.shape[0], axes, axes + 1)
    lengths = _spatial_size(input.shape if size is None else size, input)
    return _sample(input, theta, lengths, mode, _how("theta", mode, padding_mode, align_corners), fill)


def warp(
    input: Tensor, displacement: Tensor, mode: str = "bilinear", padding_mode: str = "zeros", *, fill: float = 0.0
) -> Tensor:
    """The input at each index plus its displacement, which counts voxels in the array's order of axes.

    `displacement` is (N, 2, H, W) or (N, 3, D, H, W), and gives the result its size. "reflection" is about the edges.

    >>> warp(torch.tensor([[[[1.0, 2.0]]]]), torch.tensor([[[[0.0, 0.0]], [[0.5, -1.0]]]]))
    tensor([[[[1.5000, 1.0000]]]])
    """
    axes = _axes_of(input, "input", displacement, "displacement")
    if displacement.ndim != axes + 2 or displacement.shape[:2] != (input.shape[0], axes):
        raise _wrong_shape(displacement, "displacement", input.shape[0], axes, *"*" * axes)
    how = _how("displacement", mode, padding_mode, False)
    return _sample(input, displacement, displacement.shape[2:], mode, how, fill)


def splat(
    values: Tensor,
    grid: Tensor,
    size: Sequence[int],
    mode: str = "bilinear",
    padding_mode: str = "zeros",
    align_corners: bool | None = None,
) -> Tensor:
    """The adjoint of `grid_sample`: spreads each value over the voxels that it would be read from.

    `size` is that of the result, and may leave out N and C.

    >>> splat(torch.tensor([[[[4.0]]]]), torch.tensor([[[[0.25, 0.0]]]]), (1, 2))
    tensor([[[[1., 3.]]]])
    """
    axes = _axes_of(values, "values", grid, "grid")
    if grid.shape != (values.shape[0], *values.shape[2:], axes):
        raise _wrong_shape(grid, "grid", values.shape[0], *values.shape[2:], axes)
    if mode == "label":
        raise WrongValue("mode is 'label', which has no adjoint")
    how = _how("grid", mode, padding_mode, align_corners)
    lengths = _operators.size_of(_spatial_size(size, values))
    return _operators.scatter(values, grid, None, *lengths, _float_type(values, grid), how)
