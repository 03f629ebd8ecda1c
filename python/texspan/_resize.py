"""Resizing of values, scores and labels."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _arguments, _bricks, _core, _sampling
from ._call import Call
from ._errors import WrongType, WrongValue
from ._memory import COMPLEX_PARTS, HOST, Memory, Shape, type_name
from ._places import is_tensor, place_of, worker_for

_EDGE = _sampling.Spline(0, _core.Address.clamp, 0.0, _core.Contents.values)


def _whole_shape(old: Shape, shape: Any) -> Shape:
    last = _arguments.checked_shape(shape, "shape")
    if not 1 <= len(last) <= len(old):
        raise WrongValue(f"shape is {last}, and must have the lengths of the last axes of an array of {old}")
    new = (*old[: len(old) - len(last)], *last)
    if 0 in old and 0 not in new:
        raise WrongValue(f"the input is empty: its shape is {old}, and the output's {new}")
    return new


def _changed_last(old: Shape, new: Shape) -> tuple[list[int], int]:
    """An order of the axes that ends with those to resize, and how many those are."""
    changed = [axis for axis in range(len(old)) if old[axis] != new[axis]]
    if len(changed) > 3:
        raise WrongValue(f"from {old} to {new}, {len(changed)} axes change, and the most is 3")
    # The last three axes together are fastest.
    if len(old) - min(changed, default=len(old)) <= 3:
        return list(range(len(old))), len(old) - min(changed, default=len(old) - 1)
    return [axis for axis in range(len(old)) if axis not in changed] + changed, len(changed)


def _orders(order: Any, count: int, rank: int) -> list[int]:
    """For all axes, of which the last `count` were named."""
    given = list(order) if isinstance(order, Sequence | np.ndarray) else [order] * count
    if len(given) != count:
        raise WrongValue(f"order is {order!r}, and must be one number, or one for each of {count} axes")
    return [_arguments.checked_order(each) for each in given[:1] * (rank - count) + given]


def _result_type(type: str, orders: Sequence[int], antialias: bool) -> str:
    if "float" in type or type in COMPLEX_PARTS or not (antialias or any(orders)):
        return type
    return "float64" if type.endswith(("32", "64")) else "float32"


def resize(
    input: Any,
    shape: Sequence[int],
    order: int | Sequence[int] = 1,
    antialias: bool = False,
    *,
    device: str | None = None,
) -> Any:
    """Gives the last axes of `input` this shape, as scikit-image's `resize` does with `mode="edge"` and `clip=False`.

    `order` is that of the spline, 0 to 5, for all of those axes or for each. `antialias` smooths each axis that
    shrinks. Integers keep their range, and become floats unless every order is 0. A tensor keeps its gradient.

    >>> resize(np.array([0.0, 4.0]), (4,))
    array([0., 1., 3., 4.])
    """
    if is_tensor(input) and device is None:
        return _resize_tensor(input, shape, order, antialias)
    call = Call(input, device)
    new = _whole_shape(call.shape, shape)
    orders = _orders(order, len(shape), len(new))
    type = _result_type(call.type, orders, antialias)
    if len(set(orders)) == 1 and not antialias:
        how = _EDGE._replace(order=orders[0])
        steps = [old / max(length, 1) for old, length in zip(call.shape, new, strict=True)]
        map = _sampling.diagonal_map(call.shape, new, steps, [0.5] * len(new))._replace(last=-0.5)
        return call.resample(map, how, None if type == call.type else type, None, None)

    axes, count = _changed_last(call.shape, new)
    worker = worker_for(call.place, device)
    result = call.place.empty(new, type)

    def run(source: Memory, written: Memory, _: _sampling.Spline) -> None:
        last = [orders[axis] for axis in axes[-count:]]
        _core.resize(source.transposed(axes), written.transposed(axes), last, bool(antialias), False, worker)

    _sampling.run_real(run, call.whole_input(), call.place.writable(result, "output"), _EDGE, worker)
    return call.place.finish(result)


def _resize_tensor(input: Any, shape: Any, order: Any, antialias: bool) -> Any:
    from . import _operators

    old = tuple(input.shape)
    new = _whole_shape(old, shape)
    orders = _orders(order, len(shape), len(new))
    axes, count = _changed_last(old, new)
    type = _result_type(str(input.dtype).removeprefix("torch."), orders, antialias)
    last = axes[-count:]
    result = _operators.resized(
        input.permute(axes), [new[axis] for axis in last], type, [orders[axis] for axis in last], antialias
    )
    return result.permute([axes.index(axis) for axis in range(len(axes))])


def _real_input(array: Any, argument: str) -> tuple[Any, Memory]:
    array = array.detach() if is_tensor(array) else array
    place = place_of(array, argument)
    memory = place.readable(array, argument)
    if memory.type in COMPLEX_PARTS:
        raise WrongType(f"{argument} is {memory.type}, and must be real")
    return place, memory


def resize_argmax(
    scores: Any,
    shape: Sequence[int],
    *,
    dtype: Any = None,
    device: str | None = None,
    memory: int | str | None = None,
) -> Any:
    """The argmax over the first axis of `resize(scores, shape)`, whose scores are never stored.

    The result is int64, or has the integer type `dtype`. With `device="cuda"`, host scores of any size go through the
    GPU in bricks, of at most `memory` if that is given.

    >>> resize_argmax(np.array([[0.9, 0.2], [0.1, 0.8]]), (5,))
    array([0, 0, 0, 1, 1])
    """
    place, source = _real_input(scores, "scores")
    if not 2 <= len(source.shape) <= 4 or source.shape[0] == 0:
        raise WrongValue(f"scores has the shape {source.shape}, and must have classes, and then one to three axes")
    new = _whole_shape(source.shape[1:], shape)
    type = "int64" if dtype is None else type_name(_arguments.new_dtype(dtype, "int64"), "dtype")
    if "int" not in type:
        raise WrongType(f"dtype is {type}, and must be an integer type")
    worker = worker_for(place, device)
    cap = None if memory is None or source.device != HOST else _bricks.parse_memory(memory)
    result = place.empty(new, type)
    _core.resize_argmax(source, place.writable(result, "output"), cap, worker)
    return place.finish(result)


def resize_labels(labels: Any, shape: Sequence[int], *, device: str | None = None) -> Any:
    """Gives the last axes this shape. Each voxel gets the label with the most linear weight, the smallest on a tie.

    That is the argmax over one resized mask for each label, at a cost that does not grow with their number.

    >>> resize_labels(np.array([7, 900]), (5,))
    array([  7,   7,   7, 900, 900])
    """
    place, source = _real_input(labels, "labels")
    new = _whole_shape(source.shape, shape)
    axes, count = _changed_last(source.shape, new)
    worker = worker_for(place, device)
    result = place.empty(new, source.type)

    def run(near: Memory, written: Memory, _: _sampling.Spline) -> None:
        _core.resize_labels(near.transposed(axes), written.transposed(axes), count, worker)

    _sampling.run_real(run, source, place.writable(result, "output"), _EDGE, worker)
    return place.finish(result)
