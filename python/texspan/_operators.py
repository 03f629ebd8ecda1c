"""The operators that texspan.torch registers with PyTorch. Each one's derivatives are made of the others.

`gather` samples voxels at places, `scatter` is its adjoint, and `gradient` is that of a weighted sum of the samples
with respect to the places. With a `direction`, each is about how the samples change as the places move that way.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch._C import _dispatch_keys as _keys_of_tensor
from torch._C import _dispatch_tls_local_include_set as _keys_of_thread
from torch.autograd import forward_ad
from torch.overrides import has_torch_function

from . import _core
from ._core import Address, Filter, PlaceKind
from ._memory import type_name
from ._places import Torch

_library = torch.library.Library("texspan", "DEF")

# Sizes are single numbers, and options one string, since torch.func cannot give a list a gradient of None.
_SIZE = "SymInt depth, SymInt height, SymInt width, ScalarType dtype"
_Gradients = tuple[Tensor | None, ...]

_PLAIN_KEYS: int = functools.reduce(
    torch.DispatchKeySet.add,
    [
        getattr(torch.DispatchKey, f"{job}{device}")
        for job in ("", "Autograd", "Autocast")
        for device in ("CPU", "CUDA")
    ],
    torch.DispatchKeySet(torch.DispatchKey.BackendSelect).add(torch.DispatchKey.ADInplaceOrView),
).raw_repr()


class Method(NamedTuple):
    kind: PlaceKind
    filter: Filter
    address: Address
    align_corners: bool


@functools.cache
def _method(how: str) -> Method:
    """`how` is such as "grid bilinear zeros False"."""
    kind, mode, padding, aligned = how.split()
    # PyTorch moves a point inside for its two narrow filters, and for the bicubic one each tap.
    moves = mode in ("nearest", "bilinear")
    address = {
        "zeros": Address.border,
        "border": Address.center_clamp if moves else Address.clamp,
        "reflection": Address.center_mirror if aligned == "True" else Address.reflect if moves else Address.mirror,
        "wrap": Address.wrap,
    }[padding]
    return Method(PlaceKind[kind], Filter[mode], address, aligned == "True")


def _memory(tensor: Tensor) -> _core.TensorMemory:
    return tensor.data_ptr(), type_name(tensor.dtype, "a tensor"), tensor.shape, tensor.stride(), tensor.get_device()


def _call(
    operation: _core.Operation,
    voxels: Tensor,
    places: Tensor,
    direction: Tensor | None,
    samples: Tensor,
    slopes: Tensor | None,
    how: str,
    fill: float,
) -> None:
    moving = None if direction is None else _memory(direction)
    result = None if slopes is None else _memory(slopes)
    operation(_memory(voxels), _memory(places), moving, _memory(samples), result, _method(how), fill, Torch(voxels))


def _like(tensor: Tensor, axes: int, size: Sequence[int], dtype: torch.dtype) -> Tensor:
    return tensor.new_empty((*tuple(tensor.shape)[:-axes], *size[-axes:]), dtype=dtype)


def size_of(shape: Sequence[int]) -> tuple[int, ...]:
    """The depth, height and width that the operators take, of which they use the last."""
    return (1, 1, *shape)[-3:]


def _other_side(given: Tensor, places: Tensor, direction: Tensor | None, *rest: Any) -> Tensor:
    return _like(given, given.ndim - 2, rest[:3], rest[3])


def _fold_into_batch(operator: Callable[..., Tensor]) -> Callable[..., tuple[Tensor, int]]:
    def rule(info: Any, dims: Sequence[int | None], *arguments: Any) -> tuple[Tensor, int]:
        stacked = [
            (each.expand(info.batch_size, *each.shape) if dim is None else each.movedim(dim, 0))
            if isinstance(each, Tensor)
            else each
            for each, dim in zip(arguments, dims, strict=False)
        ]
        result = operator(*(each.flatten(0, 1) if isinstance(each, Tensor) else each for each in stacked))
        return result.unflatten(0, stacked[0].shape[:2]), 0

    return rule


def _goes_straight_to_a_kernel(tensors: Sequence[Tensor | None]) -> bool:
    """Whether no mode, subclass, tracer or layout would take part. The dispatcher, which doubles a small call's time,
    can then be left out."""
    keys: int = _keys_of_thread().raw_repr()
    for tensor in tensors:
        if tensor is not None:
            keys |= _keys_of_tensor(tensor).raw_repr()
    return keys | _PLAIN_KEYS == _PLAIN_KEYS and not has_torch_function(tensors)


def _define(
    name: str,
    schema: str,
    run: Callable[..., Tensor],
    fake: Callable[..., Tensor],
    backward: Callable[[Any, Tensor], _Gradients],
    batching: Callable[[Callable[..., Tensor]], Callable[..., tuple[Tensor, int]]] = _fold_into_batch,
) -> Callable[..., Tensor]:
    """The schema has its tensors first. `backward` finds those saved and the others in `ctx.rest`."""
    tensors, others = schema.count("Tensor"), schema.count(",") + 1 - schema.count("Tensor")
    _library.define(f"{name}({schema}) -> Tensor", tags=(torch.Tag.pt2_compliant_tag,))
    operator = getattr(torch.ops.texspan, name).default

    def save(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
        ctx.save_for_backward(*inputs[:tensors])
        ctx.rest = inputs[tensors:]

    def all_gradients(ctx: Any, gradient: Tensor) -> _Gradients:
        return (*backward(ctx, gradient), *[None] * others)

    for key in ("CPU", "CUDA"):
        _library.impl(name, run, key)
    torch.library.register_fake(operator, fake, lib=_library)
    torch.library.register_autograd(operator, all_gradients, setup_context=save, lib=_library)
    torch.library.register_vmap(operator, batching(operator), lib=_library)

    class Transformable(torch.autograd.Function):
        """torch.func cannot use a registered formula, and forward mode would take it for a tangent of zero."""

        generate_vmap_rule = True
        setup_context = staticmethod(save)
        backward = staticmethod(all_gradients)

        @staticmethod
        def forward(*arguments: Any) -> Any:
            return operator(*arguments)

    # Dynamo would trace the class by its own rules, which fail under torch.func.
    @torch.compiler.allow_in_graph
    def transformed(*arguments: Any) -> Any:
        return Transformable.apply(*arguments)

    class Eager(torch.autograd.Function):
        """A third of the cost of a registered formula."""

        backward = staticmethod(all_gradients)

        @staticmethod
        def forward(ctx: Any, *arguments: Any) -> Any:
            save(ctx, arguments, result := run(*arguments))
            return result

    def call(*arguments: Any) -> Any:
        if torch._C._are_functorch_transforms_active() or forward_ad._current_level >= 0:
            return transformed(*arguments)
        given = arguments[:tensors]
        if torch.compiler.is_compiling() or not _goes_straight_to_a_kernel(given):
            return operator(*arguments)
        if torch._C._any_requires_grad(*given) and torch.is_grad_enabled():
            return Eager.apply(*arguments)
        return run(*arguments)

    return call


def _run_gather(voxels: Tensor, places: Tensor, direction: Tensor | None, *rest: Any) -> Tensor:
    samples = _other_side(voxels, places, direction, *rest)
    _call(_core.gather, voxels, places, direction, samples, None, *rest[4:])
    return samples


def _run_scatter(samples: Tensor, places: Tensor, direction: Tensor | None, *rest: Any) -> Tensor:
    voxels = _other_side(samples, places, direction, *rest)
    _call(_core.scatter, voxels, places, direction, samples, None, rest[4], 0.0)
    return voxels


def _slopes(voxels: Tensor, places: Tensor, *rest: Any) -> Tensor:
    return places.new_empty(places.shape)


def _run_gradient(voxels: Tensor, places: Tensor, direction: Tensor | None, weights: Tensor, *rest: Any) -> Tensor:
    slopes = _slopes(voxels, places)
    _call(_core.gradient, voxels, places, direction, weights, slopes, *rest)
    return slopes


def _of_places(ctx: Any, voxels: Tensor, weights: Tensor, how: str, fill: float) -> _Gradients:
    """The gradients of the places and the direction of a gather or a scatter."""
    _, places, direction = ctx.saved_tensors
    return (
        gradient(voxels, places, direction, weights, how, fill) if ctx.needs_input_grad[1] else None,
        gradient(voxels, places, None, weights, how, fill) if ctx.needs_input_grad[2] else None,
    )


def _gather_backward(ctx: Any, weights: Tensor) -> _Gradients:
    voxels, places, direction = ctx.saved_tensors
    how, fill = ctx.rest[4:]
    size = size_of(voxels.shape)
    of_voxels = scatter(weights, places, direction, *size, voxels.dtype, how) if ctx.needs_input_grad[0] else None
    return of_voxels, *_of_places(ctx, voxels, weights, how, fill)


def _scatter_backward(ctx: Any, voxels: Tensor) -> _Gradients:
    samples, places, direction = ctx.saved_tensors
    how = ctx.rest[4]
    size = size_of(samples.shape)
    of_samples = gather(voxels, places, direction, *size, samples.dtype, how, 0.0) if ctx.needs_input_grad[0] else None
    return of_samples, *_of_places(ctx, voxels, samples, how, 0.0)


def _gradient_backward(ctx: Any, moving: Tensor) -> _Gradients:
    voxels, places, direction, weights = ctx.saved_tensors
    how, fill = ctx.rest
    if direction is not None:
        raise NotImplementedError("texspan has first and second derivatives with respect to places, and no third")
    needs = ctx.needs_input_grad
    return (
        scatter(weights, places, moving, *size_of(voxels.shape), voxels.dtype, how) if needs[0] else None,
        gradient(voxels, places, moving, weights, how, fill) if needs[1] else None,
        None,
        gather(voxels, places, moving, *size_of(weights.shape), weights.dtype, how, fill) if needs[3] else None,
    )


_PLACES = "Tensor places, Tensor? direction"
gather = _define(
    "gather", f"Tensor voxels, {_PLACES}, {_SIZE}, str how, float fill", _run_gather, _other_side, _gather_backward
)
scatter = _define(
    "scatter", f"Tensor samples, {_PLACES}, {_SIZE}, str how", _run_scatter, _other_side, _scatter_backward
)
gradient = _define(
    "gradient",
    f"Tensor voxels, {_PLACES}, Tensor weights, str how, float fill",
    _run_gradient,
    _slopes,
    _gradient_backward,
)


def _resized_like(x: Tensor, *rest: Any) -> Tensor:
    return _like(x, len(rest[4]), rest[:3], rest[3])


def _run_resize(x: Tensor, *rest: Any) -> Tensor:
    result = _resized_like(x, *rest)
    orders, antialias, adjoint = rest[4:]
    place = Torch(x)
    source, written = (place.readable(each.detach(), "x") for each in (x, result))
    _core.resize(source, written, [int(digit) for digit in orders], antialias, adjoint, place)
    return result


def _resize_backward(ctx: Any, weights: Tensor) -> _Gradients:
    (x,) = ctx.saved_tensors
    orders, antialias, adjoint = ctx.rest[4:]
    return (_resize(weights, *size_of(x.shape), x.dtype, orders, antialias, not adjoint),)


def _as_first_axis(operator: Callable[..., Tensor]) -> Callable[..., tuple[Tensor, int]]:
    return lambda info, dims, x, *rest: (operator(x.movedim(dims[0], 0), *rest), 0)


_resize = _define(
    "resize",
    f"Tensor x, {_SIZE}, str orders, bool antialias, bool adjoint",
    _run_resize,
    _resized_like,
    _resize_backward,
    _as_first_axis,
)


def resized(x: Tensor, size: Sequence[int], type: str, orders: Sequence[int], antialias: bool) -> Tensor:
    """Over as many last axes as there are orders."""
    digits = "".join([str(order) for order in orders])

    def of_real(part: Tensor, dtype: torch.dtype) -> Tensor:
        return _resize(part, *size_of(size), dtype, digits, bool(antialias), False)

    if x.is_complex():
        return torch.complex(of_real(x.real, x.real.dtype), of_real(x.imag, x.real.dtype))
    return of_real(x, getattr(torch, type))
