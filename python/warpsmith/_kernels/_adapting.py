"""What kernels make of the Python objects that the binding does not know by itself."""

import functools
import sys
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from types import FunctionType
from typing import Any

import numpy as np

from .. import _core
from . import _calls, _composites, _numpy_functions, _signatures, _vectors
from ._intrinsics import VectorType
from ._kernel import Kernel

_MAX_SHORT_LIST = 64
_FUNCTIONS = _numpy_functions.FUNCTIONS | _vectors.FUNCTIONS


@dataclass(frozen=True)
class InOut:
    """Marks a host array that a launch reads and writes, as it does an unmarked one.

    Example:
        saxpy[4, 256](2.0, x, cuda.InOut(y))
    """

    value: Any


class Out(InOut):
    """Marks a host array that a launch only writes.

    Example:
        square[4, 256](x, cuda.Out(y))
    """


class In(InOut):
    """Marks a host array that keeps its contents, whatever the kernel writes to it.

    Example:
        saxpy[4, 256](2.0, cuda.In(x), y)
    """


@functools.lru_cache(1024)
def device_function(function: Callable[..., Any], fastmath: bool = False) -> Kernel:
    """One with Numba's rules."""
    return Kernel(function, True, {"device": True, "fastmath": fastmath})


@functools.lru_cache(1024)
def in_callers_rules(function: Callable[..., Any]) -> Kernel:
    kernel = Kernel(function, True, {"device": True})
    kernel._takes_callers_rules = True
    return kernel


def member_of(composite: _core.Composite | None, name: str) -> tuple[int, object] | None:
    """Of a named tuple's class, or with None of arrays. A field's default counts as a constant.

    The number says whether it is a constant (0), method (1), property (2) or class method (3).
    """
    if composite is None:
        method = _numpy_functions.METHODS.get(name)
        return (1, in_callers_rules(method)) if method else None
    members = _composites.MEMBERS.get(composite, {})
    if name not in members:
        return None
    member, kind = members[name], 1
    if isinstance(member, property):
        member, kind = member.fget, 2
    elif isinstance(member, staticmethod | classmethod):
        member, kind = member.__func__, 0 if isinstance(member, staticmethod) else 3
    if isinstance(member, FunctionType):
        return kind, in_callers_rules(member)
    return kind if isinstance(member, Kernel) else 0, member


def _is_instance(value: object, module: str, name: str) -> bool:
    """This imports nothing: a class that is not loaded has no instances."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def _is_jitable(function: object) -> bool:
    return any("register_jitable" in x.__qualname__ for x in _calls.overloads_of(function))


def _from_numba(value: Any) -> Any:
    if _is_instance(value, "numba.core.dispatcher", "Dispatcher"):
        return device_function(value.py_func, value.targetoptions.get("fastmath") is True)
    if _is_instance(value, "numba.core.types", "Type"):
        return _signatures.element_type(value)
    special = sys.modules.get("numba.misc.special")
    if special and value is special.prange:
        return range
    if special and value is special.literal_unroll:
        return device_function(literal_unroll)
    return (
        device_function(value) if isinstance(value, FunctionType) and _is_jitable(value) else value
    )


def literal_unroll(value: Any) -> Any:
    """`value` itself, since a loop over a tuple is always unrolled.

    Example:
        @cuda.jit
        def add_all(numbers, out):
            for number in cuda.literal_unroll(numbers):
                out[0] += number

        add_all[1, 1]((1, 2.5), y)
    """
    return value


@functools.cache
def _limits_function(describe: Any) -> Kernel:
    """Stands for np.iinfo or np.finfo."""
    codes = "efd" if describe is np.finfo else "bhiqBHIQ"
    table = tuple((np.dtype(code), describe(code)) for code in codes)

    def limits(dtype: Any) -> Any:
        for known, found in table:
            if known == dtype:
                return found

    return device_function(limits)


def as_captured(value: Any) -> Any:
    """Something that the binding knows and that means the same, or else `value`."""
    if isinstance(value, _signatures.Type):
        return _signatures.element_type(value)
    if isinstance(value, type) and issubclass(value, tuple):
        return _composites.of(value) or value
    if value is np.iinfo or value is np.finfo:
        return _limits_function(value)
    if value is np.dtype or value is literal_unroll:
        return device_function(literal_unroll)
    if isinstance(value, Hashable) and callable(value) and value in _FUNCTIONS:
        return in_callers_rules(_FUNCTIONS[value])
    if _is_instance(value, "cupy", "ufunc"):
        return getattr(np, value.__name__, value)
    if type(value) is list:
        # Choosing from a tuple when the kernel runs takes a step for each element.
        is_table = len(value) > _MAX_SHORT_LIST and {*map(type, value)} in ({int}, {float})
        return np.array(value) if is_table else tuple(value)
    if isinstance(value, range):
        return tuple(value) if len(value) <= 1024 else value
    return value.composite if isinstance(value, VectorType) else _from_numba(value)


@functools.lru_cache(1024)
def _first_equal(kind: type, value: object) -> object:
    """Constants are told apart by identity."""
    return value


def as_argument(value: Any) -> Any:
    """What a launch passes for `value`, or None if it cannot."""
    if isinstance(value, InOut):
        is_on_host = isinstance(value.value, np.ndarray | np.void)
        return value.value.copy() if isinstance(value, In) and is_on_host else value.value
    meant = as_captured(value)
    if isinstance(meant, Kernel):
        return _core.Constant(meant)
    if isinstance(meant, type) and meant in np.sctypeDict.values():
        meant = np.dtype(meant)
    return (
        _core.Constant(_first_equal(type(meant), meant))
        if isinstance(meant, np.dtype | str)
        else None
    )
