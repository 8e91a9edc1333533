"""The functions of `cuda.bf16`, as device functions. Importing this needs ml_dtypes."""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from .._kernels import _intrinsics, _signatures
from .._kernels._adapting import device_function as device
from .._kernels._dtypes import numpy_dtype

_device = _intrinsics.namespace()
_half = numpy_dtype("bfloat16").type


def _in_float32(function: Callable[..., Any]) -> Any:
    """It has over twice the digits, so rounding the result of an operator again does no harm."""

    def of_one_or_two(x: Any, y: Any = None) -> Any:
        wide = np.float32(_half(x))
        return _half(function(wide) if y is None else function(wide, np.float32(_half(y))))

    return device(of_one_or_two)


def _comparison(holds: Callable[..., Any], with_nan: bool) -> Any:
    def compare(x: Any, y: Any) -> Any:
        x, y = np.float32(_half(x)), np.float32(_half(y))
        return with_nan if math.isnan(x) or math.isnan(y) else holds(x, y)

    return device(compare)


def _saturated(function: Any) -> Any:
    def saturated(*operands: Any) -> Any:
        return np.fmin(np.fmax(function(*operands), _half(0)), _half(1))

    return device(saturated)


@device
def _fma(x: Any, y: Any, z: Any) -> Any:
    return _device.fma(_half(x), _half(y), _half(z))


def _rounded(source: Any, mode: str) -> Any:
    """From a type that float64 holds exactly."""

    def to_bfloat16(x: Any) -> Any:
        exact = np.float64(source(x))
        nearest = _half(exact)
        is_too_high = nearest > exact and (mode == "rd" or (mode == "rz" and exact > 0))
        is_too_low = nearest < exact and (mode == "ru" or (mode == "rz" and exact < 0))
        if not is_too_high and not is_too_low:
            return nearest
        goes_outwards = is_too_low != np.signbit(nearest)
        return np.int16(nearest.view(np.int16) + (1 if goes_outwards else -1)).view(_half)

    return device(to_bfloat16)


def _converted(target: Any, source: Any, first: Callable[..., Any] = np.positive) -> Any:
    def convert(x: Any) -> Any:
        return target(first(source(x)))

    return device(convert)


def _viewed(target: Any, source: Any) -> Any:
    def view(x: Any) -> Any:
        return source(x).view(target)

    return device(view)


def contents() -> dict[str, Any]:
    functions = {
        name: getattr(np, name)
        for name in (
            "trunc",
            "ceil",
            "floor",
            "rint",
            "sqrt",
            "log",
            "log2",
            "log10",
            "cos",
            "sin",
            "tanh",
            "exp",
            "exp2",
            "abs",
        )
    }
    functions |= {
        "neg": operator.neg,
        "div": operator.truediv,
        "rcp": np.reciprocal,
        "tanh_approx": np.tanh,
    }
    functions |= {"rsqrt": _device.libdevice.rsqrt, "exp10": _device.libdevice.exp10}
    functions |= {"max": np.fmax, "min": np.fmin, "max_nan": np.maximum, "min_nan": np.minimum}
    found = {f"h{name}": _in_float32(function) for name, function in functions.items()}
    for name in "add", "sub", "mul":
        found[f"h{name}"] = found[f"h{name}_rn"] = _in_float32(getattr(operator, name))
        found[f"h{name}_sat"] = _saturated(found[f"h{name}"])
    for name in "eq", "ne", "ge", "gt", "le", "lt":
        found[f"h{name}"] = _comparison(getattr(operator, name), False)
        found[f"h{name}u"] = _comparison(getattr(operator, name), True)
    found |= {
        "bfloat16": _signatures.Type(np.dtype(_half)),
        "hfma": _fma,
        "hfma_sat": _saturated(_fma),
        "hfma_relu": device(lambda x, y, z: np.maximum(_fma(x, y, z), _half(0))),
        "hisnan": _converted(bool, _half, math.isnan),
        "hisinf": device(lambda x: np.int32(np.sign(_half(x)) if math.isinf(_half(x)) else 0)),
        "float32_to_bfloat16": _converted(_half, np.float32),
        "float64_to_bfloat16": _converted(_half, np.float64),
        "bfloat16_to_float32": _converted(np.float32, _half),
    }
    for name in "int16", "uint16":
        found[f"bfloat16_as_{name}"] = _viewed(getattr(np, name), _half)
        found[f"{name}_as_bfloat16"] = _viewed(_half, getattr(np, name))
    for mode, whole in {"rn": np.rint, "rz": np.trunc, "rd": np.floor, "ru": np.ceil}.items():
        for name in "float32", "int16", "uint16", "int32", "uint32":
            found[f"{name}_to_bfloat16_{mode}"] = _rounded(getattr(np, name), mode)
        for name in (f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)):
            found[f"bfloat16_to_{name}_{mode}"] = _converted(getattr(np, name), _half, whole)
    for name in "int64", "uint64":
        found[f"{name}_to_bfloat16_rn"] = _converted(_half, getattr(np, name))
    return found
