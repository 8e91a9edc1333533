"""Parameters whose values are constants of the compiled code."""

import ast
import enum
import warnings
from collections.abc import Hashable
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from .. import _core
from ._compiled_sources import Definition

_MANY_VALUES = 64
_MAX_DEPTH = 32


class constexpr:
    """Annotates a parameter for each of whose values the kernel is compiled anew.

    Inside, it is a constant: it can be the shape of an array or the bound of an `unroll`, and a
    branch that it rules out is not typed. It can be given by position or by name.

    Example:
        @ws.jit
        def power(out, N: ws.constexpr):
            for _ in ws.unroll(range(N)):
                out[ws.grid(1)] *= 2

        power[10, 100](y, N=3)
    """

    __module__ = "warpsmith"


def _is_marker(annotation: ast.expr | None, function: FunctionType) -> bool:
    """No annotation is evaluated: a dotted name is only looked up, and only in modules."""
    if annotation is None:
        return False
    first, *rest = path = ast.unparse(annotation).strip("'").split(".")
    if first not in function.__globals__:
        # It may be a local of a function that has since returned.
        return path[-1] == "constexpr"
    found = function.__globals__[first]
    for name in rest:
        found = vars(found).get(name) if isinstance(found, ModuleType) else None
    return found is constexpr


def parameters_of(definition: Definition) -> list[ast.arg]:
    """In the compiler's order."""
    given = definition.args
    return [*given.posonlyargs, *given.args, *filter(None, [given.vararg]), *given.kwonlyargs]


def annotated(function: FunctionType, definition: Definition) -> list[str]:
    return [x.arg for x in parameters_of(definition) if _is_marker(x.annotation, function)]


def key_of(name: str, value: Any, depth: int = 0) -> tuple[object, ...]:
    """It tells apart values that are equal but mean different things, such as 1 and 1.0."""
    if isinstance(value, float | complex | np.generic) and not isinstance(value, np.void):
        return type(value), repr(value)
    if isinstance(value, tuple) and depth < _MAX_DEPTH:
        return type(value), *(key_of(name, element, depth + 1) for element in value)
    is_fixed = value is None or isinstance(value, int | str | enum.Enum | np.dtype)
    if is_fixed or (callable(value) and isinstance(value, Hashable)):
        return type(value), value
    raise TypeError(
        f"the argument {name!r} is constexpr, so it must be a number, a string, None, an enum, a "
        f"dtype, a decorated function or a tuple of these; not {type(value).__name__}"
    )


class Constexprs:
    """A kernel's constexpr parameters, and the values that they have had."""

    def __init__(self, kernel_name: str, parameters: list[str], names: list[str]) -> None:
        self._kernel_name = kernel_name
        self.positions = {name: at for at, name in enumerate(parameters) if name in names}
        self._known: dict[str, dict[Hashable, _core.Constant]] = {name: {} for name in names}

    def constant(self, name: str, value: object) -> _core.Constant:
        """The same object for the same value, since the compiler tells constants apart so."""
        if isinstance(value, _core.Constant):
            return value
        known, key = self._known[name], key_of(name, value)
        if key not in known:
            known.setdefault(key, _core.Constant(value))
            if len(known) == _MANY_VALUES + 1:
                warnings.warn(
                    f"the constexpr parameter {name!r} of {self._kernel_name} has had more than "
                    f"{_MANY_VALUES} values, and the kernel is compiled anew for each. If it need "
                    "not be a constant, remove its annotation",
                    RuntimeWarning,
                    stacklevel=3,
                )
        return known[key]

    def __call__(self, arguments: tuple[object, ...]) -> tuple[object, ...]:
        """The binding calls this with an argument for each parameter."""
        all = list(arguments)
        for name, at in self.positions.items():
            all[at] = self.constant(name, all[at])
        return tuple(all)

    def without(self, arguments: Any) -> tuple[Any, ...]:
        """Of an item for each parameter, those of the others."""
        return tuple(x for at, x in enumerate(arguments) if at not in self.positions.values())
