"""The arguments that SciPy's interpolation functions share."""

from __future__ import annotations

import operator
import sys
import warnings
from typing import Any

import numpy as np

from ._core import Address, Contents
from ._errors import WrongType, WrongValue
from ._memory import COMPLEX_PARTS, Shape, type_name
from ._places import on_host
from ._sampling import Spline

MODES = {
    "constant": Address.center_inside,
    "grid-constant": Address.border,
    "nearest": Address.clamp,
    "reflect": Address.reflect,
    "grid-mirror": Address.reflect,
    "mirror": Address.center_mirror,
    "grid-wrap": Address.wrap,
    "wrap": Address.center_wrap,
}


def warn(message: str) -> None:
    """Blames the first caller outside the package."""
    level = 1
    while sys._getframe(level).f_globals.get("__package__") == __package__:
        level += 1
    warnings.warn(message, stacklevel=level + 1)


def integer(value: Any, argument: str) -> int:
    try:
        return operator.index(value)
    except TypeError:
        raise WrongType(f"{argument} is {value!r}, and must be an integer") from None


def checked_order(order: Any, least: int = 0) -> int:
    number = integer(order, "order")
    if not least <= number <= 5:
        raise WrongValue(f"spline order not supported: order is {order}, and must be from {least} to 5")
    return number


def address_of(mode: Any) -> Address:
    if not isinstance(mode, str) or mode not in MODES:
        raise WrongValue(f"boundary mode not supported: mode is {mode!r}, and must be one of {', '.join(MODES)}")
    return MODES[mode]


def spline_of(order: Any, mode: Any, cval: Any, prefilter: Any, input_type: str) -> Spline:
    if type(cval) is not float:
        number = np.asarray(on_host(cval))
        if number.size != 1 or number.dtype.kind not in ("biufc" if input_type in COMPLEX_PARTS else "biuf"):
            raise WrongType(f"cval is {cval!r}, and must be a number like the input's, which are {input_type}")
        cval = number.item() * 1.0
    contents = Contents.values if prefilter else Contents.bare_coefficients
    return Spline(checked_order(order), address_of(mode), cval, contents)


def floats(values: Any, argument: str) -> np.ndarray[Any, np.dtype[np.float64]]:
    if type(values) is np.ndarray and values.dtype.char == "d" and values.dtype.isnative:
        return values
    try:
        array = np.asarray(on_host(values))
        if array.dtype.kind in "biufO":
            return array.astype(np.float64, copy=False)
    except (TypeError, ValueError) as reason:
        raise WrongType(f"{argument} must be real numbers: {reason}") from None
    raise WrongType(f"{argument} is {array.dtype}, and must be real numbers")


def per_axis(values: Any, rank: int, argument: str) -> list[float]:
    if type(values) is float:
        return [values] * rank
    array = floats(values, argument)
    if array.shape not in ((), (rank,)):
        raise WrongValue(
            "sequence argument must have length equal to input rank: "
            f"{argument} has the shape {array.shape}, and the input {rank} axes"
        )
    return array.tolist() if array.ndim else [array.item()] * rank


def checked_shape(shape: Any, argument: str) -> Shape:
    try:
        lengths = tuple(map(operator.index, shape))
    except TypeError:
        raise WrongType(f"{argument} is {shape!r}, and must be a sequence of integers") from None
    if lengths and not (min(lengths) >= 0 and max(lengths) < 2**56):
        raise WrongValue(f"{argument} is {lengths}, and each length must be from 0 to 2**56")
    return lengths


def check_ranks(input_shape: Shape, output_shape: Shape) -> None:
    if not input_shape or not output_shape:
        raise WrongValue(f"input and output rank must be > 0: their shapes are {input_shape} and {output_shape}")


def is_dtype(output: Any) -> bool:
    """Whether `output` asks for a new array."""
    return output is None or isinstance(output, type | np.dtype | str) or type(output).__name__ == "dtype"


def new_dtype(output: Any, input_type: str) -> Any:
    """NumPy's dtype or a type's name, for an `output` that is_dtype()."""
    if output is None:
        return input_type
    is_foreign = not isinstance(output, type | np.dtype | str)
    dtype = output if is_foreign else np.dtype(output)
    name = type_name(dtype, "output")
    if input_type in COMPLEX_PARTS and name not in COMPLEX_PARTS and not isinstance(output, str):
        warn("promoting specified output dtype to complex")
        return np.promote_types("float32" if name == "bfloat16" else name, np.complex64)
    check_output_type(name, input_type)
    return name if is_foreign else dtype


def check_output_type(output_type: str, input_type: str) -> None:
    if input_type in COMPLEX_PARTS and output_type not in COMPLEX_PARTS:
        raise WrongType(f"output must have complex dtype: it is {output_type}, and the input {input_type}")
    if output_type in COMPLEX_PARTS and input_type not in COMPLEX_PARTS:
        raise WrongType(f"data type not supported: output is {output_type}, and the input {input_type}")


def check_output_shape(found: Shape, shape: Shape) -> None:
    if found != shape:
        raise WrongValue(f"output shape not correct: it is {found}, and must be {shape}")
