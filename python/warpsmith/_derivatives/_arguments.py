"""The arrays and numbers among a launch's arguments, in the compiler's order."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import _core
from .._kernels._adapting import InOut, as_argument
from .._kernels._kernel import Kernel
from .._runtime import _interop
from ._layouts import AnyArray, holds_floats


@dataclass(frozen=True, eq=False)
class dual:
    """Pairs an argument of `jvp` or `vjp` with its shadow, which has its shape and dtype.

    The shadow of a number is a number for `jvp`, and an array of one element for `vjp`.

    Example:
        ws.vjp(square)[4, 256](ws.dual(x, dx), ws.dual(y, dy))
    """

    __module__ = "warpsmith"

    value: Any
    shadow: Any

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.value.shape)


def is_array(value: object) -> bool:
    return (
        isinstance(value, np.ndarray)
        or hasattr(value, "__dlpack__")
        or _interop.is_cuda_array(value)
    )


def as_array(value: Any) -> AnyArray:
    """In place. A record is a 0-d array."""
    if isinstance(value, np.void):
        return np.frombuffer(value, value.dtype).reshape(())
    return _interop.as_array(_core.unwrap_jax_key(value))


@dataclass(eq=False)
class Leaf:
    name: str
    value: Any
    """What the launch is given."""
    shadow: Any = None
    array: AnyArray | None = None
    """The value, unless that is a number."""

    def replace(self, array: AnyArray) -> None:
        self.value = self.array = array


def _check_dual(leaf: Leaf) -> None:
    if leaf.array is None:
        if not holds_floats(np.asarray(leaf.value).dtype):
            raise TypeError(
                f"the argument {leaf.name!r} is dual, so it must be a float, not {leaf.value!r}"
            )
        return
    if not holds_floats(leaf.array.dtype):
        raise TypeError(
            f"the argument {leaf.name!r} is dual, so it must hold floats of 16 bits or more, not "
            f"{leaf.array.dtype}"
        )
    if not is_array(leaf.shadow) and not isinstance(leaf.shadow, np.void):
        raise TypeError(
            f"the shadow of {leaf.name!r} must be an array, not {type(leaf.shadow).__name__}"
        )
    shadow = as_array(leaf.shadow)
    if (shadow.shape, shadow.dtype) != (leaf.array.shape, leaf.array.dtype):
        raise ValueError(
            f"{leaf.name!r} is a {leaf.array.dtype} array of shape {leaf.array.shape}, but its "
            f"shadow is a {shadow.dtype} array of shape {shadow.shape}"
        )


class Arguments:
    """One for each of the kernel's parameters."""

    def __init__(self, kernel: Kernel, given: tuple[Any, ...], named: dict[str, Any]) -> None:
        self.leaves: list[Leaf] = []
        constexprs = kernel._constexprs.positions
        self._trees = [
            value if name in constexprs else self._opened(name, value, None)
            for name, value in zip(kernel._parameters, kernel._completed(given, named), strict=True)
        ]
        self._is_constant = [name in constexprs for name in kernel._parameters]

    def _opened(self, name: str, value: Any, shadow: Any) -> Any:
        if isinstance(value, dual):
            if value.shadow is None and value.value is not None:
                raise TypeError(f"the shadow of {name!r} is None; pass a constant without dual")
            return self._opened(name, value.value, value.shadow)
        value, shadow = _core.converted_argument(value), _core.converted_argument(shadow)
        value = as_argument(value) if isinstance(value, InOut) else value
        if isinstance(value, tuple):
            shadows = (None,) * len(value) if shadow is None else shadow
            if not isinstance(shadows, tuple) or len(shadows) != len(value):
                raise TypeError(f"the shadow of {name!r} must be a tuple of {len(value)}")
            return _like(
                value, [self._opened(name, *pair) for pair in zip(value, shadows, strict=True)]
            )
        leaf = Leaf(name, value, shadow)
        if is_array(value) or isinstance(value, np.void):
            leaf.array = as_array(value)
        elif _core.type_of(value)[0].kind not in ("scalar", "array"):
            return value
        if shadow is not None:
            _check_dual(leaf)
        self.leaves.append(leaf)
        return leaf

    def values(self, replaced: Sequence[Any] | None = None) -> tuple[Any, ...]:
        """The arguments, with these for their leaves."""
        following = iter([leaf.value for leaf in self.leaves] if replaced is None else replaced)
        return tuple(
            tree if is_constant else _filled(tree, following)
            for tree, is_constant in zip(self._trees, self._is_constant, strict=True)
        )

    def with_leaves(self, values: Sequence[Any], shadows: dict[int, AnyArray]) -> "Arguments":
        """The same, with these numbers or arrays for its leaves, and shadows for some."""
        twin = copy.copy(self)
        twin.leaves = [
            Leaf(leaf.name, value, shadows.get(at), None if leaf.array is None else value)
            for at, (leaf, value) in enumerate(zip(self.leaves, values, strict=True))
        ]
        return twin


def _like(model: tuple[Any, ...], elements: list[Any]) -> tuple[Any, ...]:
    return tuple.__new__(type(model), elements)


def _filled(tree: Any, following: Iterator[Any]) -> Any:
    if isinstance(tree, tuple):
        return _like(tree, [_filled(element, following) for element in tree])
    return next(following) if isinstance(tree, Leaf) else tree
